/* Encodings: the RISC-V Instruction Set Manual, volume 1, RV64I and the "C" extension. */
#include "arch/effects_decoders.h"

enum { RA = 1, SP = 2, A0 = 10, FIRST_COMPRESSED = 8 };

/* x0 reads as zero, and ignores what is written. */
static int general(int number)
{
    return number == 0 ? NO_REGISTER : number;
}

static uint64_t relative(uint64_t address, int bits, unsigned width)
{
    return address + (uint64_t)sign_extend((uint32_t)bits, width);
}

static void jump_through(struct effects *effects, int link, int base, int64_t offset)
{
    effects->flow = link == RA ? FLOW_CALL : link == 0 && base == RA ? FLOW_RETURN : FLOW_JUMP;
    effects_set(effects, TARGET_SLOT, general(base), offset);
}

static void describe_control(uint32_t word, uint64_t address, struct effects *effects)
{
    int link = field(word, 11, 7);
    int far = field(word, 31, 31) << 20 | field(word, 19, 12) << 12 | field(word, 20, 20) << 11 |
              field(word, 30, 21) << 1;
    int near = field(word, 31, 31) << 12 | field(word, 7, 7) << 11 | field(word, 30, 25) << 5 |
               field(word, 11, 8) << 1;
    switch (field(word, 6, 0)) {
    case 0x63:
        effects_branch(effects, relative(address, near, 13));
        break;
    case 0x67:
        jump_through(effects, link, field(word, 19, 15), signed_field(word, 31, 20));
        break;
    case 0x6f:
        effects_go_to(effects, link == RA ? FLOW_CALL : FLOW_JUMP, relative(address, far, 21));
        break;
    default:
        effects->flow = word == 0x73 ? FLOW_SYSCALL : FLOW_NEXT;
        effects_lose(effects, word == 0x73 ? A0 : general(link));
    }
}

static void describe_full(uint32_t word, uint64_t address, struct effects *effects)
{
    enum { DOUBLE_WORD = 3 };
    int opcode = field(word, 6, 0), function = field(word, 14, 12);
    int to = general(field(word, 11, 7));
    int base = general(field(word, 19, 15)), other = general(field(word, 24, 20));
    int64_t immediate = signed_field(word, 31, 20), upper = signed_field(word, 31, 12) * 4096;
    bool is_floating = (opcode & 0x5f) == 0x07 || (opcode & 0x60) == 0x40;
    if ((opcode & 0x60) == 0x60)
        describe_control(word, address, effects);
    else if (opcode == 0x03 && function == DOUBLE_WORD)
        effects_load(effects, to, base, immediate);
    else if (opcode == 0x23 && function == DOUBLE_WORD)
        effects_store(effects, other, base, signed_field(word, 31, 25) * 32 + field(word, 11, 7));
    else if ((opcode == 0x13 || opcode == 0x1b) && function == 0) /* addi, addiw */
        effects_set(effects, to, base, immediate);
    else if (opcode == 0x33 && function == 0 && (field(word, 31, 25) & ~0x20) == 0)
        effects_combine(effects, to, base, other, field(word, 30, 30));
    else if (opcode == 0x37) /* lui */
        effects_set(effects, to, NO_REGISTER, upper);
    else if (opcode == 0x17) /* auipc */
        effects_set(effects, to, NO_REGISTER, (int64_t)(address + (uint64_t)upper));
    else if (opcode != 0x23 && !is_floating)
        effects_lose(effects, to);
}

static void describe_quadrant_0(uint32_t half, struct effects *effects)
{
    int slot = FIRST_COMPRESSED + field(half, 4, 2), function = field(half, 15, 13);
    if (half == 0)
        effects->flow = FLOW_STOP;
    else if (function == 0) /* c.addi4spn */
        effects_set(effects, slot, SP,
                    field(half, 10, 7) << 6 | field(half, 12, 11) << 4 | field(half, 5, 5) << 3 |
                        field(half, 6, 6) << 2);
    else if (function == 2 || function == 3) /* c.lw, c.ld */
        effects_lose(effects, slot);
}

static void describe_quadrant_1(uint32_t half, uint64_t address, struct effects *effects)
{
    int to = general(field(half, 11, 7)), sign = field(half, 12, 12);
    int64_t small = field(half, 6, 2) - sign * 32;
    int frame = field(half, 4, 3) << 7 | field(half, 5, 5) << 6 | field(half, 2, 2) << 5 |
                field(half, 6, 6) << 4;
    int far = sign << 11 | field(half, 8, 8) << 10 | field(half, 10, 9) << 8 |
              field(half, 6, 6) << 7 | field(half, 7, 7) << 6 | field(half, 2, 2) << 5 |
              field(half, 11, 11) << 4 | field(half, 5, 3) << 1;
    int near = sign << 8 | field(half, 6, 5) << 6 | field(half, 2, 2) << 5 |
               field(half, 11, 10) << 3 | field(half, 4, 3) << 1;
    int function = field(half, 15, 13);
    if (function <= 2) /* c.addi, c.addiw, c.li */
        effects_set(effects, to, function == 2 ? NO_REGISTER : to, small);
    else if (function == 3 && to == SP) /* c.addi16sp */
        effects_set(effects, SP, SP, frame - sign * 512);
    else if (function == 3) /* c.lui */
        effects_set(effects, to, NO_REGISTER, small * 4096);
    else if (function == 4)
        effects_lose(effects, FIRST_COMPRESSED + field(half, 9, 7));
    else if (function == 5)
        effects_go_to(effects, FLOW_JUMP, relative(address, far, 12));
    else
        effects_branch(effects, relative(address, near, 9));
}

static void describe_quadrant_2(uint32_t half, struct effects *effects)
{
    int to = field(half, 11, 7), other = field(half, 6, 2), function = field(half, 15, 13);
    int high = field(half, 12, 12);
    if (function == 3) /* c.ldsp */
        effects_load(effects, general(to), SP,
                     field(half, 4, 2) << 6 | high << 5 | field(half, 6, 5) << 3);
    else if (function == 7) /* c.sdsp */
        effects_store(effects, general(other), SP,
                      field(half, 9, 7) << 6 | field(half, 12, 10) << 3);
    else if (function == 4 && other != 0) /* c.mv, c.add */
        effects_combine(effects, general(to), high ? general(to) : NO_REGISTER, other, false);
    else if (function == 4 && to != 0) /* c.jr, c.jalr */
        jump_through(effects, high ? RA : 0, to, 0);
    else if (function == 4) /* c.ebreak */
        effects->flow = FLOW_STOP;
    else if (function == 0 || function == 2)
        effects_lose(effects, general(to));
}

bool effects_of_riscv(const struct arch *arch, const struct code *code, struct effects *effects)
{
    (void)arch;
    struct cursor cursor = cursor_over(code->bytes, false);
    uint32_t half = (uint32_t)cursor_uint(&cursor, 2);
    int quadrant = field(half, 1, 0);
    if (quadrant == 0)
        describe_quadrant_0(half, effects);
    else if (quadrant == 1)
        describe_quadrant_1(half, code->address, effects);
    else if (quadrant == 2)
        describe_quadrant_2(half, effects);
    else
        describe_full((uint32_t)cursor_uint(&cursor, 2) << 16 | half, code->address, effects);
    effects->size = (unsigned)cursor.offset;
    return !cursor.failed && code->address % 2 == 0;
}
