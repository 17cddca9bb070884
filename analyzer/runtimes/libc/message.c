/* The last message of the C library. */
#include <inttypes.h>

#include "runtimes/libc/libc.h"
#include "runtimes/printed.h"

enum { MUSL_BUFFER_DEPTH = 1024 };

static const char musl_prefix[] = "Assertion failed: ";

static bool holds_musl_format(const struct backtrace *bt, struct words words)
{
    for (size_t i = 0; i < words.count; i++) {
        const char *text = memory_constant_text(bt->process, words.values[i]);
        if (string_equal(text, "Assertion failed: %s (%s: %s: %d)\n"))
            return true;
    }
    return false;
}

static char *musl_text(const struct backtrace *bt, uint64_t expression_at, uint64_t file_at,
                       uint64_t function_at, uint64_t line)
{
    const char *file = is_line_number(line) ? memory_constant_text(bt->process, file_at) : NULL;
    const char *expression = file ? memory_constant_text(bt->process, expression_at) : NULL;
    const char *function = expression ? memory_constant_text(bt->process, function_at) : NULL;
    if (!function || !strchr(file, '.'))
        return NULL;
    return arena_format(bt->arena, "%s%s (%s: %s: %" PRIu64 ")", musl_prefix, expression, file,
                        function, line);
}

static bool program_called_abort(const struct backtrace *bt)
{
    size_t frame = backtrace_abort_caller(bt);
    if (frame == NO_FRAME)
        return false;
    const char *caller = bt->functions[frame];
    return bt->frames[frame].module != bt->frames[frame - 1].module || (caller && caller[0] != '_');
}

/* musl keeps no copy. Its buffer has 80 bytes, so a longer line is put together again. */
static char *musl_message(const struct backtrace *bt)
{
    size_t frame = backtrace_frame_named(bt, "__assert_fail");
    if (frame == NO_FRAME && program_called_abort(bt))
        return NULL;
    struct words words = printed_arguments(bt);
    for (size_t i = 0; i + 3 < words.count; i++) {
        const uint64_t *at = &words.values[i];
        char *text = musl_text(bt, at[0], at[1], at[2], at[3]);
        if (text && (frame != NO_FRAME || holds_musl_format(bt, words)))
            return text;
    }
    uint64_t passed[4];
    char *text = backtrace_arguments(bt, frame + 1, COUNT_OF(passed), passed)
                     ? musl_text(bt, passed[0], passed[1], passed[3], passed[2])
                     : NULL;
    if (text)
        return text;
    char *line = printed_line(bt, musl_prefix, ")\n", MUSL_BUFFER_DEPTH);
    return line ? strstr(line, musl_prefix) : NULL;
}

static const char *c_library_message(const struct backtrace *bt)
{
    char *message = glibc_message(bt);
    return without_line_break(message ? message : musl_message(bt));
}

/* Before 2.34, glibc's file was named after its release. */
static bool detect(struct module *module)
{
    return string_starts_with(module->name, "libc.") || string_starts_with(module->name, "libc-2.");
}

const struct runtime runtime_libc = {
    .detect = detect,
    .message = c_library_message,
    .wait = libc_wait,
    .allocator = &glibc_allocator,
};
