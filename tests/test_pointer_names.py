"""The bad pointer is named in the source's own words, or not at all."""

import pytest

from harness import MATRIX, crash_program, report

C_PROGRAM = r"""#include <stdlib.h>
#include <string.h>
#define KEEP __attribute__((noinline))
struct customer { long id; char initials[8]; const char *name; struct { int x, y; } home; };
struct order { int number; struct customer *customer; int counts[4][5]; void (*done)(int); };
union cell { long number; double real; };
struct tagged { long tag; union cell cell; unsigned low : 3, high : 5; };
struct settings { long version; struct customer *owner; } settings;
struct customer *current;
void *volatile nothing;
volatile long sink, three = 3;

KEEP void argument(struct customer *c) { c->home.y = 1; }
KEEP void chain(struct order *order) { sink = (long)order->customer->name; }
KEEP void global(void) { sink = (long)current->name; }
KEEP void member_of_global(void) { settings.owner->home.x = 2; }
KEEP void scalar(int *count) { *count = 4; }
KEEP void element(long *values, long i) { values[i] = 5; }
KEEP void record_element(struct customer *all, long i) { all[i].home.y = 6; }
KEEP void matrix(struct order *order) { order->counts[2][3] = 7; }
KEEP void second(struct customer *good, struct customer *bad) { good->id = bad->home.x; }
KEEP void in_union(struct tagged *t) { t->cell.real = 1.5; }
KEEP void bits(struct tagged *t) { sink = t->high; }
KEEP void cast(void *raw) { ((struct customer *)raw)->home.y = 8; }
KEEP struct customer *find(void) { return nothing; }
KEEP void result(struct customer *bystander) { find()->home.y = 9; sink = (long)bystander; }
KEEP void either(struct customer *a, struct customer *b, long first) { (first ? a : b)->id = 1; }
KEEP void callback(struct order *order) { order->done(1); sink++; }

int main(int argc, char **argv) {
    struct order order = {.customer = nothing, .done = (void (*)(int))nothing};
    struct customer real = {0};
    current = settings.owner = nothing;
#define RUN(name, ...) if (argc > 1 && !strcmp(argv[1], #name)) name(__VA_ARGS__)
    RUN(argument, nothing); RUN(chain, &order); RUN(global); RUN(member_of_global);
    RUN(scalar, nothing); RUN(element, nothing, three); RUN(record_element, nothing, three);
    RUN(matrix, nothing); RUN(second, &real, nothing); RUN(in_union, nothing); RUN(bits, nothing);
    RUN(cast, nothing); RUN(result, nothing); RUN(either, nothing, &real, three);
    RUN(callback, &order);
    return (int)real.id;
}
"""

CXX_PROGRAM = r"""#include <cstring>
#include <memory>
#define KEEP __attribute__((noinline))
struct Base { long id = 0; int level = 0; };
struct Engine : Base { int speed = 0; KEEP void start() { speed = 1; } };
void *volatile escaped;
struct Car {
    int wheels = 4;
    Engine *engine = nullptr;
    std::unique_ptr<Engine> spare;
    KEEP void inherited() { engine->level = 2; escaped = this; }
    KEEP void smart() { spare->speed = 3; escaped = this; }
};
KEEP void reference(Engine &engine) { engine.speed = 4; }
KEEP void captured(Engine *engine) {
    auto tune = [engine]() KEEP { engine->speed = 5; };
    escaped = &tune;
    tune();
}
Engine *volatile nothing;
Car car;
Car *volatile parked = &car;
int main(int, char **argv) {
    if (!strcmp(argv[1], "start")) nothing->start();
    if (!strcmp(argv[1], "inherited")) parked->inherited();
    if (!strcmp(argv[1], "smart")) parked->smart();
    if (!strcmp(argv[1], "reference")) reference(*nothing);
    if (!strcmp(argv[1], "captured")) captured(nothing);
}
"""

# The pointer and the access. A set allows any of its members; None is no name.
C_CASES = {
    "argument": ("c", "c->home.y"),
    "chain": ("order->customer", "order->customer->name"),
    "global": ("current", "current->name"),
    "member_of_global": ("settings.owner", "settings.owner->home.x"),
    "scalar": ("count", "*count"),
    "element": ("values", "values[3]"),
    "record_element": ("all", "all[3].home.y"),
    "matrix": ("order", "order->counts[2][3]"),
    "second": ("bad", "bad->home.x"),
    "in_union": ("t", "t->cell"),
    "bits": ("t", "*t"),
    "cast": ("raw", None),
    "result": (None, None),
    "either": ({"a", None}, {"a->id", None}),
    "callback": ("order->done", None),
}
CXX_CASES = {
    "start": ("this", "this->speed"),
    "inherited": ("this->engine", "this->engine->level"),
    "smart": ("this->spare", "this->spare->speed"),
    "captured": ({"engine", None}, {"engine->speed", None}),
    "reference": ("engine", "engine.speed"),
}


@pytest.mark.parametrize("matrix", MATRIX)
@pytest.mark.parametrize("case", [*C_CASES, *CXX_CASES])
def test_pointer_and_access(case, matrix):
    files = {"app.c": C_PROGRAM} if case in C_CASES else {"app.cpp": CXX_PROGRAM}
    compiler = "$CC" if case in C_CASES else "$CXX"
    program = crash_program(files, f"{compiler} $FLAGS -o app app.c*", None, matrix=matrix)
    facts = report(crash_program({}, "", f"{program}/app {case}") / "core")["facts"]
    found = (facts.get("fault.pointer.name"), facts.get("fault.expression"))
    for name, expected in zip(found, {**C_CASES, **CXX_CASES}[case]):
        assert name in (expected if isinstance(expected, set) else {expected}), found
