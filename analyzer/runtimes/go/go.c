/* Go's descriptor, and the signal that began its crash: whatever that was, the runtime ends by
 * SIGABRT. Sources: sighandler and sigpanic in runtime/signal_unix.go. */
#include "runtimes/go/go.h"
#include "process/symtab.h"
#include "unwind/delivery.h"

enum { RUNTIME_FRAMES = 24 };

/* Whether Go's linker made the module, or a part of it. */
static bool detect(struct module *module)
{
    struct image *image = module_image(module);
    return image && image_section(image, ".noptrbss");
}

/* Go raises its signals without the C library. */
static bool ended_by_go(const struct process *process, const struct stack *stack)
{
    struct module *module = stack->frame_count > 0 ? stack->frames[0].module : NULL;
    return process->dump->signal.number == LINUX_SIGABRT && module && detect(module);
}

static size_t frames_near_top(const struct stack *stack)
{
    return (size_t)smaller_of(stack->frame_count, RUNTIME_FRAMES);
}

/* The frame that SIGQUIT interrupted, or 0. */
static size_t find_quit(struct process *process, const struct stack *stack,
                        struct first_signal *quit)
{
    for (size_t i = 0; i + 1 < frames_near_top(stack); i++)
        if (delivery_at_frame(process, stack, i, quit) && quit->info.number == LINUX_SIGQUIT)
            return i + 1;
    return 0;
}

static bool is_relayed(const struct process *process, const struct first_signal *quit)
{
    return quit->info.has_sender && quit->info.sender_pid == process->dump->pid;
}

/* After a fatal signal the runtime sends SIGQUIT from thread to thread, for their stacks, and in
 * older releases the last one ends the process. */
static bool relayed_crash(struct process *process, const struct stack *stack)
{
    struct first_signal quit;
    return ended_by_go(process, stack) && find_quit(process, stack, &quit) &&
           is_relayed(process, &quit);
}

static bool began_crash(struct process *process, const struct stack *stack)
{
    struct first_signal quit;
    return find_quit(process, stack, &quit) ? !is_relayed(process, &quit) : stack->signal.handled;
}

static bool is_in(const struct physical_frame *frame, const char *function)
{
    return string_equal(symtab_name_at(frame->module, physical_frame_address(frame)), function);
}

/* The handler made the faulting code call sigpanic, and returned. The last signal's frame has since
 * overwritten that one's, and Go's code keeps no register for its caller. */
static void recover_thrown_fault(struct process *process, struct stack *stack)
{
    for (size_t i = 2; i < frames_near_top(stack); i++) {
        struct physical_frame *frame = &stack->frames[i];
        struct signal_info info;
        if (!frame->interrupted || !is_in(frame - 1, "runtime.sigpanic") ||
            !is_in(frame - 2, "runtime.throw") ||
            !go_fault_at(process, stack->thread, frame->registers.pc, &info))
            continue;
        frame->registers.known &= REGISTER_BIT(process->arch->sp_register);
        stack->signal = (struct first_signal){.info = info, .handled = true};
        stack->fault_frame = i;
        return;
    }
}

/* The runtime may have died of SIGQUIT, or of a fault that it could not turn into a panic. */
static void recover_signal(struct process *process, struct stack *stack)
{
    if (!ended_by_go(process, stack))
        return;
    struct first_signal quit;
    size_t interrupted = find_quit(process, stack, &quit);
    if (!interrupted) {
        recover_thrown_fault(process, stack);
    } else if (!is_relayed(process, &quit)) {
        stack->signal = quit;
        stack->fault_frame = interrupted;
    }
}

const struct runtime runtime_go = {
    .detect = detect,
    .step_at = go_step_at,
    .row_at = go_row_at,
    .tasks = go_tasks,
    .relayed_crash = relayed_crash,
    .began_crash = began_crash,
    .recover_signal = recover_signal,
    .last_words = go_last_words,
};
