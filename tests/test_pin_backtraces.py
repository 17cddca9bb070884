"""The Pin rules and stack.recursion fire from gdb's plain `bt`, and their look-alikes do not."""

import os
import re
import subprocess

import pytest

from harness import case_folder, need, report, rules_of

SIGNAL_LINE = "Program received signal SIGSEGV, Segmentation fault.\n"


def backtrace(case, matrix, variant, command):
    """Only the frames, as people paste them."""
    need("gdb")
    printed = subprocess.run(
        ["gdb", "-q", "-nx", "-batch", "-iex", "set debug-file-directory /nonexistent",
         "-ex", "echo FRAMES\\n", "-ex", command, "app", "core"],
        cwd=case_folder(case, matrix, variant), capture_output=True, text=True, check=False).stdout
    return printed.partition("FRAMES\n")[2]


def diagnoses(frames):
    """With gdb's signal line and without it."""
    return [rules_of(report("-", input=text)) for text in (SIGNAL_LINE + frames, frames)]


@pytest.mark.parametrize("matrix", ["gcc-O0", "gcc-O2"])
@pytest.mark.parametrize("case, variant, command, rule", [
    ("pin-wrong-unwinder", None, "bt", "pin.wrong-unwind-getip"),
    ("pin-null-trace", None, "bt", "pin.null-trace"),
    ("pin-unsafe-read", None, "bt", "pin.unsafe-read"),
    ("pin-splay-recursion", None, "bt 60", "pin.splay-recursion"),
    ("pin-splay-recursion", "mutual", "bt 60", "pin.splay-recursion"),
    ("pin-splay-recursion", "healthy", "bt 60", "pin.cctlib-frame"),
    ("unwinder-mixup", None, "bt", "abi.unwinder-mixup"),
    ("stack-overflow", None, "bt 40", "stack.recursion"),
])
def test_the_cause_comes_first(case, variant, command, rule, matrix):
    for rules in diagnoses(backtrace(case, matrix, variant, command)):
        assert rules[:1] == [rule]


@pytest.mark.parametrize("case, variant", [("pin-unsafe-read", "own-bug"), ("stale-callback", None)])
def test_look_alikes_get_no_pin_diagnosis(case, variant):
    frames = backtrace(case, "gcc-O0", variant, "bt")
    assert "main" in frames
    for rules in diagnoses(frames):
        assert not [rule for rule in rules if rule.startswith("pin.")]


def test_pins_own_message_does_not_outrank_the_frames():
    log = "C: [tid:7] Tool (or Pin) caused signal 11 at PC 0x7f3a5c2e1109\n"
    frames = backtrace("pin-null-trace", "gcc-O0", None, "bt")
    assert rules_of(report("-", input=log + frames)) == ["pin.null-trace", "pin.tool-fault"]


def test_inlined_part_of_a_recursion_that_is_cut_off_is_not_its_entry():
    walk, inlined = "VisitAllNodesOfSplayTree (fp=0x10) at a.cpp:7", "Serialize (fp=0x10) at a.cpp:9"
    frames = [f"0x0000555555555100 in {inlined}", walk] * 12 + [f"0x0000555555555100 in {inlined}"]
    text = SIGNAL_LINE + "".join(f"#{number}  {frame}\n" for number, frame in enumerate(frames))
    assert rules_of(report("-", input=text))[:1] == ["pin.splay-recursion"]


def script_log(case, run, tool):
    """As CCTLib's own gdb script logs it: with no symbols but the tool's, and no mappings."""
    need("gdb")
    folder = case_folder(case, "gcc-O2")
    commands = [f"run {run}", "nosharedlibrary", "symbol-file", "bt 40", "info registers", "x/8i $pc"]
    for padding in range(0, 256, 16):
        printed = subprocess.run(["sh", "-c", 'ulimit -s 256; exec "$@"', "-", "gdb", "-q", "-nx", "-batch",
                                  *(word for command in commands for word in ("-ex", command)), "app"],
                                 cwd=folder, capture_output=True, text=True, check=False,
                                 env={**os.environ, "PADDING": "x" * padding}).stdout
        if not re.search(r"^=>.*call +\*", printed, re.M):  # which may fail at its target or at the stack
            break
    if "rip " not in printed:
        pytest.skip("gdb cannot run programs here, or this is no x86-64")
    return f"add-symbol-file /tools/{tool} 0x7ffff7fb9060\n{printed}"


@pytest.mark.parametrize("case, run, rule", [
    ("pin-wrong-unwinder", "./deadspy_client.so caught", "pin.wrong-unwind-getip"),
    ("pin-splay-recursion", "./deadspy_client.so 100000 wide", "pin.splay-recursion"),
])
def test_registers_settle_a_log_with_no_names(case, run, rule):
    analysis = report("-", input=script_log(case, run, "deadspy_client.so"))
    assert (rules_of(analysis)[0], analysis["diagnoses"][0]["confidence"]) == (rule, "medium")


def test_pins_message_and_the_tool_name_the_function():
    need("readelf")
    folder = case_folder("pin-null-trace", "gcc-O0")
    frame = next(thread for thread in report(folder / "core")["threads"] if thread["crashed"])["frames"][0]
    sections = subprocess.run(["readelf", "-SW", folder / frame["module"]], capture_output=True, text=True, check=True).stdout
    text = int(frame["pc"], 16) - int(frame["offset"], 16) + int(sections.split(".text")[1].split()[1], 16)
    analysis = report("-", "--search", folder, input=f"  add-symbol-file /tools/{frame['module']} {text:#x}\n"
                      f"C: [tid:7] Tool (or Pin) caused signal 11 at PC {frame['pc']}\n")
    assert analysis["culprit"]["function"] == "PinCCTLib::UpdateCurTraceAndIp"
    assert (rules_of(analysis)[0], analysis["facts"]["signal.name"]) == ("pin.null-trace", "SIGSEGV")
