"""A bad pointer that is a member of a struct in the heap. The causes are those of members.c."""

from pathlib import Path

import pytest
from harness import crash_source, report, rules_of

SOURCE = (Path(__file__).parent / "heap/members.c").read_text()
pytestmark = pytest.mark.parametrize("matrix", ["gcc-O0", "gcc-O2", "clang-O2"])


def analysis_of(mode, matrix):
    return report(crash_source(SOURCE, "-fno-builtin", f"./app {mode}", matrix=matrix) / "core")


@pytest.mark.parametrize(
    "mode, content", [("text", "now holds text"), ("struct", "now holds a `struct visit`")]
)
def test_a_block_that_was_allocated_again(mode, content, matrix):
    first = analysis_of(mode, matrix)["diagnoses"][0]
    assert (first["rule"], first["confidence"]) == ("memory.use-after-free", "medium")
    assert content in first["explanation"] and "`struct bed`" in first["explanation"]


def test_a_link_that_was_copied_from_a_block_which_has_been_cleared_since(matrix):
    first = analysis_of("link", matrix)["diagnoses"][0]
    assert (first["rule"], first["confidence"]) == ("memory.use-after-free", "medium")


def test_a_member_that_was_never_set(matrix):
    first = analysis_of("unset", matrix)["diagnoses"][0]
    assert (first["rule"], first["confidence"]) == ("memory.uninitialised", "medium")
    assert "bed->notes`" in first["explanation"]


def test_a_member_after_an_array_may_have_been_overrun(matrix):
    assert rules_of(analysis_of("array", matrix))[0] == "memory.non-canonical"
