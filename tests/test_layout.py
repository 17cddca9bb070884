"""The tree keeps to docs/architecture.md, and the manual keeps up with the product."""

import graphlib
import re
import subprocess

import pytest

from harness import COREWISE, ROOT, corewise, environment

ANALYZER = ROOT / "analyzer"
SOURCES = sorted(ANALYZER.rglob("*.[ch]"))


def layers():
    """{folder: the folders that it may include}, from the table in docs/architecture.md."""
    rows = re.findall(r"^\| `([\w/*]+)/` \|[^|]*\|([^|]*)\|$", (ROOT / "docs/architecture.md").read_text(), re.M)
    listed = {str(folder.relative_to(ANALYZER)): set(re.findall(r"`([\w/]+)`", allowed))
              for pattern, allowed in rows for folder in ANALYZER.glob(pattern) if folder.is_dir()}
    return {name: {name, name.split("/")[0], *allowed, *listed[name.split("/")[0]],
                   *(() if name == "base" else ("base", "model", "arch"))}
            for name, allowed in listed.items()}


def test_includes_follow_the_table():
    allowed = layers()
    stray = [f"{source.relative_to(ANALYZER)} includes {header}" for source in SOURCES
             for header in re.findall(r'^#include "(.*)"', source.read_text(), re.M)
             if header.rpartition("/")[0] not in allowed[str(source.parent.relative_to(ANALYZER))]]
    assert not stray, "\n".join(stray)


def test_the_table_has_no_circle():
    """So calls go one way too, since a call needs its header."""
    graph = {}
    for name, allowed in layers().items():
        graph.setdefault(name.split("/")[0], set()).update(other.split("/")[0] for other in allowed)
    shared = {"model", "arch"}
    order = graphlib.TopologicalSorter({name: used - {name} - (shared if name in shared else set())
                                        for name, used in graph.items()})
    assert set(order.static_order()) == set(graph)


def code_of(source):
    return re.sub(r"/\*.*?\*/", "", source.read_text(), flags=re.S)


@pytest.mark.parametrize("folder, words", [
    ("unwind", "go|goroutine|golang|java|jvm|hotspot|python|ruby|rust|v8|node"),
    ("facts", "glibc|musl|jemalloc|tcmalloc|tcache|go|golang|java|jvm|python|ruby|rust|cxx|v8")])
def test_runtimes_are_named_only_in_their_own_folders(folder, words):
    for source in (ANALYZER / folder).rglob("*.[ch]"):
        assert not re.findall(rf"(?<![a-z])(?:{words})(?![a-z])", code_of(source), re.I), source


def test_only_arch_and_code_decode_instructions():
    for source in SOURCES:
        if source.relative_to(ANALYZER).parts[0] not in ("arch", "code"):
            assert not re.search(r"\b(instruction|effects)_decode\(", code_of(source)), source


def test_no_tag_is_defined_by_two_headers():
    tags = [tag for source in SOURCES if source.suffix == ".h"
            for tag in re.findall(r"^(?:struct|enum) (\w+) \{", source.read_text(), re.M)]
    assert {tag for tag in tags if tags.count(tag) > 1} == set()


def test_no_c_file_names_a_rule_or_knows_about_pin():
    rules = re.findall(r"^rule (\S+)", "".join(file.read_text() for file in ROOT.glob("signatures/*.rules")), re.M)
    assert len(rules) > 40
    for source in SOURCES:
        text = code_of(source)
        assert not [word for word in (*(f'"{rule}"' for rule in rules), "CCTLib", "libunwind-dynamic") if word in text], source


def test_every_file_is_in_the_makefile():
    listed = {*(ROOT / "Makefile.am").read_text().split(), *(ANALYZER / "sources.am").read_text().split()}
    files = [*SOURCES, *ROOT.glob("signatures/*.rules"), *ROOT.glob("docs/*.md"),
             *(file.with_suffix("") for file in [*ROOT.glob("tests/unit/test_*.c"), *ROOT.glob("tests/fuzz/*.c")])]
    assert {str(file.relative_to(ROOT)) for file in files} <= listed


def test_whatever_stops_at_a_limit_names_one_from_the_header():
    """So no bound that cuts a result short hides under another name. test_limits.py goes past each."""
    defined = set(re.findall(r"^#define (LIMIT_\w+)", (ANALYZER / "base/limits.h").read_text(), re.M))
    stops = 0
    for source in SOURCES:
        code = code_of(source)
        assert set(re.findall(r"\bLIMIT_\w+", code)) <= defined, source
        assert source.name == "limits.h" or not re.search(r"define LIMIT_|LIMIT_\w+ =[^=]", code), source
        for call in re.findall(r'\w+\([^;(),]+,\s*(?:ERROR_LIMIT|"limit"),.*?\);$', code, re.S | re.M):
            assert re.search(r'\(LIMIT_\w+|\(%s\)"', call), f"{source}: {call}"
            stops += 1
    assert stops > 20


def test_generated_pages_are_current(tmp_path):
    subprocess.run(["sh", ROOT / "docs/generate.sh", COREWISE, tmp_path], check=True, env=environment())
    for name in ("diagnoses.md", "facts.md", "limits.md"):
        assert (tmp_path / name).read_text() == (ROOT / "docs" / name).read_text(), "run make docs"


@pytest.mark.parametrize("page", ["docs/corewise.1", "docs/command-line.md"])
def test_reference_has_every_command_and_flag(page):
    text = (ROOT / page).read_text().replace("\\-", "-")
    commands = re.findall(r"^  ([a-z]+)  ", corewise("--help").stdout, re.M)
    assert len(commands) == 13
    for command in commands:
        assert command in text
        for flag in re.findall(r"^  (?:-., )?(--[a-z-]+)", corewise(command, "--help").stdout, re.M):
            assert flag in text


def test_links_in_the_manual_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\((?!https?:)([\w./-]+)(?:#[^)]*)?\)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
