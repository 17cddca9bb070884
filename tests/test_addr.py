"""corewise addr, and the kinds of memory that it tells apart."""

import shutil

import pytest
from harness import corewise, crash_source, need, report
from shop import build_id, built, crash, gdb_number, line_of, tool, warnings

PLACES = r"""
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>
int counters[8] = {1};
char zeroed[300000];
const char motto[] = "constant";
static void show(const char *kind, const void *address) { printf("%s %p\n", kind, address); }
static void *map(int protection, int fd)
{
    return mmap(0, 8192, protection, MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
}
static void *work(void *unused)
{
    pthread_attr_t attributes;
    void *lowest;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &lowest, &size);
    show("stack", &size);
    show("guard", (char *)lowest - 1);
    show("heap", malloc(100));
    fflush(stdout);
    return *(void *volatile *)0;
}
int main(int argc, char **argv)
{
    show("code", main);
    show("data", &counters[3]);
    show("data", &zeroed[299999]);
    show("read-only", motto);
    show("heap", malloc(100));
    show("stack", &argc);
    show("file", (char *)map(PROT_READ, open("app.c", O_RDONLY)) + 0x123);
    show("anonymous", map(PROT_READ | PROT_WRITE | PROT_EXEC, -1));
    show("anonymous", mmap(0, 4096, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    show("vdso", (void *)getauxval(AT_SYSINFO_EHDR));
    show("unmapped", (void *)0x48);
    pthread_t thread;
    pthread_create(&thread, 0, work, 0);
    return pthread_join(thread, 0);
}
"""


def places(flags="", run="./app", **how):
    folder = crash_source(PLACES, f"-D_GNU_SOURCE {flags}", run, **how)
    shown = [line.split() for line in (folder / "output").read_text().split("\n")]
    kinds, addresses = zip(*(words for words in shown if len(words) == 2 and words[1][:2] == "0x"))
    return list(kinds), report("addr", folder / "core", *addresses)["addresses"]


@pytest.mark.parametrize("flags, run", [
    ("", "./app"), ("-no-pie", "./app"), ("-static", "./app"), ("-static-pie", "./app"),
    ("", "/lib64/ld-linux-x86-64.so.2 ./app"),
])
def test_each_kind_of_memory(flags, run):
    kinds, found = places(flags, run)
    assert len(kinds) == 14
    assert [entry["mapping"]["kind"] for entry in found] == kinds


def test_each_kind_of_memory_in_a_debuggers_core():
    need("gdb")
    run = "gdb -q -nx -batch -ex run -ex 'generate-core-file core' ./app"
    kinds, found = places(run=run, makes_core=True)
    assert [entry["mapping"]["kind"] for entry in found] == kinds


def test_data_has_its_section_symbol_and_file_offset():
    _, found = places()
    assert [found[1][key] for key in ("module", "section", "symbol", "symbol_offset")] \
        == ["app", ".data", "counters", "0xc"]
    assert (found[2]["section"], found[3]["mapping"]["perms"]) == (".bss", "r--p")
    assert found[6]["mapping"]["file"].endswith("/app.c")
    assert (found[6]["mapping"]["file_offset"], found[6]["module"]) == ("0x123", None)


def test_code_has_its_line_and_inlined_callers(tmp_path):
    need("gdb")
    core = crash(tmp_path)
    address = gdb_number(tmp_path / "live/app", core, "((long **)$rbp)[0][0]")
    call = gdb_number(tmp_path / "live/app", core, "((long **)$rbp)[0][1] - 1")
    stack, code = report("addr", core, f"{address:x}", hex(call))["addresses"]
    assert stack["mapping"]["kind"] == "stack"
    assert [(frame["function"], frame["line"], frame["inlined"]) for frame in code["frames"]] \
        == [("scan_items", line_of("scan"), True), ("checkout", line_of("checkout"), False)]
    assert tool("addr2line", "-fe", tmp_path / "live/app", code["offset"]).split()[0] == "scan_items"
    text = corewise("addr", core, hex(call)).stdout
    assert text.startswith(f"{call:#x}  checkout+0x")
    assert f"inlined into checkout at {built()}/app.c:{line_of('checkout')}" in text

    shutil.rmtree(tmp_path / "live")
    analysis = report("addr", core, hex(call))
    assert analysis["addresses"][0]["offset"] == code["offset"]
    assert "symbol" not in analysis["addresses"][0]
    assert [build_id(built() / "app") in message
            for message in warnings(analysis, "module-missing")] == [True]


@pytest.mark.parametrize("flags, bound", [("-Wl,-z,lazy", False), ("-Wl,-z,now", True)])
def test_a_plt_stub_names_its_target(tmp_path, flags, bound):
    need("gdb")
    core = crash(tmp_path, built(flags))
    stub = gdb_number(tmp_path / "live/app", core, "&'puts@plt'")
    (found,) = report("addr", core, hex(stub))["addresses"]
    assert (found["symbol"], found["plt_target"]) == ("puts@plt", "puts")
    assert found.get("bound_to", {}).get("module") == ("libc.so.6" if bound else None)


def test_wrong_usage_and_input(tmp_path):
    core = crash(tmp_path)
    corewise("addr", core, status=2)
    for typed in ("main", "0x", "", "0x10000000000000000"):
        assert "not a hexadecimal address" in corewise("addr", core, typed, status=2).stderr
    corewise("addr", tmp_path / "nothing", "0x10", status=3)
    assert "not a core" in corewise("addr", tmp_path / "live/app.c", "0x10", status=3).stderr
