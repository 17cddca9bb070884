#include "text/frame_line.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/escape.h"
#include "names/printed.h"
#include "text/arguments.h"

enum { NUMBER_DIGITS = 9, LISTS_TRIED = 32 };

static const char digits[] = "0123456789";
static const char hex_digits[] = "0123456789abcdefABCDEF";
static const char lldb_marker[] = "frame #";

const char *frame_line_marker(const char *line, const char *from)
{
    for (const char *at = from; (at = strchr(at, '#')); at++) {
        size_t count = strspn(at + 1, digits);
        size_t word = strlen(lldb_marker) - 1;
        if (count == 0 || count > NUMBER_DIGITS)
            continue;
        if (at[1 + count] == ':' && (size_t)(at - from) >= word &&
            string_starts_with(at - word, lldb_marker))
            return at - word;
        if (strchr(" \t", at[1 + count]) && (at == line || !isalpha((unsigned char)at[-1])))
            return at;
    }
    return NULL;
}

static const char *past_spaces(const char *at)
{
    return at + strspn(at, " \t");
}

static char *trimmed(const char *start, const char *end, struct arena *arena)
{
    while (end > start && end[-1] == ' ')
        end--;
    return arena_substring(arena, start, (size_t)(end - start));
}

static char *last_of(char *text, const char *needle)
{
    char *last = NULL;
    for (char *at = text; (at = strstr(at, needle)); at++)
        last = at;
    return last;
}

static void cut_at(char *at)
{
    if (at)
        *at = '\0';
}

static void set_function(struct printed_frame *printed, const char *name, struct arena *arena)
{
    static const char *const trampolines[] = {"__restore_rt",
                                              "__restore",
                                              "__kernel_rt_sigreturn",
                                              "__kernel_sigreturn",
                                              "__default_rt_sa_restorer",
                                              "__default_sa_restorer",
                                              "__vdso_rt_sigreturn",
                                              "__kernel_sigtramp_rt64"};
    printed->frame.function = function_as_in_core(name, arena);
    printed->is_glibc_alias = string_starts_with(name, "__GI_");
    for (size_t i = 0; i < COUNT_OF(trampolines); i++)
        printed->frame.signal_frame |= string_equal(printed->frame.function, trampolines[i]);
}

static void set_module(struct frame *frame, const char *path, struct arena *arena)
{
    if (*path && !string_equal(path, "n/a"))
        frame->module = utf8_repaired(arena_string(arena, path_basename(path)), arena);
}

/* The colon of a final ":123", or NULL. */
static const char *number_colon(const char *start, const char *end)
{
    const char *at = end;
    while (at > start && isdigit((unsigned char)at[-1]))
        at--;
    return at < end && end - at <= NUMBER_DIGITS && at - start > 1 && at[-1] == ':' ? at - 1 : NULL;
}

bool frame_read_source(const char *text, struct frame *frame, struct arena *arena)
{
    const char *last = number_colon(text, text + strlen(text));
    if (!last || strpbrk(text, "=\""))
        return false;
    const char *earlier = number_colon(text, last);
    const char *colon = earlier ? earlier : last;
    frame->path = utf8_repaired(arena_substring(arena, text, (size_t)(colon - text)), arena);
    frame->line = (uint32_t)strtoul(colon + 1, NULL, 10);
    frame->column = earlier ? (uint32_t)strtoul(last + 1, NULL, 10) : 0;
    return true;
}

static bool looks_like_library(const char *path)
{
    const char *suffix = strstr(path_basename(path), ".so");
    return suffix && suffix[3 + strspn(suffix + 3, ".0123456789")] == '\0';
}

/* What follows gdb's arguments. A space may be missing, where the line was broken at it. */
static enum wholeness read_gdb_place(const char *at, struct frame *frame, struct arena *arena)
{
    at = past_spaces(at);
    if (!*at)
        return FRAME_BARE;
    if (string_starts_with(at, "at")) {
        char *source = arena_string(arena, past_spaces(at + 2));
        char *library = strstr(source, " from /");
        if (library)
            set_module(frame, library + strlen(" from "), arena);
        cut_at(library);
        return frame_read_source(source, frame, arena) ? FRAME_PLACED : FRAME_OPEN;
    }
    if (string_starts_with(at, "from")) {
        const char *path = past_spaces(at + 4);
        if (!*path || strchr(path, '='))
            return FRAME_OPEN;
        set_module(frame, path, arena);
        return looks_like_library(path) ? FRAME_PLACED : FRAME_BARE;
    }
    return string_starts_with("at", at) || string_starts_with("from", at) ? FRAME_OPEN : FRAME_NONE;
}

/* "NAME (ARGUMENTS) PLACE", where the name may have parentheses of its own. */
static enum wholeness read_gdb(const char *name, struct printed_frame *printed, struct arena *arena)
{
    size_t tries = 0;
    for (const char *at = name; *at && (at = strchr(at + 1, '(')) && tries < LISTS_TRIED;) {
        bool has_arguments = arguments_begin(at);
        if (!has_arguments && at[1] != ')' && !string_starts_with(at, "(...)"))
            continue;
        tries++;
        const char *end = arguments_end(at);
        enum wholeness wholeness = end ? read_gdb_place(end, &printed->frame, arena) : FRAME_OPEN;
        if (wholeness == FRAME_NONE && !has_arguments)
            continue;
        set_function(printed, trimmed(name, at, arena), arena);
        if (end)
            arguments_read(at, &printed->frame, arena);
        printed->variables_unreadable =
            strstr(at, "=<error reading variable: Cannot access memory") != NULL;
        return wholeness == FRAME_NONE ? FRAME_OPEN : wholeness;
    }
    return FRAME_NONE;
}

/* Takes a final "(MODULE + 0xOFFSET)" off `text`. A sanitizer leaves out the spaces. */
static bool take_module_and_offset(char *text, struct frame *frame, struct arena *arena)
{
    char *open = strrchr(text, '(');
    char *plus = open ? strrchr(open, '+') : NULL;
    if (!plus)
        return false;
    const char *offset = past_spaces(plus + 1);
    if (!string_starts_with(offset, "0x") ||
        !string_equal(offset + 2 + strspn(offset + 2, hex_digits), ")"))
        return false;
    set_module(frame, trimmed(open + 1, plus, arena), arena);
    frame->has_offset = frame->module != NULL;
    frame->offset = strtoull(offset, NULL, 16);
    cut_at(open > text && open[-1] == ' ' ? open - 1 : open);
    return true;
}

/* "NAME FILE:LINE:COLUMN" or "NAME (MODULE+0xOFFSET)". */
static enum wholeness read_sanitizer(const char *at, struct printed_frame *printed,
                                     struct arena *arena)
{
    char *text = arena_string(arena, at);
    cut_at(strstr(text, " (BuildId: "));
    if (!take_module_and_offset(text, &printed->frame, arena)) {
        char *space = strrchr(text, ' ');
        if (!space || !frame_read_source(space + 1, &printed->frame, arena))
            return FRAME_NONE;
        cut_at(space);
    }
    printed->dialect = DIALECT_SANITIZER;
    set_function(printed, text, arena);
    return FRAME_PLACED;
}

/* eu-stack's "[- 1] NAME [- MODULE]", and systemd's "NAME (MODULE [+ 0xOFFSET])". */
static enum wholeness read_elfutils(const char *at, struct printed_frame *printed,
                                    struct arena *arena)
{
    struct frame *frame = &printed->frame;
    printed->dialect = DIALECT_ELFUTILS;
    if (string_starts_with(at, "- 1 ") || string_equal(at, "- 1"))
        at = past_spaces(at + 3);
    char *text = arena_format(arena, " %s", at);
    char *dash = last_of(text, " - ");
    char *open = last_of(text, " (");
    bool placed = take_module_and_offset(text, frame, arena);
    if (!placed && dash) {
        set_module(frame, dash + 3, arena);
        cut_at(dash);
    } else if (!placed && open && open > text && !strchr(open + 1, ' ') && open[2] != '.' &&
               string_ends_with(open, ")") && strchr(text, '(') == open + 1) {
        set_module(frame, trimmed(open + 2, open + strlen(open) - 1, arena), arena);
        cut_at(open);
    }
    const char *name = past_spaces(text);
    set_function(printed, name, arena);
    if (placed)
        return FRAME_PLACED;
    return name_is_whole(name) && !string_ends_with(name, " -") ? FRAME_BARE : FRAME_OPEN;
}

/* Some lldb versions put the arguments in the name's first parentheses, whatever those are. */
static bool read_lldb_name(char *name, struct printed_frame *printed, struct arena *arena)
{
    char *list = strchr(name, '(');
    while (list && !arguments_begin(list))
        list = strchr(list + 1, '(');
    const char *end = list ? arguments_end(list) : NULL;
    bool whole = list ? end != NULL : name_is_whole(name);
    if (end)
        arguments_read(list, &printed->frame, arena);
    cut_at(list);
    if (end && string_starts_with(end, "::") && end[2] && strchr("'$(", end[2]))
        name = arena_format(arena, "%s()%s", name, end);
    else if (end && string_ends_with(name, "operator"))
        name = arena_format(arena, "%s()", name);
    set_function(printed, name, arena);
    return whole;
}

/* "MODULE`[OUTER [inlined] ]NAME(ARGUMENTS) at FILE:LINE:COLUMN", or "MODULE`NAME + 12". */
static enum wholeness read_lldb(const char *at, struct printed_frame *printed, struct arena *arena)
{
    static const char *const tags[] = {" [artificial]", " [inlined]", " [opt]", " [inlined]"};
    static const char inlined[] = " [inlined] ";
    struct frame *frame = &printed->frame;
    const char *tick = strchr(at, '`');
    if (!tick) {
        set_module(frame, strchr(at, ' ') ? "" : at, arena);
        return FRAME_BARE;
    }
    set_module(frame, trimmed(at, tick, arena), arena);
    char *name = arena_string(arena, tick + 1);
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        if (string_ends_with(name, tags[i])) {
            frame->inlined |= tags[i][2] == 'i';
            name[strlen(name) - strlen(tags[i])] = '\0';
        }
    }
    char *source = last_of(name, " at ");
    bool placed = source && frame_read_source(source + strlen(" at "), frame, arena);
    bool cut_short = string_ends_with(name, " at") || string_ends_with(name, " +") ||
                     string_ends_with(name, " [inlined]");
    cut_at(placed ? source : NULL);
    char *plus = last_of(name, " + ");
    if (plus && plus[3] && plus[3 + strspn(plus + 3, digits)] == '\0') {
        placed = true;
        cut_at(plus);
    }
    char *inner = strstr(name, inlined);
    frame->inlined |= inner != NULL;
    bool whole = read_lldb_name(inner ? inner + strlen(inlined) : name, printed, arena);
    return placed ? FRAME_PLACED : whole && !cut_short ? FRAME_BARE : FRAME_OPEN;
}

static const char *read_pc(const char *at, struct frame *frame)
{
    size_t count = string_starts_with(at, "0x") ? strspn(at + 2, hex_digits) : 0;
    if (count == 0 || count > 16 || !strchr(" \t", at[2 + count]))
        return at;
    frame->has_pc = true;
    frame->pc = strtoull(at, NULL, 16);
    return past_spaces(at + 2 + count);
}

static enum wholeness read_after_in(const char *name, struct printed_frame *printed,
                                    struct arena *arena)
{
    enum wholeness wholeness = read_gdb(name, printed, arena);
    if (wholeness == FRAME_NONE)
        wholeness = read_sanitizer(name, printed, arena);
    if (wholeness != FRAME_NONE)
        return wholeness;
    set_function(printed, trimmed(name, name + strcspn(name, " "), arena), arena);
    return FRAME_OPEN;
}

enum wholeness frame_line_read(const char *text, struct printed_frame *printed, struct arena *arena)
{
    bool is_lldb = *text != '#';
    char *end = NULL;
    *printed = (struct printed_frame){.number = strtoull(strchr(text, '#') + 1, &end, 10),
                                      .dialect = is_lldb ? DIALECT_LLDB : DIALECT_GDB};
    const char *address = past_spaces(end + is_lldb);
    const char *at = read_pc(address, &printed->frame);
    if (is_lldb)
        return printed->frame.has_pc ? read_lldb(at, printed, arena) : FRAME_NONE;
    if (string_starts_with(at, "<signal handler called>")) {
        printed->frame.signal_frame = true;
        return FRAME_PLACED;
    }
    if (string_starts_with(at, "<function called from gdb>"))
        return FRAME_PLACED;
    if (!printed->frame.has_pc) {
        /* Without an address, only a place tells a frame from prose such as "#2 fix main ()". */
        enum wholeness wholeness = read_gdb(at, printed, arena);
        return wholeness == FRAME_PLACED || printed->frame.arg_count ? wholeness : FRAME_NONE;
    }
    if (string_starts_with(at, "in ") || string_equal(at, "in"))
        return read_after_in(past_spaces(at + 2), printed, arena);
    if (string_starts_with(at, "(/") && read_sanitizer(at, printed, arena))
        return FRAME_PLACED;
    size_t width = strspn(address + 2, hex_digits);
    return width == 8 || width == 16 ? read_elfutils(at, printed, arena) : FRAME_NONE;
}
