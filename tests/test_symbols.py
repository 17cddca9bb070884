"""Names, lines, inlined calls and arguments. Expectations are read off the programs below."""

import pytest

from harness import (MATRIX, corewise, crash_program, crash_source, crashed_thread, names, need,
                     report)


def line_of(source, mark):
    return next(number for number, line in enumerate(source.split("\n"), 1) if mark in line)


def frames_of(folder, *options):
    thread = crashed_thread(report(folder / "core", *options))
    return thread["frames"][thread["fault_frame"]:]


def frame_named(frames, function):
    return next(frame for frame in frames if frame.get("function") == function)


ARGUMENTS = r"""#include <stdbool.h>
#include <stdlib.h>
#define KEEP __attribute__((noinline))
enum colour { RED, BLUE = 7 };
volatile long sink;
volatile int seed = 1;
KEEP void stop(int code) { sink = code; if (seed) abort(); }
KEEP long kinds(signed char small, unsigned short wide, bool flag, enum colour colour,
                const char *text, unsigned long huge, double real) {
    stop(3);
    return small + wide + flag + colour + *text + huge + (long)real;
}
KEEP long forgets(long lost, long fixed) {
    sink = lost + fixed;
    return 1 + kinds(-5 * seed, 65535 * seed, seed, BLUE * seed, "top secret" + seed - 1, -seed, 1);
}
KEEP long hop(long number) { return forgets(seed * 1000, number + 40); }
int main(int argc, char **argv) { (void)argv; return 1 + (argc > 1 ? hop(2) : forgets(seed * 1000, 42)); }
"""


@pytest.mark.parametrize("matrix", MATRIX)
def test_arguments_have_their_types_and_no_wrong_values(matrix):
    frames = frames_of(crash_source(ARGUMENTS, matrix=matrix))
    args = frame_named(frames, "kinds").get("args", {})
    passed = {"small": "-5", "wide": "65535", "flag": "true", "colour": "7",
              "huge": "0xffffffffffffffff"}
    args.pop("text", None)
    # At -O2 some are in registers that a call may change, and gdb prints garbage for them.
    assert args == passed if "O0" in matrix else args.items() <= passed.items()
    # At -O2 both were in registers that the call then took. Only the caller still knows `fixed`.
    args = frame_named(frames, "forgets")["args"]
    assert args["fixed"] == "42"
    assert args.get("lost") == ("1000" if "O0" in matrix else None)


@pytest.mark.parametrize("matrix", ["gcc-O2", "clang-O2"])
def test_a_tail_call_does_not_lend_its_arguments(matrix):
    frames = frames_of(crash_source(ARGUMENTS, run="./app hop", matrix=matrix))
    assert "hop" not in [frame.get("function") for frame in frames]
    args = frame_named(frames, "forgets").get("args", {})
    assert args.get("lost") is None and args.get("fixed") is None


def test_text_behind_a_pointer_needs_show_data():
    core = crash_source(ARGUMENTS) / "core"
    assert "top secret" not in corewise(core, "--full", "--format", "json").stdout
    assert "top secret" in str(frame_named(frames_of(core.parent, "--show-data"), "kinds"))


PROLOGUE = """
int grow(int depth, long mark) {
    volatile char pad[40000];
    pad[0] = 1;
    return grow(depth + 1, mark) + pad[0];
}
int main(void) { return grow(0, 77); }
"""


@pytest.mark.parametrize("matrix", ["gcc-O0", "clang-O0"])
def test_arguments_are_unknown_before_the_prologue_stores_them(matrix):
    folder = crash_source(PROLOGUE, "-fstack-clash-protection", matrix=matrix, stack_kib=256)
    innermost, caller = frames_of(folder)[:2]
    assert innermost["function"] == "grow"
    assert not any(innermost.get("args", {}).values())
    assert caller["args"]["mark"] == "77"


CXX = r"""
#define INLINE inline __attribute__((always_inline))
namespace shop {
namespace {
struct Till {
    struct Drawer {
        static INLINE void open(volatile int *lock) { *lock = 1; }  // innermost
    };
};
}
template <typename T> struct Queue {
    INLINE void serve(T *lock) { Till::Drawer::open(lock); }  // middle
};
static INLINE void count(int *lock) { Queue<int>().serve(lock); }
__attribute__((noinline)) int run(int *lock) {
    auto step = [=]() __attribute__((noinline)) { count(lock); return 1; };  // lambda
    return step() + 1;
}
}
int *volatile lock;
int main() { return shop::run(lock) + 1; }
"""


@pytest.mark.parametrize("flags", ["", "-flto", "-gdwarf-4 -fdebug-types-section"])
@pytest.mark.parametrize("matrix", ["gcc-O2", "clang-O2"])
def test_inlined_cxx_functions_are_qualified(matrix, flags):
    if "clang" in matrix:
        need("ld.lld")
        flags += " -fuse-ld=lld"
    frames = frames_of(crash_source(CXX, flags, cxx=True, matrix=matrix))
    assert [(frame["function"], frame["inlined"]) for frame in frames[:3]] == [
        ("shop::(anonymous namespace)::Till::Drawer::open", True),
        ("shop::Queue<int>::serve", True),
        ("shop::count", True),
    ]
    assert frames[3]["function"].startswith("shop::run")
    assert frames[3]["function"].endswith("::operator()")
    assert [frames[i]["line"] for i in (0, 1, 3)] == [
        line_of(CXX, mark) for mark in ("// innermost", "// middle", "// lambda")]


def test_lines_of_discarded_functions_are_not_mixed_in():
    filler = "".join(f"    sink += {n};\n" for n in range(1500))
    source = (f"volatile long sink;\nvoid unused(void) {{\n{filler}}}\n"
              "int main(void) {\n    return *(volatile int *)sink; // here\n}\n")
    frame = frames_of(crash_source(source, "-ffunction-sections -Wl,--gc-sections"))[0]
    assert (frame["function"], frame["line"]) == ("main", line_of(source, "// here"))


FREE_TWICE = """#include <stdlib.h>
int main(void) { void *volatile block = malloc(8); free(block); free(block); }
"""


@pytest.mark.parametrize("flags", ["", "-static"])
def test_the_public_alias_is_preferred(flags):
    assert {"raise", "abort", "free", "main"} <= set(
        frame.get("function")
        for frame in crashed_thread(report(crash_source(FREE_TWICE, flags) / "core"))["frames"])


def test_full_adds_to_frames_but_renames_none():
    folder = crash_source(FREE_TWICE)

    def physical(*options):
        return [(frame["pc"], frame.get("function")) for frame in frames_of(folder, *options)
                if not frame["inlined"]]

    assert physical() == physical("--full")


def test_code_outside_every_symbol_has_no_name():
    source = """
    __asm__(".text\\n.globl unsized\\nunsized: ret");
    static int __attribute__((noinline)) hidden(volatile int *p) { return *p; }
    int main(void) { return hidden(0) + 1; }
    """
    folder = crash_program({"app.c": source}, "$CC -O0 -rdynamic -s -o app app.c")
    assert names(report(folder / "core"))[:2] == ["?", "main"]


def test_identical_functions_keep_the_name_that_matches_the_line():
    source = """
    int longer(volatile int *p) { return *p + 1; }
    int a(volatile int *) __attribute__((alias("longer")));
    int main(void) { return longer(0); }
    """
    assert names(report(crash_source(source) / "core"))[0] == "longer"


@pytest.mark.parametrize("mangling", ["", "-C symbol-mangling-version=v0"])
def test_rust_names(mangling):
    need("rustc")
    source = """mod store { pub struct Shelf; impl Shelf {
        #[inline(never)] pub fn take(&self, slot: usize) -> u8 {
            unsafe { std::ptr::read_volatile(slot as *const u8) } } } }
    fn main() { store::Shelf.take(16); }
    """
    folder = crash_program({"app.rs": source}, f"rustc -g -C prefer-dynamic -C rpath {mangling} app.rs")
    name = "<app::store::Shelf>::take" if mangling else "app::store::Shelf::take"
    frame = frame_named(frames_of(folder), name)
    assert (frame["line"], frame["args"]["slot"]) == (3, "16")


def test_fortran_names():
    need("gfortran")
    source = """module grid
    contains
      subroutine relax(cell)
        integer, pointer :: cell
        cell = 1
      end subroutine
    end module
    program app
      use grid
      integer, pointer :: cell => null()
      call relax(cell)
    end program
    """
    frame = frames_of(crash_program({"app.f90": source}, "gfortran -g -o app app.f90"))[0]
    assert (frame["function"], frame["file"], frame["line"]) == ("grid::relax", "app.f90", 5)


GO = """package main

type shelf struct{ slots []int }

//go:noinline
func (s *shelf) take(slot int) int {
	return s.slots[slot] // here
}

func main() { println((&shelf{}).take(7)) }
"""


@pytest.mark.parametrize("binary", ["app", "stripped"])
def test_go_names_and_lines_survive_stripping(binary):
    need("go", "strip")
    built = crash_program({"app.go": GO}, 'GOCACHE="$PWD/cache" go build -o app app.go; rm -r cache; '
                          "strip -o stripped app", None)
    folder = crash_program({}, "", f"GOTRACEBACK=crash {built}/{binary}")
    frames = [frame for thread in report(folder / "core")["threads"] for frame in thread["frames"]]
    frame = frame_named(frames, "main.(*shelf).take")
    assert (frame["file"], frame["line"]) == ("app.go", line_of(GO, "// here"))
    assert frame.get("args", {}).get("slot") in (None, "7")


def test_an_unsized_symbol_ends_where_its_code_returns():
    source = r"""
    __asm__(".text\n.globl first, second\n"
            "first: test %rdi, %rdi\n jz 1f\n ret\n 1: mov (%rdi), %eax\n ret\n"
            "second: ret\n .Lnameless: mov (%rdi), %eax\n ret\n"
            ".data\n.globl nameless\nnameless: .quad .Lnameless\n.text");
    extern int first(int *), (*nameless)(int *);
    int main(int argc, char **argv) { return (argc > 1 ? nameless : first)(0) + 1; }
    """
    assert names(report(crash_source(source) / "core"))[0] == "first"
    assert names(report(crash_source(source, run="./app nameless") / "core"))[0] == "?"
