/* The message of g_assert(), of g_error(), or of a warning that G_DEBUG made fatal. */
#include "process/symtab.h"
#include "runtimes/runtime.h"

enum { HANDLER_DEPTH = 2048, LOGGING_FRAMES = 8 };

static char *assertion_message(const struct backtrace *bt)
{
    size_t frame = backtrace_frame_containing(bt, "g_assertion_message");
    struct symbol symbol;
    if (frame == NO_FRAME || !bt->frames[frame].module ||
        !symtab_named(bt->frames[frame].module, "__glib_assert_msg", &symbol))
        return NULL;
    return memory_text(bt->process, memory_peek(bt->process, symbol.address));
}

/* A GLogField is a key and a value. If the handler that made it has returned, it may be an earlier
 * message's, unless the logging function still holds the text. */
static const char *log_message(const struct backtrace *bt)
{
    size_t frame = backtrace_frame_containing(bt, "g_log");
    if (frame >= LOGGING_FRAMES || !string_starts_with(bt->functions[frame], "g_log"))
        return NULL;
    size_t outer = frame;
    while (backtrace_function(bt, outer + 1) &&
           string_starts_with(bt->functions[outer + 1], "g_log"))
        outer++;
    uint64_t live = backtrace_frame_sp(bt, frame);
    struct words words =
        memory_words(bt->process, backtrace_dead_stack(bt, HANDLER_DEPTH),
                     smaller_of(backtrace_frame_sp(bt, outer + 1), live + HANDLER_DEPTH));
    for (size_t i = 0; i + 1 < words.count; i++) {
        if (!string_equal(memory_constant_text(bt->process, words.values[i]), "MESSAGE"))
            continue;
        if (words.address + i * bt->word >= live ||
            backtrace_frame_holds(bt, frame, words.values[i + 1]))
            return without_line_break(memory_text(bt->process, words.values[i + 1]));
    }
    return NULL;
}

static const char *glib_message(const struct backtrace *bt)
{
    const char *message = without_line_break(assertion_message(bt));
    return message ? message : log_message(bt);
}

const struct runtime runtime_glib = {.message = glib_message, .may_trap = true};
