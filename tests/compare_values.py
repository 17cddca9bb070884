#!/usr/bin/env python3
"""compare_values.py COREWISE CORE...: the crashed thread's variables, by `print` and by gdb."""

import collections
import json
import subprocess
import sys

FRAMES = 8
# Runs in gdb. Each number or pointer in a variable, down to three levels, by its expression.
LEAVES = f"""
import gdb, json
def leaves(name, value, depth):
    kind = value.type.strip_typedefs()
    if kind.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION):
        for field in kind.fields()[:12] if depth < 3 else []:
            is_own = not field.is_base_class and not field.artificial
            if field.name and hasattr(field, 'bitpos') and is_own:
                yield from leaves(name + '.' + field.name, value[field], depth + 1)
    elif kind.code == gdb.TYPE_CODE_ARRAY:
        if kind.sizeof: yield from leaves(name + '[0]', value[0], depth + 1)
    elif value.is_optimized_out: return
    elif kind.code == gdb.TYPE_CODE_PTR: yield name, hex(int(value))
    elif kind.code == gdb.TYPE_CODE_FLT: yield name, str(value)
    elif kind.code == gdb.TYPE_CODE_BOOL: yield name, str(value)
    elif kind.code in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR): yield name, str(int(value))
frame, found = gdb.newest_frame(), []
while frame and len(found) < {FRAMES}:
    values, seen = {{}}, set()
    try: block = frame.block()
    except RuntimeError: block = None
    while block:
        for symbol in block:
            if (symbol.is_variable or symbol.is_argument) and symbol.name not in seen:
                seen.add(symbol.name)
                try:
                    values.update(leaves(symbol.name, symbol.value(frame), 0))
                except gdb.error: pass
        block = None if block.function else block.superblock
    if values and not gdb.solib_name(frame.pc()) and frame.type() != gdb.TAILCALL_FRAME:
        found.append((hex(frame.pc()), frame.find_sal().line, values))
    frame = frame.older()
print('FOUND', json.dumps(found))
"""


def run_json(*command):
    return json.loads(
        subprocess.run([*command, "--format", "json"], capture_output=True, check=False).stdout
    )


def is_same(ours, theirs):
    ours = ours.split(" ")[0]
    return ours == theirs or "nan" in ours and "nan" in theirs


def compare(corewise, core):
    """Yields a verdict and a description for each value that gdb has."""
    report = run_json(corewise, core)
    thread = next(thread for thread in report["threads"] if thread["crashed"])
    debugger = subprocess.run(
        [
            "gdb",
            "-nx",
            "-batch",
            "-iex",
            "set auto-load off",
            "-ex",
            f"python exec({LEAVES!r})",
            report["process"]["executable"],
            core,
        ],
        capture_output=True,
        text=True,
        check=False,
    )
    number = -1
    for pc, line, theirs in json.loads(debugger.stdout.partition("FOUND ")[2] or "[]"):
        number = next(
            (
                n
                for n, frame in enumerate(thread["frames"][:64])
                if n > number and (frame.get("pc"), frame.get("line")) == (pc, line)
            ),
            None,
        )
        if number is None:
            return
        names = [name for name in theirs if "@" not in name and "#" not in name]
        for value in (
            run_json(corewise, "print", core, "--frame", str(number), *names)["values"]
            if names
            else []
        ):
            name, ours = value["expression"], value["value"]
            verdict = (
                "missing"
                if not ours or ours[0] == "<"
                else "same"
                if is_same(ours, theirs[name])
                else "differs"
            )
            yield (
                verdict,
                f"{core} frame {number}: {name} is {theirs[name]} "
                f"in gdb, and here {ours or value['error']}",
            )


if __name__ == "__main__":
    tally = collections.Counter()
    for path in sys.argv[2:]:
        for outcome, description in compare(sys.argv[1], path):
            tally[outcome] += 1
            if outcome != "same":
                print(outcome, description)
    print(dict(tally))
    sys.exit(1 if tally["differs"] or not tally["same"] else 0)
