/* Encodings: Arm Architecture Reference Manual for A-profile, chapter C4. Capstone gives the text.
 * Accesses and branches are read from the encoding, because Capstone 4 knows no atomics, SVE or
 * pointer authentication, all of which today's C libraries use. */
#include "arch/decoders.h"
#include "arch/disassembler.h"

enum { LR = 30, ZERO_OR_SP = 31, GCC_TRAP = 0x3e8, CLANG_TRAP = 1, UBSAN_TRAPS = 0x55 };

static int slot_or_zero(uint32_t word, unsigned low)
{
    int number = (int)field_of(word, low + 4, low);
    return number == ZERO_OR_SP ? NO_REGISTER : number;
}

static int base_of(uint32_t word)
{
    return (int)field_of(word, 9, 5);
}

static bool has_bit(uint32_t word, unsigned bit)
{
    return word >> bit & 1;
}

static uint64_t relative(const struct code *code, uint32_t word, unsigned high, unsigned low)
{
    return code->address + (uint64_t)(signed_field_of(word, high, low) * 4);
}

static void decode_exception(uint32_t word, struct instruction *instruction)
{
    uint32_t comment = field_of(word, 20, 5);
    uint32_t operation = word & 0xffe0001f;
    if (operation == 0xd4000001)
        instruction->kind = INSTRUCTION_SYSCALL;
    else if (operation != 0xd4200000)
        instruction->kind = INSTRUCTION_PRIVILEGED;
    else if (comment == GCC_TRAP || comment == CLANG_TRAP || comment >> 8 == UBSAN_TRAPS)
        instruction->kind = INSTRUCTION_TRAP;
    else
        instruction->kind = INSTRUCTION_BREAKPOINT;
    if (instruction->kind == INSTRUCTION_SYSCALL)
        mark_written(instruction, 0);
}

static void decode_system(uint32_t word, struct instruction *instruction)
{
    enum { USER_LEVEL = 3 };
    if ((word & 0xfffff01f) == 0xd503201f) /* hints, among them BTI and PACIASP */
        instruction->kind = INSTRUCTION_NOP;
    else if ((word & 0xffffffe0) == 0xd50b7420) /* DC ZVA, which memset uses */
        add_access(instruction, WRITES, slot_or_zero(word, 0), 0, 64);
    else if (field_of(word, 18, 16) != USER_LEVEL)
        instruction->kind = INSTRUCTION_PRIVILEGED;
    if (has_bit(word, 21))
        mark_written(instruction, slot_or_zero(word, 0));
}

static void decode_branch(const struct code *code, uint32_t word, struct instruction *instruction)
{
    if (field_of(word, 30, 26) == 0x05) {
        mark_direct(instruction, has_bit(word, 31) ? INSTRUCTION_CALL : INSTRUCTION_JUMP,
                    relative(code, word, 25, 0));
    } else if (field_of(word, 31, 25) == 0x2a || field_of(word, 30, 25) == 0x1a) {
        mark_direct(instruction, INSTRUCTION_BRANCH, relative(code, word, 23, 5));
    } else if (field_of(word, 30, 25) == 0x1b) {
        mark_direct(instruction, INSTRUCTION_BRANCH, relative(code, word, 18, 5));
    } else if (field_of(word, 31, 24) == 0xd4) {
        decode_exception(word, instruction);
    } else if (field_of(word, 31, 22) == 0x354) {
        decode_system(word, instruction);
    } else if (field_of(word, 31, 25) == 0x6b) {
        static const enum instruction_kind kinds[] = {INSTRUCTION_JUMP, INSTRUCTION_CALL,
                                                      INSTRUCTION_RETURN};
        uint32_t operation = field_of(word, 23, 21);
        bool authenticates = has_bit(word, 11);
        mark_indirect(instruction,
                      operation < COUNT_OF(kinds) ? kinds[operation] : INSTRUCTION_PRIVILEGED,
                      authenticates && operation == 2 ? LR : base_of(word));
        instruction->extension = authenticates ? "PAuth" : NULL;
    }
    if (instruction->kind == INSTRUCTION_CALL)
        mark_written(instruction, LR);
}

static void decode_exclusive(uint32_t word, struct instruction *instruction)
{
    unsigned size = 1U << field_of(word, 31, 30);
    bool is_ordered = has_bit(word, 23), loads = has_bit(word, 22), is_pair = has_bit(word, 21);
    if (is_pair && (is_ordered || !has_bit(word, 31))) { /* CAS and CASP */
        size *= is_ordered ? 1 : 8;
        add_access(instruction, UPDATES, base_of(word), 0, size);
        instruction->written |=
            (is_ordered ? UINT64_C(1) : 3) << field_of(word, 20, 16) & REGISTER_RANGE(0, LR);
        instruction->extension = "LSE";
    } else {
        size *= is_pair ? 2 : 1;
        add_access(instruction, loads ? READS : WRITES, base_of(word), 0, size);
        mark_written(instruction, slot_or_zero(word, loads ? 0 : 16));
        mark_written(instruction, loads ? slot_or_zero(word, 10) : NO_REGISTER);
    }
    instruction->alignment = size > 1 ? size : 0;
}

static void decode_pair(uint32_t word, struct instruction *instruction)
{
    bool is_vector = has_bit(word, 26), loads = has_bit(word, 22);
    unsigned size = 4U << (is_vector ? field_of(word, 31, 30) : field_of(word, 31, 31));
    bool adds_after = field_of(word, 24, 23) == 1;
    add_access(instruction, loads ? READS : WRITES, base_of(word),
               adds_after ? 0 : signed_field_of(word, 21, 15) * size, 2 * size);
    if (has_bit(word, 23))
        mark_written(instruction, base_of(word));
    if (loads && !is_vector) {
        mark_written(instruction, slot_or_zero(word, 0));
        mark_written(instruction, slot_or_zero(word, 10));
    }
}

static void decode_atomic(uint32_t word, struct instruction *instruction)
{
    unsigned size = 1U << field_of(word, 31, 30);
    bool only_loads = field_of(word, 15, 12) == 0xc; /* LDAPR */
    add_access(instruction, only_loads ? READS : UPDATES, base_of(word), 0, size);
    mark_written(instruction, slot_or_zero(word, 0));
    instruction->extension = only_loads ? "RCpc" : "LSE";
    instruction->alignment = size > 1 ? size : 0;
}

static void decode_single(uint32_t word, struct instruction *instruction)
{
    bool is_vector = has_bit(word, 26);
    uint32_t operation = field_of(word, 23, 22);
    unsigned size = is_vector && operation >= 2 ? 16 : 1U << field_of(word, 31, 30);
    bool loads = is_vector ? operation & 1 : operation != 0;
    if (!is_vector && size == 8 && operation == 2) /* a prefetch never faults */
        return;
    struct memory_operand *operand =
        add_access(instruction, loads ? READS : WRITES, base_of(word), 0, size);
    if (has_bit(word, 24)) {
        operand->displacement = (int64_t)field_of(word, 21, 10) * size;
    } else if (has_bit(word, 21)) {
        operand->index = slot_or_zero(word, 16);
        operand->scale = has_bit(word, 12) ? size : 1;
    } else {
        operand->displacement = field_of(word, 11, 10) == 1 ? 0 : signed_field_of(word, 20, 12);
        mark_written(instruction, has_bit(word, 10) ? base_of(word) : NO_REGISTER);
    }
    if (loads && !is_vector)
        mark_load(instruction, slot_or_zero(word, 0), size == 8);
}

static bool has_register_offset(uint32_t word)
{
    return (word & 0x3b200c00) == 0x38200800;
}

static void decode_access(const struct code *code, uint32_t word, struct instruction *instruction)
{
    if (field_of(word, 29, 24) == 0x08) {
        decode_exclusive(word, instruction);
    } else if ((word & 0xbe000000) == 0x0c000000) { /* LD1, ST1 and the like */
        add_access(instruction, has_bit(word, 22) ? READS : WRITES, base_of(word), 0,
                   has_bit(word, 24) ? 1 : 8U << has_bit(word, 30));
        mark_written(instruction, has_bit(word, 23) ? base_of(word) : NO_REGISTER);
    } else if ((word & 0x3b000000) == 0x18000000) { /* a literal */
        unsigned size = field_of(word, 31, 30) == 1 ? 8 : 4;
        add_access(instruction, READS, NO_REGISTER, (int64_t)relative(code, word, 23, 5), size);
        mark_load(instruction, has_bit(word, 26) ? NO_REGISTER : slot_or_zero(word, 0), size == 8);
    } else if (field_of(word, 29, 28) == 2) {
        decode_pair(word, instruction);
    } else if ((word & 0x3f200c00) == 0x38200000) {
        decode_atomic(word, instruction);
    } else if (field_of(word, 29, 28) == 3 &&
               (has_bit(word, 24) || !has_bit(word, 21) || has_register_offset(word))) {
        decode_single(word, instruction);
    } else { /* tags, copies and authenticated loads: any register named may change */
        mark_written(instruction, slot_or_zero(word, 0));
        mark_written(instruction, base_of(word));
        mark_written(instruction, slot_or_zero(word, 16));
    }
}

static void decode_arithmetic(const struct code *code, uint32_t word,
                              struct instruction *instruction)
{
    int to = slot_or_zero(word, 0);
    uint64_t width_mask = has_bit(word, 31) ? UINT64_MAX : UINT32_MAX;
    uint64_t wide = (uint64_t)field_of(word, 20, 5) << 16 * field_of(word, 22, 21);
    if (field_of(word, 28, 24) == 0x10) { /* ADR and ADRP */
        uint64_t offset = (uint64_t)(signed_field_of(word, 23, 5) * 4) + field_of(word, 30, 29);
        mark_constant(instruction, to,
                      has_bit(word, 31) ? (code->address & ~UINT64_C(0xfff)) + (offset << 12)
                                        : code->address + offset);
    } else if (field_of(word, 29, 23) == 0x25) { /* MOVN and MOVZ */
        mark_constant(instruction, to, (has_bit(word, 30) ? wide : ~wide) & width_mask);
    } else if ((word & 0xffe0ffe0) == 0xaa0003e0) {
        mark_move(instruction, to, slot_or_zero(word, 16));
    } else if ((word & 0xfffffc00) == 0x91000000) {
        mark_move(instruction, (int)field_of(word, 4, 0), base_of(word));
    } else if (field_of(word, 29, 23) == 0x22 || (word & 0x3fe00000) == 0x0b200000) {
        mark_written(instruction, (int)field_of(word, 4, 0)); /* these may write sp */
    } else if (field_of(word, 28, 21) != 0xd2) { /* a conditional compare writes only flags */
        mark_written(instruction, to);
    }
}

static void decode_vector(uint32_t word, struct instruction *instruction)
{
    bool converts = (word & 0x5f20fc00) == 0x1e200000 || (word & 0x5f200000) == 0x1e000000;
    bool to_vector = field_of(word, 18, 17) == 1 || field_of(word, 18, 16) == 7;
    bool extracts = (word & 0xbfe0ec00) == 0x0e002c00; /* UMOV and SMOV */
    if ((converts && !to_vector) || extracts)
        mark_written(instruction, slot_or_zero(word, 0));
    if ((word & 0x9fe0fc00) == 0x0e809400)
        instruction->extension = "DotProd";
}

/* An SVE access covers lanes that we do not know, so only its base is given. */
static void decode_scalable(uint32_t word, struct instruction *instruction)
{
    uint32_t group = field_of(word, 31, 29);
    instruction->extension = "SVE";
    if (group == 5 || (group == 7 && field_of(word, 15, 13) != 5))
        add_access(instruction, group == 5 ? READS : WRITES, base_of(word), 0, 1);
    else if (group < 2)
        mark_written(instruction, slot_or_zero(word, 0));
}

/* An index may be the low half of its register, extended. */
static void resolve(const struct code *code, uint32_t word, struct instruction *instruction)
{
    struct code narrowed = *code;
    struct registers registers;
    uint64_t index;
    if (instruction->memory_count && has_register_offset(word) && !has_bit(word, 13) &&
        code->registers && registers_get(code->registers, instruction->memory[0].index, &index)) {
        registers = *code->registers;
        registers_set(&registers, instruction->memory[0].index,
                      has_bit(word, 15) ? (uint64_t)sign_extend(index, 32) : (uint32_t)index);
        narrowed.registers = &registers;
    }
    resolve_addresses(&narrowed, UINT64_MAX, instruction);
}

bool decode_aarch64(const struct code *code, struct instruction *instruction)
{
    struct cursor cursor = cursor_over(code->bytes, false);
    uint32_t word = (uint32_t)cursor_uint(&cursor, 4);
    uint32_t class = field_of(word, 28, 25);
    if (cursor.failed || (class < 4 && class != 2 && word >> 16 != 0) || word == UINT32_MAX)
        return false;
    instruction->size = 4;
    if (class == 0) /* UDF; a word of zeros is more likely data than a trap */
        instruction->kind = INSTRUCTION_TRAP;
    else if (class == 2)
        decode_scalable(word, instruction);
    else if (class >> 1 == 5)
        decode_branch(code, word, instruction);
    else if ((class & 5) == 4)
        decode_access(code, word, instruction);
    else if ((class & 7) == 7)
        decode_vector(word, instruction);
    else
        decode_arithmetic(code, word, instruction);
    resolve(code, word, instruction);
    disassemble_text(DIALECT_AARCH64, code, word, instruction);
    return word != 0;
}
