"""Minidumps that Breakpad, Crashpad and lldb wrote, beside the cores of the same crashes."""

import gzip
import json
import shutil
import struct
import subprocess
import tarfile

import pytest

from frozen import frozen_core, frozen_folder
from harness import corewise, crash_source, crashed_thread, names, need, report, rules_of

RULES = {
    "null-write": "memory.null-dereference",
    "null-call": "memory.null-call",
    "assertion": "libc.assertion",
    "trap": "cpu.trap",
    "thread": "memory.null-dereference",
    "handler": "memory.null-dereference",
    "exception": "cxx.uncaught-exception",
}
WRITTEN = [
    (cpu, mode, writer)
    for cpu in ("x86_64", "aarch64", "arm")
    for mode in RULES
    for writer in ("breakpad", "lldb")
    if (cpu, writer) != ("arm", "lldb") and (cpu == "x86_64" or mode != "exception")
]
SYSTEM, THREADS = 7, 3


@pytest.mark.parametrize("cpu, mode, writer", WRITTEN)
def test_one_crash_has_one_bucket_from_its_core_or_its_minidump(cpu, mode, writer):
    program = frozen_folder(cpu) / "crashes"
    small = report(frozen_folder("minidumps") / f"{cpu}.{mode}.{writer}.dmp", "--exe", program)
    whole = report(frozen_core(cpu, mode), "--exe", program)
    assert rules_of(small)[0] == RULES[mode]
    assert (small["bucket"]["id"], names(small), len(small["threads"])) == (
        whole["bucket"]["id"],
        names(whole),
        len(whole["threads"]),
    )


def by_crashpad(mode, *options, suffix="dmp"):
    return report(frozen_folder("crashpad") / f"{mode}.{suffix}", *options)


@pytest.mark.parametrize(
    "mode, rule, frames",
    [
        ("null", "memory.null-dereference", ["weigh", "main"]),
        ("check", "cpu.failed-check", ["check_stock", "main"]),
    ],
)
def test_crashpad(mode, rule, frames):
    small = by_crashpad(mode)
    assert (rules_of(small)[0], names(small)[:2]) == (rule, frames)
    assert small["bucket"]["id"] == by_crashpad(mode, suffix="core")["bucket"]["id"]


def test_overflow_is_seen_though_the_stack_is_left_out():
    analysis = by_crashpad("overflow")
    assert rules_of(analysis)[0].startswith("stack.") and names(analysis)[0] == "descend"


def test_library_that_is_listed_by_name_is_found_near_its_program(tmp_path):
    folder = frozen_folder("crashpad")
    (tmp_path / "root/tmp/frozen/lib").mkdir(parents=True)
    shutil.copy(folder / "reporter", tmp_path / "root/tmp/frozen")
    shutil.copy(folder / "libscale.so", tmp_path / "root/tmp/frozen/lib")
    shutil.copy(folder / "null.dmp", tmp_path)
    assert names(report(tmp_path / "null.dmp", "--sysroot", tmp_path / "root"))[:2] == [
        "weigh",
        "main",
    ]


def test_another_build_is_not_used(tmp_path):
    shutil.copy(frozen_folder("crashpad") / "null.dmp", tmp_path)
    shutil.copy(frozen_folder("crashpad") / "reporter", tmp_path / "libscale.so")
    analysis = report(tmp_path / "null.dmp")
    assert "function" not in crashed_thread(analysis)["frames"][0]
    assert "module-mismatch" in [warning["code"] for warning in analysis["warnings"]]


def test_annotations_need_show_data_and_the_environment_is_never_shown(tmp_path):
    shown = by_crashpad("null", "--show-data", "--full")
    assert shown["process"]["annotations"] == ["customer=Müller & <Sons>"]
    assert b"hunter2" in (
        frozen_folder("crashpad") / "null.dmp"
    ).read_bytes() and "hunter2" not in json.dumps(shown)
    (tmp_path / "saved.json").write_text(json.dumps(shown))
    assert report(tmp_path / "saved.json", "--show-data")["process"] == shown["process"]
    for path in (frozen_folder("crashpad") / "null.dmp", tmp_path / "saved.json"):
        assert "Sons" not in json.dumps(report(path, "--full"))
    assert (
        "&amp; &lt;Sons&gt;"
        in corewise(tmp_path / "saved.json", "--show-data", "--format", "html").stdout
    )


def test_packed_piped_or_in_an_archive(tmp_path):
    folder = frozen_folder("crashpad")
    with tarfile.open(tmp_path / "t.tgz", "w:gz") as tar:
        for name in ("null.dmp", "reporter", "libscale.so"):
            tar.add(folder / name, f"x/{name}")
    data = (folder / "null.dmp").read_bytes()
    for analysis in (
        report(tmp_path / "t.tgz"),
        report("-", "--search", folder, input=data),
        report("-", "--search", folder, input=gzip.compress(data)),
    ):
        assert names(analysis)[:2] == ["weigh", "main"]


def test_commands_that_need_more_say_so():
    dump = frozen_folder("crashpad") / "null.dmp"
    assert "gdb cannot read a minidump" in corewise("gdb", dump, "--print", status=2).stderr
    assert "heap" in corewise("heap", dump, status=3).stderr


def by_lldb(folder, tmp_path):
    need("lldb")
    subprocess.run(
        [
            "lldb",
            "-x",
            "-b",
            "-o",
            "run",
            "-k",
            f"process save-core --plugin-name=minidump --style stack {tmp_path}/app.dmp",
            "-k",
            "quit",
            folder / "app",
        ],
        capture_output=True,
        timeout=100,
        check=False,
    )
    if not (tmp_path / "app.dmp").exists():
        pytest.skip("lldb cannot run programs here, or writes no minidumps of this CPU")
    return report(tmp_path / "app.dmp")


@pytest.mark.parametrize(
    "body, rule",
    [
        ("int *volatile p = 0; return *p;", "memory.null-dereference"),
        ("void *volatile p = malloc(9); free(p); free(p); return 0;", "libc.double-free"),
        ('throw std::out_of_range("far");', "cxx.uncaught-exception"),
        ("return std::vector<int>().at(3);", "cxx.uncaught-exception"),
    ],
)
def test_this_machines_lldb(tmp_path, body, rule):
    folder = crash_source(
        f"#include <cstdlib>\n#include <stdexcept>\n#include <vector>\nint work() {{ {body} }}\n"
        "int main() { return work(); }",
        cxx=True,
    )
    small = by_lldb(folder, tmp_path)
    assert (
        rules_of(small)[0] == rule
        and small["bucket"]["id"] == report(folder / "core")["bucket"]["id"]
    )


def test_what_needs_the_heap_is_not_claimed(tmp_path):
    folder = crash_source(
        "#include <stdlib.h>\nint main(void) { int **p = malloc(64); free(p); return *p[1]; }", "-w"
    )
    first = by_lldb(folder, tmp_path)["diagnoses"][0]
    assert first["rule"] != "memory.use-after-free" and first["confidence"] != "high"


def changed(tmp_path, change):
    """`change` gets the bytes, and for each type of stream the offsets of its entry and body."""
    data = bytearray((frozen_folder("crashpad") / "null.dmp").read_bytes())
    count, start = struct.unpack_from("<II", data, 8)
    entries = range(start, start + 12 * count, 12)
    change(
        data,
        {
            struct.unpack_from("<I", data, at)[0]: (at, struct.unpack_from("<I", data, at + 8)[0])
            for at in entries
        },
    )
    (tmp_path / "changed.dmp").write_bytes(data)
    return tmp_path / "changed.dmp"


@pytest.mark.parametrize(
    "offset, form, value, words",
    [(20, "<I", 2, "from Windows"), (20, "<I", 0x8101, "from macOS"), (0, "<H", 1, "another CPU")],
)
def test_other_systems_are_refused_by_name(tmp_path, offset, form, value, words):
    path = changed(
        tmp_path,
        lambda data, streams: struct.pack_into(form, data, streams[SYSTEM][1] + offset, value),
    )
    assert words in corewise(path, status=3).stderr
    assert report("bucket", tmp_path, status=3)["errors"][0]["code"] == "unsupported"


def test_every_cut_is_an_error_or_a_warning(tmp_path):
    data = (frozen_folder("crashpad") / "null.dmp").read_bytes()
    for size in range(8, len(data) - 16, 97):
        (tmp_path / f"{size}.dmp").write_bytes(data[:size])
    lines = [
        json.loads(line)
        for line in corewise("bucket", tmp_path, "--format", "jsonl", status=3).stdout.splitlines()
    ]
    assert len(lines) == len(list(tmp_path.iterdir()))
    for line in lines:
        assert any(
            item["code"] in ("damaged", "core-truncated")
            for item in line.get("errors") or line["warnings"]
        )


@pytest.mark.parametrize("count", [30, 300])
def test_past_minidump_tables_size(tmp_path, count):
    def overlap(data, streams):
        threads = struct.pack("<I", count) + struct.pack("<40xII", 1 << 20, 0) * count
        struct.pack_into("<II", data, streams[THREADS][0] + 4, len(threads), len(data))
        data += threads + bytes(1 << 20)

    assert "(LIMIT_MINIDUMP_TABLES_SIZE)" in corewise(changed(tmp_path, overlap), status=3).stderr
