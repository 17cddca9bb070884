/* Accesses, branches and traps. Encodings: z/Architecture Principles of Operation, appendix B.
 * Capstone gives the text. Words here are 48 bits, with a shorter instruction at the top. */
#include "arch/decoders.h"
#include "arch/disassembler.h"

enum { RETURN_ADDRESS = 14, ALWAYS = 15, BREAKPOINT = 0x0001 };

enum form {
    RX,  /* register, index, base, 12-bit displacement */
    RXY, /* the same with 20 bits */
    RS,  /* no index */
    RSY,
};

struct access_form {
    uint16_t opcode;
    uint8_t form, access, size;
    bool loads_register;
};

static const struct access_form access_forms[] = {
    {0x40, RX, WRITES, 2, false},     {0x42, RX, WRITES, 1, false},
    {0x43, RX, READS, 1, true},       {0x48, RX, READS, 2, true},
    {0x49, RX, READS, 2, false},      {0x4a, RX, READS, 2, true},
    {0x50, RX, WRITES, 4, false},     {0x54, RX, READS, 4, true},
    {0x55, RX, READS, 4, false},      {0x56, RX, READS, 4, true},
    {0x57, RX, READS, 4, true},       {0x58, RX, READS, 4, true},
    {0x59, RX, READS, 4, false},      {0x5a, RX, READS, 4, true},
    {0x5b, RX, READS, 4, true},       {0x60, RX, WRITES, 8, false},
    {0x68, RX, READS, 8, false},      {0x70, RX, WRITES, 4, false},
    {0x71, RX, READS, 4, true},       {0x78, RX, READS, 4, false},
    {0x91, RS, READS, 1, false},      {0x92, RS, WRITES, 1, false},
    {0x94, RS, UPDATES, 1, false},    {0x95, RS, READS, 1, false},
    {0x96, RS, UPDATES, 1, false},    {0x97, RS, UPDATES, 1, false},
    {0xba, RS, UPDATES, 4, true},     {0xbf, RS, READS, 1, true},
    {0xe302, RXY, READS, 8, true},    {0xe304, RXY, READS, 8, true},
    {0xe308, RXY, READS, 8, true},    {0xe309, RXY, READS, 8, true},
    {0xe30c, RXY, READS, 8, true},    {0xe312, RXY, READS, 4, true},
    {0xe314, RXY, READS, 4, true},    {0xe315, RXY, READS, 2, true},
    {0xe316, RXY, READS, 4, true},    {0xe318, RXY, READS, 4, true},
    {0xe319, RXY, READS, 4, true},    {0xe31a, RXY, READS, 4, true},
    {0xe31e, RXY, READS, 4, true},    {0xe330, RXY, READS, 4, false},
    {0xe331, RXY, READS, 4, false},   {0xe320, RXY, READS, 8, false},
    {0xe321, RXY, READS, 8, false},   {0xe324, RXY, WRITES, 8, false},
    {0xe350, RXY, WRITES, 4, false},  {0xe358, RXY, READS, 4, true},
    {0xe370, RXY, WRITES, 2, false},  {0xe372, RXY, WRITES, 1, false},
    {0xe373, RXY, READS, 1, true},    {0xe376, RXY, READS, 1, true},
    {0xe377, RXY, READS, 1, true},    {0xe380, RXY, READS, 8, true},
    {0xe381, RXY, READS, 8, true},    {0xe382, RXY, READS, 8, true},
    {0xe390, RXY, READS, 1, true},    {0xe391, RXY, READS, 2, true},
    {0xe394, RXY, READS, 1, true},    {0xe395, RXY, READS, 2, true},
    {0xe544, RS, WRITES, 2, false},   {0xe548, RS, WRITES, 8, false},
    {0xe54c, RS, WRITES, 4, false},   {0xe554, RS, READS, 2, false},
    {0xe555, RS, READS, 2, false},    {0xe558, RS, READS, 8, false},
    {0xe559, RS, READS, 8, false},    {0xe55c, RS, READS, 4, false},
    {0xe55d, RS, READS, 4, false},    {0xe706, RX, READS, 16, false},
    {0xe707, RX, READS, 1, false},    {0xe70e, RX, WRITES, 16, false},
    {0xe737, RS, READS, 1, false},    {0xe73f, RS, WRITES, 1, false},
    {0xeb04, RSY, READS, 8, true},    {0xeb24, RSY, WRITES, 8, false},
    {0xeb30, RSY, UPDATES, 8, true},  {0xeb52, RSY, WRITES, 1, false},
    {0xeb55, RSY, READS, 1, false},   {0xeb6a, RSY, UPDATES, 4, false},
    {0xeb7a, RSY, UPDATES, 8, false}, {0xebe8, RSY, UPDATES, 8, true},
    {0xebe2, RSY, READS, 8, true},    {0xebe3, RSY, WRITES, 8, false},
    {0xebf2, RSY, READS, 4, true},    {0xebf3, RSY, WRITES, 4, false},
    {0xebf4, RSY, UPDATES, 4, true},  {0xebf6, RSY, UPDATES, 4, true},
    {0xebf8, RSY, UPDATES, 4, true},
};

static int first_of(uint64_t word)
{
    return (int)field_of(word, 39, 36);
}

/* In an address, register 0 reads as zero. */
static int address_slot(uint64_t word, unsigned low)
{
    int number = (int)field_of(word, low + 3, low);
    return number ? number : NO_REGISTER;
}

static uint32_t opcode_of(uint64_t word)
{
    uint32_t first = field_of(word, 47, 40);
    switch (first) {
    case 0xa5:
    case 0xa7:
    case 0xc0:
    case 0xc2:
    case 0xc4:
    case 0xc6:
        return first << 8 | field_of(word, 35, 32);
    case 0xb2:
    case 0xb3:
    case 0xb9:
    case 0xe5:
        return field_of(word, 47, 32);
    case 0xe3:
    case 0xe7:
    case 0xeb:
    case 0xec:
    case 0xed:
        return first << 8 | field_of(word, 7, 0);
    default:
        return first;
    }
}

static uint64_t relative(const struct code *code, uint64_t word, unsigned low)
{
    return code->address + (uint64_t)(signed_field_of(word, 31, low) * 2);
}

static void add_form(uint64_t word, const struct access_form *form, struct instruction *instruction)
{
    enum { LG = 0xe304, LTG = 0xe302, LMG = 0xeb04, STMG = 0xeb24 };
    int64_t displacement = field_of(word, 27, 16);
    if (form->form == RXY || form->form == RSY)
        displacement += signed_field_of(word, 15, 8) * 4096;
    bool is_range = form->opcode == LMG || form->opcode == STMG;
    unsigned count = is_range ? (field_of(word, 35, 32) - field_of(word, 39, 36)) % 16 + 1 : 1;
    struct memory_operand *operand = add_access(instruction, form->access, address_slot(word, 28),
                                                displacement, count * form->size);
    if (form->form == RX || form->form == RXY)
        *(operand->base == NO_REGISTER ? &operand->base : &operand->index) = address_slot(word, 32);
    for (int i = 0; form->loads_register && i < (int)count; i++)
        mark_load(instruction, (first_of(word) + i) % 16,
                  form->opcode == LG || form->opcode == LTG);
}

static bool decode_access(uint64_t word, uint32_t opcode, struct instruction *instruction)
{
    enum { MVC = 0xd2, NC = 0xd4, CLC = 0xd5, XC = 0xd7 };
    if (opcode == MVC || (opcode >= NC && opcode <= XC)) {
        unsigned size = field_of(word, 39, 32) + 1;
        enum direction access = opcode == MVC ? WRITES : opcode == CLC ? READS : UPDATES;
        add_access(instruction, access, address_slot(word, 28), field_of(word, 27, 16), size);
        add_access(instruction, READS, address_slot(word, 12), field_of(word, 11, 0), size);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(access_forms); i++) {
        if (access_forms[i].opcode == opcode) {
            add_form(word, &access_forms[i], instruction);
            return true;
        }
    }
    return false;
}

static void decode_conditional(const struct code *code, uint64_t word, unsigned low,
                               struct instruction *instruction)
{
    uint64_t target = relative(code, word, low);
    /* __builtin_trap() jumps into its own operand, which is no instruction. */
    if (target == code->address + 2)
        instruction->kind = INSTRUCTION_TRAP;
    else if (first_of(word) == 0)
        instruction->kind = INSTRUCTION_NOP;
    else
        mark_direct(instruction, first_of(word) == ALWAYS ? INSTRUCTION_JUMP : INSTRUCTION_BRANCH,
                    target);
}

static bool decode_branch(const struct code *code, uint64_t word, uint32_t opcode,
                          struct instruction *instruction)
{
    int through = address_slot(word, 32);
    switch (opcode) {
    case 0x07: /* bcr */
        if (through == NO_REGISTER || first_of(word) == 0)
            instruction->kind = INSTRUCTION_NOP;
        else if (first_of(word) != ALWAYS)
            mark_indirect(instruction, INSTRUCTION_BRANCH, through);
        else
            mark_indirect(instruction,
                          through == RETURN_ADDRESS ? INSTRUCTION_RETURN : INSTRUCTION_JUMP,
                          through);
        return true;
    case 0x47: /* bc, for jump tables */
        instruction->kind = first_of(word) == ALWAYS ? INSTRUCTION_JUMP
                            : first_of(word)         ? INSTRUCTION_BRANCH
                                                     : INSTRUCTION_NOP;
        return true;
    case 0xa704:
    case 0xc004: /* brc, brcl */
        decode_conditional(code, word, opcode == 0xa704 ? 16 : 0, instruction);
        return true;
    case 0xec64:
    case 0xec65:
    case 0xec76:
    case 0xec77:
    case 0xec7c:
    case 0xec7d:
    case 0xec7e:
    case 0xec7f: /* compare and branch */
        mark_direct(instruction, INSTRUCTION_BRANCH, relative(code, word, 16));
        return true;
    case 0x0d: /* basr */
        if (through != NO_REGISTER)
            mark_indirect(instruction, INSTRUCTION_CALL, through);
        break;
    case 0xa705:
    case 0xc005: /* bras, brasl */
        mark_direct(instruction, INSTRUCTION_CALL, relative(code, word, opcode == 0xa705 ? 16 : 0));
        break;
    case 0xa706:
    case 0xa707: /* branch on count */
        mark_direct(instruction, INSTRUCTION_BRANCH, relative(code, word, 16));
        break;
    default:
        return false;
    }
    mark_written(instruction, first_of(word));
    return true;
}

/* The dividend is in an even and odd pair of registers. */
static void decode_division(const struct code *code, uint64_t word, unsigned size, bool is_signed,
                            struct instruction *instruction)
{
    struct division *division = &instruction->division;
    instruction->kind = INSTRUCTION_DIVIDE;
    instruction->written = UINT64_C(3) << (field_of(word, 23, 20) & ~1U);
    *division = (struct division){.size = size, .is_signed = is_signed};
    if (!code->registers)
        return;
    uint64_t mask = UINT64_MAX >> (64 - 8 * size);
    division->has_divisor =
        registers_get(code->registers, (int)field_of(word, 19, 16), &division->divisor);
    division->has_dividend =
        registers_get(code->registers, (int)field_of(word, 23, 20) | 1, &division->dividend);
    division->divisor &= mask;
    division->dividend &= mask;
}

static void decode_other(const struct code *code, uint64_t word, uint32_t opcode,
                         struct instruction *instruction)
{
    switch (opcode) {
    case 0x0a:
        instruction->kind = INSTRUCTION_SYSCALL;
        mark_written(instruction, 2);
        break;
    case 0xb904:
    case 0xb902: /* lgr, ltgr */
        mark_move(instruction, (int)field_of(word, 23, 20), (int)field_of(word, 19, 16));
        break;
    case 0xb90d:
    case 0xb91d: /* dsgr, dsgfr */
        decode_division(code, word, opcode == 0xb90d ? 8 : 4, true, instruction);
        break;
    case 0xb987:
    case 0xb997: /* dlgr, dlr */
        decode_division(code, word, opcode == 0xb987 ? 8 : 4, false, instruction);
        break;
    case 0xa709: /* lghi */
        mark_constant(instruction, first_of(word), (uint64_t)signed_field_of(word, 31, 16));
        break;
    case 0xc000: /* larl */
        mark_constant(instruction, first_of(word), relative(code, word, 0));
        break;
    case 0xc408: /* lgrl */
        add_access(instruction, READS, NO_REGISTER, (int64_t)relative(code, word, 0), 8);
        mark_load(instruction, first_of(word), true);
        break;
    case 0xb960:
    case 0xb961:
    case 0xb972:
    case 0xb973:
    case 0xec70:
    case 0xec71:
    case 0xec72:
    case 0xec73: /* compare and trap */
        instruction->kind = INSTRUCTION_TRAP;
        break;
    default: {
        /* The result goes to the first register, or to the pair that it starts. */
        bool has_long_opcode = opcode >> 8 == 0xb2 || opcode >> 8 == 0xb3 || opcode >> 8 == 0xb9;
        int first = has_long_opcode ? (int)field_of(word, 23, 20) : first_of(word);
        mark_written(instruction, first);
        mark_written(instruction, first | 1);
    }
    }
}

bool decode_s390x(const struct code *code, struct instruction *instruction)
{
    static const unsigned sizes[] = {2, 4, 4, 6};
    struct cursor cursor = cursor_over(code->bytes, true);
    instruction->size = sizes[code->bytes.data[0] >> 6];
    uint64_t encoding = cursor_uint(&cursor, instruction->size);
    uint64_t word = encoding << 8 * (6 - instruction->size);
    uint32_t opcode = opcode_of(word);
    if (opcode == 0 && encoding != BREAKPOINT)
        return false;
    if (opcode == 0)
        instruction->kind = INSTRUCTION_BREAKPOINT;
    else if (!decode_access(word, opcode, instruction) &&
             !decode_branch(code, word, opcode, instruction))
        decode_other(code, word, opcode, instruction);
    resolve_addresses(code, UINT64_MAX, instruction);
    disassemble_text(DIALECT_S390X, code, encoding, instruction);
    return true;
}
