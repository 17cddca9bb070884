#!/usr/bin/env python3
"""Kills healthy threaded servers under load, and counts the cores whose heap seems damaged."""
import argparse
import contextlib
import dataclasses
import getpass
import json
import random
import resource
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

PATH = "/usr/bin:/bin:/usr/sbin"
CLIENTS = 8
SOCKET = "socket"  # in the server's folder; none of them opens a port


@dataclasses.dataclass(frozen=True)
class Server:
    command: str
    request: Callable[[random.Random], str] | None = None  # sent on a connection of its own
    client: str | None = None  # or else a program that makes the load
    files: dict[str, str] = dataclasses.field(default_factory=dict)


def words(chance: random.Random) -> str:
    return chance.randbytes(chance.randrange(1, 1 << chance.randrange(2, 12))).hex()


def http_request(chance: random.Random) -> str:
    return f"GET /{words(chance)} HTTP/1.1\r\nHost: a\r\nX-Tag: {words(chance)}\r\n\r\n" * 20


def cache_request(chance: random.Random) -> str:
    values = ((chance.randrange(9999), words(chance)) for _ in range(20))
    return "stats\r\n" + "".join(
        f"set {key} 0 0 {len(value)}\r\n{value}\r\nget {key} {key // 2}\r\n"
        for key, value in values)


SERVERS = {
    "mariadb": Server(
        f"mariadbd --no-defaults --user={getpass.getuser()} --datadir={{folder}} "
        f"--socket={{folder}}/{SOCKET} --skip-networking --skip-grant-tables "
        "--innodb-buffer-pool-size=8M --innodb-log-file-size=4M --innodb-use-native-aio=0",
        client=f"mariadb-slap --no-defaults -S {SOCKET} --auto-generate-sql --detach=20 "
               f"--concurrency={CLIENTS} --number-of-queries=1000000 --number-char-cols=4"),
    "memcached": Server(f"memcached -u {getpass.getuser()} -s {SOCKET} -t 4 -m 16", cache_request),
    # Without its pools, each object goes back to malloc().
    "haproxy": Server("haproxy -db -dMno-cache -f config", http_request, files={"config": """
global
    nbthread 4
    maxconn 200
    set-dumpable
frontend front
    mode http
    timeout client 1s
    bind unix@socket
    stick-table type string len 64 size 2k store http_req_cnt
    http-request track-sc0 path
    http-request return status 200 content-type text/plain lf-string "%[path,upper]"
"""}),
    "node": Server("node server.js", http_request, files={"server.js": """
require('http').createServer((request, response) =>
    require('zlib').gzip(request.url, (error, bytes) => response.end(bytes))).listen('socket');
"""}),
}


def converse(server: Server, folder: Path, seed: int, stop: threading.Event) -> None:
    chance = random.Random(seed)
    while server.request and not stop.is_set():
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as link:
            link.settimeout(1)
            link.connect(str(folder / SOCKET))
            link.sendall(server.request(chance).encode())
            link.recv(1 << 16)


def start(command: str, folder: Path, core_limit: int) -> subprocess.Popen:
    with open(folder / "log", "ab") as log:
        return subprocess.Popen(
            command.format(folder=folder).split(), cwd=folder, env={"PATH": PATH},
            stdin=subprocess.DEVNULL, stdout=log, stderr=log,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (core_limit, core_limit)))


def core_under_load(server: Server, folder: Path, seconds: float) -> Path:
    for name, text in server.files.items():
        (folder / name).write_text(text)
    with contextlib.ExitStack() as ending:
        process = ending.enter_context(start(server.command, folder, resource.RLIM_INFINITY))
        ending.callback(process.kill)
        while not (folder / SOCKET).exists() and process.poll() is None:
            time.sleep(0.05)
        stop = threading.Event()
        ending.callback(stop.set)
        if server.client:
            ending.callback(ending.enter_context(start(server.client, folder, 0)).kill)
        for seed in range(CLIENTS):
            threading.Thread(target=converse, args=(server, folder, seed, stop)).start()
        time.sleep(seconds)
        process.send_signal(signal.SIGSYS)  # which none of them handles, so no thread runs on
        process.wait()
    cores = list(folder.glob("core*"))
    if not cores:
        sys.exit(f"{server.command} left no core:\n{(folder / 'log').read_text(errors='replace')}")
    return cores[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corewise")
    parser.add_argument("--servers", nargs="+", choices=SERVERS, default=list(SERVERS))
    parser.add_argument("--cores", type=int, default=100, help="for each server")
    options = parser.parse_args()
    failures = 0
    for name in options.servers:
        server, heaps = SERVERS[name], []
        if not shutil.which(server.command.split()[0], path=PATH):
            sys.exit(f"{name} is not installed")
        for number in range(options.cores):
            with tempfile.TemporaryDirectory() as folder:
                core = core_under_load(server, Path(folder), 1 + number / options.cores)
                heaps.append(json.loads(subprocess.check_output(
                    [options.corewise, "heap", "--format", "json", core])))
        damaged = [heap for heap in heaps if heap["damage"]]
        blocks = [heap["blocks"] for heap in heaps]
        print(f"{name}: {len(damaged)} of {len(heaps)} damaged; "
              f"{min(blocks):,} to {max(blocks):,} blocks",
              *(heap["damage"] for heap in damaged), sep="\n", flush=True)
        failures += len(damaged) + blocks.count(0)
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
