/* Who sent the signal, and whether there was one at all. */
#include <inttypes.h>

#include "facts/facts.h"
#include "model/signal.h"
#include "unwind/delivery.h"

static void set_sender(const struct subject *subject, const struct signal_info *info)
{
    struct crash *crash = subject->crash;
    const struct dump *dump = subject->process->dump;
    const struct dump_thread *thread = subject->stack->thread;
    bool just_sent =
        dump->arch && delivery_just_sent(dump, thread, &thread->registers) == info->number;
    if (!info->has_code) {
        /* qemu-user and old kernels record no sender, but raise() leaves its arguments behind. */
        bool is_first = !crash_holds(crash, FACT_SIGNAL_HANDLED) || info->number == LINUX_SIGABRT;
        if (is_first && just_sent)
            crash_set_text(crash, FACT_SIGNAL_SENDER, "self");
        return;
    }
    /* The kernel sends these two as SI_USER, in the name of the process that earned them. */
    bool earned =
        (info->number == signal_number("SIGXFSZ") || info->number == signal_number("SIGPIPE")) &&
        info->code == LINUX_SI_USER && !just_sent;
    bool own = info->sender_pid == dump->pid;
    bool other = info->has_sender && !own;
    if (!other) {
        crash_set_text(crash, FACT_SIGNAL_SENDER, info->has_sender && !earned ? "self" : "kernel");
        crash_set_absent(crash, FACT_SIGNAL_SENDER_PID);
        crash_set_absent(crash, FACT_SIGNAL_SENDER_UID);
        return;
    }
    crash_set_text(crash, FACT_SIGNAL_SENDER, "process");
    crash_set_number(crash, FACT_SIGNAL_SENDER_UID, (uint64_t)info->sender_uid);
    if (info->sender_pid > 0)
        crash_set_number(crash, FACT_SIGNAL_SENDER_PID, (uint64_t)info->sender_pid);
    else
        crash_set_absent(crash, FACT_SIGNAL_SENDER_PID);
}

static void set_refused_call(struct crash *crash, const struct dump *dump,
                             const struct signal_info *info)
{
    if (!info->has_syscall)
        return;
    const char *name = dump->arch ? arch_syscall_name(dump->arch, info->syscall) : NULL;
    crash_set_text(crash, FACT_SIGNAL_SYSCALL,
                   name ? name : arena_format(crash->arena, "%" PRId64, info->syscall));
}

void provide_sender(const struct subject *subject)
{
    const struct dump *dump = subject->process->dump;
    enum value_state signal = subject->crash->facts[FACT_SIGNAL_NAME].state;
    if (signal == VALUE_UNKNOWN)
        return;
    bool snapshot = signal == VALUE_ABSENT;
    crash_set_bool(subject->crash, FACT_PROCESS_SNAPSHOT, snapshot);
    if (snapshot) {
        crash_set_absent(subject->crash, FACT_SIGNAL_SENDER);
        return;
    }
    const struct signal_info *first = &subject->stack->signal.info;
    const struct signal_info *info = first->number ? first : &dump->signal;
    set_sender(subject, info);
    set_refused_call(subject->crash, dump, info);
}
