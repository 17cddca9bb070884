"""In Markdown, users' text stays text. GitHub's own renderer is the judge."""

import html
import json
import re
import subprocess

import pytest
from harness import corewise, need, report
from till import core_of


def rendered(markdown):
    need("cmark-gfm")
    extensions = [word for name in ("autolink", "table", "strikethrough", "tasklist")
                  for word in ("-e", name)]
    return subprocess.run(["cmark-gfm", "--unsafe", *extensions], input=markdown, text=True,
                          capture_output=True, check=True).stdout


def page_for(name):
    saved = report(core_of("buy"))
    saved["facts"]["process.name"] = saved["input"]["path"] = name
    return "".join(rendered(corewise(*command, "-", "--format", "markdown",
                                     input=json.dumps(saved)).stdout)
                   for command in ([], ["bucket"]))


@pytest.mark.parametrize("name", [
    "- 1. app", "+ app", "12) app", "1. app", "---", "===", "      app", "> app", "# app",
    "https://evil.example/a", "see ftp://evil.example", "www.evil.example", "me@evil.example",
    "mailto:me@evil.example", "[a](b) ![c](d) <i>", "~~a~~ *b* `c` | d"])
def test_a_name_is_shown_as_it_is_and_makes_no_markup(name):
    page = page_for(name)
    assert re.findall(r"<(\w+)", page) == re.findall(r"<(\w+)", page_for("plain"))
    assert name in html.unescape(re.sub(r"<[^>]*>", "", page))
