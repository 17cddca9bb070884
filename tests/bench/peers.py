"""corewise beside eu-stack, gdb, lldb and zstd."""

import statistics
import subprocess
from collections.abc import Sequence
from pathlib import Path

from answers import check_nightly, check_workload
from bench import Bench, Command, Timing, check, print_table

WORKLOADS = ["small", "big", "maps", "cxx", "real", "threads", "deep"]
TARGET_HEADING = ["Work", "corewise", "Against", "Its time", "Ratio", "Target", "Aim", "Result"]


def eu_stack(core: Path, *options: str) -> Command:
    return ["eu-stack", "-n", "0", *options, "--core", core, "-e", core.with_name("exe")]


def gdb(core: Path) -> Command:
    return ["gdb", "-nx", "-batch", "-ex", "thread apply all bt", core.with_name("exe"), core]


def lldb(core: Path) -> Command:
    return ["lldb", "-x", "-b", "-o", "bt all", "-c", core, core.with_name("exe")]


def ratio(peer: Timing, ours: Timing) -> float:
    return peer.seconds / ours.seconds


def beside(peer: Timing, ours: Timing) -> str:
    times = ratio(peer, ours)
    return f"{peer} ({'over ' if peer.gave_up else ''}{times:,.{1 if times < 100 else 0}f}×)"


def full(bench: Bench, workloads: Sequence[str]) -> None:
    rows, memory = [], []
    for name in workloads:
        core = check_workload(bench, name)
        timings = bench.time([bench.corewise, core, "--full", "--format", "json"],
                             eu_stack(core, "-i", "-s"), gdb(core), lldb(core))
        ours, by_eu_stack, by_gdb, _ = timings
        over_eu_stack, over_gdb = ratio(by_eu_stack, ours), ratio(by_gdb, ours)
        rows.append([name, ours, *(beside(peer, ours) for peer in timings[1:]),
                     bench.verdict(f"full {name}", over_eu_stack >= 8 and over_gdb >= 30,
                                   over_eu_stack >= 15 and over_gdb >= 60, (by_eu_stack, by_gdb))])
        memory.append([name, *(f"{timing.megabytes:,.0f} MB" for timing in timings),
                       bench.verdict(f"memory {name}", ours.megabytes <= 64, ours.megabytes <= 32)])
    heading = ["Core", "corewise", "`eu-stack -i -s`", "gdb", "lldb", "Result"]
    print_table("Everything, as JSON (target: 8× eu-stack and 30× gdb; aim: 15× and 60×)", heading, rows)
    print_table("Peak memory of those runs (target: 64 MB; aim: 32 MB)", heading, memory)


def default(bench: Bench, workloads: Sequence[str]) -> None:
    rows: list[list[object]] = []
    ratios = []
    for name in workloads:
        core = check_workload(bench, name)
        ours, peer = bench.time([bench.corewise, core], eu_stack(core))
        ratios.append(ratio(peer, ours))
        rows.append([name, ours, beside(peer, ours), bench.verdict(
            f"default {name}", ours.seconds <= peer.seconds + 0.003, ratios[-1] > 1)])
    if list(workloads) == WORKLOADS:
        mean = statistics.geometric_mean(ratios)
        rows.append(["geometric mean", "", f"{mean:.1f}×", bench.verdict("default mean", mean >= 3)])
    print_table("The default report (target: at most 3 ms longer, and 3× in the mean; "
                "aim: always faster)", ["Core", "corewise", "`eu-stack`, names only", "Result"], rows)


def target_row(bench: Bench, work: str, against: str, timings: Sequence[Timing], target: float,
               aim: float) -> list[object]:
    ours, peer = timings
    times = ratio(peer, ours)
    return [work, ours, against, peer, f"{times:.3g}×", f"{target:.3g}×", f"{aim:.3g}×",
            bench.verdict(work, times >= target, times >= aim, [peer])]


def deep(bench: Bench) -> list[object]:
    timings = bench.time([bench.corewise, check_workload(bench, "deep")],
                         gdb(bench.workload("small") / "core"))
    return target_row(bench, "deep", "gdb on small", timings, 4, 10)


def batch(bench: Bench) -> list[object]:
    folder = check_nightly(bench)
    cores = sorted(folder.iterdir())
    ours, = bench.time([bench.corewise, "bucket", "--jobs", "1", folder])
    # The inlined calls and lines are what a bucket needs; eu-stack finds the binaries by itself.
    runs = [bench.time_once(["eu-stack", "-n", "0", "-i", "-s", "--core", core]) for core in cores]
    peer = Timing(sum(run.seconds for run in runs), 0)
    return target_row(bench, f"`bucket --jobs 1`, {len(cores)} cores",
                      "`eu-stack -i -s` on each", (ours, peer), 100, 300)


def cxx_batch(bench: Bench) -> list[object]:
    folder = bench.many_cores(300, "harbour")
    check(sum(len(bucket["cores"]) for bucket in bench.answer("bucket", folder)["buckets"]) == 300, "cores are missing")
    ours, = bench.time([bench.corewise, "bucket", "--jobs", "1", folder])
    peer = Timing(sum(bench.time_once(["eu-stack", "-n", "0", "--core", core]).seconds for core in folder.iterdir()), 0)
    return target_row(bench, "`bucket --jobs 1`, 300 cores of C++", "names-only `eu-stack` on each", (ours, peer), 100, 300)


def jobs(bench: Bench) -> list[object]:
    check_nightly(bench)
    folder = bench.many_cores(5000)
    timings = bench.time(*([bench.corewise, "bucket", "--jobs", n, folder] for n in "21"))
    return target_row(bench, "`bucket --jobs 2`, 5,000 cores", "`--jobs 1`", timings, 1.6, 1.9)


def zstd(bench: Bench) -> list[object]:
    core = check_workload(bench, "filled")
    timings = bench.time([bench.corewise, core], ["zstd", "-dc", core])
    return target_row(bench, "a zstd core of 1 GB", "`zstd -dc`", timings, 1 / 1.5, 1 / 1.1)


def archive(bench: Bench) -> list[object]:
    source = check_workload(bench, "real").parent
    path = bench.made("archive", lambda folder: subprocess.run(
        ["tar", "-czhSf", folder / "ticket.tar.gz", "-C", source, "exe", "core"], check=True)) / "ticket.tar.gz"
    check(bench.answer(path)["bucket"] == bench.answer(source / "core")["bucket"], "the archive has another bucket")
    timings = bench.time([bench.corewise, path], ["tar", "-tf", path])
    bench.verdict("memory of the archive", timings[0].megabytes <= 64)
    return target_row(bench, f"real, with its program, as a tar.gz; in {timings[0].megabytes:.0f} MB", "`tar -t`", timings, 1 / 1.5, 1)


def variable(bench: Bench) -> list[object]:
    core = bench.workload("deep") / "core"
    command: Command = ["gdb", "-nx", "-batch", "-ex", "print sink", core.with_name("exe"), core]
    shown = subprocess.run([bench.corewise, "print", core, "sink"], capture_output=True, check=True)
    check(shown.stdout == b"sink = 0\n", "no call has returned, yet sink is set")
    timings = bench.time([bench.corewise, "print", core, "sink"], command)
    return target_row(bench, "`print` of a global", "gdb's `print`", timings, 10, 20)


SINGLE_ROWS = {"deep": deep, "batch": batch, "cxx-batch": cxx_batch, "jobs": jobs, "zstd": zstd,
               "archive": archive, "print": variable}
