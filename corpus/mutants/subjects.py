"""The real programs that are mutated, and where their sources come from."""

import dataclasses
import subprocess
import tarfile
from pathlib import Path


@dataclasses.dataclass(frozen=True)
class Subject:
    name: str
    driver: str  # in drivers/
    mutated: tuple[str, ...]  # relative to the root of the sources
    copied: tuple[str, ...] = ()  # patterns for what else the build needs
    compiled: tuple[str, ...] = ()  # patterns for what is compiled beside the driver
    flags: tuple[str, ...] = ()
    root: str = "/usr/include"  # or, with `source_package`, a pattern inside its tarball
    source_package: str | None = None
    packages: tuple[str, ...] = ()  # that must be installed
    empty_headers: tuple[str, ...] = ()  # which its configure script would have written
    threaded: bool = False
    quota: int = 5  # of mutants for each operator


SUBJECTS = {subject.name: subject for subject in (
    Subject("stb", "stb.c", root="/usr/include/stb",
            mutated=tuple(f"stb_{name}.h" for name in (
                "image", "image_write", "truetype", "ds", "vorbis")),
            packages=("libstb-dev", "fonts-dejavu-core", "sound-theme-freedesktop")),
    Subject("json", "json.cpp", copied=("rapidjson/**/*.h",), quota=4,
            mutated=tuple(f"rapidjson/{name}.h" for name in (
                "allocators", "document", "pointer", "schema", "reader", "writer", "prettywriter",
                "internal/stack", "internal/regex")),
            packages=("rapidjson-dev",)),
    # A reference-counted interpreter. Without its pool, the sanitiser sees each object's end.
    Subject("jim", "jim_driver.c", source_package="jimtcl", root="jimtcl-*", mutated=("jim.c",),
            copied=("*.h", "utf8.c", "jim-format.c"), compiled=("jim.c", "utf8.c", "jim-format.c"),
            flags=("-DJIM_DISABLE_OBJECT_POOL", "-DJIM_VERSION=81", "-DHAVE_LONG_LONG",
                   "-DHAVE_SYS_TIME_H", "-DHAVE_UNISTD_H", '-DTCL_LIBRARY="."',
                   '-DTCL_PLATFORM_OS="linux"', '-DTCL_PLATFORM_PLATFORM="unix"',
                   '-DTCL_PLATFORM_PATH_SEPARATOR=":"'),
            empty_headers=("jim-config.h", "jimautoconf.h")),
    # Every allocation goes through its own wrappers, and a collector frees.
    Subject("lua", "lua_driver.c", source_package="lua5.4", root="lua-*/src",
            mutated=tuple(f"l{name}.c" for name in (
                "api", "do", "func", "gc", "mem", "parser", "state", "string", "table", "undump",
                "vm")),
            copied=("*.h", "l[a-t]*.c", "lundump.c", "lutf8lib.c", "lzio.c"), compiled=("l*.c",),
            flags=("-Dluai_makeseed(L)=1",)),
    Subject("tree", "tree_driver.c", source_package="cjson", root="cJSON-*",
            mutated=("cJSON.c", "cJSON_Utils.c"), copied=("cJSON*.h",), compiled=("cJSON*.c",)),
    Subject("queue", "queue.cpp", threaded=True,
            mutated=("concurrentqueue/concurrentqueue.h", "libcuckoo/bucket_container.hh",
                     "libcuckoo/cuckoohash_map.hh"),
            copied=("libcuckoo/*.hh",), packages=("libconcurrentqueue-dev", "libcuckoo-dev")),
    Subject("expat", "expat_driver.c", source_package="expat", root="libexpat-*/expat/lib",
            mutated=("xmlparse.c",), copied=("*.h", "*.c"),
            compiled=("xmlparse.c", "xmlrole.c", "xmltok.c"), empty_headers=("expat_config.h",),
            flags=("-DXML_NS", "-DXML_DTD", "-DXML_CONTEXT_BYTES=1024", "-DBYTEORDER=1234",
                   "-DXML_POOR_ENTROPY")),
    Subject("yaml", "yaml_driver.c", source_package="libyaml", root="libyaml-*/src",
            mutated=tuple(f"{name}.c" for name in (
                "api", "dumper", "emitter", "loader", "parser", "reader", "scanner", "writer")),
            copied=("*.h",), compiled=("*.c",), packages=("libyaml-dev",),
            flags=('-DYAML_VERSION_STRING=""', "-DYAML_VERSION_MAJOR=0", "-DYAML_VERSION_MINOR=0",
                   "-DYAML_VERSION_PATCH=0")),
    Subject("mujs", "mujs_driver.c", source_package="mujs", root="mujs-*",
            mutated=("regexp.c", "json.c", *(f"js{name}.c" for name in (
                "array", "compile", "gc", "intern", "lex", "parse", "property", "run", "state",
                "string", "value"))),
            copied=("*.h", "js*.c", "utf.c"), compiled=("js*.c", "regexp.c", "utf.c")),
)}


class Unavailable(Exception):
    """A subject's sources cannot be had, or are another version."""


def download_source(package: str, folder: Path) -> None:
    """Unpacks a Debian source package, with private lists so that it needs no root."""
    (folder / "lists/partial").mkdir(parents=True, exist_ok=True)
    mirrors = subprocess.run(
        ["apt-get", "indextargets", "--format", "$(REPO_URI) $(RELEASE)", "Origin: Debian",
         "Label: Debian", "Component: main"], capture_output=True, text=True, check=False).stdout
    (folder / "sources.list").write_text("".join(
        f"deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] {mirror} main\n"
        for mirror in sorted(set(mirrors.splitlines()))))
    apt = ["apt-get", "-qq", f"-oDir::Etc::SourceList={folder}/sources.list",
           "-oDir::Etc::SourceParts=-", f"-oDir::State::Lists={folder}/lists",
           f"-oDir::Cache={folder}"]
    for command in ["update"], ["source", "--download-only", package]:
        step = subprocess.run(apt + command, cwd=folder, capture_output=True, text=True,
                              check=False)
        if step.returncode:
            raise Unavailable(f"apt-get could not fetch the source of {package}:\n{step.stderr}")
    for tarball in folder.glob(f"{package}_*.orig.tar.?z"):
        with tarfile.open(tarball) as archive:
            archive.extractall(folder)


def source_root(subject: Subject, out: Path) -> Path:
    if not subject.source_package:
        if not all((Path(subject.root) / file).exists() for file in subject.mutated):
            raise Unavailable(f"{subject.name} needs the packages {' '.join(subject.packages)}")
        return Path(subject.root)
    folder = out / "download"
    if not any(folder.glob(subject.root)):
        download_source(subject.source_package, folder)
    return min(folder.glob(subject.root))
