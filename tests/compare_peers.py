#!/usr/bin/python3
"""Compares corewise's frames with gdb's, lldb's and eu-stack's over the corpus.

usage: tests/compare_peers.py [PATTERN]

One build of each case and variant whose label matches PATTERN is given to each tool. A tool is right
when the crashed thread shows the case's `frames` in order and, from the first of them on, none of its
`never`. Prints a Markdown table, and exits with 1 if a peer is right where corewise is not.
"""

import collections
import concurrent.futures
import re
import shutil
import subprocess
import sys

import pytest

from harness import all_cases, crashed_thread, environment, report

CPU_SECONDS = 10
JOBS = 4
GDB_NAMES = """
import gdb
frame = gdb.newest_frame()
while frame:
    print("frame:", frame.name() or "?")
    frame = frame.older()
"""


def output_of(command, folder):
    limited = ["sh", "-c", f'ulimit -c 0; ulimit -t {CPU_SECONDS}; exec "$@"', "sh", *command]
    return subprocess.run(limited, cwd=folder, env=environment(), stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, errors="replace", check=False).stdout


def by_gdb(executable, folder):
    gdb = shutil.which("gdb-multiarch") or "gdb"
    command = [gdb, "-nx", "-batch", "-ex", "set backtrace past-main on",
               "-ex", f"python exec({GDB_NAMES!r})", executable, "core"]
    return re.findall(r"^frame: (.*)", output_of(command, folder), re.MULTILINE)


def by_lldb(executable, folder):
    command = ["lldb", "--no-lldbinit", "--batch", "-o", "settings set frame-format "
               r'"frame: {${function.name}}\n"', "-o", "thread backtrace", "-c", "core", executable]
    trace = output_of(command, folder).rpartition("thread backtrace")[2]
    return re.findall(r"frame: (.*)", trace)


def by_eu_stack(executable, folder):
    command = ["eu-stack", "-n", "0", "-i", "--core", "core", "--executable", executable]
    first_thread = re.split(r"^TID .*", output_of(command, folder), flags=re.MULTILINE)[1:2]
    return re.findall(r"^#\d+ +0x\w+ ?(.*)", "".join(first_thread), re.MULTILINE)


PEERS = {"gdb": by_gdb, "lldb": by_lldb, "eu-stack": by_eu_stack}


def is_right(expect, found):
    remaining = iter(found)
    if not all(any(part in name for name in remaining) for part in expect["frames"]):
        return False
    start = next(i for i, name in enumerate(found) if expect["frames"][0] in name)
    return not any(part in name for part in expect.get("never", []) for name in found[start:])


def chosen_cases(pattern):
    chosen = {}
    for case in sorted(all_cases(), key=lambda case: case.matrix != "gcc-O2"):
        if case.expect.get("frames") and "input" not in case.settings and re.search(pattern, case.label):
            chosen.setdefault((case.name, case.variant or ""), case)
    return [chosen[key] for key in sorted(chosen)]


def judge(case, peers):
    folder = case.folder()
    analysis = report("core", *case.settings.get("options", []), cwd=folder)
    found = {"corewise": [frame.get("function") or "?" for frame in crashed_thread(analysis)["frames"]]}
    path = analysis["process"]["executable"]
    executable = next((module.get("file", path) for module in analysis["modules"] if module["path"] == path), path)
    found.update({name: PEERS[name](executable, folder) for name in peers})
    return {tool: is_right(case.expect, names) for tool, names in found.items()}


def print_table(tools, verdicts):
    def row(title, results):
        print(f"| {title} | {len(results)} |",
              " | ".join(str(sum(result[tool] for result in results)) for tool in tools), "|")

    print("| Case | Cores |", " | ".join(tools), "|\n|---|" + "---:|" * (len(tools) + 1))
    easy = []
    for name, results in verdicts.items():
        if all(all(result.values()) for result in results):
            easy.append(results)
        else:
            row(f"`{name}`", results)
    row(f"{len(easy)} cases that every tool gets right", sum(easy, []))
    row("**All**", sum(verdicts.values(), []))


def main():
    peers = [name for name in PEERS if shutil.which(name)]
    verdicts, beaten = collections.defaultdict(list), False
    pool = concurrent.futures.ThreadPoolExecutor(JOBS)
    cases = chosen_cases(sys.argv[1] if len(sys.argv) > 1 else "")
    for case, future in [(case, pool.submit(judge, case, peers)) for case in cases]:
        try:
            result = future.result()
        except (pytest.skip.Exception, AssertionError) as reason:
            print(f"{case.label}: left out: {reason}", file=sys.stderr)
            continue
        verdicts[case.name].append(result)
        if not all(result.values()):
            print(f"{case.label}: wrong in", *(tool for tool in result if not result[tool]), file=sys.stderr)
        beaten |= not result["corewise"] and any(result.values())
    print_table(["corewise", *peers], verdicts)
    return 1 if beaten else 0


if __name__ == "__main__":
    sys.exit(main())
