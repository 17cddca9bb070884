#!/usr/bin/env python3
"""Shows where two builds of corewise report differently on the same cores.

Usage: compare_builds.py OLD NEW PATH... [-- OPTION...]

A change of structure should show nothing. The cores that the tests leave in build/test-work/ make
a good PATH, and --full a good OPTION.
"""

import difflib
import json
import subprocess
import sys


def reports(program: str, arguments: list[str]) -> dict[str, str]:
    """Each crash's line of JSON, by the path of its input."""
    run = subprocess.run([program, "bucket", "--format", "jsonl", *arguments], text=True,
                         stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=False)
    return {json.loads(line)["input"]["path"]: line for line in run.stdout.split("\n") if line}


def spread(report: str) -> list[str]:
    return json.dumps(json.loads(report), indent=1).split("\n")


def main(arguments: list[str]) -> int:
    if len(arguments) < 3:
        sys.exit(__doc__)
    rest = [argument for argument in arguments[2:] if argument != "--"]
    old, new = (reports(program, rest) for program in arguments[:2])
    if not old:
        sys.exit(f"{arguments[0]} found no crash to compare")
    differing = [path for path in sorted(old | new) if old.get(path) != new.get(path)]
    for path in differing:
        print(f"== {path}")
        if path not in old or path not in new:
            print(f"only the {'old' if path in old else 'new'} build reads it")
            continue
        for line in difflib.unified_diff(spread(old[path]), spread(new[path]), n=0, lineterm=""):
            if not line.startswith(("---", "+++", "@@")):
                print(line)
    print(f"{len(differing)} of {len(old | new)} reports differ")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
