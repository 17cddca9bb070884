"""The walk of the heap: damage, owners, what fills it, and other allocators."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from emulator import qemu_run
from harness import (
    COREWISE,
    ROOT,
    corewise,
    crash_program,
    crash_source,
    kernel_writes_cores,
    need,
    report,
    rules_of,
)

WARD = (Path(__file__).parent / "heap/ward.c").read_text()


def ward(mode, flags="", matrix="gcc-O0"):
    return crash_source(WARD, f"-w {flags}", f"./app {mode}", matrix=matrix, stack_kib=256) / "core"


@pytest.mark.parametrize("mode, flags", [("overrun", ""), ("thread", ""), ("overrun", "-static")])
def test_an_overrun_names_its_block_and_the_bytes(mode, flags):
    analysis = report(ward(mode, flags))
    assert (
        analysis["diagnoses"][0]["title"] == "Heap overflow: `ward->roster` (24 bytes) was overrun"
    )
    assert (analysis["diagnoses"][0]["confidence"], analysis["facts"]["heap.bytes"]) == (
        "high",
        '"ara and "',
    )
    assert "Niklaus" not in json.dumps(analysis["diagnoses"])


def test_a_stripped_program_still_has_the_block():
    analysis = report(ward("overrun", "-static -s"))
    assert analysis["facts"]["heap.size"] == 24
    signature = analysis["bucket"]["signature"]
    assert signature.startswith("heap corruption | text past a block of 24 bytes | ")


@pytest.mark.parametrize(
    "cpu, compiler, size",
    [("arm", "arm-linux-gnueabihf-gcc", 20), ("ppc64", "powerpc64-linux-gnu-gcc", 24)],
)
def test_other_word_sizes_and_byte_orders(cpu, compiler, size):
    need(compiler, f"qemu-{cpu}")
    build = f"{compiler} -g -w -static -pthread -o app app.c"
    broken, sound = (
        crash_program(
            {"app.c": WARD}, build, qemu_run(cpu, f"-s 262144 ./app {mode}"), makes_core=True
        )
        for mode in ("overrun", "fill")
    )
    facts = report(broken / "core", "--exe", broken / "app")["facts"]
    assert (facts["heap.owner"], facts["heap.size"]) == ("ward->roster", size)
    heap = report("heap", sound / "core", "--exe", sound / "app")
    assert heap["damage"] == [] and 5000 <= heap["groups"][1]["count"] < 5005
    stale = crash_program(
        {"app.c": WARD}, build, qemu_run(cpu, "-s 262144 ./app write"), makes_core=True
    )
    [damage] = report("heap", stale / "core", "--exe", stale / "app")["damage"]
    assert damage["kind"] == "write-after-free"
    gap = crash_program(
        {"app.c": WARD}, build, qemu_run(cpu, "-s 262144 ./app gap"), makes_core=True
    )
    heap = report("heap", gap / "core", "--exe", gap / "app")
    assert heap["damage"] == [] and 1000 <= heap["blocks"] < 1020


def test_a_type_that_is_larger_than_its_block_is_the_bug():
    assert (
        report(ward("small"))["diagnoses"][0]["title"]
        == "Heap overflow: a `struct patient` of 40 bytes was put in a block of 24"
    )


def test_a_count_that_was_lowered_after_the_free():
    [damage] = report("heap", ward("write"))["damage"]
    assert damage["kind"] == "write-after-free" and "ward->patient" in damage["description"]


def test_what_fills_the_heap():
    heap = report("heap", ward("fill"))
    assert [(group["count"], group.get("type")) for group in heap["groups"][:2]] == [
        (1, None),
        (5000, "struct patient"),
    ]
    assert heap["damage"] == [] and 0 < heap["bytes_in_use"] - (5000 * 48 + 2**20) < 8192
    assert 'class="bar"' in corewise("heap", ward("fill"), "--format", "html").stdout
    assert " 1  block of " in corewise("heap", ward("fill")).stdout


def test_out_of_memory_names_the_request_and_the_dominant_class():
    source = """#include <sys/resource.h>
    struct Session { virtual ~Session() {} char state[200]; };
    int main() { for (int i = 0; i < 20000; i++) new Session; return *new char[1L << 46]; }"""
    explanation = report(crash_source(source, cxx=True) / "core")["diagnoses"][0]["explanation"]
    assert "20,000 `Session`" in explanation and f"{2**46:,} bytes" in explanation


def test_a_large_free_block_does_not_hide_the_arena_of_a_thread():
    heap = report("heap", ward("gap"))
    assert heap["damage"] == [] and 1000 <= heap["blocks"] < 1010


def test_a_main_arena_in_pieces_is_no_damage():
    heap = report("heap", ward("blocked"))
    assert heap["damage"] == [] and not heap["complete"]


@pytest.mark.parametrize("microseconds", range(20_000, 100_000, 10_000))
def test_threads_caught_inside_malloc_are_no_damage(microseconds):
    heap = report("heap", ward(f"churn {microseconds}", matrix="gcc-O2"))
    assert heap["damage"] == [] and heap["blocks"] > 400


@pytest.mark.parametrize(
    "release", sorted((ROOT / "corpus/releases").glob("*.core.xz")), ids=lambda path: path.name
)
def test_the_newest_glibc_shows_no_damage(release):
    heap = report("heap", release)
    assert heap["blocks"] > 0 and heap["damage"] == []


@pytest.mark.parametrize(
    "library", ["libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so.2", "musl"]
)
def test_a_use_after_free_under_another_allocator(library):
    need("musl-gcc" if library == "musl" else library)
    core = (
        crash_program({"app.c": WARD}, "musl-gcc -g -w -o app app.c", "./app use") / "core"
        if library == "musl"
        else ward("use", f"-Wl,--no-as-needed -l:{library}")
    )
    assert rules_of(report(core))[0] == "memory.use-after-free"
    addresses = [value["value"] for value in report("print", core, "patient", "kept[1]")["values"]]
    blocks = [record["block"] for record in report("addr", core, *addresses)["addresses"]]
    assert [(block["address"], block["free"]) for block in blocks] == list(
        zip(addresses, (True, False))
    )
    assert all(40 <= block["size"] <= 64 for block in blocks)


def test_addr_names_the_block_and_who_points_to_it():
    core = ward("overrun")
    address = int(report(core)["facts"]["heap.block"], 16)
    assert "+3, 24 bytes, in use" in (text := corewise("addr", core, hex(address + 3)).stdout)
    assert "ward->roster (char *)" in text


def test_a_small_number_is_not_surely_a_null_pointer():
    source = (
        "struct job { int *state; } job = {(int *)0x41};\nint main(void) { return *job.state; }"
    )
    assert report(crash_source(source) / "core")["diagnoses"][0]["confidence"] == "medium"


def test_a_slice_of_the_mutants(tmp_path):
    need(
        "/usr/include/stb/stb_image.h",
        "/usr/share/fonts/truetype/dejavu",
        "/usr/share/sounds/freedesktop",
    )
    if not kernel_writes_cores():
        pytest.skip("the mutants need cores from the kernel")
    mutants = ROOT / "corpus/mutants"
    subprocess.run(
        [
            sys.executable,
            "-B",
            mutants / "make.py",
            tmp_path,
            "--subjects",
            "stb",
            "--builds",
            "gcc-O0",
            "--operators",
            "small-allocation",
            "free-twice",
        ],
        check=True,
    )
    figures = json.loads(
        subprocess.check_output([sys.executable, "-B", mutants / "score.py", COREWISE, tmp_path])
    )
    named, count = figures["root_named_by_kind"]["heap-overflow"]
    assert named == count >= 10 and figures["wrong_cause_high_cores"] == 0


def test_a_healthy_server_under_load():
    need("node")
    if not kernel_writes_cores():
        pytest.skip("the servers need cores from the kernel")
    script = ROOT / "corpus/field/servers.py"
    output = subprocess.check_output(
        [sys.executable, script, COREWISE, "--servers", "node", "--cores", "1"], text=True
    )
    assert output.startswith("node: 0 of 1 damaged")


def test_a_stripped_allocator_callback_does_not_join_its_callers_bugs():
    source = """#include <stdlib.h>
    #define KEEP __attribute__((noipa))
    KEEP void *resize(void *block, int size) {
        if (size) return realloc(block, size);
        free(block);
        return NULL;
    }
    KEEP int drop_bed(void *bed) { resize(bed, 0); resize(bed, 0); return 1; }
    KEEP int drop_ward(void *ward, int beds) {
        while (beds--) resize(ward, 0);
        return 2;
    }
    int main(int argc, char **argv) {
        void *block = resize(NULL, 24);
        return 3 * (argc > 1 ? drop_bed(block) : drop_ward(block, argc + 1));
    }"""
    folders = [
        crash_program({"app.c": source}, "gcc -O2 -s -o app app.c", run)
        for run in ("./app", "./app bed")
    ]
    assert len({report(folder / "core")["bucket"]["id"] for folder in folders}) == 2


def test_a_member_of_a_nameless_struct_is_keyed_by_what_holds_it():
    source = """#include <stdlib.h>
    #include <string.h>
    struct ward { struct { char *start; } names, notes; } ward;
    int main(int argc, char **argv) {
        ward.notes.start = malloc(24);
        memset(ward.notes.start, 'x', 39 + argc);
        return malloc(5000) != NULL;
    }"""
    signature = report(crash_source(source, matrix="gcc-O0") / "core")["bucket"]["signature"]
    assert signature == "heap overflow | ward.notes.start | app"
