/* Finds where the trouble began, below any crash handler, and which signal it was. */

#include "model/signal.h"
#include "text/session.h"

/* How far in from a stack's top the C library's own frames can reach. */
enum { SENDER_REACH = 5 };

/* A fault this near the stack pointer is the stack's end. */
enum { BELOW_SP = 4096, ABOVE_SP = 256, NULL_PAGE = 4096 };

static bool is_sender(const struct session *session, const struct frame *frame)
{
    return session_in_set(session, "runtime.sender", frame);
}

static bool sends_signal(const struct session *session, const struct printed_thread *thread,
                         size_t top)
{
    for (size_t i = top; i < thread->frame_count && i < top + SENDER_REACH; i++) {
        if (thread->frames[i]->frame.signal_frame)
            break;
        if (is_sender(session, &thread->frames[i]->frame))
            return true;
    }
    return false;
}

bool signals_show_crash(const struct session *session, const struct printed_thread *thread)
{
    for (size_t i = 0; i < thread->frame_count; i++)
        if (thread->frames[i]->frame.signal_frame && sends_signal(session, thread, i + 1))
            return true;
    return sends_signal(session, thread, 0);
}

/* A handler that ends by sending a signal only reports the trouble. One that faults is the trouble,
 * as in a profiler's. With no fatal signal, the handler itself has called the debugger. */
size_t signals_find_fault_frame(const struct session *session, const struct printed_thread *thread)
{
    size_t fault = 0;
    bool is_printed_by_handler = thread->frames[0]->format->is_own;
    for (size_t i = 0; i + 1 < thread->frame_count; i++) {
        if (!thread->frames[i]->frame.signal_frame)
            continue;
        if (!sends_signal(session, thread, fault) && !(is_printed_by_handler && fault == 0) &&
            (fault > 0 || signal_dumps_core(session->signal)))
            break;
        fault = i + 1;
    }
    return fault;
}

size_t signals_past_senders(const struct session *session, const struct thread *thread)
{
    size_t past = thread->fault_frame;
    for (size_t i = past; i < thread->frame_count && i < thread->fault_frame + SENDER_REACH; i++)
        if (is_sender(session, &thread->frames[i]))
            past = i + 1;
    return past;
}

static bool calls_abort(const struct thread *thread, size_t top)
{
    for (size_t i = top; i < thread->frame_count && i < top + SENDER_REACH; i++) {
        if (thread->frames[i].signal_frame)
            break;
        if (string_equal(thread->frames[i].function, "abort"))
            return true;
    }
    return false;
}

/* A handler's first argument is its signal. */
static int signal_given_to_handler(const struct thread *thread)
{
    const struct frame *handler =
        thread->fault_frame >= 2 ? &thread->frames[thread->fault_frame - 2] : NULL;
    if (!handler || handler->arg_count == 0 || handler->inlined)
        return 0;
    struct value first = handler->args[0].value;
    bool fits = first.state == VALUE_PRESENT && first.type == TYPE_INT && first.number < 64;
    return fits && signal_name((int)first.number) ? (int)first.number : 0;
}

static int first_signal(const struct session *session, const struct thread *thread, int final)
{
    if (thread->fault_frame == 0 || (final && session->format->is_own))
        return final;
    if (calls_abort(thread, thread->fault_frame))
        return signal_number("SIGABRT");
    if (session->first_signal != session->signal)
        return session->first_signal;
    int given = signal_given_to_handler(thread);
    return given ? given : signal_can_come_from_cpu(final) ? final : 0;
}

/* A fault at the PC itself says what no list of a core's mappings does: that nothing is mapped
 * there, or that what is may not be executed. */
static void place_by_code(const struct crash *crash, struct frame *frame)
{
    if (frame->function || frame->module || frame->mapping_kind)
        return;
    if (crash_text_is(crash, FACT_SIGNAL_CODE, "SEGV_MAPERR")) {
        frame->module = frame->mapping_perms = "";
        frame->mapping_kind = "unmapped";
    } else if (crash_text_is(crash, FACT_SIGNAL_CODE, "SEGV_ACCERR")) {
        frame->module = "";
        frame->mapping_perms = "?\?-?";
        frame->mapping_kind = "anonymous";
    }
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; (at = strstr(at, word)); at++)
        if ((at == text || !is_identifier_char(at[-1])) && !is_identifier_char(at[strlen(word)]))
            return true;
    return false;
}

/* Other arguments than `this` are often null on purpose, so a line that is shown must use them. */
static void set_null_argument(const struct session *session, const struct frame *frame,
                              struct crash *crash)
{
    for (size_t i = 0; i < frame->arg_count; i++) {
        const struct argument *argument = &frame->args[i];
        const bool is_this = string_equal(argument->name, "this");
        if (argument->value.state == VALUE_PRESENT && argument->value.type == TYPE_ADDRESS &&
            argument->value.number < (is_this ? NULL_PAGE : 1) &&
            (is_this || !session->source_text || has_word(session->source_text, argument->name))) {
            crash_set_text(crash, FACT_FAULT_NULL_ARGUMENT, argument->name);
            return;
        }
    }
}

static void set_fault(const struct session *session, struct crash *crash, int signal)
{
    const struct thread *thread = crash_thread(crash);
    struct frame *frame = crash_fault_frame(crash);
    bool is_memory = signal == signal_number("SIGSEGV") || signal == signal_number("SIGBUS");
    /* Or else the siginfo is of the handler's signal. */
    bool is_first = thread->fault_frame == 0 || session->format->is_own;
    if (is_first && session->clues.has_code) {
        crash_set_text(crash, FACT_SIGNAL_CODE, signal_code_name(signal, session->clues.code));
        crash_set_bool(crash, FACT_SIGNAL_FAULT,
                       signal_can_come_from_cpu(signal) && session->clues.code > 0);
    } else if (signal && (!signal_can_come_from_cpu(signal) || is_sender(session, frame))) {
        crash_set_bool(crash, FACT_SIGNAL_FAULT, false);
    }

    bool cannot_run = string_equal(frame->mapping_kind, "unmapped") ||
                      (is_present(frame->mapping_perms) && frame->mapping_perms[2] != 'x');
    bool has_address =
        is_first && session->clues.has_address && !is_sender(session, frame) &&
        (!session->clues.has_code ||
         (session->clues.code > 0 && !crash_text_is(crash, FACT_SIGNAL_CODE, "SI_KERNEL")));
    if (signal && !is_memory) {
        crash_set_absent(crash, FACT_FAULT_ADDRESS);
    } else if (frame->has_pc &&
               (cannot_run || (has_address && session->clues.address == frame->pc))) {
        place_by_code(crash, frame);
        crash_set_number(crash, FACT_FAULT_ADDRESS, frame->pc);
        crash_set_text(crash, FACT_FAULT_ACCESS, "execute");
        crash_set_text(crash, FACT_FAULT_MAPPING_KIND, frame->mapping_kind);
        crash_set_text(crash, FACT_FAULT_MAPPING_PERMS, frame->mapping_perms);
        crash_set_bool(crash, FACT_SIGNAL_FAULT, true);
    } else if (has_address) {
        crash_set_number(crash, FACT_FAULT_ADDRESS, session->clues.address);
        crash_set_text(crash, FACT_FAULT_ACCESS, session->clues.access);
        crash_set_bool(crash, FACT_SIGNAL_FAULT, true);
        if (session->clues.has_sp &&
            session->clues.address - session->clues.sp + BELOW_SP <= BELOW_SP + ABOVE_SP)
            crash_set_bool(crash, FACT_STACK_EXHAUSTED, true);
    } else if (is_memory && !is_sender(session, frame)) {
        set_null_argument(session, frame, crash);
    }
}

void signals_set_facts(const struct session *session, struct crash *crash)
{
    const struct thread *thread = crash_thread(crash);
    int final = session->signal;
    if (!final && thread && calls_abort(thread, 0))
        final = signal_number("SIGABRT");
    crash_set_text(crash, FACT_SIGNAL_FINAL, signal_name(final));
    if (!thread) {
        crash_set_text(crash, FACT_SIGNAL_NAME, signal_name(final));
        return;
    }
    int first = first_signal(session, thread, final);
    crash_set_text(crash, FACT_SIGNAL_NAME, signal_name(first));
    if (thread->fault_frame > 0)
        crash_set_bool(crash, FACT_SIGNAL_HANDLED, true);
    set_fault(session, crash, first);
}
