"""Markers in the environment, the command line, arguments, the heap and the log stay out of
everything that every command prints or stores. test_backtraces.py does the same for pasted text."""

import base64
import gzip
import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from harness import corewise, crash_source, crashed_thread, report

SOURCE = r"""
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
extern char **environ;
static char *secret(const char *kind)
{
    char *text = malloc(64);
    sprintf(text, "%s%c%d", kind, '-', 4711);
    return text;
}
static void *keep(void *text) { pause(); return text; }
static void repeat(int number) { signal(number, SIG_DFL); raise(number); }
static int login(const char *how, const char *password, const char *option, const char *token,
                 const char *setting, const char *added, char *program, int *tries)
{
    char copy[64];
    strcpy(copy, password);
    assert(strcmp(how, "assert"));
    if (!strcmp(how, "abort")) abort();
    if (!strcmp(how, "free")) { free((void *)password); free((void *)password); }
    if (!strcmp(how, "format")) printf("%s %s\n", token, (char *)16);
    if (!strcmp(how, "call")) ((void (*)(void))token)();
    if (!strcmp(how, "handler")) signal(SIGSEGV, repeat);
    return *tries + *copy;
}
int main(int argc, char **argv)
{
    pthread_t thread;
    pthread_create(&thread, 0, keep, secret("heap"));
    puts(secret("log"));
    fflush(stdout);
    char *first = environ[0], *token = getenv("TOKEN");
    unsetenv("TOKEN");
    setenv("ADDED", secret("environment"), 1);
    return login(argv[1], secret("argument"), argv[2], token, first, getenv("ADDED"), argv[0], 0);
}
"""
CRASH_FORMATS = ["text", "json", "markdown", "html"]


def folder_of(how, matrix="gcc-O0", flags=""):
    return crash_source(SOURCE, flags, run=f"export TOKEN=environment-4711\n./app {how} command-4711",
                        matrix=matrix, name="secrets")


def printed(*args, **options):
    result = corewise(*args, **options)
    return result.stdout + result.stderr


def stored(history):
    """Every value in it, with the compressed ones unpacked."""
    with closing(sqlite3.connect(history)) as db:
        tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        values = [value for table in tables for row in db.execute(f"SELECT * FROM {table}") for value in row]
    return " ".join(gzip.decompress(value).decode() if isinstance(value, bytes) else str(value) for value in values)


def reports(core, history, *flags):
    outputs = [printed(core, "--full", "--why", "pin.tool-fault", "--format", form, *flags) for form in CRASH_FORMATS]
    return outputs + [printed("bucket", core, "--full", "--format", form, "--db", history, *flags)
                      for form in [*CRASH_FORMATS, "jsonl", "junit"]]


def from_history(history):
    (entry,) = report("history", "list", "--db", history)["buckets"]
    commands = [["list"], ["show", entry["id"], "--full"], ["mark", entry["id"], "open"], ["rebucket"]]
    assert "login" in stored(history)
    return [stored(history), *(printed("history", *command, "--db", history, "--format", form)
                               for command in commands for form in ("text", "json"))]


def markers(outputs):
    return set(re.findall(r"(environment|command|argument|heap|log)-47", "".join(outputs)))


@pytest.mark.parametrize("how", ["null", "assert", "abort", "free", "format", "call", "handler"])
def test_nothing_is_shown_or_stored_by_default(how, tmp_path):
    folder, history = folder_of(how), tmp_path / "db"
    core, log = folder / "core", ("--log", folder / "output")
    assert markers([core.read_text("latin-1")]) == {"environment", "command", "argument", "heap", "log"}
    outputs = [*reports(core, history, *log), *from_history(history), printed("rules", "draft", core, *log)]
    assert not markers(outputs)


def test_the_other_commands_show_nothing(tmp_path):
    core = folder_of("null") / "core"
    pointers = crashed_thread(report(core))["frames"][0]["args"].values()
    outputs = [printed("addr", core, *pointers, "--format", form) for form in ("text", "json")]
    outputs += [printed("gdb", core, "--print"), printed("collect", core, "-o", tmp_path / "out"),
                *(file.read_text() for file in (tmp_path / "out").glob("*.json")),
                printed("doctor", env={"TOKEN": "environment-4711"}, status=None),
                printed("run", "--", "false", "command-4711", env={"TOKEN": "environment-4711"}, cwd=tmp_path, status=1)]
    assert not markers(outputs)
    assert (tmp_path / "out/core").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(("matrix", "linking"), [("gcc-O0", ""), ("clang-O0", "-static")])
def test_show_data_never_shows_the_environment_and_stores_nothing(matrix, linking, tmp_path):
    folder, history = folder_of("null", matrix, linking), tmp_path / "db"
    flags = ("--log", folder / "output", "--show-data")
    shown = reports(folder / "core", history, *flags)
    assert all({"command", "argument"} <= markers([output]) for output in shown[:len(CRASH_FORMATS)])
    assert markers(shown) == {"command", "argument", "log"}
    data = crashed_thread(report(folder / "core", "--show-data"))["frames"][0]["arg_data"]
    assert data == {"how": "null", "password": "argument-4711", "option": "command-4711", "program": "./app"}
    assert not markers([*from_history(history), printed("rules", "draft", folder / "core", *flags)])

    (tmp_path / "saved.json").write_text(shown[1])
    assert not markers(reports(tmp_path / "saved.json", tmp_path / "second"))


def test_errors_and_warnings_quote_nothing(tmp_path):
    folder = folder_of("null")
    saved = corewise(folder / "core", "--show-data", "--format", "json").stdout
    (tmp_path / "cut.json").write_text(saved[:saved.index("argument-4711") + 13])
    (tmp_path / "spoilt.json").write_text(saved.replace('"argument-4711"', '"" "argument-4711"'))
    (tmp_path / "notes.txt").write_text("TOKEN=environment-4711\n")
    core = (folder / "core").read_bytes()
    (tmp_path / "cut.core").write_bytes(core[:len(core) // 2])
    apport = "ProblemType: Crash\nProcCmdline: ./app command-4711\nProcEnviron:\n TOKEN=environment-4711\n"
    (tmp_path / "none.crash").write_text(apport)
    (tmp_path / "app.crash").write_text(
        f"{apport}CoreDump: base64\n {base64.b64encode(gzip.compress(core, 1)).decode()}\n")
    shutil.copy(folder / "output", tmp_path / "app.crash.log")
    inputs = sorted(tmp_path.iterdir())
    assert not markers(printed("bucket", *inputs, "--full", "--format", form, status=3)
                       for form in [*CRASH_FORMATS, "jsonl", "junit"])
