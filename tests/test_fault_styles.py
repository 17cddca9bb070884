"""The corpus's faults get the same diagnosis when they are built in other styles."""

import shutil

import pytest

from harness import ROOT, all_cases, crash_program, crash_source, need, report, rules_of
from harness.crashes import cached, crash_in

STYLES = {
    "static-stripped": "gcc -O2 -static -s",
    "fixed-address": "clang -Os -no-pie -fno-pie",
    "no-debug-info": "gcc -O0 -fstack-clash-protection",
    "musl": "musl-gcc -g -O2",
}
FAULTS = [
    ("bad-access", "null-index"), ("bad-access", "text-pointer"), ("bad-access", "long-copy"),
    ("bad-access", "freed-node"), ("bad-access", "literal"), ("bad-jump", "return-to-zero"),
    ("stack-overflow", "in-libc"), ("stack-overflow", "variable-length"),
]


def crash(style, case):
    need(STYLES[style].split()[0])
    files = {file.name: file.read_text() for file in (
        ROOT / "corpus/crashes" / case.name / "app.c", ROOT / "corpus/common/scenario.h")}
    build = f"{STYLES[style]} -w -pthread -fno-stack-protector -o app app.c"
    built = crash_program(files, build, None, name=f"{case.name}-{style}")

    def run(folder):
        shutil.copy(built / "app", folder)
        crash_in(folder, case.settings["run"], {}, stack_kib=256)

    return cached(f"{case.name}-{case.variant}-{style}", (built, case.settings["run"]), run)


@pytest.mark.parametrize("style, name, variant", [
    (style, name, variant) for style in STYLES for name, variant in FAULTS
    if (style, variant) != ("musl", "freed-node")  # its free() leaves nothing to crash on
])
def test_one_cause_and_the_same_one(style, name, variant):
    case = next(case for case in all_cases() if (case.name, case.variant) == (name, variant))
    assert rules_of(report("core", cwd=crash(style, case))) == [case.expect["rule"]]


def test_small_number_given_for_a_string_is_not_called_null():
    source = '#include <stdio.h>\nint main(int n) { printf("%s!", (char *)(41L + n)); }'
    first = report(crash_source(source, "-w", name="small-number") / "core")["diagnoses"][0]
    assert first["rule"] == "memory.null-dereference" and "small number" in first["explanation"]


def test_length_of_a_memset_is_right_or_unknown():
    """Whether it survives in the registers depends on the variant that the CPU gets."""
    source = """#include <stdlib.h>
    #include <string.h>
    volatile size_t rows = 200;
    char *volatile table;
    int main(void) { table = malloc(100); memset(table, 1, rows << 20); return *table; }"""
    analysis = report(crash_source(source, matrix="gcc-O2", name="long-memset") / "core")
    repeats = analysis["facts"]["instruction.text"].startswith("rep")
    assert rules_of(analysis) == ["memory.overrun"]
    assert analysis["facts"].get("copy.length") in ([200 << 20] if repeats else [200 << 20, None])
