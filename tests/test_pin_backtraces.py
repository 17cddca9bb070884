"""The Pin rules and stack.recursion fire from gdb's plain `bt`, and their look-alikes do not."""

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
