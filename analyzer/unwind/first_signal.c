#include "unwind/first_signal.h"

#include "arch/trap.h"
#include "base/cursor.h"
#include "base/heap.h"
#include "base/limits.h"
#include "unwind/delivery.h"

/* A signal frame with every extension of today's CPUs is some 12 KiB. */
enum { BELOW_STACK = 32 * 1024, CHUNK_SIZE = 64 * 1024 };

static bool is_crash_signal(int number)
{
    return (number >= LINUX_SIGILL && number <= LINUX_SIGFPE) || number == LINUX_SIGSEGV ||
           number == LINUX_SIGSYS;
}

bool first_signal_in_frame(struct process *process, const struct dump_thread *thread,
                           struct signal_frame frame, struct first_signal *first)
{
    struct first_signal signal;
    if (!delivery_identify(process, thread, frame, &signal))
        return false;
    int number = signal.info.number;
    if (!is_crash_signal(number) && number != process->dump->signal.number)
        return false;
    *first = signal;
    return true;
}

/* The search for a frame that has been returned from: it holds the thread's present registers. */
struct search {
    struct process *process;
    const struct dump_thread *thread;
    uint8_t pc_bytes[sizeof(uint64_t)];
    uint8_t *chunk;
    uint64_t budget;
    struct first_signal *first;
};

static bool same_registers(const struct registers *a, const struct registers *b)
{
    for (int slot = 0; slot < REGISTER_SLOTS; slot++)
        if (a->known & b->known & REGISTER_BIT(slot) && a->value[slot] != b->value[slot])
            return false;
    return a->pc == b->pc;
}

static bool try_saved_pc(struct search *search, uint64_t address)
{
    const struct arch *arch = search->process->arch;
    for (size_t i = 0; i < arch->signal_frame_count; i++) {
        struct signal_frame frame = signal_frame_with_pc_at(arch, &arch->signal_frames[i], address);
        struct registers saved;
        if (signal_frame_registers(search->process, frame, &saved) &&
            same_registers(&saved, &search->thread->registers) &&
            first_signal_in_frame(search->process, search->thread, frame, search->first))
            return true;
    }
    return false;
}

static bool search_range(struct search *search, uint64_t start, uint64_t size)
{
    enum { COST_OF_A_TRY = 4096 };
    size_t word_size = search->process->arch->word_size;
    for (uint64_t done = 0; done < size && search->budget > 0; done += CHUNK_SIZE) {
        size_t wanted = (size_t)smaller_of(size - done, CHUNK_SIZE);
        size_t got = dump_read(search->process->dump, start + done, search->chunk, wanted);
        search->budget -= smaller_of(search->budget, wanted);
        for (size_t at = 0; at + word_size <= got && search->budget > 0; at += word_size) {
            const uint8_t *word = search->chunk + at;
            if (word[0] != search->pc_bytes[0] || memcmp(word, search->pc_bytes, word_size) != 0)
                continue;
            if (try_saved_pc(search, start + done + at))
                return true;
            /* With a PC of 0 every empty word is a match. */
            search->budget -= smaller_of(search->budget, COST_OF_A_TRY);
        }
    }
    return false;
}

static bool search_below_stack(struct search *search)
{
    const struct arch *arch = search->process->arch;
    uint64_t sp = 0;
    registers_get(&search->thread->registers, arch->sp_register, &sp);
    sp -= sp % arch->word_size;
    const struct mapping *stack = dump_mapping_at(search->process->dump, sp);
    uint64_t size = stack ? smaller_of(sp - stack->start, BELOW_STACK) : 0;
    return search_range(search, sp - size, size);
}

/* A core does not say where an alternate stack is. Small mappings are the likelier. */
static bool search_writable_memory(struct search *search)
{
    static const uint64_t sizes[] = {0, KIB(256), MIB(4), UINT64_MAX};
    const struct dump *dump = search->process->dump;
    for (size_t pass = 1; pass < COUNT_OF(sizes); pass++) {
        for (size_t i = 0; i < dump->mapping_count && search->budget > 0; i++) {
            const struct mapping *mapping = &dump->mappings[i];
            if (mapping->permits & PERMIT_WRITE && mapping->dumped > sizes[pass - 1] &&
                mapping->dumped <= sizes[pass] &&
                search_range(search, mapping->start, mapping->dumped))
                return true;
        }
    }
    return false;
}

static bool find_dead_frame(struct process *process, const struct dump_thread *thread,
                            bool everywhere, struct first_signal *first)
{
    const struct arch *arch = process->arch;
    SCOPED(free) uint8_t *chunk = heap_resize(NULL, CHUNK_SIZE, 1);
    struct search search = {.process = process,
                            .thread = thread,
                            .chunk = chunk,
                            .budget = LIMIT_SEARCH_SIZE,
                            .first = first};
    store_uint(search.pc_bytes, arch->word_size, thread->registers.pc, arch->big_endian);
    if (search_below_stack(&search) || (everywhere && search_writable_memory(&search)))
        return true;
    if (everywhere && search.budget == 0)
        crash_warn(process->crash, "limit",
                   "the search for the first signal's frame was given up (LIMIT_SEARCH_SIZE)");
    return false;
}

bool first_signal_after_return(struct process *process, const struct dump_thread *thread,
                               bool thorough, struct first_signal *first)
{
    const struct dump *dump = process->dump;
    enum truth by_itself = delivery_ended_itself(dump);
    bool in_system_call = thread->syscall_known && thread->syscall >= 0;
    if (!is_crash_signal(dump->signal.number) || by_itself == TRUTH_FALSE)
        return false;

    /* Only sigreturn leaves a thread that has just sent a signal outside the system call. */
    if (delivery_just_sent(dump, thread, &thread->registers) == dump->signal.number) {
        first->handled = thread->syscall_known && !in_system_call;
        return first->handled;
    }
    /* On ppc64 a thread still seems to be in sigreturn, but under some other number. */
    bool surely_a_fault = thorough && by_itself == TRUTH_TRUE &&
                          dump->signal.number != LINUX_SIGABRT &&
                          !(in_system_call && trap_marks_faults(process->arch));
    if (find_dead_frame(process, thread, surely_a_fault, first))
        return true;
    if (!surely_a_fault || !trap_is_marked(process->arch, &thread->registers))
        return false;
    *first = (struct first_signal){.info = {.number = dump->signal.number}, .handled = true};
    return true;
}
