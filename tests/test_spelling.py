"""Names have one spelling, so a core and gdb's text of it share a bucket, and none is mangled."""

import os
import subprocess

import pytest
from harness import corewise, crash_program, crash_source, need, report

FUNCTIONS = r"""
#include <algorithm>
#include <functional>
#include <string>
#define KEEP __attribute__((noinline))
int *volatile none;
namespace { KEEP int hidden(int n) { return *none + n; } }
namespace shop {
template <class T, int N> struct Bin {
    template <class U> KEEP int take(U u) { return *none + N + u.size(); }
};
struct Row {
    int v;
    KEEP bool operator<(const Row &o) const { return *none < o.v; }
    KEEP int operator()(int n) { return *none * n; }
    KEEP explicit operator unsigned long() const { return *none + 7; }
    template <class T> KEEP int operator<<(T t) { return *none << t; }
    template <class T> KEEP int operator>(T t) { return *none > t; }
    KEEP static void *operator new[](size_t n) { return malloc(*none + n); }
};
KEEP std::string label(int n) { return std::string(*none, n); }
KEEP int each(int n) { auto f = [&](auto k) KEEP { return *none + n * k; }; return f(2) + f(n); }
KEEP int later(int n) {
    std::function<int()> f = [n]() KEEP { return *none ^ n; };
    return f() + 1;
}
KEEP int least(int *v, int n) {
    return *std::min_element(v, v + n, [](int a, int b) KEEP { return *none + a < b; });
}
}
using namespace shop;
int main(int n, char **v) {
    Row r{n};
    int all[3] = {n};
    switch (atoi(v[1])) {
    case 0: return hidden(n) + 1;
    case 1: return Bin<std::pair<int, long>, 3>().take(std::string("x")) + 1;
    case 2: return (r < r) + 1;
    case 3: return r(n) + 1;
    case 4: return (unsigned long)r + 1;
    case 5: return (r << n) + 1;
    case 6: return (r > n) + 1;
    case 7: return (new Row[n])->v;
    case 8: return label(n).size();
    case 9: return each(n) + 1;
    case 10: return later(n) + 1;
    case 11: return least(all, n) + 1;
    }
}
"""
CULPRITS = ["hidden", "shop::Bin::take", "shop::Row::operator<", "shop::Row::operator()",
            "shop::Row::operator unsigned long", "shop::Row::operator<<", "shop::Row::operator>",
            "shop::Row::operator new[]", "shop::label", "shop::each::{lambda}",
            "shop::later::{lambda}", "shop::least::{lambda}"]

THROWS = r"""
#include <filesystem>
#include <fstream>
namespace { struct Oops {}; }
template <class T> struct Box {};
struct [[gnu::abi_tag("v2")]] Tagged {};
__attribute__((noinline)) int serve(int which) {
    std::ifstream in;
    switch (which) {
    case 0: throw std::string("no");
    case 1: in.exceptions(std::ios::failbit); in.open("/none"); break;
    case 2: throw std::ios::failure("no");
    case 3: return std::filesystem::file_size("/none");
    case 4: try { throw 1; } catch (int) { std::throw_with_nested(std::logic_error("no")); }
    case 5: throw Oops();
    case 6: throw Box<Box<Box<std::string>>>();
    case 7: throw Tagged();
    }
    return 0;
}
int main(int, char **v) { return serve(atoi(v[1])) + 1; }
"""
TYPES = ["std::string", "std::ios::failure", "std::ios::failure",
         "std::filesystem::filesystem_error", "std::logic_error", "(anonymous namespace)::Oops",
         "Box<Box<Box<std::string > > >", "Tagged"]
LIBCXX = ("-nostdinc++ -nostdlib++ -isystem $COREWISE_LIBCXX/include -L$COREWISE_LIBCXX/lib "
          "-Wl,--disable-new-dtags,-rpath,$COREWISE_LIBCXX/lib -lc++")


def signatures(source, count, matrix, flags=""):
    """Crashes the program in each of its ways. Gives the signatures of the cores, and those of
    what the program and then gdb printed."""
    need("gdb")
    app = crash_source(source, f"-std=c++17 {flags}", None, cxx=True, matrix=matrix) / "app"
    folders = [crash_program({}, f"cp {app} .", f"./app {way}", matrix=matrix)
               for way in range(count)]
    commands = [command for folder in folders for command in
                (r"echo NEXT\n", f"core {folder}/core", "bt", "print $_siginfo")]
    session = subprocess.run(
        ["gdb", "-q", "-nx", "-batch", "-iex", "set debug-file-directory /none", "-iex",
         "set auto-load off", *(word for command in commands for word in ("-ex", command)), app],
        capture_output=True, text=True, check=False, env={"PATH": os.environ["PATH"]})
    texts = [(folder / "output").read_text() + text
             for folder, text in zip(folders, session.stdout.split("NEXT\n")[1:])]
    return ([report(folder / "core")["bucket"]["signature"] for folder in folders],
            [report("-", input=text)["bucket"]["signature"] for text in texts])


@pytest.mark.parametrize("matrix, flags", [("gcc-O0", ""), ("gcc-O2", "-g0"), ("clang-O2", "")])
def test_a_function_has_one_name_in_a_core_and_in_gdbs_text(matrix, flags):
    cores, texts = signatures(FUNCTIONS, len(CULPRITS), matrix, flags)
    assert cores == [f"null dereference | {name} | app" for name in CULPRITS]
    assert texts == cores


@pytest.mark.parametrize("matrix, flags", [("gcc-O0", ""), ("clang-O2", LIBCXX)],
                         ids=["libstdc++", "libc++"])
def test_an_exception_has_one_type_in_a_core_and_in_gdbs_text(matrix, flags):
    if flags:
        need("$COREWISE_LIBCXX/lib")
    cores, texts = signatures(THROWS, len(TYPES), matrix, flags)
    assert cores == [f"uncaught exception | serve | app | {name}" for name in TYPES]
    assert texts == cores


# The labels are what Clang 18 and later make of a function with a constraint, and of libc++'s.
CONSTRAINED = r"""
namespace std { inline namespace __1 {
template <class T> long peek(T *p);
template <> long peek(long *p) asm("_ZNSt3__14peekB8ne180100ITkNS_8integralElEElPT_");
template <> __attribute__((noipa)) long peek(long *p) { return p[1] * 3; }
} }
long *volatile none;
namespace shop {
template <class T> long add_tax(T t);
template <> long add_tax(int t) asm("_ZN4shop7add_taxIiQsr3stdE8integralIT_EEElS1_");
template <> __attribute__((noipa)) long add_tax(int t) { return std::peek(none) * t + *none; }
}
int main(int n, char **) { return shop::add_tax(n) + 1; }
"""


@pytest.mark.parametrize("flags", ["-g", "-g0"])
def test_a_mangling_with_constraints_is_never_shown(flags):
    need("eu-stack")
    folder = crash_source(CONSTRAINED, flags, cxx=True, matrix="gcc-O2")
    text = subprocess.run(["eu-stack", "-m", "-r", "--core", "core", "-e", "app"], cwd=folder,
                          capture_output=True, text=True, check=False).stdout
    assert "_ZN4shop7add_tax" in text
    core, pasted = report(folder / "core"), report("-", input=text)
    for analysis in (core, pasted):
        assert analysis["bucket"]["signature"].endswith(" | shop::add_tax | app")
    caller = core["threads"][0]["frames"][1]
    if flags == "-g":
        assert caller["function"] == "shop::add_tax<int>"
    for output in (corewise(folder / "core"), corewise("-", input=text),
                   corewise("addr", folder / "core", caller["pc"])):
        assert "shop::add_tax<" in output.stdout and "_Z" not in output.stdout
