"""Every kind of text file gives the clean file's result, however it was saved and in any locale."""

import codecs
import re
import subprocess

import pytest

from harness import ROOT, corewise, environment, need, report, rules_of
from till import core_of

TRACE = (ROOT / "tests/fuzz/inputs/trace/gdb-session").read_text()
RULE = ('format 1\nrule my.till {\n    title "Caf\u00e9 till \U0001f4a5 {found}"\n    confidence high\n'
        '    when {\n        log.text ~ /^ *till (?<found>caf\u00e9 \\d+) jammed$/\n    }\n}\n').replace("/^", "/(?m)^")
LOG = "opening\ntill caf\u00e9 7 jammed\nclosing\n"

SAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "twice through a terminal": lambda text: text.replace("\n", "\r\r\n").encode(),
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian utf-16": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "joined with cat": lambda text: b"".join(line.encode("utf-8-sig") for line in text.splitlines(True)),
    "tabs": lambda text: re.sub("(?m)^    ", "\t", text).encode(),
    "trailing space": lambda text: text.replace("\n", " \t\n").encode(),
    "no last newline": lambda text: text.rstrip("\n").encode(),
}


@pytest.fixture(name="save", params=SAVINGS)
def saver(request, tmp_path):
    def save(name, text):
        (tmp_path / "d\u00e9j\u00e0 vu").mkdir(exist_ok=True)
        (tmp_path / "d\u00e9j\u00e0 vu" / name).write_bytes(SAVINGS[request.param](text))
        return tmp_path / "d\u00e9j\u00e0 vu" / name

    return save


def test_a_rule_file_and_a_log(save):
    rules, log = save("my rules.rules", RULE), save("the log", LOG)
    for inputs in ([core_of("buy"), "--log", log], [log]):
        assert report(*inputs, "--rules", rules)["diagnoses"][0]["title"] == "Caf\u00e9 till \U0001f4a5 caf\u00e9 7"


def test_a_backtrace(save):
    saved, clean = report(save("bt", TRACE)), report("-", input=TRACE)
    assert all(saved[key] == clean[key] for key in ("threads", "facts", "diagnoses", "bucket", "warnings"))


def test_a_list_and_saved_reports(save):
    lines = corewise("bucket", core_of("buy"), core_of("pay"), "--format", "jsonl").stdout
    paths = [save("night one", lines), save("one report", corewise(core_of("share"), "--format", "json").stdout)]
    batch = report("bucket", "@" + str(save("list", "".join(f"{path}\n" for path in paths))))
    assert [bucket["count"] for bucket in batch["buckets"]] == [1, 1, 1]


def test_a_mark_in_the_middle_of_joined_reports():
    first, second = (corewise(core_of(command), "--format", "jsonl").stdout for command in ("buy", "pay"))
    assert len(report("bucket", "-", input=first.encode() + second.encode("utf-8-sig"))["buckets"]) == 2


@pytest.mark.parametrize("log", [LOG.replace(" ", "\u00a0").encode(), LOG.replace("till", "\x1b[1;31mtill\x1b[0m").encode(),
                                 ("\udc00\n" + LOG).encode("utf-16", "surrogatepass")],
                         ids=["from a web page", "coloured", "half a character"])
def test_a_log_as_it_was_copied(log, tmp_path):
    (tmp_path / "my.rules").write_text(RULE)
    assert rules_of(report("-", "--rules", tmp_path / "my.rules", input=log)) == ["my.till"]


@pytest.mark.parametrize("quotes", ["\u201c\u201d", "\u201e\u201c", "\u2018\u2019", '"\u201d'])
def test_curly_quotes_are_named(quotes, tmp_path):
    (tmp_path / "my.rules").write_text(f"format 1\nrule a {{\n    title {quotes[0]}Mine{quotes[1]}\n    when {{ }}\n}}\n")
    message = corewise("rules", "check", tmp_path / "my.rules", status=2).stderr
    assert "my.rules:3" in message and "curly" in message


def test_the_locale_and_the_time_zone_change_nothing(tmp_path):
    """Turkish has a decimal comma, an order of its own, and an I whose small form is not i."""
    need("localedef", "/usr/share/i18n/locales/tr_TR")
    subprocess.run(["localedef", "-i", "tr_TR", "-f", "ISO-8859-9", tmp_path / "tr_TR"], check=True)
    turkish = {"LOCPATH": tmp_path, "LC_ALL": "tr_TR", "LANGUAGE": "tr", "TZ": "TRT-3"}
    assert subprocess.run(["locale", "decimal_point"], env=environment(**turkish), capture_output=True, check=True).stdout == b",\n"

    def outputs(name, env):
        history = ("--db", tmp_path / name, "--run", "one", "--timeout", "99.5")
        commands = [["-"], ["-", "--format", "json"], ["rules", "draft", "-"], ["rules", "list"], [tmp_path / "gone"],
                    ["bucket", "-", core_of("buy"), *history, "--format", "html"]]
        results = [corewise(*command, input=TRACE.replace("credit", "Credit_It"), env=env, status=None) for command in commands]
        return [(result.returncode, result.stdout, result.stderr) for result in results]

    assert outputs("a", turkish) == outputs("b", {"LC_ALL": "C", "TZ": "UTC0"})
