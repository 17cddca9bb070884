/* The last message of node, CPython and Ruby, and of a JVM's native code. */
#include "base/limits.h"
#include "runtimes/call_site.h"
#include "runtimes/outline.h"
#include "runtimes/runtime.h"

enum { ARGUMENTS = 6, REPORTER_FRAMES = 10, NO_ARGUMENT = -1 };

/* A function that prints its arguments and ends the process. */
struct reporter {
    const char *function;
    const char *prefix;
    int place_at, text_at; /* which arguments these are */
    bool is_format;
};

static const char python_prefix[] = "Fatal Python error: ";

static const struct reporter reporters[] = {
    {"Py_FatalError", python_prefix, NO_ARGUMENT, 0, false},
    {"_Py_FatalErrorFunc", python_prefix, 0, 1, false},
    {"_Py_FatalErrorFormat", python_prefix, 0, 1, true},
    {"_Py_FatalRefcountErrorFunc", python_prefix, 0, 1, false},
    {"rb_bug", "[BUG] ", NO_ARGUMENT, 0, true},
    {"node::OnFatalError", "FATAL ERROR: ", 0, 1, false},
    {"napi_fatal_error", "FATAL ERROR: ", 0, 2, false},
    {"jni_FatalError", "FATAL ERROR in native method: ", NO_ARGUMENT, 1, false},
};

/* What is not a constant string is gone, and becomes an ellipsis. */
static void add_formatted(const struct backtrace *bt, const char *format, const uint64_t *arguments,
                          size_t count, struct text *out)
{
    for (size_t next = 0; *format && out->length < LIMIT_MESSAGE_SIZE; format++) {
        if (*format != '%' || *++format == '%') {
            text_add_char(out, *format);
            continue;
        }
        const char *text = *format == 's' && next < count
                               ? memory_constant_text(bt->process, arguments[next])
                               : NULL;
        text_add(out, text ? text : "...");
        format += strspn(format, "-+ #.0123456789hljzt");
        if (!*format)
            return;
        /* These upset the count of the arguments that are in integer registers. */
        next = strchr("*aefgAEFG", *format) ? count : next + 1;
    }
}

static const char *reported_by(const struct backtrace *bt, size_t frame,
                               const struct reporter *reporter)
{
    uint64_t passed[ARGUMENTS];
    if (!call_site_constants(bt, frame + 1, ARGUMENTS, passed))
        return NULL;
    const char *text = memory_constant_text(bt->process, passed[reporter->text_at]);
    if (!text)
        return NULL;
    const char *place = reporter->place_at == NO_ARGUMENT
                            ? NULL
                            : memory_constant_text(bt->process, passed[reporter->place_at]);
    SCOPED(text_free) struct text out = {0};
    text_format(&out, "%s%s%s", reporter->prefix, place ? place : "", place ? ": " : "");
    size_t used = (size_t)reporter->text_at + 1;
    if (reporter->is_format)
        add_formatted(bt, text, passed + used, ARGUMENTS - used, &out);
    else
        text_add(&out, text);
    return without_line_break(text_copy(&out, bt->arena));
}

/* One reporter may call another, and the outer one was given the program's own words. */
static const char *reported_message(const struct backtrace *bt)
{
    for (size_t frame = REPORTER_FRAMES; frame-- > 0;) {
        for (size_t i = 0; backtrace_function(bt, frame) && i < COUNT_OF(reporters); i++) {
            const char *message = string_equal(bt->functions[frame], reporters[i].function)
                                      ? reported_by(bt, frame, &reporters[i])
                                      : NULL;
            if (message)
                return message;
        }
    }
    return NULL;
}

/* Of these, only CPython has to be known without its symbols. */
static bool detect(struct module *module)
{
    return strstr(module->name, "python") != NULL;
}

/* Since 3.13 CPython does not export the reporter that takes a format. */
static const char *unexported_python_message(const struct backtrace *bt)
{
    static const struct reporter reporter = {NULL, python_prefix, 0, 1, true};
    size_t abort = backtrace_frame_named(bt, "abort");
    struct module *module = abort + 1 < bt->frame_count ? bt->frames[abort + 1].module : NULL;
    if (!module || !detect(module))
        return NULL;
    size_t frame = outline_find_frame(bt, NULL, python_prefix);
    const char *message = NULL;
    for (size_t i = frame; frame != NO_FRAME && !message && i <= frame + 1; i++)
        message = reported_by(bt, i, &reporter);
    return message || frame == NO_FRAME ? message : "Fatal Python error";
}

/* Where V8 ran out of memory, such as "Reached heap limit". The text is the function's argument. It
 * is needed again after several calls, so it is in a callee-saved register. */
static const char *node_memory_message(const struct backtrace *bt)
{
    size_t frame = backtrace_frame_named(bt, "v8::internal::V8::FatalProcessOutOfMemory");
    if (frame == NO_FRAME)
        return NULL;
    struct words registers = backtrace_frame_registers(bt, frame, false);
    const char *found = NULL;
    for (size_t i = 0; i < registers.count; i++) {
        const char *text = memory_constant_text(bt->process, registers.values[i]);
        if (text && found && strcmp(text, found) != 0)
            return NULL;
        if (text)
            found = text;
    }
    return found;
}

/* V8_Fatal formats its message between two marks in its frame, for the sake of crash reports. It
 * may have no name, but the function that it ends with is exported. */
static const char *v8_failure(const struct backtrace *bt)
{
    enum { MESSAGE_SIZE = 512 };
    const uint64_t start_mark = 0xdecade10, end_mark = 0xdecade11;
    size_t frame = backtrace_frame_named(bt, "V8_Fatal");
    if (frame == NO_FRAME)
        frame = backtrace_frame_named(bt, "v8::base::OS::Abort") + 1;
    struct words words = backtrace_frame_words(bt, frame);
    for (size_t i = 0; i < words.count; i++) {
        uint64_t text = words.address + (i + 1) * bt->word;
        if (words.values[i] == start_mark &&
            memory_peek(bt->process, text + MESSAGE_SIZE) == end_mark)
            return without_line_break(memory_text(bt->process, text));
    }
    return NULL;
}

/* Where the function that prints an uncaught exception has no name, its format tells. */
static const char *v8_uncaught(const struct backtrace *bt)
{
    size_t frame = backtrace_frame_named(bt, "v8::base::OS::Abort");
    return frame != NO_FRAME && outline_find_frame(bt, NULL, "%s\n\nFROM\n") == frame + 1
               ? "Uncaught ..."
               : NULL;
}

/* The argument is an AssertionInfo: file and line, expression, function. */
static const char *node_assertion(const struct backtrace *bt)
{
    uint64_t info;
    if (!call_site_constants(bt, backtrace_frame_named(bt, "node::Assert") + 1, 1, &info))
        return NULL;
    const char *place = memory_constant_text(bt->process, memory_peek(bt->process, info));
    const char *expression =
        memory_constant_text(bt->process, memory_peek(bt->process, info + bt->word));
    return place && expression ? arena_format(bt->arena, "%s: Check failed: %s", place, expression)
                               : NULL;
}

static const char *interpreter_message(const struct backtrace *bt)
{
    static const char *(*const readers[])(const struct backtrace *) = {
        node_memory_message, v8_failure,       v8_uncaught,
        node_assertion,      reported_message, unexported_python_message,
    };
    const char *message = NULL;
    for (size_t i = 0; !message && i < COUNT_OF(readers); i++)
        message = readers[i](bt);
    return message;
}

const struct runtime runtime_interpreters = {
    .detect = detect, .message = interpreter_message, .may_trap = true};
