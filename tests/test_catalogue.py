"""No rule ships on the strength of its own examples alone."""

import os

import pytest
from harness import all_cases, report, rules_of

CASES = all_cases()


def rules_proven_by(case):
    """A case that allows a choice of first diagnoses proves none of them."""
    first = case.expect["rule"]
    firsts = [first] if isinstance(first, str) else first if len(first) == 1 else []
    return {*firsts, *case.expect.get("also", [])}


def fires_on_a_real_crash(rule):
    """None if every case that claims the rule has to be skipped here."""
    outcome = None
    for case in (case for case in CASES if rule in rules_proven_by(case)):
        try:
            folder = case.folder()
        except pytest.skip.Exception:
            continue
        arguments = [case.settings.get("input", "core"), *case.settings.get("options", [])]
        if outcome := rule in rules_of(report(*arguments, cwd=folder)):
            break
    return outcome


def test_every_shipped_rule_has_a_real_crash_in_the_corpus():
    shipped = {rule["id"] for rule in report("rules", "list")["rules"]}
    assert shipped
    assert shipped - set().union(*map(rules_proven_by, CASES)) == set()
    outcomes = {rule: fires_on_a_real_crash(rule) for rule in sorted(shipped)}
    assert [rule for rule, fires in outcomes.items() if fires is False] == []
    if untried := [rule for rule, fires in outcomes.items() if fires is None]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no case ran here for {untried}")


def test_the_corpus_names_only_shipped_rules():
    """A misspelt ID in `rejects` would pass for ever."""
    shipped = {rule["id"] for rule in report("rules", "list")["rules"]}
    for case in all_cases():
        assert {*rules_proven_by(case), *case.expect.get("rejects", [])} - {""} <= shipped, case.label
