/* Reads the lines that a dying program printed, and leaves out those of other processes. */
#include <inttypes.h>
#include <stdlib.h>

#include "model/signal.h"
#include "names/type.h"
#include "text/session.h"

enum {
    SANITIZER_LINES = 8,
    PRINTER_REACH = 32, /* frames from abort() to the function that printed */
    ASSERTION_LINES =
        8,            /* of source; clang names the last in the message, the first in the frame */
    LAST_LINES = 100, /* of a log, where a message may be that nothing else ties to the crash */
};

struct last_words {
    const char *message;
    bool terminated;
    const char *exception_type;
    const char *exception_what;
    const char *panic_runtime;
    const char *panic_message;
    const char *panic_location;
    struct string_list sanitizer_lines;
    bool sanitizer_done;
};

struct printed_message {
    const struct message *kind;
    struct groups groups; /* the last is the next line */
    uint64_t line;
    bool follows_stack;
};

typedef void words_reader(struct last_words *words, const char *const *group, struct arena *arena);

static void abort_message(struct last_words *words, const char *const *group, struct arena *arena)
{
    (void)arena;
    words->message = group[0];
}

static void terminated(struct last_words *words, const char *const *group, struct arena *arena)
{
    words->terminated = true;
    words->exception_type = group[1] ? type_as_written(group[1], arena) : "";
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
    words->panic_message = group[1] ? group[1] : group[PATTERN_GROUPS - 1];
    words->panic_location = group[2];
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
    if (opens)
        words->sanitizer_lines = (struct string_list){0};
    if (!opens && (words->sanitizer_done || !words->sanitizer_lines.count))
        return;
    if (words->sanitizer_lines.count < SANITIZER_LINES)
        string_list_add(&words->sanitizer_lines, group[0], arena);
    words->sanitizer_done = string_starts_with(group[0], "SUMMARY");
}

#define SOURCE_LINE "\\S+\\.\\w+:\\d+: "
#define START "(?<!\\S)"

#define HEAP "^(?:__libc_|_int_)?(?:c?free|[mc]alloc|realloc|memalign)$|^malloc_printerr$"
#define CHECK "^__\\w+_chk$|_chk_fail|^__fortify_fail"

/* The functions or libraries that print each kind of message, and so are on the stack. */
static const struct line_pattern by_assert = {"", "ssert|verbose_abort"};
static const struct line_pattern by_glibc = {"", "^__libc_(?:message|fatal)|^__assert|" HEAP};
static const struct line_pattern by_heap = {"", HEAP};
static const struct line_pattern by_check = {"", CHECK};
static const struct line_pattern by_virtual = {"", "^__cxa_\\w+_virtual"};
static const struct line_pattern by_node = {"", "^(?:node|v8)::"};
static const struct line_pattern by_terminate = {"", "terminate"};
static const struct line_pattern by_rust = {"", "^(?:std|core)::panic|rust_panic"};
static const struct line_pattern by_go = {"", "^runtime\\."};
static const struct line_pattern by_sanitizer = {"", "^(?:__|lib)(?:[a-z]+san|sanitizer)"};
static const struct line_pattern by_any = {"", "^__assert_fail|^std::terminate|" HEAP "|" CHECK};

static const struct message {
    struct line_pattern pattern;
    words_reader *read;
    const struct line_pattern *printer;
} messages[] = {
    {{"Assertion ", START "(?:\\S+: )?" SOURCE_LINE ".*Assertion [`'].*' failed\\.$"},
     abort_message,
     &by_assert},
    {{"Assertion failed: ", "Assertion failed: .*\\)$"}, abort_message, &by_assert},
    {{"Fatal glibc error: ", "Fatal glibc error: .*"}, abort_message, &by_glibc},
    {{"assertion ", START SOURCE_LINE ".*assertion .* failed.*"}, abort_message, &by_assert},
    {{"(): ", "\\b(?:free|malloc|calloc|realloc|munmap_chunk|mremap_chunk|malloc_consolidate|"
              "int_mallinfo|tcache_thread_shutdown)\\(\\): [a-z].*"},
     abort_message,
     &by_heap},
    {{"corrupt",
      "\\b(?:double free or corruption \\(.*\\)|(?<!: )corrupted (?:size vs\\. prev_size|"
      "double-linked list).*)$"},
     abort_message,
     &by_heap},
    {{" ***: ", "\\*\\*\\* [a-z ]+ \\*\\*\\*: .*terminated$"}, abort_message, &by_check},
    {{"virtual ",
      "(?:pure|deleted) virtual method called$|(?:Pure|Deleted) virtual function called!"},
     abort_message,
     &by_virtual},
    {{"FATAL ERROR: ", "FATAL ERROR: .*(?:out of memory|Allocation failed).*"},
     abort_message,
     &by_node},
    {{"terminate called ", "terminate called (?:after throwing an instance of '(.*)'|without an "
                           "active exception)$"},
     terminated,
     &by_terminate},
    {{"terminating", "libc\\+\\+abi[.\\w]*: terminating(?: (?:with|due to) uncaught exception of "
                     "type (.+?)(?:: (.*))?)?$"},
     terminated,
     &by_terminate},
    {{"what():  ", "what\\(\\):  (.*)"}, exception_what, &by_terminate},
    {{"panicked at ", "thread '.*'.* panicked at (?:'(.*)', )?(\\S+:\\d+:\\d+):?$"},
     rust_panic,
     &by_rust},
    {{"panic: ", START "panic: (.*?)(?: \\[recovered\\])?$"}, go_panic, &by_go},
    {{"fatal error: ", START "(fatal error: .*)"}, go_panic, &by_go},
    {{"goroutine ", START "goroutine \\d+ .*\\[.*\\]:$"}, goroutine, &by_go},
    {{"Sanitizer", "((?:ERROR|WARNING): \\w+Sanitizer: .*)|SUMMARY: \\w+Sanitizer.*"},
     sanitizer_line,
     &by_sanitizer},
    {{"runtime error: ", START "(\\S+:\\d+:\\d+: runtime error: .*)"},
     sanitizer_line,
     &by_sanitizer},
    {{" of size ", "(?:READ|WRITE|Read|Write) of size \\d+ at .*"}, sanitizer_line, &by_sanitizer},
    {{" is located ", "(?:Address )?0x[0-9a-f]+ is located .*"}, sanitizer_line, &by_sanitizer},
};

/* `bt full` and source listings show strings that the program may never have printed. */
static bool is_quoted(const char *line, const char *match)
{
    const char *start = strstr(line, match);
    return start && memchr(line, '"', (size_t)(start - line));
}

void last_words_read(struct session *session, const char *line, const char *body)
{
    struct printed_message *previous =
        session->message_count ? &session->messages[session->message_count - 1] : NULL;
    if (previous && previous->line == session->line_count && *line &&
        previous->kind->read == rust_panic)
        previous->groups.text[PATTERN_GROUPS - 1] = arena_string(session->arena, body);
    session->line_count += *line != '\0';

    struct groups groups;
    for (size_t i = 0; i < COUNT_OF(messages); i++) {
        if (patterns_match(session->patterns, &messages[i].pattern, line, &groups) &&
            !is_quoted(line, groups.text[0])) {
            *ARENA_PUSH(session->arena, session->messages, session->message_count) =
                (struct printed_message){&messages[i], groups, session->line_count,
                                         session->latest && signal_dumps_core(session->signal)};
            return;
        }
    }
}

static bool is_named(const struct session *session, const struct line_pattern *pattern,
                     const char *name)
{
    struct groups groups;
    return name && patterns_match(session->patterns, pattern, name, &groups);
}

enum fit { FIT_NOT, FIT_PERHAPS, FIT_SURELY };

/* An assertion names its place, which is that of the frame that called __assert_fail(). */
static enum fit fit_of_place(const char *message, const struct frame *caller, struct arena *arena)
{
    if (!caller->path || !caller->line)
        return FIT_PERHAPS;
    const char *file = strstr(message, arena_format(arena, "%s:", path_basename(caller->path)));
    const char *number = file ? strchr(file, ':') + 1 : NULL;
    if (number && strstr(message, "Assertion failed: ") && strrchr(number, ':'))
        number = strrchr(number, ':') + 1;
    uint64_t beyond = number ? strtoull(number, NULL, 10) - caller->line : UINT64_MAX;
    const char *name = caller->function ? caller->function : "";
    name = arena_substring(arena, name, strcspn(name, "<"));
    bool is_near = beyond <= ASSERTION_LINES && strstr(message, name);
    return beyond == 0 || is_near ? FIT_SURELY : FIT_NOT;
}

/* Whether the code that prints such a message is what called abort(). */
static enum fit fit_of_stack(const struct session *session, const struct printed_message *message,
                             const struct thread *thread)
{
    const struct line_pattern *printer = message->kind->printer;
    size_t top = signals_past_senders(thread);
    size_t end = smaller_of(thread->frame_count, top + PRINTER_REACH);
    const struct frame *frames = thread->frames;
    for (size_t i = top; printer == &by_assert && i + 1 < end; i++)
        if (string_equal(frames[i].function, "__assert_fail"))
            return fit_of_place(message->groups.text[0], &frames[i + 1], session->arena);
    const char *first_name = NULL;
    for (size_t i = top; i < end; i++) {
        if (is_named(session, printer, frames[i].function) ||
            is_named(session, printer, frames[i].module))
            return FIT_PERHAPS;
        first_name = first_name ? first_name : frames[i].function;
    }
    bool is_hidden = top >= end || !frames[top].function;
    return is_hidden && !is_named(session, &by_any, first_name) ? FIT_PERHAPS : FIT_NOT;
}

static bool belongs(const struct session *session, size_t index, const struct thread *thread)
{
    const struct printed_message *message = &session->messages[index];
    const struct line_pattern *printer = message->kind->printer;
    bool is_logged = index < session->logged_count;
    if (printer == &by_sanitizer && session_is_report(session))
        return !is_logged;
    enum fit fit = thread ? fit_of_stack(session, message, thread) : FIT_PERHAPS;
    /* Go goes on to print every goroutine. */
    bool is_last =
        !is_logged || printer == &by_go || session->log_lines - message->line < LAST_LINES;
    return fit == FIT_SURELY || (fit == FIT_PERHAPS && is_last);
}

/* The last message of each kind that belongs to the crash. */
static struct last_words choose_words(const struct session *session, const struct crash *crash)
{
    struct last_words words = {0};
    for (size_t i = 0; i < session->message_count; i++) {
        const struct printed_message *message = &session->messages[i];
        if (message->follows_stack && (words.message || words.exception_what))
            break;
        if (belongs(session, i, crash_thread(crash)))
            message->kind->read(&words, message->groups.text, session->arena);
    }
    return words;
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
    const struct last_words words = choose_words(session, crash);
    if (words.sanitizer_lines.count)
        crash_set_text(crash, FACT_SANITIZER_REPORT,
                       string_list_join(words.sanitizer_lines, "\n", crash->arena));

    /* A process that died of a fault did not die of what it, or another, printed earlier. */
    if (crash_text(crash, FACT_SIGNAL_NAME) && !crash_text_is(crash, FACT_SIGNAL_NAME, "SIGABRT"))
        return;
    const struct thread *thread = crash_thread(crash);
    const char *message = NULL;
    for (size_t i = 0; thread && i < thread->frame_count && !message; i++)
        message = message_in_frame(&thread->frames[i], crash->arena);
    crash_set_text(crash, FACT_ABORT_MESSAGE, message ? message : words.message);
    if (words.terminated) {
        crash_set_bool(crash, FACT_TERMINATE_CALLED, true);
        crash_set_text(crash, FACT_EXCEPTION_TYPE, words.exception_type);
        crash_set_text(crash, FACT_EXCEPTION_WHAT, words.exception_what);
    }
    if (words.panic_runtime) {
        crash_set_text(crash, FACT_PANIC_RUNTIME, words.panic_runtime);
        crash_set_text(crash, FACT_PANIC_MESSAGE, words.panic_message);
        crash_set_text(crash, FACT_PANIC_LOCATION, words.panic_location);
    }
}
