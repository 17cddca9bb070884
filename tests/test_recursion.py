"""A core and gdb's text of it name the same recursion, wherever in the cycle the stack ran out."""

import os
import re
import subprocess

import pytest
from harness import crash_source, need, report

START = "int main(int n, char **v) { return step0(n) + 1; }\n"
# Each turn also goes twelve calls down a recursion that does end, so the stack runs out in that.
SIDE_TRIP = """
int measure(int n) { return n ? measure(n - 1) + 1 : 0; }
int step1(int);
int step0(int n) { return measure(12) + step1(n + 1); }
int step1(int n) { return step0(n + 1) + 1; }
"""


def cycle(length):
    return "".join(f"int step{(i + 1) % length}(int); "
                   f"int step{i}(int n) {{ return step{(i + 1) % length}(n + 1) + 1; }}\n"
                   for i in range(length))


@pytest.mark.parametrize("source, length", [(cycle(3), 3), (SIDE_TRIP, 2), (cycle(90), 90)],
                         ids=["short", "side-trip", "long"])
def test_a_core_and_its_text_find_one_recursion(source, length):
    need("gdb")
    folder = crash_source(source + START, stack_kib=64)
    text = subprocess.run(
        ["gdb", "-q", "-nx", "-batch", "-iex", "set debug-file-directory /none", "-ex", "bt",
         "app", "core"], cwd=folder, capture_output=True, text=True, check=False,
        env={"PATH": os.environ["PATH"]}).stdout
    functions = sorted(f"step{i}" for i in range(length))
    depth = len(set(re.findall(r"^#(\d+) .*\bstep\d", text, re.M)))
    for analysis in (report(folder / "core"), report("-", input=text)):
        assert analysis["facts"]["recursion.functions"] == functions
        assert analysis["facts"]["recursion.entry"] == "main"
        assert analysis["facts"]["recursion.depth"] == depth
        assert analysis["bucket"]["signature"] == f"stack overflow | {', '.join(functions)} | app"
