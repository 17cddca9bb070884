/* Accesses, branches and traps. Encodings: Power ISA 3.0, book I. Capstone gives the text. */
#include "arch/decoders.h"
#include "arch/disassembler.h"

enum { LR = 32, CTR = 33, NOP = 0x60000000, GDB_BREAKPOINT = 0x7d821008 };

struct transfer_form {
    uint16_t opcode;
    uint8_t size;
    bool stores, is_integer;
};

/* By primary opcode. The next opcode is the same with update. */
static const struct transfer_form displaced_forms[] = {
    {32, 4, false, true},  {34, 1, false, true}, {36, 4, true, true},  {38, 1, true, true},
    {40, 2, false, true},  {42, 2, false, true}, {44, 2, true, true},  {48, 4, false, false},
    {50, 8, false, false}, {52, 4, true, false}, {54, 8, true, false},
};

/* By extended opcode under 31. Where there is a form with update, it is 32 higher. */
static const struct transfer_form indexed_forms[] = {
    {21, 8, false, true},  {23, 4, false, true},  {87, 1, false, true},   {149, 8, true, true},
    {151, 4, true, true},  {215, 1, true, true},  {279, 2, false, true},  {341, 4, false, true},
    {343, 2, false, true}, {407, 2, true, true},  {535, 4, false, false}, {599, 8, false, false},
    {663, 4, true, false}, {727, 8, true, false},
};

/* Reservations, byte reversal, vectors and dcbz. */
static const struct transfer_form other_indexed_forms[] = {
    {20, 4, false, true},     {84, 8, false, true},    {150, 4, true, true},
    {214, 8, true, true},     {532, 8, false, true},   {534, 4, false, true},
    {660, 8, true, true},     {662, 4, true, true},    {103, 16, false, false},
    {231, 16, true, false},   {268, 16, false, false}, {396, 16, true, false},
    {588, 8, false, false},   {716, 8, true, false},   {780, 16, false, false},
    {844, 16, false, false},  {908, 16, true, false},  {972, 16, true, false},
    {1014, 128, true, false},
};

static const struct transfer_form *find_form(const struct transfer_form *forms, size_t count,
                                             uint32_t opcode)
{
    for (size_t i = 0; i < count; i++)
        if (forms[i].opcode == opcode)
            return &forms[i];
    return NULL;
}

static int target_of(uint32_t word)
{
    return (int)field_of(word, 25, 21);
}

static int second_of(uint32_t word)
{
    return (int)field_of(word, 20, 16);
}

static struct memory_operand *add_transfer(uint32_t word, const struct transfer_form *form,
                                           int64_t displacement, bool updates,
                                           struct instruction *instruction)
{
    int base = second_of(word) ? second_of(word) : NO_REGISTER; /* r0 reads as zero here */
    if (form->is_integer && !form->stores)
        mark_load(instruction, target_of(word), form->size == 8);
    if (updates)
        mark_written(instruction, base);
    return add_access(instruction, form->stores ? WRITES : READS, base, displacement, form->size);
}

static bool decode_displaced(uint32_t word, struct instruction *instruction)
{
    uint32_t opcode = field_of(word, 31, 26), variant = field_of(word, 1, 0);
    const struct transfer_form *form =
        find_form(displaced_forms, COUNT_OF(displaced_forms), opcode & ~1U);
    if (form) {
        add_transfer(word, form, signed_field_of(word, 15, 0), opcode & 1, instruction);
    } else if (opcode == 58 || opcode == 62) { /* ld, ldu, lwa; std, stdu */
        struct transfer_form wide = {.size = opcode == 58 && variant == 2 ? 4 : 8,
                                     .stores = opcode == 62,
                                     .is_integer = true};
        add_transfer(word, &wide, signed_field_of(word, 15, 2) * 4, variant == 1, instruction);
    } else if (opcode == 61 && variant == 1) { /* lxv, stxv */
        struct transfer_form vector = {.size = 16, .stores = field_of(word, 2, 2)};
        add_transfer(word, &vector, signed_field_of(word, 15, 4) * 16, false, instruction);
    }
    return instruction->memory_count > 0;
}

static void decode_extended(uint32_t word, struct instruction *instruction)
{
    enum {
        CMP = 0,
        TW = 4,
        CMPL = 32,
        TD = 68,
        MFSPR = 339,
        OR = 444,
        MTSPR = 467,
        SPR_LR = 8,
        SPR_CTR = 9
    };
    uint32_t opcode = field_of(word, 10, 1);
    int third = (int)field_of(word, 15, 11);
    int special = third                        ? NO_REGISTER
                  : second_of(word) == SPR_LR  ? LR
                  : second_of(word) == SPR_CTR ? CTR
                                               : NO_REGISTER;
    const struct transfer_form *form =
        find_form(indexed_forms, COUNT_OF(indexed_forms), opcode & ~32U);
    bool updates = form && opcode & 32;
    if (!form)
        form = find_form(other_indexed_forms, COUNT_OF(other_indexed_forms), opcode);

    if (form) {
        struct memory_operand *operand = add_transfer(word, form, 0, updates, instruction);
        *(operand->base == NO_REGISTER ? &operand->base : &operand->index) = third;
    } else if (opcode == TW || opcode == TD) {
        instruction->kind = word == GDB_BREAKPOINT ? INSTRUCTION_BREAKPOINT : INSTRUCTION_TRAP;
    } else if (opcode == OR && third == target_of(word)) {
        mark_move(instruction, second_of(word), third);
    } else if (opcode == MTSPR) {
        mark_move(instruction, special, target_of(word));
    } else if (opcode == MFSPR && special != NO_REGISTER) {
        mark_move(instruction, target_of(word), special);
    } else if (opcode != CMP && opcode != CMPL) {
        mark_written(instruction, target_of(word));
        mark_written(instruction, second_of(word));
    }
}

static void decode_branch(const struct code *code, uint32_t word, struct instruction *instruction)
{
    enum { BC = 16, B = 18, BCLR = 16, BCCTR = 528, ALWAYS = 0x14 };
    uint32_t opcode = field_of(word, 31, 26), extended = field_of(word, 10, 1);
    bool always = opcode == B || (target_of(word) & ALWAYS) == ALWAYS;
    enum instruction_kind kind = word & 1 ? INSTRUCTION_CALL
                                 : always ? INSTRUCTION_JUMP
                                          : INSTRUCTION_BRANCH;
    if (opcode == B || opcode == BC)
        mark_direct(instruction, kind,
                    (word & 2 ? 0 : code->address) +
                        (uint64_t)(signed_field_of(word, opcode == B ? 25 : 15, 2) * 4));
    else if (extended == BCLR)
        mark_indirect(instruction, kind == INSTRUCTION_JUMP ? INSTRUCTION_RETURN : kind, LR);
    else if (extended == BCCTR)
        mark_indirect(instruction, kind, CTR);
    if (instruction->kind == INSTRUCTION_CALL)
        mark_written(instruction, LR);
}

static void decode_word(const struct code *code, uint32_t word, struct instruction *instruction)
{
    switch (field_of(word, 31, 26)) {
    case 2:
    case 3: /* tdi, twi */
        instruction->kind = INSTRUCTION_TRAP;
        break;
    case 4:
    case 10:
    case 11:
    case 59:
    case 60:
    case 63: /* compares, vectors and floating point */
        break;
    case 14:
    case 15: /* addi, addis */
        if (second_of(word) == 0)
            mark_constant(instruction, target_of(word),
                          (uint64_t)signed_field_of(word, 15, 0) << 16 * field_of(word, 26, 26));
        mark_written(instruction, target_of(word));
        break;
    case 16:
    case 18:
    case 19:
        decode_branch(code, word, instruction);
        break;
    case 17:
        instruction->kind = INSTRUCTION_SYSCALL;
        instruction->written = REGISTER_BIT(0) | REGISTER_RANGE(3, 12);
        break;
    case 20:
    case 21:
    case 23:
    case 24:
    case 25:
    case 26:
    case 27:
    case 28:
    case 29:
    case 30: /* logic and rotation */
        mark_written(instruction, second_of(word));
        break;
    case 31:
        decode_extended(word, instruction);
        break;
    default:
        if (!decode_displaced(word, instruction))
            mark_written(instruction, target_of(word));
    }
}

static bool decode(const struct code *code, bool big_endian, struct instruction *instruction)
{
    struct cursor cursor = cursor_over(code->bytes, big_endian);
    uint32_t word = (uint32_t)cursor_uint(&cursor, 4);
    if (field_of(word, 31, 26) == 0 || word == UINT32_MAX)
        return false;
    instruction->size = 4;
    if (word == NOP)
        instruction->kind = INSTRUCTION_NOP;
    else
        decode_word(code, word, instruction);
    resolve_addresses(code, UINT64_MAX, instruction);
    disassemble_text(big_endian ? DIALECT_PPC64 : DIALECT_PPC64LE, code, word, instruction);
    return true;
}

bool decode_ppc64(const struct code *code, struct instruction *instruction)
{
    return decode(code, true, instruction);
}

bool decode_ppc64le(const struct code *code, struct instruction *instruction)
{
    return decode(code, false, instruction);
}
