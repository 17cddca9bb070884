"""A failed check on an object that was freed."""

import pytest
from harness import crash_program, report, rules_of

SOURCE = r"""
#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#define KEEP __attribute__((noinline))
struct page { long spare[3]; struct page *next; volatile int references; };
struct book { struct page *page; int is_bound; } book;

KEEP static void leave(void) { fflush(stderr); abort(); }
KEEP __attribute__((noreturn)) void give_up(const char *format, ...) {
    va_list values;
    va_start(values, format);
    vfprintf(stderr, format, values);
    leave();
    __builtin_unreachable();
}
KEEP void release(struct page *page) {
    assert(page->next != page);
    assert(page->references > 0);
    if (--page->references == 0) free(page);
}
KEEP void release_or_give_up(struct page *page) {
    if (page->references <= 0) give_up("%s:%d: the page has no references\n", __FILE__, __LINE__);
    if (--page->references == 0) free(page);
}
int main(int argc, char **argv) {
    struct page *page = book.page = calloc(1, sizeof *page);
    page->references = 1;
    release(book.page);
    if (argv[1][0] == 'a') release(book.page);
    if (argv[1][0] == 'f') release_or_give_up(book.page);
    assert(book.is_bound);
    return argc;
}
"""
BUILDS = ["gcc -O0 -g", "gcc -O2 -g", "clang -O2 -g", "gcc -O2 -s"]


def first_rule(build, mode):
    folder = crash_program({"app.c": SOURCE}, f"{build} -o app app.c", f"./app {mode}")
    return rules_of(report(folder / "core"))[0]


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("mode", ["assertion", "fatal"])
def test_a_count_that_was_read_from_a_free_block(mode, build):
    assert first_rule(build, mode) == "memory.use-after-free"


@pytest.mark.parametrize("build", BUILDS)
def test_a_local_that_outlived_its_block_is_no_use(build):
    assert first_rule(build, "other") == "libc.assertion"
