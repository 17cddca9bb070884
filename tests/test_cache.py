"""The disk cache saves time and changes nothing else."""

import os
import resource
import shutil
import signal
import stat
import subprocess

import pytest

from harness import (
    COREWISE,
    all_cases,
    corewise,
    crash_program,
    crashed_thread,
    environment,
    need,
    report,
)

GIB = 1 << 30
BULK = (
    "static struct { "
    + "".join(f"int m{n}[{n % 9 + 1}];" for n in range(40000))
    + "} bulk __attribute__((used));\n"
)
FILES = {
    "bulk.c": BULK,
    "first.c": "int middle(int *p);\nint main(void) {\n    return middle(0) + 1;\n}\n",
    "middle.c": BULK + "int last(int *p);\nint middle(int *p) {\n    return last(p) + 1;\n}\n",
    "last.c": "int last(int *p) {\n    return *p;\n}\n",
}


def large(packing="zlib"):
    """Its .debug_info is over 16 MB, so streamed. The frames lie at its start, middle and end."""
    bulk = "bulk.o " * 20
    return (
        crash_program(
            FILES,
            f"""$CC -g -O0 -c *.c; $CC -o app first.o {bulk} middle.o {bulk} last.o
                                    objcopy --compress-debug-sections={packing} app""",
            name="large-dwarf",
        )
        / "core"
    )


def check(core, *options, cache, **how):
    analysis = report(core, *options, env={"XDG_CACHE_HOME": cache}, **how)
    assert [
        (frame["function"], frame["line"]) for frame in crashed_thread(analysis)["frames"][:3]
    ] == [("last", 2), ("middle", 4), ("main", 3)]
    assert not analysis.get("warnings")
    return analysis


def entries(cache):
    return sorted((cache / "corewise").glob("*.entry"), key=lambda path: path.stat().st_size)


@pytest.mark.parametrize("packing", ["zlib", "zlib-gnu", "zstd"])
def test_report_is_the_same_without_it_while_it_fills_and_afterwards(tmp_path, packing):
    core = large(packing)
    without = check(core, "--full", "--no-cache", cache=tmp_path)
    assert not list(tmp_path.iterdir())
    assert check(core, "--full", cache=tmp_path) == without
    written = [(path, path.stat().st_ino) for path in entries(tmp_path)]
    assert written[-1][0].stat().st_size > 16 << 20
    assert check(core, "--full", cache=tmp_path) == without
    assert [(path, path.stat().st_ino) for path in entries(tmp_path)] == written


def test_it_changes_no_report_of_the_corpus(tmp_path):
    cores = [
        case.folder() / "core"
        for case in all_cases()
        if case.matrix == "gcc-O2" and not {"needs", "kernel_only"} & case.settings.keys()
    ]
    assert len(cores) > 100
    without, filling, cached = (
        corewise(
            "bucket",
            *cores,
            "--full",
            "--format",
            "jsonl",
            *options,
            env={"XDG_CACHE_HOME": tmp_path},
            status=None,
        ).stdout
        for options in (["--no-cache"], [], [])
    )
    assert without.count("\n") >= len(cores) and without == filling == cached


def test_it_is_private_and_holds_nothing_of_the_process(tmp_path):
    check(large(), cache=tmp_path)
    for path in [tmp_path / "corewise", *entries(tmp_path)]:
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077
    assert b"PATH=" in large().read_bytes()
    assert not any(b"PATH=" in path.read_bytes() for path in entries(tmp_path))


def test_small_work_does_not_write_to_it(tmp_path):
    report(
        crash_program(
            {"app.c": "int main(void) { return *(volatile int *)0; }"}, "$CC -g -gz -o app app.c"
        )
        / "core",
        env={"XDG_CACHE_HOME": tmp_path},
    )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("place", [0, 0.001, 0.5, 0.505, 0.9999, 0.99999999])
@pytest.mark.parametrize("harm", ["cut", "overwritten"])
def test_damaged_entry_costs_only_time(tmp_path, harm, place):
    expected = check(large(), "--full", cache=tmp_path)
    for path in entries(tmp_path):
        at = int(path.stat().st_size * place)
        with open(path, "r+b") as file:
            file.seek(at)
            file.truncate() if harm == "cut" else file.write(b"\xff" * 4096)
    assert check(large(), "--full", cache=tmp_path) == expected


def test_another_file_with_the_same_build_id_has_its_own_entries(tmp_path):
    for number, name in enumerate(["one", "two"]):
        folder = crash_program(
            {
                "app.c": BULK
                + "\n" * number
                + f"int main(void) {{ int *{name} = 0; return *{name}; }}"
            },
            "$CC -g -gz -Wl,--build-id=0x0123456789abcdef -o app app.c",
        )
        assert (
            f"`{name}` is NULL"
            in corewise(folder / "core", env={"XDG_CACHE_HOME": tmp_path}).stdout
        )
    assert entries(tmp_path)


def test_cache_that_cannot_be_made_or_is_shared_with_others_is_not_used(tmp_path):
    (tmp_path / "file").touch()
    check(large(), cache=tmp_path / "file")
    (tmp_path / "corewise").mkdir()
    (tmp_path / "corewise").chmod(0o777)
    check(large(), cache=tmp_path)
    assert not entries(tmp_path)


def test_full_disk_costs_only_time(tmp_path):
    check(
        large(),
        cache=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)),
    )
    assert all(path.stat().st_size <= 1 << 20 for path in (tmp_path / "corewise").iterdir())


def test_concurrent_and_killed_writers(tmp_path):
    writers = [
        subprocess.Popen(
            [COREWISE, large()],
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
            env=environment(XDG_CACHE_HOME=tmp_path),
        )
        for _ in range(5)
    ]
    while writers[0].poll() is None and not list(tmp_path.glob("corewise/*")):
        pass
    for writer in writers[:2]:
        if writer.poll() is None:
            os.killpg(writer.pid, signal.SIGKILL)
    said = [writer.communicate()[0] for writer in writers]
    assert set(said[2:]) == {corewise(large(), "--no-cache").stdout}
    check(large(), cache=tmp_path)


def test_past_disk_cache_size(tmp_path):
    """LIMIT_DISK_CACHE_SIZE"""
    (tmp_path / "corewise").mkdir(mode=0o700)
    for name, used in [("old", 1), ("recent", 2)]:
        with open(tmp_path / f"corewise/{name}.entry", "wb") as file:
            file.truncate(4 * GIB)
        os.utime(file.name, (used * 1e9 / 2, 0))
    check(large(), cache=tmp_path)
    names = [path.name for path in entries(tmp_path)]
    assert "recent.entry" in names and "old.entry" not in names and len(names) > 1


def test_command_counts_and_clears(tmp_path):
    env = {"XDG_CACHE_HOME": tmp_path}
    check(large(), cache=tmp_path)
    usage = report("cache", env=env)
    assert (usage["entries"], usage["bytes"]) == (
        len(entries(tmp_path)),
        sum(path.stat().st_size for path in entries(tmp_path)),
    )
    assert f"{tmp_path}/corewise: 0 entries" in corewise("cache", "clear", env=env).stdout
    assert not entries(tmp_path)
    corewise("cache", "purge", env=env, status=2)


def test_index_of_a_search_folder_is_kept_and_follows_changes(tmp_path):
    need("strip")
    folder = crash_program(
        {"app.c": "int boom(int *p) { return *p; }\nint main(void) { return boom(0); }"},
        "$CC -g -o kept app.c; strip -o app kept",
    )
    tree = tmp_path / "tree"
    tree.mkdir()
    for number in range(600):
        (tree / f"{number}").write_text("not a binary")

    def innermost():
        analysis = report(folder / "core", "--search", tree, env={"XDG_CACHE_HOME": tmp_path})
        return crashed_thread(analysis)["frames"][0].get("function")

    assert innermost() is None and entries(tmp_path)
    shutil.copyfile(folder / "kept", tree / "300")
    assert innermost() == "boom"
