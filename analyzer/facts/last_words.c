/* What the process said as it gave up. */
#include "facts/facts.h"
#include "runtimes/runtime.h"

/* Besides abort(), a runtime may give up on a trap instruction. */
static bool may_have_given_up(const struct crash *crash)
{
    if (crash_text_is(crash, FACT_SIGNAL_SENDER, "process"))
        return false;
    return crash_text_is(crash, FACT_SIGNAL_NAME, "SIGABRT") ||
           crash_text_is(crash, FACT_SIGNAL_NAME, "SIGILL") ||
           crash_text_is(crash, FACT_SIGNAL_NAME, "SIGTRAP");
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

void provide_last_words(const struct subject *subject)
{
    struct crash *crash = subject->crash;
    struct backtrace bt;
    if (!may_have_given_up(crash) || !backtrace_open(&bt, subject))
        return;

    bool aborted = crash_text_is(crash, FACT_SIGNAL_NAME, "SIGABRT");
    for (size_t i = 0; runtimes[i]; i++)
        if (runtimes[i]->last_words && (aborted || runtimes[i]->may_trap))
            runtimes[i]->last_words(&bt);
    const char *message = NULL;
    for (size_t i = 0; runtimes[i] && !message; i++)
        if (runtimes[i]->message && (aborted || runtimes[i]->may_trap))
            message = runtimes[i]->message(&bt);
    crash_set_text(crash, FACT_ABORT_MESSAGE, !message && aborted ? "" : message);
    if (crash->facts[FACT_PANIC_RUNTIME].state == VALUE_UNKNOWN)
        crash_set_absent(crash, FACT_PANIC_RUNTIME);
    warn_if_cut(crash);
}

void provide_last_words_cut_short(const struct subject *subject)
{
    struct backtrace bt;
    bool own_doing = crash_holds(subject->crash, FACT_SIGNAL_FAULT) ||
                     crash_text_is(subject->crash, FACT_SIGNAL_SENDER, "self");
    if (!own_doing || !backtrace_open(&bt, subject))
        return;
    for (size_t i = 0; runtimes[i]; i++)
        if (runtimes[i]->last_words_cut_short)
            runtimes[i]->last_words_cut_short(&bt);
}
