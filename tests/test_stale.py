"""Uses after free that end in an abort, and the keys of damage to the heap."""

from pathlib import Path

import pytest
from harness import crash_program, crash_source, report, rules_of

ROUNDS = (Path(__file__).parent / "heap/rounds.c").read_text()


def rounds(mode, flags="-g -O0", spare=8):
    build = f"gcc -w {flags} -DSPARE={spare} -o app app.c"
    return report(crash_program({"app.c": ROUNDS}, build, f"setarch -R ./app {mode}") / "core")


@pytest.mark.parametrize("flags", ["-g -O0", "-g -O2", "-O2 -s"])
def test_a_link_that_was_read_before_the_second_free(flags):
    analysis = rounds("list", flags)
    assert rules_of(analysis) == ["memory.use-after-free"]
    assert analysis["bucket"]["signature"].startswith("double free | ")
    assert "double free detected" in analysis["diagnoses"][0]["explanation"]


@pytest.mark.parametrize("flags", ["-g -O0", "-g -O2", "-O2 -s"])
def test_a_plain_double_free_is_no_use(flags):
    assert rules_of(rounds("drop", flags)) == ["libc.double-free"]


@pytest.mark.parametrize("flags", ["-g -O0", "-O2 -s"])
def test_a_member_that_was_read_just_before_the_second_free(flags):
    analysis = rounds("owner", flags)
    assert rules_of(analysis) == ["memory.use-after-free"] and "freed.touched" in analysis["facts"]


def test_a_write_between_the_two_frees():
    assert rules_of(rounds("write")) == ["heap.write-after-free"]


def test_a_large_blocks_link_that_was_given_to_free():
    analysis = rounds("early", spare=2000)
    assert rules_of(analysis) == ["memory.use-after-free"]
    assert analysis["facts"]["freed.mark"] == "`bed` of `clear_too_early`"


def test_an_assertion_about_a_freed_object():
    analysis = rounds("assert beds")
    assert rules_of(analysis) == ["memory.use-after-free"]
    assert analysis["bucket"]["signature"] == "assertion | check_bed | app | bed->next == NULL"


def test_a_freed_argument_that_the_assertion_does_not_read_is_only_a_suspect():
    [diagnosis] = rounds("assert")["diagnoses"]
    assert diagnosis["confidence"] == "medium" and "beds > 0" in diagnosis["explanation"]
    assert "The assertion may have another cause" in diagnosis["explanation"]


def test_a_link_that_malloc_left_in_place():
    assert rules_of(rounds("new"))[0] == "memory.uninitialised"


def test_a_null_from_just_past_an_array_is_not_sure():
    diagnosis = rounds("row")["diagnoses"][0]
    assert diagnosis["confidence"] == "medium" and "one too large" in diagnosis["explanation"]


def test_a_pointer_that_is_the_next_blocks_header():
    analysis = rounds("header", "-O2 -s")
    assert (
        int(analysis["facts"]["fault.pointer"], 16) == 112 + 1
    )  # for malloc(100), after a used block
    assert (rules_of(analysis), analysis["diagnoses"][0]["confidence"]) == (
        ["heap.overflow"],
        "medium",
    )


def test_a_handle_that_was_passed_by_value():
    assert rounds("cursor")["facts"]["freed.variable"] == "`cursor` of `follow`"


def test_malloc_faults_on_a_link_that_was_changed():
    assert rules_of(rounds("malloc")) == ["heap.write-after-free"]


def test_an_index_that_leaps_far_is_not_surely_an_overrun():
    source = """#include <stdlib.h>
    int main(int argc, char **argv) { int *row = malloc(64); return row[argc * 40000]; }"""
    diagnosis = report(crash_source(source) / "core")["diagnoses"][0]
    assert (diagnosis["rule"], diagnosis["confidence"]) == ("memory.overrun", "medium")


def test_the_search_for_a_link_ends_at_the_top_of_memory():
    source = """#include <stdlib.h>
    int main(void) { char **row = malloc(8); *row = (char *)-7; return **row; }"""
    assert report(crash_source(source) / "core")["facts"]["fault.pointer"] == hex(2**64 - 7)


def test_an_address_over_a_header_is_no_text():
    analysis = rounds("pointer")
    assert analysis["facts"]["heap.bytes"] == "41 55 55 55 55 55 00 00"
    assert analysis["diagnoses"][0]["confidence"] == "medium"


def test_a_tables_entry_is_not_taken_for_an_array_of_its_first_part():
    source = """#include <stdlib.h>
    #include <string.h>
    struct named { char *name; };
    struct element { char *name; long *defaults; };
    int main(int argc, char **argv) {
        struct named **table = calloc(1, sizeof *table);
        table[0] = calloc(1, sizeof(struct element));
        ((struct element *)table[0])->defaults = malloc(24);
        memset(((struct element *)table[0])->defaults, 1, 32 * argc);
        return malloc(5000) != NULL;
    }"""
    facts = report(crash_source(source, "-w") / "core")["facts"]
    assert facts["heap.size"] == 24 and "heap.owner" not in facts


def test_a_freeing_hook_and_tail_calls_leave_the_key_alone():
    source = """#include <stdlib.h>
    #define KEEP __attribute__((noipa))
    KEEP static void release(void *block) { free(block); }
    void (*volatile hook)(void *) = release;
    struct ward { void *beds; int count; };
    KEEP int drop_beds(struct ward *ward) { hook(ward->beds); return ward->count--; }
    KEEP int close_ward(struct ward *ward, int left) { ward->count = left; return drop_beds(ward); }
    int main(void) {
        struct ward ward = {malloc(24)};
        return close_ward(&ward, 1) + close_ward(&ward, 0);
    }"""
    for level in "-O0", "-O2":
        folder = crash_program({"app.c": source}, f"gcc -g {level} -o app app.c", "./app")
        assert report(folder / "core")["bucket"]["signature"] == (
            "double free | drop_beds | close_ward | app"
        )


def test_a_long_stripped_function_keeps_its_id_after_a_small_edit():
    def bucket(fields, edit=""):
        steps = "".join(f"if (row[{i}] > {i}) row[{i + 1}] += row[{i + 2}];" for i in fields)
        source = f"""int counter;
        __attribute__((noipa)) int total(volatile int *row, int *out) {{
            {steps} {edit} return *out = 1;
        }}
        int main(void) {{ static int row[400]; return 2 * total(row, 0); }}"""
        folder = crash_program({"app.c": source}, "gcc -O1 -s -o app app.c", "./app")
        return report(folder / "core")["bucket"]["id"]

    assert bucket(range(40)) == bucket(range(40), "counter++;") != bucket(range(100, 140))
