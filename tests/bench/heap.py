"""The walk of the heap, beside a plain read of the same core."""

import subprocess
from pathlib import Path

from bench import Bench, check, print_table

CHUNK = 64  # bytes
SOURCE = """#include <stdlib.h>
int main(int argc, char **argv) {
    for (long n = atol(argv[1]); n > 0; n--) *(char *)malloc(56) = 1;
    abort();
}"""


def walk(bench: Bench, gigabytes: int) -> list[object]:
    chunks = (gigabytes << 30) // CHUNK

    def make(folder: Path) -> None:
        subprocess.run(
            ["cc", "-xc", "-", "-o", folder / "exe"], input=SOURCE, text=True, check=True
        )
        subprocess.run(
            ["bash", "-c", f"ulimit -c unlimited; ./exe {chunks}; mv core* core; :"],
            cwd=folder,
            check=True,
            stderr=subprocess.DEVNULL,
        )

    core = bench.made(f"heap-{gigabytes}", make) / "core"
    check(bench.answer("heap", core)["groups"][0]["count"] == chunks, "the blocks were miscounted")
    ours, peer = bench.time([bench.corewise, "heap", core], ["cat", core])
    rate, allowed = chunks / ours.seconds / 1e6, 64 + (gigabytes << 10) / 64
    return [
        f"{gigabytes} GB",
        ours,
        peer,
        f"{ours.seconds / peer.seconds:.2g}×",
        f"{rate:.0f} million",
        f"{ours.megabytes:.0f} MB",
        f"{allowed:.0f} MB",
        bench.verdict(f"heap of {gigabytes} GB", rate >= 10 and ours.megabytes <= allowed),
    ]


def walks(bench: Bench, sizes: list[int]) -> None:
    print_table(
        "The heap",
        ["Heap", "corewise", "`cat`", "Ratio", "Chunks a second", "Memory", "Allowed", "Result"],
        [walk(bench, size) for size in sizes],
    )
