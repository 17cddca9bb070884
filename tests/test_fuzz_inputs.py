"""Replays each fuzz target's seeds and every input that once found a fault."""

import shutil
import subprocess

import pytest

from frozen import frozen_folder
from harness import COREWISE, ROOT, environment

FUZZ = ROOT / "tests/fuzz"


@pytest.mark.parametrize("target", sorted(file.stem for file in FUZZ.glob("*.c")))
def test_kept_inputs_do_no_harm(target, tmp_path):
    inputs = sorted((FUZZ / "inputs" / target).iterdir())
    if target == "altered":
        shutil.copytree(frozen_folder("aarch64"), tmp_path / "aarch64")
    result = subprocess.run([COREWISE.parent / "tests/fuzz" / target, *inputs], cwd=tmp_path,
                            env=environment(COREWISE_FUZZ_CORES=tmp_path),
                            capture_output=True, text=True, errors="replace", timeout=300, check=False)
    assert result.returncode == 0, result.stdout[-200:] + result.stderr
    assert len(result.stdout.splitlines()) == len(inputs) > 0
