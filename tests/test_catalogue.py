"""No rule ships on the strength of its own examples alone."""

from harness import all_cases, report


def rules_proven_by(case):
    """A case that allows a choice of first diagnoses proves none of them."""
    first = case.expect["rule"]
    firsts = [first] if isinstance(first, str) else first if len(first) == 1 else []
    return {*firsts, *case.expect.get("also", [])}


def test_every_shipped_rule_has_a_real_crash_in_the_corpus():
    shipped = {rule["id"] for rule in report("rules", "list")["rules"]}
    assert shipped
    assert shipped - set().union(*map(rules_proven_by, all_cases())) == set()


def test_the_corpus_names_only_shipped_rules():
    """A misspelt ID in `rejects` would pass for ever."""
    shipped = {rule["id"] for rule in report("rules", "list")["rules"]}
    for case in all_cases():
        assert {*rules_proven_by(case), *case.expect.get("rejects", [])} - {""} <= shipped, case.label
