/* What the process said as it gave up. Each runtime has a reader in last_words/. */
#include "runtimes/readers.h"

/* Besides abort(), a runtime may give up on a trap instruction. */
static bool may_have_given_up(const struct crash *crash)
{
    if (crash_text_is(crash, FACT_SIGNAL_SENDER, "process"))
        return false;
    return crash_text_is(crash, FACT_SIGNAL_NAME, "SIGABRT") ||
           crash_text_is(crash, FACT_SIGNAL_NAME, "SIGILL") ||
           crash_text_is(crash, FACT_SIGNAL_NAME, "SIGTRAP");
}

static void absent_unless_found(struct crash *crash, enum fact_id id)
{
    if (crash->facts[id].state == VALUE_UNKNOWN)
        crash_set_absent(crash, id);
}

static void warn_if_cut(struct crash *crash)
{
    static const enum fact_id messages[] = {FACT_ABORT_MESSAGE, FACT_EXCEPTION_WHAT,
                                            FACT_PANIC_MESSAGE};
    for (size_t i = 0; i < COUNT_OF(messages); i++) {
        const char *text = crash_text(crash, messages[i]);
        if (text && strlen(text) > LIMIT_MESSAGE_SIZE)
            crash_warn(crash, "limit", "a long message is cut short (LIMIT_MESSAGE_SIZE)");
    }
}

/* Of those that may end on either kind of signal. */
static const char *runtime_message(const struct backtrace *bt)
{
    const char *message = interpreter_message(bt);
    return message ? message : glib_log_message(bt);
}

void provide_last_words(const struct subject *subject)
{
    struct crash *crash = subject->crash;
    struct backtrace bt;
    if (!may_have_given_up(crash) || !backtrace_open(&bt, subject))
        return;

    read_rust_panic(&bt);
    if (crash_text_is(crash, FACT_SIGNAL_NAME, "SIGABRT")) {
        read_go_panic(&bt);
        read_sanitizer_report(&bt);
        read_cxx_terminate(&bt);
        const char *message = c_library_message(&bt);
        if (!message)
            message = cxx_library_message(&bt);
        if (!message)
            message = runtime_message(&bt);
        crash_set_text(crash, FACT_ABORT_MESSAGE, message ? message : "");
    } else {
        crash_set_text(crash, FACT_ABORT_MESSAGE, runtime_message(&bt));
    }
    absent_unless_found(crash, FACT_PANIC_RUNTIME);
    warn_if_cut(crash);
}
