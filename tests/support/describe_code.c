/* Says what our decoders make of instructions, for tests/test_decoders.py.
 *
 * Usage: describe_code ELF-MACHINE WORD-SIZE BIG-ENDIAN THUMB
 * Reads lines of "ADDRESS BYTES" in hex, and answers each with its size, kind, target, registers
 * written, first address accessed and direction, and then SLOT=VALUE for each register that it
 * sets and SLOT=@SIZE, negative if signed, for each that it loads. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "arch/arch.h"

/* What each register holds. tests/test_decoders.py has the same formula. */
static uint64_t value_of(int slot)
{
    return (uint64_t)(slot + 1) * UINT64_C(0x9e3779b97f4a7c15);
}

static void print_action(const struct action *action, struct width word)
{
    uint64_t index = value_of(action->index);
    uint64_t value = action_sum(action, value_of(action->base), index);
    if (action->has_factor)
        value = action_sum(action, value_of(action->base), 0) +
                width_extend(action->index_width, index) * (uint64_t)action->scale *
                    width_extend(action->index_width, value_of(action->factor));
    if (action->kind == ACTION_LOAD)
        printf(" %d=@%d", action->slot, action->width.size * (action->width.is_signed ? -1 : 1));
    else if (action->kind == ACTION_SET && !action->thread_local)
        printf(" %d=%" PRIu64, action->slot,
               width_extend(word, width_extend(action->width, value)));
}

static void print_instruction(const struct instruction *instruction, struct width word)
{
    static const char *const kinds[INSTRUCTION_NOP + 1] = {[INSTRUCTION_CALL] = "call",
                                                           [INSTRUCTION_RETURN] = "return",
                                                           [INSTRUCTION_JUMP] = "jump",
                                                           [INSTRUCTION_BRANCH] = "branch",
                                                           [INSTRUCTION_SYSCALL] = "syscall"};
    const struct memory_operand *memory = &instruction->memory[0];
    printf("%u %s %" PRIu64 " %" PRIu64 " %" PRIu64 " -%s%s", instruction->size,
           kinds[instruction->kind] ? kinds[instruction->kind] : "other", instruction->target,
           instruction->written, memory->address, memory->reads ? "r" : "",
           memory->writes ? "w" : "");
    for (size_t i = 0; i < instruction->action_count; i++)
        print_action(&instruction->actions[i], word);
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    const struct arch *arch = arch_find((uint16_t)strtoul(argv[1], NULL, 10),
                                        strtoul(argv[2], NULL, 10), *argv[3] == '1');
    struct registers registers = {0};
    for (int slot = 0; slot < REGISTER_SLOTS; slot++)
        registers_set(&registers, slot, value_of(slot));

    char line[128];
    while (arch && fgets(line, sizeof line, stdin)) {
        char *rest;
        uint8_t bytes[INSTRUCTION_MAX_SIZE] = {0};
        struct code code = {.address = strtoull(line, &rest, 16),
                            .bytes = {bytes, sizeof bytes},
                            .thumb = *argv[4] == '1',
                            .registers = &registers};
        for (size_t i = 0; i < sizeof bytes && *rest == ' '; i++)
            bytes[i] = (uint8_t)strtoul(rest, &rest, 16);
        struct instruction instruction;
        if (instruction_decode(arch, &code, &instruction))
            print_instruction(&instruction, (struct width){.size = (uint8_t)arch->word_size});
        putchar('\n');
    }
    return arch ? 0 : 2;
}
