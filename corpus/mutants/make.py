#!/usr/bin/env python3
"""Builds the mutants of mutants.tsv and crashes them, or chooses a subject's mutants anew."""

import argparse
import collections
import csv
import random
import re
import shutil
import sys
from pathlib import Path

import programs
import truth
from subjects import SUBJECTS, Subject, Unavailable, source_root

CRASHED_BUILDS = ["gcc-O0", "gcc-O2", "clang-O2", "stripped", "stripped-edited"]
COLUMNS = ["#core", "mutant", "build", "root_kind", "mutated_function", "operator", "input",
           "asan_access", "asan_free", "asan_allocation"]
INPUTS = range(1, 7)
LARGEST_CORE = 15 << 20  # on disk
QUOTAS = {"free-twice": 2, "drop-incref": 10}  # where they differ from the subject's
MOST_TRIES = 50  # for one operator


def read_table(path: Path) -> list[dict[str, str]]:
    with open(path, newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def build_all(subject: Subject, rows: list[dict], out: Path, builds: list[str]) -> list[int]:
    """Returns the number of each row's mutant."""
    root = source_root(subject, out)
    sites = programs.all_sites(subject, root)
    number_of = {(site.file, str(site.line), site.operator): n for n, site in sites.items()}
    numbers = [number_of.get((row["file"], row["line"], row["operator"])) for row in rows]
    if None in numbers:
        raise Unavailable(f"the sources of {subject.name} are not those of Debian 12")
    for name in "asan", *builds:
        how = programs.BUILDS[name]
        sources = out / ("src-edited" if how.next_night else "src") / subject.name
        programs.write_sources(subject, root, {n: sites[n] for n in numbers}, sources,
                               how.next_night)
        programs.build(subject, how, sources, out / "bin" / name / subject.name, out / "objects")
    return numbers


def crash(subject: Subject, row: dict, number: int, out: Path, builds: list[str]) -> list[list]:
    """Returns the labels of the cores that one mutant left."""
    stem = Path(row["file"]).name.split(".")[0]
    mutant = f"{subject.name}.{stem}.{row['line']}.{row['operator']}"
    folder, labels = out / "run", []
    for seed in map(int, row["inputs"].split(",")):
        asan = programs.run(subject, out / "bin/asan" / subject.name, number, seed, folder,
                            sanitized=True)
        (out / f"asan/{mutant}.{seed}.txt").write_text(asan.log)
        kind = truth.root_kind(mutant, row["operator"], asan.log, asan.hung)
        stacks = [truth.stack_under(heading, asan.log)
                  for heading in ("ERROR: ", "freed by thread", "allocated by thread")]
        for build in builds:
            run = programs.run(subject, out / "bin" / build / subject.name, number, seed, folder,
                               core=True)
            name = f"{mutant}.{seed}.{build}"
            for core in folder.glob("core*"):
                if not run.crashed or core.stat().st_blocks * 512 > LARGEST_CORE:
                    core.unlink()
                    continue
                core.rename(out / f"cores/{name}.core")
                (out / f"logs/{name}.txt").write_text(run.log)
                labels.append([f"{name}.core", mutant, build, kind, row["function"],
                               row["operator"], seed, *stacks])
    return labels


def make(subject: Subject, out: Path, builds: list[str], operators: list[str] | None) -> None:
    """Replaces that subject's cores and labels, and keeps those of the others."""
    rows = [row for row in read_table(Path(__file__).with_name("mutants.tsv"))
            if row["#subject"] == subject.name and (not operators or row["operator"] in operators)]
    numbers = build_all(subject, rows, out, builds)
    for name in "cores", "asan", "logs":
        (out / name).mkdir(exist_ok=True)
        for stale in (out / name).glob(f"{subject.name}.*"):
            stale.unlink()
    labels = [label for row, number in zip(rows, numbers)
              for label in crash(subject, row, number, out, builds)]
    if not labels:
        raise Unavailable("no core was written; see `corewise doctor`")
    table = out / "labels.tsv"
    others = [list(row.values()) for row in (read_table(table) if table.exists() else [])
              if not row["mutant"].startswith(subject.name + ".")]
    table.write_text("".join("\t".join(map(str, row)) + "\n"
                             for row in (COLUMNS, *others, *labels)))
    shutil.rmtree(out / "run")


def reached_sites(subject: Subject, program: Path, folder: Path) -> dict[int, dict[int, str]]:
    """For each site that runs: the inputs that reach it, and its function."""
    reached = collections.defaultdict(dict)
    for seed in INPUTS:
        run = programs.run(subject, program, -1, seed, folder)
        if run.crashed or "script failed" in run.log:
            sys.exit(f"{subject.name} fails with no mutant:\n{run.log[-2000:]}")
        for site, function in re.findall(r"^site (\d+) (.*)", run.log, re.M):
            reached[int(site)][seed] = function
    return reached


def crashing_inputs(subject: Subject, program: Path, number: int, seeds: list[int]) -> list[int]:
    crashing = []
    for tried, seed in enumerate(seeds, 1):
        run = programs.run(subject, program, number, seed, program.parent)
        if run.crashed and not run.hung:
            crashing.append(seed)
        if len(crashing) == 3 or (tried == 2 and not crashing):
            break
    return crashing


def scout(subject: Subject, out: Path) -> None:
    """Takes reached sites in a seeded order, and prints those that crash on two inputs."""
    root, sources = source_root(subject, out), out / "scout" / subject.name
    sites = programs.all_sites(subject, root)
    programs.write_sources(subject, root, sites, sources)
    program = sources / "program"
    programs.build(subject, programs.BUILDS["cover"], sources, program, out / "objects")
    reached = reached_sites(subject, program, sources)
    numbers = sorted(reached)
    random.Random(1).shuffle(numbers)
    taken, tried, functions = (collections.Counter() for _ in range(3))
    for number in numbers:
        site, function = sites[number], min(reached[number].values())
        if (taken[site.operator] >= QUOTAS.get(site.operator, subject.quota)
                or tried[site.operator] >= MOST_TRIES or functions[function] >= 2):
            continue
        tried[site.operator] += 1
        inputs = crashing_inputs(subject, program, number, list(reached[number]))
        if len(inputs) >= 2:
            taken[site.operator] += 1
            functions[function] += 1
            print(subject.name, site.file, site.line, site.operator, function,
                  ",".join(map(str, inputs)), sep="\t", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder for programs, cores and labels")
    parser.add_argument("--subjects", nargs="+", choices=SUBJECTS, default=list(SUBJECTS))
    parser.add_argument("--builds", nargs="+", choices=CRASHED_BUILDS, default=CRASHED_BUILDS)
    parser.add_argument("--operators", nargs="+", help="only the mutants of these")
    parser.add_argument("--scout", action="store_true", help="print new rows for mutants.tsv")
    options = parser.parse_args()
    try:
        for name in options.subjects:
            if options.scout:
                scout(SUBJECTS[name], options.out.resolve())
            else:
                make(SUBJECTS[name], options.out.resolve(), options.builds, options.operators)
    except Unavailable as reason:
        print(f"skip: {reason}", file=sys.stderr)
        sys.exit(77)


if __name__ == "__main__":
    main()
