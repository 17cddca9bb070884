/* Encodings: the RISC-V unprivileged ISA, RV64GC and Zba. Capstone 4 lacks this CPU, so only
 * accesses, indirect jumps and traps have a text; the rest show their encoding. */
#include <inttypes.h>
#include <stdio.h>

#include "arch/decoders.h"

enum { RA = 1, SP = 2, A0 = 10 };
enum { LOAD = 0x03, LOAD_FLOAT = 0x07, STORE = 0x23, STORE_FLOAT = 0x27, ATOMIC = 0x2f };
enum { IMMEDIATE = 0x13, IMMEDIATE_32 = 0x1b, REGISTERS = 0x33, REGISTERS_32 = 0x3b };
enum { AUIPC = 0x17, LUI = 0x37, FLOAT = 0x53, VECTOR = 0x57 };
enum { BRANCH = 0x63, JALR = 0x67, JAL = 0x6f };
enum { ECALL = 0x73, EBREAK = 0x100073, C_EBREAK = 0x9002, C_NOP = 1, NOP = 0x13 };

/* x0 reads as zero, and ignores what is written. */
static int slot_at(uint32_t word, unsigned low)
{
    int number = field(word, low + 4, low);
    return number ? number : NO_REGISTER;
}

/* The compressed forms name x8 to x15 in three bits. */
static int short_slot_at(uint32_t word, unsigned low)
{
    return 8 + field(word, low + 2, low);
}

static uint64_t relative(const struct code *code, int offset, unsigned bits)
{
    return code->address + (uint64_t)sign_extend((uint64_t)offset, bits);
}

/* A link in another register than ra is a PLT's, or that of code that saves registers. */
static void decode_jump(int link, int through, int64_t offset, struct instruction *out)
{
    bool returns = link == NO_REGISTER && through == RA;
    enum instruction_kind plain = returns ? INSTRUCTION_RETURN : INSTRUCTION_JUMP;
    mark_indirect(out, link == RA ? INSTRUCTION_CALL : plain, through)->offset = offset;
    mark_written(out, link);
}

static void decode_access(uint32_t word, int opcode, struct instruction *out)
{
    int function = field(word, 14, 12), size = 1 << (function & 3);
    bool stores = opcode >= STORE, is_integer = opcode == LOAD || opcode == STORE;
    bool is_vector = !is_integer && (function == 0 || function > 4);
    int64_t offset =
        stores ? signed_field(word, 31, 25) * 32 + field(word, 11, 7) : signed_field(word, 31, 20);
    add_access(out, stores ? WRITES : READS, slot_at(word, 15), is_vector ? 0 : offset, size);
    if (is_integer)
        add_transfer(out, slot_at(word, stores ? 20 : 7), 0, width_of(size, function < 4));
    out->extension = is_vector ? "V" : NULL;
}

static void decode_atomic(uint32_t word, struct instruction *out)
{
    enum { LOAD_RESERVED = 2, STORE_CONDITIONAL = 3 };
    int operation = field(word, 31, 27), size = 1 << field(word, 13, 12);
    enum direction access = operation == LOAD_RESERVED       ? READS
                            : operation == STORE_CONDITIONAL ? WRITES
                                                             : UPDATES;
    add_access(out, access, slot_at(word, 15), 0, size);
    if (access != UPDATES)
        add_transfer(out, slot_at(word, access == READS ? 7 : 20), 0, width_of(size, true));
    mark_written(out, slot_at(word, 7));
    out->alignment = (unsigned)size;
}

static void decode_arithmetic(uint32_t word, int opcode, struct instruction *out)
{
    enum { ADD = 0, MUL = 1, ADD_UNSIGNED = 4, SHIFT_ADD = 0x10, SUB = 0x20 };
    int to = slot_at(word, 7), first = slot_at(word, 15), second = slot_at(word, 20);
    int function = field(word, 14, 12), variant = field(word, 31, 25);
    bool is_immediate = opcode < STORE, is_half = opcode & 8;
    struct action *sum = NULL;
    if (is_immediate && function == 0) {
        sum = add_set(out, to, first, signed_field(word, 31, 20));
    } else if (is_immediate && function == 1 && variant < 2) { /* slli */
        sum = add_sum(out, to, NO_REGISTER, first, (int64_t)(UINT64_C(1) << field(word, 25, 20)));
    } else if (!is_immediate && function == 0 && (variant == ADD || variant == SUB)) {
        sum = add_sum(out, to, first, second, variant == SUB ? -1 : 1);
    } else if (!is_immediate && function == 0 && variant == MUL) {
        sum = add_product(out, to, NO_REGISTER, first, second);
    } else if (!is_immediate && (function ? variant == SHIFT_ADD : variant == ADD_UNSIGNED)) {
        add_sum(out, to, second, first, 1 << function / 2)->index_width =
            width_of(4 * is_half, false);
    }
    if (sum && is_half)
        sum->width = width_of(4, true);
    mark_written(out, to);
}

static void decode_wide(const struct code *code, uint32_t word, struct instruction *out)
{
    int opcode = field(word, 6, 0), to = slot_at(word, 7), operation = field(word, 31, 27);
    int far = field(word, 31, 31) << 20 | field(word, 19, 12) << 12 | field(word, 20, 20) << 11 |
              field(word, 30, 21) << 1;
    int near = field(word, 31, 31) << 12 | field(word, 7, 7) << 11 | field(word, 30, 25) << 5 |
               field(word, 11, 8) << 1;
    if (opcode == LOAD || opcode == LOAD_FLOAT || opcode == STORE || opcode == STORE_FLOAT) {
        decode_access(word, opcode, out);
    } else if (opcode == IMMEDIATE || opcode == IMMEDIATE_32 || opcode == REGISTERS ||
               opcode == REGISTERS_32) {
        decode_arithmetic(word, opcode, out);
    } else if (opcode == ATOMIC) {
        decode_atomic(word, out);
    } else if (opcode == LUI || opcode == AUIPC) {
        uint64_t upper = (uint64_t)(signed_field(word, 31, 12) * 4096);
        add_set(out, to, NO_REGISTER, (int64_t)(upper + (opcode == AUIPC ? code->address : 0)));
    } else if (opcode == BRANCH) {
        mark_direct(out, INSTRUCTION_BRANCH, relative(code, near, 13));
    } else if (opcode == JAL) {
        mark_direct(out, to == RA ? INSTRUCTION_CALL : INSTRUCTION_JUMP, relative(code, far, 21));
        mark_written(out, to);
    } else if (opcode == JALR) {
        decode_jump(to, slot_at(word, 15), signed_field(word, 31, 20), out);
    } else if (opcode == VECTOR) { /* vsetvl, and moves and counts from vectors */
        int form = field(word, 14, 12);
        mark_written(out, form == 7 || (form == 2 && operation == 8) ? to : NO_REGISTER);
        out->extension = "V";
    } else if (opcode >> 4 != 4 && (opcode != FLOAT || operation == 0x14 || operation == 0x18 ||
                                    operation == 0x1c)) { /* of floats: compares and conversions */
        mark_written(out, to);
    }
}

/* Quadrants 0 and 2. The low bits of `function` say: 1 a double, 2 a word, 3 a doubleword. */
static void decode_short_access(uint32_t word, bool on_stack, struct instruction *out)
{
    int function = field(word, 15, 13), offset;
    bool stores = function > 4, is_word = (function & 3) == 2;
    if (!on_stack)
        offset =
            field(word, 12, 10) << 3 |
            (is_word ? field(word, 6, 6) << 2 | field(word, 5, 5) << 6 : field(word, 6, 5) << 6);
    else if (stores)
        offset = is_word ? field(word, 12, 9) << 2 | field(word, 8, 7) << 6
                         : field(word, 12, 10) << 3 | field(word, 9, 7) << 6;
    else
        offset =
            field(word, 12, 12) << 5 | (is_word ? field(word, 6, 4) << 2 | field(word, 3, 2) << 6
                                                : field(word, 6, 5) << 3 | field(word, 4, 2) << 6);
    int size = is_word ? 4 : 8;
    add_access(out, stores ? WRITES : READS, on_stack ? SP : short_slot_at(word, 7), offset, size);
    if ((function & 3) != 1)
        add_transfer(out, on_stack ? slot_at(word, stores ? 2 : 7) : short_slot_at(word, 2), 0,
                     width_of(size, true));
}

static void decode_quadrant_1(const struct code *code, uint32_t word, struct instruction *out)
{
    enum { ADDI, ADDIW, LI, UPPER, ARITHMETIC, J };
    int function = field(word, 15, 13), to = slot_at(word, 7), sign = field(word, 12, 12);
    int64_t small = field(word, 6, 2) - sign * 32;
    int frame = field(word, 4, 3) << 7 | field(word, 5, 5) << 6 | field(word, 2, 2) << 5 |
                field(word, 6, 6) << 4;
    int far = sign << 11 | field(word, 8, 8) << 10 | field(word, 10, 9) << 8 |
              field(word, 6, 6) << 7 | field(word, 7, 7) << 6 | field(word, 2, 2) << 5 |
              field(word, 11, 11) << 4 | field(word, 5, 3) << 1;
    int near = sign << 8 | field(word, 6, 5) << 6 | field(word, 2, 2) << 5 |
               field(word, 11, 10) << 3 | field(word, 4, 3) << 1;
    int low = short_slot_at(word, 7);
    if (function <= LI)
        add_set(out, to, function == LI ? NO_REGISTER : to, small)->width =
            width_of(function == ADDIW ? 4 : 0, true);
    else if (function == UPPER && to == SP)
        add_set(out, SP, SP, frame - sign * 512);
    else if (function == UPPER)
        add_set(out, to, NO_REGISTER, small * 4096);
    else if (function == ARITHMETIC && field(word, 11, 10) == 3 && field(word, 6, 5) <= sign)
        add_sum(out, low, low, short_slot_at(word, 2), has_bit(word, 5) ? 1 : -1)->width =
            width_of(4 * sign, true); /* c.sub, c.subw, c.addw */
    else if (function == ARITHMETIC)
        mark_written(out, low);
    else if (function == J)
        mark_direct(out, INSTRUCTION_JUMP, relative(code, far, 12));
    else
        mark_direct(out, INSTRUCTION_BRANCH, relative(code, near, 9));
}

static void decode_short(const struct code *code, uint32_t word, struct instruction *out)
{
    int quadrant = field(word, 1, 0), function = field(word, 15, 13), to = slot_at(word, 7);
    bool is_second_form = has_bit(word, 12); /* c.jalr for c.jr, c.add for c.mv */
    if (quadrant == 1)
        decode_quadrant_1(code, word, out);
    else if (function & 3)
        decode_short_access(word, quadrant == 2, out);
    else if (quadrant == 0 && function == 0) /* c.addi4spn */
        add_set(out, short_slot_at(word, 2), SP,
                field(word, 10, 7) << 6 | field(word, 12, 11) << 4 | field(word, 5, 5) << 3 |
                    field(word, 6, 6) << 2);
    else if (quadrant == 0)
        mark_written(out, short_slot_at(word, 2));
    else if (function == 0) /* c.slli */
        add_sum(out, to, NO_REGISTER, to,
                (int64_t)(UINT64_C(1) << (is_second_form << 5 | field(word, 6, 2))));
    else if (slot_at(word, 2) == NO_REGISTER)
        decode_jump(is_second_form ? RA : NO_REGISTER, to, 0, out);
    else
        add_sum(out, to, is_second_form ? to : NO_REGISTER, slot_at(word, 2), 1);
}

static void write_text(const char *const *names, uint32_t word, struct instruction *out)
{
    const struct memory_operand *operand = &out->memory[0];
    if (out->memory_count)
        snprintf(out->text, sizeof out->text, "%u-byte %s at %" PRId64 "(%s)", operand->size,
                 operand->writes ? "store" : "load", operand->displacement,
                 names[operand->base == NO_REGISTER ? 0 : operand->base]);
    else if (out->kind == INSTRUCTION_TRAP)
        snprintf(out->text, sizeof out->text, "%s",
                 word == EBREAK || word == C_EBREAK ? "ebreak" : "unimp");
    else if (out->target_register != NO_REGISTER)
        snprintf(out->text, sizeof out->text, "%s %s",
                 out->kind == INSTRUCTION_CALL ? "jalr" : "jr", names[out->target_register]);
    else
        snprintf(out->text, sizeof out->text, ".insn 0x%0*" PRIx32, 2 * (int)out->size, word);
}

bool decode_riscv64(const struct arch *arch, const struct code *code, struct instruction *out)
{
    static const uint32_t unimp = 0xc0001073;
    struct cursor cursor = cursor_over(code->bytes, false);
    out->size = (code->bytes.data[0] & 3) == 3 ? 4 : 2;
    uint32_t word = (uint32_t)cursor_uint(&cursor, out->size);
    if (cursor.failed || (word & 0x1f) == 0x1f)
        return false;
    /* GCC's __builtin_trap() is the same ebreak as a breakpoint, and is the more common in a core.
     * Clang's is unimp, whose short form is all zeros. */
    if (word == EBREAK || word == C_EBREAK || word == unimp || word == 0) {
        out->kind = INSTRUCTION_TRAP;
    } else if (word == ECALL) {
        out->kind = INSTRUCTION_SYSCALL;
        mark_written(out, A0);
    } else if (word == NOP || word == C_NOP) {
        out->kind = INSTRUCTION_NOP;
    } else if (out->size == 4) {
        decode_wide(code, word, out);
    } else {
        decode_short(code, word, out);
    }
    if (code->want_text)
        write_text(arch->register_names, word, out);
    return true;
}
