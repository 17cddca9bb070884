"""Cores written by a real Linux kernel: Debian's, booted under QEMU with no network device."""

import base64
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Guest:
    debian_arch: str
    kernel_name: str
    qemu: str
    console: str


ARM64 = Guest("arm64", "linux", "qemu-system-aarch64 -M virt -cpu max,pauth-impdef=on", "ttyAMA0")
ARMHF = Guest("armhf", "vmlinuz", "qemu-system-arm -M virt,highmem=off -cpu cortex-a15", "ttyAMA0")
PPC64EL = Guest("ppc64el", "vmlinux", "qemu-system-ppc64 -M pseries,x-vof=on -cpu power9", "hvc0")


def kernel_for(guest, cache):
    """Takes the kernel out of Debian's installer package, once."""
    kernel = cache / f"kernel-{guest.debian_arch}"
    if kernel.exists():
        return kernel
    package = f"debian-installer-12-netboot-{guest.debian_arch}"
    if not any(cache.glob(f"{package}_*.deb")):
        subprocess.run(["apt-get", "-qq", "download", package], cwd=cache, check=True)
    wanted = f"/text/debian-installer/{guest.debian_arch}/{guest.kernel_name}"
    unpack = ["dpkg-deb", "--fsys-tarfile", next(cache.glob(f"{package}_*.deb"))]
    with (
        subprocess.Popen(unpack, stdout=subprocess.PIPE) as dpkg,
        tarfile.open(fileobj=dpkg.stdout, mode="r|") as tar,
    ):
        for member in tar:
            if member.isfile() and member.name.endswith(wanted):
                kernel.write_bytes(tar.extractfile(member).read())
    if not kernel.exists():
        raise SystemExit(f"no {wanted} in {package}")
    return kernel


def cpio(files):
    """A 'newc' archive of {guest path: bytes}, with parent folders and /dev/console."""
    dirs = {"dev", "proc", "tmp"} | {str(d) for n in files for d in Path(n).parents} - {"."}
    items = [(d, 0o40755, b"", 0, 0) for d in sorted(dirs)] + [("dev/console", 0o20600, b"", 5, 1)]
    items += [(n, 0o100755, b, 0, 0) for n, b in files.items()] + [("TRAILER!!!", 0, b"", 0, 0)]
    out = bytearray()
    for ino, (name, mode, data, major, minor) in enumerate(items, 1):
        name = name.encode() + b"\0"
        head = (ino, mode, 0, 0, 1, 0, len(data), 0, 0, major, minor, len(name), 0)
        for part in (b"070701" + b"".join(b"%08x" % v for v in head) + name, data):
            out += part
            out += bytes(-len(out) % 4)
    return out


def receive(log):
    """Yields each core in the console's output; see init.c."""
    for line in log.splitlines():
        tag, *words = line.split() or [b""]
        if tag == b"@@B":
            size, fnv = int(words[0]), 2166136261
            core = bytearray(size)
        elif tag == b"@@D":
            offset, block = int(words[0], 16), base64.b64decode(words[1])
            core[offset : offset + len(block)] = block
            for byte in block:
                fnv = (fnv ^ byte) * 16777619 & 0xFFFFFFFF
        elif tag == b"@@E":
            if int(words[0]) != fnv:
                raise SystemExit("a core was damaged on the serial line")
            yield bytes(core[:size])


def cores(guest, compiler, commands, cache):
    """One core for each (program, mode), from one boot."""
    with tempfile.TemporaryDirectory() as folder:
        init, initrd, log = (Path(folder, name) for name in ("init", "initrd", "serial"))
        source = Path(__file__).with_name("init.c")
        subprocess.run([compiler, "-O2", "-static", "-s", "-o", init, source], check=True)
        files = {program.name: program.read_bytes() for program, _ in commands}
        files["init"] = init.read_bytes()
        files["commands"] = "".join(f"/{p.name} {mode}\n" for p, mode in commands).encode()
        initrd.write_bytes(cpio(files))
        command = f"{guest.qemu} -m 512 -nodefaults -nic none -display none -no-reboot".split()
        command += ["-serial", f"file:{log}", "-initrd", initrd]
        command += ["-kernel", kernel_for(guest, cache)]
        command += ["-append", f"console={guest.console} loglevel=1 panic=-1 cryptomgr.notests"]
        subprocess.run(command, stdin=subprocess.DEVNULL, check=True, timeout=900)
        output = log.read_bytes()
    received = list(receive(output))
    if len(received) != len(commands):
        raise SystemExit(f"{len(received)} of {len(commands)} cores: {output[-1000:]}")
    return received
