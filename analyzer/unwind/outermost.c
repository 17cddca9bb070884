#include "unwind/outermost.h"

#include "code/explore.h"
#include "process/function_range.h"
#include "process/memory.h"

/* How far into the code that starts a process or a thread its one call can be. */
enum { START_CODE_SIZE = 96 };

/* Whether the frame is at one of the calls that the code at `entry` makes straight away. */
static bool is_near_entry(const struct step *step, uint64_t entry)
{
    struct process *process = step->process;
    uint64_t pc = frame_code_address(process->arch, step->frame);
    if (entry == 0 || pc - entry >= START_CODE_SIZE)
        return false;
    while (entry < pc) {
        struct instruction instruction;
        if (!code_decode_at(process, code_address_of(process, entry), &instruction))
            return !instruction.halts && place_lacks_binary(step->place) &&
                   pc - entry < START_CODE_SIZE / 2;
        if (instruction.kind == INSTRUCTION_RETURN || instruction.halts)
            return false;
        entry += instruction.size;
    }
    return entry == pc;
}

bool outermost_of_process(const struct step *step)
{
    enum { ENTRY_AT = 24 };
    struct process *process = step->process;
    uint64_t entry, loader = process->dump->start.loader_base;
    if (is_near_entry(step, process->dump->start.entry))
        return true;
    /* The loader runs constructors from its own entry point. */
    return loader != 0 && memory_word(process, loader + ENTRY_AT, &entry) &&
           is_near_entry(step, loader + entry);
}

struct clone_watch {
    uint64_t pc;
    bool child_calls, parent_returns;
};

static bool watch_clone(void *data, enum event event, const struct code_path *path)
{
    struct clone_watch *watch = data;
    watch->child_calls |= event == EVENT_CALLED && path->address == watch->pc;
    watch->parent_returns |= event == EVENT_RETURNED && !path->has_called;
    return watch->child_calls && watch->parent_returns;
}

/* Out of one system call come a parent, which returns, and a child, which calls a pointer. */
bool outermost_of_thread(const struct step *step)
{
    enum { LONGEST_WAY = 64 };
    struct process *process = step->process;
    uint64_t pc = frame_code_address(process->arch, step->frame);
    if (step->frame->interrupted ||
        call_of_frame(process, &step->frame->registers).kind != CALL_INDIRECT)
        return false;
    for (uint64_t back = 1; back < START_CODE_SIZE; back++) {
        struct instruction instruction;
        if (!code_decode_at(process, code_address_of(process, pc - back), &instruction) ||
            instruction.kind != INSTRUCTION_SYSCALL)
            continue;
        uint64_t budget = LONGEST_WAY;
        struct clone_watch watch = {.pc = pc};
        if (explore(&(struct exploration){process, &budget, watch_clone, &watch}, pc - back))
            return true;
    }
    return false;
}

bool outermost_of_fiber(const struct step *step)
{
    uint64_t pc = step->place->pc, start, end;
    return !step->frame->interrupted && function_range_at(step->place->module, pc, &start, &end) &&
           start == pc && call_of_frame(step->process, &step->frame->registers).kind == CALL_NONE;
}

bool outermost_by_back_chain(const struct step *step)
{
    uint64_t sp = frame_sp(step->arch, step->frame), next, beyond;
    return step->arch->frame_record.back_chain && !step->frame->interrupted &&
           reader_word(step->reader, sp, &next) && next > sp &&
           reader_word(step->reader, next, &beyond) && beyond == 0 && outermost_below(step, next);
}

bool outermost_below(const struct step *step, uint64_t start)
{
    enum { WORDS = 256 };
    struct process *process = step->process;
    const struct mapping *stack = dump_mapping_at(process->dump, start);
    for (uint64_t i = 0; stack && i < WORDS; i++) {
        uint64_t word, address = start + i * process->arch->word_size;
        if (address >= stack->end || !reader_word(step->reader, address, &word))
            break;
        if (memory_is_code(process, word) == TRUTH_TRUE &&
            call_before(process, code_address_of(process, word)).kind >= CALL_INDIRECT)
            return false;
    }
    return true;
}
