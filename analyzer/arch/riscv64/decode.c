/* Accesses, branches and traps. Encodings: the RISC-V unprivileged ISA, RV64GC. Capstone 4 lacks
 * this CPU, so only those have a text; the rest show their encoding. */
#include <inttypes.h>
#include <stdio.h>

#include "arch/decoders.h"
#include "arch/descriptors.h"

enum { RA = 1, SP = 2, A0 = 10 };
enum {
    LOAD = 0x03,
    LOAD_FLOAT = 0x07,
    IMMEDIATE = 0x13,
    AUIPC = 0x17,
    STORE = 0x23,
    STORE_FLOAT = 0x27,
    ATOMIC = 0x2f,
    LUI = 0x37,
    VECTOR = 0x57,
    BRANCH = 0x63,
    JALR = 0x67,
    JAL = 0x6f
};
enum { ECALL = 0x73, EBREAK = 0x100073, C_EBREAK = 0x9002, C_NOP = 1, NOP = 0x13 };

static int slot_at(uint32_t word, unsigned low)
{
    int number = (int)field_of(word, low + 4, low);
    return number ? number : NO_REGISTER;
}

/* The compressed forms name x8 to x15 in three bits. */
static int short_slot_at(uint32_t word, unsigned low)
{
    return 8 + (int)field_of(word, low + 2, low);
}

static void decode_jump(int link, int through, struct instruction *instruction)
{
    enum instruction_kind plain = through == RA ? INSTRUCTION_RETURN : INSTRUCTION_JUMP;
    mark_indirect(instruction, link == NO_REGISTER ? plain : INSTRUCTION_CALL, through);
    mark_written(instruction, link);
}

static void decode_atomic(uint32_t word, struct instruction *instruction)
{
    enum { LOAD_RESERVED = 2, STORE_CONDITIONAL = 3 };
    uint32_t operation = field_of(word, 31, 27);
    enum direction access = operation == LOAD_RESERVED       ? READS
                            : operation == STORE_CONDITIONAL ? WRITES
                                                             : UPDATES;
    instruction->alignment = 1U << field_of(word, 13, 12);
    add_access(instruction, access, slot_at(word, 15), 0, instruction->alignment);
    mark_written(instruction, slot_at(word, 7));
}

static void decode_wide(const struct code *code, uint32_t word, struct instruction *instruction)
{
    uint32_t opcode = field_of(word, 6, 0), function = field_of(word, 14, 12);
    int to = slot_at(word, 7), from = slot_at(word, 15);
    int64_t immediate = signed_field_of(word, 31, 20), sign = signed_field_of(word, 31, 31);
    bool is_vector =
        (opcode == LOAD_FLOAT || opcode == STORE_FLOAT) && (function == 0 || function > 4);
    unsigned size = 1U << (function & 3);
    instruction->extension = is_vector || opcode == VECTOR ? "V" : NULL;
    switch (opcode) {
    case LOAD:
    case LOAD_FLOAT:
        add_access(instruction, READS, from, is_vector ? 0 : immediate, size);
        mark_load(instruction, opcode == LOAD ? to : NO_REGISTER, size == 8);
        break;
    case STORE:
    case STORE_FLOAT:
        add_access(instruction, WRITES, from,
                   is_vector ? 0 : signed_field_of(word, 31, 25) * 32 + field_of(word, 11, 7),
                   size);
        break;
    case ATOMIC:
        decode_atomic(word, instruction);
        break;
    case LUI:
    case AUIPC:
        mark_constant(instruction, to,
                      (opcode == AUIPC ? code->address : 0) +
                          (uint64_t)(signed_field_of(word, 31, 12) * 4096));
        break;
    case BRANCH:
        immediate = sign * 4096 + (field_of(word, 7, 7) << 11 | field_of(word, 30, 25) << 5 |
                                   field_of(word, 11, 8) << 1);
        mark_direct(instruction, INSTRUCTION_BRANCH, code->address + (uint64_t)immediate);
        break;
    case JAL:
        immediate = sign * (1 << 20) + (field_of(word, 19, 12) << 12 |
                                        field_of(word, 20, 20) << 11 | field_of(word, 30, 21) << 1);
        mark_direct(instruction, to == NO_REGISTER ? INSTRUCTION_JUMP : INSTRUCTION_CALL,
                    code->address + (uint64_t)immediate);
        mark_written(instruction, to);
        break;
    case JALR:
        decode_jump(to, from, instruction);
        break;
    default:
        if (opcode == IMMEDIATE && function == 0 && from == NO_REGISTER)
            mark_constant(instruction, to, (uint64_t)immediate);
        else if (opcode == IMMEDIATE && function == 0 && immediate == 0)
            mark_move(instruction, to, from);
        mark_written(instruction, to);
    }
}

/* Quadrants 0 and 2. The low bits of `function` say: 1 a double, 2 a word, 3 a doubleword. */
static void decode_short_access(uint32_t word, bool on_stack, struct instruction *instruction)
{
    uint32_t function = field_of(word, 15, 13), offset;
    bool stores = function > 4, is_word = (function & 3) == 2;
    if (!on_stack)
        offset = field_of(word, 12, 10) << 3 |
                 (is_word ? field_of(word, 6, 6) << 2 | field_of(word, 5, 5) << 6
                          : field_of(word, 6, 5) << 6);
    else if (stores)
        offset = is_word ? field_of(word, 12, 9) << 2 | field_of(word, 8, 7) << 6
                         : field_of(word, 12, 10) << 3 | field_of(word, 9, 7) << 6;
    else
        offset = field_of(word, 12, 12) << 5 |
                 (is_word ? field_of(word, 6, 4) << 2 | field_of(word, 3, 2) << 6
                          : field_of(word, 6, 5) << 3 | field_of(word, 4, 2) << 6);
    add_access(instruction, stores ? WRITES : READS, on_stack ? SP : short_slot_at(word, 7), offset,
               is_word ? 4 : 8);
    if (!stores && function != 1)
        mark_load(instruction, on_stack ? slot_at(word, 7) : short_slot_at(word, 2), !is_word);
}

static void decode_quadrant_1(const struct code *code, uint32_t word,
                              struct instruction *instruction)
{
    uint32_t function = field_of(word, 15, 13);
    int64_t sign = signed_field_of(word, 12, 12);
    if (function == 5) {
        int64_t offset = sign * 2048 + (field_of(word, 11, 11) << 4 | field_of(word, 10, 9) << 8 |
                                        field_of(word, 8, 8) << 10 | field_of(word, 7, 7) << 6 |
                                        field_of(word, 6, 6) << 7 | field_of(word, 5, 3) << 1 |
                                        field_of(word, 2, 2) << 5);
        mark_direct(instruction, INSTRUCTION_JUMP, code->address + (uint64_t)offset);
    } else if (function > 5) {
        int64_t offset = sign * 256 + (field_of(word, 11, 10) << 3 | field_of(word, 6, 5) << 6 |
                                       field_of(word, 4, 3) << 1 | field_of(word, 2, 2) << 5);
        mark_direct(instruction, INSTRUCTION_BRANCH, code->address + (uint64_t)offset);
    } else if (function == 2) {
        mark_constant(instruction, slot_at(word, 7), (uint64_t)(sign * 32 + field_of(word, 6, 2)));
    } else {
        mark_written(instruction, function == 4 ? short_slot_at(word, 7) : slot_at(word, 7));
    }
}

static void decode_short(const struct code *code, uint32_t word, struct instruction *instruction)
{
    uint32_t quadrant = field_of(word, 1, 0), function = field_of(word, 15, 13);
    bool is_second_form = field_of(word, 12, 12); /* c.jalr for c.jr, c.add for c.mv */
    if (quadrant == 1)
        decode_quadrant_1(code, word, instruction);
    else if (function & 3)
        decode_short_access(word, quadrant == 2, instruction);
    else if (quadrant == 0)
        mark_written(instruction, short_slot_at(word, 2));
    else if (function == 4 && slot_at(word, 2) == NO_REGISTER)
        decode_jump(is_second_form ? RA : NO_REGISTER, slot_at(word, 7), instruction);
    else if (function == 4 && !is_second_form)
        mark_move(instruction, slot_at(word, 7), slot_at(word, 2));
    else
        mark_written(instruction, slot_at(word, 7));
}

static const char *name_of(int slot)
{
    return arch_riscv64.register_names[slot == NO_REGISTER ? 0 : slot];
}

static void write_text(uint32_t word, struct instruction *instruction)
{
    const struct memory_operand *operand = &instruction->memory[0];
    char *text = instruction->text;
    if (instruction->memory_count)
        snprintf(text, sizeof instruction->text, "%u-byte %s at %" PRId64 "(%s)", operand->size,
                 operand->writes ? "store" : "load", operand->displacement, name_of(operand->base));
    else if (instruction->kind == INSTRUCTION_TRAP)
        snprintf(text, sizeof instruction->text, "%s",
                 word == EBREAK || word == C_EBREAK ? "ebreak" : "unimp");
    else if (instruction->target_register != NO_REGISTER)
        snprintf(text, sizeof instruction->text, "%s %s",
                 instruction->kind == INSTRUCTION_CALL ? "jalr" : "jr",
                 name_of(instruction->target_register));
    else
        snprintf(text, sizeof instruction->text, ".insn 0x%0*" PRIx32, 2 * (int)instruction->size,
                 word);
}

bool decode_riscv64(const struct code *code, struct instruction *instruction)
{
    static const uint32_t unimp = 0xc0001073;
    struct cursor cursor = cursor_over(code->bytes, false);
    instruction->size = (code->bytes.data[0] & 3) == 3 ? 4 : 2;
    uint32_t word = (uint32_t)cursor_uint(&cursor, instruction->size);
    if (cursor.failed || (word & 0x1f) == 0x1f)
        return false;
    /* GCC's __builtin_trap() is the same ebreak as a breakpoint, and is the more common in a core.
     * Clang's is unimp, whose short form is all zeros. */
    if (word == EBREAK || word == C_EBREAK || word == unimp || word == 0) {
        instruction->kind = INSTRUCTION_TRAP;
    } else if (word == ECALL) {
        instruction->kind = INSTRUCTION_SYSCALL;
        mark_written(instruction, A0);
    } else if (word == NOP || word == C_NOP) {
        instruction->kind = INSTRUCTION_NOP;
    } else if (instruction->size == 4) {
        decode_wide(code, word, instruction);
    } else {
        decode_short(code, word, instruction);
    }
    resolve_addresses(code, UINT64_MAX, instruction);
    if (code->want_text)
        write_text(word, instruction);
    return true;
}
