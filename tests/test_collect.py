"""corewise collect: the folder must serve on a machine that has none of the binaries."""

import gzip
import json
import resource
import shutil
import signal

from harness import corewise, crashed_thread, names, need, report
from shop import (STACK, build_id, built, copied, copied_to, crash, has_true_stack, module,
                  split_debug, tool, warnings)


def elsewhere(tmp_path, *options):
    """The report on tmp_path/out once it has been moved, and all else is out of reach."""
    for entry in tmp_path.iterdir():
        if entry.name != "out" and entry.is_dir():
            shutil.rmtree(entry)
    (tmp_path / "empty").mkdir()
    folder = (tmp_path / "out").rename(tmp_path / "received")
    return report(folder / "core", "--sysroot", tmp_path / "empty", *options)


def lines(analysis):
    return [frame.get("line") for frame in crashed_thread(analysis)["frames"][:len(STACK)]]


def test_the_folder_gives_the_same_report(tmp_path):
    core = crash(tmp_path)
    before = report(core)
    result = corewise("collect", core, "-o", tmp_path / "out")
    assert "private data" in result.stderr
    assert (tmp_path / "out/core").read_bytes() == core.read_bytes()
    assert (tmp_path / "out/core").stat().st_mode & 0o77 == 0
    manifest = json.loads((tmp_path / "out/manifest.json").read_text())
    assert build_id(tmp_path / "out" / module(manifest, "app")["file"]) == build_id(built() / "app")
    after = elsewhere(tmp_path)
    assert after["warnings"] == []
    assert (after["threads"], after["bucket"]) == (before["threads"], before["bucket"])


def test_debug_and_dwz_files_go_along(tmp_path):
    need("dwz")
    core = crash(tmp_path)
    before = report(core)
    for name in ("app", "libledger.so"):
        split_debug(tmp_path / "live" / name, tmp_path / "symbols" / name)
    shutil.copy(tmp_path / "symbols/app", tmp_path / "symbols/twin")
    tool("dwz", "-m", "shared", "-M", tmp_path / "symbols/shared", "app", "twin", "libledger.so",
         cwd=tmp_path / "symbols")
    corewise("collect", core, "--search", tmp_path / "symbols", "-o", tmp_path / "out")
    after = elsewhere(tmp_path)
    assert has_true_stack(after)
    assert lines(after) == lines(before)


def test_split_units_go_along(tmp_path):
    core = crash(tmp_path, built("-gsplit-dwarf -fdebug-prefix-map=$PWD=/nonexistent"))
    corewise("collect", core, "-o", tmp_path / "out")
    assert has_true_stack(elsewhere(tmp_path))


def test_names_that_clash_are_kept_apart(tmp_path):
    for folder, name, rebuilt in (("live/a", "libledger.so", True), ("live", "core", False)):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        shutil.copy(built(rebuilt=rebuilt) / "libledger.so", tmp_path / folder / name)
    core = crash(tmp_path, run="LD_PRELOAD=../live/core ../live/app plugin ../live/a/libledger.so")
    corewise("collect", core, "-o", tmp_path / "out")
    after = elsewhere(tmp_path)
    assert has_true_stack(after)
    assert {entry["status"] for entry in after["modules"]} == {"verified"}


def test_module_is_remembered(tmp_path):
    folder = copied(keep_header=False)
    base, _ = copied_to(folder)
    corewise("collect", folder / "core", "--module", f"{folder}/ledger.so@{base:#x}",
             "-o", tmp_path / "out")
    assert names(elsewhere(tmp_path))[:2] == STACK[:2]


def test_a_library_that_the_core_does_not_name_goes_along(tmp_path):
    folder = copied(keep_header=True)
    corewise("collect", folder / "core", "--search", folder, "-o", tmp_path / "out")
    assert names(elsewhere(tmp_path))[:2] == STACK[:2]


def test_a_collected_core_keeps_its_debug_files_in_any_batch(tmp_path):
    again = crash(tmp_path).rename(tmp_path / "again")
    core = crash(tmp_path)
    for name in ("app", "libledger.so"):
        split_debug(tmp_path / "live" / name, tmp_path / "symbols" / name)
    for folder in ("a", "z"):
        corewise("collect", again, "--search", tmp_path / "symbols", "-o", tmp_path / folder)
        batch = corewise("bucket", *sorted([core, tmp_path / folder / "core"]), "--jobs", 1,
                         "--format", "jsonl").stdout
        reports = {entry["input"]["path"]: entry for entry in map(json.loads, batch.splitlines())}
        assert has_true_stack(reports[str(tmp_path / folder / "core")])
        assert "checkout" not in names(reports[str(core)])


def test_a_compressed_core_is_unpacked_and_gaps_are_named(tmp_path):
    core = crash(tmp_path)
    (tmp_path / "live/libledger.so").unlink()
    result = corewise("collect", "-", "-o", tmp_path / "out", input=gzip.compress(core.read_bytes(), 1))
    assert build_id(built() / "libledger.so") in result.stdout
    assert (tmp_path / "out/core").read_bytes() == core.read_bytes()
    assert len(warnings(elsewhere(tmp_path), "module-missing")) == 1


def test_nothing_is_overwritten(tmp_path):
    core = crash(tmp_path)
    corewise("collect", core, status=2)
    assert "exists" in corewise("collect", core, "-o", core.parent, status=2).stderr
    (tmp_path / "out").mkdir()
    (tmp_path / "out/libc.so.6").write_text("mine")
    corewise("collect", core, "-o", tmp_path / "out", status=2)
    assert [file.read_text() for file in (tmp_path / "out").iterdir()] == ["mine"]


def test_a_full_disk_leaves_nothing(tmp_path):
    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    corewise("collect", crash(tmp_path), "-o", tmp_path / "out", preexec_fn=small_disk, status=2)
    assert not (tmp_path / "out").exists()
