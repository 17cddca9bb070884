"""A small program with several bugs, for the tests of batches and histories."""

import json
import shutil

from harness import corewise, crash_source

SOURCE = r"""
#include <assert.h>
#include <stdlib.h>
#include <string.h>

struct cart { long items, total; };
struct cart *volatile none;
volatile long zero;

void add(struct cart *cart, const char *coupon) {
    /* more lines */
    cart->items += coupon[0];
}
void buy(const char *coupon) { add(none, coupon); zero = 0; }
void gift(const char *coupon) { zero = 0; add(none, coupon); zero = 0; }
void pay(long cents) {
    /* more lines */
    assert(cents > 0);
}
void share(long people) { zero = 100 / people; }

int main(int argc, char **argv) {
    const char *coupon = argc > 2 ? argv[2] : "none";
    if (!strcmp(argv[1], "buy")) buy(coupon);
    if (!strcmp(argv[1], "gift")) gift(coupon);
    if (!strcmp(argv[1], "pay")) pay(zero);
    if (!strcmp(argv[1], "share")) share(zero);
    return 0;
}
"""


def core_of(command, *, take=0, moved=False, matrix="gcc-O0"):
    """A core of that command. Each `take` is another process; `moved` shifts the lines."""
    source = SOURCE.replace("/* more lines */", "\n\n\n") if moved else SOURCE
    return crash_source(source, run=f"TAKE={take} ./app {command}", matrix=matrix,
                        name="till") / "core"


def fill(folder, *commands, first_take=0, **how):
    """Puts one core of each command into the folder, as COMMAND.TAKE."""
    folder.mkdir(parents=True, exist_ok=True)
    for index, command in enumerate(commands):
        take = commands[:index].count(command)
        shutil.copy(core_of(command, take=first_take + take, **how), folder / f"{command}.{take}")
    return folder


def bucket(*args, **options):
    return json.loads(corewise("bucket", *args, "--format", "json", **options).stdout)


def by_culprit(result, key):
    """One key of each bucket, under the name of its culprit."""
    return {entry["signature"].split(" | ")[1]: entry[key] for entry in result["buckets"]}
