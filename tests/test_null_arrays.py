"""A null array with a large index is a null pointer, however a CPU multiplies the index."""

import pytest

from emulator import qemu_run
from harness import crash_program, need, report, rules_of

SOURCE = r"""
struct odd { long id, price; char name[85]; };
#define READ __attribute__((noipa)) long
READ shifted(long *items, int i) { return items[i]; }
READ multiplied(struct odd *items, int i) { return items[i].price; }
void *volatile table;

int main(int argc, char **argv)
{
    return (*argv[1] == 's' ? shifted(table, 500000 + argc) : multiplied(table, 50000 + argc)) + 1;
}
"""
TRIPLETS = {"aarch64": "aarch64-linux-gnu", "arm": "arm-linux-gnueabihf",
            "ppc64": "powerpc64-linux-gnu"}


@pytest.mark.parametrize("function", ["shifted", "multiplied"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("cpu", TRIPLETS)
def test_null_array_is_a_null_pointer(cpu, level, function):
    compiler, root = f"{TRIPLETS[cpu]}-gcc", f"/usr/{TRIPLETS[cpu]}"
    need(compiler, f"qemu-{cpu}")
    name = f"null-array-{cpu}{level}"
    app = crash_program({"app.c": SOURCE}, f"{compiler} -g {level} -o app app.c", None,
                        name=name) / "app"
    folder = crash_program({}, "", qemu_run(cpu, f"-s 262144 -L {root} {app} {function}"),
                           name=f"{name}-{function}", makes_core=True)
    analysis = report(folder / "core", "--exe", app, "--sysroot", root)
    assert rules_of(analysis)[0] == "memory.null-dereference"
