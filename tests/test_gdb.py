"""corewise gdb: gdb must show the true stack, from any folder."""

import gzip
import re
import shutil

import pytest
from frozen import frozen_core
from harness import case_folder, corewise, need
from shop import NO_HEADERS, STACK, built, crash, split_debug, tool


@pytest.fixture(autouse=True)
def needs_gdb():
    need("gdb")


def functions(output):
    backtrace = output[output.rindex("#0 "):]
    return re.findall(r"#\d+ +(?:0x\w+ in )?(\S+)", backtrace)


def under_script(tmp_path, *args, gdb="gdb", command="bt"):
    script = tmp_path / "script.gdb"
    script.write_text(corewise("gdb", *args, "--print", cwd=tmp_path).stdout)
    return tool(gdb, "-q", "-nx", "-batch", "-x", script, "-ex", command, cwd="/")


def test_gdb_loads_what_it_can_see_itself(tmp_path):
    crash(tmp_path)
    assert functions(under_script(tmp_path, "dump/core")) == STACK
    assert "add-symbol-file" not in (tmp_path / "script.gdb").read_text()


def test_a_privately_loaded_tool_shows_its_frames(tmp_path):
    folder = case_folder("pin-wrong-unwinder", variant="private-refault")
    shown = " ".join(functions(under_script(tmp_path, folder / "core")))
    assert re.search("_Unwind_GetIP.*CaptureCallerThatCanHandleException", shown)


def test_another_build_at_the_recorded_path_is_kept_from_gdb(tmp_path):
    core = crash(tmp_path)
    shutil.copytree(built(rebuilt=True), tmp_path / "live", dirs_exist_ok=True)
    assert functions(under_script(tmp_path, core, "--search", built())) == STACK
    assert not {"never_ran", *STACK} & set(functions(under_script(tmp_path, core)))


def test_debug_files_that_only_search_finds(tmp_path):
    core = crash(tmp_path)
    split_debug(tmp_path / "live/app", tmp_path / "symbols/1")
    split_debug(tmp_path / "live/libledger.so", tmp_path / "symbols/2")
    assert functions(under_script(tmp_path, core, "--search", "symbols")) == STACK


@pytest.mark.parametrize("run", ["../live/app plugin ../live/extra.so",
                                 "/lib64/ld-linux-x86-64.so.2 ../live/app",
                                 NO_HEADERS + "../live/app"])
def test_relative_paths_a_start_through_the_loader_and_no_headers(tmp_path, run):
    (tmp_path / "live").mkdir()
    shutil.copy(built() / "libledger.so", tmp_path / "live/extra.so")
    assert functions(under_script(tmp_path, crash(tmp_path, run=run)))[:5] == STACK


def test_odd_names_are_quoted(tmp_path):
    crash(tmp_path)
    odd = (tmp_path / "live").rename(tmp_path / "it's a \"$(folder)\" \\ here")
    (tmp_path / "dump/core").rename(odd / "core")
    assert functions(under_script(tmp_path, odd / "core")) == STACK


def test_a_name_cannot_add_a_command(tmp_path):
    name = "x\necho INJECTED\n#.so"
    (tmp_path / "live").mkdir()
    shutil.copy(built() / "libledger.so", tmp_path / "live" / name)
    core = crash(tmp_path, run="../live/app plugin ../live/x*.so")
    script = corewise("gdb", core, "--print").stdout.split("\n")
    assert {line[0] for line in script if "INJECTED" in line} == {"#"}


def test_another_cpus_core(tmp_path):
    need("gdb-multiarch")
    output = under_script(tmp_path, frozen_core("aarch64", "null-write"), gdb="gdb-multiarch")
    assert functions(output)[:2] == ["credit", "settle"]


def test_it_starts_gdb_even_on_a_compressed_core(tmp_path):
    packed = tmp_path / "core.gz"
    packed.write_bytes(gzip.compress(crash(tmp_path).read_bytes(), 1))
    (tmp_path / "tmp").mkdir()
    env = {"TMPDIR": tmp_path / "tmp", "HOME": tmp_path}
    assert functions(corewise("gdb", packed, input="bt\n", env=env).stdout) == STACK
    assert not list((tmp_path / "tmp").iterdir())


def test_a_compressed_cores_script_serves_the_unpacked_one(tmp_path):
    core, packed, script = crash(tmp_path), tmp_path / "core.gz", tmp_path / "script"
    packed.write_bytes(gzip.compress(core.read_bytes(), 1))
    assert "plain core" in corewise("gdb", packed, "--print", "-o", script).stderr
    output = tool("gdb", "-q", "-nx", "-batch", "-x", script, "-ex", f"core-file {core}", "-ex", "bt")
    assert "core-file FILE" in output and functions(output) == STACK


def test_without_gdb_it_says_so(tmp_path):
    result = corewise("gdb", crash(tmp_path), env={"PATH": tmp_path}, status=2)
    assert "--print" in result.stderr
