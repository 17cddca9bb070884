"""The report and corewise gdb agree on the crashed thread, where another took the last signal."""

import json
import re

import pytest
from harness import case_folder, corewise, need
from shop import tool

# A handler that repeats its signal with kill(), one that waits, and Go's relay of SIGQUIT.
CASES = [("crash-handlers", "gcc-O2", "kills-bare"), ("waiting-handler", "gcc-O0", None),
         ("go-panic", "gcc-O2", "quit")]


def report_of(core):
    return json.loads(corewise(core, "--format", "json").stdout)


def thread_in_gdb(*arguments):
    output = tool("gdb", "-q", "-nx", "-batch", *arguments, "-ex", "info threads", cwd="/")
    return int(re.search(r"^\* \d+ .*?LWP (\d+)", output, re.M)[1])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_gdb_opens_on_the_thread_that_the_report_blames(tmp_path, case):
    need("gdb")
    core = case_folder(*case) / "core"
    script = tmp_path / "script.gdb"
    script.write_text(corewise("gdb", core, "--print").stdout)
    crashed, = (thread["tid"] for thread in report_of(core)["threads"] if thread["crashed"])
    assert thread_in_gdb("-x", script) == crashed


@pytest.mark.parametrize("case", [("go-panic", "gcc-O2", "quit"),
                                  ("go-runtime", "gcc-O2", "assert")], ids=lambda case: case[2])
def test_a_thread_that_only_relays_a_crash_is_no_second_one(case):
    facts = report_of(case_folder(*case) / "core")["facts"]
    assert facts["signal.handled"]
    assert not {"signal.final_thread", "signal.other_thread"} & set(facts)
