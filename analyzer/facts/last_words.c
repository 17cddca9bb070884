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
static const char *runtime_message(const struct scene *scene)
{
    const char *message = interpreter_message(scene);
    return message ? message : glib_log_message(scene);
}

void provide_last_words(const struct subject *subject)
{
    struct crash *crash = subject->crash;
    struct scene scene;
    if (!may_have_given_up(crash) || !scene_open(&scene, subject))
        return;

    read_rust_panic(&scene);
    if (crash_text_is(crash, FACT_SIGNAL_NAME, "SIGABRT")) {
        read_go_panic(&scene);
        read_sanitizer_report(&scene);
        read_cxx_terminate(&scene);
        const char *message = c_library_message(&scene);
        if (!message)
            message = cxx_library_message(&scene);
        if (!message)
            message = runtime_message(&scene);
        crash_set_text(crash, FACT_ABORT_MESSAGE, message ? message : "");
    } else {
        crash_set_text(crash, FACT_ABORT_MESSAGE, runtime_message(&scene));
    }
    absent_unless_found(crash, FACT_PANIC_RUNTIME);
    warn_if_cut(crash);
}
