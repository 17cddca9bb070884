/* Reads the lines that a dying program printed. */
#include <inttypes.h>

#include "model/signal.h"
#include "text/session.h"

enum { SANITIZER_LINES = 8 };

typedef void words_reader(struct last_words *words, const char *const *group, struct arena *arena);

static void abort_message(struct last_words *words, const char *const *group, struct arena *arena)
{
    (void)arena;
    words->message = group[0];
}

/* As in a core, a type is named without the library's inline namespaces. */
static const char *plain_type(const char *type, struct arena *arena)
{
    static const char *const namespaces[] = {"::__cxx11::", "::__1::"};
    char *plain = arena_string(arena, type);
    for (size_t i = 0; i < COUNT_OF(namespaces); i++) {
        size_t length = strlen(namespaces[i]) - 2;
        for (char *at = plain; (at = strstr(at, namespaces[i]));)
            memmove(at, at + length, strlen(at + length) + 1);
    }
    return plain;
}

static void terminated(struct last_words *words, const char *const *group, struct arena *arena)
{
    words->terminated = true;
    words->exception_type = group[1] ? plain_type(group[1], arena) : "";
    words->exception_what = group[2];
}

static void exception_what(struct last_words *words, const char *const *group, struct arena *arena)
{
    (void)arena;
    if (is_present(words->exception_type) && !words->exception_what)
        words->exception_what = group[1];
}

static void rust_panic(struct last_words *words, const char *const *group, struct arena *arena)
{
    (void)arena;
    words->panic_runtime = "rust";
    words->panic_message = group[1];
    words->panic_location = group[2];
    words->panic_message_follows = !group[1];
}

static void go_panic(struct last_words *words, const char *const *group, struct arena *arena)
{
    (void)arena;
    if (!words->panic_runtime)
        words->panic_message = group[1];
}

static void goroutine(struct last_words *words, const char *const *group, struct arena *arena)
{
    (void)group;
    (void)arena;
    if (!words->panic_runtime && words->panic_message)
        words->panic_runtime = "go";
}

static void sanitizer_line(struct last_words *words, const char *const *group, struct arena *arena)
{
    bool opens = group[1] != NULL;
    if (opens && words->sanitizer_done)
        words->sanitizer_lines = (struct string_list){0};
    if (!opens && (words->sanitizer_done || !words->sanitizer_lines.count))
        return;
    if (words->sanitizer_lines.count < SANITIZER_LINES)
        string_list_add(&words->sanitizer_lines, group[0], arena);
    words->sanitizer_done = string_starts_with(group[0], "SUMMARY");
}

#define SOURCE_LINE "\\S+\\.\\w+:\\d+: "
#define START "(?<!\\S)"

static const struct message {
    struct line_pattern pattern;
    words_reader *read;
} messages[] = {
    {{"Assertion ", START "(?:\\S+: )?" SOURCE_LINE ".*Assertion [`'].*' failed\\.$"},
     abort_message},
    {{"Assertion failed: ", "Assertion failed: .*\\)$"}, abort_message},
    {{"Fatal glibc error: ", "Fatal glibc error: .*"}, abort_message},
    {{"assertion ", START SOURCE_LINE ".*assertion .* failed.*"}, abort_message},
    {{"(): ", "\\b(?:free|malloc|calloc|realloc|munmap_chunk|mremap_chunk|malloc_consolidate|"
              "int_mallinfo|tcache_thread_shutdown)\\(\\): [a-z].*"},
     abort_message},
    {{"corrupt",
      "\\b(?:double free or corruption \\(.*\\)|(?<!: )corrupted (?:size vs\\. prev_size|"
      "double-linked list).*)$"},
     abort_message},
    {{" ***: ", "\\*\\*\\* [a-z ]+ \\*\\*\\*: .*terminated$"}, abort_message},
    {{"virtual ",
      "(?:pure|deleted) virtual method called$|(?:Pure|Deleted) virtual function called!"},
     abort_message},
    {{"FATAL ERROR: ", "FATAL ERROR: .*(?:out of memory|Allocation failed).*"}, abort_message},
    {{"terminate called ", "terminate called (?:after throwing an instance of '(.*)'|without an "
                           "active exception)$"},
     terminated},
    {{"terminating", "libc\\+\\+abi[.\\w]*: terminating(?: (?:with|due to) uncaught exception of "
                     "type (.+?)(?:: (.*))?)?$"},
     terminated},
    {{"what():  ", "what\\(\\):  (.*)"}, exception_what},
    {{"panicked at ", "thread '.*'.* panicked at (?:'(.*)', )?(\\S+:\\d+:\\d+):?$"}, rust_panic},
    {{"panic: ", START "panic: (.*?)(?: \\[recovered\\])?$"}, go_panic},
    {{"fatal error: ", START "(fatal error: .*)"}, go_panic},
    {{"goroutine ", START "goroutine \\d+ .*\\[.*\\]:$"}, goroutine},
    {{"Sanitizer", "((?:ERROR|WARNING): \\w+Sanitizer.*)|SUMMARY: \\w+Sanitizer.*"},
     sanitizer_line},
    {{"runtime error: ", START "(\\S+:\\d+:\\d+: runtime error: .*)"}, sanitizer_line},
    {{" of size ", "(?:READ|WRITE|Read|Write) of size \\d+ at .*"}, sanitizer_line},
    {{" is located ", "(?:Address )?0x[0-9a-f]+ is located .*"}, sanitizer_line},
};

/* `bt full` and source listings show strings that the program may never have printed. */
static bool is_quoted(const char *line, const char *match)
{
    const char *start = strstr(line, match);
    return start && memchr(line, '"', (size_t)(start - line));
}

void last_words_read(struct session *session, const char *line, const char *body)
{
    struct last_words *words = &session->words;
    if (session->closed || (session->latest && signal_dumps_core(session->signal) &&
                            (words->message || words->exception_what)))
        return;
    if (words->panic_message_follows)
        words->panic_message = arena_string(session->arena, body);
    words->panic_message_follows = false;

    struct groups groups;
    for (size_t i = 0; i < COUNT_OF(messages); i++) {
        if (patterns_match(&session->patterns, &messages[i].pattern, line, &groups) &&
            !is_quoted(line, groups.text[0])) {
            messages[i].read(words, groups.text, session->arena);
            return;
        }
    }
}

static const char *string_argument(const struct frame *frame, const char *name)
{
    for (size_t i = 0; i < frame->arg_count; i++)
        if (string_equal(frame->args[i].name, name))
            return frame->args[i].data;
    return NULL;
}

/* With glibc's debug files, the frames hold the message even where the output was not kept. */
static const char *message_in_frame(const struct frame *frame, struct arena *arena)
{
    if (string_equal(frame->function, "malloc_printerr"))
        return string_argument(frame, "str");
    const char *check = string_argument(frame, "msg");
    if (check && string_equal(frame->function, "__fortify_fail"))
        return arena_format(arena, "*** %s ***: terminated", check);

    const char *expression = string_argument(frame, "assertion");
    const char *file = string_argument(frame, "file");
    const char *function = string_argument(frame, "function");
    struct value line = frame_argument(frame, "line");
    if (!expression || !file || !function || line.state != VALUE_PRESENT ||
        !string_starts_with(frame->function ? frame->function : "", "__assert_fail"))
        return NULL;
    return arena_format(arena, "%s:%" PRIu64 ": %s: Assertion `%s' failed.", file, line.number,
                        function, expression);
}

void last_words_set_facts(const struct session *session, struct crash *crash)
{
    const struct last_words *words = &session->words;
    if (words->sanitizer_lines.count)
        crash_set_text(crash, FACT_SANITIZER_REPORT,
                       string_list_join(words->sanitizer_lines, "\n", crash->arena));

    /* A process that died of a fault did not die of what it, or another, printed earlier. */
    if (crash_text(crash, FACT_SIGNAL_NAME) && !crash_text_is(crash, FACT_SIGNAL_NAME, "SIGABRT"))
        return;
    const struct thread *thread = crash_thread(crash);
    const char *message = NULL;
    for (size_t i = 0; thread && i < thread->frame_count && !message; i++)
        message = message_in_frame(&thread->frames[i], crash->arena);
    crash_set_text(crash, FACT_ABORT_MESSAGE, message ? message : words->message);
    if (words->terminated) {
        crash_set_bool(crash, FACT_TERMINATE_CALLED, true);
        crash_set_text(crash, FACT_EXCEPTION_TYPE, words->exception_type);
        crash_set_text(crash, FACT_EXCEPTION_WHAT, words->exception_what);
    }
    if (words->panic_runtime) {
        crash_set_text(crash, FACT_PANIC_RUNTIME, words->panic_runtime);
        crash_set_text(crash, FACT_PANIC_MESSAGE, words->panic_message);
        crash_set_text(crash, FACT_PANIC_LOCATION, words->panic_location);
    }
}
