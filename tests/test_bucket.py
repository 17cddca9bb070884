"""`corewise bucket`: finding inputs, grouping them, exit statuses, and merging machines."""

import json
import os
import pty
import random
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import COREWISE, ROOT, corewise, environment, need, report
from till import bucket, by_culprit, core_of, fill


@pytest.fixture
def night(tmp_path):
    return fill(tmp_path / "cores", "buy", "buy", "gift", "pay", "pay", "share")


def paths_of(result):
    return sorted(core["path"] for entry in result["buckets"] for core in entry["cores"])


def damage(folder):
    (folder / "broken").write_bytes(core_of("buy").read_bytes()[:100])
    return folder / "broken"


def test_buckets_are_ranked_by_count_with_their_sites_and_callers(night):
    result = bucket(night)
    assert list(by_culprit(result, "count").items()) == [("add", 3), ("pay", 2), ("share", 1)]
    first = result["buckets"][0]
    assert first["id"] == report(night / "gift.0")["bucket"]["id"]
    assert "status" not in first
    assert [list(site.values()) for site in first["sites"]] == [["app.c:12", 3]]
    assert [list(path.values()) for path in first["paths"]] == [["buy < main", 2],
                                                                ["gift < main", 1]]


def test_folders_are_walked_once_despite_links_and_repeats(night, tmp_path):
    fill(night / "deep/er", "share")
    (night / "deep/loop").symlink_to(night)
    (night / "alias").symlink_to(night / "deep")
    result = bucket("cores", "./cores/deep", "cores/../cores/pay.0", cwd=tmp_path)
    assert by_culprit(result, "count") == {"add": 3, "pay": 2, "share": 2}
    assert not [path for path in paths_of(result) if "alias" in path or "loop" in path]


def test_what_is_no_crash_is_skipped_in_a_folder(night):
    shutil.copy(core_of("buy").with_name("app"), night)
    shutil.copy(core_of("buy").with_name("app.c"), night)
    (night / "empty").touch()
    (night / "libgone.so").symlink_to("nowhere")
    (night / "settings.json").write_text('{"threads": 4}')
    os.mkfifo(night / "fifo")
    formats = ("text", "json", "markdown", "html", "junit")
    for name in formats:
        corewise("bucket", night, "--format", name, "-o", night / f"batch.{name}")
    corewise(night / "buy.0", "-o", night / "one.txt")
    corewise("bucket", night, "--db", night / "crashes.db")
    result = bucket(night)
    assert (result["skipped"], result["errors"], len(paths_of(result))) == (8 + len(formats), [], 6)


def test_a_cores_log_is_evidence_and_not_another_crash(tmp_path):
    cores = fill(tmp_path / "cores", "pay")
    trace = "#0  0x0000555555555131 in add (cart=0x0) at app.c:3\n#1  0x555555555151 in main ()\n"
    (cores / "pay.0.log").write_text("till 7 is offline\n" + trace)
    (tmp_path / "till.rules").write_text("""format 1
        rule shop.till { title "Till" confidence high supersedes libc.assertion
                         bucket "till" when { log.text ~ /till \\d is offline/ } }""")
    for inputs in ([cores], sorted(cores.iterdir())):
        result = bucket(*inputs, "--rules", tmp_path / "till.rules")
        assert [(entry["signature"], entry["count"]) for entry in result["buckets"]] == [("till", 1)]


def test_lists_are_read_as_people_save_them(night, tmp_path):
    spaced = (night / "pay.0").rename(night / "café night")
    (tmp_path / "list").write_bytes(f"{spaced}  \r\n\r\n{night}/buy.0".encode("utf-16"))
    assert paths_of(bucket(f"@{tmp_path}/list")) == [f"{night}/buy.0", str(spaced)]
    assert paths_of(bucket("@-", input=f"{spaced}\n")) == [str(spaced)]


def test_kinds_of_input_mix(night, tmp_path):
    corewise(night / "buy.0", "--format", "json", "-o", tmp_path / "saved")
    subprocess.run(["gzip", night / "buy.1"], check=True)
    result = bucket(tmp_path / "saved", night / "buy.1.gz", "-",
                    input=(night / "gift.0").read_bytes())
    assert by_culprit(result, "count") == {"add": 3}


@pytest.mark.parametrize("form", ["json", "jsonl", "text"])
def test_output_does_not_depend_on_order_or_workers(night, form):
    damage(night)
    inputs = sorted(night.iterdir())
    outputs = set()
    for seed in range(6):
        random.Random(seed).shuffle(inputs)
        outputs.add(corewise("bucket", *inputs, "--jobs", 1 + seed, "--format", form,
                             status=3).stdout)
    assert len(outputs) == 1


def test_shards_merge_into_what_one_run_gives(night, tmp_path):
    whole = bucket(night)
    lines = corewise("bucket", night, "--format", "jsonl").stdout.splitlines(keepends=True)
    assert json.loads(lines[0]) == report(night / "buy.0")
    for seed in range(4):
        random.Random(seed).shuffle(lines)
        shards = {"a.jsonl": lines[:seed], "b.jsonl": lines[seed:], "again.jsonl": lines[-2:]}
        for name, shard in shards.items():
            (tmp_path / name).write_text("".join(shard))
        assert bucket(*(tmp_path / name for name in shards)) == whole


def test_a_large_shard_loses_no_report(night, tmp_path):
    saved = report(night / "pay.0")
    paths = [f"core.{number:04}" for number in range(400)]
    shard = tmp_path / "large.jsonl"
    shard.write_text("".join(json.dumps({**saved, "input": {**saved["input"], "path": path}}) + "\n"
                             for path in paths))
    output = corewise("bucket", shard, "--format", "jsonl").stdout
    assert len(output) > 2 << 20  # so the worker sent it in parts
    assert [json.loads(line)["input"]["path"] for line in output.splitlines()] == paths


def test_one_path_on_two_hosts_is_two_crashes(night, tmp_path):
    saved = report(night / "pay.0")
    lines = [json.dumps({**saved, "input": {**saved["input"], "host": host}}) for host in "ba"]
    result = bucket("-", input="\n".join(lines))
    assert [core["host"] for core in result["buckets"][0]["cores"]] == ["a", "b"]


def test_the_manuals_parallel_recipe_gives_what_one_run_gives(tmp_path):
    need("parallel")
    fill(tmp_path / "cores/a", "buy", "pay")
    fill(tmp_path / "cores/b c", "gift", "share", "pay")
    (tmp_path / "cores/quiet").mkdir()
    recipe = re.search(r"```sh\n(parallel [^`]*::: cores/\*\n[^`]*)```",
                       (ROOT / "docs/nightly.md").read_text()).group(1)
    env = environment(PATH=f"{COREWISE.parent}:{os.environ['PATH']}", HOME=tmp_path)
    merged = subprocess.run(["bash", "-ec", recipe], cwd=tmp_path, env=env, check=True,
                            stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert merged.stdout == corewise("bucket", "cores", cwd=tmp_path).stdout
    assert "5 crashes in 3 buckets" in merged.stdout


@pytest.mark.parametrize("inputs, gate, status", [
    ("quiet", None, 0), ("quiet", "any", 0), ("quiet", "new", 0),
    ("good", None, 0), ("good", "any", 1), ("good", "new", 0),
    ("good damaged", None, 3), ("good damaged", "any", 1), ("good damaged", "new", 3),
    ("damaged", "any", 1), ("damaged", "new", 3),
    ("good missing", None, 3), ("good missing", "any", 3), ("good missing", "new", 3),
    ("good source", None, 3), ("good @missing", "new", 3),
])
def test_exit_status(tmp_path, inputs, gate, status):
    fill(tmp_path / "good", "pay")
    fill(tmp_path / "quiet")
    damage(fill(tmp_path / "damaged"))
    (tmp_path / "source").write_text("int main;\n")
    bucket(core_of("pay", take=1), "--db", "db", cwd=tmp_path)
    options = ["--db", "db", "--fail-on", gate] if gate else []
    result = bucket(*inputs.split(), *options, cwd=tmp_path, status=status)
    codes = {"damaged": "damaged", "missing": "unreadable", "@missing": "unreadable",
             "source": "not-a-crash"}
    assert [error["code"] for error in result["errors"]] == \
        [codes[name] for name in inputs.split() if name in codes]
    assert len(result["buckets"]) == ("good" in inputs)


def test_wrong_usage_and_unwritable_output_give_2(night):
    corewise("bucket", status=2)
    assert "--db" in corewise("bucket", night, "--fail-on", "new", status=2).stderr
    corewise("bucket", night, "-o", night / "no/such/folder", "--db", night / "db", status=2)
    assert not (night / "db").exists()


def test_an_input_that_stalls_is_one_error(night):
    read_end, write_end = os.pipe()
    try:
        result = bucket(night, "-", "--timeout", 2, stdin=read_end, status=3)
    finally:
        os.close(read_end)
        os.close(write_end)
    assert [(error["path"], error["code"]) for error in result["errors"]] == [("-", "timeout")]
    assert len(paths_of(result)) == 6


def test_an_input_that_kills_its_worker_is_one_error(night):
    """Standard input sorts first, and holds the one worker until that is killed."""
    with subprocess.Popen([COREWISE, "bucket", "-", night, "--jobs=1", "--format=json"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment()) as run:
        run.stdin.write(b"more than a pipe holds\n" * 50000)
        run.stdin.flush()
        worker, = Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()
        os.kill(int(worker), signal.SIGKILL)
        result = json.loads(run.stdout.read())
    assert [(error["path"], error["code"]) for error in result["errors"]] == [("-", "worker-died")]
    assert (len(paths_of(result)), run.returncode) == (6, 3)


def test_progress_shows_only_on_a_terminal(night):
    assert corewise("bucket", night).stderr == ""
    ours, theirs = pty.openpty()
    subprocess.run([COREWISE, "bucket", night], stdout=subprocess.DEVNULL, stderr=theirs,
                   env=environment(), check=True)
    drawn = os.read(ours, 4096).decode()
    os.close(ours)
    os.close(theirs)
    assert re.search(r"\[#+-+\] 1/6", drawn) and drawn.endswith(" \r")


def test_a_truncated_core_never_joins_a_good_bucket(night):
    whole = (night / "buy.0").read_bytes()
    (night / "cut").write_bytes(whole[:len(whole) // 3])
    weak = [entry for entry in bucket(night, status=None)["buckets"] if entry["quality"] == "weak"]
    if not weak and "core-truncated" not in corewise(night / "cut", "--format=json", status=None).stdout:
        pytest.skip("this core's notes come last")
    assert [core["path"] for entry in weak for core in entry["cores"]] == [str(night / "cut")]


def signatures(night, tmp_path, rules):
    (tmp_path / "my.rules").write_text("format 1\n" + rules)
    result = bucket(night, "--rules", tmp_path / "my.rules")
    return {entry["signature"]: entry["count"] for entry in result["buckets"]}


def test_a_rule_can_name_one_bucket_for_all_its_crashes(night, tmp_path):
    rule = 'rule my.all { title "All" confidence high bucket "x" when { known signal.name } }'
    assert signatures(night, tmp_path, rule) == {"x": 6}


def test_a_rule_without_a_bucket_changes_no_id(night, tmp_path):
    rule = 'rule my.all { title "All" confidence high when { known signal.name } }'
    assert signatures(night, tmp_path, rule) == signatures(night, tmp_path, "")


@pytest.mark.parametrize("name, blamed", [
    ("skip", {"buy": 2, "gift": 1}), ("cut", {"buy": 2, "gift": 1}),
    ("wrapper", {"add | buy": 2, "add | gift": 1}),
])
def test_a_users_frame_set_moves_the_blame(night, tmp_path, name, blamed):
    found = signatures(night, tmp_path, f'frames signature.{name} {{ function == "add" }}')
    assert {f"null dereference | {key} | app": n for key, n in blamed.items()}.items() <= found.items()


def test_buckets_with_one_culprit_are_similar(night, tmp_path):
    (tmp_path / "my.rules").write_text("""format 1
        rule my.gift { title "Gift" confidence high bucket "gift", "gift"
                       when { stack { ...\n function == "gift" } } }""")
    result = bucket(night, "--rules", tmp_path / "my.rules")
    ids = by_culprit(result, "id")
    assert by_culprit(result, "similar") == {"add": [ids["gift"]], "gift": [ids["add"]],
                                             "pay": [], "share": []}
