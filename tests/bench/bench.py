"""What the benchmark's rows share: their inputs, their stopwatch and their tables."""

import dataclasses
import functools
import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
Command = Sequence[str | Path]

# No server is asked for debug files, and no user's settings are read.
ENVIRONMENT = {**os.environ, "DEBUGINFOD_URLS": "", "XDG_CONFIG_HOME": "/nonexistent"}

FEWEST_RUNS, MOST_RUNS, SECONDS_A_COMMAND = 3, 51, 1.0


@dataclasses.dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    gave_up: bool = False

    def __str__(self) -> str:
        if self.gave_up:
            return f"over {self.seconds:.2g} s"
        return f"{self.seconds * 1000:,.{1 if self.seconds < 0.1 else 0}f} ms"


@dataclasses.dataclass
class Bench:
    corewise: Path
    work: Path
    by_cpu: bool  # CPU time in place of wall time, for a busy machine
    patience: int  # seconds before a peer is stopped
    misses: list[str] = dataclasses.field(default_factory=list)

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """The folder that make(folder) filled, in this run or an earlier one."""
        folder, mark = self.work / name, self.work / f"{name}.made"
        if not mark.exists():
            print(f"making {name}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            make(folder)
            mark.touch()
        return folder

    def workload(self, name: str, scale: int = 1) -> Path:
        """A folder with `core` and `exe`."""
        return self.made(name if scale == 1 else f"{name}-x{scale}", lambda folder: subprocess.run(
            ["sh", HERE / "workloads.sh", name, folder], check=True,
            env={**ENVIRONMENT, "SCALE": str(scale)}))

    def nightly(self, name: str = "drill") -> Path:
        """A folder of cores named LABEL.BUILD.NUMBER.core."""
        return self.made(name, lambda folder: subprocess.run(
            ["bash", ROOT / "corpus/nightly/make.sh", name, folder], check=True)) / "cores"

    def many_cores(self, count: int, name: str = "drill") -> Path:
        """The nightly cores, linked again and again under new names."""
        cores = sorted(self.nightly(name).iterdir())

        def link(folder: Path) -> None:
            for number in range(count):
                os.link(cores[number % len(cores)], folder / f"{number}.core")

        return self.made(f"{name}-{count}", link)

    def answer(self, *arguments: str | Path) -> Any:
        return json.loads(subprocess.run([self.corewise, *arguments, "--format", "json"], check=True,
                                         stdout=subprocess.PIPE, env=ENVIRONMENT).stdout)

    @functools.cached_property
    def stopwatch(self) -> Path:
        return self.made("stopwatch", lambda folder: subprocess.run(
            ["cc", "-O2", "-o", folder / "stopwatch", HERE / "stopwatch.c"], check=True)) / "stopwatch"

    def time_once(self, command: Command) -> Timing:
        is_ours = command[0] == self.corewise
        limit = 600 if is_ours else self.patience
        status, wall, cpu, kib = map(float, subprocess.run(
            [self.stopwatch, str(limit), *command], check=True, stdout=subprocess.PIPE,
            env=ENVIRONMENT).stdout.split())
        # eu-stack exits with 1 when it has printed a stack that it could not finish.
        if status != 0 and (is_ours or status not in (1, -signal.SIGKILL)):
            sys.exit(f"status {status:.0f} from {' '.join(map(str, command))}")
        return Timing(cpu if self.by_cpu else wall, kib / 1024, gave_up=status < 0)

    def time(self, *commands: Command) -> list[Timing]:
        """The median of each. They take turns, so that a change in load touches them all."""
        warm_ups = [self.time_once(command) for command in commands]
        runs: list[list[Timing]] = [[first] if first.gave_up else [] for first in warm_ups]
        for turn in range(MOST_RUNS):
            for command, first, taken in zip(commands, warm_ups, runs):
                if not first.gave_up and (turn < FEWEST_RUNS or turn * first.seconds < SECONDS_A_COMMAND):
                    taken.append(self.time_once(command))
        return [Timing(statistics.median(run.seconds for run in taken),
                       max(run.megabytes for run in taken), taken[0].gave_up) for taken in runs]

    def verdict(self, name: str, meets_target: bool, meets_aim: bool = False,
                peers: Iterable[Timing] = ()) -> str:
        if not meets_target:
            self.misses.append(name)
            return "**not shown**: a peer was stopped" if any(p.gave_up for p in peers) else "**missed**"
        return "aim met" if meets_aim else "met"


def check(holds: object, what: str) -> None:
    """Timing a wrong answer would prove nothing."""
    if not holds:
        sys.exit(f"wrong answer: {what}")


def print_table(title: str, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n")
    for row in (heading, ["---"] * len(heading), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
