"""Cores of scripts, beside the tool that each language has for them."""

import shutil
import subprocess
from pathlib import Path

from bench import ROOT, Bench, Command, check, print_table
from peers import TARGET_HEADING, target_row

GOROUTINES = 100000
RECIPES = {
    "python": "cc -g -w -shared -fPIC -o native.so native.c; /usr/bin/python3 -S shop.py callback",
    "go": "CGO_ENABLED=0 go build -o app app.go; GOTRACEBACK=crash ./app channel",
    "goroutines": (
        f"CGO_ENABLED=0 go build -o app app.go; GOTRACEBACK=crash ./app many {GOROUTINES}"
    ),
    "java": (
        "cc -g -w -shared -fPIC -DJAVA -o native.so native.c; javac Shop.java; "
        "java -Xmx64m Shop 20000"
    ),
}


def core_of(bench: Bench, name: str, function: str) -> Path:
    def make(folder: Path) -> None:
        shutil.copytree(ROOT / "tests/scripts", folder, dirs_exist_ok=True)
        (folder / "commands").write_text("goroutines -t\nexit\n")
        subprocess.run(
            ["bash", "-c", f"ulimit -c unlimited; {RECIPES[name]}; mv core* core; :"],
            cwd=folder,
            check=True,
            capture_output=True,
        )

    core = bench.made(f"script-{name}", make) / "core"
    answer = bench.answer(core)
    check(
        any(
            frame.get("function") == function
            for stack in answer["threads"] + answer.get("tasks", [])
            for frame in stack["frames"]
        ),
        f"{name} lacks {function}",
    )
    return core


def delve(core: Path) -> Command:
    return [
        "dlv",
        "core",
        core.with_name("app"),
        core,
        "--allow-non-terminal-interactive",
        "--init",
        core.with_name("commands"),
    ]


def scripts(bench: Bench) -> None:
    rows = []
    for name, function, tool, command, target in [
        ("python", "größe", "pystack", lambda core: ["pystack", "core", "--native-all", core], 5),
        ("go", "main.collect", "dlv", delve, 5),
        ("goroutines", "main.worker", "dlv", delve, 5),
        (
            "java",
            "Shop.main",
            "jhsdb",
            lambda core: [
                "jhsdb",
                "jstack",
                "--mixed",
                "--core",
                core,
                "--exe",
                Path(shutil.which("java")).resolve(),
            ],
            20,
        ),
    ]:
        if not shutil.which(tool):
            rows.append([name, "", tool, "not installed", "", "", "", ""])
            continue
        core = core_of(bench, name, function)
        timings = bench.time([bench.corewise, core], command(core))
        rows.append(
            target_row(
                bench,
                f"{name}, in {timings[0].megabytes:.0f} MB",
                tool,
                timings,
                target,
                2 * target,
            )
        )
        bench.verdict(f"memory {name}", timings[0].megabytes < 200)
    print_table("Scripts", TARGET_HEADING, rows)
