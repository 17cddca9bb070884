"""A drafted rule matches the crashes of its own bucket, and no others."""

import json
import re

import pytest
from harness import corewise, crash_source, report, rules_of
from test_bucket_quality import cores_of_set

PROGRAM = r"""
#include <stdlib.h>
#include <string.h>
void put(int *p) { *p = 1; }
void get(int *p) { exit(*p); }
void handle(const char *how)
{
    int *volatile p = 0;
    if (!strcmp(how, "deep")) handle(how);
    if (!strcmp(how, "put")) put(p);
    if (!strcmp(how, "get")) get(p);
    *p = 1;
}
int main(int argc, char **argv) { handle(argv[argc - 1]); return 0; }
"""


def core_of(how):
    return crash_source(PROGRAM, run=f"./app {how}", name=f"draft-{how}") / "core"


def reports(cores, *options):
    lines = corewise("bucket", cores, "--format", "jsonl", *options).stdout.splitlines()
    return {entry["input"]["path"]: entry for entry in map(json.loads, lines)}


def drafts_in(analysis):
    return [rule for rule in rules_of(analysis) if rule.startswith("local.")]


@pytest.mark.parametrize("name", ["drill", "harbour"])
def test_each_draft_matches_its_whole_bucket_and_nothing_else(name, tmp_path):
    """The drafts are made apart, so that none supersedes another and hides a second match."""
    cores = cores_of_set(name)
    before = reports(cores)
    members = {entry["bucket"]["id"]: path for path, entry in before.items()}
    assert len(before) > len(members) >= 20
    for bucket, path in members.items():
        draft = corewise("rules", "draft", path).stdout
        (tmp_path / f"{bucket}.rules").write_text(
            re.sub(r"^rule \S+", f"rule local.b{bucket}", draft, flags=re.M))
    assert f"{len(members)} examples, 0 failed" in corewise("rules", "check", tmp_path).stdout
    after = reports(cores, "--rules", tmp_path)
    for path, entry in before.items():
        own = f"local.b{entry['bucket']['id']}"
        assert drafts_in(after[path]) == [own] and rules_of(after[path])[0] == own, path
        assert after[path]["bucket"] == entry["bucket"], path


def test_a_draft_from_a_null_pointer_does_not_let_an_overflow_through_the_gate(tmp_path):
    rules = tmp_path / "team.rules"
    corewise("rules", "draft", core_of("null"), "-o", rules)
    gate = ("--rules", rules, "--db", tmp_path / "db", "--fail-on", "new", "--run")
    corewise("bucket", core_of("null"), *gate, "1", status=1)
    corewise("bucket", core_of("deep"), *gate, "2", status=1)
    assert not drafts_in(report(core_of("deep"), "--rules", rules))


def test_a_draft_tells_wrappers_with_one_caller_apart(tmp_path):
    (tmp_path / "sets.rules").write_text(
        'format 1\nframes signature.wrapper { function in ["put", "get"] }')
    corewise("rules", "draft", core_of("put"), "--rules", tmp_path, "-o", tmp_path / "draft.rules")
    assert {how: drafts_in(report(core_of(how), "--rules", tmp_path))
            for how in ("put", "get", "null")} == {"put": ["local.handle"], "get": [], "null": []}


def test_a_draft_can_be_tied_to_its_caller_as_its_comments_say(tmp_path):
    rules = tmp_path / "team.rules"
    draft = corewise("rules", "draft", core_of("put")).stdout
    rules.write_text(draft.replace("# stack", "stack").replace("# frame", "frame"))
    assert "\n        stack {" in rules.read_text()
    corewise("rules", "check", rules)
    assert drafts_in(report(core_of("put"), "--rules", rules)) == ["local.put"]


def test_a_rule_that_tests_the_bucket_can_name_another(tmp_path):
    rules = tmp_path / "team.rules"
    rules.write_text('format 1\nrule both { confidence high bucket "one bug" '
                     "when { bucket.signature ~ /put|get/ } }")
    saved = corewise(core_of("put"), "--rules", rules, "--format", "json").stdout
    for analysis in (report(core_of("get"), "--rules", rules),
                     report("-", "--rules", rules, input=saved)):
        assert analysis["bucket"]["signature"] == "one bug"
    assert report(core_of("null"), "--rules", rules)["bucket"]["signature"] != "one bug"
