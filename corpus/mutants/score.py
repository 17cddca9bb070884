#!/usr/bin/env python3
"""Scores diagnoses, culprits and buckets on the cores that make.py left. Prints JSON last."""

import argparse
import collections
import json
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

from make import read_table
from truth import bare_name

DEBUG_BUILDS = ("gcc-O0", "gcc-O2", "clang-O2")
CORRUPTION = {"use-after-free", "heap-overflow", "double-free", "invalid-free"}
OVERRUNS = {"heap-overflow", "stack-buffer-overflow", "global-buffer-overflow"}
# The sanitiser checks a copy's arguments before its range, so these hide the overrun that follows.
WILD_COPIES = {"negative-size-param", "memcpy-param-overlap"}
# The root kinds that each rule names outright. A rule that is not here names none.
NAMES = {
    "memory.null-dereference": {"null"}, "memory.null-call": {"null"},
    "memory.use-after-free": {"use-after-free"}, "heap.write-after-free": {"use-after-free"},
    "libc.double-free": {"double-free"}, "libc.invalid-free": {"invalid-free"},
    "memory.overrun": OVERRUNS, "memory.past-block": {"heap-overflow"},
    "heap.overflow": {"heap-overflow"}, "memory.uninitialised": {"uninitialised"},
    "stack.smashed": {"stack-buffer-overflow"},
    "stack.return-overwritten": {"stack-buffer-overflow"},
    "stack.frame-overwritten": {"stack-buffer-overflow"},
    "stack.recursion": {"recursion"}, "stack.overflow": {"recursion"},
    "thread.deadlock": {"deadlock"}, "libc.assertion": {"assertion"},
    "arith.divide-by-zero": {"divide"},
    "memory.wild-pointer": {"wild"}, "memory.non-canonical": {"wild"},
}
# These assert a cause, and are wrong when the root kind is outside the set. The others only
# describe the fault.
ASSERTS = {
    "memory.use-after-free": {"use-after-free", "double-free"},
    "heap.write-after-free": {"use-after-free", "double-free"},
    "libc.double-free": {"double-free", "use-after-free"},
    "memory.overrun": OVERRUNS | WILD_COPIES, "memory.past-block": {"heap-overflow"},
    "heap.overflow": {"heap-overflow"} | WILD_COPIES, "memory.uninitialised": {"uninitialised"},
    "stack.overflow": {"recursion"},
    "stack.recursion": {"recursion", "use-after-free"},  # a reused block can close a true cycle
    "stack.frame-overwritten": {"stack-buffer-overflow"},
    "stack.return-overwritten": {"stack-buffer-overflow"},
    "stack.huge-frame": set(), "stack.missing-return": set(), "cpu.mid-instruction": set(),
    "thread.deadlock": {"deadlock"},
}


def judge(row: dict, report: dict) -> dict:
    first = next((d for d in report.get("diagnoses", []) if not d.get("note")), {})
    threads = report.get("threads", [])
    crashed = next((thread for thread in threads if thread.get("crashed")), {})
    own = [frame for frame in crashed.get("frames", [])[crashed.get("fault_frame") or 0:]
           if not re.match(r"lib|ld-", frame.get("module") or "lib")]
    rule, kind = first.get("rule", "none"), row["root_kind"]
    return row | {
        "rule": rule, "confidence": first.get("confidence") or "-",
        "bucket": report.get("bucket", {}).get("id", row["#core"]),
        "culprit": bare_name((report.get("culprit") or {}).get("function") or ""),
        "stack": {bare_name(frame.get("function") or "")
                  for thread in threads for frame in thread["frames"]},
        "top3": (row["mutant"].split(".")[0],
                 *(bare_name(frame.get("function") or "") or frame["pc"] for frame in own[:3])),
        "named": kind in NAMES.get(rule, ()),
        "wrong": rule in ASSERTS and kind not in ASSERTS[rule] | {"none"},
    }


def load(corewise: str, out: Path, subjects: list[str] | None) -> list[dict]:
    rows = [row for row in read_table(out / "labels.tsv")
            if not subjects or row["mutant"].split(".")[0] in subjects]
    command = [corewise, "bucket", "--format", "jsonl", "--no-user-rules",
               *(out / "cores" / row["#core"] for row in rows)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        reports = {Path(report["input"]["path"]).name: report
                   for report in map(json.loads, child.stdout)}
    return [judge(row, reports.get(row["#core"], {})) for row in rows]


def pairwise(rows: list[dict], key: str) -> dict:
    def pairs(*keys: str) -> int:
        sizes = collections.Counter(tuple(row[k] for k in keys) for row in rows).values()
        return sum(size * (size - 1) // 2 for size in sizes)
    both = pairs("mutant", key)
    precision, recall = both / (pairs(key) or 1), both / (pairs("mutant") or 1)
    return {"precision": round(precision, 3), "recall": round(recall, 3),
            "f1": round(2 * precision * recall / (precision + recall or 1), 3),
            "buckets": len({row[key] for row in rows})}


def share(rows: list, test: Callable) -> float:
    return round(sum(bool(test(row)) for row in rows) / (len(rows) or 1), 3)


def same_bucket(rows: list[dict], one: str, other: str) -> float:
    runs = collections.defaultdict(dict)
    for row in rows:
        runs[row["mutant"], row["input"]][row["build"]] = row["bucket"]
    return share([ids for ids in runs.values() if one in ids and other in ids],
                 lambda ids: ids[one] == ids[other])


def named_by_kind(rows: list[dict]) -> dict:
    return {kind: [sum(row["named"] for row in rows if row["root_kind"] == kind), count]
            for kind, count in collections.Counter(row["root_kind"] for row in rows).most_common()}


def figures(rows: list[dict]) -> dict:
    debug = [row for row in rows if row["build"] in DEBUG_BUILDS]
    known = [row for row in debug if row["root_kind"] != "none"]
    corrupt = [row for row in debug if row["root_kind"] in CORRUPTION]
    optimised = [row for row in rows if row["build"] == "gcc-O2"]
    stripped = [row for row in rows if row["build"] == "stripped"]
    confident = [row for row in rows if row["confidence"] == "high"]
    return {
        "cores": len(rows), "mutants": len({row["mutant"] for row in rows}),
        "debug_cores": len(debug), "corruption_cores": len(corrupt),
        "diagnosed": share(rows, lambda row: row["rule"] != "none"),
        "root_named": share(known, lambda row: row["named"]),
        "root_named_corruption": share(corrupt, lambda row: row["named"]),
        "root_named_by_kind": named_by_kind(known),
        "root_named_by_kind_stripped": named_by_kind(stripped),
        "wrong_cause": share(rows, lambda row: row["wrong"]),
        "wrong_cause_high": share(rows, lambda row: row["wrong"] and row["confidence"] == "high"),
        "wrong_cause_high_cores": sum(row["wrong"] for row in confident),
        "null_high_but_corruption_cores": sum(
            row["rule"].startswith("memory.null") and row["root_kind"] in CORRUPTION
            for row in confident),
        "culprit_is_mutated": share(
            debug, lambda row: row["culprit"] == bare_name(row["mutated_function"])),
        "mutated_on_stack": share(
            debug, lambda row: bare_name(row["mutated_function"]) in row["stack"]),
        "buckets": pairwise(debug, "bucket"), "top3_baseline": pairwise(debug, "top3"),
        "buckets_one_build": pairwise(optimised, "bucket"),
        "top3_one_build": pairwise(optimised, "top3"),
        "buckets_corruption": pairwise(corrupt, "bucket"),
        "buckets_stripped": pairwise(stripped, "bucket"),
        "top3_stripped": pairwise(stripped, "top3"),
        "same_id_O0_O2": same_bucket(rows, "gcc-O0", "gcc-O2"),
        "same_id_gcc_clang": same_bucket(rows, "gcc-O2", "clang-O2"),
        "same_id_stripped_rebuild": same_bucket(rows, "stripped", "stripped-edited"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corewise")
    parser.add_argument("out", type=Path)
    parser.add_argument("--subjects", nargs="+")
    parser.add_argument("-v", action="count", default=0,
                        help="add a table of root kind against rule; twice, for each mutant")
    options = parser.parse_args()
    rows = load(options.corewise, options.out, options.subjects)
    if options.v:
        columns = ["root_kind", *["mutant"] * (options.v > 1), "rule", "confidence"]
        table = collections.Counter((*(row[c] for c in columns), "WRONG" * row["wrong"])
                                    for row in rows)
        for line, count in sorted(table.items()):
            print(count, *line, sep="\t")
    print(json.dumps(figures(rows)))


if __name__ == "__main__":
    main()
