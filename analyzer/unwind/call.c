#include "unwind/call.h"

#include "process/memory.h"
#include "unwind/explore.h"

enum { LONGEST_STUB = 6 };

struct stub {
    struct process *process;
    uint64_t target;
};

static bool watch_stub(void *data, enum event event, const struct code_path *path)
{
    struct stub *stub = data;
    struct symbolic_value target = path->state.registers[TARGET_SLOT];
    int sp = stub->process->arch->sp_register;
    uint64_t value;
    if (event == EVENT_JUMPED && target.kind == TERM_STORED && target.base == NO_REGISTER &&
        term_equal(path->state.registers[sp], term_initial(sp)) &&
        memory_word(stub->process, (uint64_t)target.offset, &value))
        stub->target = value;
    return event != EVENT_INSTRUCTION;
}

static struct call direct_call(struct process *process, uint64_t target)
{
    uint64_t budget = LONGEST_STUB;
    struct stub stub = {process, target};
    const struct exploration exploration = {process, &budget, watch_stub, &stub};
    explore(&exploration, target);
    return (struct call){CALL_DIRECT, stub.target};
}

static struct call call_of(struct process *process, const struct instruction *instruction)
{
    const struct action *action = &instruction->actions[0];
    uint64_t target = instruction->target | instruction->target_is_thumb;
    if (instruction->has_target)
        return memory_is_code(process, target) == TRUTH_FALSE ? (struct call){.kind = CALL_NONE}
                                                              : direct_call(process, target);
    /* A word at a fixed address is most often in the GOT, but may be a variable. */
    bool is_fixed = instruction->action_count == 1 && action->kind == ACTION_LOAD &&
                    action->base == NO_REGISTER && action->index == NO_REGISTER &&
                    !action->thread_local &&
                    memory_word(process, (uint64_t)action->offset, &target);
    const struct mapping *mapping =
        is_fixed ? dump_mapping_at(process->dump, (uint64_t)action->offset) : NULL;
    bool is_constant = mapping && mapping->permits_known && !(mapping->permits & PERMIT_WRITE);
    return (struct call){is_constant ? CALL_DIRECT : CALL_INDIRECT, target};
}

struct call call_before(struct process *process, uint64_t return_address)
{
    uint8_t last_byte;
    uint64_t end = dump_code_address(process->dump, return_address);
    if (memory_read(process, end - 1, &last_byte, 1) != 1)
        return (struct call){.kind = CALL_UNREADABLE};
    for (const uint8_t *size = process->arch->call_sizes; *size; size++) {
        struct instruction instruction;
        if (!instruction_at(process, return_address - *size, &instruction) ||
            instruction.size != *size || instruction.kind != INSTRUCTION_CALL)
            continue;
        struct call call = call_of(process, &instruction);
        if (call.kind != CALL_NONE)
            return call;
    }
    return (struct call){.kind = CALL_NONE};
}
