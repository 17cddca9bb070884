"""Binaries, debug information and lists of modules that are past a limit."""

import json
import lzma
import os
import shutil
import struct
from pathlib import Path

import pytest

from capped import GIB, MIB, partial, sparse, whole
from harness import corewise, crash_source, crashed_thread, kernel_writes_cores, names
from shop import built, copied, crash, has_true_stack, module, tool

needs_kernel = pytest.mark.skipif(not kernel_writes_cores(), reason="needs the kernel's cores")

PT_LOAD = 1
SIMPLE = "int pay(int *p)\n{\n    return *p;\n}\nint main(void) { return pay(0) + 1; }\n"
LISTS = r"""
#include <elf.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
struct entry { struct entry *next, *previous; void *object; uint64_t size; };
struct { uint32_t version, action; struct entry *relevant, *first; } __jit_debug_descriptor = {1};
extern Elf64_Ehdr __ehdr_start;

int main(int argc, char **argv)
{
    long count = atol(argv[2]);
    struct link_map *last = _r_debug.r_map;
    while (last->l_next)
        last = last->l_next;
    for (long i = 0; !strcmp(argv[1], "modules") && i < count; i++)
        last = last->l_next = calloc(1, sizeof *last);
    if (!strcmp(argv[1], "ring"))
        last->l_next = _r_debug.r_map;
    struct entry *entries = calloc(100001, sizeof *entries);
    for (long i = 0; !strcmp(argv[1], "objects") && i < count; i++)
        entries[i].next = &entries[(i + 1) % count];
    if (!strcmp(argv[1], "object"))
        *entries = (struct entry){0, 0, &__ehdr_start, count};
    __jit_debug_descriptor.first = entries;
    void (*zeros)(void) = mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    zeros();
}
"""


def with_list(arguments):
    return crash_source(LISTS, run=f"./app {arguments}", name="long-lists") / "core"


def test_past_modules():
    whole(with_list("ring 0"))
    analysis = partial("LIMIT_MODULES", with_list("modules 65536"))
    assert module(analysis, "app")["status"] == "verified"


def test_past_jit_objects():
    whole(with_list("objects 1000"))  # which go round
    partial("LIMIT_JIT_OBJECTS", with_list("objects 100001"))


def test_past_jit_object_size():
    partial("LIMIT_JIT_OBJECT_SIZE", with_list(f"object {257 * MIB}"))


def in_every_core_of_a_batch(limit, core, *options):
    """What is kept of a binary from one core must not cost the next its warning."""
    os.link(core, f"{core}.again")
    batch = corewise("bucket", core, f"{core}.again", "--jobs", 1, "--format", "jsonl", *options).stdout
    assert [limit in line for line in batch.splitlines()] == [True, True]


@pytest.mark.parametrize(("style", "header", "claim"), [
    ("zlib", lambda size: struct.pack("<IIQ", 1, 0, size), struct.pack("<IIQ", 1, 0, 5 * GIB)),
    ("zlib-gnu", lambda size: b"ZLIB" + struct.pack(">Q", size), b"ZLIB" + struct.pack(">Q", 5 * GIB))], ids=["elf", "gnu"])
def test_past_section_size(style, header, claim, tmp_path):
    core, app = crash(tmp_path), tmp_path / "live/app"
    tool("objcopy", "--dump-section", f".debug_info={tmp_path}/info", app)
    tool("objcopy", f"--compress-debug-sections={style}", app)
    assert has_true_stack(whole(core))
    app.write_bytes(app.read_bytes().replace(header((tmp_path / "info").stat().st_size), claim))
    assert names(partial("LIMIT_SECTION_SIZE", core))[2:4] == ["checkout", "main"]
    in_every_core_of_a_batch("LIMIT_SECTION_SIZE", core)


def test_past_mini_debug_size(tmp_path):
    core, app = crash(tmp_path), tmp_path / "live/app"
    (tmp_path / "bomb").write_bytes(xz_of_zeros(257))
    tool("strip", app)
    tool("objcopy", "--add-section", f".gnu_debugdata={tmp_path}/bomb", app)
    assert names(partial("LIMIT_MINI_DEBUG_SIZE", core))[:3] == ["add_entry", "ledger_post", "?"]


def xz_of_zeros(mebibytes):
    """One block of a mebibyte, over and over. The stream's index is never reached."""
    packed = lzma.compress(bytes(MIB), preset=0)
    index_size = (struct.unpack_from("<I", packed, len(packed) - 8)[0] + 1) * 4
    return packed[:12] + packed[12:-12 - index_size] * mebibytes


def test_a_search_names_the_depth_that_hid_a_binary(tmp_path):
    core, deepest = crash(tmp_path), tmp_path.joinpath("search", *"d" * 64)
    deepest.parent.mkdir(parents=True)
    (tmp_path / "live").rename(deepest)
    assert has_true_stack(whole(core, "--search", tmp_path / "search"))
    partial("LIMIT_FOLDER_DEPTH", core, "--search", tmp_path)


def test_past_symbolic_links(tmp_path):
    core, root = crash(tmp_path), tmp_path / "root"
    live = root / (tmp_path / "live").relative_to("/")
    live.parent.mkdir(parents=True)
    (tmp_path / "live").rename(root / "0")
    for number in range(1, 41):
        (root / str(number)).symlink_to(f"/{number - 1}")
    live.symlink_to("/39")
    assert module(whole(core, "--sysroot", root), "app")["status"] == "verified"
    live.unlink()
    live.symlink_to("/40")
    partial("LIMIT_SYMBOLIC_LINKS", core, "--sysroot", root)
    in_every_core_of_a_batch("LIMIT_SYMBOLIC_LINKS", core, "--sysroot", root)


def test_past_die_depth():
    calls = "".join(f"static inline __attribute__((always_inline)) int f{n}(int *p) {{ return f{n - 1}(p); }}\n"
                    for n in range(1, 260))
    source = ("static inline __attribute__((always_inline)) int f0(int *p) { return *(volatile int *)p; }\n"
              f"{calls}int *volatile none;\nint main(void) {{ return f259(none); }}")
    functions = names(partial("LIMIT_DIE_DEPTH", crash_source(source, matrix="clang-O2", name="deep-inlining") / "core"))
    assert functions[:256] == [*(f"f{n}" for n in range(5, 260)), "main"]


def test_past_name_size():
    name = "f" * 20_000
    core = crash_source(SIMPLE.replace("pay", name), name="long-name") / "core"
    text = f"#0  0x0000000000401131 in {name} () at a.c:3\n#1  0x0000000000401151 in main () at a.c:5\n"
    for analysis in (partial("LIMIT_NAME_SIZE", core), partial("LIMIT_NAME_SIZE", "-", input=text)):
        assert names(analysis)[0].startswith(name[:16_000]) and names(analysis)[1] == "main"


def test_past_arguments():
    listed = {form: ", ".join(form.format(n) for n in range(300)) for form in ("int a{}", "{}", "a{0}={0}")}
    source = f"int pay({listed['int a{}']}) {{ return *(int *)0; }}\nint main(void) {{ return pay({listed['{}']}); }}"
    text = f"#0  0x0000000000401131 in pay ({listed['a{0}={0}']}) at a.c:3\n"
    saved = {"schema": 1, "threads": [{"crashed": True, "frames": [{"args": {f"a{n}": str(n) for n in range(300)}}]}]}
    for analysis in (partial("LIMIT_ARGUMENTS", "-", input=json.dumps(saved)),
                     partial("LIMIT_ARGUMENTS", crash_source(source, name="many-arguments") / "core"),
                     partial("LIMIT_ARGUMENTS", "-", input=text)):
        assert crashed_thread(analysis)["frames"][0]["args"] == {f"a{n}": str(n) for n in range(256)}


def test_past_build_id_size(tmp_path):
    analysis = partial("LIMIT_BUILD_ID_SIZE", crash(tmp_path, built("-Wl,--build-id=0x" + "c0" * 65)))
    assert has_true_stack(analysis) and module(analysis, "app")["status"] == "unverified"


def headers_of(binary):
    """(place, type) of each program header."""
    (start,), (count,) = struct.unpack_from("<Q", binary, 32), struct.unpack_from("<H", binary, 56)
    return [(at, struct.unpack_from("<I", binary, at)[0]) for at in range(start, start + 56 * count, 56)]


def crash_with_library(tmp_path, edit, flags=""):
    """A crash in a library whose bytes `edit` has changed in a way that the loader does not mind."""
    binaries = shutil.copytree(built(flags), tmp_path / "built")
    library = bytearray((binaries / "libledger.so").read_bytes())
    edit(library)
    (binaries / "libledger.so").write_bytes(library)
    return crash(tmp_path, binaries)


def test_past_binary_segments(tmp_path):
    def add_empty_headers(library):
        headers = headers_of(library)
        table = b"".join(library[at:at + 56] for at, _ in headers) + bytes(56 * 300)
        struct.pack_into("<Q", library, 32, len(library))
        struct.pack_into("<H", library, 56, len(headers) + 300)
        library += table

    assert has_true_stack(partial("LIMIT_BINARY_SEGMENTS", crash_with_library(tmp_path, add_empty_headers)))


def test_past_binary_notes_size():
    notes = 'asm(".section .note.big, \\"a\\", @note; .balign 4; .long 4, 20000, 1; .asciz \\"Big\\"; .fill 20000; .text");\n'
    core = crash_source(notes + SIMPLE, "-Wl,--build-id=none", name="big-notes") / "core"
    assert names(partial("LIMIT_BINARY_NOTES_SIZE", core))[:2] == ["pay", "main"]


def test_past_dynamic_size():
    core = crash_source(SIMPLE, "-Wl,--spare-dynamic-tags=5000", name="big-dynamic") / "core"
    assert names(partial("LIMIT_DYNAMIC_SIZE", core))[:2] == ["pay", "main"]


@needs_kernel
def test_past_compared_size():
    core = crash_source("const char table[300 << 10] = {1};\n" + SIMPLE, "-Wl,--build-id=none",
                        "echo 0x37 >/proc/self/coredump_filter\n./app", name="big-constants") / "core"
    assert module(partial("LIMIT_COMPARED_SIZE", core), "app")["status"] == "unverified"


def test_past_rebuilt_size(tmp_path):
    folder = copied(keep_header=True)
    core, library = Path(shutil.copy(folder / "core", tmp_path)), (folder / "ledger.so").read_bytes()
    assert names(whole(core))[1] == "ledger_post"
    code = [at for at, kind in headers_of(library) if kind == PT_LOAD][1]
    moved = library[:code + 8] + struct.pack("<Q", 600 * MIB)
    core.write_bytes(core.read_bytes().replace(library[:code + 16], moved))
    partial("LIMIT_REBUILT_SIZE", core)


def test_past_source_size(tmp_path):
    folder = crash_source(SIMPLE, name="simple")
    options = (folder / "core", "--source-map", f"{folder}={tmp_path}")
    (tmp_path / "app.c").write_text(SIMPLE)
    assert crashed_thread(whole(*options))["frames"][0]["source"] == "return *p;"
    sparse(tmp_path / "app.c", SIMPLE.encode(), 65 * MIB)
    assert "source" not in crashed_thread(partial("LIMIT_SOURCE_SIZE", *options))["frames"][0]


def test_a_manifest_that_is_too_large_is_passed_over(tmp_path):
    corewise("collect", crash(tmp_path), "-o", tmp_path / "out")
    (manifest,) = (tmp_path / "out").glob("*.json")
    sparse(manifest, manifest.read_bytes(), 257 * MIB)
    assert has_true_stack(partial("LIMIT_TEXT_SIZE", tmp_path / "out/core"))
