"""A program's function is the program's, however much its name is like one of the C library's."""

import pytest
from harness import crash_program, crash_source, report, rules_of

NAMES = [
    "memcpy_s",
    "strlen_utf8",
    "free_list",
    "__stream_next",
    "pthread_pool_run",
    "get_meta",
    "unlink_chunk",
    "tcache_get",
    "start_thread",
]
# In a static program only the name could tell, and these are of the library's own families.
RESERVED = ["__strlen_utf8", "__wait_for_job", "_int_free_list", "select", "pause"]


def crash_in(name, names, flags):
    functions = "".join(
        f"static __attribute__((noipa)) int {each}(int *p) {{ return p[2] * total++ + {i}; }}\n"
        for i, each in enumerate(names)
    )
    calls = "".join(f"if (n == {i + 1}) return {each}(none) + 1;" for i, each in enumerate(names))
    source = f"int *volatile none; int total;\n{functions}int main(int n) {{ {calls} }}"
    app = crash_source(source, f"-w {flags}", None, matrix="gcc-O2") / "app"
    return report(crash_program({}, f"cp {app} .", "./app" + " x" * names.index(name)) / "core")


@pytest.mark.parametrize(
    "flags, name",
    [
        *((flags, name) for flags in ("-g", "-g0") for name in NAMES + RESERVED),
        *(("-static", name) for name in NAMES),
    ],
)
def test_it_takes_the_blame_for_its_own_null_pointer(flags, name):
    analysis = crash_in(name, NAMES + RESERVED, flags)
    assert rules_of(analysis)[0] == "memory.null-dereference"
    assert (
        analysis["bucket"]["signature"].replace(" | main | ", " | ")
        == f"null dereference | {name} | app"
    )
    assert "copy.function" not in analysis["facts"]


def test_a_backtrace_tells_by_the_source_file():
    pasted = """Program terminated with signal SIGSEGV, Segmentation fault.
#0  unlink_chunk (p=0x0) at {}:12
#1  0x000055836afd4611 in main () at app.c:44
"""
    own, libc = (report("-", input=pasted.format(file)) for file in ("rope.c", "malloc/malloc.c"))
    assert " | unlink_chunk | " in own["bucket"]["signature"] + " | "
    assert "unlink_chunk" not in libc["bucket"]["signature"]
