#!/usr/bin/env python3
"""Remakes the archives of frozen cores: remake.py [CPU...]. See ../README.md."""

import argparse
import io
import lzma
import resource
import shutil
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

import guest_kernel
import riscv_stub

FROZEN = Path(__file__).resolve().parent.parent
# Cores record where the program ran, so the folder's name says nothing about its maker.
NEUTRAL_FOLDER = Path("/tmp/frozen")
STACK_SIZE = 256 << 10
MODES = [
    "null-write",
    "null-read",
    "assertion",
    "overflow",
    "null-call",
    "trap",
    "breakpoint",
    "handler",
    "plain-handler",
    "returning-handler",
    "thread",
    "deadlock",
    "exception",
    "no-tables",
]


@dataclass(frozen=True)
class Cpu:
    triplet: str
    writers: tuple
    qemu: str = ""
    guest: guest_kernel.Guest = None
    flags: str = ""
    chain_flags: str = "-fno-omit-frame-pointer"


CPUS = {
    "x86_64": Cpu("x86_64-linux-gnu", ("kernel",)),
    "i386": Cpu("i686-linux-gnu", ("kernel",)),
    "aarch64": Cpu(
        "aarch64-linux-gnu",
        ("kernel", "qemu"),
        "qemu-aarch64",
        guest_kernel.ARM64,
        "-mbranch-protection=pac-ret",
    ),
    "arm": Cpu("arm-linux-gnueabihf", ("kernel", "qemu"), "qemu-arm", guest_kernel.ARMHF),
    "riscv64": Cpu("riscv64-linux-gnu", ("stub",), "qemu-riscv64"),
    "ppc64le": Cpu(
        "powerpc64le-linux-gnu", ("kernel", "qemu"), "qemu-ppc64le", guest_kernel.PPC64EL
    ),
    "ppc64": Cpu("powerpc64-linux-gnu", ("qemu",), "qemu-ppc64"),
    "s390x": Cpu("s390x-linux-gnu", ("qemu",), "qemu-s390x", chain_flags="-mbackchain"),
}


def build(name, cpu, folder):
    """Returns each (program, mode) to run."""
    shutil.copytree(FROZEN / "program", folder, dirs_exist_ok=True)

    def compile_with(driver, arguments):
        common = f"-O2 -g -ffile-prefix-map={folder}=. {cpu.flags}"
        subprocess.run(
            f"{cpu.triplet}-{driver} {common} {arguments}".split(), cwd=folder, check=True
        )

    link = "-static -Wl,--gc-sections,--build-id"
    no_tables = "-g0 -fno-asynchronous-unwind-tables -fno-unwind-tables"
    compile_with("gcc", "-c crashes.c exception.cpp")
    compile_with("gcc", f"-c {no_tables} {cpu.chain_flags} no_tables.c")
    compile_with("g++", f"{link} -pthread -o crashes crashes.o exception.o no_tables.o")
    commands = [(folder / "crashes", mode) for mode in MODES + ["tagged"] * (name == "aarch64")]
    if name == "arm":
        thumb = "-O0 -mthumb -funwind-tables -Wl,-z,separate-code"
        compile_with("gcc", f"{link} {thumb} -o thumb thumb.c thumb_site.S")
        commands += [(folder / "thumb", mode) for mode in ("left", "removed", "taken")]
    return commands


def allow_core():
    resource.setrlimit(resource.RLIMIT_CORE, (resource.RLIM_INFINITY,) * 2)


def allow_core_on_small_stack():
    allow_core()
    resource.setrlimit(resource.RLIMIT_STACK, (STACK_SIZE,) * 2)


def run_for_core(program, mode, emulator=None):
    command = [f"./{program.name}", mode]
    if emulator:
        command = [emulator, "-s", str(STACK_SIZE), *command]
    prepare = allow_core if emulator else allow_core_on_small_stack
    subprocess.run(
        command, cwd=program.parent, env={}, preexec_fn=prepare, capture_output=True, check=False
    )
    (path,) = program.parent.glob("qemu_*.core" if emulator else "core*")
    core = path.read_bytes()
    path.unlink()
    return core


def cores_by(writer, cpu, commands, cache):
    if writer == "stub":
        return [riscv_stub.core(shutil.which(cpu.qemu), *command) for command in commands]
    if writer == "qemu":
        return [run_for_core(*command, shutil.which(cpu.qemu)) for command in commands]
    if cpu.guest:
        return guest_kernel.cores(cpu.guest, f"{cpu.triplet}-gcc", commands, cache)
    return [run_for_core(*command) for command in commands]


def write_archive(path, files):
    with lzma.open(path, "wb", preset=6 | lzma.PRESET_EXTREME) as packed, tarfile.open(
        fileobj=packed, mode="w"
    ) as tar:
        for name, contents in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(contents)
            tar.addfile(member, io.BytesIO(contents))


def remake(name, cache):
    cpu = CPUS[name]
    NEUTRAL_FOLDER.mkdir()
    try:
        commands = build(name, cpu, NEUTRAL_FOLDER)
        files = {program.name: program.read_bytes() for program, _ in commands}
        for writer in cpu.writers:
            for (_, mode), core in zip(
                commands, cores_by(writer, cpu, commands, cache), strict=True
            ):
                files[f"{mode}.{writer}.core"] = core
    finally:
        shutil.rmtree(NEUTRAL_FOLDER)
    archive = FROZEN / f"{name}.tar.xz"
    write_archive(archive, files)
    print(f"{archive.name}: {len(files)} files, {archive.stat().st_size} bytes", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "guest-kernels"))
    parser.add_argument("cpus", nargs="*", metavar="CPU", help=", ".join(CPUS))
    arguments = parser.parse_args()
    arguments.cache.mkdir(exist_ok=True)
    for name in arguments.cpus or CPUS:
        remake(name, arguments.cache)


if __name__ == "__main__":
    main()
