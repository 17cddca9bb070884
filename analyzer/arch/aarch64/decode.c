/* Encodings: Arm Architecture Reference Manual for A-profile, chapter C4. */
#include "arch/decoders.h"
#include "arch/disassembler.h"

enum { LR = 30, ZERO_OR_SP = 31, GCC_TRAP = 0x3e8, CLANG_TRAP = 1, UBSAN_TRAPS = 0x55 };

static int slot_or_zero(uint32_t word, unsigned low)
{
    int number = field(word, low + 4, low);
    return number == ZERO_OR_SP ? NO_REGISTER : number;
}

static int base_of(uint32_t word)
{
    return field(word, 9, 5);
}

static uint64_t relative(const struct code *code, uint32_t word, unsigned high, unsigned low)
{
    return code->address + (uint64_t)(signed_field(word, high, low) * 4);
}

/* UXTB to SXTX. */
static struct width extension_of(uint32_t word)
{
    return width_of(field(word, 14, 13) == 3 ? 0 : 1 << field(word, 14, 13), has_bit(word, 15));
}

static void decode_exception(uint32_t word, struct instruction *out)
{
    int comment = field(word, 20, 5);
    uint32_t operation = word & 0xffe0001f;
    if (operation == 0xd4000001)
        out->kind = INSTRUCTION_SYSCALL;
    else if (operation != 0xd4200000)
        out->kind = INSTRUCTION_PRIVILEGED;
    else if (comment == GCC_TRAP || comment == CLANG_TRAP || comment >> 8 == UBSAN_TRAPS)
        out->kind = INSTRUCTION_TRAP;
    else
        out->kind = INSTRUCTION_BREAKPOINT;
    out->halts = out->kind != INSTRUCTION_SYSCALL;
    mark_written(out, out->halts ? NO_REGISTER : 0);
}

static void decode_system(uint32_t word, struct instruction *out)
{
    enum { USER_LEVEL = 3 };
    if ((word & 0xfffff01f) == 0xd503201f) /* hints, among them BTI and PACIASP */
        out->kind = INSTRUCTION_NOP;
    else if ((word & 0xffffffe0) == 0xd50b7420) /* DC ZVA, which memset uses */
        add_access(out, WRITES, slot_or_zero(word, 0), 0, 64);
    else if ((word & 0xffffffe0) == 0xd53bd040) /* MRS from TPIDR_EL0 */
        add_set(out, slot_or_zero(word, 0), NO_REGISTER, 0)->thread_local = true;
    else if (field(word, 18, 16) != USER_LEVEL)
        out->kind = INSTRUCTION_PRIVILEGED;
    if (has_bit(word, 21))
        mark_written(out, slot_or_zero(word, 0));
}

static void decode_branch(const struct code *code, uint32_t word, struct instruction *out)
{
    static const enum instruction_kind kinds[] = {INSTRUCTION_JUMP, INSTRUCTION_CALL,
                                                  INSTRUCTION_RETURN};
    if (field(word, 30, 26) == 0x05) {
        mark_direct(out, kinds[has_bit(word, 31)], relative(code, word, 25, 0));
    } else if (field(word, 31, 25) == 0x2a || field(word, 30, 25) == 0x1a) {
        mark_direct(out, INSTRUCTION_BRANCH, relative(code, word, 23, 5));
    } else if (field(word, 30, 25) == 0x1b) {
        mark_direct(out, INSTRUCTION_BRANCH, relative(code, word, 18, 5));
    } else if (field(word, 31, 24) == 0xd4) {
        decode_exception(word, out);
    } else if (field(word, 31, 22) == 0x354) {
        decode_system(word, out);
    } else if (field(word, 31, 25) == 0x6b) {
        int operation = field(word, 23, 21);
        bool authenticates = has_bit(word, 11);
        out->halts = operation > 2;
        mark_indirect(out, out->halts ? INSTRUCTION_PRIVILEGED : kinds[operation],
                      authenticates && operation == 2 ? LR : slot_or_zero(word, 5));
        out->extension = authenticates ? "PAuth" : NULL;
    }
    if (out->kind == INSTRUCTION_CALL)
        mark_written(out, LR);
}

static void decode_exclusive(uint32_t word, struct instruction *out)
{
    int size = 1 << field(word, 31, 30);
    bool is_ordered = has_bit(word, 23), loads = has_bit(word, 22), is_pair = has_bit(word, 21);
    if (is_pair && (is_ordered || !has_bit(word, 31))) { /* CAS and CASP */
        add_access(out, UPDATES, base_of(word), 0, is_ordered ? size : 8 * size);
        out->written |=
            (is_ordered ? UINT64_C(1) : 3) << field(word, 20, 16) & REGISTER_RANGE(0, LR);
        out->extension = "LSE";
    } else {
        add_access(out, loads ? READS : WRITES, base_of(word), 0, is_pair ? 2 * size : size);
        add_transfer(out, slot_or_zero(word, 0), 0, width_of(size, false));
        if (is_pair)
            add_transfer(out, slot_or_zero(word, 10), size, width_of(size, false));
        mark_written(out, slot_or_zero(word, 16));
    }
    out->alignment = out->memory[0].size > 1 ? out->memory[0].size : 0;
}

static void decode_pair(uint32_t word, struct instruction *out)
{
    bool is_vector = has_bit(word, 26), adds_after = field(word, 24, 23) == 1;
    bool sets_tag = !is_vector && has_bit(word, 30) && !has_bit(word, 22); /* STGP */
    int size = 4 << (is_vector ? field(word, 31, 30) : has_bit(word, 31) || sets_tag);
    int64_t offset = signed_field(word, 21, 15) * (sets_tag ? 16 : size);
    add_access(out, has_bit(word, 22) ? READS : WRITES, base_of(word), adds_after ? 0 : offset,
               2 * size);
    if (!is_vector) {
        add_transfer(out, slot_or_zero(word, 0), 0, width_of(size, has_bit(word, 30)));
        add_transfer(out, slot_or_zero(word, 10), size, width_of(size, has_bit(word, 30)));
    }
    if (has_bit(word, 23))
        add_set(out, base_of(word), base_of(word), offset);
}

static void decode_atomic(uint32_t word, struct instruction *out)
{
    int size = 1 << field(word, 31, 30);
    bool only_loads = field(word, 15, 12) == 0xc; /* LDAPR */
    add_access(out, only_loads ? READS : UPDATES, base_of(word), 0, size);
    struct action *load = add_set(out, slot_or_zero(word, 0), base_of(word), 0);
    load->kind = ACTION_LOAD;
    load->width = width_of(size, false);
    out->extension = only_loads ? "RCpc" : "LSE";
    out->alignment = size > 1 ? (unsigned)size : 0;
}

static void decode_single(uint32_t word, struct instruction *out)
{
    enum { STORE, LOAD, LOAD_SIGNED, LOAD_SIGNED_HALF };
    bool is_vector = has_bit(word, 26);
    int operation = field(word, 23, 22);
    int size = is_vector && operation >= 2 ? 16 : 1 << field(word, 31, 30);
    bool loads = is_vector ? operation & 1 : operation != STORE;
    if (!is_vector && size == 8 && operation == LOAD_SIGNED) /* a prefetch never faults */
        return;
    struct memory_operand *operand =
        add_access(out, loads ? READS : WRITES, base_of(word), 0, size);
    if (has_bit(word, 24)) {
        operand->displacement = (int64_t)field(word, 21, 10) * size;
    } else if (has_bit(word, 21)) {
        operand->index = slot_or_zero(word, 16);
        operand->index_width = extension_of(word);
        operand->scale = has_bit(word, 12) ? operand->size : 1;
    } else {
        operand->displacement = field(word, 11, 10) == 1 ? 0 : signed_field(word, 20, 12);
        if (has_bit(word, 10))
            add_set(out, base_of(word), base_of(word), signed_field(word, 20, 12));
    }
    if (!is_vector && operation == LOAD_SIGNED_HALF)
        mark_written(out, slot_or_zero(word, 0));
    else if (!is_vector)
        add_transfer(out, slot_or_zero(word, 0), 0, width_of(size, operation == LOAD_SIGNED));
}

static void decode_literal(const struct code *code, uint32_t word, struct instruction *out)
{
    int form = field(word, 31, 30), size = 4 << (has_bit(word, 26) ? form : form & 1);
    if (form == 3) /* a prefetch */
        return;
    add_access(out, READS, NO_REGISTER, (int64_t)relative(code, word, 23, 5), size);
    if (!has_bit(word, 26))
        add_transfer(out, slot_or_zero(word, 0), 0, width_of(size, form == 2));
}

static void decode_access(const struct code *code, uint32_t word, struct instruction *out)
{
    if (field(word, 29, 24) == 0x08) {
        decode_exclusive(word, out);
    } else if ((word & 0xbe000000) == 0x0c000000) { /* LD1, ST1 and the like */
        add_access(out, has_bit(word, 22) ? READS : WRITES, base_of(word), 0,
                   has_bit(word, 24) ? 1 : 8 << has_bit(word, 30));
        mark_written(out, has_bit(word, 23) ? base_of(word) : NO_REGISTER);
    } else if ((word & 0x3b000000) == 0x18000000) {
        decode_literal(code, word, out);
    } else if (field(word, 29, 28) == 2) {
        decode_pair(word, out);
    } else if ((word & 0x3f200c00) == 0x38200000) {
        decode_atomic(word, out);
    } else if (field(word, 29, 28) == 3 &&
               (has_bit(word, 24) || !has_bit(word, 21) || field(word, 11, 10) == 2)) {
        decode_single(word, out);
    } else if ((word & 0xff200000) == 0xd9200000) { /* tags */
        mark_written(out, field(word, 11, 10) == 0 ? slot_or_zero(word, 0) : NO_REGISTER);
        mark_written(out, has_bit(word, 10) ? base_of(word) : NO_REGISTER);
    } else { /* copies and authenticated loads: any register named may change */
        mark_written(out, slot_or_zero(word, 0));
        mark_written(out, slot_or_zero(word, 5));
        mark_written(out, slot_or_zero(word, 16));
    }
}

/* A run of ones, rotated within an element that repeats. */
static uint64_t bit_mask_of(uint32_t word)
{
    int size = 64;
    while (size > 2 && !((has_bit(word, 22) << 6 | (field(word, 15, 10) ^ 0x3f)) & size))
        size /= 2;
    uint64_t mask = 0;
    for (int bit = 0; bit < 64; bit++)
        mask |= (uint64_t)((bit + field(word, 21, 16)) % size <= field(word, 15, 10) % size) << bit;
    return mask;
}

/* Of the bit-field moves, those that extend or shift left. */
static struct action *decode_bit_field(uint32_t word, int bits, struct instruction *out)
{
    int rotation = field(word, 21, 16), kept = field(word, 15, 10) + 1;
    int shift = rotation ? bits - rotation : 0;
    bool extends = kept == 8 || kept == 16 || kept == 32;
    if (has_bit(word, 29) || shift < 0 || kept + shift > bits || !(extends || kept + shift == bits))
        return NULL;
    struct action *action = add_sum(out, slot_or_zero(word, 0), NO_REGISTER, slot_or_zero(word, 5),
                                    (int64_t)(UINT64_C(1) << shift));
    action->index_width = width_of(extends ? kept / 8 : 0, !has_bit(word, 30));
    return action;
}

/* This and the next return the sum that the instruction computes, if it is one. */
static struct action *decode_immediate(uint32_t word, struct instruction *out)
{
    enum { ADD = 2, ADD_TAG, LOGIC, MOVE, BIT_FIELD };
    enum { AND_OR_MOVN, ORR, MOVZ, ANDS_OR_MOVK };
    int group = field(word, 25, 23), operation = field(word, 30, 29);
    int bits = has_bit(word, 31) ? 64 : 32, shift = 16 * field(word, 22, 21);
    bool may_set_sp =
        group == LOGIC ? operation != ANDS_OR_MOVK : group < LOGIC && !has_bit(word, 29);
    int to = may_set_sp ? field(word, 4, 0) : slot_or_zero(word, 0), from = slot_or_zero(word, 5);
    int64_t wide = (int64_t)((uint64_t)field(word, 20, 5) << shift);
    int64_t amount = (int64_t)field(word, 21, 10) << 12 * has_bit(word, 22);
    mark_written(out, to);
    if (group == ADD)
        return add_set(out, to, base_of(word), has_bit(word, 30) ? -amount : amount);
    if (group == LOGIC && operation == ORR && from == NO_REGISTER)
        return add_set(out, to, NO_REGISTER, (int64_t)bit_mask_of(word));
    if (group == MOVE && operation != ANDS_OR_MOVK)
        return add_set(out, to, NO_REGISTER, operation == MOVZ ? wide : ~wide);
    if (group == MOVE && shift + 16 == bits) {
        struct action *action = add_sum(out, to, NO_REGISTER, to, 1);
        action->index_width = width_of(shift / 8, false);
        action->offset = wide;
        return action;
    }
    int kept = field(word, 15, 10) + 1;
    if (group == LOGIC && operation == AND_OR_MOVN && field(word, 22, 16) == (bits & 64) &&
        (kept == 8 || kept == 16 || kept == 32))
        add_set(out, to, from, 0)->width = width_of(kept / 8, false);
    return group == BIT_FIELD ? decode_bit_field(word, bits, out) : NULL;
}

static struct action *decode_registers(uint32_t word, struct instruction *out)
{
    int to = slot_or_zero(word, 0), first = slot_or_zero(word, 5), second = slot_or_zero(word, 16);
    uint64_t sign = has_bit(word, 30) ? UINT64_MAX : 1;
    struct action *action = NULL;
    if ((word & 0x1fe00000) == 0x0b000000 ||
        (word & 0x7fe003e0) == 0x2a0003e0) { /* ADD, SUB, MOV */
        action = add_sum(out, to, first, second, (int64_t)(sign << field(word, 15, 10)));
    } else if ((word & 0x1fe00000) == 0x0b200000) { /* ADD and SUB, extended */
        action = add_sum(out, has_bit(word, 29) ? to : field(word, 4, 0), base_of(word), second,
                         (int64_t)(sign << field(word, 12, 10)));
        action->index_width = extension_of(word);
    } else if ((word & 0x7f400000) == 0x1b000000) { /* MADD, SMADDL and their like */
        action = add_product(out, to, slot_or_zero(word, 10), first, second);
        action->scale = has_bit(word, 15) ? -1 : 1;
        action->index_width = width_of(has_bit(word, 21) ? 4 : 0, !has_bit(word, 23));
    } else if (field(word, 28, 21) != 0xd2) { /* a conditional compare writes only flags */
        mark_written(out, to);
        out->chooses = (word & 0xffe00c00) == 0x9a800000; /* CSEL */
        out->choices[0] = first;
        out->choices[1] = second;
    }
    return action;
}

static void decode_arithmetic(const struct code *code, uint32_t word, struct instruction *out)
{
    if (field(word, 28, 24) == 0x10) { /* ADR and ADRP */
        uint64_t offset = (uint64_t)(signed_field(word, 23, 5) * 4 + field(word, 30, 29));
        uint64_t page = code->address & ~UINT64_C(0xfff);
        add_set(out, slot_or_zero(word, 0), NO_REGISTER,
                (int64_t)(has_bit(word, 31) ? page + (offset << 12) : code->address + offset));
        return;
    }
    struct action *sum =
        has_bit(word, 27) ? decode_registers(word, out) : decode_immediate(word, out);
    if (sum && !has_bit(word, 31))
        sum->width = width_of(4, false);
}

static void decode_vector(uint32_t word, struct instruction *out)
{
    bool converts = (word & 0x5f20fc00) == 0x1e200000 || (word & 0x5f200000) == 0x1e000000;
    bool to_vector = field(word, 18, 17) == 1 || field(word, 18, 16) == 7;
    bool extracts = (word & 0xbfe0ec00) == 0x0e002c00; /* UMOV and SMOV */
    if ((converts && !to_vector) || extracts)
        mark_written(out, slot_or_zero(word, 0));
    if ((word & 0x9fe0fc00) == 0x0e809400)
        out->extension = "DotProd";
}

/* An SVE access covers lanes that we do not know, so only its base is given. */
static void decode_scalable(uint32_t word, struct instruction *out)
{
    int group = field(word, 31, 29);
    out->extension = "SVE";
    if (group == 5 || (group == 7 && field(word, 15, 13) != 5))
        add_access(out, group == 5 ? READS : WRITES, base_of(word), 0, 1);
    else if ((word & 0xff20f000) == 0x04205000) /* ADDVL and its like */
        mark_written(out, field(word, 4, 0));
    else if ((word & 0xff20e000) == 0x0420e000 || (word & 0xff30c000) == 0x25208000 ||
             (word & 0xff2ee000) == 0x0520a000) /* counts, and LASTA */
        mark_written(out, slot_or_zero(word, 0));
}

bool decode_aarch64(const struct arch *arch, const struct code *code, struct instruction *out)
{
    struct cursor cursor = cursor_over(code->bytes, arch->big_endian);
    uint32_t word = (uint32_t)cursor_uint(&cursor, 4);
    int class = field(word, 28, 25);
    out->halts = !cursor.failed && word == 0;
    if (word == 0 || word == UINT32_MAX || (class < 4 && class != 2 && word >> 16 != 0))
        return false;
    out->size = 4;
    if (class == 0) /* UDF */
        out->kind = INSTRUCTION_TRAP;
    else if (class == 2)
        decode_scalable(word, out);
    else if (class >> 1 == 5)
        decode_branch(code, word, out);
    else if ((class & 5) == 4)
        decode_access(code, word, out);
    else if ((class & 7) == 7)
        decode_vector(word, out);
    else
        decode_arithmetic(code, word, out);
    disassemble(CS_ARCH_ARM64, CS_MODE_ARM, code, word, out);
    return true;
}
