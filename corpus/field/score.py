#!/usr/bin/env python3
"""score.py COREWISE WORK [NAME...]: crashes packaged software, and counts the right answers."""
import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
FATAL_RULES = ["program.fatal", "libc.assertion", "libc.abort", "glib.fatal-message"]
# A function that stays on the stack: it is not inlined, and does not end in a tail call.
PRELUDE = '#define KEEP __attribute__((noinline))\n#define AFTER __asm__ volatile("")\n'
COMPILERS = {"c": "gcc", "cc": "g++"}

Case = dict[str, Any]
Report = dict[str, Any]


def all_cases() -> dict[str, Case]:
    return {name: {**case, "round": path.stem} for path in sorted(HERE.glob("*.toml"))
            for name, case in tomllib.loads(path.read_text()).items()}


def is_installed(case: Case) -> bool:
    found = subprocess.run(["dpkg-query", "-W", "-f", "${db:Status-Status}\n", *case["packages"]],
                           capture_output=True, text=True, check=False)
    return found.returncode == 0 and set(found.stdout.split()) == {"installed"}


def make(case: Case, folder: Path) -> None:
    """Leaves `core` and `log` in the folder."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for suffix in COMPILERS.keys() & case.keys():
        (folder / f"app.{suffix}").write_text(PRELUDE + case[suffix])
        subprocess.run(f"{COMPILERS[suffix]} -w -g -O2 app.{suffix} -o app {case.get('link', '')}",
                       shell=True, cwd=folder, check=True)
    with open(folder / "log", "wb") as log:
        subprocess.run(["bash", "-c", f"ulimit -c unlimited -s 1024; {case.get('run', './app')}"],
                       cwd=folder, env={"PATH": "/usr/bin:/bin:/usr/sbin", "LC_ALL": "C"},
                       stdin=subprocess.DEVNULL, stdout=log, stderr=log, timeout=60, check=False)
    cores = sorted(folder.glob("core*"))
    if not cores:
        raise RuntimeError(f"{folder}: no core was written")
    cores[0].rename(folder / "core")
    if case.get("message", "") not in (folder / "log").read_text(errors="replace"):
        raise RuntimeError(f"{folder}: the program did not print the expected message")


def analyse(corewise: Path, *arguments: Path | str) -> Report:
    done = subprocess.run([corewise, *arguments, "--no-user-rules", "--format", "json"],
                          capture_output=True, check=True)
    return json.loads(done.stdout)


def checks(corewise: Path, case: Case, folder: Path) -> dict[str, bool]:
    alone = analyse(corewise, folder / "core")
    logged = analyse(corewise, folder / "core", "--log", folder / "log")
    top = alone["diagnoses"][0] if alone["diagnoses"] else {}
    culprit = (alone.get("culprit") or {}).get("function") or ""
    results = {"rule": top.get("rule") in case.get("rules", FATAL_RULES)}
    if "culprit" in case:
        results["culprit"] = culprit == case["culprit"]
    results["bucket"] = (case.get("culprit", "") in alone["bucket"]["signature"]
                         and alone["bucket"]["id"] == logged["bucket"]["id"])
    results["not confidently wrong"] = all(results.values()) or top.get("confidence") != "high"
    if "message" in case:
        for name, report in (("message from the core", alone), ("message with the log", logged)):
            results[name] = case["message"] in (report["facts"].get("abort.message") or "")
    return results


def main(corewise: Path, work: Path, names: list[str]) -> int:
    tallies: dict[tuple[str, str], list[bool]] = {}
    for name, case in all_cases().items():
        if names and not {name, case["round"]} & set(names):
            continue
        if not is_installed(case):
            print(f"{name}: skipped; install {' '.join(case['packages'])}")
            continue
        if not (work / name / "core").exists():
            make(case, work / name)
        results = checks(corewise, case, work / name)
        for check, holds in results.items():
            tallies.setdefault((case["round"], check), []).append(holds)
        if not all(results.values()):
            print(f"{name}: fails {', '.join(c for c, holds in results.items() if not holds)}")
    for (round_name, check), results in tallies.items():
        print(f"{round_name}  {check}: {sum(results)} of {len(results)}")
    return 0 if tallies and all(all(results) for (_, check), results in tallies.items()
                                if not check.startswith("message")) else 1


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:]))
