"""What a report on each workload must say, going by the programs in workloads.sh."""

import collections
import math
from pathlib import Path

from bench import Bench, check

# The first diagnosis, and parts of the crashed thread's function names, in order.
EXPECTED = {
    "small": ("libc.abort", ["abort", "check", "parse", "load", "main"]),
    "big": ("libc.abort", ["abort", "main"]),
    "maps": ("libc.abort", ["abort", "main"]),
    "cxx": ("cxx.uncaught-exception",
            ["__cxa_throw", "::at", *(f"Stage<{n}>::run" for n in range(25)), "entry", "main"]),
    "real": ("libc.abort", ["abort", "main"]),
    "threads": ("libc.abort", ["abort", "main"]),
    "deep": ("stack.recursion", ["ping", "pong", "ping", "main"]),
    "filled": ("libc.abort", ["abort", "main"]),
}


def check_workload(bench: Bench, name: str, scale: int = 1) -> Path:
    """Gives the workload's core."""
    core = bench.workload(name, scale) / "core"
    rule, expected = EXPECTED[name]
    for options in ([], ["--full"]):
        report = bench.answer(core, *options)
        crashed, *others = sorted(report["threads"], key=lambda thread: not thread["crashed"])
        functions = iter(frame.get("function") or "" for frame in crashed["frames"])
        check(report["diagnoses"][0]["rule"] == rule, f"{name} is not {rule}")
        check(all(any(part in function for function in functions) for part in expected),
              f"{name} lacks the frames {expected}")
        if name == "deep":
            check(crashed["elided"]["count"] > 300_000 * scale, "deep was not walked to its end")
        if name == "threads":
            parked = [thread for thread in others if any(
                frame.get("function") == "park" and frame.get("line") for frame in thread["frames"])]
            check(len(parked) == 1000 * scale, "threads lacks some of its workers")
    return core


def check_nightly(bench: Bench) -> Path:
    """Gives the folder of cores, whose buckets must reach a pairwise F1 of 0.95."""
    folder = bench.nightly()
    batch = bench.answer("bucket", folder)
    cores = [(Path(core["path"]).name.split(".")[0], bucket["id"])
             for bucket in batch["buckets"] for core in bucket["cores"]]
    check(len(cores) == len(list(folder.iterdir())), "some nightly cores are in no bucket")
    right, due, found = (sum(math.comb(size, 2) for size in collections.Counter(keys).values())
                         for keys in (cores, *zip(*cores)))
    check(2 * right / (due + found) >= 0.95, "the nightly buckets' F1 is below 0.95")
    return folder
