"""Programs that others wrote, as Debian builds them: optimised, stripped, with their own handlers."""

import pytest

from harness import crash_program, need, report

PYTHON = "/usr/bin/python3 -S"
WATCHED = f"{PYTHON} -X faulthandler"
NULL_READ = "-c 'import ctypes; ctypes.string_at(0)'"
DOUBLE_FREE = ("-c 'import ctypes as c; libc = c.CDLL(None); libc.malloc.restype = c.c_void_p; "
               "block = c.c_void_p(libc.malloc(20)); libc.free(block); libc.free(block)'")
KILLED = "-c 'import os, signal; os.fork() or os.system(f\"sleep 0.1; kill -ABRT {os.getppid()}\") " \
         "or os._exit(0); signal.pause()'"
NESTED_REPR = ("-c 'import functools, sys; sys.setrecursionlimit(10 ** 7); "
               "repr(functools.reduce(lambda inner, _: [inner], range(10 ** 4), []))'")
# Left to itself, the JVM has the kernel dump its mapped files too, which is 150 MB more.
JAVA = ("java -Xmx8m -Xss256k -Xint -XX:+UseSerialGC -XX:ReservedCodeCacheSize=4m "
        "-XX:+UnlockDiagnosticVMOptions -XX:-DumpPrivateMappingsInCore -XX:-DumpSharedMappingsInCore")

SOURCES = {
    "Crash.java": """
        public class Crash {
            public static void main(String[] arguments) throws Exception {
                var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
                field.setAccessible(true);
                ((sun.misc.Unsafe) field.get(null)).putInt(8, 1);
            }
        }""",
    "app.f90": """
        program crash
            integer, pointer :: missing => null()
            if (command_argument_count() == 0) missing = 1
            if (command_argument_count() == 1) call abort()
            print *, 1.0 / (command_argument_count() - 2)
        end program""",
}
BUILDS = {"java": "javac -nowarn Crash.java",
          "gfortran": "gfortran -g -ffpe-trap=zero -o app app.f90"}

# The tool that is needed, the command, the first diagnosis, and a part of its title.
CRASHES = {
    "python-null": ("/usr/bin/python3", f"{PYTHON} {NULL_READ}", "memory.null-dereference", ""),
    "faulthandler-null": ("/usr/bin/python3", f"{WATCHED} {NULL_READ}", "memory.null-dereference", ""),
    "faulthandler-abort": ("/usr/bin/python3", f"{WATCHED} -c 'import os; os.abort()'", "libc.abort",
                           "called abort()"),
    "faulthandler-double-free": ("/usr/bin/python3", f"{WATCHED} {DOUBLE_FREE}", "libc.double-free", ""),
    "python-killed": ("/usr/bin/python3", f"{PYTHON} {KILLED}", "signal.sent", "from process"),
    "faulthandler-killed": ("/usr/bin/python3", f"{WATCHED} {KILLED}", "signal.passed-on", "SIGABRT"),
    "faulthandler-recursion": ("/usr/bin/python3", f"{WATCHED} {NESTED_REPR}", "stack.recursion", ""),
    "perl-null": ("perl", """perl -e 'unpack "p", pack "J", 8'""", "memory.null-dereference", ""),
    "perl-abort": ("perl", "perl -MPOSIX -e abort", "libc.abort", ""),
    "bash-recursion": ("bash", "bash -c 'again() { again; }; again'", "stack.recursion", ""),
    "bash-kill": ("bash", "bash -c 'kill -SEGV $$'", "signal.raised", "SIGSEGV"),
    "java-null": ("java", f"{JAVA} Crash", "memory.null-dereference", ""),
    "fortran-null": ("gfortran", "./app", "memory.null-dereference", ""),
    "fortran-abort": ("gfortran", "./app 1", "libc.abort", ""),
    "fortran-division": ("gfortran", "./app 1 2", "arith.float-trap", ""),
}


@pytest.mark.parametrize("name", CRASHES)
def test_first_diagnosis(name):
    tool, command, rule, title = CRASHES[name]
    need(tool, *(["javac"] if tool == "java" else []))
    folder = crash_program(SOURCES, BUILDS.get(tool, ""), command, name=f"real-{name}",
                           stack_kib=1024 if tool == "java" else 256)
    first = report(folder / "core")["diagnoses"][0]
    assert first["rule"] == rule
    assert title in first["title"]
