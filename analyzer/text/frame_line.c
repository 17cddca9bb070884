#include "text/frame_line.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/escape.h"
#include "names/printed.h"

const char *frame_find_number(const char *line, const char *from)
{
    for (const char *at = from; (at = strchr(at, '#')); at++) {
        size_t count = strspn(at + 1, DIGITS);
        if (count > 0 && count <= NUMBER_DIGITS && strchr(" \t", at[1 + count]) &&
            (at == line || !isalpha((unsigned char)at[-1])))
            return at;
    }
    return NULL;
}

const char *past_spaces(const char *at)
{
    return at + strspn(at, " \t");
}

char *trimmed(const char *start, const char *end, struct arena *arena)
{
    while (end > start && end[-1] == ' ')
        end--;
    return arena_substring(arena, start, (size_t)(end - start));
}

char *last_of(char *text, const char *needle)
{
    char *last = NULL;
    for (char *at = text; (at = strstr(at, needle)); at++)
        last = at;
    return last;
}

void cut_at(char *at)
{
    if (at)
        *at = '\0';
}

void frame_set_function(struct printed_frame *printed, const char *name, struct arena *arena)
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

void frame_set_module(struct frame *frame, const char *path, struct arena *arena)
{
    if (*path && !string_equal(path, "n/a"))
        frame->module = utf8_repaired(arena_string(arena, path_basename(path)), arena);
    if (strchr(path, '/'))
        frame->module_path = utf8_repaired(arena_string(arena, path), arena);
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

bool frame_take_offset(char *text, struct frame *frame, struct arena *arena)
{
    char *open = strrchr(text, '(');
    char *plus = open ? strrchr(open, '+') : NULL;
    if (!plus)
        return false;
    const char *offset = past_spaces(plus + 1);
    if (!string_starts_with(offset, "0x") ||
        !string_equal(offset + 2 + strspn(offset + 2, HEX_DIGITS), ")"))
        return false;
    frame_set_module(frame, trimmed(open + 1, plus, arena), arena);
    frame->has_offset = frame->module != NULL;
    frame->offset = strtoull(offset, NULL, 16);
    cut_at(open > text && open[-1] == ' ' ? open - 1 : open);
    return true;
}

const char *frame_read_start(const char *text, struct printed_frame *printed)
{
    char *end = NULL;
    printed->number = strtoull(strchr(text, '#') + 1, &end, 10);
    const char *at = past_spaces(end + (*end == ':'));
    size_t count = string_starts_with(at, "0x") ? strspn(at + 2, HEX_DIGITS) : 0;
    if (count == 0 || count > 16 || !strchr(" \t", at[2 + count]))
        return at;
    printed->frame.has_pc = true;
    printed->frame.pc = strtoull(at, NULL, 16);
    return past_spaces(at + 2 + count);
}

const char *frame_past_in(const char *at, const struct printed_frame *printed)
{
    bool is_in = string_starts_with(at, "in ") || string_equal(at, "in");
    return is_in && printed->frame.has_pc ? past_spaces(at + 2) : NULL;
}
