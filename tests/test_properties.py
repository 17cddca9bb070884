"""Seeded property tests over real cores. The matcher's are in unit/test_matcher.c."""

import gzip
import json
import random
import re
import shutil

import pytest

from capped import cap
from frozen import TARGETS, frozen_folder
from harness import ROOT, corewise


def reports_of(*inputs, **options):
    result = corewise("bucket", *inputs, "--format", "jsonl", preexec_fn=cap, **options)
    return [json.loads(line) for line in result.stdout.splitlines()], result.stderr


@pytest.mark.parametrize("pack", [bytes, lambda data: gzip.compress(data, 1)], ids=["plain", "compressed"])
@pytest.mark.parametrize(("cpu", "writer"), TARGETS)
def test_a_core_cut_at_any_length_is_refused_or_marked_and_gets_no_other_cause(cpu, writer, pack, tmp_path):
    chance, exe = random.Random(f"{cpu} {writer}"), ("--exe", frozen_folder(cpu) / "crashes")
    for core in chance.sample(sorted(frozen_folder(cpu).glob(f"*.{writer}.core")), 2):
        (intact,), _ = reports_of(core, *exe)
        data = pack(core.read_bytes())
        lengths = {chance.randrange(20, min(end, len(data) - 100)) for end in [5000, len(data), len(data)] * 5}
        (tmp_path / "cut").mkdir()
        for length in lengths:
            (tmp_path / f"cut/{length}").write_bytes(data[:length])
        reports, errors = reports_of(*(tmp_path / "cut").iterdir(), *exe, status=None)
        refusals = [line for line in errors.splitlines() if not line.startswith("corewise: Warning: ")]
        assert all(re.search("truncated|ends early", line) for line in refusals), errors
        unread = [line for line in reports if "errors" in line]
        assert len(unread) == len(refusals) and len(reports) == len(lengths)
        for cut in (line for line in reports if line not in unread):
            assert "core-truncated" in [warning["code"] for warning in cut["warnings"]]
            # Without the stack or a signal frame, how the process ended is all that can be said.
            sure = [entry["rule"] for entry in cut["diagnoses"][:1] if entry["confidence"] == "high" and not entry.get("note")]
            assert set(sure) <= {intact["diagnoses"][0]["rule"], "libc.abort", "signal.sent"}, (core, cut["input"]["path"])
        shutil.rmtree(tmp_path / "cut")


@pytest.mark.parametrize("flags", [[], ["--full", "--show-data"]], ids=["plain", "full"])
@pytest.mark.parametrize("cpu", sorted({cpu for cpu, _ in TARGETS}))
def test_every_report_survives_json(cpu, flags):
    cores = frozen_folder(cpu).glob("*.core")
    saved = corewise("bucket", *cores, "--exe", frozen_folder(cpu) / "crashes", *flags, "--format", "jsonl").stdout
    lines = saved.splitlines(keepends=True)
    assert len(lines) > 3
    random.Random(cpu).shuffle(lines)
    assert corewise("bucket", "-", *flags, "--format", "jsonl", input="".join(lines)).stdout == saved


def test_the_order_of_the_shipped_rules_changes_nothing(tmp_path):
    """Copies of them replace them, in files and in an order that the seed picks."""
    rules = [rule for file in sorted(ROOT.glob("signatures/*.rules"))
             for rule in re.findall(r"^rule .*?^}\n", file.read_text(), re.M | re.S)]
    cores = [*frozen_folder("x86_64").glob("*.core"), "--exe", frozen_folder("x86_64") / "crashes"]
    results = []
    for seed in range(4):
        random.Random(seed).shuffle(rules)
        for part in range(3):
            (tmp_path / f"{part}.rules").write_text("format 1\n" + "".join(rules[part::3]))
        results.append(reports_of(*cores, "--rules", tmp_path)[0])
    assert len(rules) > 40 and all(result == results[0] for result in results)
