/* Encodings: Arm Architecture Reference Manual, ARMv7-A, chapters A5 (ARM) and A6 (Thumb). */
#include "arch/effects_decoders.h"

enum { SP = 13, LR = 14, PC = 15, ALWAYS = 14, THUMB = 1 };

/* Data that the PC is the base of, and results that go to it, are put right once at the end. */
static void resolve_pc(struct effects *effects, uint64_t pc_value)
{
    for (size_t i = 0; i < effects->action_count; i++) {
        struct action *action = &effects->actions[i];
        if (action->base == PC && action->index == NO_REGISTER) {
            action->base = NO_REGISTER;
            action->offset += (int64_t)pc_value;
        }
        if (action->slot == PC && action->kind != ACTION_STORE) {
            bool pops = action->kind == ACTION_LOAD && (action->base == SP || i > 1);
            bool from_link = action->kind == ACTION_SET && action->base == LR;
            action->slot = TARGET_SLOT;
            effects->flow = pops || from_link ? FLOW_RETURN : FLOW_JUMP;
        }
    }
    if (effects->lost & REGISTER_BIT(PC))
        effects->flow = FLOW_JUMP;
}

static void transfer_many(struct effects *effects, bool load, int list, int base, bool up,
                          bool before, bool writes_back)
{
    int64_t size = 0;
    for (int slot = 0; slot <= PC; slot++)
        size += (list >> slot & 1) * 4;
    int64_t at = (up ? 0 : -size) + (up == before ? 4 : 0);
    if (writes_back)
        effects_set(effects, base, base, up ? size : -size);
    for (int slot = 0; slot <= PC; slot++) {
        if (list >> slot & 1) {
            effects_transfer(effects, load, slot, base, at);
            at += 4;
        }
    }
}

/* Bits 24 to 20 of a load or store in ARM state, which most of Thumb-2's have in the same place. */
struct addressing {
    bool before, up, writes_back, load;
    int base;
};

static struct addressing addressing_of(uint32_t word)
{
    return (struct addressing){field(word, 24, 24), field(word, 23, 23), field(word, 21, 21),
                               field(word, 20, 20), field(word, 19, 16)};
}

/* `second` is NO_REGISTER unless it moves two words. */
static void transfer_at(struct effects *effects, struct addressing how, int first, int second,
                        int64_t distance)
{
    int64_t offset = how.up ? distance : -distance;
    if (how.writes_back || !how.before)
        effects_set(effects, how.base, how.base, offset);
    effects_transfer(effects, how.load, first, how.base, how.before ? offset : 0);
    effects_transfer(effects, how.load, second, how.base, (how.before ? offset : 0) + 4);
}

static void describe_multiple(uint32_t word, struct effects *effects)
{
    struct addressing how = addressing_of(word);
    transfer_many(effects, how.load, field(word, 15, 0), how.base, how.up, how.before,
                  how.writes_back);
}

static void describe_coprocessor(uint32_t word, struct effects *effects)
{
    struct addressing how = addressing_of(word);
    int64_t size = field(word, 7, 0) * 4;
    if (field(word, 27, 25) == 6 && how.writes_back) /* vpush, vpop */
        effects_set(effects, how.base, how.base, how.up ? size : -size);
}

static void describe_exchange(struct effects *effects, bool links, int slot)
{
    effects_go_through(effects, links ? FLOW_CALL : slot == LR ? FLOW_RETURN : FLOW_JUMP, slot);
}

static int64_t rotate_right(uint32_t value, int count)
{
    return (int32_t)(count ? value >> count | value << (32 - count) : value);
}

static void describe_arm_data(uint32_t word, struct effects *effects)
{
    enum { SUB = 2, ADD = 4, FIRST_TEST = 8, LAST_TEST = 11, MOV = 13 };
    int operation = field(word, 24, 21), base = field(word, 19, 16), to = field(word, 15, 12);
    bool immediate = field(word, 25, 25), plain = !immediate && field(word, 11, 4) == 0;
    int64_t value = rotate_right(word & 0xff, 2 * field(word, 11, 8));
    bool sum = operation == ADD || operation == SUB;
    if (sum && immediate)
        effects_set(effects, to, base, operation == SUB ? -value : value);
    else if (sum && plain)
        effects_combine(effects, to, base, field(word, 3, 0), operation == SUB);
    else if (operation == MOV && (immediate || plain))
        effects_set(effects, to, plain ? field(word, 3, 0) : NO_REGISTER, plain ? 0 : value);
    else if ((word & 0x0fb00000) == 0x03000000 || operation < FIRST_TEST || operation > LAST_TEST)
        effects_lose(effects, to);
}

/* Multiplications, and loads and stores of halves and pairs. */
static void describe_arm_extra(uint32_t word, struct effects *effects)
{
    struct addressing how = addressing_of(word);
    int first = field(word, 15, 12), shape = field(word, 6, 5);
    if (!how.load && shape >= 2 && field(word, 22, 22) && first < LR) {
        how.load = shape == 2;
        transfer_at(effects, how, first, first + 1, field(word, 11, 8) << 4 | field(word, 3, 0));
    } else if (how.load && first != PC) {
        effects_lose(effects, first);
    }
}

static void describe_arm(uint32_t word, uint64_t address, struct effects *effects)
{
    uint64_t target = address + 8 + (uint64_t)(signed_field(word, 23, 0) * 4);
    int class = field(word, 27, 25), condition = field(word, 31, 28);
    if (condition > ALWAYS) {
        if (class == 5) /* blx */
            effects_go_to(effects, FLOW_CALL, target + 2 * (uint64_t)field(word, 24, 24) + THUMB);
        return;
    }
    effects->conditional = condition != ALWAYS;
    if ((word & 0x0fffffd0) == 0x012fff10)
        describe_exchange(effects, field(word, 5, 5), field(word, 3, 0));
    else if ((word & 0x0ff000f0) == 0x07f000f0) /* udf */
        effects->flow = FLOW_STOP;
    else if (class == 0 && (word & 0x90) == 0x90)
        describe_arm_extra(word, effects);
    else if (class <= 1)
        describe_arm_data(word, effects);
    else if (class == 2 && !field(word, 22, 22))
        transfer_at(effects, addressing_of(word), field(word, 15, 12), NO_REGISTER,
                    field(word, 11, 0));
    else if (class <= 3 && field(word, 20, 20) && !(class == 3 && field(word, 4, 4)))
        effects_lose(effects, field(word, 15, 12));
    else if (class == 4)
        describe_multiple(word, effects);
    else if (class == 5)
        effects_go_to(effects, field(word, 24, 24) ? FLOW_CALL : FLOW_JUMP, target);
    else if (field(word, 27, 24) == 15)
        effects->flow = FLOW_SYSCALL;
    else
        describe_coprocessor(word, effects);
}

static void describe_narrow_special(uint32_t half, struct effects *effects)
{
    enum { ADD, CMP, MOV, BX };
    int to = field(half, 7, 7) << 3 | field(half, 2, 0), from = field(half, 6, 3);
    int operation = field(half, 9, 8);
    if (operation == ADD)
        effects_combine(effects, to, to, from, false);
    else if (operation == MOV)
        effects_set(effects, to, from, 0);
    else if (operation == BX)
        describe_exchange(effects, field(half, 7, 7), from);
}

static void describe_narrow_miscellany(uint32_t half, uint64_t pc, struct effects *effects)
{
    int list = field(half, 7, 0), extra = field(half, 8, 8), mask = field(half, 3, 0);
    if ((half & 0xff00) == 0xb000)
        effects_set(effects, SP, SP, field(half, 6, 0) * (field(half, 7, 7) ? -4 : 4));
    else if ((half & 0xf500) == 0xb100) /* cbz */
        effects_branch(effects, pc + (uint64_t)(field(half, 9, 9) << 6 | field(half, 7, 3) << 1));
    else if ((half & 0xfe00) == 0xb400)
        transfer_many(effects, false, list | extra << LR, SP, false, true, true);
    else if ((half & 0xfe00) == 0xbc00)
        transfer_many(effects, true, list | extra << PC, SP, true, false, true);
    else if ((half & 0xff00) == 0xbf00 && mask)
        effects->governs = mask & 1 ? 4 : mask & 2 ? 3 : mask & 4 ? 2 : 1;
    else if ((half & 0xf700) == 0xb200) /* extensions and reversals */
        effects_lose(effects, field(half, 2, 0));
}

static void describe_narrow_data(uint32_t half, struct effects *effects)
{
    int low = field(half, 2, 0), high = field(half, 10, 8), byte = field(half, 7, 0);
    bool compares = (half & 0xf800) == 0x2800 || half >> 6 == 0x108 || half >> 7 == 0x85;
    if ((half & 0xfc00) == 0x1c00) /* adds, subs */
        effects_set(effects, low, field(half, 5, 3), field(half, 8, 6) * (half & 0x200 ? -1 : 1));
    else if ((half & 0xf800) == 0x2000)
        effects_set(effects, high, NO_REGISTER, byte);
    else if ((half & 0xf000) == 0x3000)
        effects_set(effects, high, high, half & 0x800 ? -byte : byte);
    else if (!compares)
        effects_lose(effects, low);
}

/* `pc` is what the instruction reads as the PC, with the Thumb bit. */
static void describe_narrow(uint32_t half, uint64_t pc, struct effects *effects)
{
    int high = field(half, 10, 8), load = field(half, 11, 11);
    int64_t words = field(half, 7, 0) * 4;
    if (half < 0x4400)
        describe_narrow_data(half, effects);
    else if (half < 0x4800)
        describe_narrow_special(half, effects);
    else if (half < 0x5000)
        effects_lose(effects, high);
    else if (half < 0x9000 && (load || (half & 0xfe00) == 0x5600))
        effects_lose(effects, field(half, 2, 0));
    else if (half >> 12 == 0x9)
        effects_transfer(effects, load, high, SP, words);
    else if (half >> 12 == 0xa)
        effects_set(effects, high, load ? SP : PC, words);
    else if (half >> 12 == 0xb)
        describe_narrow_miscellany(half, pc, effects);
    else if (half >> 12 == 0xc)
        effects->lost = REGISTER_BIT(high) | (load ? half & 0xff : 0);
    else if (half >> 9 == 0x6f) /* udf, svc */
        effects->flow = half & 0x100 ? FLOW_SYSCALL : FLOW_STOP;
    else if (half >> 12 == 0xd)
        effects_branch(effects, pc + (uint64_t)(signed_field(half, 7, 0) * 2));
    else if (half >> 12 == 0xe)
        effects_go_to(effects, FLOW_JUMP, pc + (uint64_t)(signed_field(half, 10, 0) * 2));
}

static void describe_wide_control(uint32_t word, uint64_t pc, struct effects *effects)
{
    int sign = field(word, 26, 26), j1 = field(word, 13, 13), j2 = field(word, 11, 11);
    int low = field(word, 10, 0) << 1;
    int far = sign << 24 | (j1 == sign) << 23 | (j2 == sign) << 22 | field(word, 25, 16) << 12;
    int near = sign << 20 | j2 << 19 | j1 << 18 | field(word, 21, 16) << 12;
    uint64_t target = pc + (uint64_t)sign_extend((uint64_t)(far | low), 25);
    bool links = field(word, 14, 14), stays_thumb = field(word, 12, 12);
    if (stays_thumb)
        effects_go_to(effects, links ? FLOW_CALL : FLOW_JUMP, target);
    else if (links)
        effects_go_to(effects, FLOW_CALL, target & ~UINT64_C(3));
    else if (field(word, 25, 23) != 7)
        effects_branch(effects, pc + (uint64_t)sign_extend((uint64_t)(near | low), 21));
    else if ((word & 0xfff0f000) == 0xf7f0a000) /* udf */
        effects->flow = FLOW_STOP;
}

static void describe_wide_immediate(uint32_t word, struct effects *effects)
{
    int base = field(word, 19, 16), to = field(word, 11, 8);
    int bits = field(word, 26, 26) << 11 | field(word, 14, 12) << 8 | field(word, 7, 0);
    bool plain = field(word, 25, 25);
    bool adds = plain ? field(word, 24, 20) == 0 : field(word, 24, 21) == 8;
    bool subtracts = plain ? field(word, 24, 20) == 10 : field(word, 24, 21) == 13;
    bool repeats_byte = !plain && bits >= 0x100 && bits < 0x400;
    int64_t value = plain || bits < 0x100 ? bits : rotate_right(0x80 | (word & 0x7f), bits >> 7);
    if (to == PC) /* a comparison */
        return;
    if ((adds || subtracts) && !repeats_byte)
        effects_set(effects, to, base, adds ? value : -value);
    else if (plain && field(word, 24, 20) == 4) /* movw */
        effects_set(effects, to, NO_REGISTER, base << 12 | bits);
    else
        effects_lose(effects, to);
}

static void describe_wide_registers(uint32_t word, struct effects *effects)
{
    enum { ORR = 2, ADD = 8, SUB = 13 };
    int operation = field(word, 24, 21), base = field(word, 19, 16), to = field(word, 11, 8);
    bool unshifted = (word & 0x70f0) == 0;
    if (to == PC)
        return;
    if (unshifted && operation == ORR && base == PC)
        effects_set(effects, to, field(word, 3, 0), 0);
    else if (unshifted && (operation == ADD || operation == SUB))
        effects_combine(effects, to, base, field(word, 3, 0), operation == SUB);
    else
        effects_lose(effects, to);
}

static void describe_wide_single(uint32_t word, struct effects *effects)
{
    struct addressing how = {.before = true, .up = true, .load = field(word, 20, 20)};
    how.base = field(word, 19, 16);
    int slot = field(word, 15, 12);
    bool whole = field(word, 22, 21) == 2 && how.base != PC;
    if (whole && field(word, 23, 23)) {
        transfer_at(effects, how, slot, NO_REGISTER, field(word, 11, 0));
    } else if (whole && field(word, 11, 11)) {
        how.before = field(word, 10, 10);
        how.up = field(word, 9, 9);
        how.writes_back = field(word, 8, 8);
        transfer_at(effects, how, slot, NO_REGISTER, field(word, 7, 0));
    } else if (how.load && (slot != PC || field(word, 22, 21) == 2)) { /* no preload */
        effects_lose(effects, slot);
    }
}

static void describe_wide(uint32_t word, uint64_t pc, struct effects *effects)
{
    struct addressing how = addressing_of(word);
    if ((word & 0xfe400000) == 0xe8000000)
        describe_multiple(word, effects);
    else if ((word & 0xfff0ffe0) == 0xe8d0f000) /* tbb, tbh */
        effects->flow = FLOW_JUMP;
    else if ((word & 0xfe400000) == 0xe8400000 && (how.before || how.writes_back))
        transfer_at(effects, how, field(word, 15, 12), field(word, 11, 8), field(word, 7, 0) * 4);
    else if ((word & 0xfe000000) == 0xea000000)
        describe_wide_registers(word, effects);
    else if ((word & 0xec000000) == 0xec000000)
        describe_coprocessor(word, effects);
    else if ((word & 0xf8008000) == 0xf0008000)
        describe_wide_control(word, pc, effects);
    else if ((word & 0xf8008000) == 0xf0000000)
        describe_wide_immediate(word, effects);
    else if ((word & 0xfe000000) == 0xf8000000 && (word & 0x01100000) != 0x01000000)
        describe_wide_single(word, effects);
    else if ((word & 0xfe000000) == 0xfa000000 && field(word, 11, 8) != PC)
        effects_lose(effects, field(word, 11, 8));
}

bool effects_of_arm(const struct arch *arch, const struct code *code, struct effects *effects)
{
    (void)arch;
    struct cursor cursor = cursor_over(code->bytes, false);
    uint64_t address = code->address;
    uint32_t first = (uint32_t)cursor_uint(&cursor, code->thumb ? 2 : 4);
    if (!code->thumb)
        describe_arm(first, address, effects);
    else if (first < 0xe800)
        describe_narrow(first, address + 4 + THUMB, effects);
    else
        describe_wide(first << 16 | (uint32_t)cursor_uint(&cursor, 2), address + 4 + THUMB,
                      effects);
    effects->size = (unsigned)cursor.offset;
    resolve_pc(effects, code->thumb ? (address + 4) & ~UINT64_C(3) : address + 8);
    return !cursor.failed && address % (code->thumb ? 2 : 4) == 0;
}
