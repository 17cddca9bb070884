"""Stacks that go round, never end, or take too much work to climb."""

import platform
import struct

import pytest

from capped import MIB, partial, whole
from harness import crash_source, crashed_thread, kernel_writes_cores, names
from shop import segments

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the program is for x86-64")

ARENA = 0x100000000
SOURCE = r"""
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
enum { WORDS = 1 << 17 };
void chained(long *frame), looping(void), plain(long *stack), lengthy(void), on_stack(long *stack, void *code);
extern char chained_return[], plain_return[];
#define FUNCTION(name, body) \
    asm(".text; .type " #name ", @function; " #name ": .cfi_startproc;" body "; .cfi_endproc; .size " #name ", . - " #name)
FUNCTION(chained, "mov %rdi, %rbp; .cfi_def_cfa rbp, 16; .cfi_offset rbp, -16;"
                  "movb $0, 0; call chained; chained_return: leave; ret");
FUNCTION(looping, ".cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff; movb $0, 0; ret"); /* DW_OP_skip -3 */
FUNCTION(plain, "mov %rdi, %rsp; movb $0, 0; call plain; plain_return: ret");
FUNCTION(lengthy, ".fill 200000, 1, 0x90; movb $0, 0; ret");
FUNCTION(on_stack, "mov %rdi, %rsp; xor %ebp, %ebp; jmp *%rsi");

static void *map(long address, int protection)
{
    return mmap((void *)address, 8 * WORDS, PROT_READ | PROT_WRITE | protection,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

static void repeat_signal(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

int descend(int depth)
{
    return depth ? descend(depth - 1) + 1 : *(volatile int *)0;
}

int main(int argc, char **argv)
{
    long *words = map(0x100000000, 0), count = atol(argv[argc - 1]);
    if (!strcmp(argv[1], "ring")) {
        for (long i = 0; i < count; i++) {
            words[2 * i] = (long)&words[2 * (i ? i - 1 : count - 1)];
            words[2 * i + 1] = (long)chained_return;
        }
        chained(&words[2 * count - 2]);
    }
    if (!strcmp(argv[1], "endless")) {
        for (long i = 0; i < WORDS; i++)
            words[i] = (long)plain_return;
        plain(words);
    }
    if (!strcmp(argv[1], "spaced")) {
        /* hlt; call *%rax; mov %rbx, %rsp; jmp *%rcx */
        char *code = memcpy(map(0x300000000, PROT_EXEC), "\xf4\xff\xd0\x48\x89\xdc\xff\xe1", 8);
        for (long i = 0; i < WORDS; i++)
            words[i] = i % count == count - 1 ? (long)code + 3 : 1;
        on_stack(words, code);
    }
    if (!strcmp(argv[1], "handled")) {
        words[0] = 1;
        sigaltstack(&(stack_t){.ss_sp = map(0x300000000, 0), .ss_size = 8 * WORDS}, 0);
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = repeat_signal, .sa_flags = SA_ONSTACK}, 0);
    }
    if (!strcmp(argv[1], "looping"))
        looping();
    if (!strcmp(argv[1], "lengthy"))
        lengthy();
    return descend(count);
}
"""


def core_of(arguments):
    return crash_source(SOURCE, run=f"./app {arguments}", name="odd-stacks") / "core"


def repeated(core, times, tmp_path):
    """A core in which the program's mebibyte of words is there so many times, at no cost in size."""
    data = bytearray(core.read_bytes())
    ((at, _, offset, _),) = [entry for entry in segments(data) if entry[1] == ARENA]
    (start,), (count,) = struct.unpack_from("<Q", data, 32), struct.unpack_from("<H", data, 56)
    table = data[start:start + 56 * count]
    for number in range(1, times):
        table += data[at:at + 8] + struct.pack("<QQ", offset, ARENA + number * MIB) + data[at + 24:at + 56]
    struct.pack_into("<Q", data, 32, len(data))
    struct.pack_into("<H", data, 56, count + times - 1)
    (tmp_path / "core").write_bytes(data + table)
    return tmp_path / "core"


def depth_of(thread):
    return len(thread["frames"]) + thread.get("elided", {}).get("count", 0)


@pytest.mark.parametrize("length", [1, 2, 200])
def test_a_ring_of_frames_is_a_cycle(length):
    thread = crashed_thread(whole(core_of(f"ring {length}")))
    assert thread["stop"] == "cycle" and length <= depth_of(thread) <= length + 2


def test_past_irregular_steps():
    thread = crashed_thread(partial("LIMIT_IRREGULAR_STEPS", core_of("ring 5000")))
    assert thread["stop"] == "limit" and depth_of(thread) < 1100


def test_past_frames(tmp_path):
    thread = crashed_thread(partial("LIMIT_FRAMES", repeated(core_of("endless"), 400, tmp_path)))
    assert thread["stop"] == "limit" and depth_of(thread) == 50_000_000


def test_past_inner_frames():
    thread = crashed_thread(whole(core_of("deep 1000")))
    assert thread["elided"]["at"] == 256, "LIMIT_INNER_FRAMES"
    assert {frame["function"] for frame in thread["frames"][:256]} == {"descend"}


def test_past_outer_frames():
    thread = crashed_thread(whole(core_of("deep 1000")))
    outer = [frame.get("function") for frame in thread["frames"][thread["elided"]["at"]:]]
    assert len(outer) == 64, "LIMIT_OUTER_FRAMES"
    assert thread["elided"]["at"] + thread["elided"]["count"] + outer.index("main") == 1001


def test_past_expression_steps():
    assert names(partial("LIMIT_EXPRESSION_STEPS", core_of("looping")))[:2] == ["looping", "main"]


def test_past_scan_words():
    assert depth_of(crashed_thread(whole(core_of("spaced 4096")))) == 33
    assert depth_of(crashed_thread(partial("LIMIT_SCAN_WORDS", core_of("spaced 8192")))) == 1


def test_past_guessed_steps(tmp_path):
    analysis = partial("LIMIT_GUESSED_STEPS", repeated(core_of("spaced 4096"), 20, tmp_path))
    assert crashed_thread(analysis)["stop"] == "limit"


def test_past_function_instructions():
    assert names(partial("LIMIT_FUNCTION_INSTRUCTIONS", core_of("lengthy")))[:2] == ["lengthy", "main"]


@pytest.mark.skipif(not kernel_writes_cores(), reason="needs the kernel's cores")
def test_past_search_size(tmp_path):
    assert whole(core_of("handled 0"))["facts"]["signal.code"] == "SEGV_MAPERR"
    analysis = partial("LIMIT_SEARCH_SIZE", repeated(core_of("handled 0"), 70, tmp_path))
    assert "signal.code" not in analysis["facts"] and names(analysis)[0] == "descend"
