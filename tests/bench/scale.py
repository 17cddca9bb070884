"""Ten times the usual size: time and memory may grow only as fast as the work does."""

import functools
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from answers import check_workload
from bench import ENVIRONMENT, Bench, check, print_table

Arguments = list[str | Path]

# The most that a cost may be multiplied by, with room for noise and for caches.
FLAT, LINEAR = 1.5, 13.0


def workload(name: str, bench: Bench, scale: int) -> Arguments:
    return [check_workload(bench, name, scale)]


def cores(bench: Bench, scale: int) -> Arguments:
    return ["bucket", "--jobs", "1", bench.many_cores(5000 * scale)]


def rules(bench: Bench, scale: int) -> Arguments:
    def write(folder: Path) -> None:
        (folder / "team.rules").write_text("format 1\n" + "".join(
            f'rule team.ticket-{n} {{\n title "Ticket {n}"\n confidence high\n when {{\n stack {{\n'
            f" ...\n function ~ /^(check|verify_{n})$/\n ... 2\n"
            f' function == "{"load" if n == 77 else f"load_{n}"}"\n }}\n }}\n}}\n'
            for n in range(100 * scale)))

    arguments: Arguments = [bench.workload("small") / "core", "--rules",
                            bench.made(f"rules-x{scale}", write)]
    check(bench.answer(*arguments)["diagnoses"][0]["rule"] == "team.ticket-77", "no user's rule fired")
    return arguments


def history(bench: Bench, scale: int) -> Arguments:
    night_of_cores = bench.many_cores(100)

    def record(folder: Path) -> None:
        for night in range(365 * scale // 10):
            subprocess.run([bench.corewise, "bucket", night_of_cores, "--db", folder / "crashes.db",
                            "--run", f"night-{night}"], check=True, stdout=subprocess.DEVNULL,
                           env=ENVIRONMENT)

    made = bench.made(f"history-x{scale}", record)
    shutil.copy(made / "crashes.db", made / "tonight.db")
    return ["bucket", "--jobs", "1", night_of_cores, "--db", made / "tonight.db"]


def builds(bench: Bench, scale: int) -> Arguments:
    def crash_each(folder: Path) -> None:
        script = """cc -g -O2 -c "$0"; ulimit -c unlimited; mkdir cores
            for n in $(seq "$1"); do
                cc -o "exe$n" main.o -Wl,--build-id="0x$(printf %040x "$n")"
                "./exe$n"; find . -maxdepth 1 -name "core*" -type f -exec mv {} "cores/$n" ";"
            done 2>/dev/null"""
        subprocess.run(["bash", "-c", script, bench.workload("small") / "main.c", str(300 * scale)],
                       cwd=folder, check=False)

    # Each build has its own name, and so would have its own bucket. Only the cache is to grow here.
    rule = 'format 1\nrule all.one {\n title "One"\n confidence high\n bucket "one"\n' \
           " when {\n signal.name == SIGABRT\n }\n}\n"
    one_bucket = bench.made("one-bucket", lambda folder: (folder / "one.rules").write_text(rule))
    arguments: Arguments = ["bucket", "--jobs", "1", "--rules", one_bucket,
                            bench.made(f"builds-x{scale}", crash_each) / "cores"]
    counts = [bucket["count"] for bucket in bench.answer(*arguments)["buckets"]]
    check(counts == [300 * scale], "the builds' cores are not all in one bucket")
    return arguments


# What is measured, and how its time and its memory may grow.
CHECKS: dict[str, tuple[str, Callable[[Bench, int], Arguments], float, float]] = {
    "big": ("a core of 2 GB, then 20 GB", functools.partial(workload, "big"), FLAT, FLAT),
    "threads": ("1,000 threads, then 10,000", functools.partial(workload, "threads"), LINEAR, LINEAR),
    "deep": ("a stack of 8 MB, then 80 MB", functools.partial(workload, "deep"), LINEAR, FLAT),
    "cores": ("5,000 cores, then 50,000", cores, LINEAR, LINEAR),
    "rules": ("100 rules, then 1,000", rules, LINEAR, LINEAR),
    "history": ("a run after 36 others, then after 365", history, FLAT, FLAT),
    "builds": ("300 builds, then 3,000", builds, LINEAR, FLAT),
}


def scale_checks(bench: Bench, only: list[str]) -> None:
    rows = []
    for name, (what, arguments, time_bound, memory_bound) in CHECKS.items():
        if only and name not in only:
            continue
        usual, large = bench.time(*([bench.corewise, *arguments(bench, n)] for n in (1, 10)))
        holds = (large.seconds <= time_bound * usual.seconds
                 and large.megabytes <= memory_bound * usual.megabytes)
        allowed = ", ".join("flat" if bound == FLAT else "linear" for bound in (time_bound, memory_bound))
        rows.append([what, usual, large, f"{usual.megabytes:.0f} MB", f"{large.megabytes:.0f} MB",
                     allowed, bench.verdict(f"scale {name}", holds)])
    print_table("At ten times the size",
                ["Work", "Time", "At 10×", "Memory", "At 10×", "Allowed growth", "Result"], rows)
