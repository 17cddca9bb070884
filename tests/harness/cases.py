"""The cases in corpus/crashes/, whose format corpus/README.md describes."""

import dataclasses
import functools
import hashlib
import re
import shutil
import tomllib

import pytest

from .crashes import COMMON, MATRIX, build_in, cached, crash_in, kernel_writes_cores
from .needs import need
from .product import ROOT

CRASHES = ROOT / "corpus/crashes"
KEYS = {"about", "build", "run", "needs", "matrix", "stack_kib", "makes_core", "kernel_only",
        "input", "options", "stripped", "no_binaries", "oracle", "expect"}
EXPECT_KEYS = {"rule", "confidence", "also", "rejects", "frames", "never", "stop", "says", "facts"}


@dataclasses.dataclass
class Case:
    """One way of running one build of a crash. `settings` and `expect` have overrides applied."""

    name: str
    variant: str | None
    matrix: str
    settings: dict
    expect: dict

    @property
    def label(self):
        return "-".join(filter(None, (self.name, self.variant, self.matrix)))

    def folder(self):
        """Builds and crashes it if need be. The folder is shared: copy before changing it."""
        settings, here = self.settings, CRASHES / self.name
        need(MATRIX[self.matrix]["CC"], *settings.get("needs", []))
        if settings.get("kernel_only") and not kernel_writes_cores():
            pytest.skip("this crash needs a core from the kernel")
        variables = {**MATRIX[self.matrix], "HERE": str(here)}
        source = '$CXX $FLAGS -pthread -o app "$HERE/app.cpp"' if (here / "app.cpp").exists() \
            else '$CC $FLAGS -pthread -o app "$HERE/app.c"'
        build = settings.get("build", source)
        build_key = (build, sources_digest(here, build))
        built = cached(f"built-{self.name}-{self.matrix}", build_key,
                       lambda folder: build_in(folder, build, variables))
        run = settings.get("run", "./app")
        how = {key: settings[key] for key in ("stack_kib", "makes_core") if key in settings}

        def crash(folder):
            shutil.copytree(built, folder, symlinks=True, dirs_exist_ok=True)
            crash_in(folder, run, variables, **how)

        return cached(self.label, (build_key, run, how, kernel_writes_cores()), crash)


@functools.cache
def sources_digest(here, build):
    files = [file for file in here.rglob("*") if file.name != "case.toml"]
    if re.search(r"COMMON|^\s*[a-z]+_[a-z_]+\b", build, re.MULTILINE):
        files += COMMON.rglob("*")
    content = b"".join(file.read_bytes() for file in sorted(files) if file.is_file())
    return hashlib.sha256(content).hexdigest()


def expectation(tables, matrix):
    """Later tables win, and within a table the keys for this build win."""
    builds = {part for name in MATRIX for part in (name, *name.split("-"))}
    merged = {}
    for table in tables:
        assert set(table) <= EXPECT_KEYS | builds, f"unknown key in {sorted(table)}"
        for layer in (table, *(table.get(key, {}) for key in (*matrix.split("-"), matrix))):
            merged.update({key: value for key, value in layer.items() if key in EXPECT_KEYS})
    return merged


def cases_of(name):
    base = tomllib.loads((CRASHES / name / "case.toml").read_text())
    for variant, overrides in {None: {}, **base.pop("variant", {})}.items():
        settings = {**base, **overrides}
        assert set(settings) <= KEYS, f"{name}: unknown key {set(settings) - KEYS}"
        for matrix in settings.get("matrix", MATRIX):
            tables = (base["expect"], overrides.get("expect", {}))
            yield Case(name, variant, matrix, settings, expectation(tables, matrix))


def all_cases():
    return [case for file in sorted(CRASHES.glob("*/case.toml"))
            for case in cases_of(file.parent.name)]


def case_folder(name, matrix="gcc-O0", variant=None):
    """The folder with that case's `core`, `output` and binaries."""
    return next(case for case in cases_of(name)
                if (case.matrix, case.variant) == (matrix, variant)).folder()
