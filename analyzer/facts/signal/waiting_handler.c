#include "facts/signal/waiting_handler.h"

#include "model/signal.h"
#include "unwind/delivery.h"

/* Where the stack could not be followed, the signal that a handler blocks gives it away. */
static bool may_be_in_handler(const struct thread *thread, const struct dump_thread *source)
{
    for (size_t i = 0; i < thread->frame_count; i++)
        if (thread->frames[i].signal_frame)
            return true;
    return thread->stop == STOP_MODULE_MISSING && delivery_blocks_a_crash(source);
}

static bool is_own_failure(const struct dump *dump, const struct signal_info *info)
{
    if (info->number == LINUX_SIGABRT)
        return info->has_sender && info->sender_pid == dump->pid;
    return signal_can_come_from_cpu(info->number) && (!info->has_code || info->code > 0);
}

/* Collectors and pagers protect pages of their own, and their handlers may wait for another thread.
 * So do debuggers in the process, with breakpoints. A stack's guard page is no such thing. */
static bool may_be_by_design(struct process *process, const struct signal_info *info, uint64_t sp)
{
    enum { NEAR_STACK = 64 * 1024 };
    if (info->number == LINUX_SIGTRAP)
        return true;
    uint64_t address = dump_data_address(process->dump, info->address);
    return info->number == LINUX_SIGSEGV && info->has_address &&
           dump_mapping_at(process->dump, address) && !process_module_at(process, address) &&
           address - (sp - NEAR_STACK) > NEAR_STACK + NEAR_STACK;
}

enum ending { ENDING_OWN_CAUSE, ENDING_ON_PURPOSE, ENDING_FROM_OUTSIDE };

static enum ending ending_of(const struct subject *first)
{
    struct crash trial = *first->crash;
    struct subject subject = *first;
    subject.crash = &trial;
    provide_signal(&subject);
    provide_sender(&subject);
    provide_last_words(&subject);
    if (crash_holds(&trial, FACT_SIGNAL_FAULT) ||
        trial.facts[FACT_SIGNAL_FAULT].state == VALUE_UNKNOWN ||
        crash_holds(&trial, FACT_TERMINATE_CALLED) || crash_text(&trial, FACT_ABORT_MESSAGE) ||
        crash_text(&trial, FACT_PANIC_RUNTIME) || crash_text(&trial, FACT_SANITIZER_REPORT) ||
        crash_text(&trial, FACT_SIGNAL_SYSCALL))
        return ENDING_OWN_CAUSE;
    return crash_text_is(&trial, FACT_SIGNAL_SENDER, "self") ? ENDING_ON_PURPOSE
                                                             : ENDING_FROM_OUTSIDE;
}

/* A signal from outside comes at any moment, perhaps just as a JVM is turning a fault into an
 * exception. A handler that is blocked is doing more than that. */
static bool explains(enum ending ending, const struct dump_thread *handling)
{
    return ending == ENDING_ON_PURPOSE ||
           (ending == ENDING_FROM_OUTSIDE && handling->syscall_known && handling->syscall >= 0);
}

struct waiting_handler waiting_handler_find(const struct subject *first)
{
    const struct dump *dump = first->process->dump;
    struct waiting_handler found = {0};
    enum ending ending = ENDING_OWN_CAUSE;
    for (size_t i = 1; i < dump->thread_count && !found.is_cause; i++) {
        struct signal_info info;
        uint64_t sp;
        if (!may_be_in_handler(&first->crash->threads[i], &dump->threads[i]) ||
            !unwind_find_handler(first->process, i, &info, &sp) || !is_own_failure(dump, &info))
            continue;
        if (found.index == 0)
            ending = ending_of(first);
        bool is_cause =
            explains(ending, &dump->threads[i]) && !may_be_by_design(first->process, &info, sp);
        if (found.index == 0 || is_cause)
            found = (struct waiting_handler){i, dump->threads[i].tid, dump->threads[0].tid,
                                             info.number, is_cause};
    }
    return found;
}

void waiting_handler_describe(const struct waiting_handler *handler, struct crash *crash)
{
    if (handler->is_cause) {
        crash_set_number(crash, FACT_SIGNAL_FINAL_THREAD, (uint64_t)handler->first_tid);
    } else if (handler->index != 0) {
        crash_set_number(crash, FACT_SIGNAL_OTHER_THREAD, (uint64_t)handler->tid);
        crash_set_text(crash, FACT_SIGNAL_OTHER_NAME, signal_name(handler->signal));
    }
}
