#include "facts/onset.h"

#include "runtimes/runtime.h"
#include "unwind/delivery.h"
#include "unwind/first_signal.h"

struct search {
    struct subject subject;
    struct process *process;
    enum unwinder unwinder;
    struct arena *scratch;
    const struct dump_thread **threads; /* the subject's */
    struct stack *stack;                /* likewise */
};

static void put_first(struct search *search, size_t index)
{
    const struct dump_thread *first = search->threads[0];
    search->threads[0] = search->threads[index];
    search->threads[index] = first;
}

/* The stack that the thread would have if it had crashed. It lasts until the next one. */
static struct stack trial_stack(struct search *search, size_t index)
{
    struct stack stack;
    arena_reset(search->scratch);
    unwind_thread(search->process, search->threads[index], true, UNWINDER_NATIVE, search->scratch,
                  &stack);
    return stack;
}

/* Puts first the first thread, from `from` on, that passes the test. */
static bool choose(struct search *search, size_t from,
                   bool (*test)(struct process *process, const struct stack *stack))
{
    for (size_t i = from; i < search->process->dump->thread_count; i++) {
        struct stack stack = trial_stack(search, i);
        if (stack.frame_count > 0 && test(search->process, &stack)) {
            put_first(search, i);
            return true;
        }
    }
    return false;
}

static bool ran_crash_handler(struct process *process, const struct stack *stack)
{
    struct first_signal first = stack->signal;
    return first.handled || first_signal_after_return(process, stack->thread, false, &first);
}

/* It may be in the call still, or have gone on to wait for the signal. */
static bool sent_signal(struct process *process, const struct stack *stack)
{
    const struct dump_thread *thread = stack->thread;
    const char *call = thread->syscall_known && thread->syscall >= 0
                           ? arch_syscall_name(process->arch, thread->syscall)
                           : NULL;
    return delivery_just_sent(process->dump, thread, &thread->registers) ==
               process->dump->signal.number ||
           (call && string_ends_with(call, "sigsuspend") &&
            !(thread->blocked_signals >> (process->dump->signal.number - 1) & 1));
}

/* A handler that repeats its signal with kill() has it blocked, so any other thread takes it. */
static void follow_repeated_signal(struct search *search)
{
    const struct dump *dump = search->process->dump;
    if (dump->thread_count > 1 && dump->threads[0].has_registers &&
        delivery_ended_itself(dump) == TRUTH_TRUE && dump->signal.code == LINUX_SI_USER &&
        !choose(search, 0, ran_crash_handler))
        choose(search, 0, sent_signal);
}

/* Of a snapshot's threads, one that runs says more than those that wait, perhaps for it. */
static void prefer_running_thread(struct search *search)
{
    const struct dump *dump = search->process->dump;
    if (dump->signal.number != 0 && dump->signal.number != LINUX_SIGSTOP)
        return;
    for (size_t i = 0; i < dump->thread_count; i++) {
        if (dump->threads[i].syscall_known && dump->threads[i].syscall < 0) {
            put_first(search, i);
            return;
        }
    }
}

static void unwind_crashed(struct search *search)
{
    unwind_thread(search->process, search->threads[0], true, search->unwinder,
                  search->process->arena, search->stack);
}

/* The runtime that only passed a crash on to this thread, or NULL. */
static const struct runtime *relayed_by(struct process *process, const struct stack *stack)
{
    for (size_t i = 0; runtimes[i]; i++)
        if (runtimes[i]->relayed_crash && runtimes[i]->relayed_crash(process, stack))
            return runtimes[i];
    return NULL;
}

static void follow_relayed_signal(struct search *search)
{
    const struct runtime *runtime = relayed_by(search->process, search->stack);
    if (runtime && choose(search, 1, runtime->began_crash))
        unwind_crashed(search);
}

static void fill_thread(struct search *search, size_t index, const struct stack *stack)
{
    struct thread *thread = &search->subject.crash->threads[index];
    *thread = (struct thread){.tid = stack->thread->tid, .crashed = index == 0};
    symbolize_stack(search->process, stack, search->subject.symbols, thread);
}

static void fill_crashed(struct search *search)
{
    struct stack *stack = search->stack;
    for (size_t i = 0; runtimes[i]; i++)
        if (runtimes[i]->recover_signal)
            runtimes[i]->recover_signal(search->process, stack);
    if (stack->frame_count > 0 && !stack->signal.handled)
        first_signal_after_return(search->process, stack->thread, true, &stack->signal);
    fill_thread(search, 0, stack);
}

/* Only the crashed thread's physical frames are needed once they have their symbols. */
static void fill_bystander(struct search *search, size_t index)
{
    struct stack stack;
    arena_reset(search->scratch);
    unwind_thread(search->process, search->threads[index], false, search->unwinder, search->scratch,
                  &stack);
    fill_thread(search, index, &stack);
    script_weave(&search->subject, &stack, &search->subject.crash->threads[index]);
}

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

/* A crash may still have been in its handler when another thread, or another process, ended the
 * program. One that does not explain the ending is only noted. */
static void follow_waiting_handler(struct search *search)
{
    struct process *process = search->process;
    struct crash *crash = search->subject.crash;
    enum ending ending = ENDING_OWN_CAUSE;
    size_t noted = 0;
    int noted_signal = 0;
    for (size_t i = 1; i < crash->thread_count; i++) {
        if (!may_be_in_handler(&crash->threads[i], search->threads[i]))
            continue;
        struct stack stack = trial_stack(search, i);
        uint64_t sp;
        if (!stack.signal.handled || stack.fault_frame >= stack.frame_count ||
            !is_own_failure(process->dump, &stack.signal.info) || relayed_by(process, &stack) ||
            !registers_get(&stack.frames[stack.fault_frame].registers, process->arch->sp_register,
                           &sp))
            continue;
        if (!noted) {
            ending = ending_of(&search->subject);
            noted = i;
            noted_signal = stack.signal.info.number;
        }
        if (explains(ending, stack.thread) && !may_be_by_design(process, &stack.signal.info, sp)) {
            crash_set_number(crash, FACT_SIGNAL_FINAL_THREAD, (uint64_t)search->threads[0]->tid);
            put_first(search, i);
            unwind_crashed(search);
            fill_crashed(search);
            fill_bystander(search, i);
            return;
        }
    }
    if (noted) {
        crash_set_number(crash, FACT_SIGNAL_OTHER_THREAD, (uint64_t)search->threads[noted]->tid);
        crash_set_text(crash, FACT_SIGNAL_OTHER_NAME, signal_name(noted_signal));
    }
}

struct subject onset_find(struct process *process, enum unwinder unwinder,
                          const struct symbol_options *symbols, struct arena *scratch)
{
    struct crash *crash = process->crash;
    size_t count = process->dump->thread_count;
    struct search search = {
        .process = process,
        .unwinder = unwinder,
        .scratch = scratch,
        .threads = ARENA_ARRAY(crash->arena, const struct dump_thread *, count),
        .stack = ARENA_NEW(crash->arena, struct stack),
    };
    search.subject = (struct subject){.process = process,
                                      .crash = crash,
                                      .threads = search.threads,
                                      .stack = search.stack,
                                      .symbols = symbols,
                                      .knowledge = symbols->knowledge};
    for (size_t i = 0; i < count; i++)
        search.threads[i] = &process->dump->threads[i];
    crash->threads = ARENA_ARRAY(crash->arena, struct thread, count);
    crash->thread_count = count;

    prefer_running_thread(&search);
    follow_repeated_signal(&search);
    unwind_crashed(&search);
    follow_relayed_signal(&search);
    fill_crashed(&search);
    for (size_t i = 1; i < count; i++)
        fill_bystander(&search, i);
    follow_waiting_handler(&search);
    for (size_t i = 0; runtimes[i]; i++)
        if (runtimes[i]->tasks && process->arch)
            runtimes[i]->tasks(&search.subject, scratch);
    return search.subject;
}
