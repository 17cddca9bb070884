"""Holds the gate to a plain model of it, over random nights, retries, marks and mishaps."""

import collections
import functools
import json
import random

import pytest
from harness import kernel_writes_cores, report
from till import bucket, core_of

BUGS = ["buy", "pay", "share", "weak"]


@functools.cache
def saved(bug):
    if bug != "weak":
        return report(core_of(bug))
    if not kernel_writes_cores():
        pytest.skip("gdb writes the notes last, so nothing is left of a cut core")
    return report("-", input=core_of("buy").read_bytes()[:60000])


class Model:
    def __init__(self):
        self.run_of = {}  # of each crash, which is (bug, number)
        self.status = {}  # of each (bug, run)
        self.mark = {}
        self.marked = set()
        self.note = {}

    def counts(self):
        return collections.Counter(bug for bug, _ in self.run_of)

    def record(self, run, crashes):
        """{bug: its status}, and the bugs with a crash of this run."""
        known = self.counts()
        added = {bug for bug, number in crashes if (bug, number) not in self.run_of}
        for crash in crashes:
            self.run_of.setdefault(crash, run)
        fresh = {crash[0] for crash in crashes if self.run_of[crash] == run}
        for bug in fresh:
            self.status.setdefault((bug, run), "known" if known[bug] and bug != "weak" else "new")
            if bug in added and self.mark.get(bug) == "fixed":
                self.status[bug, run], self.mark[bug] = "regressed", "open"
                self.marked.remove(bug)
        return {bug: "ignored" if self.mark.get(bug) == "ignored" else
                self.status[bug, run] if bug in fresh else "known" for bug, _ in crashes}, fresh

    def exit_status(self, gate, statuses, fresh, damaged):
        if damaged:
            return 1 if gate == "any" else 3
        heeded = {bug for bug, status in statuses.items() if status != "ignored"}
        return int(bool({"any": heeded & fresh,
                         "new": {bug for bug in heeded if statuses[bug] != "known"},
                         "unmarked": heeded - self.marked or heeded & fresh & {"weak"}}[gate]))


def write_folder(folder, crashes, rebuilt, damaged):
    """After a rebuild, the cores from before it no longer have their binary."""
    for file in folder.iterdir():
        file.unlink()
    for bug, number in crashes:
        crash = saved("weak" if (bug, number) in rebuilt else bug)
        origin = {**crash["input"], "path": f"core.{number}", "identity": f"{number:016x}"}
        (folder / f"{number}.json").write_text(json.dumps({**crash, "input": origin}))
    if damaged:
        (folder / "core.0").write_bytes(core_of("buy").read_bytes()[:damaged - 1])


@pytest.mark.parametrize("seed", range(6))
def test_the_gate_does_what_its_model_does(tmp_path, seed):
    pick, model = random.Random(seed), Model()
    db, folder = tmp_path / "crashes.db", tmp_path / "cores"
    folder.mkdir()
    ids = {bug: saved(bug)["bucket"]["id"] for bug in BUGS}
    run, crashes, rebuilt, outcomes = 0, [], set(), set()
    for step in range(40):
        if model.run_of and pick.random() < 0.3:
            bug = pick.choice(sorted(model.counts()))
            model.mark[bug] = pick.choice(["open", "fixed", "fixed", "ignored"])
            model.marked.add(bug)
            model.note[bug] = f"note {step}"
            report("history", "mark", ids[bug], model.mark[bug], "--note", model.note[bug],
                   "--db", db)
        if pick.random() < 0.1 and run:
            report("history", "rebucket", "--db", db)
        run += pick.random() < 0.6 or not run
        crashes = [crash for crash in crashes if pick.random() < 0.7]
        rebuilt |= set(crashes) if pick.random() < 0.2 else set()
        crashes += [(pick.choice(BUGS), 10 * step + n + 1) for n in range(pick.randrange(3))]
        damaged = pick.choice([0] * 12 + [1, 100])
        write_folder(folder, crashes, rebuilt, damaged)

        gate = pick.choice(["any", "new", "new", "unmarked"])
        statuses, fresh = model.record(run, crashes)
        status = model.exit_status(gate, statuses, fresh, damaged)
        outcomes.add(status)
        result = bucket(folder, "--db", db, "--run", run, "--fail-on", gate, status=status)
        assert {entry["id"]: entry["status"] for entry in result["buckets"]} == \
            {ids[bug]: status for bug, status in statuses.items()}, step
        assert {entry["id"]: (entry["count"], entry["mark"], entry.get("note"))
                for entry in report("history", "list", "--db", db)["buckets"]} == \
            {ids[bug]: (count, model.mark.get(bug, "open"), model.note.get(bug))
             for bug, count in model.counts().items()}, step
    assert outcomes >= {0, 1}
