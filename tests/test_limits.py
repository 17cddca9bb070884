"""Past each limit on cores, texts and rules: a quick refusal or a partial result, which names it.
The limits on binaries and stacks have their own files, and a few need unit/test_limits.c."""

import contextlib
import json
import lzma
import os
import re
import sqlite3
import struct
import subprocess
import zlib

import pytest

from capped import GIB, KIB, MIB, cap, capped, not_loaded, partial, refused, sparse, whole
from harness import ROOT, corewise, crash_source, crashed_thread, names, need, rules_of

PT_LOAD, PT_NOTE, NT_PRSTATUS, NT_FILE = 1, 4, 1, 0x46494C45
TRACE = "Program received signal SIGSEGV, Segmentation fault.\n#0  0x0000000000401131 in pay () at a.c:3\n"
PIN_LINE = "C: Tool (or Pin) caused signal 11 at PC 0x7f3a12c4b1a0\n"
CHATTER = "all is well with the job so far, thank you\n" * 25_000


def test_every_limit_is_used_and_has_a_test_that_names_it():
    header = ROOT / "analyzer/base/limits.h"
    product = "".join(re.sub(r'/\*.*?\*/|"(?:[^"\\\n]|\\.)*"', "", file.read_text(), flags=re.S)
                      for file in (ROOT / "analyzer").rglob("*.[ch]") if file != header)
    tests = {}
    for file in ROOT.glob("tests/test_*.py"):
        tests.update(re.findall(r"^def test_past_(\w+)(\(.*?)(?=^\S|\Z)", file.read_text(), re.M | re.S))
    for file in ROOT.glob("tests/unit/test_*.c"):
        tests.update(re.findall(r"^static void past_(\w+)(\(.*?^})", file.read_text(), re.M | re.S))
    limits = re.findall(r"^#define (LIMIT_\w+)", header.read_text(), re.M)
    assert len(limits) > 40
    assert not [limit for limit in limits if not re.search(rf"\b{limit}\b", product)]
    assert not [limit for limit in limits if limit not in tests.get(limit.removeprefix("LIMIT_").lower(), "")]


def elf_header(segment_count, sections_at=0):
    return b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack(
        "<HHIQQQIHHHHHH", 4, 62, 1, 0, 64, sections_at, 0, 64, 56, segment_count, 64, bool(sections_at), 0)


def segment(kind, offset, size, address=0):
    return struct.pack("<IIQQQQQQ", kind, 6, offset, address, 0, size, size, 4)


def note(kind, size):
    return struct.pack("<III", 5, size, kind) + b"CORE\0\0\0\0"


THREAD = note(NT_PRSTATUS, 336) + struct.pack("<12xH18xI", 11, 7).ljust(336, b"\0")


def core_of_notes(path, notes, size=None):
    """A core with one thread and these notes, which zeros fill out to `size`."""
    size = len(THREAD) + (size or len(notes))
    return sparse(path, elf_header(1) + segment(PT_NOTE, 120, size) + THREAD + notes, 120 + size)


def test_past_seconds():
    reader, writer = os.pipe()
    refused("LIMIT_SECONDS", "-", "--timeout", 0.1, stdin=reader, code="timeout")
    os.close(reader)
    os.close(writer)


def test_past_unpacked_size(tmp_path):
    head = elf_header(2) + segment(PT_NOTE, 176, len(THREAD)) + segment(PT_LOAD, 4096, 300 * GIB, 1 << 40)
    (tmp_path / "bomb").write_bytes(lzma.compress(head + THREAD, preset=0) + lzma.compress(bytes(MIB), preset=0) * 100)
    refused("LIMIT_UNPACKED_SIZE", tmp_path / "bomb")


def test_a_bomb_within_the_limit_is_read_in_little_memory(tmp_path):
    need("zstd")

    def packed(data):
        return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout

    head = elf_header(2) + segment(PT_NOTE, 176 + 2 * GIB, len(THREAD)) + segment(PT_LOAD, 176, 2 * GIB, 1 << 40)
    (tmp_path / "bomb").write_bytes(packed(head) + packed(bytes(16 * MIB)) * 128 + packed(THREAD))
    assert crashed_thread(whole(tmp_path / "bomb"))["tid"] == 7


def test_past_decoder_memory(tmp_path):
    packed = bytearray(lzma.compress(core_of_notes(tmp_path / "core", b"").read_bytes(), preset=0))
    assert packed[12:16] == b"\2\0\x21\1"
    packed[16] = 40  # a window of 4 GiB
    packed[20:24] = struct.pack("<I", zlib.crc32(packed[12:20]))
    refused("LIMIT_DECODER_MEMORY", "-", input=bytes(packed))


@pytest.mark.parametrize("head", ['{"schema": 1, "a": "', '\ufeff{"schema": 1', "ProblemType: Crash\n"])
def test_past_text_size(head, tmp_path):
    refused("LIMIT_TEXT_SIZE", sparse(tmp_path / "text", head.encode().ljust(4 * KIB), 257 * MIB))


def test_a_list_or_a_text_without_end_is_refused(tmp_path):
    refused("LIMIT_TEXT_SIZE", "bucket", f"@{sparse(tmp_path / 'list', b'a', 257 * MIB)}")
    with subprocess.Popen("yes", stdout=subprocess.PIPE) as endless:
        assert "--timeout" in corewise("-", "--timeout", "1", stdin=endless.stdout, status=3).stderr


def test_past_log_size(tmp_path):
    core, log = core_of_notes(tmp_path / "core", b""), tmp_path / "core.log"
    log.write_text(CHATTER + PIN_LINE)
    for analysis in (partial("LIMIT_LOG_SIZE", core), partial("LIMIT_LOG_SIZE", log),
                     partial("LIMIT_LOG_SIZE", "-", "--log", log, input=TRACE),
                     partial("LIMIT_LOG_SIZE", core, "--log", "-", input=CHATTER + PIN_LINE)):
        assert PIN_LINE in analysis["facts"]["log.text"]
    refused("LIMIT_LOG_SIZE", "-", input="Pin is out of memory: here\n" + CHATTER, code="not-a-crash")
    assert whole("-", input=PIN_LINE + CHATTER)["diagnoses"][0]["rule"] == "pin.tool-fault"
    log.write_text(PIN_LINE)
    whole(core)


def test_past_warnings():
    saved = whole("-", input=TRACE)
    saved["warnings"] = [{"code": "module-missing", "message": f"lib{n}.so"} for n in range(5000)]
    assert len(partial("LIMIT_WARNINGS", "-", input=json.dumps(saved))["warnings"]) == 201


def test_past_lock_seconds(tmp_path):
    record = ("bucket", "-", "--db", tmp_path / "db")
    corewise(*record, input=TRACE)
    with contextlib.closing(sqlite3.connect(tmp_path / "db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "LIMIT_LOCK_SECONDS" in corewise(*record, "--timeout", 0.1, input=TRACE, status=2).stderr


def test_past_threads(tmp_path):
    # One note, in many segments.
    count, each = 1001, 200
    table = segment(PT_NOTE, 64 + 56 * count, each * len(THREAD)) * count
    refused("LIMIT_THREADS", "-", input=elf_header(count) + table + THREAD * each)

    headings = "".join(f"Thread {n} (LWP {n}):\n" for n in range(1, 200_002))
    analysis = partial("LIMIT_THREADS", "-", input=TRACE + headings + TRACE.split("\n")[1])
    assert names(analysis) == ["pay"] and "process.threads" not in analysis["facts"]


def test_work_does_not_grow_with_the_square_of_the_input():
    stops = "".join(f"Thread {n} (LWP {n}):\n{TRACE}".replace("SEGV", "INT") for n in range(1, 120_000))
    assert names(capped("-", input=stops)) == ["pay"]
    frames = [{"function": f"f{n}"} for n in range(200_000)]
    saved = json.dumps({"schema": 1, "threads": [{"crashed": True, "frames": frames}]})
    assert re.search(r"199999 +f199999", corewise("-", "--full", input=saved, preexec_fn=cap).stdout)


def test_past_segments(tmp_path):
    count = 4_000_001
    extended = struct.pack("<44xI16x", count)
    refused("LIMIT_SEGMENTS", sparse(tmp_path / "a", elf_header(0xFFFF, 64) + extended, 64 + 56 * count))

    files = note(NT_FILE, 28 * count) + struct.pack("<QQ", count, 4096)
    partial("LIMIT_SEGMENTS", core_of_notes(tmp_path / "b", files, 20 + 28 * count))


def test_past_notes_size(tmp_path):
    table = segment(PT_NOTE, 4096, GIB + 20) * 5
    head = (elf_header(5) + table).ljust(4096, b"\0") + note(0x7777, GIB)
    refused("LIMIT_NOTES_SIZE", sparse(tmp_path / "core", head, 4096 + GIB + 20))


def test_past_note_size(tmp_path):
    core = core_of_notes(tmp_path / "core", note(NT_FILE, GIB), 20 + GIB)
    assert crashed_thread(partial("LIMIT_NOTE_SIZE", core))["tid"] == 7


def test_past_message_size():
    source = '#include <stdexcept>\nint main() { throw std::runtime_error(std::string(5000, \'x\')); }'
    analysis = partial("LIMIT_MESSAGE_SIZE", crash_source(source, cxx=True, name="long-what") / "core")
    assert analysis["facts"]["exception.what"] == "x" * 4096 + "..."

    thrown = "terminate called after throwing an instance of 'E'\n  what():  %s\n" + TRACE
    partial("LIMIT_MESSAGE_SIZE", "-", input=thrown % ("x" * 5000))
    whole("-", input=thrown % ("x" * 4000))


def test_past_heap_size():
    source = """#include <assert.h>
    #include <stdlib.h>
    int main(int argc, char **argv) { for (int i = 0; i < 70000; i++) malloc(16000); assert(!argc); }"""
    core = crash_source(source, "-w") / "core"
    partial("LIMIT_HEAP_SIZE", core)
    assert json.loads(corewise("heap", core, "--format", "json").stdout)["groups"][0]["count"] == 70000


def folder_at_depth(top, depth):
    folder = top.joinpath(*["a long name for a folder, so that the path fills a message"] * depth)
    folder.mkdir(parents=True)
    return folder


def test_past_folder_depth(tmp_path):
    (folder_at_depth(tmp_path, 64) / "crash.txt").write_text(TRACE)
    assert capped("bucket", tmp_path)["buckets"][0]["count"] == 1
    corewise("rules", "check", tmp_path)
    folder_at_depth(tmp_path, 65)
    refused("LIMIT_FOLDER_DEPTH", "bucket", tmp_path)
    not_loaded("LIMIT_FOLDER_DEPTH", tmp_path)


@pytest.fixture(name="rule")
def rule_file(tmp_path):
    def write(text):
        (tmp_path / "my.rules").write_text(f"format 1\n{text}\n")
        return tmp_path / "my.rules"

    return write


def test_past_rule_file_size(tmp_path):
    not_loaded("LIMIT_RULE_FILE_SIZE", sparse(tmp_path / "big.rules", b"format 1\n", 16 * MIB + 1))


def test_past_stack_steps(rule):
    def with_steps(count):
        return rule('rule a { title "t" when { stack {\n' + 'function == "f"\n' * count + "} } }")

    corewise("rules", "check", with_steps(1024))
    not_loaded("LIMIT_STACK_STEPS", with_steps(1025))


@pytest.mark.parametrize("text", [
    'rule a { title "t" when { ' + "not " * 100_000 + "known log.text } }",
    'rule a { title "t" when { ' + "any { " * 100_000 + "} " * 100_000 + "} }",
    'rule a { title "' + "{signal.name?" * 10_000 + "}" * 10_000 + '" when { } }',
    "".join(f"frames s{n} {{ @s{n + 1} }}\n" for n in range(10_000)) + 'frames s10000 { function == "f" }',
], ids=["not", "any", "text", "sets"])
def test_past_rule_nesting(text, rule):
    not_loaded("LIMIT_RULE_NESTING", rule(text))


def test_past_example_frames(rule):
    repeats = "repeat 1000000 { " * 8 + "frame ? " + "} " * 8
    not_loaded("LIMIT_EXAMPLE_FRAMES", rule(f'rule a {{ title "t" when {{ }} matches "m" {{ {repeats} }} }}'))


def either_way(regex):
    return (f'rule my.yes {{ title "t" when {{ log.text ~ {regex} }} }}\n'
            f'rule my.no {{ title "t" when {{ not log.text ~ {regex} }} }}')


def test_past_regex_steps(rule):
    analysis = partial("LIMIT_REGEX_STEPS", "-", "--rules", rule(either_way("/(a+)+$/")), input=TRACE + "a" * 60 + "!")
    assert not {"my.yes", "my.no"} & set(rules_of(analysis))


def test_past_regex_search_steps(rule):
    # No one start takes too many steps.
    options = ("-", "--rules", rule(either_way(r"/a[a-z]*\d[;:]/")))
    assert "my.yes" in rules_of(whole(*options, input=TRACE + CHATTER[:MIB // 2] + "a1;"))
    analysis = partial("LIMIT_REGEX_SEARCH_STEPS", *options, input=TRACE + "a" * 500_000)
    assert not {"my.yes", "my.no"} & set(rules_of(analysis))


def test_past_regex_memory(rule):
    # It would match in few steps, but each keeps a copy of every group.
    regex = "/(?:a" + "(b)?" * 200 + ")+!/"
    analysis = partial("LIMIT_REGEX_MEMORY", "-", "--rules", rule(either_way(regex)), input=TRACE + "a" * 20_000 + "!")
    assert not {"my.yes", "my.no"} & set(rules_of(analysis))
