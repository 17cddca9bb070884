/* Encodings: Arm Architecture Reference Manual, ARMv7-A, chapters A5 (ARM) and A6 (Thumb). The PC
 * is a register like the others until settle_pc(). */
#include "arch/decoders.h"
#include "arch/disassembler.h"
#include "arch/thumb.h"

enum { SP = 13, LR = 14, PC = 15, ALWAYS = 14, WORD = 4 };

enum operation { OTHER, ADD, SUB, RSB, MOV, MVN, TEST };

/* index * scale + value. A scale of 0 stands for a shift right, or one by a register. */
struct operand {
    int index;
    int64_t scale, value;
};

static struct operand immediate(int64_t value)
{
    return (struct operand){NO_REGISTER, 1, value};
}

static struct operand shifted(int index, bool is_left, int amount)
{
    return (struct operand){index, is_left ? INT64_C(1) << amount : 0, 0};
}

static struct operand rotated(uint32_t value, int count)
{
    return immediate((int32_t)(count ? value >> count | value << (32 - count) : value));
}

static void compute(enum operation operation, int to, int base, struct operand by,
                    struct instruction *out)
{
    int64_t sign = operation == SUB || operation == MVN ? -1 : 1;
    if (operation == RSB && by.index == NO_REGISTER)
        add_sum(out, to, NO_REGISTER, base, -1)->offset = by.value;
    else if (operation == RSB && by.scale == 1)
        add_sum(out, to, by.index, base, -1);
    else if (operation == RSB && by.scale && by.index == base)
        add_sum(out, to, NO_REGISTER, base, by.scale - 1);
    else if (operation != OTHER && operation != RSB && operation != TEST && by.scale)
        add_sum(out, to, operation >= MOV ? NO_REGISTER : base, by.index, sign * by.scale)->offset =
            sign * by.value - (operation == MVN);
    else if (operation != TEST)
        mark_written(out, to);
}

/* MOVW, and MOVT for the top. */
static void move_half(bool is_top, int to, int half, struct instruction *out)
{
    struct action *action = add_sum(out, to, NO_REGISTER, is_top ? to : NO_REGISTER, 1);
    action->index_width = width_of(is_top ? 2 : 0, false);
    action->offset = (int64_t)half << (is_top ? 16 : 0);
}

/* Bits 24 to 16 of a load or store in ARM state, which most of Thumb-2's have in the same place. */
struct addressing {
    bool before, up, writes_back, loads;
    int base;
};

static struct addressing addressing_of(uint32_t word)
{
    return (struct addressing){has_bit(word, 24), has_bit(word, 23), has_bit(word, 21),
                               has_bit(word, 20), field(word, 19, 16)};
}

static struct addressing plainly(bool loads, int base)
{
    return (struct addressing){.before = true, .up = true, .loads = loads, .base = base};
}

/* Adds an access of `size` bytes, and the change to its base. */
static void access_at(struct addressing how, struct operand by, int size, struct instruction *out)
{
    struct memory_operand *operand = add_access(out, how.loads ? READS : WRITES, how.base, 0, size);
    if (how.before) {
        operand->displacement = how.up ? by.value : -by.value;
        operand->index = by.index;
        operand->scale = by.scale ? (unsigned)by.scale : 1;
        operand->is_partial = by.index != NO_REGISTER && (!how.up || !by.scale);
    }
    if (how.writes_back || !how.before)
        compute(how.up ? ADD : SUB, how.base, how.base, by, out);
}

static void transfer(struct addressing how, struct operand by, int slot, struct width width,
                     struct instruction *out)
{
    access_at(how, by, width.size, out);
    add_transfer(out, slot, 0, width);
}

static void transfer_two(struct addressing how, struct operand by, int first, int second,
                         struct instruction *out)
{
    access_at(how, by, 2 * WORD, out);
    add_transfer(out, first, 0, width_of(WORD, false));
    add_transfer(out, second, WORD, width_of(WORD, false));
    out->alignment = WORD;
}

/* Of `size` bytes, which begin with the registers in `list`. */
static void transfer_many(struct addressing how, int list, int size, struct instruction *out)
{
    for (int slot = 0; slot <= PC; slot++)
        size += (list >> slot & 1) * WORD;
    add_access(out, how.loads ? READS : WRITES, how.base,
               (how.up ? 0 : -size) + (how.up == how.before ? WORD : 0), size);
    if (how.writes_back)
        add_set(out, how.base, how.base, how.up ? size : -size);
    for (int slot = 0, at = 0; slot <= PC; slot++)
        if (list >> slot & 1)
            add_transfer(out, slot, WORD * at++, width_of(WORD, false));
    out->alignment = WORD;
}

/* `status` is where a store says whether it took place. */
static void exclusive(uint32_t word, int64_t offset, int size, int slot, int second, int status,
                      struct instruction *out)
{
    struct addressing how = plainly(has_bit(word, 20), field(word, 19, 16));
    if (size > WORD)
        transfer_two(how, immediate(0), slot, second, out);
    else
        transfer(how, immediate(offset), slot, width_of(size, false), out);
    mark_written(out, how.loads || status == PC ? NO_REGISTER : status);
    out->alignment = size >= WORD ? WORD : 0;
}

/* These have the same low 28 bits in both instruction sets. */
static void decode_coprocessor(uint32_t word, struct instruction *out)
{
    struct addressing how = addressing_of(word);
    int to = field(word, 15, 12), size = field(word, 7, 0) * WORD;
    if (field(word, 27, 21) == 0x62) { /* to or from two registers */
        out->written =
            how.loads ? (REGISTER_BIT(to) | REGISTER_BIT(how.base)) & ~REGISTER_BIT(PC) : 0;
    } else if (!has_bit(word, 25) && how.before && !how.writes_back) { /* VLDR, VSTR */
        access_at(how, immediate(size), WORD << has_bit(word, 8), out);
        out->alignment = WORD;
    } else if (!has_bit(word, 25)) {
        transfer_many(how, 0, size, out);
    } else if ((word & 0x0fff0fff) == 0x0e1d0f70 && to != PC) { /* MRC from TPIDRURO */
        add_set(out, to, NO_REGISTER, 0)->thread_local = true;
    } else if (how.loads && has_bit(word, 4) && to != PC) {
        mark_written(out, to);
    }
}

/* VLD1, VST1 and the like. Only the first lanes are given. */
static void decode_lanes(uint32_t word, struct instruction *out)
{
    add_access(out, has_bit(word, 21) ? READS : WRITES, field(word, 19, 16), 0,
               has_bit(word, 23) ? 1 : 8);
    mark_written(out, field(word, 3, 0) == PC ? NO_REGISTER : field(word, 19, 16));
    out->extension = "NEON";
}

static void go_to(enum instruction_kind kind, uint64_t pc, int64_t offset, bool is_thumb,
                  struct instruction *out)
{
    mark_direct(out, kind, pc + (uint64_t)offset);
    out->target_is_thumb = is_thumb;
}

static void exchange(bool links, int slot, struct instruction *out)
{
    mark_indirect(out,
                  links        ? INSTRUCTION_CALL
                  : slot == LR ? INSTRUCTION_RETURN
                               : INSTRUCTION_JUMP,
                  slot);
}

static void decode_arm_data(uint32_t word, struct instruction *out)
{
    static const uint8_t operations[16] = {[2] = SUB, RSB,  ADD,        [8] = TEST, TEST,
                                           TEST,      TEST, [13] = MOV, [15] = MVN};
    int to = field(word, 15, 12), base = field(word, 19, 16);
    if ((word & 0x0fb00000) == 0x03000000)
        move_half(has_bit(word, 22), to, base << 12 | field(word, 11, 0), out);
    else if ((word & 0x0fffffff) == 0x0320f000)
        out->kind = INSTRUCTION_NOP;
    else if ((word & 0x0f900080) == 0x01000080) /* products of halves */
        out->written = (REGISTER_BIT(base) | (field(word, 22, 21) == 2 ? REGISTER_BIT(to) : 0));
    else if ((word & 0x01900000) == 0x01000000) /* CLZ, MRS, hints and so on */
        mark_written(out, to == PC ? NO_REGISTER : to);
    else
        compute(operations[field(word, 24, 21)], to, base,
                has_bit(word, 25)
                    ? rotated(word & 0xff, 2 * field(word, 11, 8))
                    : shifted(field(word, 3, 0), field(word, 6, 4) == 0, field(word, 11, 7)),
                out);
}

/* Products, exclusive accesses, and loads and stores of halves, signed bytes and pairs. */
static void decode_arm_extra(uint32_t word, struct instruction *out)
{
    static const int sizes[] = {WORD, 2 * WORD, 1, 2};
    struct addressing how = addressing_of(word);
    int first = field(word, 15, 12), low = field(word, 3, 0), shape = field(word, 6, 5);
    int slot = how.loads ? first : low, product = field(word, 23, 21);
    struct operand by =
        has_bit(word, 22) ? immediate(field(word, 11, 8) << 4 | low) : shifted(low, true, 0);
    if (shape == 0 && how.before) {
        exclusive(word, 0, sizes[field(word, 22, 21)], slot, slot | 1, first, out);
    } else if (shape == 0 && product < 4 && product != 2) {
        add_product(out, how.base, product ? first : NO_REGISTER, low, field(word, 11, 8))->scale =
            product == 3 ? -1 : 1;
    } else if (shape == 0) {
        out->written = REGISTER_BIT(first) | REGISTER_BIT(how.base);
    } else if (how.loads || shape == 1) {
        transfer(how, by, first, width_of(shape == 2 ? 1 : 2, shape != 1), out);
    } else {
        how.loads = shape == 2;
        transfer_two(how, by, first, first | 1, out);
    }
}

static void decode_arm_media(uint32_t word, struct instruction *out)
{
    bool multiplies = field(word, 24, 23) == 2, is_long = multiplies && field(word, 22, 20) == 4;
    int to = field(word, 15, 12);
    if ((word & 0x0faf0ff0) == 0x06af0070) /* SXTB to UXTH */
        add_set(out, to, field(word, 3, 0), 0)->width =
            width_of(1 + has_bit(word, 20), !has_bit(word, 22));
    mark_written(out, multiplies ? field(word, 19, 16) : to);
    mark_written(out, is_long ? to : NO_REGISTER);
    out->extension = (word & 0x0fd000f0) == 0x07100010 ? "IDIV" : NULL;
}

static void decode_unconditional(uint32_t word, uint64_t pc, struct instruction *out)
{
    if (field(word, 27, 25) == 5) /* BLX */
        go_to(INSTRUCTION_CALL, pc, signed_field(word, 23, 0) * 4 + 2 * field(word, 24, 24), true,
              out);
    else if (field(word, 27, 25) == 1)
        out->extension = "NEON";
    else if ((word & 0x0f100000) == 0x04000000)
        decode_lanes(word, out);
}

static void decode_arm_state(uint32_t word, uint64_t pc, struct instruction *out)
{
    int class = field(word, 27, 25), condition = field(word, 31, 28);
    enum instruction_kind jump = condition == ALWAYS ? INSTRUCTION_JUMP : INSTRUCTION_BRANCH;
    out->conditional = condition < ALWAYS;
    if (condition > ALWAYS)
        decode_unconditional(word, pc, out);
    else if ((word & 0x0fffffff) == 0x07f001f0 || (word & 0xfff000f0) == 0xe1200070)
        out->kind = INSTRUCTION_BREAKPOINT; /* Linux reserves an undefined encoding for debuggers */
    else if ((word & 0x0ff000f0) == 0x07f000f0)
        out->kind = INSTRUCTION_TRAP;
    else if ((word & 0x0fffffd0) == 0x012fff10)
        exchange(has_bit(word, 5), field(word, 3, 0), out);
    else if (class == 0 && (word & 0x90) == 0x90)
        decode_arm_extra(word, out);
    else if (class <= 1)
        decode_arm_data(word, out);
    else if (class == 3 && has_bit(word, 4))
        decode_arm_media(word, out);
    else if (class <= 3)
        transfer(addressing_of(word),
                 class == 2
                     ? immediate(field(word, 11, 0))
                     : shifted(field(word, 3, 0), field(word, 6, 5) == 0, field(word, 11, 7)),
                 field(word, 15, 12), width_of(has_bit(word, 22) ? 1 : WORD, false), out);
    else if (class == 4)
        transfer_many(addressing_of(word), field(word, 15, 0), 0, out);
    else if (class == 5)
        go_to(has_bit(word, 24) ? INSTRUCTION_CALL : jump, pc, signed_field(word, 23, 0) * 4, false,
              out);
    else if (field(word, 27, 24) == 15)
        out->kind = INSTRUCTION_SYSCALL;
    else
        decode_coprocessor(word, out);
}

static void decode_narrow_data(uint32_t half, struct instruction *out)
{
    static const uint8_t with_byte[] = {MOV, TEST, ADD, SUB}, with_high[] = {ADD, TEST, MOV};
    static const uint8_t with_low[16] = {[8] = TEST, RSB, TEST, TEST, [15] = MVN};
    int low = field(half, 2, 0), middle = field(half, 5, 3), third = field(half, 8, 6);
    int high = field(half, 10, 8), any = field(half, 7, 7) << 3 | low;
    enum operation logic = with_low[field(half, 9, 6)];
    if (half < 0x1800)
        compute(MOV, low, low, shifted(middle, half < 0x800, field(half, 10, 6)), out);
    else if (half < 0x2000)
        compute(has_bit(half, 9) ? SUB : ADD, low, middle,
                has_bit(half, 10) ? immediate(third) : shifted(third, true, 0), out);
    else if (half < 0x4000)
        compute(with_byte[field(half, 12, 11)], high, high, immediate(field(half, 7, 0)), out);
    else if (half >> 6 == 0x10d)
        add_product(out, low, NO_REGISTER, middle, low);
    else if (half < 0x4400)
        compute(logic, low, middle, logic == RSB ? immediate(0) : shifted(middle, true, 0), out);
    else if (half < 0x4700)
        compute(with_high[field(half, 9, 8)], any, any, shifted(field(half, 6, 3), true, 0), out);
    else
        exchange(has_bit(half, 7), field(half, 6, 3), out);
}

static void decode_narrow_access(uint32_t half, struct instruction *out)
{
    static const struct width by_register[] = {{4, false}, {2, false}, {1, false}, {1, true},
                                               {4, false}, {2, false}, {1, false}, {2, true}};
    int group = field(half, 15, 12), form = field(half, 11, 9), base = field(half, 5, 3);
    int size = group == 7 ? 1 : group == 8 ? 2 : WORD;
    bool loads = has_bit(half, 11);
    if (group == 5)
        transfer(plainly(form >= 3, base), shifted(field(half, 8, 6), true, 0), field(half, 2, 0),
                 by_register[form], out);
    else if (group == 4 || group == 9)
        transfer(plainly(loads, group == 4 ? PC : SP), immediate(field(half, 7, 0) * WORD),
                 field(half, 10, 8), width_of(WORD, false), out);
    else
        transfer(plainly(loads, base), immediate(field(half, 10, 6) * size), field(half, 2, 0),
                 width_of(size, false), out);
}

static void decode_narrow_miscellany(uint32_t half, uint64_t pc, struct instruction *out)
{
    bool pops = has_bit(half, 11);
    if ((half & 0xff00) == 0xb000)
        add_set(out, SP, SP, field(half, 6, 0) * (has_bit(half, 7) ? -WORD : WORD));
    else if ((half & 0xf500) == 0xb100) /* CBZ */
        go_to(INSTRUCTION_BRANCH, pc, field(half, 9, 9) << 6 | field(half, 7, 3) << 1, true, out);
    else if ((half & 0xf600) == 0xb400)
        transfer_many((struct addressing){!pops, pops, true, pops, SP},
                      field(half, 7, 0) | field(half, 8, 8) << (pops ? PC : LR), 0, out);
    else if ((half & 0xff00) == 0xb200) /* SXTH to UXTB */
        add_set(out, field(half, 2, 0), field(half, 5, 3), 0)->width =
            width_of(2 - has_bit(half, 6), !has_bit(half, 7));
    else if ((half & 0xff00) == 0xba00) /* reversals */
        mark_written(out, field(half, 2, 0));
    else if (half == 0xbf00)
        out->kind = INSTRUCTION_NOP;
    out->governs = thumb_it_length((uint16_t)half);
}

static void decode_narrow(uint32_t half, uint64_t pc, struct instruction *out)
{
    int high = field(half, 10, 8), byte = field(half, 7, 0);
    bool loads = has_bit(half, 11);
    if (thumb_is_breakpoint((uint16_t)half))
        out->kind = INSTRUCTION_BREAKPOINT;
    else if (half < 0x4800)
        decode_narrow_data(half, out);
    else if (half < 0xa000)
        decode_narrow_access(half, out);
    else if (half < 0xb000)
        add_set(out, high, has_bit(half, 11) ? SP : PC, byte * WORD);
    else if (half < 0xc000)
        decode_narrow_miscellany(half, pc, out);
    else if (half < 0xd000)
        transfer_many((struct addressing){false, true, !(loads && byte >> high & 1), loads, high},
                      byte, 0, out);
    else if (half < 0xde00)
        go_to(INSTRUCTION_BRANCH, pc, signed_field(half, 7, 0) * 2, true, out);
    else if (half < 0xe000)
        out->kind = has_bit(half, 8) ? INSTRUCTION_SYSCALL : INSTRUCTION_TRAP;
    else
        go_to(INSTRUCTION_JUMP, pc, signed_field(half, 10, 0) * 2, true, out);
}

static void decode_wide_control(uint32_t word, uint64_t pc, struct instruction *out)
{
    int sign = field(word, 26, 26), j1 = field(word, 13, 13), j2 = field(word, 11, 11);
    int low = field(word, 10, 0) << 1;
    int far = -(sign << 24) + ((j1 == sign) << 23 | (j2 == sign) << 22 | field(word, 25, 16) << 12);
    int near = -(sign << 20) + (j2 << 19 | j1 << 18 | field(word, 21, 16) << 12);
    bool links = has_bit(word, 14);
    if (has_bit(word, 12))
        go_to(links ? INSTRUCTION_CALL : INSTRUCTION_JUMP, pc, far + low, true, out);
    else if (links)
        go_to(INSTRUCTION_CALL, pc & ~UINT64_C(3), far + (low & ~3), false, out);
    else if (field(word, 25, 23) != 7)
        go_to(INSTRUCTION_BRANCH, pc, near + low, true, out);
    else if ((word & 0xfff0f000) == 0xf7f0a000)
        out->kind = word == 0xf7f0a000 ? INSTRUCTION_BREAKPOINT : INSTRUCTION_TRAP;
    else if (word == 0xf3af8000)
        out->kind = INSTRUCTION_NOP;
    else if (field(word, 26, 21) == 0x1f) /* MRS */
        mark_written(out, field(word, 11, 8));
}

static void decode_wide_data(uint32_t word, struct instruction *out)
{
    enum { ORR = 2, ORN = 3 };
    static const uint8_t operations[16] = {[8] = ADD, [13] = SUB, RSB};
    static const uint32_t repeats[] = {1, 0x00010001, 0x01000100, 0x01010101};
    int code = field(word, 24, 21), base = field(word, 19, 16), to = field(word, 11, 8);
    int bits = field(word, 26, 26) << 11 | field(word, 14, 12) << 8 | field(word, 7, 0);
    bool is_immediate = has_bit(word, 28), is_plain = is_immediate && has_bit(word, 25);
    enum operation operation = operations[code];
    if (base == PC && (code == ORR || code == ORN))
        operation = code == ORR ? MOV : MVN;
    if (to == PC) /* a comparison */
        return;
    if (is_plain && (code == 2 || code == 6))
        move_half(code == 6, to, base << 12 | bits, out);
    else if (is_plain)
        compute(code == 0 ? ADD : code == 5 ? SUB : OTHER, to, base, immediate(bits), out);
    else if (is_immediate)
        compute(operation, to, base,
                bits < 0x400 ? rotated((word & 0xff) * repeats[bits >> 8], 0)
                             : rotated(0x80 | (word & 0x7f), bits >> 7),
                out);
    else
        compute(operation, to, base,
                shifted(field(word, 3, 0), field(word, 5, 4) == 0,
                        field(word, 14, 12) << 2 | field(word, 7, 6)),
                out);
}

/* Shifts by a register, extensions, products and divisions. */
static void decode_wide_registers(uint32_t word, struct instruction *out)
{
    int first = field(word, 19, 16), other = field(word, 15, 12), to = field(word, 11, 8);
    int second = field(word, 3, 0);
    if ((word & 0xffaff0f0) == 0xfa0ff080) /* SXTH to UXTB */
        add_set(out, to, second, 0)->width = width_of(2 - has_bit(word, 22), !has_bit(word, 20));
    else if ((word & 0xfff000e0) == 0xfb000000)
        add_product(out, to, other == PC ? NO_REGISTER : other, first, second)->scale =
            has_bit(word, 4) ? -1 : 1;
    else if ((word & 0xffd000f0) == 0xfb9000f0)
        out->extension = "IDIV";
    else if (field(word, 24, 23) == 3)
        mark_written(out, other);
    mark_written(out, to);
}

static void decode_wide_single(uint32_t word, struct instruction *out)
{
    struct addressing how = plainly(has_bit(word, 20), field(word, 19, 16));
    struct operand by = shifted(field(word, 3, 0), true, field(word, 5, 4));
    int slot = field(word, 15, 12), size = 1 << field(word, 22, 21);
    if (has_bit(word, 23) || how.base == PC) {
        how.up = has_bit(word, 23);
        by = immediate(field(word, 11, 0));
    } else if (has_bit(word, 11)) {
        how = (struct addressing){has_bit(word, 10), has_bit(word, 9), has_bit(word, 8), how.loads,
                                  how.base};
        by = immediate(field(word, 7, 0));
    }
    if (slot != PC || size == WORD) /* a preload never faults */
        transfer(how, by, slot, width_of(size, has_bit(word, 24)), out);
}

static void decode_wide(uint32_t word, uint64_t pc, struct instruction *out)
{
    struct addressing how = addressing_of(word);
    int first = field(word, 15, 12), second = field(word, 11, 8), low = field(word, 3, 0);
    int64_t offset = field(word, 7, 0) * WORD;
    if ((word & 0xfe400000) == 0xe8000000) {
        transfer_many(how, field(word, 15, 0), 0, out);
    } else if ((word & 0xfff0ffe0) == 0xe8d0f000) { /* TBB, TBH */
        access_at(plainly(true, how.base), shifted(low, true, has_bit(word, 4)),
                  1 + has_bit(word, 4), out);
        out->kind = INSTRUCTION_JUMP;
    } else if (word < 0xea000000 && (how.before || how.writes_back)) {
        transfer_two(how, immediate(offset), first, second, out);
    } else if (word < 0xea000000 && how.up) {
        exclusive(word, 0, 1 << field(word, 5, 4), first, second, low, out);
    } else if (word < 0xea000000) {
        exclusive(word, offset, WORD, first, NO_REGISTER, second, out);
    } else if ((word & 0xef000000) == 0xef000000) {
        out->extension = "NEON";
    } else if ((word & 0xec000000) == 0xec000000) {
        decode_coprocessor(word, out);
    } else if ((word & 0xf8008000) == 0xf0008000) {
        decode_wide_control(word, pc, out);
    } else if (word < 0xf8000000) {
        decode_wide_data(word, out);
    } else if ((word & 0xff100000) == 0xf9000000) {
        decode_lanes(word, out);
    } else if (word < 0xfa000000) {
        decode_wide_single(word, out);
    } else {
        decode_wide_registers(word, out);
    }
}

/* The PC as a term is a constant, which is aligned when it is a base alone. */
static void fold_pc(uint64_t pc, int *base, int *index, int64_t scale, int64_t *offset)
{
    if (*base == PC) {
        *offset += (uint32_t)(*index == NO_REGISTER ? pc & ~UINT64_C(3) : pc);
        *base = NO_REGISTER;
    }
    if (*index == PC) {
        *offset += (uint32_t)(pc * (uint64_t)scale);
        *index = NO_REGISTER;
    }
}

/* A load or a move into the PC is a return or a jump. */
static void settle_pc(uint64_t pc, struct instruction *out)
{
    struct memory_operand *operand = &out->memory[0];
    if (out->memory_count)
        fold_pc(pc, &operand->base, &operand->index, operand->scale, &operand->displacement);
    if (out->written & REGISTER_BIT(PC))
        out->kind = INSTRUCTION_JUMP;
    for (size_t i = 0; i < out->action_count; i++) {
        struct action *action = &out->actions[i];
        fold_pc(pc, &action->base, &action->index, action->scale, &action->offset);
        if (action->slot != PC || action->kind == ACTION_STORE)
            continue;
        action->slot = TARGET_SLOT;
        if (action->kind == ACTION_SET && action->base == NO_REGISTER && action->scale == 1 &&
            !action->offset)
            out->target_register = action->index;
        bool pops = action->kind == ACTION_LOAD && (action->base == SP || i > 1);
        if (pops || out->target_register == LR)
            out->kind = INSTRUCTION_RETURN;
    }
    if (out->target_register == PC)
        out->target_register = NO_REGISTER;
    if (out->kind == INSTRUCTION_JUMP && out->conditional)
        out->kind = INSTRUCTION_BRANCH;
    out->written &= ~REGISTER_BIT(PC);
}

bool decode_arm(const struct arch *arch, const struct code *code, struct instruction *out)
{
    struct cursor cursor = cursor_over(code->bytes, arch->big_endian);
    uint32_t word = (uint32_t)cursor_uint(&cursor, code->thumb ? 2 : 4);
    if (code->thumb && thumb_is_wide((uint16_t)word))
        word = word << 16 | (uint32_t)cursor_uint(&cursor, 2);
    if (cursor.failed || word == UINT32_MAX)
        return false;
    out->size = (unsigned)cursor.offset;
    uint64_t pc = code->address + (code->thumb ? 4 : 8);
    if (!code->thumb)
        decode_arm_state(word, pc, out);
    else if (out->size == 2)
        decode_narrow(word, pc, out);
    else
        decode_wide(word, pc, out);
    settle_pc(pc, out);
    mark_written(out, out->kind == INSTRUCTION_CALL      ? LR
                      : out->kind == INSTRUCTION_SYSCALL ? 0
                                                         : NO_REGISTER);
    /* Nearly any bits fall into some class here. Capstone knows which of them are instructions. */
    return disassemble(CS_ARCH_ARM, code->thumb ? CS_MODE_THUMB : CS_MODE_ARM, code, word, out) ||
           out->kind == INSTRUCTION_TRAP || out->kind == INSTRUCTION_BREAKPOINT;
}
