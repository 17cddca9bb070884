"""A small program with a library, for the tests of finding and using binaries."""

import re
import shutil
import struct
import subprocess

from harness import crash_program, names
from harness.crashes import crash_in

FILES = {
    "app.c": r"""
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
int ledger_post(int *account);
int takings[64] = {1};
static inline __attribute__((always_inline)) int scan_items(int (*post)(int *))
{
    return post(0) + 1; /* scan */
}
__attribute__((noinline)) int checkout(int (*post)(int *))
{
    return scan_items(post) + PRICE; /* checkout */
}
int main(int argc, char **argv)
{
    int (*post)(int *) = ledger_post;
#ifndef STATIC
    if (argc > 2 && !strcmp(argv[1], "plugin"))
        post = (int (*)(int *))dlsym(dlopen(argv[2], RTLD_NOW), "ledger_post");
#endif
    if (argc > 2 && !strcmp(argv[1], "delete"))
        unlink(argv[2]);
    return checkout(post) + puts("done");
}
""",
    "ledger.c": r"""
#ifdef REBUILT
int never_ran(int *a, int n) { int s = 0; while (n--) s += a[n] * a[n / 2]; return s; }
#endif
static __attribute__((noinline)) int add_entry(int *account)
{
    return ++*(volatile int *)account;
}
int ledger_post(int *account)
{
    return add_entry(account) + 1;
}
""",
}
STACK = ["add_entry", "ledger_post", "scan_items", "checkout", "main"]
NO_HEADERS = "echo 0x3 >/proc/self/coredump_filter\n"


def built(flags="", *, rebuilt=False, compiler="$CC", static=""):
    """The shared folder with `app`, and `libledger.so` unless `static` gives the linker's flag."""
    change = "-DREBUILT -DPRICE=takings[9]*takings[3]/takings[5]" if rebuilt else "-DPRICE=2"
    cc = f"{compiler} $FLAGS {flags} {change}"
    script = f"{cc} -DSTATIC {static} -o app app.c ledger.c" if static else f"""
        {cc} -fPIC -shared -o libledger.so ledger.c
        {cc} -o app app.c -L. -lledger -Wl,-rpath,'$ORIGIN'"""
    return crash_program(FILES, script, None, name="shop")


def crash(tmp_path, binaries=None, run="../live/app", **how):
    """Runs a copy of the binaries from tmp_path/live, and returns tmp_path/dump/core."""
    live, dump = tmp_path / "live", tmp_path / "dump"
    shutil.copytree(binaries or built(), live, dirs_exist_ok=True)
    dump.mkdir(exist_ok=True)
    crash_in(dump, run, {}, **how)
    return dump / "core"


def line_of(marker):
    lines = FILES["app.c"].split("\n")
    return next(n for n, line in enumerate(lines, 1) if f"/* {marker} */" in line)


def tool(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True,
                          **options).stdout


def build_id(path):
    return re.search(r"Build ID: (\w+)", tool("readelf", "-n", path))[1]


def split_debug(binary, debug_file):
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    tool("objcopy", "--only-keep-debug", binary, debug_file)
    tool("strip", binary)


def module(analysis, name):
    (found,) = [entry for entry in analysis["modules"] if entry["name"] == name]
    return found


def warnings(analysis, code):
    return [warning["message"] for warning in analysis["warnings"] if warning["code"] == code]


def has_true_stack(analysis):
    return names(analysis)[:len(STACK)] == STACK


def hide_note(core, kind):
    """Turns a note into one of an unknown type, as if an older kernel had written the core."""
    data = core.read_bytes()
    pattern = struct.pack("<I", {"files": 0x46494C45, "auxv": 6, "siginfo": 0x53494749}[kind])
    assert pattern + b"CORE\0" in data
    core.write_bytes(data.replace(pattern + b"CORE\0", b"\x77\x77\0\0CORE\0", 1))


def segments(data):
    """(offset of the header, address, offset, size in the file) of an x86-64 core's segments."""
    start, count = struct.unpack_from("<Q", data, 32)[0], struct.unpack_from("<H", data, 56)[0]
    for at in range(start, start + 56 * count, 56):
        kind, _, offset, address, _, size = struct.unpack_from("<IIQQQQ", data, at)
        if kind == 1:
            yield at, address, offset, size


def poke(core, address, word):
    data = bytearray(core.read_bytes())
    (at,) = [offset + address - start for _, start, offset, size in segments(data)
             if start <= address < start + size]
    struct.pack_into("<Q", data, at, word)
    core.write_bytes(data)


def gdb_number(exe, core, expression):
    """What an independent debugger makes of an expression."""
    output = tool("gdb", "-q", "-nx", "-batch", "-ex", f"p/x (long)({expression})", exe, core)
    return int(output.rpartition("= ")[2], 16)


COPIER = r"""
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    char *base = mmap(0, 1 << 16, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int fd = open("ledger.so", O_RDONLY);
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    read(fd, &header, sizeof header);
    for (int i = 0; i < header.e_phnum; i++) {
        pread(fd, &segment, sizeof segment, header.e_phoff + i * sizeof segment);
        if (segment.p_type == PT_LOAD)
            pread(fd, base + segment.p_vaddr, segment.p_filesz, segment.p_offset);
    }
    memset(base, 0, argc > 3 ? 4096 : 0);
    printf("%p %p\n", base, base + strtol(argv[2], 0, 16));
    fflush(stdout);
    return ((int (*)(int *))(base + strtol(argv[1], 0, 16)))(0) + 1;
}
"""


def copied(keep_header):
    """A crash in ledger.so, which the program read into anonymous memory."""
    build = """$CC $FLAGS -fPIC -shared -o ledger.so ledger.c; $CC $FLAGS -o app copier.c
        nm ledger.so | awk '/ledger_post/ {print $1}' >places
        objdump -h ledger.so | awk '$2 == ".text" {print $4}' >>places"""
    return crash_program({**FILES, "copier.c": COPIER}, build,
                         "./app $(cat places)" + ("" if keep_header else " wipe"), name="copier")


def copied_to(folder):
    """The base of that copy, and the address of its .text."""
    found = re.search(r"^(0x\w+) (0x\w+)$", (folder / "output").read_text(), re.MULTILINE)
    return int(found[1], 16), int(found[2], 16)
