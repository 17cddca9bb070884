"""What a pointer of one repeated byte means depends on what the allocator fills memory with."""

import json

import pytest
from harness import ROOT, crash_program, crash_source, report, rules_of

SOURCE = (ROOT / "corpus/crashes/malloc-perturb/app.c").read_text()
# Letters, other allocators' poisons and all ones, as the byte and as its complement.
BYTES = [1, 0x22, 0x41, 0x5a, 0xa5, 0xbe, 0xdd, 0xfe]


def analyse(setting, how=""):
    app = crash_source(SOURCE, "", None, matrix="gcc-O2") / "app"
    return report(crash_program({}, f"cp {app} .", f"env {setting} ./app {how}") / "core")


@pytest.mark.parametrize("how, byte", [*(("", byte) for byte in BYTES),
                                       ("call", 0xbe), ("string", 0xbe)])
def test_the_fill_of_a_new_block_is_an_uninitialised_pointer(how, byte):
    analysis = analyse(f"MALLOC_PERTURB_={byte}", how)
    assert rules_of(analysis) == ["memory.uninitialised"]
    assert "fault.pointer.text" not in analysis["facts"]


@pytest.mark.parametrize("byte", [*BYTES, 0xff])
def test_the_fill_of_a_freed_block_is_a_use_after_free(byte):
    analysis = analyse(f"MALLOC_PERTURB_={byte}", "freed")
    assert rules_of(analysis) == ["memory.use-after-free"]
    assert analysis["bucket"]["signature"] == "bad pointer | count_hits | main | app"


def test_the_tunable_counts_as_the_variable_does():
    analysis = analyse("GLIBC_TUNABLES=glibc.malloc.mxfast=0:glibc.malloc.perturb=0xbe")
    assert rules_of(analysis) == ["memory.uninitialised"]


@pytest.mark.parametrize("setting", ["MALLOC_PERTURB_=190", "NO_MALLOC_PERTURB_=135"])
def test_any_other_letter_is_still_text(setting):
    assert analyse(setting, "overrun")["facts"]["fault.pointer.text"] == "xxxxxxxx"


@pytest.mark.parametrize("value, is_map_failed", [("0xffffffff", False), ("-1", True)])
def test_map_failed_has_all_64_bits_set(value, is_map_failed):
    source = f"char *volatile map = (char *){value}L; int main(void) {{ return *map; }}"
    diagnoses = report(crash_source(source) / "core")["diagnoses"]
    assert ("MAP_FAILED" in json.dumps(diagnoses)) == is_map_failed
