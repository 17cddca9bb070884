/* What libstdc++ and libc++ print before they abort, other than for an exception. */
#include <inttypes.h>

#include "base/cursor.h"
#include "runtimes/cxx/cxx.h"
#include "runtimes/outline.h"
#include "runtimes/printed.h"

/* Up to 2.36, glibc formats for an unbuffered stream in 8 KiB of stack. Later ones use 128 bytes.
 */
enum { GLIBC_BUFFER_DEPTH = 12 * 1024 };
enum { ABORT_STACK_SIZE = 384 };

/* Where __cxa_pure_virtual and its kin have no name, the line that they print stands in for it.
 * libstdc++'s wording comes first, then libc++abi's. */
static const char *fixed_message(const struct backtrace *bt)
{
    static const char *const messages[] = {
        "pure virtual method called",
        "deleted virtual method called",
        "Pure virtual function called!",
        "Deleted virtual function called!",
    };
    for (size_t i = 0; i < COUNT_OF(messages); i++)
        if (outline_find_frame(bt, NULL, messages[i]) != NO_FRAME)
            return messages[i];
    return NULL;
}

/* The arguments are file, line, function and condition, for __glibcxx_assert_fail and fprintf. */
static const char *libstdcxx_text(const struct backtrace *bt, const uint64_t *arguments)
{
    const char *file =
        is_line_number(arguments[1]) ? memory_constant_text(bt->process, arguments[0]) : NULL;
    const char *function = file ? memory_constant_text(bt->process, arguments[2]) : NULL;
    const char *condition = function ? memory_constant_text(bt->process, arguments[3]) : NULL;
    if (!condition || !strchr(file, '/'))
        return NULL;
    return arena_format(bt->arena, "%s:%" PRIu64 ": %s: Assertion '%s' failed.", file, arguments[1],
                        function, condition);
}

/* Without the library's file there are no frames, only return addresses that lead into it. */
static bool called_by_missing_library(const struct backtrace *bt)
{
    struct words stack = memory_words(bt->process, bt->sp, bt->sp + ABORT_STACK_SIZE);
    for (size_t i = 0; i < stack.count; i++) {
        struct module *module = process_module_at(bt->process, stack.values[i]);
        if (module && cxx_is_gnu(module))
            return module_status(module) < MODULE_UNVERIFIED;
    }
    return false;
}

static const char *libstdcxx_assertion(const struct backtrace *bt)
{
    size_t frame =
        outline_find_frame(bt, "std::__glibcxx_assert_fail", "%s:%d: %s: Assertion '%s' failed.");
    const char *text = NULL;
    if (frame != NO_FRAME) {
        uint64_t passed[4];
        if (backtrace_arguments(bt, frame + 1, COUNT_OF(passed), passed))
            text = libstdcxx_text(bt, passed);
        struct words saved = printed_arguments(bt);
        for (size_t i = 0; !text && i + 3 < saved.count; i++)
            text = libstdcxx_text(bt, &saved.values[i]);
    }
    if (text || (frame == NO_FRAME && !called_by_missing_library(bt)))
        return text;
    return printed_line(bt, "Assertion '", "' failed.\n", GLIBC_BUFFER_DEPTH);
}

/* _Error_formatter in debug/formatter.h, in words: file, line, nine parameters, their count, text.
 * A parameter that is an integer has its kind, a name and the value. */
enum {
    DEBUG_PARAMETERS_AT = 2,
    DEBUG_PARAMETERS = 9,
    DEBUG_PARAMETER_SIZE = 7,
    DEBUG_TEXT_AT = 66
};
enum { DEBUG_INTEGER = 3, DEBUG_VALUE_AT = 2 };

/* The text refers to the parameters as %1; or %1.name; */
static void add_debug_text(const struct backtrace *bt, uint64_t formatter, const char *text,
                           struct text *out)
{
    for (; *text; text++) {
        uint64_t index = (uint64_t)(text[1] - '1');
        if (*text != '%' || index >= DEBUG_PARAMETERS || !strchr(text, ';')) {
            text_add_char(out, *text);
            continue;
        }
        uint64_t at = formatter + (DEBUG_PARAMETERS_AT + index * DEBUG_PARAMETER_SIZE) * bt->word;
        uint64_t value = memory_field(bt->process, at, DEBUG_VALUE_AT);
        if (text[2] == ';' && memory_peek32(bt->process, at) == DEBUG_INTEGER)
            text_add_decimal(out, sign_extend(value, (unsigned)bt->word * 8));
        else
            text_add(out, "...");
        text = strchr(text, ';');
    }
}

/* With _GLIBCXX_DEBUG. The abort is in a part of _M_error that has no name, but `this` is still in
 * one of its registers. */
static const char *libstdcxx_debug_error(const struct backtrace *bt)
{
    size_t frame = backtrace_frame_named(bt, "abort") + 1;
    const char *function = backtrace_function(bt, frame);
    if (function && !string_ends_with(function, "_Error_formatter::_M_error"))
        return NULL;
    struct words registers = backtrace_frame_registers(bt, frame, false);
    for (size_t i = 0; i < registers.count; i++) {
        uint64_t formatter = registers.values[i];
        uint32_t line = memory_peek32(bt->process, formatter + bt->word);
        const char *file =
            is_line_number(line)
                ? memory_constant_text(bt->process, memory_peek(bt->process, formatter))
                : NULL;
        const char *text =
            file && strstr(file, "/c++/")
                ? memory_constant_text(bt->process,
                                       memory_field(bt->process, formatter, DEBUG_TEXT_AT))
                : NULL;
        if (!text)
            continue;
        SCOPED(text_free) struct text out = {0};
        text_format(&out, "%s:%" PRIu32 ": Error: ", file, line);
        add_debug_text(bt, formatter, text, &out);
        return text_copy(&out, bt->arena);
    }
    return NULL;
}

/* Since release 17 the whole line is one literal, passed for "%s". Releases 15 and 16 pass file,
 * line, expression and explanation. The variadic function's frame is live, so they are intact. */
static const char *libcxx_verbose_abort(const struct backtrace *bt)
{
    size_t frame = backtrace_frame_containing(bt, "__libcpp_verbose_abort");
    struct words words = backtrace_frame_words(bt, frame);
    for (size_t i = 0; i < words.count; i++) {
        const uint64_t *arguments = &words.values[i];
        char *text = memory_constant_text(bt->process, arguments[0]);
        if (!text)
            continue;
        if (strstr(text, " failed: ") && !strstr(text, "%s:%d"))
            return without_line_break(text);
        if (i + 3 >= words.count || !is_line_number(arguments[1]))
            continue;
        const char *expression = memory_constant_text(bt->process, arguments[2]);
        const char *explanation = memory_constant_text(bt->process, arguments[3]);
        if (expression && explanation)
            return arena_format(bt->arena, "%s:%" PRIu64 ": assertion %s failed: %s", text,
                                arguments[1], expression, explanation);
    }
    return NULL;
}

/* Up to release 14 the caller builds a __libcpp_debug_info: file, line, expression, explanation. */
static const char *libcxx_debug_function(const struct backtrace *bt)
{
    size_t frame =
        outline_find_frame(bt, "std::__1::__libcpp_abort_debug_function", ": _LIBCPP_ASSERT '");
    if (frame == NO_FRAME)
        return NULL;
    struct words words = backtrace_frame_words(bt, frame + 1);
    for (size_t i = 0; i + 3 < words.count; i++) {
        uint32_t line = memory_peek32(bt->process, words.address + (i + 1) * bt->word);
        const char *file =
            is_line_number(line) ? memory_constant_text(bt->process, words.values[i]) : NULL;
        const char *expression =
            file ? memory_constant_text(bt->process, words.values[i + 2]) : NULL;
        const char *explanation =
            expression ? memory_constant_text(bt->process, words.values[i + 3]) : NULL;
        if (explanation)
            return arena_format(bt->arena, "%s:%" PRIu32 ": _LIBCPP_ASSERT '%s' failed. %s", file,
                                line, expression, explanation);
    }
    return NULL;
}

const char *cxx_library_message(const struct backtrace *bt)
{
    const char *message = fixed_message(bt);
    if (!message)
        message = libstdcxx_assertion(bt);
    if (!message)
        message = libstdcxx_debug_error(bt);
    if (!message)
        message = libcxx_verbose_abort(bt);
    return message ? message : libcxx_debug_function(bt);
}
