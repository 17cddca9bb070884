"""Names, paths and messages stay text, wherever they come from and whichever command prints them."""

import json
import os
import re
import shutil
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from harness import corewise, crash_source, crashed_thread, report
from till import core_of

HOSTILE = ("EVIL<script>x</script><img src=x onerror=y>\x1b[2J\x9b2J\x07\r\u202e\"' a=\"b]]>```|[a](javascript:b)"
           "\n# x\n```\n'); DROP TABLE buckets; -- %s%n\\")
CONTROLS = re.compile("[\0-\t\x0b-\x1f\x7f-\x9f\u202a-\u202e]")
CRASH_FORMATS = ["text", "json", "markdown", "html"]
BATCH_FORMATS = [*CRASH_FORMATS, "jsonl", "junit"]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.scripts = 0
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        assert tag != "img" and not {"a", "onerror"} & dict(attrs).keys()
        assert re.match("#|https?:", dict(attrs).get("href", "#"))
        self.scripts += tag == "script"


def checked(*args, form="text", **options):
    """The output, which has to be harmless in its format. The harness sees that it is valid UTF-8."""
    result = corewise(*args, "--format", form, **options)
    output = result.stdout
    assert not CONTROLS.search(output + result.stderr), args
    assert not re.search("^# x", result.stderr, re.M)
    if form == "json":
        json.loads(output)
    elif form == "jsonl":
        assert all(json.loads(line) for line in output.split("\n")[:-1])
    elif form == "junit":
        assert not any("a" in element.attrib or element.tag == "img" for element in ElementTree.fromstring(output).iter())
    elif form == "html":
        assert Page(output).scripts == (args[0] == "bucket")
    elif form == "markdown":
        prose = re.sub(r"(?ms)^(`{3,})text$.*?^\1`*$", "", output)
        assert not re.search(r"<script|<img|[^\\]\]\(|^# x|^```", prose, re.M)
    else:
        assert not re.search("^# x", output, re.M), args
    return output + result.stderr


def in_every_format(crash, history, *flags):
    outputs = [checked(crash, "--full", "--why", "libc.assertion", *flags, form=form) for form in CRASH_FORMATS]
    outputs += [checked("bucket", crash, "--full", "--db", history, "--run", HOSTILE, *flags, form=form)
                for form in BATCH_FORMATS]
    entry = report("history", "list", "--db", history)["buckets"][0]["id"]
    for command in (["mark", entry, "open", "--note", HOSTILE, "--ticket", f"javascript:{HOSTILE}"], ["list"],
                    ["show", entry, "--full"]):
        outputs += [checked("history", *command, "--db", history, form=form) for form in ("text", "json")]
    outputs += [checked("bucket", crash, "--db", history, *flags, form=form) for form in BATCH_FORMATS]
    checked("history", "rebucket", "--db", history, "--disable", "libc.assertion")
    assert all("EVIL" in output for output in outputs)


def spoilt(value, key=""):
    """With something hostile after every text that may be any text."""
    if isinstance(value, dict):
        return {(name + HOSTILE if key == "args" else name): spoilt(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [spoilt(item, key) for item in value]
    return value + HOSTILE if isinstance(value, str) and not value.startswith("0x") else value


@pytest.mark.parametrize("keeps_signal", [True, False])
def test_every_text_of_a_saved_report(keeps_signal, tmp_path):
    clean = report(core_of("pay"), "--full", "--show-data")
    clean["threads"].append({**clean["threads"][0], "crashed": False, "tid": 2, "blocked_in": "futex", "waits_for": "lock"})
    clean["warnings"].append({"code": "module-missing", "message": "gone"})
    clean["modules"][0]["package"] = "deb"
    saved = spoilt(clean)
    if keeps_signal:
        saved["facts"]["signal.name"] = "SIGABRT"
    (tmp_path / "saved").write_text(json.dumps(saved))
    in_every_format(tmp_path / "saved", tmp_path / "db", "--show-data")
    checked("rules", "draft", tmp_path / "saved")


PROGRAM = r"""
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
void __assert_fail(const char *, const char *, unsigned, const char *);
#line 1 "EVIL<img src=x>\033[2J\377.c"
int EVILxxxxxxxxxxxxxxxx(const char *text) { __assert_fail(text, text, 1, text); return 0; }
int main(void)
{
    char *text = calloc(1, 1000);
    fread(text, 1, 999, stdin);
    prctl(PR_SET_NAME, "EVIL<img>\033[2J\377");
    return EVILxxxxxxxxxxxxxxxx(text);
}
"""


def test_every_text_of_a_core_and_its_binary(tmp_path):
    raw = HOSTILE.replace("\x07", "").encode() + b"\xff\xc0"
    octal = "".join(f"\\{byte:03o}" for byte in raw)
    folder = crash_source(PROGRAM, name="hostile", run=f"printf '{octal.replace(chr(37), '')}' >text\nexec 0<text\n./app")
    name = os.fsdecode(raw.replace(b"/", b"|"))
    there = tmp_path / name
    there.mkdir()
    core = there / name
    core.write_bytes((folder / "core").read_bytes().replace(f"{folder}/app".encode(), f"{folder}/\n\x1b".encode() + b"\xff"))
    (there / "app").write_bytes((folder / "app").read_bytes().replace(b"x" * 16, b"<img>\x1b[2J\xc2\x9b\n# x\xff"))
    exe = ("--exe", there / "app")
    in_every_format(core, tmp_path / "db", "--show-data", *exe)

    pcs = [frame["pc"] for frame in crashed_thread(report(core, *exe))["frames"]]
    for form in ("text", "json"):
        assert "EVIL" in checked("addr", core, *pcs, *exe, form=form)
    (tmp_path / "draft.rules").write_text(checked("rules", "draft", core, *exe))
    checked("rules", "check", tmp_path / "draft.rules")
    checked("collect", core, *exe, "-o", there / "out")
    json.loads((there / "out/manifest.json").read_text())
    for missing in ([there / "gone"], [core, "--log", there / "gone"],
                    [core, "-o", there / "gone/out"], ["bucket", core, "--db", there / "gone/db"], [core, f"--{name}"]):
        assert "EVIL" in checked(*missing, status=None)


@pytest.mark.parametrize("name", ["\x1b[2J", "\x9b2J", "\u202e", "a\nshell id", "a\\"])
def test_a_gdb_script_holds_no_control_character(name, tmp_path):
    core = core_of("buy")
    (tmp_path / name).mkdir()
    exe = shutil.copy(core.parent / "app", tmp_path / name / name)
    script = checked("gdb", core, "--exe", exe, "--print")
    assert "gdb cannot be given" in script and not re.search(r"^shell|\\$", script, re.M)


def test_a_rule_files_text(tmp_path):
    text = "".join(f"\\x{byte:02x}" for byte in HOSTILE.encode())
    rules = tmp_path / "\x1b[2J.rules"
    rules.write_text(f'format 1\n# \x1b[2J\nrule my.own {{ title "{text}" explain "{text}" advise "{text}" owner "{text}"\n'
                     f'link "javascript:{text}" bucket "{text}" confidence high when {{ signal.name == SIGABRT }} }}\n')
    in_every_format(core_of("pay"), tmp_path / "db", "--rules", rules)
    for form in ("text", "json", "markdown"):
        assert "EVIL" in checked("rules", "list", "--rules", rules, form=form)
    assert "\x1b" not in corewise("rules", "show", "my.own", "--rules", rules).stdout
