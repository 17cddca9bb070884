#include "code/reading.h"

#include "code/origin.h"
#include "process/memory.h"

enum { LONGEST_BREAKPOINT = 2 };

enum truth code_decode(struct process *process, struct code code, struct instruction *instruction)
{
    if (!process->arch)
        return TRUTH_UNKNOWN;
    uint8_t bytes[INSTRUCTION_MAX_SIZE];
    code.bytes = (struct bytes){bytes, memory_read(process, code.address, bytes, sizeof bytes)};
    if (instruction_decode(process->arch, &code, instruction))
        return TRUTH_TRUE;
    return code.bytes.size == sizeof bytes ? TRUTH_FALSE : TRUTH_UNKNOWN;
}

struct code code_at_frame(const struct process *process, const struct stack *stack,
                          const struct physical_frame *frame)
{
    return (struct code){
        .address = dump_code_address(process->dump, frame->registers.pc),
        .thumb = arch_is_thumb(process->arch, &frame->registers),
        .want_text = true,
        .registers = &frame->registers,
        .thread_pointer = stack->thread->thread_pointer,
    };
}

bool code_find_breakpoint(struct process *process, struct code *code,
                          struct instruction *instruction)
{
    /* On x86 the PC is past the breakpoint, and elsewhere on it. */
    bool is_past = process->arch->stops_past_breakpoint;
    for (unsigned back = is_past ? 1 : 0; back <= (is_past ? LONGEST_BREAKPOINT : 0); back++) {
        struct code candidate = *code;
        candidate.address -= back;
        if (code_decode(process, candidate, instruction) != TRUTH_TRUE)
            continue;
        if (is_past ? instruction->kind == INSTRUCTION_BREAKPOINT && instruction->size == back
                    : instruction->kind == INSTRUCTION_BREAKPOINT ||
                          instruction->kind == INSTRUCTION_TRAP) {
            *code = candidate;
            return true;
        }
    }
    return false;
}

bool code_find_call(struct process *process, uint64_t return_address, bool thumb,
                    const struct registers *registers, size_t *attempt, struct instruction *call)
{
    static const uint8_t likeliest_first[] = {5, 4, 6, 2, 3, 7, 8};
    while (*attempt < COUNT_OF(likeliest_first)) {
        unsigned size = likeliest_first[(*attempt)++];
        struct code code = {
            .address = return_address - size, .thumb = thumb, .registers = registers};
        if (code_decode(process, code, call) == TRUTH_TRUE && call->kind == INSTRUCTION_CALL &&
            call->size == size)
            return true;
    }
    return false;
}

bool code_branch_target(struct process *process, const struct instruction *branch,
                        const struct registers *registers, uint64_t *target)
{
    *target = branch->target;
    if (branch->has_target)
        return true;
    if (branch->target_register != NO_REGISTER)
        return registers_get(registers, branch->target_register, target);
    const struct memory_operand *slot = &branch->memory[0];
    return branch->memory_count > 0 && slot->reads && slot->has_address &&
           memory_word(process, slot->address, target);
}

static uint64_t beyond_stub(struct process *process, uint64_t entry)
{
    struct instruction step;
    struct code code = {.address = entry};
    uint64_t target;
    if (code_decode(process, code, &step) == TRUTH_TRUE && step.kind != INSTRUCTION_JUMP &&
        !step.written && !step.memory_count)
        code.address += step.size; /* a landing pad */
    bool is_stub = code_decode(process, code, &step) == TRUTH_TRUE &&
                   step.kind == INSTRUCTION_JUMP && step.memory_count == 1 &&
                   step.memory[0].has_address &&
                   memory_word(process, step.memory[0].address, &target);
    return is_stub ? target : entry;
}

uint64_t code_callee(struct process *process, const struct registers *caller, bool *is_direct)
{
    struct instruction call;
    size_t attempt = 0;
    *is_direct = false;
    if (!code_find_call(process, caller->pc, false, NULL, &attempt, &call))
        return 0;
    if (call.has_target) {
        uint64_t callee = beyond_stub(process, call.target);
        *is_direct = callee == call.target;
        return callee;
    }
    uint64_t at = caller->pc - call.size;
    struct register_origin origin =
        call.target_register != NO_REGISTER
            ? register_origin_find(process, at, caller, call.target_register)
            : register_origin_of_load(process, at, caller, &call.memory[0]);
    return origin.has_value ? origin.value : 0;
}
