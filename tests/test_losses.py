"""A result that rests on less than was there says so, and its bucket is not good."""

import http.server
import json
import os
import resource
import shutil
import struct
import subprocess
import threading
from pathlib import Path

import pytest
from capped import MIB, SANITIZED
from harness import COREWISE, corewise, crash_source, environment, need, report
from shop import build_id, built, crash, has_true_stack, tool, warnings

LIBC = Path("/lib/x86_64-linux-gnu/libc.so.6")
caps_memory = pytest.mark.skipif(SANITIZED, reason="a sanitizer has an allocator of its own")

# Root reads any file, so a refusal has to be played.
DENIER = r"""
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
int open64(const char *path, int flags, int mode)
{
    if (strcmp(path, getenv("DENIED")))
        return syscall(SYS_openat, -100, path, flags, mode);
    errno = EACCES;
    return -1;
}
int open(const char *path, int flags, int mode) { return open64(path, flags, mode); }
int __open_2(const char *path, int flags) { return open64(path, flags, 0); }
int __open64_2(const char *path, int flags) { return open64(path, flags, 0); }
"""

# Refuses one of the allocations made after the first file was mapped, and says so.
MISER = r"""
#define _GNU_SOURCE
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
static int counting, count;
void *mmap64(void *at, size_t size, int permits, int flags, int fd, off64_t offset)
{
    counting |= fd >= 0;
    return (void *)syscall(SYS_mmap, at, size, permits, flags, fd, offset);
}
void *mmap(void *, size_t, int, int, int, off_t) __attribute__((alias("mmap64")));
static int refuses(void)
{
    if (!counting || ++count != atoi(getenv("REFUSED")))
        return 0;
    write(2, "refused\n", 8);
    errno = ENOMEM;
    return 1;
}
void *malloc(size_t size) { return refuses() ? 0 : __libc_malloc(size); }
void *calloc(size_t n, size_t size) { return refuses() ? 0 : __libc_calloc(n, size); }
void *realloc(void *old, size_t size) { return refuses() ? 0 : __libc_realloc(old, size); }
"""


def preloading(source, **variables):
    library = crash_source(source, "-shared -fPIC -w", run=None, name="preloaded") / "app"
    sanitizer = f"{os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0"
    return {"LD_PRELOAD": library, "ASAN_OPTIONS": sanitizer, **variables}


def batch(*args, **how):
    lines = corewise("bucket", *args, "--jobs", 1, "--format", "jsonl", **how).stdout
    return [json.loads(line) for line in lines.splitlines()]


def assert_lost(words, core, *options, **how):
    """In the first core of a batch, and in the next, which reuses the work of the first."""
    again = core.with_name("again") if core.parent.name == "dump" else core
    reports = batch(core, again, *options, **how)
    assert len(reports) == len({core, again})
    for analysis in reports:
        losses = [warning["message"] for warning in analysis["warnings"] if warning.get("loss")]
        assert any(words in message for message in losses), analysis["warnings"]
        assert analysis["bucket"]["quality"] == "weak"


def assert_whole(analysis):
    assert has_true_stack(analysis)
    assert analysis["bucket"]["quality"] == "good"


def twice(tmp_path, binaries=None):
    crash(tmp_path, binaries).rename(tmp_path / "dump/again")
    return crash(tmp_path, binaries)


def link_debug_file(binary):
    """Leaves the symbols, so that the bucket would be good without the debug file."""
    debug_file = binary.with_name(binary.name + ".debug")
    tool("objcopy", "--only-keep-debug", binary, debug_file)
    tool("objcopy", "--strip-debug", f"--add-gnu-debuglink={debug_file}", binary)
    return debug_file


def capped(kind, size):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (size, size))}


@pytest.mark.parametrize("others", [0, 5000], ids=["alone", "past-the-limit"])
def test_a_saved_loss_weakens_the_bucket_and_a_plain_warning_does_not(tmp_path, others):
    saved = report(crash(tmp_path))
    for loss, quality in ((False, "good"), (True, "weak")):
        saved["warnings"] = [*({"code": "other", "message": str(n)} for n in range(others)),
                             {"code": "other", "message": "gone", "loss": loss}]
        (tmp_path / "saved").write_text(json.dumps(saved))
        again = report(tmp_path / "saved")
        assert again["bucket"]["quality"] == quality
        assert again["warnings"][-1].get("loss", False) == loss
        assert (again["bucket"]["id"] == saved["bucket"]["id"]) != loss


def test_a_debug_link_with_a_wrong_checksum(tmp_path):
    core = twice(tmp_path, built("-Wl,--build-id=none"))
    debug_file = link_debug_file(tmp_path / "live/app")
    assert_whole(report(core))
    debug_file.write_bytes(debug_file.read_bytes() + b"\0")
    assert_lost("app.debug is not used: it does not match", core)
    debug_file.unlink()
    assert report(core)["bucket"]["quality"] == "good"


@pytest.mark.parametrize("size, words", [(0, "not an ELF file"), (2000, "cut short")])
def test_a_debug_file_that_was_cut(tmp_path, size, words):
    core = twice(tmp_path)
    debug_file = link_debug_file(tmp_path / "live/app")
    (tmp_path / "spare").mkdir()
    shutil.copy(debug_file, tmp_path / "spare")
    os.truncate(debug_file, size)
    assert_lost(words, core)
    assert report(core, "--search", tmp_path / "spare")["warnings"] == []


def test_one_tickets_bad_debug_file_does_not_harm_the_next(tmp_path):
    cores = [twice(tmp_path), tmp_path / "dump/again"]
    debug_file = link_debug_file(tmp_path / "live/app")
    for index, content in enumerate((debug_file.read_bytes()[:2000], debug_file.read_bytes())):
        (tmp_path / str(index)).mkdir()
        (tmp_path / f"{index}/app.debug").write_bytes(content)
        cores[index] = cores[index].rename(tmp_path / f"{index}/core")
    debug_file.unlink()
    assert [analysis["bucket"]["quality"] for analysis in batch(*cores)] == ["weak", "good"]


def test_a_binary_that_lost_its_section_headers(tmp_path):
    core = twice(tmp_path)
    os.truncate(tmp_path / "live/app", (tmp_path / "live/app").stat().st_size - 100)
    assert_lost("cut short", core)


def test_a_split_unit_of_another_build(tmp_path):
    flags = "-gsplit-dwarf -fdebug-prefix-map=$PWD=/nonexistent"
    core = twice(tmp_path, built(flags))
    for unit in built(flags, rebuilt=True).glob("*.dwo"):
        shutil.copy(unit, tmp_path / "live")
    assert_lost(".dwo is not used", core)


@pytest.mark.parametrize("packing", ["zlib", "zstd"])
def test_a_packed_section_that_is_damaged(tmp_path, packing):
    core, app = twice(tmp_path), tmp_path / "live/app"
    tool("objcopy", "--dump-section", f".debug_info={tmp_path}/info", app)
    tool("objcopy", f"--compress-debug-sections={packing}", app)
    assert_whole(report(core))
    header = struct.pack("<IIQQ", 1 + (packing == "zstd"), 0, (tmp_path / "info").stat().st_size, 1)
    data = bytearray(app.read_bytes())
    data[data.index(header) + len(header)] ^= 0xff
    app.write_bytes(data)
    assert_lost(".debug_info of", core)


@caps_memory
def test_a_section_that_there_is_no_memory_to_unpack(tmp_path):
    core, app = twice(tmp_path), tmp_path / "live/app"
    tool("objcopy", "--dump-section", f".debug_str={tmp_path}/strings", app)
    os.truncate(tmp_path / "strings", 48 * MIB)
    tool("objcopy", "--update-section", f".debug_str={tmp_path}/strings", app)
    tool("objcopy", "--compress-debug-sections=zstd", app)
    assert_whole(report(core))
    assert_lost("lack of memory", core, **capped(resource.RLIMIT_DATA, 46 * MIB))


@caps_memory
def test_no_refused_allocation_changes_a_report_in_silence(tmp_path):
    need("ld.gold")
    core = crash(tmp_path, built("-gsplit-dwarf -fuse-ld=gold"))
    words = (core, "--sysroot", tmp_path, "--search", tmp_path / "live", "--format", "json")
    shutil.copy(LIBC, tmp_path / "live")
    whole = json.loads(corewise(*words).stdout)
    assert_whole(whole)
    env = environment(**preloading(MISER))
    for number in range(1, 5000):
        result = subprocess.run([COREWISE, *words], capture_output=True, check=False,
                                env={**env, "REFUSED": str(number)})
        if b"refused\n" not in result.stderr:
            break
        assert result.returncode in (0, 3), number
        if result.returncode == 0:
            analysis = json.loads(result.stdout)
            assert analysis == whole or analysis["warnings"] != whole["warnings"], number
            assert analysis["bucket"]["id"] == whole["bucket"]["id"] \
                or analysis["bucket"]["quality"] == "weak", number
    assert 50 < number < 4999


@caps_memory
@pytest.mark.parametrize("name", ["app", "libledger.so.debug"])
def test_a_file_that_cannot_be_mapped_is_not_said_to_be_missing(tmp_path, name):
    core = twice(tmp_path)
    link_debug_file(tmp_path / "live/libledger.so")
    os.truncate(tmp_path / "live" / name, 1024 * MIB)
    assert_whole(report(core))
    limit = capped(resource.RLIMIT_AS, 500 * MIB)
    assert_lost("could not be read: Cannot allocate memory", core, **limit)
    assert "not found" not in " ".join(corewise(core, **limit).stdout.split())


@pytest.mark.parametrize("name", ["live/app", "live/libledger.so.debug", "store/symbols"])
def test_a_file_that_may_not_be_read(tmp_path, name):
    core = twice(tmp_path)
    link_debug_file(tmp_path / "live/libledger.so")
    (tmp_path / "store").mkdir()
    link_debug_file(tmp_path / "live/app").rename(tmp_path / "store/symbols")
    assert_whole(report(core, "--search", tmp_path / "store"))
    assert_lost("Permission denied", core, "--search", tmp_path / "store",
                env=preloading(DENIER, DENIED=tmp_path / name))


@pytest.mark.parametrize("option", ["--search", "--sysroot"])
def test_a_folder_that_does_not_exist(tmp_path, option):
    core = twice(tmp_path)
    if option == "--search":
        harmless = report(core, option, tmp_path / "typo")
        assert_whole(harmless)
        assert "typo" in warnings(harmless, "folder-missing")[0]
        link_debug_file(tmp_path / "live/app").unlink()
    assert_lost("typo is not a folder", core, option, tmp_path / "typo")


def test_a_collected_folder_survives_a_wildcard_and_says_what_is_gone(tmp_path):
    core, out, copy = crash(tmp_path), tmp_path / "out", tmp_path / "copy"
    debug_file = link_debug_file(tmp_path / "live/app")
    identity = build_id(tmp_path / "live/app")
    corewise("collect", core, "-o", out)
    assert (out / f".build-id/{identity[:2]}/{identity[2:]}.debug").read_bytes() \
        == debug_file.read_bytes()
    shutil.rmtree(tmp_path / "live")
    copy.mkdir()
    tool("sh", "-c", "cp out/* copy", cwd=tmp_path)
    assert_whole(report(copy / "core"))
    assert report(copy / "core")["warnings"] == []
    (copy / f"{identity}.debug").unlink()
    assert_lost(f"{identity}.debug is gone", copy / "core")


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        content = self.server.files.get(self.path)
        if self.server.status == "stall":
            self.server.ended.wait()
        elif self.server.status or not content:
            self.send_error(self.server.status or 404)
        else:
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)


@pytest.fixture(name="server")
def server_fixture(tmp_path):
    """Serves the shop's program and its debug file, unless it is given a `status`."""
    content = (built() / "app").read_bytes()
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {f"/buildid/{build_id(built() / 'app')}/{kind}": content
                        for kind in ("executable", "debuginfo")}
        server.status, server.ended = None, threading.Event()
        server.env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
                      "DEBUGINFOD_CACHE_PATH": tmp_path / "cache", "no_proxy": "127.0.0.1"}
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.ended.set()
        server.shutdown()


@pytest.mark.parametrize("lacking", ["binary", "debug file"])
@pytest.mark.parametrize("status, words", [(503, "HTTP 503"), ("stall", "half of --timeout")])
def test_a_server_that_fails_costs_names_and_only_until_it_is_back(tmp_path, server, lacking,
                                                                   status, words):
    core = twice(tmp_path)
    if lacking == "binary":
        (tmp_path / "live/app").unlink()
    else:
        tool("strip", "--strip-debug", tmp_path / "live/app")
    server.status = status
    seconds = 6 if status == "stall" else 120
    assert_lost(words, core, "--debuginfod", "--timeout", seconds, env=server.env)
    server.status = None
    analysis = report(core, "--debuginfod", env=server.env)
    assert_whole(analysis)
    assert analysis["warnings"] == []


def test_a_server_that_lacks_a_file_is_no_loss(tmp_path, server):
    core = crash(tmp_path)
    tool("strip", "--strip-debug", tmp_path / "live/libledger.so")
    for _ in ("asked", "cached"):
        analysis = report(core, "--debuginfod", env=server.env)
        assert (analysis["warnings"], analysis["bucket"]["quality"]) == ([], "good")


def test_a_runtimes_lost_debug_file_leaves_the_bucket_alone(tmp_path, server):
    """A C library with a build ID of its own, which no installed debug file has."""
    libc = LIBC.read_bytes().replace(bytes.fromhex(build_id(LIBC)), b"x" * 20)
    (tmp_path / "live").mkdir()
    (tmp_path / "live/libc.so.6").write_bytes(libc.replace(b".gnu_debuglink", b".gnu_debuglin_"))
    core = crash(tmp_path)
    server.status = 503
    analysis = report(core, "--debuginfod", "--full", env=server.env)
    assert warnings(analysis, "debuginfod")[0].startswith("libc.so.6: ")
    assert analysis["bucket"] == report(core)["bucket"]
