/* Encodings: z/Architecture Principles of Operation. Other writes to registers are not followed:
 * compiled code saves a register before it changes it. */
#include "arch/effects_decoders.h"

enum { LINK = 14, ALWAYS = 15, REGISTER_COUNT = 16 };

/* The instruction lies at the top of 48 bits, whatever its size. */
static int first_of(uint64_t bits)
{
    return field(bits, 39, 36);
}

static int second_of(uint64_t bits)
{
    return field(bits, 35, 32);
}

/* As a base, r0 reads as zero. */
static int base_of(uint64_t bits)
{
    return field(bits, 31, 28) == 0 ? NO_REGISTER : field(bits, 31, 28);
}

static int64_t long_displacement(uint64_t bits)
{
    return signed_field(bits, 15, 8) * 4096 + field(bits, 27, 16);
}

static void jump_if(struct effects *effects, int mask, uint64_t target)
{
    if (mask != 0)
        effects_go_to(effects, FLOW_JUMP, target);
    effects->conditional = mask != ALWAYS;
}

static void describe_relative(uint64_t bits, uint64_t target, struct effects *effects)
{
    enum { BRANCH = 4, BRANCH_AND_SAVE = 5 };
    if (second_of(bits) == BRANCH)
        jump_if(effects, first_of(bits), target);
    else if (second_of(bits) == BRANCH_AND_SAVE)
        effects_go_to(effects, first_of(bits) == LINK ? FLOW_CALL : FLOW_JUMP, target);
}

static void describe_multiple(uint64_t bits, bool load, struct effects *effects)
{
    int count = (second_of(bits) - first_of(bits) + REGISTER_COUNT) % REGISTER_COUNT + 1;
    for (int i = 0; i < count; i++)
        effects_transfer(effects, load, (first_of(bits) + i) % REGISTER_COUNT, base_of(bits),
                         long_displacement(bits) + 8 * i);
}

/* These have the second byte of their opcode last. */
static void describe_long(uint64_t bits, uint64_t near, struct effects *effects)
{
    int opcode = field(bits, 47, 40) << 8 | field(bits, 7, 0);
    bool indexed = second_of(bits) != 0;
    if (opcode == 0xeb04 || opcode == 0xeb24) /* lmg, stmg */
        describe_multiple(bits, opcode == 0xeb04, effects);
    else if ((opcode == 0xe304 || opcode == 0xe324) && !indexed) /* lg, stg */
        effects_transfer(effects, opcode == 0xe304, first_of(bits), base_of(bits),
                         long_displacement(bits));
    else if (opcode == 0xe371 && !indexed) /* lay */
        effects_set(effects, first_of(bits), base_of(bits), long_displacement(bits));
    else if (opcode == 0xe304 || opcode == 0xe371)
        effects_lose(effects, first_of(bits));
    else if (opcode == 0xecd9) /* aghik */
        effects_set(effects, first_of(bits), second_of(bits), signed_field(bits, 31, 16));
    else if (opcode >= 0xec64 && opcode <= 0xec7f && (opcode <= 0xec65 || opcode >= 0xec76))
        effects_branch(effects, near); /* compare and branch */
}

static void describe_register_pair(uint64_t bits, struct effects *effects)
{
    int opcode = field(bits, 47, 32), to = field(bits, 23, 20), from = field(bits, 19, 16);
    if (opcode == 0xb904) /* lgr */
        effects_set(effects, to, from, 0);
    else if (opcode == 0xb908 || opcode == 0xb909) /* agr, sgr */
        effects_combine(effects, to, to, from, opcode == 0xb909);
    else if (opcode == 0xb3cd || opcode == 0xb980) /* lgdr, ngr */
        effects_lose(effects, to);
}

static void describe(uint64_t bits, uint64_t address, struct effects *effects)
{
    uint64_t near = address + (uint64_t)(signed_field(bits, 31, 16) * 2);
    uint64_t far = address + (uint64_t)(signed_field(bits, 31, 0) * 2);
    int opcode = field(bits, 47, 40), first = first_of(bits), second = second_of(bits);
    if (opcode == 0x00) {
        effects->flow = FLOW_STOP;
    } else if (opcode == 0x07 && first != 0 && second != 0) { /* bcr */
        effects_go_through(effects, second == LINK ? FLOW_RETURN : FLOW_JUMP, second);
        effects->conditional = first != ALWAYS;
    } else if (opcode == 0x0a) {
        effects->flow = FLOW_SYSCALL;
    } else if (opcode == 0x0d && second != 0) { /* basr */
        effects_go_through(effects, FLOW_CALL, second);
    } else if (opcode == 0x41 && second == 0) { /* la */
        effects_set(effects, first, base_of(bits), field(bits, 27, 16));
    } else if (opcode == 0xa7 && second == 0xb) { /* aghi */
        effects_set(effects, first, first, signed_field(bits, 31, 16));
    } else if (opcode == 0xc2 && second == 0x8) { /* agfi */
        effects_set(effects, first, first, signed_field(bits, 31, 0));
    } else if (opcode == 0xc0 && second == 0) { /* larl */
        effects_set(effects, first, NO_REGISTER, (int64_t)far);
    } else if (opcode == 0xa7 || opcode == 0xc0) {
        describe_relative(bits, opcode == 0xa7 ? near : far, effects);
    } else if (effects->size == 6) {
        describe_long(bits, near, effects);
    } else {
        describe_register_pair(bits, effects);
    }
}

bool effects_of_s390x(const struct arch *arch, const struct code *code, struct effects *effects)
{
    static const unsigned sizes[] = {2, 4, 4, 6};
    (void)arch;
    struct cursor cursor = cursor_over(code->bytes, true);
    effects->size = sizes[code->bytes.data[0] >> 6];
    describe(cursor_uint(&cursor, effects->size) << 8 * (6 - effects->size), code->address,
             effects);
    return !cursor.failed && code->address % 2 == 0;
}
