"""Cores as users bring them: compressed, piped, wrapped, cut short, or no core at all."""

import base64
import gzip
import json
import os
import random
import resource
import struct
import subprocess

import pytest

from frozen import frozen_core, frozen_folder
from harness import corewise, crash_source, names, need, report

FORMATS = ["zstd", "lz4", "xz", "gzip"]
FRAMES = ["credit", "settle", "dispatch", "main"]
GIB = 1 << 30
each_format = pytest.mark.parametrize("tool", FORMATS)


@pytest.fixture(name="plain")
def plain_core():
    return frozen_core("x86_64", "null-write").read_bytes()


@pytest.fixture(name="save")
def saver(tmp_path):
    def save(data, name="input"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


def packed(tool, data, *options):
    need(tool)
    return subprocess.run(
        [tool, "-1", "-c", *options], input=data, capture_output=True, check=True
    ).stdout


def analyse(path, **options):
    return report(path, "--exe", frozen_folder("x86_64") / "crashes", **options)


def warning(analysis, code):
    return next((each["message"] for each in analysis["warnings"] if each["code"] == code), None)


def refusal(path, **options):
    """The error's code and message."""
    (error,) = report(path, status=3, **options)["errors"]
    assert str(path) in error["message"] and "\n" not in error["message"]
    return error["code"], error["message"]


def apport_report(compressed, executable="/srv/app"):
    pieces = [compressed[:10]] + [
        compressed[at : at + 1000] for at in range(10, len(compressed), 1000)
    ]
    lines = b"".join(b" " + base64.b64encode(piece) + b"\n" for piece in pieces)
    head = f"ProblemType: Crash\nExecutablePath: {executable}\nProcStatus:\n CoreDump: base64\n"
    return head.encode() + b"CoreDump: base64\n" + lines + b"Tags: jammy\n"


def with_last_segment_of(core, size):
    """Makes a 64-bit core claim that its last segment is that large."""
    changed = bytearray(core)
    table, count = struct.unpack_from("<Q", core, 32)[0], struct.unpack_from("<H", core, 56)[0]
    struct.pack_into("<QQQQ", changed, table + 56 * (count - 1) + 16, 1 << 50, 0, size, size)
    return bytes(changed)


@each_format
def test_a_compressed_core_gives_the_same_report_whatever_its_name(tool, plain, save):
    expected, data = analyse(save(plain, "plain")), packed(tool, plain)
    assert names(expected)[:4] == FRAMES
    for analysis in (analyse(save(data, "core.bz2")), analyse("-", input=data)):
        for part in ("threads", "facts", "bucket", "warnings"):
            assert analysis[part] == expected[part]


@each_format
def test_concatenated_frames_and_padding(tool, plain, save):
    analysis = analyse(save(packed(tool, plain[:5000]) + packed(tool, plain[5000:]) + bytes(512)))
    assert names(analysis)[:4] == FRAMES and not analysis["warnings"]


def test_a_plain_core_from_a_pipe(plain):
    assert names(analyse("-", input=plain))[:4] == FRAMES


@each_format
def test_a_cut_compressed_core_gives_what_it_holds(tool, plain, save):
    noise = random.Random(1).randbytes(1 << 19)
    data = packed(tool, with_last_segment_of(plain, len(noise)) + noise, *["-B4"] * (tool == "lz4"))
    analysis = analyse(save(data[: len(data) // 2]))
    assert names(analysis)[:4] == FRAMES
    assert "compressed data ends early" in warning(analysis, "core-truncated")


def test_a_failed_checksum_is_reported(plain, save):
    data = bytearray(gzip.compress(plain))
    data[-6] ^= 1
    assert "fails its own check" in warning(analyse(save(data)), "core-damaged")


@each_format
def test_compressed_data_that_is_no_core_is_refused(tool, save):
    code, message = refusal(save(packed(tool, b"a log\n" * 100_000)))
    assert code == "not-a-crash" and tool in message


def test_an_endless_pipe_that_is_no_core_is_refused():
    with subprocess.Popen("yes | gzip -1", shell=True, stdout=subprocess.PIPE) as endless:
        assert refusal("-", stdin=endless.stdout)[0] == "not-a-crash"


def test_a_bomb_is_refused_by_its_claim_or_never_unpacked(plain, save):
    zeros = packed("zstd", bytes(64 << 20)) * 16 * 300  # 300 GiB
    code, message = refusal(save(packed("zstd", with_last_segment_of(plain, 300 * GIB)) + zeros))
    assert code == "limit" and "256 GiB" in message
    assert names(analyse(save(packed("zstd", plain) + zeros)))[:4] == FRAMES


def test_a_temporary_folder_that_is_full_or_missing(plain, save, tmp_path):
    def allow_little():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))

    core = save(gzip.compress(plain))
    for options in ({"preexec_fn": allow_little}, {"env": {"TMPDIR": tmp_path / "gone"}}):
        code, message = refusal(core, **options)
        assert code == "unreadable" and "TMPDIR" in message


def test_unpacking_leaves_no_file(plain, tmp_path):
    analyse("-", input=gzip.compress(plain), env={"TMPDIR": tmp_path})
    assert not list(tmp_path.iterdir())


def test_a_message_deep_in_a_large_compressed_heap(save):
    source = """
        #include <cstring>
        #include <malloc.h>
        #include <stdexcept>
        void *fill() { return memset(malloc(12 << 20), 1, 12 << 20); }
        int main() {
            mallopt(M_MMAP_MAX, 0);
            fill();
            std::runtime_error error("from the middle of the heap");
            fill();
            throw error;
        }"""
    folder = crash_source(source, cxx=True, name="deep-message")
    analysis = report(save(packed("zstd", (folder / "core").read_bytes())))
    assert "from the middle of the heap" in json.dumps(analysis["facts"])


@pytest.mark.parametrize("tool", ["gzip", "zstd"])
def test_an_apport_report_names_its_executable(tool, save):
    program = frozen_folder("aarch64") / "crashes"
    core = frozen_core("aarch64", "null-write", "qemu").read_bytes()
    assert names(report(save(apport_report(packed(tool, core), program))))[:4] == FRAMES


def test_an_apport_report_without_a_core(save):
    code, message = refusal(save(b"ProblemType: Crash\nTraceback:\n KeyError\n"))
    assert code == "not-a-crash" and "holds no core" in message


def test_systemd_attributes_give_the_host_and_the_setting_to_raise(plain, save):
    core = save(packed("zstd", plain[: -40 * 4096]))
    try:
        os.setxattr(core, "user.coredump.hostname", b"ci-7")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    analysis = analyse(core)
    assert analysis["input"]["host"] == "ci-7"
    assert "ExternalSizeMax" in warning(analysis, "core-truncated")


def test_truncation_says_how_much_is_missing_and_keeps_the_first_frame(plain, save):
    analysis = analyse(save(plain[: -40 * 4096]))
    assert names(analysis)[0] == "credit"
    assert analysis["facts"]["fault.address"] == "0x48"
    message = warning(analysis, "core-truncated")
    assert "160 KiB of" in message and "ulimit -c" in message


@pytest.mark.parametrize(
    ("cpu", "writer"), [("x86_64", "kernel"), ("arm", "qemu"), ("ppc64", "qemu")]
)
def test_a_core_cut_anywhere_gives_a_true_report_or_a_clear_refusal(cpu, writer, save):
    whole, chance = frozen_core(cpu, "null-write", writer).read_bytes(), random.Random(cpu)
    for length in [chance.randrange(4, end) for end in [3000, len(whole)] * 12]:
        core = save(whole[:length])
        result = corewise(
            core, "--exe", frozen_folder(cpu) / "crashes", "--format", "json", status=None
        )
        analysis = json.loads(result.stdout)
        if result.returncode:
            assert (result.returncode, analysis["errors"][0]["code"]) == (3, "damaged"), length
            assert "truncated" in analysis["errors"][0]["message"]
        else:
            assert warning(analysis, "core-truncated"), length
            found = [frame.get("function") for frame in analysis["threads"][0]["frames"]][:4]
            assert found == FRAMES[: len(found)], length


def gcore(command):
    need("gdb")
    source = """
        #include <pthread.h>
        #include <unistd.h>
        void *poke(void *p) { sleep(1); *(volatile int *)p = 1; return p; }
        int main(void) { pthread_t t; pthread_create(&t, 0, poke, 0); pthread_join(t, 0); }"""
    run = f"gdb -nx -batch {command} -ex 'generate-core-file core' ./app"
    return crash_source(source, run=run, makes_core=True, name="gcore") / "core"


def test_gcore_at_a_fault_in_a_second_thread():
    analysis = report(gcore("-ex run"))
    assert (analysis["facts"]["signal.name"], analysis["facts"]["fault.address"]) == (
        "SIGSEGV",
        "0x0",
    )
    assert names(analysis)[0] == "poke" and len(analysis["threads"]) == 2


def test_a_truncated_gcore_says_that_the_threads_are_lost(save):
    whole = gcore("-ex run").read_bytes()
    analysis = report(save(whole[: len(whole) // 2]))
    assert "debugger" in warning(analysis, "core-truncated")
    assert warning(analysis, "core-no-threads")
    assert not analysis["diagnoses"]


@pytest.mark.parametrize(
    ("at", "value", "code", "name"),
    [(18, 8, "unsupported-cpu", "mips64"), (7, 9, "unsupported-system", "FreeBSD")],
)
def test_what_is_not_supported_is_named(at, value, code, name, plain, save):
    core = save(plain[:at] + bytes([value]) + plain[at + 1 :])
    analysis = report(core)
    assert name in warning(analysis, code) and name in corewise(core).stdout
    assert not any(thread["frames"] for thread in analysis["threads"])


def test_an_executable_is_told_from_a_core():
    code, message = refusal(frozen_folder("s390x") / "crashes")
    assert code == "not-a-crash" and "executable" in message and "--exe" in message
