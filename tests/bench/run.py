#!/usr/bin/env python3
"""Checks corewise's answers on each workload, then times it beside its peers and prints Markdown.

Inputs are made once, in WORKDIR; they need about 12 GB, and the scale checks 12 GB more. The exit
status is 1 if a target was missed or an answer was wrong."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import heap
import large
import peers
import scale
import scripts
from bench import ENVIRONMENT, Bench, print_table

USUAL_ROWS = ["full", "default", *peers.SINGLE_ROWS, "heap", "scripts", "large"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corewise", type=Path)
    parser.add_argument("workdir", type=Path)
    parser.add_argument("--row", action="append", choices=[*USUAL_ROWS, "scale"],
                        help="run just this; repeatable. The default is all but scale")
    parser.add_argument("--only", action="append", default=[],
                        choices=sorted({*peers.WORKLOADS, *scale.CHECKS}),
                        help="within full, default and scale, just this workload; repeatable")
    parser.add_argument("--cpu", action="store_true", help="compare CPU time, on a busy machine")
    parser.add_argument("--patience", type=int, default=20, metavar="SECONDS",
                        help="stop a peer after this long")
    return parser.parse_args()


def describe_machine(by_cpu: bool) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    peer_versions = [subprocess.run([tool, "--version"], capture_output=True, text=True, check=True).stdout.splitlines()[0]
                     for tool in ("eu-stack", "gdb", "lldb")]
    return (f"Median {'CPU' if by_cpu else 'wall'} time on {model[1] if model else os.uname().machine}, "
            f"{len(os.sched_getaffinity(0))} CPUs, Linux {os.uname().release}, with {', '.join(peer_versions)}.")


def main() -> None:
    arguments = parse_arguments()
    rows = arguments.row or USUAL_ROWS
    missing = [tool for tool in ("cc", "eu-stack", "gdb", "lldb", "zstd") if not shutil.which(tool)]
    if missing:
        sys.exit(f"the benchmark needs {', '.join(missing)}")
    bench = Bench(arguments.corewise.resolve(), arguments.workdir.resolve(), arguments.cpu,
                  arguments.patience)
    ENVIRONMENT["XDG_CACHE_HOME"] = str(bench.work / "cache")
    workloads = [name for name in peers.WORKLOADS if name in (arguments.only or peers.WORKLOADS)]

    print(describe_machine(bench.by_cpu))
    if "full" in rows:
        peers.full(bench, workloads)
    if "default" in rows:
        peers.default(bench, workloads)
    single = [measure(bench) for name, measure in peers.SINGLE_ROWS.items() if name in rows]
    if single:
        print_table("Deep stacks, batches and packed cores", peers.TARGET_HEADING, single)
    if "heap" in rows:
        heap.walks(bench, [1, 10] if "scale" in rows else [1])
    if "scripts" in rows:
        scripts.scripts(bench)
    if "large" in rows:
        large.large(bench)
    if "scale" in rows:
        scale.scale_checks(bench, arguments.only)
    if bench.misses:
        sys.exit(f"missed: {'; '.join(bench.misses)}")


if __name__ == "__main__":
    main()
