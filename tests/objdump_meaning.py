"""What GNU objdump's text for an instruction says that it does, one reader a CPU."""

import functools
import re
from dataclasses import dataclass, field


@functools.cache
def held(slot):
    """What each register is taken to hold, as in support/describe_code.c."""
    return (slot + 1) * 0x9E3779B97F4A7C15 % 2**64


def extend(value, size, signed=False):
    value %= 2**(8 * size)
    return value - 2**(8 * size) if signed and value >> (8 * size - 1) else value


@dataclass
class Meaning:
    kind: str = "other"
    target: int = 0
    written: set = field(default_factory=set)  # None where the text does not show them all
    address: int = None
    access: str = None  # "r", "w" or "rw"; "" for none; None where the text does not say
    values: dict = field(default_factory=dict)  # by slot: a number, or "@SIZE" for a load


def flow(kind, operands, written=()):
    direct = re.search(r"([0-9a-f]+) <", operands)
    return Meaning(kind, int(direct[1], 16) if direct else 0, set(written))


def loaded(size, signed, word=8):
    return "@0" if size == word else f"@{-size if signed else size}"


A64_WRITES_NOTHING = re.compile(r"cmp|cmn|tst|ccm[pn]|msr|dc|ic|prfu?m|st(?!l?x)")
A64_ACCESS = re.compile(r"\[(\w+)(?:, ([^],]+))?(?:, ([^]]+))?\](!|, .*)?")
SIZES = {"b": 1, "h": 2, "w": 4, "x": 8}


def a64_slot(name):
    if name in ("sp", "wsp"):
        return 31
    return int(name[1:]) if name[:1] in ("w", "x") and name[1:].isdigit() else None


def a64_term(name, change=None):
    if name[0] == "#":
        value = int(name[1:], 0)
    else:
        value = 0 if name[1:] == "zr" else extend(held(a64_slot(name)), SIZES.get(name[0], 8))
    how, _, amount = (change or "lsl").partition(" #")
    if how[1:3] == "xt":
        value = extend(value, SIZES[how[3]], how[0] == "s")
    return value << int(amount or 0)


def aarch64(name, text):
    if re.fullmatch(r"bl?r?|ret|b\..*|[ct]bn?z", name):
        kind = {"b": "jump", "br": "jump", "bl": "call", "blr": "call", "ret": "return"}
        return flow(kind.get(name, "branch"), text, [30] if name[:2] == "bl" else [])
    if name == "svc":
        return Meaning("syscall", written={0})
    parts = text.split(", ")
    first = a64_slot(parts[0])
    meaning = Meaning(written=set() if A64_WRITES_NOTHING.match(name) else {first})
    access = A64_ACCESS.search(text) if name[:2] != "pr" and "." not in parts[-1] else None
    if access and a64_slot(access[1]) is not None:
        if name[:2] == "ld" and (name[2:] in ("p", "psw", "xp", "axp")):
            meaning.written.add(a64_slot(parts[1]))
        if access[4]:
            meaning.written.add(a64_slot(access[1]))
        if re.match(r"swp|ld(add|clr|eor|set)", name):
            meaning.written = {a64_slot(parts[1])}
        if re.fullmatch(r"st2?z?2?g|ldg", name) or "{z" in text:  # tags and lanes
            meaning.written.discard(None)
            return meaning
        meaning.access = "rw" if re.match(r"cas|swp|ld(add|clr|eor|set)", name) else \
            "r" if name[:2] == "ld" else "w"
        meaning.address = a64_term(access[1]) + a64_term(access[2] or "#0", access[3])
        load = re.fullmatch(r"ld(?:u?r|p|ar|a?xr)(s?)([bhw]?)", name)
        if load and first is not None and not (load[1] and text[0] == "w"):
            meaning.values[first] = loaded(SIZES[load[2] or text[0]], load[1])
    elif first is not None and not re.search(r"[al]sr|\b[vz]\d", text):
        value = a64_value(name, parts)
        if value is not None:
            meaning.values[first] = extend(value, SIZES.get(text[0], 8))
    meaning.written.discard(None)
    return meaning


def a64_value(name, parts):
    if name in ("adr", "adrp"):
        return int(parts[1].split()[0], 16)
    if name == "mov":
        return a64_term(parts[1])
    if name in ("add", "adds", "sub", "subs"):
        return a64_term(parts[1]) + a64_term(*parts[2:]) * (1 if name[0] == "a" else -1)
    if name == "neg":
        return -a64_term(*parts[1:])
    if name == "lsl" and parts[2][0] == "#":
        return a64_term(parts[1], "lsl " + parts[2])
    if name == "sxtw":
        return a64_term(parts[1], name)
    if name[1:] == "bfiz" and parts[3] == "#32":
        return a64_term(parts[1], f"{name[0]}xtw {parts[2]}")
    if name in ("mul", "madd", "smull", "umull", "smaddl", "umaddl"):
        how = name[0] + "xtw" if name[0] != "m" else None
        return a64_term(parts[1], how) * a64_term(parts[2], how) + a64_term((parts + ["#0"])[3])
    return None


ARM_SLOTS = {f"r{n}": n for n in range(10)} | {
    "sl": 10, "fp": 11, "ip": 12, "sp": 13, "lr": 14, "pc": 15}
CONDITION = "(eq|ne|cs|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?"
ARM_FLOW = re.compile(f"(bl?x?|cbn?z|tb[bh]|svc){CONDITION}")
ARM_LIST = re.compile(f"(push|pop|ldm|stm)(ia|ib|da|db|fd)?{CONDITION}")
ARM_SINGLE = re.compile(f"(ldr|str|vldr|vstr)(ex)?(s?)([bhd]?){CONDITION}")
ARM_SUM = re.compile(f"(add|sub|rsb|mov|mvn|lsl|neg|mul|mla|[su]xt[bh])[sw]?{CONDITION}")


def arm_term(name, shift="lsl #0"):
    sign = -1 if name[0] == "-" else 1
    value = int(name[1:], 0) if name[0] == "#" else held(ARM_SLOTS[name.lstrip("-")])
    return sign * value << int(shift[5:])


def arm(name, text):
    name = name.split(".")[0]
    parts = text.split(", ")
    first = ARM_SLOTS.get(parts[0].rstrip("!"))
    if jump := re.fullmatch(f"(b){CONDITION}", name) or ARM_FLOW.fullmatch(name):
        if jump[1] == "svc":
            return Meaning("syscall", written={0})
        if jump[1][:2] == "bl":
            return flow("call", text, [14])
        # A Thumb jump does not itself show that an IT block makes it conditional.
        kind = "jump|branch" if jump[2] else "branch" if name[0] == "c" else "jump"
        return flow("return" if text == "lr" else kind, text)
    meaning = Meaning(written={first})
    plain = "pc" not in parts[1:] and not re.search(r"[al]sr|ror|rrx|lsl [^#]|\[pc", text)
    if many := ARM_LIST.fullmatch(name):
        listed = {ARM_SLOTS[part] for part in re.search("{(.*)}", text)[1].split(", ")}
        base, loads = 13 if name[0] == "p" else first, many[1] in ("pop", "ldm")
        size, order = 4 * len(listed), "db" if many[1] == "push" else many[2]
        if order == "fd":
            order = "ia" if loads else "db"
        meaning.written = listed if loads else set()
        meaning.written.add(base if name[0] == "p" or "!" in text else None)
        meaning.access = "r" if loads else "w"
        meaning.address = held(base) + {"db": -size, "ib": 4, "da": 4 - size}.get(order, 0)
    elif single := ARM_SINGLE.fullmatch(name):
        access, loads = A64_ACCESS.search(text), "ld" in single[1]
        meaning.access = "r" if loads else "w"
        meaning.written = {first if loads or single[2] else None,
                           ARM_SLOTS[access[1]] if access[4] else None}
        if loads and single[4] == "d":
            meaning.written.add(ARM_SLOTS.get(parts[1], first + 1))
        if plain and not (access[2] or "").startswith("-"):
            meaning.address = arm_term(access[2] or "#0", access[3] or "lsl #0")
            meaning.address += arm_term(access[1])
            if single[1] == "ldr" and first != 15:
                meaning.values[first] = loaded(SIZES.get(single[4], 4), single[3], 4)
    elif re.match(r"cm[pn]|tst|teq|pl[di]|mcr|vmsr", name):
        meaning.written = set()
    elif re.match(r"[su]m(ul|la|aa)l(s|eq|ne|cs|cc|mi|pl|hi|ls|ge|lt|gt|le)?$", name) or \
            name[:4] == "vmov" and first is not None:
        meaning.written.add(ARM_SLOTS.get(parts[1]))
    elif name[:3] == "mrc":
        meaning.written = {ARM_SLOTS.get(parts[2])}
    elif re.match(r"vpush|vpop|[vf](ld|st)|ldc|stc|[lm]\w*r?c$|[ls]fm|(ld|st)f|nop", name):
        meaning.written = None
    elif (operation := ARM_SUM.fullmatch(name)) and plain and first != 15:
        meaning.values = arm_values(operation[1], first, parts)
    if meaning.written and 15 in meaning.written:
        returns = name[:3] == "pop" or "sp" in text or text == "pc, lr"
        meaning.kind = "return" if returns else "jump|branch"
    meaning.written = meaning.written and meaning.written - {None, 15}
    return meaning


def arm_values(operation, first, parts):
    shift = parts.pop() if parts[-1].startswith("lsl") else "lsl #0"
    last, before = arm_term(parts[-1], shift), arm_term(parts[-2])
    if operation == "lsl":
        return {first: before << last} if parts[-1][0] == "#" else {}
    if operation[1:3] == "xt":
        return {first: extend(last, SIZES[operation[3]], operation[0] == "s")}
    if operation == "mla":
        return {first: arm_term(parts[1]) * before + last}
    if operation == "rsb" and shift != "lsl #0" and parts[-1] != parts[-2]:
        return {}
    return {first: {"add": before + last, "sub": before - last, "rsb": last - before, "mov": last,
                    "mvn": ~last, "neg": -last, "mul": before * last}[operation]}


thumb = arm


RISCV_SLOTS = {name: slot for slot, name in enumerate(
    "zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 "
    "t3 t4 t5 t6".split())}


def riscv_term(name):
    if name in RISCV_SLOTS:
        return 0 if name == "zero" else held(RISCV_SLOTS[name])
    return int(name or "0", 0)


def riscv64(name, text):
    parts = text.split(",")
    first = RISCV_SLOTS.get(parts[0]) or None
    if name in ("jal", "jalr"):
        link = first if len(parts) > 1 else 1
        return flow("call" if link == 1 else "jump", text, [link])
    if name in ("j", "jr", "ret") or name[0] == "b":
        return flow({"j": "jump", "jr": "jump", "ret": "return"}.get(name, "branch"), text)
    if name == "ecall":
        return Meaning("syscall", written={10})
    writes_none = re.fullmatch(r"s[bhwd]", name) or name[:2] == "fs" and len(parts) == 1
    meaning = Meaning(written=set() if writes_none or first is None else {first})
    operation = re.fullmatch(r"(add|sub|neg|mv|li|lui|sll|mul|sext\.)i?(w?)", name)
    if access := re.fullmatch(r"(.*)\((\w+)\)", parts[-1]):
        meaning.address = riscv_term(access[1]) + riscv_term(access[2])
        meaning.access = "rw" if name[:3] == "amo" else "r" if name.lstrip("f")[0] == "l" else "w"
        if name[0] == "l" and name[1] != "r":
            meaning.values[first] = loaded(SIZES.get(name[1], 8), name[-1] != "u")
    elif operation and first and not (operation[1] == "sll" and parts[2] in RISCV_SLOTS):
        before, last = riscv_term(parts[-2]), riscv_term(parts[-1])
        value = {"add": before + last, "sub": before - last, "neg": -last, "mul": before * last,
                 "lui": extend(last << 12, 4, True),
                 "sll": before << last % 64}.get(operation[1], last)
        meaning.values[first] = extend(value, 4 if operation[2] else 8, True)
    return meaning


PPC_ACCESS = re.compile(r"(l|st)(?:([bhwd])([za]?)|f[sd]|fiw[az]?|([bhwd])(?:ar|br|c))(u?)(x?)\.?")


def ppc_slot(name):
    return int(name[1:]) if name[:1] == "r" and name[1:].isdigit() else None


def ppc_term(name):
    return int(name) if ppc_slot(name) is None else held(ppc_slot(name))


def ppc64(name, text):
    name = name.rstrip("+-")
    if name[0] == "b" and name not in ("bpermd", "brd", "brw", "brh"):
        links = re.fullmatch(r"bc?l|b\w*(ctr|lr)l", name)
        written = [32] * bool(links) + [33] * (name[:2] == "bd")
        kind = "jump" if name in ("b", "bctr") else "return" if name[-2:] == "lr" else "branch"
        return flow("call" if links else kind, text, written)
    if name in ("sc", "scv"):
        return Meaning("syscall", written=None)
    parts = re.split(r"[,(]", text.rstrip(")"))
    first = ppc_slot(parts[0])
    meaning = Meaning(written={{"mtlr": 32, "mtctr": 33}.get(name)})
    if not re.match(r"st|mt|cmp(?!b)|t[wd]|dcb|icb|tabort", name):
        meaning.written = {first}
    if access := PPC_ACCESS.fullmatch(name):
        meaning.access = "r" if access[1] == "l" else "w"
        meaning.address = ppc_term(parts[1]) + ppc_term(parts[2])
        if access[5]:
            meaning.written.add(ppc_slot(parts[1 if access[6] else 2]))
        if access[1] == "l" and access[2]:
            meaning.values[first] = loaded(SIZES.get(access[2], 8), access[3] == "a")
    elif re.match(r"(l|st)(xv|xs|vx)", name) and name[-1] != "l":
        meaning.access = "r" if name[0] == "l" else "w"
        meaning.address = ppc_term(parts[1]) + ppc_term(parts[2])
    elif re.fullmatch(r"mr|lis?|add(is?|ic)?|subf(ic)?|neg|mull[id]|sldi|exts[bhw]", name):
        before, last = ppc_term(parts[-2]), ppc_term(parts[-1]) << 16 * name.endswith("is")
        meaning.values[first] = extend(last, SIZES[name[4]], True) if name[:3] == "ext" else {
            "add": before + last, "sub": last - before, "neg": -last, "mul": before * last,
            "sld": before << last % 64}.get(name[:3], last)
    meaning.written.discard(None)
    return meaning


S390_WRITES_NOTHING = re.compile(
    r"c(?!s|ds|[fg][dex]br|l[fg][dex]br|lst|u\d|vb)|st|tm|mv[^s]|[nox][ic]y?$|sfpc|sar|ex|pfd|ppa"
    r"|nop")
S390_PAIRS = re.compile(r"d(sg|lg?)f?r?$|mlg?r?$|flogr|s[lr]d[al]|mr?$")
# Operands that only look like addresses, decimals, and single lanes.
S390_UNCHECKED = re.compile(
    r"s[lr]d?[al]|rll|nop|pfd|ex|(mv|cl)cle|lcbb|tc[dex]b|srn|ecag|srp|v(?!l$|st$)")
S390_LOADS = {"lg": "@0", "ltg": "@0", "lgf": "@-4", "llgf": "@4", "lgh": "@-2", "llgh": "@2",
              "lgb": "@-1", "llgc": "@1"}


def s390_term(name):
    return held(int(name[2:])) if name[0] == "%" else int(name)


def s390x(name, text):
    parts = re.findall(r"[^,(]+(?:\([^)]*\))?", text) or [""]
    first = int(parts[0][2:]) if parts[0][:2] == "%r" else None
    if name in ("brasl", "bras", "basr"):
        return flow("call" if first == 14 or name == "basr" else "jump", text, [first])
    if re.match(r"j|b(?!cr)|cl?g?[ri]j", name):
        kind = "jump" if name in ("j", "jg", "br", "b") else "branch"
        return flow("return" if text == "%r14" else "other" if text == "%r0" else kind, text,
                    [first] * (name[:3] in ("brc", "brx")))
    if name == "svc":
        return Meaning("syscall", written={2})
    meaning = Meaning(written=set() if S390_WRITES_NOTHING.match(name) else {first} - {None})
    if S390_PAIRS.match(name):
        meaning.written.add(first + 1)
    elif name == "lmg":
        meaning.written = {(first + n) % 16 for n in range((int(parts[1][2:]) - first) % 16 + 1)}
    elif re.match(r"(mv|cl)(st|cle?$)|srst|cu\d|tr[ot]{2}", name):
        meaning.written = None
    place = re.search(r"(-?\d+)\((?:\d+,|(%r\d+),)?(%r\d+)\)", text)
    address = place and sum(s390_term(term) for term in place.groups() if term not in (None, "%r0"))
    if name in ("la", "lay"):
        meaning.values[first] = address or int(parts[1])
    elif place and not S390_UNCHECKED.match(name):
        meaning.address = address
        meaning.access = "w" if re.match(r"st|vst|mv", name) else None
        if name in S390_LOADS:
            meaning.access = "r"
            meaning.values[first] = S390_LOADS[name]
    elif name == "larl":
        meaning.values[first] = int(parts[1].split()[0], 16)
    elif re.fullmatch(r"lg(r|hi|fi)|l?lgfr|[as]grk?|ag(hik?|fi)|mghi|sllg", name) and not place:
        before, last = s390_term(parts[-2]), s390_term(parts[-1])
        last = extend(last, 4, name == "lgfr") if name.endswith("gfr") else last
        meaning.values[first] = {"ag": before + last, "sg": before - last, "mg": before * last,
                                 "sl": before << last % 64}.get(name[:2], last)
    return meaning


def x86_reader(order, word):
    slots = {}
    for slot, stem in enumerate(order):
        whole, half = (stem, stem + "d") if stem[0] == "r" else ("r" + stem, "e" + stem)
        slots |= {whole: (slot, 8), half: (slot, 4)}

    def term(text):
        name, _, scale = text.partition("*")
        return (extend(held(slots[name][0]), slots[name][1]) if name in slots else
                0 if name[1:] == "iz" else int(name, 0)) * int(scale or 1)

    def read(name, text):
        while name in ("notrack", "bnd", "lock", "repz", "addr32"):
            name, _, text = text.partition(" ")
        if name[0] == "j" or name in ("call", "ret", "xbegin"):
            kinds = {"jmp": "jump", "call": "call", "ret": "return"}
            meaning = flow(kinds.get(name, "branch"), text)
            meaning.written = None
            return meaning
        meaning = Meaning("syscall" if name in ("syscall", "int") else "other", written=None)
        parts = text.split(",")
        first, size = slots.get(parts[0], (None, 0))
        place = "nop" not in text + name and re.search(r"(?<!:)\[(?!rip)(.*)\]", text)
        address = place and sum(term(part) for part in re.findall(r"-?[\w*]+", place[1]))
        if name == "lea" and place:
            meaning.values[first] = extend(address, size)
        elif place and not name.startswith("prefetch"):
            meaning.address = address
            if name.lstrip("v").startswith("mov"):
                meaning.access = "w" if "[" in parts[0] else "r"
            if name == "mov" and first is not None:
                meaning.values[first] = loaded(size, False, word)
        elif name in ("mov", "add", "sub") and size and (parts[1] in slots or parts[1][0] == "0"):
            before, last = term(parts[0]), term(parts[1])
            value = {"mov": last, "add": before + last, "sub": before - last}[name]
            meaning.values[first] = extend(value, size)
        elif name == "imul" and size and len(parts) > 1 and parts[1] in slots:
            meaning.values[first] = extend(term(parts[-2]) * term(parts[-1]), size)
        elif name == "shl" and size and parts[1] != "cl" and term(parts[1]) < 32:
            meaning.values[first] = extend(term(parts[0]) << term(parts[1]), size)
        if size and re.fullmatch(r"mov\w*|lea|add|sub|and|x?or|sh[lr]|sar|cmov\w+|neg|not", name):
            meaning.written = {first}
        return meaning
    return read


x86_64 = x86_reader("ax dx cx bx si di bp sp r8 r9 r10 r11 r12 r13 r14 r15".split(), 8)
i386 = x86_reader("ax cx dx bx sp bp si di".split(), 4)
