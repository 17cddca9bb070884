"""The frozen cores in corpus/frozen/, whose README describes them."""

import functools
import hashlib
import tarfile

from harness import ROOT
from harness.crashes import cached

FROZEN = ROOT / "corpus/frozen"
WRITERS = {
    "x86_64": ["kernel"],
    "i386": ["kernel"],
    "aarch64": ["kernel", "qemu"],
    "arm": ["kernel", "qemu"],
    "riscv64": ["stub"],
    "ppc64le": ["kernel", "qemu"],
    "ppc64": ["qemu"],
    "s390x": ["qemu"],
}
TARGETS = [(cpu, writer) for cpu, writers in WRITERS.items() for writer in writers]


@functools.cache
def frozen_folder(cpu):
    """Holds the program `crashes` and each MODE.WRITER.core. It is shared: copy before changing."""
    archive = FROZEN / f"{cpu}.tar.xz"

    def unpack(folder):
        with tarfile.open(archive) as tar:
            for member in tar:
                (folder / member.name).write_bytes(tar.extractfile(member).read())

    return cached(f"frozen-{cpu}", hashlib.sha256(archive.read_bytes()).hexdigest(), unpack)


def frozen_core(cpu, mode, writer=None):
    return frozen_folder(cpu) / f"{mode}.{writer or WRITERS[cpu][0]}.core"
