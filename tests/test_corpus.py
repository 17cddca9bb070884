"""Every crash in corpus/crashes/ gets the report that its case.toml asks for."""

import re
import shutil
import subprocess

import pytest

from harness import all_cases, corewise, crashed_thread, names, report, rules_of

CASES = all_cases()


def cases_where(wanted):
    return pytest.mark.parametrize(
        "case", [pytest.param(case, id=case.label) for case in CASES if wanted(case.settings)])


def arguments(case):
    return [case.settings.get("input", "core"), *case.settings.get("options", [])]


def check_rule(case, analysis):
    allowed = case.expect["rule"]
    causes = [each["rule"] for each in analysis["diagnoses"] if not each.get("note")]
    assert (causes or [""])[0] in ([allowed] if isinstance(allowed, str) else allowed)
    assert not set(case.expect.get("rejects", [])) & set(rules_of(analysis))


def check_frames(expect, found):
    remaining = iter(found)
    for part in expect.get("frames", []):
        assert any(part in name for name in remaining), f"no {part} in order in {found[:40]}"
    for part in expect.get("never", []):
        assert not any(part in name for name in found), f"{part} is in {found[:40]}"


@cases_where(lambda settings: True)
def test_report(case):
    folder, expect = case.folder(), case.expect
    analysis = report(*arguments(case), cwd=folder)
    check_rule(case, analysis)
    assert set(expect.get("also", [])) <= set(rules_of(analysis))
    if "confidence" in expect:
        assert analysis["diagnoses"][0]["confidence"] == expect["confidence"]
    if analysis["threads"] or expect.get("frames"):
        check_frames(expect, names(analysis))
    if "stop" in expect:
        assert crashed_thread(analysis)["stop"] == expect["stop"]
    for fact, value in expect.get("facts", {}).items():
        assert analysis["facts"].get(fact) == value, fact
    text = corewise(*arguments(case), cwd=folder).stdout
    for pattern in expect.get("says", []):
        assert re.search(pattern, text) or re.search(pattern, " ".join(text.split())), text

    # Neither --full nor a trip through JSON may change the verdict.
    saved = corewise(*arguments(case), "--full", "--format", "json", cwd=folder).stdout
    again = report("-", input=saved)
    assert (again["diagnoses"], again["bucket"]) == (analysis["diagnoses"], analysis["bucket"])


@cases_where(lambda settings: settings.get("oracle", True) and "input" not in settings)
def test_libunwind_agrees(case):
    analysis = report(*arguments(case), "--unwinder", "both", cwd=case.folder())
    for warning in analysis["warnings"]:
        # libunwind has .eh_frame alone to go by, so it must stop where that does not reach.
        assert warning["code"] != "unwinders-disagree" or re.search(
            r"whose PC is not in code|no unwind tables|not in \.eh_frame", warning["message"])


def is_binary(file):
    if file.name == "core" or not file.is_file():
        return False
    with open(file, "rb") as content:
        return content.read(4) == b"\x7fELF"


@cases_where(lambda settings: settings.get("stripped"))
def test_stripped(case, tmp_path):
    """The root that corewise sees holds the system's libraries and stripped copies of the case's
    binaries, but no debug file of either."""
    folder, root = case.folder(), tmp_path / "root"
    for module in report(*arguments(case), cwd=folder)["modules"]:
        if "file" in module and module["path"].startswith("/"):
            file, copy = folder / module["file"], root / module["path"].lstrip("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            if folder in file.parents and is_binary(file):
                subprocess.run(["strip", "-o", copy, file], check=True)
            else:
                shutil.copy(file, copy)
    check_rule(case, report_apart(case, tmp_path, root))
    shutil.rmtree(root)


@cases_where(lambda settings: settings.get("no_binaries"))
def test_without_binaries(case, tmp_path):
    (tmp_path / "root").mkdir()
    analysis = report_apart(case, tmp_path, tmp_path / "root")
    check_rule(case, analysis)
    assert "module-missing" in [warning["code"] for warning in analysis["warnings"]]


def report_apart(case, tmp_path, root):
    """The core comes through standard input, so that no binary lies beside it."""
    (tmp_path / "empty").mkdir()
    shutil.copy(case.folder() / "output", tmp_path / "empty")
    with open(case.folder() / "core", "rb") as core:
        return report("-", *arguments(case)[1:], "--sysroot", root, stdin=core,
                      cwd=tmp_path / "empty")
