/* The last message of node and CPython, where no `call` block can tell it. */
#include "names/wording.h"
#include "runtimes/outline.h"
#include "runtimes/runtime.h"

static const char python_prefix[] = "Fatal Python error: ";

/* Of these, only CPython has to be known without its symbols. */
static bool detect(struct module *module)
{
    return strstr(module->name, "python") != NULL;
}

/* Since 3.13 CPython does not export the reporter that takes a format. */
static const char *unexported_python_message(const struct backtrace *bt)
{
    size_t abort = backtrace_frame_named(bt, "abort");
    struct module *module = abort + 1 < bt->frame_count ? bt->frames[abort + 1].module : NULL;
    if (!module || !detect(module) || backtrace_frame_containing(bt, "Py_Fatal") != NO_FRAME)
        return NULL;
    size_t frame = outline_find_frame(bt, NULL, python_prefix);
    for (size_t i = frame; frame != NO_FRAME && i <= frame + 1; i++) {
        uint64_t passed[2];
        if (!backtrace_arguments(bt, i + 1, COUNT_OF(passed), passed))
            continue;
        const char *function = memory_constant_text(bt->process, passed[0]);
        const char *format = memory_constant_text(bt->process, passed[1]);
        if (!function || !format)
            continue;
        SCOPED(text_free) struct text out = {0};
        text_format(&out, "%s%s: ", python_prefix, function);
        wording_add_format(&out, format, NULL, 0);
        return wording_shown(wording_line(text_string(&out), bt->arena), bt->arena);
    }
    return frame == NO_FRAME ? NULL : "Fatal Python error";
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
    if (!backtrace_arguments(bt, backtrace_frame_named(bt, "node::Assert") + 1, 1, &info))
        return NULL;
    const char *place = memory_constant_text(bt->process, memory_peek(bt->process, info));
    const char *expression = memory_constant_text(bt->process, memory_field(bt->process, info, 1));
    return place && expression ? arena_format(bt->arena, "%s: Check failed: %s", place, expression)
                               : NULL;
}

static const char *interpreter_message(const struct backtrace *bt)
{
    static const char *(*const readers[])(const struct backtrace *) = {
        node_memory_message, v8_failure, v8_uncaught, node_assertion, unexported_python_message,
    };
    const char *message = NULL;
    for (size_t i = 0; !message && i < COUNT_OF(readers); i++)
        message = readers[i](bt);
    return message;
}

const struct runtime runtime_interpreters = {
    .detect = detect, .message = interpreter_message, .may_trap = true};
