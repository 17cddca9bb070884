#include "code/reading.h"

#include "process/memory.h"

enum { LONGEST_BREAKPOINT = 2 };

struct code_address code_address_of(struct process *process, uint64_t pointer)
{
    uint64_t address = dump_code_address(process->dump, pointer);
    return (struct code_address){process_module_at(process, address), address,
                                 process->arch->thumb_status_bit && pointer & 1};
}

struct code_address code_address_in(struct process *process, const struct registers *registers,
                                    uint64_t address)
{
    return (struct code_address){process_module_at(process, address), address,
                                 arch_is_thumb(process->arch, registers)};
}

struct code code_at_pc(const struct process *process, const struct registers *registers,
                       uint64_t thread_pointer)
{
    return (struct code){
        .address = dump_code_address(process->dump, registers->pc),
        .thumb = arch_is_thumb(process->arch, registers),
        .want_text = true,
        .registers = registers,
        .thread_pointer = thread_pointer,
    };
}

struct bytes code_file_bytes(struct module *module, uint64_t address)
{
    struct image *image = module && !module->is_jit ? module_image(module) : NULL;
    return image ? image_bytes_at(image, address - module->bias) : (struct bytes){0};
}

enum truth code_decode(struct process *process, struct code code, struct instruction *instruction)
{
    uint8_t bytes[INSTRUCTION_MAX_SIZE];
    if (code.bytes.size == 0 && process->arch)
        code.bytes = (struct bytes){bytes, memory_read(process, code.address, bytes, sizeof bytes)};
    if (instruction_decode(process->arch, &code, instruction))
        return TRUTH_TRUE;
    return code.bytes.size >= sizeof bytes ? TRUTH_FALSE : TRUTH_UNKNOWN;
}

bool code_decode_at(struct process *process, struct code_address at,
                    struct instruction *instruction)
{
    struct code code = {.address = at.address, .thumb = at.mode == MODE_THUMB};
    return code_decode(process, code, instruction) == TRUTH_TRUE;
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
