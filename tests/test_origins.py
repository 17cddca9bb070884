"""What the instructions before a fault show about its pointer, they show on every CPU."""

import pytest

from emulator import qemu_run
from harness import crash_program, need, report, rules_of

SOURCE = r"""#define KEEP __attribute__((noipa))
struct item { long id, quantity; };
struct stream { long position; char buffer[64]; long mode; int marks[2]; };
void *volatile nothing;
volatile long far = 50001, beyond = 1088;

KEEP long null_array(struct item *items, long i) { return items[i].quantity; }
KEEP long records(struct stream *all, long i) { return all[i].mode; }
KEEP long bytes(struct stream *s, long i) { return s->buffer[i]; }
KEEP long numbers(struct stream *s, long i) { return s->marks[i]; }

int main(int argc, char **argv)
{
    switch (argv[1][0]) {
    case 'a': return null_array(nothing, far) + 1;
    case 'r': return records(nothing, beyond) + 1;
    case 'b': return bytes(nothing, beyond) + 1;
    default: return numbers(nothing, beyond) + 1;
    }
}
"""
TRIPLETS = {"x86_64": "x86_64-linux-gnu", "aarch64": "aarch64-linux-gnu",
            "arm": "arm-linux-gnueabihf", "ppc64": "powerpc64-linux-gnu"}
every_cpu = pytest.mark.parametrize("cpu", TRIPLETS)


def analysis_of(cpu, flags, case):
    compiler, root = f"{TRIPLETS[cpu]}-gcc", f"/usr/{TRIPLETS[cpu]}"
    need(compiler)
    app = crash_program({"app.c": SOURCE}, f"{compiler} {flags} -o app app.c", None,
                        name=f"origins-{cpu}") / "app"
    if cpu == "x86_64":
        return report(crash_program({}, "", f"{app} {case}", name="origins-run") / "core")
    need(f"qemu-{cpu}")
    folder = crash_program({}, "", qemu_run(cpu, f"-s 262144 -L {root} {app} {case}"),
                           name="origins-run", makes_core=True)
    return report(folder / "core", "--exe", app, "--sysroot", root)


@every_cpu
@pytest.mark.parametrize("flags", ["-g -O0", "-g -O2", "-O2"])
def test_null_array_with_a_large_index_is_a_null_pointer(cpu, flags):
    analysis = analysis_of(cpu, flags, "array")
    assert rules_of(analysis)[0] == "memory.null-dereference"
    assert int(analysis["facts"]["fault.pointer"], 16) == 0
    if "-g" in flags:
        assert analysis["facts"]["fault.expression"] == "items[50001].quantity"


@every_cpu
@pytest.mark.parametrize("flags", ["-g -O0", "-g -O2"])
@pytest.mark.parametrize("case, expression", [
    ("bytes", "s->buffer[1088]"), ("numbers", "s->marks[1088]"), ("records", "all[1088].mode")])
def test_an_index_goes_to_the_array_that_the_source_names(cpu, flags, case, expression):
    assert analysis_of(cpu, flags, case)["facts"]["fault.expression"] == expression
