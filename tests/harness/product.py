"""Runs corewise as a user would, and reads its JSON."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COREWISE = Path(os.environ.get("COREWISE", ROOT / "build/corewise")).resolve()
WORK = Path(os.environ.get("COREWISE_TEST_WORK", COREWISE.parent / "test-work")).resolve()


def environment(**extra):
    """The tests' environment, without the settings of whoever runs them."""
    env = {k: v for k, v in os.environ.items() if k not in (
        "DEBUGINFOD_URLS", "NO_COLOR", "GITHUB_RUN_ID", "CI_PIPELINE_ID", "BUILDKITE_BUILD_ID", "BUILD_TAG")}
    return {**env, "XDG_CONFIG_HOME": "/nonexistent", "XDG_CACHE_HOME": str(WORK / "cache"),
            **{k: str(v) for k, v in extra.items()}}


def corewise(*args, status=0, input=None, env=None, **popen):
    """Runs it and checks its exit status, unless that is None. `input` is text or bytes; `env`
    adds variables. Output must be valid UTF-8, and comes back as text."""
    data = input.encode() if isinstance(input, str) else input
    if data is None:
        popen.setdefault("stdin", subprocess.DEVNULL)
    popen.setdefault("stdout", subprocess.PIPE)
    result = subprocess.run([COREWISE, *map(str, args)], input=data, stderr=subprocess.PIPE,
                            env=environment(**(env or {})), timeout=300, check=False, **popen)
    result.stdout, result.stderr = (result.stdout or b"").decode(), result.stderr.decode()
    assert "Sanitizer:" not in result.stderr or "corewise" not in result.stderr, result.stderr
    assert "worker died" not in result.stderr or status == 3, result.stderr
    assert status is None or result.returncode == status, \
        f"status {result.returncode}, not {status}:\n{result.stderr}\n{result.stdout[:2000]}"
    return result


def report(*args, **options):
    """The parsed output of `corewise ARGS --format json`."""
    return json.loads(corewise(*args, "--format", "json", **options).stdout)


def rules_of(analysis):
    return [diagnosis["rule"] for diagnosis in analysis["diagnoses"]]


def crashed_thread(analysis):
    return next(thread for thread in analysis["threads"] if thread["crashed"])


def names(analysis):
    """The crashed thread's functions from its fault frame outwards; "?" for a nameless one."""
    thread = crashed_thread(analysis)
    return [frame.get("function") or "?" for frame in thread["frames"][thread["fault_frame"]:]]
