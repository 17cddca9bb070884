"""Each CPU's decoder against GNU objdump, over a whole C library. Run with -s for the counts."""

import re
import subprocess

import pytest

import objdump_meaning
from harness.needs import need
from harness.product import COREWISE

# The reader of objdump's text, the library's folder, and describe_code's arguments.
LIBRARIES = [
    ("x86_64", "x86_64-linux-gnu", (62, 8, 0, 0)),
    ("i386", "i686-linux-gnu", (3, 4, 0, 0)),
    ("aarch64", "aarch64-linux-gnu", (183, 8, 0, 0)),
    ("arm", "arm-linux-gnueabi", (40, 4, 0, 0)),
    ("thumb", "arm-linux-gnueabihf", (40, 4, 0, 1)),
    ("riscv64", "riscv64-linux-gnu", (243, 8, 0, 0)),
    ("ppc64", "powerpc64le-linux-gnu", (21, 8, 0, 0)),
    ("s390x", "s390x-linux-gnu", (22, 8, 1, 0)),
]
DESCRIBE = COREWISE.parent / "tests/support/describe_code"
LINE = re.compile(r"^ *([0-9a-f]+):\t([0-9a-f ]+)\t([a-z][^\s]*)[ \t]*(.*)", re.MULTILINE)
LITERAL = re.compile(r"\[pc, #-?\d+\]\t[@;] \(?([0-9a-f]+)")
# What objdump makes of padding, and of the data that lies among ARM's code.
NO_CODE = re.compile(r"^(udf #0$|attn|hlt 0|bl?xns|bfcsel|mr?rc2)|UNDEF|UNPRED|\?\?|\{\}")
COMMENT = re.compile(r"\s+(//|@|;|# ).*")


def listing(cpu, library):
    """Each encoding once, as (address, bytes in hex, mnemonic, operands)."""
    style = ["-Mintel"] if "86" in cpu else []
    text = subprocess.run(["objdump", "-d", "-w", "-j", ".text", *style, library], check=True,
                          stdout=subprocess.PIPE, text=True).stdout
    literals = set(LITERAL.findall(text)) if cpu in ("arm", "thumb") else set()
    data = {f"{int(address, 16) + half:x}" for address in literals for half in (-2, 0, 2)}
    rows = {row[2]: row for row in LINE.finditer(text) if row[1] not in data}
    for address, code, name, operands in map(re.Match.groups, rows.values()):
        units = code.split()
        if (cpu == "thumb" and len(units[0]) == 8) or NO_CODE.search(f"{name} {operands}"):
            continue
        if len(units[0]) > 2:
            units = [bytes.fromhex(unit)[::-1].hex(" ") for unit in units]
        yield address, " ".join(units), name, COMMENT.sub("", operands).strip()


def differences(meaning, size, answer, word):
    if not answer:
        return ["undecoded"]
    our_size, kind, target, written, address, access, *actions = answer.split()
    values = dict(action.split("=") for action in actions)
    mask = 2**(8 * word) - 1
    agreed = {
        "size": int(our_size) == size,
        "kind": kind in meaning.kind,
        "target": int(target) == meaning.target,
        "written": meaning.written is None or int(written) == sum(1 << n for n in meaning.written),
        "address": meaning.address is None or int(address) == meaning.address & mask,
        "access": meaning.access is None or access[1:] == meaning.access,
        "value": all(values.get(str(slot)) ==
                     str(value if isinstance(value, str) else value & mask)
                     for slot, value in meaning.values.items()),
    }
    return [what for what, agrees in agreed.items() if not agrees]


@pytest.mark.parametrize("cpu, folder, arguments", LIBRARIES, ids=[row[0] for row in LIBRARIES])
def test_a_whole_c_library_decodes_as_objdump_reads_it(cpu, folder, arguments):
    library = f"/usr/{folder}/lib/libc.so.6"
    need(library)
    rows = list(listing(cpu, library))
    answers = subprocess.run([DESCRIBE, *map(str, arguments)],
                             input="".join(f"{row[0]} {row[1]}\n" for row in rows), text=True,
                             stdout=subprocess.PIPE, check=True).stdout.splitlines()
    assert len(answers) == len(rows) > 30000
    read = getattr(objdump_meaning, cpu)
    wrong = []
    for (address, code, name, operands), answer in zip(rows, answers):
        meaning, size = read(name, operands), len(code.split())
        # A bcl to the next instruction only reads the PC, and a jump into itself is a trap.
        if 0 < meaning.target - int(address, 16) < size + (name == "bcl"):
            meaning.kind, meaning.target = "other", 0
        if found := differences(meaning, size, answer, arguments[1]):
            wrong.append(f"{','.join(found)} {name} {operands} | {address} {code} | {answer}")
    print(f"{cpu}: {len(rows)} encodings, {len(wrong)} differ")
    assert not wrong[:20]
