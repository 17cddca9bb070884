/* Encodings: the Power ISA, book 1. Other writes to registers are not followed: compiled code saves
 * a register before it changes it, and the back chain checks the rest. */
#include "arch/effects_decoders.h"

enum { LR = 32, CTR = 33, SPR_LR = 8, SPR_CTR = 9 };

/* As a base, r0 reads as zero. */
static int base_of(uint32_t word)
{
    return field(word, 20, 16) == 0 ? NO_REGISTER : field(word, 20, 16);
}

static bool is_conditional(uint32_t word)
{
    enum { IGNORES_CONDITION_AND_COUNT = 0x14 };
    return (field(word, 25, 21) & IGNORES_CONDITION_AND_COUNT) != IGNORES_CONDITION_AND_COUNT;
}

static void describe_branch(uint32_t word, uint64_t address, unsigned high, struct effects *effects)
{
    uint64_t target = (word & 2 ? 0 : address) + (uint64_t)(signed_field(word, high, 2) * 4);
    if (word & 1 && target == address + 4) /* only to learn its own address */
        effects_lose(effects, LR);
    else
        effects_go_to(effects, word & 1 ? FLOW_CALL : FLOW_JUMP, target);
}

static void describe_register_branch(uint32_t word, struct effects *effects)
{
    enum { TO_LR = 16, TO_CTR = 528 };
    int operation = field(word, 10, 1);
    if (operation != TO_LR && operation != TO_CTR)
        return;
    enum flow flow = operation == TO_LR ? FLOW_RETURN : FLOW_JUMP;
    effects_go_through(effects, word & 1 ? FLOW_CALL : flow, operation == TO_LR ? LR : CTR);
    effects->conditional = is_conditional(word);
}

static void describe_extended(uint32_t word, struct effects *effects)
{
    enum { TRAP = 4, STDUX = 181, ADD = 266, MFSPR = 339, OR = 444, MTSPR = 467 };
    int first = field(word, 25, 21), second = field(word, 20, 16), third = field(word, 15, 11);
    int spr = third << 5 | second;
    int special = spr == SPR_LR ? LR : spr == SPR_CTR ? CTR : NO_REGISTER;
    int operation = field(word, 10, 1);
    if (operation == MFSPR && special != NO_REGISTER)
        effects_set(effects, first, special, 0);
    else if (operation == MTSPR)
        effects_set(effects, special, first, 0);
    else if (operation == OR && first == third)
        effects_set(effects, second, first, 0);
    else if (operation == ADD)
        effects_combine(effects, first, second, third, false);
    else if (operation == STDUX || operation == OR)
        effects_lose(effects, second);
    else if (operation == TRAP && first == 31)
        effects->flow = FLOW_STOP;
}

static void describe_double_word(uint32_t word, bool load, struct effects *effects)
{
    enum { PLAIN, UPDATE };
    int form = field(word, 1, 0);
    int64_t offset = signed_field(word, 15, 2) * 4;
    if (form == PLAIN || form == UPDATE)
        effects_transfer(effects, load, field(word, 25, 21), base_of(word), offset);
    if (form == UPDATE)
        effects_set(effects, base_of(word), base_of(word), offset);
}

bool effects_of_ppc64(const struct arch *arch, const struct code *code, struct effects *effects)
{
    struct cursor cursor = cursor_over(code->bytes, arch->big_endian);
    uint32_t word = (uint32_t)cursor_uint(&cursor, 4);
    int opcode = field(word, 31, 26);
    effects->size = 4;
    switch (opcode) {
    case 0:
        effects->flow = FLOW_STOP;
        break;
    case 14: /* addi */
    case 15: /* addis */
        effects_set(effects, field(word, 25, 21), base_of(word),
                    signed_field(word, 15, 0) * (opcode == 15 ? 65536 : 1));
        break;
    case 16:
        describe_branch(word, code->address, 15, effects);
        effects->conditional = is_conditional(word);
        break;
    case 17:
        effects->flow = FLOW_SYSCALL;
        break;
    case 18:
        describe_branch(word, code->address, 25, effects);
        break;
    case 19:
        describe_register_branch(word, effects);
        break;
    case 31:
        describe_extended(word, effects);
        break;
    case 58:
    case 62:
        describe_double_word(word, opcode == 58, effects);
        break;
    default:
        break;
    }
    return !cursor.failed && code->address % 4 == 0;
}
