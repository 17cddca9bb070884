#include "runtimes/call_site.h"

enum { LARGEST_FUNCTION = 65536 };

static bool decode_at(const struct backtrace *bt, uint64_t start, struct bytes function, size_t at,
                      struct instruction *instruction)
{
    struct code code = {.address = start + at, .bytes = {function.data + at, function.size - at}};
    return instruction_decode(bt->process->arch, &code, instruction);
}

/* For each byte, whether some jump leads to it. NULL if the code cannot be decoded. */
static bool *find_joins(const struct backtrace *bt, uint64_t start, struct bytes function)
{
    bool *joins = ARENA_ARRAY(bt->arena, bool, function.size);
    struct instruction instruction;
    for (size_t at = 0; at < function.size; at += instruction.size) {
        if (!decode_at(bt, start, function, at, &instruction))
            return NULL;
        if (instruction.has_target && instruction.target - start < function.size)
            joins[instruction.target - start] = true;
    }
    return joins;
}

static void step(const struct instruction *instruction, struct registers *constants)
{
    uint64_t value = instruction->constant;
    bool known =
        instruction->has_constant || (instruction->move.to != NO_REGISTER &&
                                      registers_get(constants, instruction->move.from, &value));
    constants->known &= ~instruction->written;
    for (int slot = 0; known && slot < REGISTER_SLOTS; slot++)
        if (instruction->written == REGISTER_BIT(slot))
            registers_set(constants, slot, value);
    if (instruction->kind != INSTRUCTION_OTHER && instruction->kind != INSTRUCTION_BRANCH)
        constants->known = 0;
}

bool call_site_constants(const struct backtrace *bt, size_t frame, size_t count,
                         uint64_t *arguments)
{
    const struct arch *arch = bt->process->arch;
    uint64_t start, end;
    if (!backtrace_function_range(bt, frame, &start, &end) || end - start > LARGEST_FUNCTION ||
        bt->frames[frame].guessed || !arch->has_address_operands)
        return false;
    uint8_t *bytes = arena_array(bt->arena, (size_t)(end - start), 1);
    struct bytes function = {bytes, memory_read(bt->process, start, bytes, (size_t)(end - start))};
    const bool *joins = find_joins(bt, start, function);

    struct registers constants = {0};
    struct instruction instruction;
    for (size_t at = 0; joins && at < function.size; at += instruction.size) {
        if (!decode_at(bt, start, function, at, &instruction))
            return false;
        if (joins[at])
            constants.known = 0;
        if (start + at + instruction.size == bt->frames[frame].registers.pc) {
            for (size_t i = 0; i < count; i++)
                if (!registers_get(&constants, arch->argument_registers[i], &arguments[i]))
                    arguments[i] = 0;
            return true;
        }
        step(&instruction, &constants);
    }
    return false;
}
