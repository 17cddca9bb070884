"""Finds the places in C or C++ text where a mistake can be made, and writes the mistakes in.

Every mutant of a subject is compiled into one program, guarded by MUT(n), so that a build costs
one compilation however many mutants there are."""

import dataclasses
import random
import re
from collections.abc import Iterator

VALUE = r"\*?[A-Za-z_]\w*(?:(?:->|\.)\w+|\[[\w>.+ -]+\])*"
SUM = r"[\w>.*+ -]+"
FREE = (r"(?:free|STBI_FREE|STBIW_FREE|STBTT_free|STBDS_FREE|setup_free|setup_temp_free"
        r"|(?:\w+(?:::|->))Free|RAPIDJSON_DELETE|Jim_Free|Jim_DecrRefCount|luaM_free"
        r"|\(Traits::free\)|destroy|FREE|yaml_free|js_free|jsonp_free|json_decref"
        r"|mem->free|cmark_node_free|(?:\w+::)+deallocate|xfree|onig_node_free|json_object_put"
        r"|mxmlDelete|jv_free|jv_mem_free|xmlFree\w*|_delete|YA_FREE|yajl_\w+_free"
        r"|s_free|sdsfree|freeReplyObject|release\w*StringValue|mm_free|evbuffer_chain_free"
        r"|nghttp2_mem_free|nghttp2_rcbuf_decref|TidyDocFree|TY_\(FreeNode\)"
        r"|fy_(?:token|input|document_state)_unref(?:_rl)?|fy_node_detach_and_free"
        r"|ckfree|Tcl_?DecrRefCount|uv__free|LIBZMQ_DELETE"
        r"|_cmsFree|cms(?:Pipeline|Stage)Free|cmsFreeToneCurve|png_free|xsltFree\w*"
        r"|xmlXPathFreeObject|[\w>.-]*memctl(?:\.|->)free)")
FREE_STATEMENT = (rf"\s*((?:{FREE} ?\((?:.*, *)?(?:\([\w *]+\) *)?({VALUE})"
                  r"(?:, *[\w>.-]*(?:userdata|alloc_context|memory_data))? *\)"
                  r"|delete(?:\[\])? (\w+)"
                  rf"|({VALUE})->(?:Unref|Decref)\(\));)\s*$")
# Which argument of each allocating function gives the size.
SIZE_ARGUMENT = {
    "malloc": 0, "realloc": 1, "STBTT_malloc": 0, "STBIW_MALLOC": 0, "STBIW_REALLOC_SIZED": 2,
    "STBI_REALLOC_SIZED": 2, "stbi__malloc": 0, "stbi__malloc_mad2": 0, "stbi__malloc_mad3": 0,
    "stbi__malloc_mad4": 0, "STBDS_REALLOC": 2, "setup_malloc": 1, "setup_temp_malloc": 1,
    "Malloc": 0, "Realloc": 2, "MallocState": 0, "aligned_new": 1, "Jim_Alloc": 0,
    "Jim_Realloc": 1, "luaM_newvector": 1, "luaM_newvectorchecked": 1, "luaM_reallocvector": 3,
    "luaC_newobj": 2, "allocate": 0, "MALLOC": 1, "REALLOC": 2, "malloc_fcn": 0, "realloc_fcn": 1,
    "yaml_malloc": 0, "YAML_MALLOC": 0, "yaml_realloc": 1, "js_malloc": 1, "js_realloc": 2,
    "jsonp_malloc": 0, "calloc": 1, "xmalloc": 0, "xrealloc": 1, "jv_mem_alloc": 0,
    "jv_mem_realloc": 1, "xmlMalloc": 0, "xmlMallocAtomic": 0, "xmlRealloc": 1, "YA_MALLOC": 1,
    "YA_REALLOC": 2, "s_malloc": 0, "s_realloc": 1, "mm_malloc": 0, "mm_calloc": 1,
    "mm_realloc": 1, "nghttp2_mem_malloc": 1, "nghttp2_mem_realloc": 2, "TidyDocAlloc": 1,
    "TidyAlloc": 1, "TidyRealloc": 2, "ckalloc": 0, "ckrealloc": 1, "attemptckalloc": 0,
    "attemptckrealloc": 1, "uv__malloc": 0, "uv__reallocf": 1, "_cmsMalloc": 1,
    "_cmsMallocZero": 1, "_cmsCalloc": 1, "png_malloc": 1, "png_malloc_warn": 1,
    "png_malloc_base": 1, "png_calloc": 1,
}
ALLOCATION = rf"\b({'|'.join(SIZE_ARGUMENT)}) ?\(|\b(malloc)(?:\)|<\w+>)\("
# Statements whose loss is a mistake.
DROPPED = {
    "drop-incref": r"(?:\w*INCREF\w*|(?:Jim|Tcl)_IncrRefCount|json_incref|nghttp2_rcbuf_incref"
                   rf"|evbuffer_\w*incref_?|fy_\w+_ref|{VALUE}(?:->|\.)Ref|incr_count)\(.*\);",
    "drop-barrier": r"luaC_\w*barrier\w*\(.*\);",
    "drop-unlock": rf"{VALUE}(?:\.|->)unlock\(\);",
}


@dataclasses.dataclass(frozen=True)
class Edit:
    """Wraps a span of the text. `@` stands for the mutant's number."""

    start: int
    end: int
    before: str
    after: str


@dataclasses.dataclass(frozen=True)
class Site:
    file: str
    line: int
    operator: str
    edits: tuple[Edit, ...]


def code_only(text: str) -> str:
    """Blanks out comments, literals and preprocessor lines, keeping every offset."""
    def blank(match: re.Match) -> str:
        return re.sub(r"[^\n]", " ", match.group())
    text = re.sub(r'/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])\'', blank, text,
                  flags=re.S)
    return re.sub(r"^[ \t]*#(?:[^\n]*\\\n)*[^\n]*", blank, text, flags=re.M)


def argument_spans(line: str, start: int) -> list[tuple[int, int]]:
    spans, depth = [], 0
    for at in range(start, len(line)):
        depth += (line[at] in "([") - (line[at] in ")]")
        if depth < 0 or (depth == 0 and line[at] == ","):
            spans.append((start, at))
            start = at + 1
            if depth < 0:
                return spans
    return []


class Source:
    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self.lines = code_only(text).split("\n")
        self.starts = [0]
        for line in self.lines:
            self.starts.append(self.starts[-1] + len(line) + 1)

    def wrap(self, index: int, span: tuple[int, int], before: str, after: str) -> Edit:
        return Edit(self.starts[index] + span[0], self.starts[index] + span[1], before, after)

    def drop(self, index: int, statement: re.Match) -> Edit:
        return self.wrap(index, statement.span(1), "{ if (!MUT(@)) ", " }")

    def wrong_condition(self, index: int) -> tuple[str, Edit] | None:
        line = self.lines[index]
        if match := re.search(rf"(?:if \(|\|\| |&& |UNLIKELY\()({VALUE} ([!=])= NULL\b)", line):
            before = "(MUT(@) || " if match[2] == "!" else "(!MUT(@) && "
            return "null-check", self.wrap(index, match.span(1), before, ")")
        if match := re.search(rf"if \(((!?)({VALUE}))(?:\)| &&| \|\|)", line):
            before = f"(!MUTP(@, {match[3]}) && " if match[2] else f"(MUTP(@, {match[3]}) || "
            return "null-check", self.wrap(index, match.span(1), before, ")")
        if match := (re.search(rf"(?:for \([^;]*; *|while \(){VALUE} < ({SUM})[;)]", line)
                     or re.search(rf"if \((?!\*this <)(?:\w+LIKELY\()?{SUM} (?:>=|<) ({SUM})\)",
                                  line)):
            return "off-by-one", self.wrap(index, match.span(1), "(", ") + (int)MUT(@)")
        return None

    def early_free(self, index: int, statement: re.Match) -> Edit | None:
        """The call again, above the last statement of its block that uses the pointer."""
        first_argument = re.search(rf"STBTT_free\(({VALUE})", self.lines[index])
        name = first_argument[1] if first_argument else next(filter(None, statement.groups()[1:]))
        for above in range(index - 1, max(index - 25, 0), -1):
            line = self.lines[above]
            indent = len(line) - len(line.lstrip())
            declares = re.match(rf"\s*[\w:]+(?:\* | \*){re.escape(name)}\b", line)
            if declares or (line.strip() and indent < statement.start(1)):
                break
            if (indent == statement.start(1) and re.match(r"(?!else|case)\w", line.lstrip())
                    and not self.lines[above - 1].rstrip().endswith((")", "else", ","))
                    and name in "\n".join(self.lines[above:index])
                    and not re.search(re.escape(name) + r" *=[^=]", line)):
                return self.wrap(above, (indent, indent), f"if (MUT(@)) {statement[1]} ", "")
        return None

    def small_allocation(self, index: int) -> Edit | None:
        line = self.lines[index]
        call = re.search(ALLOCATION, line)
        if not call or not re.search(r"=|return", line[:call.start()]):
            return None
        spans, position = argument_spans(line, call.end()), SIZE_ARGUMENT[call[1] or call[2]]
        if position >= len(spans):
            return None
        return self.wrap(index, spans[position], "(", ") >> (int)MUT(@)")

    def lost_statement(self, index: int) -> tuple[str, Edit] | None:
        line = self.lines[index]
        for operator, pattern in DROPPED.items():
            if match := re.match(rf"\s*({pattern})\s*$", line):
                return operator, self.drop(index, match)
        if match := re.match(rf"\s*({VALUE} = (?:NULL|0|nullptr);"
                             r"|(?:std::|STBTT_)?memset\(.*\);)\s*$", line):
            if re.search(r"->|\.|\(|_ =", match[1]):
                return "drop-init", self.drop(index, match)
        elif match := re.match(r"\s*([\w>.-]*(?:next|prev|head|front|back|first|_end|End|Top|top)"
                               r"\w* = [\w>.+ -]+;)\s*$", line):
            if re.search(r"->|_ =", match[1].split("= ")[0] + "="):
                return "drop-link", self.drop(index, match)
        return None

    def mistakes(self, index: int) -> Iterator[tuple]:
        """Each is an operator and its edits."""
        if found := self.wrong_condition(index):
            yield found
        elif free := re.match(FREE_STATEMENT, self.lines[index]):
            yield "free-twice", self.wrap(index, free.span(1), f"{{ if (MUT(@)) {free[1]} ", " }")
            if early := self.early_free(index, free):
                yield "free-early", early, self.drop(index, free)
        elif edit := self.small_allocation(index):
            yield "small-allocation", edit
        elif found := self.lost_statement(index):
            yield found

    def sites(self) -> Iterator[Site]:
        for index, line in enumerate(self.lines):
            is_statement = line.strip() and line[0].isspace() \
                and not self.lines[index - 1].rstrip().endswith("=")
            if is_statement and not re.search("(?i)assert", line):
                for operator, *edits in self.mistakes(index):
                    yield Site(self.file, index + 1, operator, tuple(edits))


def mutate(file: str, text: str, sites: dict[int, Site], next_night: bool) -> str:
    """`next_night` adds unrelated edits: a counter in two functions."""
    insertions = []
    for number, site in sites.items():
        for edit in site.edits if site.file == file else ():
            insertions += [
                (edit.start, edit.start < edit.end, number, edit.before.replace("@", str(number))),
                (edit.end, -1, -number, edit.after.replace("@", str(number)))]
    if next_night:
        bodies = [match.end() for match in
                  re.finditer(r"^(?:static|void) [^;={}]*\)\s*\{", code_only(text), re.M)]
        insertions += [(body, -2, 0, " edits_counter++;")
                       for body in random.Random(file).sample(bodies, min(len(bodies), 2))]
    parts, done = [], 0
    for at, _, _, piece in sorted(insertions):
        parts += [text[done:at], piece]
        done = at
    return re.sub(r"(?m)^#line .*", "", "".join(parts) + text[done:])
