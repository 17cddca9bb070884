/* Encodings: Arm Architecture Reference Manual for A-profile, "A64 Instruction Set Encoding". */
#include "arch/effects_decoders.h"

enum { LR = 30, SP = 31 };

/* Number 31 is the stack pointer in some fields, and the zero register in the others. */
static int general(int number)
{
    return number == SP ? NO_REGISTER : number;
}

static uint64_t relative(uint64_t address, uint32_t word, unsigned high, unsigned low)
{
    return address + (uint64_t)(signed_field(word, high, low) * 4);
}

static void describe_control(uint32_t word, uint64_t address, struct effects *effects)
{
    if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
        effects_go_to(effects, word >> 31 ? FLOW_CALL : FLOW_JUMP, relative(address, word, 25, 0));
    } else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) {
        effects_branch(effects, relative(address, word, 23, 5)); /* b.cond, cbz */
    } else if ((word & 0x7e000000) == 0x36000000) {              /* tbz */
        effects_branch(effects, relative(address, word, 18, 5));
    } else if ((word & 0xfe000000) == 0xd6000000) { /* br, blr, ret, and those that authenticate */
        static const enum flow flows[] = {FLOW_JUMP, FLOW_CALL, FLOW_RETURN, FLOW_STOP};
        enum flow flow = flows[field(word, 22, 21)];
        bool implies_link = flow == FLOW_RETURN && field(word, 11, 11);
        effects_go_through(effects, flow, implies_link ? LR : general(field(word, 9, 5)));
    } else if ((word & 0xffe0001f) == 0xd4000001) { /* svc */
        effects->flow = FLOW_SYSCALL;
        effects_lose(effects, 0);
    } else if ((word & 0xff000000) == 0xd4000000) { /* brk, hlt */
        effects->flow = FLOW_STOP;
    } else if ((word & 0xffe00000) == 0xd5200000) { /* mrs */
        effects_lose(effects, general(field(word, 4, 0)));
    }
}

static void describe_immediate(uint32_t word, uint64_t address, struct effects *effects)
{
    int to = field(word, 4, 0);
    if ((word & 0xbf800000) == 0x91000000) { /* add, sub */
        int64_t amount = (int64_t)field(word, 21, 10) << 12 * field(word, 22, 22);
        effects_set(effects, to, field(word, 9, 5), field(word, 30, 30) ? -amount : amount);
    } else if ((word & 0x7f800000) == 0x52800000) { /* movz */
        uint64_t value = (uint64_t)field(word, 20, 5) << 16 * field(word, 22, 21);
        effects_set(effects, general(to), NO_REGISTER, (int64_t)value);
    } else if ((word & 0x9f000000) == 0x90000000) { /* adrp */
        int64_t pages = signed_field(word, 23, 5) * 4 + field(word, 30, 29);
        effects_set(effects, general(to), NO_REGISTER,
                    (int64_t)((address & ~UINT64_C(0xfff)) + (uint64_t)(pages * 4096)));
    } else {
        bool may_be_sp = (word & 0x1f800000) == 0x12000000 && field(word, 30, 29) != 3; /* and */
        effects_lose(effects, may_be_sp ? to : general(to));
    }
}

static void describe_registers(uint32_t word, struct effects *effects)
{
    int to = field(word, 4, 0), other = general(field(word, 20, 16));
    if ((word & 0xffe0ffe0) == 0xaa0003e0) /* mov */
        effects_set(effects, general(to), other, 0);
    else if ((word & 0xbfe0fc00) == 0x8b206000) /* add, sub, in the form that takes sp */
        effects_combine(effects, to, field(word, 9, 5), other, field(word, 30, 30));
    else if ((word & 0x3fe00000) == 0x0b200000) /* the same, scaled */
        effects_lose(effects, to);
    else if ((word & 0x1fe00000) != 0x1a400000) /* ccmp has flags in that field */
        effects_lose(effects, general(to));
}

static void transfer(struct effects *effects, bool load, bool whole, int number, int base,
                     int64_t offset)
{
    if (whole)
        effects_transfer(effects, load, general(number), base, offset);
    else if (load)
        effects_lose(effects, general(number));
}

static void describe_pair(uint32_t word, struct effects *effects)
{
    enum { POST_INDEX = 1, PRE_INDEX = 3 };
    bool vector = field(word, 26, 26), load = field(word, 22, 22);
    int size = field(word, 31, 30), mode = field(word, 24, 23), base = field(word, 9, 5);
    int64_t offset = signed_field(word, 21, 15) * (4 << (vector ? size : size / 2));
    int64_t at = mode == POST_INDEX ? 0 : offset;
    if (!vector) {
        transfer(effects, load, size == 2, field(word, 4, 0), base, at);
        transfer(effects, load, size == 2, field(word, 14, 10), base, at + 8);
    }
    if (mode == POST_INDEX || mode == PRE_INDEX)
        effects_set(effects, base, base, offset);
}

static void describe_single(uint32_t word, struct effects *effects)
{
    enum { POST_INDEX = 1, PRE_INDEX = 3 };
    int operation = field(word, 23, 22), base = field(word, 9, 5), mode = field(word, 11, 10);
    bool scaled = field(word, 24, 24), by_register = !scaled && field(word, 21, 21);
    bool wide = field(word, 31, 30) == 3;
    bool writes_back = !scaled && !by_register && (mode == POST_INDEX || mode == PRE_INDEX);
    int64_t offset = scaled ? field(word, 21, 10) * 8 : signed_field(word, 20, 12);
    if (!field(word, 26, 26) && !(wide && operation == 2)) /* no vector, and no prefetch */
        transfer(effects, operation != 0, wide && !by_register, field(word, 4, 0), base,
                 writes_back && mode == POST_INDEX ? 0 : offset);
    if (writes_back)
        effects_set(effects, base, base, offset);
}

bool effects_of_aarch64(const struct arch *arch, const struct code *code, struct effects *effects)
{
    (void)arch;
    struct cursor cursor = cursor_over(code->bytes, false);
    uint32_t word = (uint32_t)cursor_uint(&cursor, 4);
    effects->size = 4;
    if (word >> 16 == 0)
        effects->flow = FLOW_STOP;
    else if ((word & 0x1c000000) == 0x14000000)
        describe_control(word, code->address, effects);
    else if ((word & 0x1c000000) == 0x10000000)
        describe_immediate(word, code->address, effects);
    else if ((word & 0x0e000000) == 0x0a000000)
        describe_registers(word, effects);
    else if ((word & 0x3a000000) == 0x28000000)
        describe_pair(word, effects);
    else if ((word & 0x3a000000) == 0x38000000)
        describe_single(word, effects);
    else if ((word & 0xffa0f81f) == 0x0420501f)
        effects_lose(effects, SP); /* addvl sp, by an amount that depends on the CPU */
    return !cursor.failed && code->address % 4 == 0;
}
