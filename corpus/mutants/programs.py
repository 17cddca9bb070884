"""Builds a subject with its mutants in it, and runs it."""

import ctypes
import dataclasses
import hashlib
import os
import re
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

from operators import Site, Source, mutate
from subjects import Subject

DRIVERS = Path(__file__).resolve().parent / "drivers"
ENCODING = "latin-1"
ADDR_NO_RANDOMIZE = 0x40000
ASAN_OPTIONS = ("detect_leaks=0:handle_abort=1:allocator_may_return_null=1:"
                "max_malloc_fill_size=65536:malloc_context_size=12")


@dataclasses.dataclass(frozen=True)
class Build:
    compiler: str
    flags: tuple[str, ...]
    stripped: bool = False
    next_night: bool = False


BUILDS = {
    "asan": Build("gcc", ("-O0", "-g1", "-fsanitize=address")),
    "cover": Build("gcc", ("-O0", "-DMUT_COVER")),
    "gcc-O0": Build("gcc", ("-O0", "-g")),
    "gcc-O2": Build("gcc", ("-O2", "-g")),
    "clang-O2": Build("clang", ("-O2", "-g")),
    "stripped": Build("gcc", ("-O2", "-g"), stripped=True),  # the objects of gcc-O2
    "stripped-edited": Build("gcc", ("-O2",), stripped=True, next_night=True),
}


def all_sites(subject: Subject, root: Path) -> dict[int, Site]:
    sources = (Source(file, (root / file).read_text(ENCODING)) for file in subject.mutated)
    return dict(enumerate((site for source in sources for site in source.sites()), 1))


def write_sources(subject: Subject, root: Path, sites: dict[int, Site], to: Path,
                  next_night: bool = False) -> None:
    texts = {str(file.relative_to(root)): file.read_text(ENCODING)
             for pattern in subject.copied for file in root.glob(pattern)}
    texts |= {file: mutate(file, (root / file).read_text(ENCODING), sites, next_night)
              for file in subject.mutated}
    texts |= {file: (DRIVERS / file).read_text() for file in (subject.driver, "mut.c", "mut.h")}
    texts |= subject.configured
    if next_night:
        texts["mut.h"] = "#define MUT_NEXT_NIGHT\n" + texts["mut.h"]
    for file, text in texts.items():
        (to / file).parent.mkdir(parents=True, exist_ok=True)
        (to / file).write_text(text, ENCODING)


def build(subject: Subject, how: Build, sources: Path, program: Path, objects: Path) -> None:
    """An object is kept under a digest of its command, its text and every header's."""
    cxx = {"gcc": "g++", "clang": "clang++"}[how.compiler]
    units = sorted({sources / subject.driver, sources / "mut.c",
                    *(file for pattern in subject.compiled for file in sources.glob(pattern)
                      if not re.search(subject.left_out, file.name))})
    headers = b"".join(file.read_bytes() for file in sorted(sources.rglob("*.[hi]*")))
    for folder in objects, program.parent:
        folder.mkdir(parents=True, exist_ok=True)
    made = []
    for unit in units:
        command = [cxx if unit.suffix != ".c" else how.compiler, *how.flags, *subject.flags,
                   "-w", "-I.", "-include", "mut.h", "-c", str(unit.relative_to(sources))]
        digest = hashlib.sha256(repr(command).encode() + unit.read_bytes() + headers).hexdigest()
        made.append(objects / f"{unit.stem}-{digest[:16]}.o")
        if not made[-1].exists():
            cache = ["ccache"] if shutil.which("ccache") else []
            subprocess.run([*cache, *command, "-o", made[-1]], cwd=sources, check=True)
    linker = cxx if subject.driver.endswith(".cpp") else how.compiler
    subprocess.run([linker, *how.flags, *made, *subject.libraries, "-lm", "-pthread",
                    "-o", program, *["-s"] * how.stripped], check=True)


@dataclasses.dataclass
class Run:
    crashed: bool
    hung: bool
    log: str


def is_asleep(pid: int) -> bool:
    try:
        return all(stat.read_text().rsplit(")")[-1].split()[0] == "S"
                   for stat in Path(f"/proc/{pid}/task").glob("*/stat"))
    except OSError:
        return False


def run(subject: Subject, program: Path, mutant: int, seed: int, folder: Path, *,
        core: bool = False, sanitized: bool = False) -> Run:
    """One that hangs gets SIGABRT, as from a test runner's timeout."""
    def confine() -> None:
        ctypes.CDLL(None).personality(ADDR_NO_RANDOMIZE)
        limits = {resource.RLIMIT_CORE: (128 << 20) * core,
                  resource.RLIMIT_STACK: 4 << 20 if sanitized else 512 << 10,
                  resource.RLIMIT_CPU: 3 if sanitized else 1}
        if not sanitized:
            limits[resource.RLIMIT_AS] = 400 << 20
        for what, limit in limits.items():
            resource.setrlimit(what, (limit, limit))

    folder.mkdir(parents=True, exist_ok=True)
    environment = {"MUTANT": f"{mutant:05d}", "ASAN_OPTIONS": ASAN_OPTIONS}
    with open(folder / "log", "w+", errors="replace") as log:
        child = subprocess.Popen([program, str(seed)], cwd=folder, env=environment, stdout=log,
                                 stderr=log, preexec_fn=confine)
        idle = 0
        while subject.threaded and idle < 10 and child.poll() is None:
            time.sleep(0.01)
            idle = idle + 1 if is_asleep(child.pid) else 0
        if idle == 10:
            os.kill(child.pid, signal.SIGABRT)
        status = child.wait()
        log.seek(0)
        return Run(status < 0 and status != -signal.SIGKILL, idle == 10, log.read(200_000))
