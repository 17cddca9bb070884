"""Finding the binaries that a core needs, and refusing all others."""

import json
import os
import shutil
import struct
import threading

import pytest
from harness import (case_folder, corewise, crash_program, crash_source, crashed_thread,
                     kernel_writes_cores, names, need, report)
from shop import (NO_HEADERS, STACK, build_id, built, copied, copied_to, crash, gdb_number,
                  has_true_stack, hide_note, module, poke, segments, split_debug, tool, warnings)

LOADER = "/lib64/ld-linux-x86-64.so.2"
NO_ID = "-Wl,--build-id=none"
needs_kernel = pytest.mark.skipif(not kernel_writes_cores(), reason="needs a core from the kernel")


@pytest.fixture(name="moved")
def moved_fixture(tmp_path):
    """A core whose binaries are now in tmp_path/kept."""
    core = crash(tmp_path)
    (tmp_path / "live").rename(tmp_path / "kept")
    return core


def test_binaries_at_their_recorded_paths_are_verified(tmp_path):
    analysis = report(crash(tmp_path))
    assert has_true_stack(analysis)
    assert analysis["warnings"] == []
    assert analysis["process"]["executable"] == str(tmp_path / "live/app")
    assert {entry["status"] for entry in analysis["modules"]} == {"verified"}
    for name in ("app", "libledger.so"):
        assert module(analysis, name)["build_id"] == build_id(tmp_path / "live" / name)


@pytest.mark.parametrize("headers", ["", NO_HEADERS], ids=["headers", "no-headers"])
@pytest.mark.parametrize("flags, static", [
    ("-fuse-ld=gold", ""), ("-fuse-ld=lld", ""), ("-no-pie -fuse-ld=lld", "-no-pie"),
    ("-Wl,-z,noseparate-code,-z,max-page-size=0x200000", ""), ("", "-static"), ("", "-static-pie"),
    ("-Wl,-z,now,-z,pack-relative-relocs", ""), (NO_ID, ""),
])
def test_every_linker_and_kind_of_program(tmp_path, flags, static, headers):
    need("ld.gold", "ld.lld")
    analysis = report(crash(tmp_path, built(flags, static=static), headers + "../live/app"))
    assert has_true_stack(analysis)
    listed = [entry["name"] for entry in analysis["modules"]]
    assert len(listed) == len(set(listed))
    assert not warnings(analysis, "module-mismatch") + warnings(analysis, "module-missing")


def test_a_missing_binary_names_the_build_id_needed(moved, tmp_path):
    analysis = report(moved)
    assert not set(STACK) & set(names(analysis)) - {"ledger_post"}
    for name in ("app", "libledger.so"):
        assert module(analysis, name)["status"] == "missing"
        wanted = build_id(tmp_path / "kept" / name)
        assert any(wanted in message for message in warnings(analysis, "module-missing"))


def test_binaries_beside_the_core(moved, tmp_path):
    shutil.copy(tmp_path / "kept/app", moved.parent)
    (moved.parent / "live").mkdir()
    shutil.copy(tmp_path / "kept/libledger.so", moved.parent / "live")
    assert has_true_stack(report("core", cwd=moved.parent))


def test_an_unstripped_copy_beside_the_core_beats_the_installed_program(tmp_path):
    core = crash(tmp_path)
    shutil.copy(tmp_path / "live/app", core.parent)
    assert module(report(core), "app")["file"] == str(tmp_path / "live/app")
    tool("strip", tmp_path / "live/app")
    assert has_true_stack(report(core))


def test_a_renamed_exe_keeps_its_module_name_and_bucket(tmp_path):
    core = crash(tmp_path)
    before = report(core)
    (tmp_path / "live").rename(tmp_path / "kept")
    after = report(core, "--exe", (tmp_path / "kept/app").rename(tmp_path / "kept/app-1.2"))
    assert has_true_stack(after)
    assert module(after, "app")["status"] == "verified"
    assert after["bucket"] == before["bucket"]


def test_search_goes_by_build_id_past_decoys(moved, tmp_path):
    store = tmp_path / "store"
    shutil.copytree(built(rebuilt=True), store / "a")
    (store / "z/deep").mkdir(parents=True)
    (store / "z/circle").symlink_to(store)
    os.mkfifo(store / "app")
    tool("objcopy", "--only-keep-debug", tmp_path / "kept/app", store / "z/0")
    shutil.copy(tmp_path / "kept/app", store / "z/deep/1")
    shutil.copy(tmp_path / "kept/libledger.so", store / "z/deep/2")
    analysis = report(moved, "--search", tmp_path / "dump", "--search", store)
    assert has_true_stack(analysis)
    assert analysis["warnings"] == []


def test_a_mistyped_folder_is_pointed_out(moved, tmp_path):
    assert "typo" in warnings(report(moved, "--search", tmp_path / "typo"), "folder-missing")[0]


def test_links_in_a_sysroot_stay_inside_it(moved, tmp_path):
    root = tmp_path / "root"
    inside = root / str(tmp_path / "live").lstrip("/")
    inside.mkdir(parents=True)
    (inside / "app").symlink_to(tmp_path / "kept/app")
    (inside / "libledger.so").symlink_to("../" * 40 + str(tmp_path / "kept/libledger.so"))
    (root / "usr").symlink_to("usr")
    analysis = report(moved, "--sysroot", root)
    assert {module(analysis, name)["status"] for name in ("app", "libledger.so", "libc.so.6")} \
        == {"missing"}
    shutil.copytree(tmp_path / "kept", inside.parent / "kept")
    assert has_true_stack(report(moved, "--sysroot", root))


@pytest.mark.parametrize("with_exe", [False, True])
def test_another_build_is_never_used(moved, tmp_path, with_exe):
    other = shutil.copytree(built(rebuilt=True), tmp_path / ("new" if with_exe else "live"))
    analysis = report(moved, *(["--exe", other / "app"] if with_exe else []))
    assert module(analysis, "app")["status"] == "mismatch"
    assert not {"never_ran", "add_entry", "checkout", "main"} & set(names(analysis))
    assert any(build_id(other / "app") in message and build_id(tmp_path / "kept/app") in message
               for message in warnings(analysis, "module-mismatch"))


def test_a_wrong_exe_is_reported_though_the_right_one_is_found(tmp_path):
    analysis = report(crash(tmp_path), "--exe", built(rebuilt=True) / "app")
    assert has_true_stack(analysis)
    assert len(warnings(analysis, "module-mismatch")) == 1


@pytest.mark.parametrize("flags, static, headers", [
    (NO_ID, "", ""), ("", "", NO_HEADERS), ("", "-static", NO_HEADERS),
], ids=["no-id", "no-headers", "static-no-headers"])
@needs_kernel
def test_without_a_build_id_layout_and_bytes_decide(tmp_path, flags, static, headers):
    core = crash(tmp_path, built(flags, static=static), headers + "../live/app")
    ours = ["app"] if static else ["app", "libledger.so"]
    tool("strip", "--strip-debug", tmp_path / "live/app")
    analysis = report(core)
    assert {module(analysis, name)["status"] for name in ours} == {"unverified"}
    assert "checkout" in names(analysis)
    shutil.copytree(built(flags, rebuilt=True, static=static), tmp_path / "live", dirs_exist_ok=True)
    analysis = report(core)
    assert {module(analysis, name)["status"] for name in ours} == {"mismatch"}
    assert not {"never_ran", "checkout"} & set(names(analysis))


def test_a_binary_cut_short_is_not_used(tmp_path):
    core = crash(tmp_path)
    os.truncate(tmp_path / "live/libledger.so", 5000)
    assert "cut short" in warnings(report(core), "module-mismatch")[0]


def test_a_deleted_binary_is_found_under_its_old_name(tmp_path):
    core = crash(tmp_path, run="../live/app delete ../live/app")
    assert module(report(core), "app")["status"] == "missing"
    assert has_true_stack(report(core, "--search", built()))


def test_a_debug_file_alone_names_a_missing_binarys_frames(moved, tmp_path):
    split_debug(tmp_path / "kept/libledger.so", tmp_path / "symbols/x")
    analysis = report(moved, "--search", tmp_path / "symbols")
    assert module(analysis, "libledger.so")["status"] == "missing"
    assert names(analysis)[0] == "add_entry"


@pytest.mark.parametrize("special", ["fifo", "device", "folder", "text"])
def test_only_regular_elf_files_are_opened(moved, tmp_path, special):
    (tmp_path / "live").mkdir()
    make = {"fifo": os.mkfifo, "device": lambda path: path.symlink_to("/dev/zero"),
            "folder": os.mkdir, "text": lambda path: path.write_text("#!/bin/sh\n" * 99)}
    make[special](tmp_path / "live/app")
    assert module(report(moved, "--timeout", 20), "app")["status"] == "missing"


def test_bad_options_are_refused(moved, tmp_path):
    library = tmp_path / "kept/libledger.so"
    assert "nowhere" in corewise(moved, "--exe", tmp_path / "nowhere", status=3).stderr
    assert "not an ELF" in corewise(moved, "--exe", tmp_path / "kept/app.c", status=2).stderr
    for typed in (library, f"{library}@", f"{library}@xyz", f"{library}@.nothing=0x1000"):
        assert "--module" in corewise(moved, "--module", typed, status=2).stderr


@pytest.mark.parametrize("headers, file_note", [
    ("", True), pytest.param("", False, marks=needs_kernel), (NO_HEADERS, True),
], ids=["whole", "no-files", "no-headers"])
def test_a_program_started_through_the_loader(tmp_path, headers, file_note):
    core = crash(tmp_path, run=f"{headers}{LOADER} ../live/app")
    if not file_note:
        hide_note(core, "files")
    analysis = report(core, "--exe", tmp_path / "live/app")
    assert has_true_stack(analysis)
    assert analysis["process"]["executable"].endswith("/app")
    assert not warnings(analysis, "module-mismatch")


@pytest.mark.parametrize("headers", ["", NO_HEADERS], ids=["headers", "no-headers"])
def test_the_link_map_stands_in_for_the_list_of_files(tmp_path, headers):
    (tmp_path / "dump/plugins").mkdir(parents=True)
    shutil.copy(built() / "libledger.so", tmp_path / "dump/plugins/extra.so")
    core = crash(tmp_path, run=f"{headers}{tmp_path}/live/app plugin plugins/extra.so")
    whole = report(core)
    hide_note(core, "files")
    analysis = report(core)
    assert has_true_stack(analysis)
    assert crashed_thread(analysis)["frames"][0]["module"] == "extra.so"
    assert [entry["base"] for entry in analysis["modules"]] \
        == [entry["base"] for entry in whole["modules"]]


@needs_kernel
def test_libraries_are_found_with_no_files_no_headers_and_no_program(tmp_path):
    core = crash(tmp_path, run=f"{NO_HEADERS}{tmp_path}/live/app")
    hide_note(core, "files")
    (tmp_path / "live/app").unlink()
    assert names(report(core))[:2] == STACK[:2]


def test_a_cyclic_link_map_ends(tmp_path):
    need("gdb")
    core = crash(tmp_path)
    first = gdb_number(tmp_path / "live/app", core, "((long *)&_r_debug)[1]")
    third = gdb_number(tmp_path / "live/app", core, f"((long **){first})[3][3]")
    poke(core, third + 24, first)
    hide_note(core, "files")
    assert has_true_stack(report(core))


def test_a_debuggers_core(tmp_path):
    need("gdb")
    run = "gdb -q -nx -batch -ex run -ex 'generate-core-file core' ../live/app"
    analysis = report(crash(tmp_path, run=run, makes_core=True))
    assert has_true_stack(analysis)
    assert analysis["warnings"] == []


@needs_kernel
def test_a_missing_librarys_tables_and_names_come_from_the_core(tmp_path):
    binaries = built("-fomit-frame-pointer")
    core = crash(tmp_path, binaries, "echo 0x37 >/proc/self/coredump_filter\n../live/app")
    (tmp_path / "live/libledger.so").unlink()
    analysis = report(core)
    assert module(analysis, "libledger.so")["status"] == "missing"
    assert names(analysis)[:5] == ["?", *STACK[1:]]
    assert [frame["trust"] for frame in crashed_thread(analysis)["frames"][1:3]] == ["cfi", "cfi"]


def test_a_package_note_is_shown_even_without_the_binary(tmp_path):
    note = '{"type":"deb","name":"shop","version":"1.2-3","architecture":"amd64"}'
    core = crash(tmp_path, built(f"-Xlinker '--package-metadata={note}'"))
    shutil.rmtree(tmp_path / "live")
    assert module(report(core), "app")["package"] == "deb shop 1.2-3 amd64"
    assert "deb shop 1.2-3 amd64" in corewise(core).stdout


def test_files_mapped_as_data_are_not_modules():
    folder = crash_source(r"""
        #include <fcntl.h>
        #include <sys/mman.h>
        int main(int argc, char **argv) {
            int self = open(argv[0], O_RDONLY), source = open("app.c", O_RDONLY);
            mmap(0, 16384, PROT_READ, MAP_PRIVATE, self, 0);
            mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, source, 0);
            for (int i = 0; i < 3000; i++)
                mmap(0, 4096, PROT_READ, MAP_PRIVATE, source, 0);
            return *(volatile int *)0;
        }""")
    analysis = report(folder / "core")
    assert sorted(entry["name"] for entry in analysis["modules"]) \
        == ["[vdso]", "app", "ld-linux-x86-64.so.2", "libc.so.6"]
    assert analysis["warnings"] == []


def test_a_privately_loaded_library_is_a_module():
    analysis = report(case_folder("pin-wrong-unwinder", variant="private-refault") / "core")
    for name in ("deadspy_client.so", "libunwind-dynamic.so", "pinbin"):
        assert module(analysis, name)["status"] == "verified"


def test_a_library_copied_into_anonymous_memory():
    folder = copied(keep_header=True)
    assert names(report(folder / "core", "--search", folder))[:3] == [*STACK[:2], "main"]


@pytest.mark.parametrize("form", ["base", "text"])
def test_module_places_a_library_that_nothing_records(form):
    folder = copied(keep_header=False)
    base, text = copied_to(folder)
    place = f"{base:#x}" if form == "base" else f".text={text:#x}"
    assert "add_entry" not in names(report(folder / "core"))
    analysis = report(folder / "core", "--module", f"{folder}/ledger.so@{place}")
    assert names(analysis)[:3] == [*STACK[:2], "main"]
    assert module(analysis, "ledger.so")["base"] == hex(base)


def test_module_with_the_wrong_file_or_address_is_not_used():
    folder = copied(keep_header=False)
    base, _ = copied_to(folder)
    for typed in (f"{built(rebuilt=True)}/libledger.so@{base:#x}",
                  f"{folder}/ledger.so@{base + 0x40:#x}"):
        analysis = report(folder / "core", "--module", typed)
        assert warnings(analysis, "module-mismatch")
        assert names(analysis)[0] == "?"


@pytest.mark.parametrize("compiler, qemu", [("arm-linux-gnueabihf-gcc", "qemu-arm"),
                                            ("powerpc64-linux-gnu-gcc", "qemu-ppc64")])
def test_a_dynamic_program_under_qemu(tmp_path, compiler, qemu):
    need(compiler, qemu)
    root = "/usr/" + compiler.removesuffix("-gcc")
    run = f"ulimit -S -c unlimited; echo 0 >/proc/self/coredump_filter\n" \
          f"{qemu} -L {root} -s 262144 ../live/app; rm -f core core.*; mv qemu_*.core core"
    core = crash(tmp_path, built(compiler=compiler), run, makes_core=True)
    (tmp_path / "live").rename(tmp_path / "kept")
    analysis = report(core, "--search", tmp_path / "kept", "--sysroot", root)
    assert has_true_stack(analysis)
    assert {entry["status"] for entry in analysis["modules"]} == {"unverified"}
    hosts = report(core, "--search", built(), "--search", built(rebuilt=True, compiler=compiler))
    assert not set(STACK) & set(names(hosts))
    assert module(hosts, "app")["status"] == "mismatch"


@needs_kernel
@pytest.mark.parametrize("without", ["files auxv siginfo", "files auxv text", "files auxv stack"])
def test_a_freestanding_program_from_an_old_kernel(tmp_path, without):
    source = "void poke(void) { *(volatile int *)0 = 1; }\n" \
             "void run(void) { poke(); }\nvoid _start(void) { run(); }"
    folder = crash_program({"bare.c": source},
                           f"$CC $FLAGS -nostdlib -static {NO_ID} -o bare bare.c", "./bare")
    core = shutil.copy(folder / "core", tmp_path / "core")
    data = bytearray(core.read_bytes())
    for at, address, _, _ in segments(data):
        if ("text" in without and address < 1 << 32) or ("stack" in without and address > 1 << 32):
            struct.pack_into("<I", data, at, 0)
    core.write_bytes(data + b"x")
    for kind in set(without.split()) - {"text", "stack"}:
        hide_note(core, kind)
    assert crashed_thread(report(core))["frames"][0]["pc"]
    expected = ["poke"] if "stack" in without else ["poke", "run", "_start"]
    renamed = shutil.copy(folder / "bare", tmp_path / "firmware.elf")
    for options in (["--exe", renamed], ["--search", folder]):
        analysis = report(core, *options)
        assert names(analysis) == expected
        assert module(analysis, "bare")["status"] == "unverified"


def test_what_a_core_finds_does_not_depend_on_the_cores_before_it(moved, tmp_path):
    alone = report(moved)["bucket"]["id"]
    first = crash(tmp_path / "a")
    buckets = report("bucket", first, moved, "--jobs", 1)["buckets"]
    assert {bucket["cores"][0]["path"]: bucket["id"] for bucket in buckets} \
        == {str(first): report(first)["bucket"]["id"], str(moved): alone}


@needs_kernel
def test_a_truncated_core_still_tells_a_longer_library_from_its_own(tmp_path):
    padding = "-Wl,--section-start=.fini=0x3000"
    core = crash(tmp_path, built(padding))
    os.truncate(core, min(offset for _, _, offset, size in segments(core.read_bytes()) if size))
    assert names(report(core))[0] == "add_entry"
    shutil.copy(built() / "libledger.so", tmp_path / "live")
    assert module(report(core), "libledger.so")["status"] == "mismatch"


def test_a_binary_that_shrinks_during_a_batch_costs_one_clear_error(tmp_path):
    core = crash(tmp_path)
    inputs = [shutil.copy(core, tmp_path / "1"), tmp_path / "2", shutil.copy(core, tmp_path / "3")]
    os.mkfifo(inputs[1])

    def shrink_between_cores():
        with open(inputs[1], "wb") as pipe:
            os.truncate(tmp_path / "live/libledger.so", 0)
            pipe.write(core.read_bytes())

    threading.Thread(target=shrink_between_cores, daemon=True).start()
    batch = report("bucket", *inputs, "--jobs", 1, status=3,
                   env={"ASAN_OPTIONS": "handle_sigbus=0"})
    assert [(error["code"], "shrinks" in error["message"]) for error in batch["errors"]] \
        == [("worker-died", True)]
    assert sum(bucket["count"] for bucket in batch["buckets"]) >= 1


def test_more_builds_than_the_cache_holds(tmp_path):
    core = crash(tmp_path, built("-Wl,--build-id=0x" + "c0" * 20)).read_bytes()
    app = (tmp_path / "live/app").read_bytes()
    (tmp_path / "live/app").unlink()
    for number in range(300):
        folder = tmp_path / f"night/{number}"
        folder.mkdir(parents=True)
        for name, content in (("core", core), ("app", app)):
            (folder / name).write_bytes(content.replace(b"\xc0" * 20, b"%020d" % number, 1))
    batch = corewise("bucket", tmp_path / "night", "--jobs", 1, "--format", "jsonl").stdout
    assert [has_true_stack(json.loads(line)) for line in batch.splitlines()] == [True] * 300
