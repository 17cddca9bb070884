/* Reads the lines that a dying program printed, and leaves out those of other processes. */
#include <ctype.h>
#include <inttypes.h>

#include "base/limits.h"
#include "model/signal.h"
#include "names/type.h"
#include "text/session.h"

enum {
    PRINTER_REACH = 32, /* frames from abort() to the function that printed */
    HELPER_REACH = 4,
    ASSERTION_LINES = 8, /* clang names an assertion's last line, and its frame has the first */
    LAST_LINES = 100,    /* of a log, where a message may be that nothing else ties to the crash */
};

struct printed_message {
    struct message message;
    uint64_t line;
    bool follows_stack;
};

/* Not as part of a sentence, a list or a quotation. */
static bool stands_alone(const char *line, const struct message *message)
{
    const size_t column = message->column;
    const char *start = line + strspn(line, " \t");
    const bool is_in_sentence =
        column >= 2 && line[column - 1] == ' ' &&
        (islower((unsigned char)line[column - 2]) || line[column - 2] == ',');
    return !is_in_sentence && !memchr(line, '`', column) && !memchr(line, '\'', column) &&
           *start != '|' && !string_starts_with(start, "- ") && !string_starts_with(start, "* ") &&
           !string_starts_with(start, "//") && !strstr(line, "~ /");
}

bool last_words_are_fatal(const struct session *session)
{
    return session->fatal_count > 0;
}

/* With no frames to go by, a second message of a kind is another process's. */
static bool begins_another_crash(const struct session *session, const struct message *message)
{
    if (session->has_died)
        return true;
    return !session->latest && session->text_has_no_frames && session->fatal_count > 0 &&
           session->fatal_fact == message->settings[0].id;
}

void last_words_read(struct session *session, const struct lines *lines)
{
    const struct knowledge *knowledge = session->knowledge;
    const char *line = text_string(&lines->line);
    session->line_count += *line != '\0';
    struct message message;
    /* `bt full` and source listings show strings that the program may never have printed. */
    if (!knowledge->read_message(knowledge->rules, line, lines->next, &message, session->arena) ||
        memchr(line, '"', message.column))
        return;
    if (session->start && message.is_fatal && message.setting_count &&
        stands_alone(line, &message)) {
        session->closed |= begins_another_crash(session, &message);
        if (session->closed)
            return;
        session->fatal_count += !session->latest;
        session->fatal_fact = message.settings[0].id;
        session->end = session->latest ? session->end : session->line_end;
    }
    session->patterns->matched_cut_line |=
        lines->line.length > LIMIT_MESSAGE_SIZE || strcspn(lines->next, "\n") > LIMIT_MESSAGE_SIZE;
    *ARENA_PUSH(session->arena, session->messages, session->message_count) =
        (struct printed_message){message, session->line_count,
                                 session->latest && signal_dumps_core(session->signal)};
}

static const char *text_set_by(const struct message *message, enum fact_id id)
{
    for (size_t i = 0; i < message->setting_count; i++)
        if (message->settings[i].id == id)
            return message->settings[i].value.text;
    return NULL;
}

enum fit { FIT_NOT, FIT_PERHAPS, FIT_LIKELY, FIT_SURELY };

/* An assertion names its place, which is that of the frame that called __assert_fail(). */
static enum fit fit_of_place(const struct message *message, const struct frame *caller,
                             struct arena *arena)
{
    if (!caller->path || !caller->line)
        return FIT_LIKELY;
    if (!string_equal(path_basename(message->file), path_basename(caller->path)))
        return FIT_NOT;
    uint64_t beyond = message->line - caller->line;
    const char *name = caller->function ? caller->function : "";
    name = arena_substring(arena, name, strcspn(name, "<"));
    bool is_near = beyond <= ASSERTION_LINES && strstr(message->text, name);
    return beyond == 0 || is_near ? FIT_SURELY : FIT_NOT;
}

/* Whether the code that prints such a message is what called abort(). */
static enum fit fit_of_stack(const struct session *session, const struct message *message,
                             const struct thread *thread)
{
    size_t top = signals_past_senders(session, thread);
    size_t end = smaller_of(thread->frame_count, top + PRINTER_REACH);
    const struct frame *frames = thread->frames;
    for (size_t i = top; message->file && i + 1 < end; i++)
        if (string_equal(frames[i].function, "__assert_fail"))
            return fit_of_place(message, &frames[i + 1], session->arena);
    const struct frame *first_named = NULL;
    for (size_t i = top; i < end; i++) {
        if (message->printer && session_in_set(session, message->printer, &frames[i]))
            return FIT_LIKELY;
        if (!first_named && frames[i].function)
            first_named = &frames[i];
    }
    bool is_hidden = !message->printer || top >= end || !frames[top].function;
    bool is_anothers = first_named && session_in_set(session, "printer.any", first_named);
    return is_hidden && !is_anothers ? FIT_PERHAPS : FIT_NOT;
}

static bool belongs(const struct session *session, size_t index, const struct crash *crash)
{
    const struct message *message = &session->messages[index].message;
    bool is_logged = index < session->logged_count;
    if (text_set_by(message, FACT_SANITIZER_REPORT) && session_is_report(session))
        return !is_logged;
    const struct thread *thread = crash_thread(crash);
    enum fit fit = thread ? fit_of_stack(session, message, thread) : FIT_PERHAPS;
    /* A runtime's own traceback leaves out the frames that printed it. */
    if (!is_logged && thread && session->format->is_own &&
        (text_set_by(message, FACT_PANIC_RUNTIME) || text_set_by(message, FACT_SANITIZER_REPORT)))
        return true;

    /* A process that died of a fault did not die of what it, or another, printed earlier. */
    const char *signal = crash_text(crash, FACT_SIGNAL_NAME);
    const char *implied = text_set_by(message, FACT_SIGNAL_NAME);
    if (signal && !string_equal(signal, implied ? implied : "SIGABRT") &&
        (implied || fit < FIT_LIKELY))
        return false;
    /* Go goes on to print every goroutine. */
    bool is_last = !is_logged || string_equal(text_set_by(message, FACT_PANIC_RUNTIME), "go") ||
                   session->log_lines - session->messages[index].line < LAST_LINES;
    return fit == FIT_SURELY || (fit != FIT_NOT && is_last);
}

static void apply(const struct message *message, struct crash *crash)
{
    for (size_t i = 0; i < message->setting_count; i++) {
        struct fact_setting setting = message->settings[i];
        if (setting.id == FACT_EXCEPTION_TYPE && setting.value.state == VALUE_PRESENT)
            setting.value.text = type_as_written(setting.value.text, crash->arena);
        if (setting.id != FACT_SIGNAL_NAME || !crash_text(crash, FACT_SIGNAL_NAME))
            crash->facts[setting.id] = setting.value;
    }
}

/* Messages that begin by setting the same fact are rivals, of which the last that belongs wins. */
static void apply_messages(const struct session *session, struct crash *crash)
{
    const struct message *chosen[FACT_COUNT] = {0};
    for (size_t i = 0; i < session->message_count; i++) {
        const struct printed_message *printed = &session->messages[i];
        if (printed->follows_stack && (chosen[FACT_ABORT_MESSAGE] || chosen[FACT_TERMINATE_CALLED]))
            break;
        if (printed->message.setting_count && belongs(session, i, crash))
            chosen[printed->message.settings[0].id] = &printed->message;
    }
    for (size_t id = 0; id < FACT_COUNT; id++)
        if (chosen[id])
            apply(chosen[id], crash);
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

/* An assertion's helper is told the line that it was called from. */
static void mark_helpers(const struct session *session, const struct thread *thread)
{
    const size_t top = signals_past_senders(session, thread);
    for (size_t i = top;
         top > thread->fault_frame && i + 1 < smaller_of(thread->frame_count, top + HELPER_REACH);
         i++) {
        const struct frame *frame = &thread->frames[i];
        for (size_t a = 0; a < frame->arg_count; a++) {
            const struct argument *argument = &frame->args[a];
            if (strcasestr(argument->name, "line") && argument->value.number &&
                argument->value.number == frame[1].line)
                for (size_t j = top; j <= i; j++)
                    thread->frames[j].fatal_helper = TRUTH_TRUE;
        }
    }
}

void last_words_set_facts(const struct session *session, struct crash *crash)
{
    if (crash_thread(crash))
        mark_helpers(session, crash_thread(crash));
    apply_messages(session, crash);
    if (crash_text(crash, FACT_SIGNAL_NAME) && !crash_text_is(crash, FACT_SIGNAL_NAME, "SIGABRT"))
        return;
    const struct thread *thread = crash_thread(crash);
    const char *message = NULL;
    for (size_t i = 0; thread && i < thread->frame_count && !message; i++)
        message = message_in_frame(&thread->frames[i], crash->arena);
    if (message)
        crash_set_text(crash, FACT_ABORT_MESSAGE, message);
}
