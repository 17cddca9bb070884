#!/usr/bin/env python3
"""Remakes newer-qemu.tar.xz: remake_newer_qemu.py FOLDER. See ../README.md."""

import shutil
import sys
import tarfile
from pathlib import Path

from remake import CPUS, FROZEN, NEUTRAL_FOLDER, run_for_core, write_archive

MODES = ["assertion", "handler", "plain-handler", "returning-handler", "thread"]


def cores_of(cpu, emulator):
    NEUTRAL_FOLDER.mkdir()
    try:
        program = NEUTRAL_FOLDER / "crashes"
        with tarfile.open(FROZEN / f"{cpu}.tar.xz") as tar:
            program.write_bytes(tar.extractfile(program.name).read())
        program.chmod(0o755)
        (NEUTRAL_FOLDER / "core").mkdir()  # keeps the kernel from dumping qemu itself
        return {f"{cpu}.{mode}.core": run_for_core(program, mode, emulator) for mode in MODES}
    finally:
        shutil.rmtree(NEUTRAL_FOLDER)


def main():
    files = {}
    for cpu in CPUS:
        files |= cores_of(cpu, Path(sys.argv[1], f"qemu-{cpu}").resolve())
    write_archive(FROZEN / "newer-qemu.tar.xz", files)


if __name__ == "__main__":
    main()
