"""Prints `N passed, N failed, N skipped` for the `make check` runs in the given build folders."""

import collections
import re
import sys
from pathlib import Path
from xml.etree import ElementTree


def count_results(build: Path) -> collections.Counter[str]:
    """A runner that left no results did not finish, which counts as one failure."""
    counts: collections.Counter[str] = collections.Counter()
    unit_results = list(build.glob("tests/unit/*.trs"))
    for file in unit_results:
        for result in re.findall(r"^:test-result: (\w+)", file.read_text(), re.MULTILINE):
            counts[{"PASS": "passed", "SKIP": "skipped"}.get(result, "failed")] += 1
    junit = build / "pytest.xml"
    for case in ElementTree.parse(junit).iter("testcase") if junit.exists() else []:
        tags = {child.tag for child in case}
        failed = tags & {"failure", "error"}
        counts["failed" if failed else "skipped" if "skipped" in tags else "passed"] += 1
    counts["failed"] += (not unit_results) + (not junit.exists())
    return counts


def main() -> int:
    counts = sum((count_results(Path(build)) for build in sys.argv[1:]), collections.Counter())
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
