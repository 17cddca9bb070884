#include "handover/compare.h"

#include <inttypes.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "frames/subject.h"
#include "process/memory.h"
#include "unwind/step.h"

enum { RANDOM_BYTES = 16, STACK_COMPARED = 1024, TIME_SIZE = 16 };

/* The kernel gives each new program sixteen random bytes. */
static uint64_t start_of(struct process *process)
{
    uint8_t bytes[RANDOM_BYTES] = {0};
    memory_read(process, process->dump->start.main_stack, bytes, sizeof bytes);
    return XXH64(bytes, sizeof bytes, process->dump->start.entry + process->dump->start.main_stack);
}

static bool sleeps(const struct thread *thread)
{
    const char *call = thread->blocked_in;
    return call && (strstr(call, "sleep") || string_equal(call, "restart_syscall"));
}

/* A thread that polls is found asleep at one place each time, so its own variables must tell. The
 * kernel writes the time that is left to where an argument points. */
static uint64_t hash_of_sleeper(struct process *process, const struct stack *stack, uint64_t hash)
{
    size_t first = 0;
    while (first + 1 < stack->frame_count && stack->frames[first].module == stack->frames[0].module)
        first++;
    const struct physical_frame *frame = &stack->frames[first];
    uint8_t bytes[STACK_COMPARED] = {0};
    uint64_t sp = frame_sp(process->arch, frame), value;
    size_t size = memory_read(process, sp, bytes,
                              frame->has_cfa ? smaller_of(frame->cfa - sp, sizeof bytes) : 0);
    for (size_t i = 0; i < COUNT_OF(process->arch->syscall_argument_registers); i++)
        if (registers_get(&stack->frames[0].registers, process->arch->syscall_argument_registers[i],
                          &value) &&
            value - sp < size)
            memset(bytes + (value - sp), 0, smaller_of(TIME_SIZE, size - (value - sp)));
    for (int slot = 0; slot < REGISTER_SLOTS; slot++)
        if (process->arch->callee_saved & REGISTER_BIT(slot) &&
            registers_get(&frame->registers, slot, &value))
            hash = XXH64(&value, sizeof value, hash);
    return XXH64(bytes, size, hash);
}

/* A snapshot interrupts a system call, which changes the PC and some registers. */
static uint64_t state_of(const struct subject *subject, size_t index, struct arena *scratch)
{
    const struct thread *thread = &subject->crash->threads[index];
    const struct dump_thread *source = subject->threads[index];
    struct stack stack;
    unwind_thread(subject->process, source, false, UNWINDER_NATIVE, scratch, &stack);
    uint64_t hash = 0;
    for (size_t i = 1; i < stack.frame_count; i++)
        hash = XXH64(&stack.frames[i].registers.pc, sizeof hash, hash);
    if (!is_present(thread->blocked_in) || !stack.frame_count)
        return XXH64(source->floats.data, source->floats.size,
                     XXH64(source->registers.value, sizeof source->registers.value,
                           hash + source->registers.pc));
    return sleeps(thread) ? hash_of_sleeper(subject->process, &stack, hash) : hash;
}

static struct thread copy_of(const struct thread *thread, struct arena *arena)
{
    struct thread copy = {.tid = thread->tid,
                          .frames = ARENA_ARRAY(arena, struct frame, thread->frame_count + 1),
                          .frame_count = thread->frame_count,
                          .stop = thread->stop,
                          .blocked_in = arena_string(arena, thread->blocked_in),
                          .waits_for = arena_string(arena, thread->waits_for),
                          .waits_for_tid = thread->waits_for_tid};
    for (size_t i = 0; i < thread->frame_count; i++) {
        for (enum attribute_id id = 0; id < ATTRIBUTE_COUNT; id++) {
            struct value value = frame_attribute(&thread->frames[i], id);
            if (value.state == VALUE_PRESENT &&
                (value.type == TYPE_TEXT || value.type == TYPE_CONSTANT))
                value.text = arena_string(arena, value.text);
            if (value.state != VALUE_UNKNOWN)
                frame_set_attribute(&copy.frames[i], id, value);
        }
    }
    return copy;
}

static bool is_same_function(const struct frame *a, const struct frame *b)
{
    return string_equal(a->module, b->module) && string_equal(a->function, b->function) &&
           (a->language || (a->has_start ? a->start == b->start : a->pc == b->pc));
}

/* The innermost shared function may be at another line each time. */
static void keep_shared(struct thread *shared, const struct thread *other)
{
    size_t count = 0;
    for (bool is_same = true;
         is_same && count < smaller_of(shared->frame_count, other->frame_count);) {
        struct frame *ours = &shared->frames[shared->frame_count - 1 - count];
        const struct frame *theirs = &other->frames[other->frame_count - 1 - count];
        if (!is_same_function(ours, theirs))
            break;
        count++;
        is_same =
            ours->line == theirs->line && (ours->inlined || ours->line || ours->pc == theirs->pc);
    }
    shared->frames += shared->frame_count - count;
    shared->frame_count = count;
}

bool compare_add(struct comparing *comparing, const struct subject *subject, struct error *err)
{
    const struct crash *crash = subject->crash;
    struct snapshots *result = &comparing->result;
    if (!result->snapshots++) {
        comparing->first_path = crash->path;
        comparing->start = start_of(subject->process);
        result->pid = crash->pid;
        result->program = arena_string(comparing->arena, crash_text(crash, FACT_PROCESS_NAME));
    } else if (result->pid != crash->pid || comparing->start != start_of(subject->process)) {
        return error_set(err, ERROR_UNSUPPORTED,
                         "%s: is of a different process (pid %" PRId64 ") than %s (pid %" PRId64
                         ")",
                         crash->path, crash->pid, comparing->first_path, result->pid);
    }
    SCOPED(arena_close) struct arena *scratch = arena_open();
    for (size_t i = 0; i < crash->thread_count; i++) {
        const struct thread *thread = &crash->threads[i];
        arena_reset(scratch);
        uint64_t state = state_of(subject, i, scratch);
        size_t *index = map_get(&comparing->by_tid, (uint64_t)thread->tid);
        if (!index) {
            index = arena_copy(comparing->arena, &result->thread_count, sizeof *index);
            map_put(&comparing->by_tid, (uint64_t)thread->tid, index, comparing->arena);
            *ARENA_PUSH(comparing->arena, result->threads, result->thread_count) =
                (struct compared_thread){copy_of(thread, comparing->arena), 0, true, state};
        }
        struct compared_thread *compared = &result->threads[*index];
        size_t before = compared->shared.frame_count;
        keep_shared(&compared->shared, thread);
        compared->seen++;
        compared->is_stuck &= compared->state == state && compared->shared.frame_count == before;
    }
    for (size_t i = 0; i < result->thread_count; i++)
        result->threads[i].is_stuck &= result->threads[i].seen == result->snapshots;
    return true;
}
