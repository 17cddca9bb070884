"""One program, built and split every way that debug information can be."""

import re
import shutil
import struct

import pytest

from harness import corewise, crash_program, crashed_thread, need, report
from shop import tool

FILES = {
    "ledger.h": """struct account { long id, limit, balance; const char *owner; };
static inline __attribute__((always_inline)) void credit(struct account *to, long amount) {
    *(volatile long *)&to->balance = amount;
}
long post(struct account *account, long amount);
""",
    "ledger.c": """#include "ledger.h"
__attribute__((noinline)) long post(struct account *account, long amount) {
    credit(account, amount);
    return amount + *(volatile long *)&account->id;
}
""",
    "main.c": """#include "ledger.h"
struct account *volatile current;
volatile long amount = 25;
int main(void) {
    return (int)post(current, amount) + 1;
}
""",
}
STACK = [("credit", "ledger.h", 3, True), ("post", "ledger.c", 3, False),
         ("main", "main.c", 5, False)]

BUILD = "$CC $FLAGS -o app main.c ledger.c"
SPLIT = "$CC $FLAGS -gsplit-dwarf {} -c main.c ledger.c; $CC -o app main.o ledger.o; rm *.o"
PACK = "; {} -o app.dwp main.dwo ledger.dwo; rm *.dwo"
ZSTD = "; for f in *.dw[op]; do objcopy --compress-debug-sections=zstd $f; done"
DETACH = "; objcopy --only-keep-debug app app.debug; strip app"
LINK = DETACH + "; objcopy --add-gnu-debuglink=app.debug app"
NO_ID = BUILD + " -Wl,--build-id=none"
DWZ = "; cp app twin; dwz {} -m shared.debug app twin; rm twin"

WAYS = {
    "dwarf-2": BUILD + " -gdwarf-2",
    "dwarf-4": BUILD + " -gdwarf-4",
    "dwarf-5": BUILD + " -gdwarf-5",
    "dwarf-64": BUILD + " -gdwarf64",
    "fixed-address": BUILD + " -no-pie",
    "debug-frame": BUILD + " -fno-asynchronous-unwind-tables",
    "lto": BUILD + " -flto",
    "zlib": BUILD + "; objcopy --compress-debug-sections=zlib app",
    "zlib-gnu": BUILD + "; objcopy --compress-debug-sections=zlib-gnu app",
    "zstd": BUILD + "; objcopy --compress-debug-sections=zstd app",
    "debuglink": BUILD + LINK,
    "debuglink-folder": BUILD + LINK + "; mkdir .debug; mv app.debug .debug",
    "debuglink-no-id": NO_ID + LINK,
    "split-4": SPLIT.format("-gdwarf-4"),
    "split-5": SPLIT.format("-gdwarf-5"),
    "split-zstd": SPLIT.format("") + ZSTD,
    "package-4": SPLIT.format("-gdwarf-4") + PACK.format("dwp"),
}
GCC_WAYS = {
    "dwz": BUILD + DWZ.format(""),
    "dwz-5": BUILD + DWZ.format("--dwarf-5"),
    "dwz-detached": BUILD + DWZ.format("") + LINK + "; objcopy --compress-debug-sections app.debug",
    "split-zlib": SPLIT.format("-gz"),
    "split-types": SPLIT.format("-fdebug-types-section"),
}
CLANG_WAYS = {
    "package-5": SPLIT.format("-gdwarf-5") + PACK.format("llvm-dwp"),
    "package-zstd": SPLIT.format("-gdwarf-5") + PACK.format("llvm-dwp") + ZSTD,
    "split-in-objects": SPLIT.format("-gsplit-dwarf=single").removesuffix("; rm *.o"),
}


def built(script, matrix="gcc-O2"):
    need("objcopy", *(tool for tool in ("dwz", "dwp", "llvm-dwp") if f"; {tool} " in script))
    if "clang" in matrix and "-flto" in script:
        need("ld.lld")
        script += " -fuse-ld=lld"
    return crash_program(FILES, script, matrix=matrix, name="debug-files")


def frames_of(core, *options):
    return crashed_thread(report(core, "--timeout", 20, *options))["frames"]


def stack_of(core, *options):
    return [(frame.get("function"), frame.get("file"), frame.get("line"), frame["inlined"])
            for frame in frames_of(core, *options)[:3]]


def elsewhere(script, tmp_path):
    """A copy of a build whose recorded paths all lead nowhere."""
    original = built(script.replace("$FLAGS", '$FLAGS -fdebug-prefix-map="$PWD"=/nonexistent')
                     + "; mkdir keep; for f in *.debug *.dw[op]; do [ ! -f $f ] || mv $f keep; done")
    shutil.copytree(original / "keep", tmp_path / "keep")
    (tmp_path / "crash").mkdir()
    for name in ("app", "core"):
        shutil.copy(original / name, tmp_path / "crash")
    return tmp_path / "crash/core", tmp_path / "keep"


@pytest.mark.parametrize("way, matrix", [(way, "gcc-O2") for way in {**WAYS, **GCC_WAYS}] +
                         [(way, "clang-O2") for way in {**WAYS, **CLANG_WAYS}])
def test_every_build_gives_the_same_frames(way, matrix):
    core = built({**WAYS, **GCC_WAYS, **CLANG_WAYS}[way], matrix) / "core"
    assert stack_of(core) == STACK
    assert frames_of(core)[1]["args"] == {"account": "0x0", "amount": "25"}


@pytest.mark.parametrize("script", [BUILD + LINK, NO_ID + LINK, WAYS["split-4"], WAYS["split-5"],
                                    WAYS["package-4"], GCC_WAYS["dwz-detached"]],
                         ids=["debuglink", "no-id", "split-4", "split-5", "package", "dwz"])
def test_moved_files_are_found_under_search_and_beside_the_core(script, tmp_path):
    core, kept = elsewhere(script, tmp_path)
    assert stack_of(core) != STACK
    assert stack_of(core, "--search", kept) == STACK
    shutil.copytree(kept, core.parent, dirs_exist_ok=True)
    assert stack_of(core) == STACK


@pytest.mark.parametrize("script", [WAYS["split-5"], WAYS["package-4"], WAYS["split-5"] + LINK],
                         ids=["split", "package", "detached"])
def test_split_files_serve_only_the_cores_that_they_lie_beside(script, tmp_path):
    bare, kept = elsewhere(script, tmp_path)
    shutil.copytree(bare.parent, kept, dirs_exist_ok=True)
    for debug_file in kept.glob("*.debug"):
        shutil.copy(debug_file, bare.parent)
    # Copies of one core would be counted once.
    data = bare.read_bytes()
    bare.write_bytes(data.replace(b"./app", b"./ppa", 1))
    cores = [bare, kept / "core"]
    alone = {str(core): report(core)["bucket"]["id"] for core in cores}
    assert len(set(alone.values())) == 2
    for order in (cores, cores[::-1]):
        buckets = report("bucket", *order, "--jobs", 1)["buckets"]
        assert {core["path"]: each["id"] for each in buckets for core in each["cores"]} == alone


def test_a_damaged_index_costs_only_what_the_package_gave(tmp_path):
    core, kept = elsewhere(WAYS["package-4"], tmp_path)
    whole = (kept / "app.dwp").read_bytes()
    row = re.search(r"\.debug_cu_index +\w+ +\w+ (\w+) (\w+)", tool("readelf", "-SW", kept / "app.dwp"))
    start, size = int(row[1], 16), int(row[2], 16)
    tried = 0
    for at in range(start, start + size, 4):
        (word,) = struct.unpack_from("<I", whole, at)
        for value in (word + 1, 0xFFFFFFFF) if word else ():
            damaged = whole[:at] + struct.pack("<I", value % 2**32) + whole[at + 4:]
            (core.parent / "app.dwp").write_bytes(damaged)
            assert stack_of(core)[0][1:3] == ("ledger.h", 3)
            tried += 1
    assert tried > 20


def test_collect_takes_the_package(tmp_path):
    core, kept = elsewhere(WAYS["package-4"], tmp_path)
    corewise("collect", core, "--search", kept, "-o", tmp_path / "all")
    assert stack_of(tmp_path / "all/core") == STACK


def test_a_build_id_folder_in_a_sysroot(tmp_path):
    core, kept = elsewhere(BUILD + DETACH, tmp_path)
    build_id = next(m["build_id"] for m in report(core)["modules"] if m["name"] == "app")
    folder = tmp_path / "root/usr/lib/debug/.build-id" / build_id[:2]
    folder.mkdir(parents=True)
    shutil.copy(kept / "app.debug", folder / f"{build_id[2:]}.debug")
    assert stack_of(core, "--sysroot", tmp_path / "root") == STACK


@pytest.mark.parametrize("script", [BUILD + LINK, NO_ID + LINK, WAYS["split-5"], WAYS["package-4"]],
                         ids=["by-id", "by-checksum", "split", "package"])
def test_another_builds_file_is_not_used(script, tmp_path):
    core, _ = elsewhere(script, tmp_path)
    other = built(script.replace("$FLAGS", "$FLAGS -Dcredit=debit"))
    for file in [*other.glob("*.debug"), *other.glob("*.dw[op]")]:
        shutil.copy(file, core.parent)
    assert not any(frame["inlined"] for frame in frames_of(core))


@pytest.mark.parametrize("script", [BUILD + LINK, WAYS["split-5"], GCC_WAYS["dwz"]],
                         ids=["debuglink", "split", "dwz"])
def test_a_fifo_in_place_of_a_debug_file_is_not_opened(script):
    swap = "; for f in *.debug *.dwo; do [ ! -f $f ] || { rm $f; mkfifo $f; }; done"
    folder = built(script + swap)
    assert any(file.is_fifo() for file in folder.iterdir())
    assert frames_of(folder / "core")[0]["module"] == "app"


def test_minidebuginfo_gives_names():
    need("xz")
    folder = built(BUILD + DETACH + "; strip -g app.debug; xz app.debug; "
                   "objcopy --add-section .gnu_debugdata=app.debug.xz app")
    assert [frame.get("function") for frame in frames_of(folder / "core")[:2]] == ["post", "main"]


def test_a_large_packed_section_is_read_at_both_ends():
    """Sections are inflated only as far as needed, so the units here are far apart."""
    files = dict(FILES)
    files["filler.c"] = "".join(f"struct s{n} {{ int a, b, c, d, e, f, g, h; }} v{n};\n"
                                for n in range(3000))
    folder = crash_program(files, "$CC $FLAGS -gz -o app ledger.c filler.c main.c", matrix="gcc-O2")
    assert stack_of(folder / "core") == STACK


def source_line(core, *options):
    return frames_of(core, *options)[0].get("source")


QUOTED = "*(volatile long *)&to->balance = amount;"


@pytest.mark.parametrize("matrix", ["gcc-O2", "clang-O2"])
def test_the_source_line_is_quoted_and_follows_a_map(matrix, tmp_path):
    assert QUOTED in corewise(built(BUILD, matrix) / "core").stdout
    core = built(BUILD + ' -fdebug-prefix-map="$PWD"=/nonexistent/src', matrix) / "core"
    header = tmp_path / "ledger.h"
    header.write_text(FILES["ledger.h"])
    assert source_line(core) is None
    assert source_line(core, "--source-map", f"/nonexistent/s={tmp_path}") is None
    assert source_line(core, "--source-map", f"/nonexistent/src/={tmp_path}") == QUOTED
    header.write_text("#include <stddef.h>\n" + FILES["ledger.h"])
    assert source_line(core, "--source-map", f"/nonexistent/src={tmp_path}") is None


def test_a_source_edited_after_the_build_is_not_quoted():
    folder = built(BUILD + "; sed -i 's/= amount/= 0/' ledger.h; touch -d '1 minute ago' app")
    assert source_line(folder / "core") is None


@pytest.mark.parametrize("name, make", [
    ("secret.txt", "echo 'main: hunter2' >secret.txt"),
    ("link.c", "echo 'main: hunter2' >secret.txt; ln -s secret.txt link.c"),
    ("other.c", "echo 'char *key = \"hunter2\";' >other.c"),
    ("pipe.c", "mkfifo pipe.c"),
])
def test_a_binary_cannot_have_another_file_quoted(name, make):
    source = f'#line 1 "{name}"\nint main(void) {{ return *(volatile int *)0; }}\n'
    core = crash_program({"app.c": source}, f"{make}; $CC $FLAGS -gno-column-info -o app app.c") / "core"
    assert frames_of(core)[0]["file"] == name
    assert "hunter2" not in corewise(core).stdout + corewise(core, "--format", "json").stdout


@pytest.mark.parametrize("engine", ["orc", "mcjit"])
def test_a_jit_objects_dwarf_is_relocated(engine):
    need("lli")
    files = {**FILES, "all.c": FILES["ledger.c"] + FILES["main.c"].partition("\n")[2]}
    folder = crash_program(files, "$CC $FLAGS -c -emit-llvm all.c", f"lli --jit-kind={engine} all.bc",
                           matrix="clang-O0")
    thread = crashed_thread(report(folder / "core"))
    credit, post = thread["frames"][thread["fault_frame"]:][:2]
    assert (credit["function"], credit["file"], credit["line"]) == ("credit", "ledger.h", 3)
    assert (post["function"], post["line"], post["args"]["amount"]) == ("post", 3, "25")
