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
    left_out: str = "^$"  # a regular expression for those among them that are not
    flags: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    root: str = "/usr/include"  # or, with `source_package`, a pattern inside its tarball
    source_package: str | None = None
    packages: tuple[str, ...] = ()  # that must be installed
    # The headers that its own build would have written, and the little that they need to hold.
    configured: dict[str, str] = dataclasses.field(default_factory=dict)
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
            configured={"jim-config.h": "", "jimautoconf.h": ""}),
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
            compiled=("xmlparse.c", "xmlrole.c", "xmltok.c"), configured={"expat_config.h": ""},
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
    Subject("jansson", "jansson_driver.c", source_package="jansson", root="jansson-*/src",
            mutated=tuple(f"{name}.c" for name in (
                "dump", "hashtable", "load", "memory", "pack_unpack", "strbuffer", "value")),
            copied=("*.h", "*.c"), compiled=("*.c",), packages=("libjansson-dev",),
            configured={"jansson_private_config.h": ""}, flags=("-DHAVE_STDINT_H",)),
    Subject("cmark", "cmark_driver.c", source_package="cmark", root="cmark-*/src",
            mutated=tuple(f"{name}.c" for name in (
                "blocks", "buffer", "inlines", "iterator", "node", "references", "render")),
            copied=("*.h", "*.inc", "[!m]*.c"), compiled=("*.c",), packages=("libcmark-dev",),
            configured={"config.h": ""},
            flags=("-DCMARK_INLINE=inline", "-DCMARK_ATTRIBUTE(list)=", "-includestdbool.h")),
    Subject("pugi", "pugi.cpp", source_package="pugixml", root="pugixml-*/src",
            mutated=("pugixml.cpp",), copied=("*.hpp",), compiled=("pugixml.cpp",)),
    Subject("onig", "onig_driver.c", source_package="libonig", root="oniguruma-*/src",
            mutated=("regcomp.c", "regexec.c", "regparse.c", "st.c"),
            copied=("*.h", "reg[es]*.c", "unicode*.c", "utf8.c", "ascii.c"),
            compiled=("reg*.c", "st.c", "unicode.c", "unicode*_key.c", "utf8.c", "ascii.c"),
            configured={"config.h": ""},
            flags=("-DHAVE_ALLOCA_H", "-DHAVE_STDINT_H", "-DSIZEOF_LONG=8", "-DSIZEOF_VOIDP=8")),
    Subject("jsonc", "jsonc_driver.c", source_package="json-c", root="json-c-*",
            mutated=("arraylist.c", "json_object.c", "json_pointer.c", "json_tokener.c",
                     "linkhash.c", "printbuf.c"),
            copied=("*.h", "*.c"), compiled=("*.c",), packages=("libjson-c-dev",),
            configured={"config.h": ""},
            flags=("-idirafter/usr/include/json-c", "-D_GNU_SOURCE", "-DSTDC_HEADERS",
                   "-DSIZEOF_SSIZE_T=8", "-DSIZEOF_LONG=8",
                   *(f"-DHAVE_{name}" for name in (
                       "DECL_INFINITY", "DECL_ISINF", "DECL_ISNAN", "DECL_NAN", "FCNTL_H",
                       "LIMITS_H", "SNPRINTF", "STDARG_H", "STRDUP", "STRNCASECMP", "UNISTD_H",
                       "VASPRINTF")))),
    Subject("mxml", "mxml_driver.c", source_package="mxml", root="mxml-*/",
            mutated=tuple(f"mxml-{name}.c" for name in (
                "attr", "file", "index", "node", "search", "set", "string")),
            copied=("*.h", "mxml-*.c"), compiled=("mxml-*.c",),
            flags=("-D_GNU_SOURCE", "-DHAVE_SNPRINTF", "-DHAVE_VSNPRINTF", "-DHAVE_VASPRINTF",
                   "-DHAVE_STRDUP", "-Dstrlcpy=_mxml_strlcpy"),
            configured={"config.h": "".join(f"#include <{name}.h>\n" for name in (
                "ctype", "stdarg", "stdio", "stdlib", "string"))
                + "char *_mxml_strdupf(const char *, ...), *_mxml_vstrdupf();\n"}),
    # Without the functions that it defines in its own language.
    Subject("jq", "jq_driver.c", source_package="jq", root="jq-*/src",
            mutated=("builtin.c", "bytecode.c", "compile.c", "execute.c", "jv.c", "jv_aux.c",
                     "jv_parse.c", "locfile.c"),
            copied=("*.h", "jv*.c", "l*.c", "parser.c", "util.c"), compiled=("*.c",),
            configured={"src/builtin.inc": '"def error: error(.);"\n'},
            flags=("-D_GNU_SOURCE", "-DIEEE_8087")),
    Subject("xml", "xml_driver.c", source_package="libxml2", root="libxml2-*/",
            mutated=tuple(f"{name}.c" for name in (
                "SAX2", "buf", "dict", "entities", "hash", "parser", "tree", "valid", "xpath")),
            copied=("*.h", "chvalid.c", "e*r.c", "encoding.c", "globals.c", "list.c", "pattern.c",
                    "parserInternals.c", "threads.c", "uri.c", "xmlIO.c", "xmlmemory.c",
                    "xmlsave.c", "xmlstring.c", "include/libxml/*.h"),
            compiled=("*.c",), flags=("-Iinclude",),
            configured={
                "config.h": "".join(f"#define HAVE_{name} 1\n" for name in (
                    "CTYPE_H", "ERRNO_H", "FLOAT_H", "LIMITS_H", "MATH_H", "STDINT_H", "STDLIB_H",
                    "STRING_H", "UNISTD_H")) + "#define VA_COPY va_copy\n",
                "include/libxml/xmlversion.h": "#include <libxml/xmlexports.h>\n" + "".join(
                    f"#define {name}\n" for name in (
                        "LIBXML_TREE_ENABLED", "LIBXML_OUTPUT_ENABLED", "LIBXML_XPATH_ENABLED",
                        "LIBXML_SAX1_ENABLED", "LIBXML_VERSION 20914", 'LIBXML_VERSION_STRING ""',
                        'LIBXML_VERSION_EXTRA ""', "ATTRIBUTE_UNUSED", "LIBXML_ATTR_ALLOC_SIZE(x)",
                        "LIBXML_ATTR_FORMAT(x, y)"))}),
    Subject("jsoncpp", "jsoncpp.cpp", source_package="libjsoncpp", root="jsoncpp-*/src/lib_json",
            mutated=("json_reader.cpp", "json_value.cpp", "json_writer.cpp"),
            copied=("*.h", "*.inl"), compiled=("json_*.cpp",), packages=("libjsoncpp-dev",),
            flags=("-I/usr/include/jsoncpp",)),
    Subject("config", "config_driver.c", source_package="libconfig", root="libconfig-*/lib",
            mutated=("libconfig.c", "scanctx.c", "strbuf.c"), copied=("*.h", "*.c"),
            compiled=("*.c",), flags=("-D_GNU_SOURCE",)),
    Subject("yajl", "yajl_driver.c", source_package="yajl", root="yajl-*/src",
            mutated=tuple(f"yajl{name}.c" for name in (
                "", "_buf", "_encode", "_gen", "_lex", "_parser", "_tree")),
            copied=("*.h", "api/*.h", "yajl_alloc.c"), compiled=("yajl*.c",),
            packages=("libyajl-dev",)),
    Subject("hiredis", "hiredis_driver.c", source_package="hiredis", root="hiredis-*/",
            mutated=("hiredis.c", "read.c", "sds.c"), copied=("*.h", "alloc.c", "net.c"),
            compiled=("*.c",), packages=("libhiredis-dev",)),
    Subject("leveldb", "leveldb.cpp", source_package="leveldb", root="leveldb-*/", threaded=True,
            mutated=("db/db_impl.cc", "db/memtable.cc", "db/table_cache.cc", "db/version_set.cc",
                     "table/table.cc", "table/merger.cc", "table/iterator.cc", "util/cache.cc",
                     "helpers/memenv/memenv.cc"),
            copied=("**/*.h", *(f"{name}.cc" for name in (
                "db/builder", "db/db_iter", "db/dbformat", "db/filename", "db/log_*r",
                "db/version_edit", "db/write_batch", "table/*[!t]", "table/format", "util/arena",
                "util/bloom", "util/c*[!t]", "util/env", "util/env_posix", "util/filter_policy",
                "util/hash", "util/logging", "util/options", "util/status"))),
            compiled=("**/*.cc",), flags=("-Iinclude", "-DLEVELDB_PLATFORM_POSIX")),
    Subject("event", "event_driver.c", source_package="libevent", root="libevent-*/",
            mutated=("buffer.c", "bufferevent.c", "bufferevent_filter.c", "bufferevent_pair.c",
                     "event.c"),
            copied=("*.h", "bufferevent_ratelim.c", "bufferevent_sock.c", "epoll.c", "evmap.c",
                    "evthread.c", "evutil*.c", "log.c", "poll.c", "select.c", "signal.c",
                    "strlcpy.c"),
            compiled=("*.c",), packages=("libevent-dev",), configured={"evconfig-private.h": ""},
            flags=("-D_GNU_SOURCE",)),
    Subject("http2", "http2_driver.c", source_package="nghttp2", root="nghttp2-*/lib",
            mutated=tuple(f"nghttp2_{name}.c" for name in (
                "buf", "frame", "hd", "map", "outbound_item", "pq", "rcbuf", "session", "stream",
                "submit")),
            copied=("*.h", "*.c"), compiled=("*.c",), packages=("libnghttp2-dev",),
            flags=("-DHAVE_ARPA_INET_H",)),
    Subject("tidy", "tidy_driver.c", source_package="tidy-html5", root="tidy-html5-*/",
            mutated=tuple(f"src/{name}.c" for name in (
                "attrs", "buffio", "clean", "istack", "lexer", "parser", "pprint", "tags")),
            copied=("include/*.h", "src/*.[hc]"), compiled=("src/*.c",),
            flags=("-Iinclude", "-DSUPPORT_LOCALIZATIONS=0")),
    Subject("re2", "re2.cpp", source_package="re2", root="re2-*/",
            mutated=tuple(f"re2/{name}.cc" for name in (
                "compile", "dfa", "nfa", "parse", "prefilter", "prefilter_tree", "re2", "regexp",
                "set", "simplify")),
            copied=("*/*.h", "re2/*.cc", "util/rune.cc", "util/strutil.cc"), compiled=("*/*.cc",),
            # Debian leaves out the generated tables of characters.
            configured={"re2/tables.cc": "".join(
                f'#include "{names[0]}.h"\n'
                f"const re2::{kind} re2::{name}[1] = {{}};\nconst int re2::num_{name} = 0;\n"
                for kind, names in (("CaseFold", ("unicode_casefold", "unicode_tolower")),
                                    ("UGroup", ("unicode_groups", "posix_groups", "perl_groups")))
                for name in names)}),
    Subject("tre", "tre_driver.c", source_package="tre", root="tre-*/lib",
            mutated=("regexec.c", *(f"tre-{name}.c" for name in (
                "ast", "compile", "match-approx", "match-backtrack", "match-parallel", "mem",
                "parse", "stack"))),
            copied=("tre*.h", "xmalloc.h", "regcomp.c"), compiled=("*.c",),
            configured={"tre-config.h": "#define TRE_APPROX 1\n#define HAVE_SYS_TYPES_H 1\n"},
            flags=("-DTRE_REGEX_T_FIELD=value", '-DTRE_VERSION=""', "-DHAVE_ISASCII")),
    Subject("fyaml", "fyaml_driver.c", source_package="libfyaml", root="libfyaml-*/",
            mutated=tuple(f"src/lib/fy-{name}.c" for name in (
                "accel", "doc", "docstate", "emit", "event", "input", "parse", "token")),
            copied=("include/*.h", "src/[lx]*/*.[hc]", "src/valgrind/*.h"),
            compiled=("src/*/*.c",),
            flags=("-Iinclude", "-Isrc/valgrind", "-Isrc/xxhash", "-D_GNU_SOURCE", '-DVERSION=""')),
    Subject("tinyxml", "tinyxml.cpp", source_package="tinyxml2", root="tinyxml2-*/",
            mutated=("tinyxml2.cpp", "tinyxml2.h"), compiled=("tinyxml2.cpp",)),
    # PURIFY does away with its pool of objects.
    Subject("tcl", "tcl_driver.c", source_package="tcl8.6", root="tcl8*/",
            mutated=tuple(f"generic/tcl{name}.c" for name in (
                "DictObj", "Hash", "ListObj", "Literal", "Namesp", "Obj", "Proc", "StringObj",
                "Var")),
            copied=("generic/*.[hc]", "generic/*.decls", "unix/*.[hc]", "libtommath/*.[hc]"),
            compiled=("generic/*.c", "unix/tclUnix*.c", *(
                f"libtommath/bn_{name}.c" for name in (
                    "s_mp_add s_mp_sub s_mp_reverse s_mp_mul_digs* s_mp_sqr* s_mp_kara* s_mp_toom* "
                    "s_mp_bal* mp_add mp_add_d mp_and mp_cl* mp_cmp* mp_cnt* mp_copy mp_count* "
                    "mp_div* mp_exch mp_expt_u32 mp_grow mp_init mp_init_[cms]* mp_?shd mp_mod "
                    "mp_mod_2d mp_mul mp_mul_* mp_neg mp_or mp_radix* mp_read_radix mp_set "
                    "mp_shrink mp_sqr mp_sqrt mp_sub mp_sub_d mp_signed_rsh mp_to_ubin mp_to_radix "
                    "mp_ubin_size mp_xor mp_zero").split())),
            left_out=r"reg[ce]_|regfronts|Test|StubLib|UniData|tclLoad[^N.]",
            libraries=("-lz",), packages=("zlib1g-dev",),
            flags=("-Igeneric", "-Iunix", "-Ilibtommath", "-DPURIFY", "-DMP_PREC=4",
                   "-DSTDC_HEADERS", "-DTIME_WITH_SYS_TIME", "-DTCL_WIDE_INT_IS_LONG",
                   "-DMP_FIXED_CUTOFFS",
                   '-DTCL_CFGVAL_ENCODING="utf-8"',
                   *(f"-DHAVE_{name}" for name in (
                       "UNISTD_H", "SYS_TIME_H", "STDINT_H", "INTPTR_T", "UINTPTR_T", "MKTIME",
                       "GETADDRINFO", "FREEADDRINFO", "GAI_STRERROR", "GETNAMEINFO",
                       "STRUCT_ADDRINFO", "STRUCT_IN6_ADDR", "STRUCT_SOCKADDR_IN6",
                       "STRUCT_SOCKADDR_STORAGE", "ZLIB")),
                   *(f'-D{name}="."' for name in (
                       "TCL_LIBRARY", "TCL_PACKAGE_PATH", "TCL_SHLIB_EXT",
                       *(f"CFG_{when}_{what}DIR" for when in ("INSTALL", "RUNTIME")
                         for what in ("LIB", "BIN", "SCR", "INC", "DOC")))))),
    Subject("zmq", "zmq.cpp", source_package="zeromq3", root="libzmq-*/", threaded=True,
            mutated=tuple(f"src/{name}" for name in (
                "ctx.cpp", "dist.cpp", "generic_mtrie_impl.hpp", "msg.cpp", "own.cpp", "pipe.cpp",
                "router.cpp", "socket_base.cpp", "trie.cpp", "yqueue.hpp")),
            copied=("include/*.h", "src/*.h", "src/*.[hc]pp"), compiled=("src/*.cpp",),
            left_out="^ws",
            configured={"src/platform.hpp": "".join(f"#define {name}\n" for name in (
                "ZMQ_HAVE_LINUX", "ZMQ_HAVE_EVENTFD", "ZMQ_HAVE_UIO", "HAVE_STRNLEN",
                "ZMQ_IOTHREAD_POLLER_USE_EPOLL", "ZMQ_POLL_BASED_ON_POLL", "ZMQ_USE_CV_IMPL_STL11",
                "ZMQ_CACHELINE_SIZE 64"))},
            flags=("-Iinclude",)),
    Subject("hunspell", "hunspell.cpp", source_package="hunspell", root="hunspell-*/src/hunspell",
            mutated=tuple(f"{name}.cxx" for name in (
                "affentry", "affixmgr", "csutil", "hashmgr", "replist", "suggestmgr")),
            copied=("*.h", "*.[hc]xx"), compiled=("*.cxx",)),
    Subject("uv", "uv_driver.c", source_package="libuv1", root="libuv1-*/", threaded=True,
            mutated=("src/heap-inl.h", "src/threadpool.c", "src/timer.c", "src/uv-common.c",
                     *(f"src/unix/{name}.c" for name in ("core", "fs", "loop", "stream"))),
            copied=("include/**/*.h", "src/*.[hc]", "src/unix/*.[hc]"),
            compiled=("src/*.c", "src/unix/*.c"),
            left_out=r"aix|bsd|cygwin|darwin|fsevents|haiku|hurd|ibmi|kqueue|^no-|os390|posix-"
                     r"|pthread-fixes|qnx|sunos|sysinfo|getentropy",
            flags=("-Iinclude", "-Isrc", "-D_GNU_SOURCE")),
    Subject("lcms", "lcms_driver.c", source_package="lcms2", root="lcms2-*/",
            mutated=tuple(f"src/cms{name}.c" for name in (
                "cnvrt", "gamma", "intrp", "io0", "lut", "named", "opt", "types", "xform")),
            copied=("include/*.h", "src/*.[hc]"), compiled=("src/*.c",), flags=("-Iinclude",)),
    Subject("png", "png_driver.c", source_package="libpng1.6", root="libpng-*/",
            mutated=tuple(f"png{name}.c" for name in (
                "", "read", "rtran", "rutil", "set", "write", "wutil")),
            copied=("png*.[hc]",), compiled=("png*.c",), left_out="pngtest",
            packages=("libpng-dev",), libraries=("-lz",)),
    Subject("xslt", "xslt_driver.c", source_package="libxslt", root="libxslt-*/",
            mutated=tuple(f"libxslt/{name}.c" for name in (
                "attributes", "attrvt", "keys", "numbers", "pattern", "preproc", "transform",
                "variables", "xslt", "xsltutils")),
            copied=("libxslt/*.[hc]",), compiled=("libxslt/*.c",), packages=("libxslt1-dev",),
            configured={"config.h": "".join(f"#include <{name}.h>\n" for name in (
                "locale", "math", "stdlib", "string", "time"))},
            flags=("-I/usr/include/libxml2", "-D_GNU_SOURCE"), libraries=("-lxml2",)),
    Subject("msgpack", "msgpack_driver.c", source_package="msgpack-c", root="msgpack-c-*/",
            mutated=("src/objectc.c", "src/unpack.c", "src/vrefbuffer.c", "src/zone.c"),
            copied=("include/**/*.h",), compiled=("src/*.c",), packages=("libmsgpack-dev",),
            flags=("-Iinclude", "-idirafter/usr/include/msgpack")),
    Subject("pcre", "pcre_driver.c", source_package="pcre2", root="pcre2-*/src",
            mutated=tuple(f"pcre2_{name}.c" for name in (
                "compile", "context", "match", "match_data", "substitute", "substring")),
            copied=("pcre2_*.[hc]", "*.generic", "*.dist"), compiled=("pcre2_*.c",),
            left_out="dftables|fuzz|jit_[mt]|printint|ucptables",
            configured={"config.h": '#include "config.h.generic"\n',
                        "pcre2_chartables.c": '#include "pcre2_chartables.c.dist"\n'},
            flags=("-DHAVE_CONFIG_H", "-DHAVE_MEMMOVE", "-DPCRE2_CODE_UNIT_WIDTH=8")),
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
