"""Large real programs: with no cache, while it fills, and once it is full."""

import os
import shutil
import subprocess
from pathlib import Path

from bench import HERE, Bench, Timing, check, print_table
from peers import beside, eu_stack, gdb, lldb, ratio

# A function on the crashed stack, and its file, going by each program's source.
OSD = ("KernelDevice::flush", "KernelDevice.cc")
WORKLOADS = {
    "osd": OSD,
    "osd-plain": OSD,
    "osd-zstd": OSD,
    "osd-noaranges": OSD,
    "compiler": ("cmd/compile/internal/noder.LoadPackage", "noder.go"),
}
BUILDS, CORES = 4, 40


def core_of(bench: Bench, name: str) -> Path:
    core = (
        bench.made(
            name,
            lambda folder: subprocess.run(
                [HERE / "large.sh", bench.work / "downloads", name, folder], check=True
            ),
        )
        / "core"
    )
    function, file = WORKLOADS.get(name, OSD)
    answer = bench.answer(core)
    check(
        any(
            frame.get("function") == function and frame.get("file", "").endswith(file)
            for stack in answer["threads"] + answer.get("tasks", [])
            for frame in stack["frames"]
        ),
        f"{name} lacks {function}",
    )
    check(answer == bench.answer(core, "--no-cache"), f"the cache changes the report on {name}")
    return core


def while_filling(bench: Bench, *arguments: str | Path) -> Timing:
    runs = []
    for _ in range(3):
        bench.answer("cache", "clear")
        runs.append(bench.time_once([bench.corewise, *arguments]))
    return sorted(runs, key=lambda run: run.seconds)[1]


def with_memory(timing: Timing) -> str:
    return f"{timing}, {timing.megabytes:,.0f} MB"


def programs(bench: Bench) -> None:
    rows, targets = [], []
    for name in WORKLOADS:
        core = core_of(bench, name)
        filling = while_filling(bench, core)
        without, cached, peer, *others = bench.time(
            [bench.corewise, core, "--no-cache"],
            [bench.corewise, core],
            eu_stack(core, "-i", "-s"),
            gdb(core),
            lldb(core),
        )
        rows.append(
            [
                name,
                *map(with_memory, (without, filling, cached)),
                *(
                    f"{beside(other, cached)}, {other.megabytes:,.0f} MB"
                    for other in (peer, *others)
                ),
            ]
        )
        if name != "osd":
            continue
        for work, ours, target, aim in [
            ("`--no-cache`", without, (3.5, 300), (5, 128)),
            ("filling the cache", filling, (1, 300), (2, 300)),
            ("a second time", cached, (25, 128), (100, 64)),
        ]:
            times = ratio(peer, ours)
            targets.append(
                [
                    work,
                    f"{times:.3g}×, {ours.megabytes:.0f} MB",
                    *(f"{t}×, {mb} MB" for t, mb in (target, aim)),
                    bench.verdict(
                        f"osd {work}",
                        *(times >= t and ours.megabytes <= mb for t, mb in (target, aim)),
                    ),
                ]
            )
    print_table(
        "Large programs (ratios are to the second run)",
        [
            "Core",
            "`--no-cache`",
            "Filling the cache",
            "A second time",
            "`eu-stack -i -s`",
            "gdb",
            "lldb",
        ],
        rows,
    )
    print_table(
        "ceph-osd beside `eu-stack -i -s`", ["Run", "corewise", "Target", "Aim", "Result"], targets
    )


def builds(bench: Bench) -> None:
    cores = [core_of(bench, f"osd-{build}") for build in range(BUILDS)]

    def link(folder: Path) -> None:
        for number in range(CORES):
            os.link(cores[number % BUILDS], folder / f"{number}.core")

    folder = bench.made("osd-batch", link)
    check(
        sum(len(bucket["cores"]) for bucket in bench.answer("bucket", folder)["buckets"]) == CORES,
        "cores are missing",
    )
    rows = []
    for options in ([], ["--no-cache"]):
        one = while_filling(bench, cores[0], *options)
        for jobs in "12":
            batch = while_filling(bench, "bucket", "--jobs", jobs, folder, *options)
            growth = batch.megabytes / one.megabytes
            rows.append(
                [
                    " ".join(["`--jobs", jobs, *options]) + "`",
                    with_memory(batch),
                    with_memory(one),
                    f"{growth:.2f}×",
                    bench.verdict(f"builds {jobs} {options}", growth <= 1.5),
                ]
            )
    print_table(
        f"{CORES} cores of {BUILDS} builds of ceph-osd, from an empty cache (target: 1.5× one "
        "core's memory a worker)",
        ["Options", "The batch", "One core", "Memory", "Result"],
        rows,
    )


def large(bench: Bench) -> None:
    missing = [tool for tool in ("apt-get", "dpkg", "go") if not shutil.which(tool)]
    if missing:
        print(f"\nThe large programs need {', '.join(missing)}.")
        bench.verdict("large", False)
        return
    programs(bench)
    builds(bench)
