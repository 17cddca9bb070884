"""A mutant's root kind, from the first thing that AddressSanitizer reports."""

import re

KINDS = {
    "heap-use-after-free": "use-after-free", "heap-buffer-overflow": "heap-overflow",
    "attempting double-free": "double-free", "attempting free": "invalid-free",
    "stack-overflow": "recursion", "dynamic-stack-buffer-overflow": "stack-buffer-overflow",
    "FPE": "divide",
}
# Model-labelled from the source, where the sanitiser stops too late or guesses.
FROM_SOURCE = {
    "stb.stb_image.825.drop-init": "uninitialised",
    "stb.stb_image_write.390.drop-init": "stack-buffer-overflow",
    "stb.stb_truetype.2783.drop-link": "null",
    "json.pointer.338.off-by-one": "wild",
}


def root_kind(mutant: str, operator: str, log: str, hung: bool) -> str:
    if mutant in FROM_SOURCE:
        return FROM_SOURCE[mutant]
    if hung:
        return "deadlock"
    error = re.search(r"ERROR: AddressSanitizer: (attempting [\w-]+|[\w-]+)", log)
    if not error:
        return "none"
    if error[1] == "ABRT":
        return "assertion" if "Assertion" in log else "abort"
    if error[1] not in ("SEGV", "BUS"):
        return KINDS.get(error[1], error[1])
    if "zero page" in log and "high value" not in log:
        return "null"
    return "uninitialised" if operator in ("drop-init", "drop-link") else "wild"


def bare_name(function: str) -> str:
    """Without scope, template arguments, parameters or a clone's suffix."""
    function = re.sub(r"operator(<<?=?|>>?=?|\(\)|->)", "operator", function)
    while function != (shorter := re.sub(r"<[^<>]*>|\([^()]*\)", "", function)):
        function = shorter
    function = re.sub(r"\.(part|isra|constprop|cold).*| const$", "", function)
    return (function.split("::")[-1].split() or [""])[-1]


def stack_under(heading: str, log: str) -> str:
    """The program's first four functions in the first stack after that heading."""
    stack = re.search(heading + r".*?\n((?: +#[^\n]*\n)+)", log, re.S)
    frames = re.findall(r"#\d+ \w+ in (.*) (\S+):\d+$", stack[1], re.M) if stack else []
    own = [bare_name(function) for function, path in frames if not re.search(
        r"sanitizer|sysdeps|/c\+\+/|^\.?\.?/?(nptl|stdlib|assert)/", path)]
    return ",".join(filter(None, own[:4])) or "-"
