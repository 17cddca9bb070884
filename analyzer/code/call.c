#include "code/call.h"

#include "code/explore.h"
#include "process/memory.h"

enum { LONGEST_STUB = 6, LONGEST_CALL_SEQUENCE = 8 };

struct stub {
    struct process *process;
    struct code_address target;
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
        stub->target = code_address_of(stub->process, value);
    return event != EVENT_INSTRUCTION;
}

struct code_address call_beyond_stub(struct process *process, struct code_address target)
{
    uint64_t budget = LONGEST_STUB;
    struct stub stub = {process, target};
    explore(&(struct exploration){process, &budget, watch_stub, &stub}, code_pointer(target));
    return stub.target;
}

static struct call call_of(struct process *process, struct code_address at,
                           const struct instruction *instruction)
{
    struct call call = {CALL_INDIRECT, .is_decoded = true, instruction->has_target, .at = at};
    const struct memory_operand *slot = &instruction->memory[0];
    uint64_t target = instruction->target | instruction->target_is_thumb;
    if (call.has_target) {
        call.kind = memory_is_code(process, target) == TRUTH_FALSE ? CALL_NONE : CALL_DIRECT;
    } else if (instruction->target_register == NO_REGISTER && instruction->memory_count > 0 &&
               slot->reads && slot->has_address && memory_word(process, slot->address, &target)) {
        /* It is most often in the GOT, but may be a variable. */
        const struct mapping *mapping = dump_mapping_at(process->dump, slot->address);
        call.has_slot = true;
        if (mapping && mapping->permits_known && !(mapping->permits & PERMIT_WRITE))
            call.kind = CALL_DIRECT;
    }
    if (call.has_target || call.has_slot)
        call.target = code_address_of(process, target);
    return call;
}

/* The bytes before an address can often be read in several ways. A reading that leads to code is
 * right; otherwise the longest is taken, since the others have left out a prefix. */
struct call call_before(struct process *process, struct code_address return_to)
{
    uint8_t last_byte;
    if (memory_read(process, return_to.address - 1, &last_byte, 1) != 1)
        return (struct call){.kind = CALL_UNREADABLE};
    struct call best = {.kind = CALL_NONE};
    for (const uint8_t *size = process->arch->call_sizes; *size; size++) {
        struct code_address at = return_to;
        struct instruction instruction;
        at.address -= *size;
        if (!code_decode_at(process, at, &instruction) || instruction.size != *size ||
            instruction.kind != INSTRUCTION_CALL)
            continue;
        struct call call = call_of(process, at, &instruction);
        if (call.kind == CALL_DIRECT || call.has_slot)
            return call;
        if (best.kind == CALL_NONE || (call.kind != CALL_NONE && at.address < best.at.address))
            best = call;
    }
    return best;
}

struct call call_of_frame(struct process *process, const struct registers *registers)
{
    return call_before(process, code_address_in(process, registers, registers->pc));
}

bool call_is_loaded_at(struct process *process, struct code_address at)
{
    uint64_t holders = 0; /* the slots that have the word */
    struct instruction next;
    for (int i = 0; i <= LONGEST_CALL_SEQUENCE && code_decode_at(process, at, &next); i++) {
        if (next.kind == INSTRUCTION_CALL || next.kind == INSTRUCTION_JUMP)
            return i == 0 || (next.target_register != NO_REGISTER &&
                              holders & REGISTER_BIT(next.target_register));
        uint64_t gained = 0;
        for (const struct action *action = next.actions; action < next.actions + next.action_count;
             action++)
            if (!action->width.size &&
                (i == 0 ? action->kind == ACTION_LOAD
                        : action_is_move(action) && holders & REGISTER_BIT(action->base)))
                gained |= REGISTER_BIT(action->slot);
        holders = (holders & ~next.written) | gained;
        if (!holders || next.kind == INSTRUCTION_RETURN)
            break;
        at.address += next.size;
    }
    return false;
}
