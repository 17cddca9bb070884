#include "runtimes/backtrace.h"

#include "code/call.h"
#include "code/origin.h"
#include "process/function_range.h"

enum { FRAME_BYTES = 2048 };

/* Without its debug files, a shared C library has nameless frames of its own. */
static bool is_plain_c(const struct backtrace *bt, const struct thread *thread)
{
    const struct module *libc = bt->frames[0].module;
    for (size_t i = thread->fault_frame; i < thread->frame_count; i++) {
        const struct frame *frame = &thread->frames[i];
        bool in_shared_libc =
            libc && !libc->is_executable && string_equal(frame->module, libc->name);
        if (!frame->inlined && !in_shared_libc &&
            (!is_present(frame->symbol) || string_starts_with(frame->symbol, "_Z")))
            return false;
    }
    return thread->stop == STOP_OUTERMOST;
}

bool backtrace_open(struct backtrace *bt, const struct subject *subject)
{
    const struct stack *stack = subject->stack;
    const struct thread *thread = crash_thread(subject->crash);
    if (!thread || !subject->process->arch || stack->fault_frame >= stack->frame_count)
        return false;
    *bt = (struct backtrace){
        .process = subject->process,
        .crash = subject->crash,
        .arena = subject->crash->arena,
        .frames = stack->frames + stack->fault_frame,
        .frame_count =
            (size_t)smaller_of(stack->frame_count - stack->fault_frame, BACKTRACE_FRAMES),
        .thread = stack->thread,
        .word = subject->process->dump->word_size,
    };
    bt->sp = backtrace_frame_sp(bt, 0);
    bt->plain_c = is_plain_c(bt, thread);
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct frame *frame = &thread->frames[i];
        size_t index = frame->physical - stack->fault_frame;
        if (frame->inlined || index >= bt->frame_count)
            continue;
        bt->functions[index] = is_present(frame->function) ? frame->function : NULL;
        bt->has_source[index] = frame->line != 0 && !frame->extra_source;
    }
    return true;
}

size_t backtrace_frame_named(const struct backtrace *bt, const char *name)
{
    for (size_t i = 0; i < bt->frame_count; i++)
        if (string_equal(bt->functions[i], name))
            return i;
    return NO_FRAME;
}

size_t backtrace_frame_containing(const struct backtrace *bt, const char *part)
{
    for (size_t i = 0; i < bt->frame_count; i++)
        if (bt->functions[i] && strstr(bt->functions[i], part))
            return i;
    return NO_FRAME;
}

const char *backtrace_function(const struct backtrace *bt, size_t frame)
{
    return frame < bt->frame_count ? bt->functions[frame] : NULL;
}

bool backtrace_function_range(const struct backtrace *bt, size_t frame, uint64_t *start,
                              uint64_t *end)
{
    if (frame >= bt->frame_count)
        return false;
    const struct physical_frame *physical = &bt->frames[frame];
    return function_range_at(physical->module, physical_frame_address(physical), start, end);
}

bool backtrace_range_at(const struct backtrace *bt, uint64_t address, uint64_t *start,
                        uint64_t *end)
{
    address = dump_code_address(bt->process->dump, address);
    return function_range_at(process_module_at(bt->process, address), address, start, end);
}

size_t backtrace_abort_caller(const struct backtrace *bt)
{
    size_t caller = backtrace_frame_named(bt, "abort") + 1;
    return caller < bt->frame_count && !bt->frames[caller].guessed ? caller : NO_FRAME;
}

uint64_t backtrace_frame_entry(const struct backtrace *bt, size_t frame)
{
    if (frame + 1 >= bt->frame_count || bt->frames[frame + 1].interrupted)
        return 0;
    struct call call = call_of_frame(bt->process, &bt->frames[frame + 1].registers);
    return call.kind == CALL_DIRECT ? code_pointer(call_beyond_stub(bt->process, call.target)) : 0;
}

bool backtrace_arguments(const struct backtrace *bt, size_t frame, size_t count,
                         uint64_t *arguments)
{
    if (frame >= bt->frame_count || bt->frames[frame].guessed || bt->frames[frame].interrupted)
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct origin *origin = origin_at_call(bt->process, &bt->frames[frame].registers,
                                                     bt->process->arch->argument_registers[i]);
        arguments[i] = origin->may_be_stale ? 0 : origin->value;
    }
    return true;
}

uint64_t backtrace_frame_sp(const struct backtrace *bt, size_t frame)
{
    uint64_t sp = 0;
    if (frame < bt->frame_count)
        registers_get(&bt->frames[frame].registers, bt->process->arch->sp_register, &sp);
    return sp;
}

struct words backtrace_frame_words(const struct backtrace *bt, size_t frame)
{
    uint64_t sp = backtrace_frame_sp(bt, frame);
    uint64_t above = backtrace_frame_sp(bt, frame + 1);
    if (!sp)
        return (struct words){0};
    return memory_words(bt->process, sp,
                        above >= sp ? smaller_of(above, sp + FRAME_BYTES) : sp + FRAME_BYTES);
}

struct words backtrace_frame_registers(const struct backtrace *bt, size_t frame, bool own)
{
    struct words words = {.values = ARENA_ARRAY(bt->arena, uint64_t, REGISTER_SLOTS)};
    for (int slot = 0; slot < REGISTER_SLOTS && frame < bt->frame_count; slot++) {
        uint64_t value, inherited;
        if (!(bt->process->arch->callee_saved & REGISTER_BIT(slot)) ||
            !registers_get(&bt->frames[frame].registers, slot, &value))
            continue;
        if (own && (frame + 1 == bt->frame_count ||
                    !registers_get(&bt->frames[frame + 1].registers, slot, &inherited) ||
                    inherited == value))
            continue;
        words.values[words.count++] = value;
    }
    return words;
}

bool backtrace_frame_holds(const struct backtrace *bt, size_t frame, uint64_t value)
{
    struct words places[] = {backtrace_frame_words(bt, frame),
                             backtrace_frame_registers(bt, frame, false)};
    for (size_t p = 0; p < COUNT_OF(places); p++)
        for (size_t i = 0; i < places[p].count; i++)
            if (places[p].values[i] == value)
                return true;
    return false;
}

uint64_t backtrace_dead_stack(const struct backtrace *bt, uint64_t size)
{
    const struct mapping *stack = dump_mapping_at(bt->process->dump, bt->sp);
    return stack ? bt->sp - smaller_of(size, bt->sp - stack->start) : bt->sp;
}

char *without_line_break(char *text)
{
    for (size_t length = text ? strlen(text) : 0; length > 0 && text[length - 1] == '\n'; length--)
        text[length - 1] = '\0';
    return text;
}
