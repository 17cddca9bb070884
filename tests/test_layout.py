"""The tree keeps to docs/architecture.md, and the manual keeps up with the product."""

import re
import subprocess

import pytest

from harness import COREWISE, ROOT, corewise, environment

ANALYZER = ROOT / "analyzer"
SOURCES = sorted(ANALYZER.rglob("*.[ch]"))


def layers():
    """{folder: what it may include}, from the table in docs/architecture.md."""
    rows = re.findall(r"^\| `(\w+)/` \|[^|]*\|([^|]*)\|", (ROOT / "docs/architecture.md").read_text(), re.M)
    return {name: {name, "base", *re.findall(r"[\w/.]+", allowed)} for name, allowed in rows
            if (ANALYZER / name).is_dir()}


def test_includes_follow_the_table():
    allowed = layers()
    assert set(allowed) == {folder.name for folder in ANALYZER.iterdir() if folder.is_dir()}
    for source in SOURCES:
        may = allowed[source.relative_to(ANALYZER).parts[0]]
        for header in re.findall(r'^#include "(.*)"', source.read_text(), re.M):
            assert {header, header.split("/")[0], "all"} & may, f"{source} includes {header}"
            assert not header.startswith("cli/") or "cli" in may, f"{source} includes {header}"


def test_no_c_file_names_a_rule_or_knows_about_pin():
    rules = re.findall(r"^rule (\S+)", "".join(file.read_text() for file in ROOT.glob("signatures/*.rules")), re.M)
    assert len(rules) > 40
    for source in SOURCES:
        text = re.sub(r"/\*.*?\*/", "", source.read_text(), flags=re.S)
        assert not [word for word in (*(f'"{rule}"' for rule in rules), "CCTLib", "libunwind-dynamic") if word in text], source


def test_every_file_is_in_the_makefile():
    listed = set((ROOT / "Makefile.am").read_text().split())
    files = [*SOURCES, *ROOT.glob("signatures/*.rules"), *ROOT.glob("docs/*.md"),
             *(file.with_suffix("") for file in [*ROOT.glob("tests/unit/test_*.c"), *ROOT.glob("tests/fuzz/*.c")])]
    assert {str(file.relative_to(ROOT)) for file in files} <= listed


def test_limits_are_all_in_one_header():
    for source in SOURCES:
        assert source.name == "limits.h" or "#define LIMIT_" not in source.read_text(), source


def test_generated_pages_are_current(tmp_path):
    subprocess.run(["sh", ROOT / "docs/generate.sh", COREWISE, tmp_path], check=True, env=environment())
    for name in ("diagnoses.md", "facts.md", "limits.md"):
        assert (tmp_path / name).read_text() == (ROOT / "docs" / name).read_text(), "run make docs"


@pytest.mark.parametrize("page", ["docs/corewise.1", "docs/command-line.md"])
def test_reference_has_every_command_and_flag(page):
    text = (ROOT / page).read_text().replace("\\-", "-")
    commands = re.findall(r"^  ([a-z]+)  ", corewise("--help").stdout, re.M)
    assert len(commands) == 9
    for command in commands:
        assert command in text
        for flag in re.findall(r"^  (?:-., )?(--[a-z-]+)", corewise(command, "--help").stdout, re.M):
            assert flag in text


def test_links_in_the_manual_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\((?!https?:)([\w./-]+)(?:#[^)]*)?\)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
