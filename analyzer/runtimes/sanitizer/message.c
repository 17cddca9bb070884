/* The report of AddressSanitizer or UndefinedBehaviorSanitizer. */
#include <inttypes.h>

#include "base/decode.h"
#include "base/limits.h"
#include "runtimes/printed.h"
#include "runtimes/runtime.h"
#include "runtimes/sanitizer/thread.h"

enum {
    REPORT_STACK_SIZE = 4096, /* from raise() out to the function that made the report */
    SMALLEST_PAGE = 4096,
    ASAN_BUFFER_SIZE = 65536,
};

/* __ubsan::Diag on 64-bit CPUs, the same from LLVM 7 and GCC 9 on. */
enum {
    DIAG_FILE_AT = 8,
    DIAG_LINE_AT = 16,
    DIAG_COLUMN_AT = 20,
    DIAG_LEVEL_AT = 40,
    DIAG_MESSAGE_AT = 48,
    DIAG_ARGUMENTS_AT = 64,
    DIAG_ARGUMENT_SIZE = 32,
    DIAG_VALUE_AT = 16,
    DIAG_MAX_ARGUMENTS = 8,
};
enum {
    ARGUMENT_STRING,
    ARGUMENT_TYPE,
    ARGUMENT_UINT,
    ARGUMENT_SINT,
    ARGUMENT_FLOAT,
    ARGUMENT_POINTER
};

/* The rest of a report is stacks, and dumps of the process's memory. */
static bool states_a_finding(const char *line)
{
    static const char *const marks[] = {
        "ERROR: ", "SUMMARY: ", " of size ", " is located ", "<== Memory access",
    };
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(line, marks[i]))
            return true;
    return false;
}

static const char *asan_findings(const struct backtrace *bt, uint64_t buffer)
{
    char head[256] = {0};
    memory_read(bt->process, buffer, head, sizeof head - 1);
    const char *error = strstr(head, "==ERROR: ");
    if (!error || !strstr(error, "Sanitizer"))
        return NULL;
    char *report = arena_array(bt->arena, ASAN_BUFFER_SIZE + 1, 1);
    memory_read(bt->process, buffer, report, ASAN_BUFFER_SIZE);
    report = decode_text((struct bytes){(const uint8_t *)report, strlen(report)}, DECODE_AS_SHOWN,
                         bt->arena);

    SCOPED(text_free) struct text findings = {0};
    char *rest;
    for (char *line = strtok_r(report, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        if (!states_a_finding(line) || findings.length + strlen(line) > LIMIT_MESSAGE_SIZE)
            continue;
        text_format(&findings, "%s%s", findings.length ? "\n" : "", line + strspn(line, " "));
        if (string_starts_with(line, "SUMMARY: "))
            break;
    }
    return text_copy(&findings, bt->arena);
}

static bool add_argument(const struct backtrace *bt, uint64_t argument, struct text *out)
{
    uint64_t at = argument + DIAG_VALUE_AT;
    uint64_t low_half = memory_peek(bt->process, bt->process->dump->big_endian ? at + 8 : at);
    const char *text;
    switch (memory_peek32(bt->process, argument)) {
    case ARGUMENT_STRING:
    case ARGUMENT_TYPE:
        /* A type's name is in the program's data, so that it need not be constant. */
        at = memory_peek(bt->process, at);
        if (!process_module_at(bt->process, at) || !(text = memory_text(bt->process, at)))
            return false;
        text_add(out, text);
        return true;
    case ARGUMENT_UINT:
        text_format(out, "%" PRIu64, low_half);
        return true;
    case ARGUMENT_SINT:
        text_add_decimal(out, (int64_t)low_half);
        return true;
    case ARGUMENT_FLOAT:
        text_add(out, "a floating-point value");
        return true;
    case ARGUMENT_POINTER:
        text_add_hex(out, memory_peek(bt->process, at));
        return true;
    default:
        return false;
    }
}

/* The text is gone, but the handler's frame still holds its template and arguments. */
static const char *ubsan_finding(const struct backtrace *bt, uint64_t diag)
{
    uint32_t line = memory_peek32(bt->process, diag + DIAG_LINE_AT);
    if (!is_line_number(line) || memory_peek32(bt->process, diag + DIAG_LEVEL_AT) != 0)
        return NULL;
    const char *file =
        memory_constant_text(bt->process, memory_peek(bt->process, diag + DIAG_FILE_AT));
    const char *form =
        file ? memory_constant_text(bt->process, memory_peek(bt->process, diag + DIAG_MESSAGE_AT))
             : NULL;
    if (!form || !strchr(form, ' ') || !strchr(file, '.'))
        return NULL;
    SCOPED(text_free) struct text out = {0};
    text_format(&out, "%s:%" PRIu32 ":%" PRIu32 ": runtime error: ", file, line,
                memory_peek32(bt->process, diag + DIAG_COLUMN_AT));
    for (; *form && out.length < LIMIT_MESSAGE_SIZE; form++) {
        if (*form != '%') {
            text_add_char(&out, *form);
            continue;
        }
        uint64_t index = (uint64_t)(*++form - '0');
        if (index >= DIAG_MAX_ARGUMENTS ||
            !add_argument(bt, diag + DIAG_ARGUMENTS_AT + index * DIAG_ARGUMENT_SIZE, &out))
            return NULL;
    }
    return text_copy(&out, bt->arena);
}

static const char *ubsan_report(const struct backtrace *bt)
{
    size_t handler = backtrace_frame_containing(bt, "__ubsan_handle_");
    if (handler == NO_FRAME || bt->word != 8)
        return NULL;
    /* The work is done in the exported function or in one that it calls. */
    uint64_t start = backtrace_frame_sp(bt, handler > 0 ? handler - 1 : 0);
    uint64_t end = smaller_of(backtrace_frame_sp(bt, handler + 1), start + REPORT_STACK_SIZE);
    for (uint64_t diag = start; diag < end; diag += 8) {
        const char *finding = ubsan_finding(bt, diag);
        if (finding)
            return finding;
    }
    return NULL;
}

/* ASan dies holding a copy of its report in pages of their own. */
static const char *asan_report(const struct backtrace *bt)
{
    struct words stack = memory_words(bt->process, bt->sp, bt->sp + REPORT_STACK_SIZE / 2);
    for (size_t i = 0; i < stack.count; i++) {
        uint64_t buffer = stack.values[i];
        const char *findings =
            buffer && buffer % SMALLEST_PAGE == 0 ? asan_findings(bt, buffer) : NULL;
        if (findings)
            return findings;
    }
    return NULL;
}

static void read_sanitizer_report(const struct backtrace *bt)
{
    const char *report = ubsan_report(bt);
    /* After a report that it recovered from, the program may abort for reasons of its own. */
    size_t abort = backtrace_frame_named(bt, "abort");
    const char *caller = backtrace_function(bt, abort + 1);
    if (!report && (!caller || string_starts_with(caller, "__")))
        report = asan_report(bt);
    crash_set_text(bt->crash, FACT_SANITIZER_REPORT, report ? report : "");
    if (!report)
        crash_set_text(bt->crash, FACT_SANITIZER_FINDING, thread_sanitizer_finding(bt));
}

/* Of the sanitizers, only ThreadSanitizer has to be known without its symbols. */
static bool detect(struct module *module)
{
    return string_starts_with(module->name, "libtsan.");
}

const struct runtime runtime_sanitizer = {.detect = detect, .last_words = read_sanitizer_report};
