"""A RISC-V core put together, in the kernel's layout, from a real run under qemu-user.

QEMU writes no cores for this CPU. The registers and memory come from its gdb stub, the mappings
from the emulator's own, and the siginfo from its log.
"""

import re
import signal
import socket
import struct
import subprocess
import time
from pathlib import Path

PAGE = 4096
END_OF_GUEST = 1 << 40
NT_PRSTATUS, NT_PRPSINFO, NT_AUXV, NT_SIGINFO, NT_FILE = 1, 3, 6, 0x53494749, 0x46494C45


class Stub:
    """The few requests of gdb's remote protocol that are needed."""

    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        for _ in range(100):
            if self.socket.connect_ex(str(path)) == 0:
                return
            time.sleep(0.1)
        raise SystemExit("QEMU's gdb stub did not start")

    def ask(self, request):
        self.socket.sendall(b"$%s#%02x" % (request.encode(), sum(request.encode()) % 256))
        received = b""
        while not (packet := re.search(rb"\$(.*)#..", received, re.DOTALL)):
            if not (more := self.socket.recv(65536)):
                return b"X"
            received += more
        if not packet[1].startswith(b"X"):
            self.socket.sendall(b"+")
        return re.sub(rb"}(.)", lambda m: bytes([m[1][0] ^ 0x20]), packet[1], flags=re.DOTALL)

    def memory(self, start, end):
        replies = (self.ask(f"m{at:x},400") for at in range(start, end, 0x400))
        return b"".join(bytes.fromhex(reply.decode()) for reply in replies)

    def threads(self, stopped):
        """(tid, registers as the kernel orders them), the stopped thread first."""
        tids, reply = [], self.ask("qfThreadInfo")
        while reply.startswith(b"m"):
            tids.append(int(reply[1:], 16))
            reply = self.ask("qsThreadInfo")
        for tid in sorted(tids, key=lambda tid: tid != stopped):
            self.ask(f"Hg{tid:x}")
            registers = bytes.fromhex(self.ask("g").decode())
            yield tid, registers[256:264] + registers[8:256]


def mappings(stub, pid):
    """(start, end, flags, file offset or None, dumped bytes), by the default coredump_filter."""
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        span, permits, offset, _, _, *path = line.split()
        start, end = (int(number, 16) for number in span.split("-"))
        if end > END_OF_GUEST:
            continue
        offset = int(offset, 16) if path else None
        flags = 4 * ("r" in permits) + 2 * ("w" in permits)
        dumped_end = end if flags else start
        # The host maps guest code as read-only data: the program's text, and the trampoline page.
        if flags == 4 and not offset:
            flags, dumped_end = 5, start + PAGE
        yield start, end, flags, offset, stub.memory(start, dumped_end)


def last_siginfo(log, pid):
    fields = dict(re.findall(r"si_(\w+)=([\w-]+)", re.findall(r"--- SIG.*", log)[-1]))
    code = int({"SI_USER": 0, "SI_TKILL": -6}.get(fields["code"], fields["code"]))
    detail = int(fields.get("addr", fields.get("pid", str(pid))).replace("NULL", "0"), 0)
    return struct.pack("<iiiiQ", signal.Signals[fields["signo"]], 0, code, 0, detail).ljust(
        128, b"\0"
    )


def note(kind, contents):
    return (
        struct.pack("<III8s", 5, len(contents), kind, b"CORE")
        + contents
        + bytes(-len(contents) % 4)
    )


def notes(name, mode, pid, siginfo, auxv, threads, segments):
    files = [
        (start, end, offset // PAGE) for start, end, _, offset, _ in segments if offset is not None
    ]
    file_note = struct.pack("<QQ", len(files), PAGE) + b"".join(
        struct.pack("<3Q", *f) for f in files
    )
    number = siginfo[0]
    status = [
        note(NT_PRSTATUS, struct.pack("<i8xh18xi76x256s8x", number, number, tid, registers))
        for tid, registers in threads
    ]
    process = struct.pack("<24xi12x16s80s", pid, name.encode(), f"/{name} {mode} ".encode())
    shared = [
        note(NT_PRPSINFO, process),
        note(NT_SIGINFO, siginfo),
        note(NT_AUXV, auxv),
        note(NT_FILE, file_note + f"/{name}\0".encode() * len(files)),
    ]
    return b"".join(status[:1] + shared + status[1:])


def elf_core(all_notes, segments):
    count = len(segments) + 1
    head = struct.pack(
        "<16sHHIQQQI6H", b"\x7fELF\2\1\1", 4, 243, 1, 0, 64, 0, 0, 64, 56, count, 0, 0, 0
    )
    head += struct.pack("<II6Q", 4, 0, 64 + 56 * count, 0, 0, len(all_notes), 0, 4)
    padding = bytes(-(64 + 56 * count + len(all_notes)) % PAGE)
    offset = 64 + 56 * count + len(all_notes) + len(padding)
    for start, end, flags, _, dumped in segments:
        head += struct.pack("<II6Q", 1, flags, offset, start, 0, len(dumped), end - start, PAGE)
        offset += len(dumped)
    return head + all_notes + padding + b"".join(segment[-1] for segment in segments)


def core(qemu, program, mode):
    """Passes every signal on, and keeps the state at the last one, which was fatal."""
    path, log = program.with_name("stub"), program.with_name("log")
    path.unlink(missing_ok=True)
    command = [qemu, "-s", "262144", "-g", path, "-strace", "-D", log, f"./{program.name}", mode]
    with subprocess.Popen(command, cwd=program.parent, env={}) as emulator:
        stub = Stub(path)
        auxv = stub.ask("qXfer:auxv:read::0,400")[1:]
        reply = stub.ask("c")
        while stop := re.match(rb"T(..)thread:(\w+);", reply):
            threads = list(stub.threads(int(stop[2], 16)))
            segments = list(mappings(stub, emulator.pid))
            if stop[1] == b"05":  # the stub would swallow SIGTRAP
                siginfo = struct.pack("<iiii8s", signal.SIGTRAP, 0, 1, 0, threads[0][1]).ljust(
                    128, b"\0"
                )
                emulator.kill()
                break
            reply = stub.ask(f"C{stop[1].decode()}")
        else:
            stub.socket.close()
            emulator.wait()
            siginfo = last_siginfo(log.read_text(errors="replace"), emulator.pid)
    return elf_core(
        notes(program.name, mode, emulator.pid, siginfo, auxv, threads, segments), segments
    )
