"""--debuginfod, against a real server on the loopback interface."""

import http.server
import os
import shutil
import socket
import subprocess
import threading
import time
import urllib.request

import pytest
from harness import crash_program, need, report
from shop import build_id, built, crash, has_true_stack, module, split_debug, warnings

# debuginfod has no option for the address that it listens on.
LOOPBACK_ONLY = """
#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>
int bind(int fd, const struct sockaddr *address, socklen_t size)
{
    static const struct in6_addr loopback = {{{[10] = 255, 255, 127, 0, 0, 1}}};
    if (address->sa_family == AF_INET)
        ((struct sockaddr_in *)address)->sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (address->sa_family == AF_INET6) {
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
        ((struct sockaddr_in6 *)address)->sin6_addr = loopback;
    }
    return syscall(SYS_bind, fd, address, size);
}
"""


def settings(tmp_path, port):
    return {"DEBUGINFOD_URLS": f"http://127.0.0.1:{port}", "no_proxy": "127.0.0.1",
            "DEBUGINFOD_CACHE_PATH": tmp_path / "cache"}


def wait_until_served(port, paths):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for path in paths:
        for _ in range(600):
            try:
                opener.open(f"http://127.0.0.1:{port}/buildid/{path}").close()
                break
            except OSError:
                time.sleep(0.1)
        else:
            pytest.fail(f"debuginfod does not serve {path}")


def test_binaries_and_debug_files_are_fetched(tmp_path):
    need("debuginfod")
    core = crash(tmp_path)
    store = (tmp_path / "live").rename(tmp_path / "store")
    wanted = []
    for name in ("app", "libledger.so"):
        split_debug(store / name, store / f"{name}.debug")
        wanted += [f"{build_id(store / name)}/{kind}" for kind in ("executable", "debuginfo")]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["debuginfod", "-F", "-d", tmp_path / "index", "-p", str(port), "-c", "1", store]
    shim = crash_program({"bind.c": LOOPBACK_ONLY}, "$CC -fPIC -shared -o bind.so bind.c", None)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                          env={"PATH": os.environ["PATH"], "LD_PRELOAD": shim / "bind.so"}) as server:
        try:
            wait_until_served(port, wanted)
            analysis = report(core, "--debuginfod", env=settings(tmp_path, port))
        finally:
            server.kill()
    assert has_true_stack(analysis)
    assert module(analysis, "app")["status"] == "verified"


@pytest.fixture(name="liar")
def liar_fixture():
    """A server that records each request, and answers it with another build."""
    content = (built(rebuilt=True) / "app").read_bytes()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests.append(self.path)
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_only_the_flag_causes_requests_and_answers_are_checked(tmp_path, liar):
    core = crash(tmp_path)
    shutil.rmtree(tmp_path / "live")
    env = settings(tmp_path, liar.server_port)
    report(core, "--full", env=env)
    assert liar.requests == []
    analysis = report(core, "--debuginfod", env=env)
    assert f"/buildid/{build_id(built() / 'app')}/executable" in liar.requests
    assert module(analysis, "app")["status"] == "missing"


def test_no_server_is_a_warning(tmp_path):
    core = crash(tmp_path)
    shutil.rmtree(tmp_path / "live")
    assert "DEBUGINFOD_URLS" in warnings(report(core, "--debuginfod"), "debuginfod")[0]
