/* ARM and Thumb-2, on Capstone. */
#include "arch/decoders.h"
#include "arch/disassembler.h"
#include "arch/thumb.h"
#include "base/strings.h"

enum { SP = 13, LR = 14, PC = 15, WORD = 4 };

static int slot_of(int capstone_register)
{
    if (capstone_register >= ARM_REG_R0 && capstone_register <= ARM_REG_R12)
        return capstone_register - ARM_REG_R0;
    if (capstone_register == ARM_REG_SP)
        return SP;
    if (capstone_register == ARM_REG_LR)
        return LR;
    return capstone_register == ARM_REG_PC ? PC : NO_REGISTER;
}

static int register_operand(const cs_arm *arm, size_t index)
{
    return index < arm->op_count && arm->operands[index].type == ARM_OP_REG
               ? slot_of(arm->operands[index].reg)
               : NO_REGISTER;
}

/* Linux reserves three of the undefined encodings for debuggers. */
static bool decode_undefined(const struct code *code, struct instruction *instruction)
{
    struct cursor cursor = cursor_over(code->bytes, false);
    uint32_t word = (uint32_t)cursor_uint(&cursor, 2);
    instruction->size = code->thumb && !thumb_is_wide((uint16_t)word) ? 2 : 4;
    if (instruction->size == 4)
        word |= (uint32_t)cursor_uint(&cursor, 2) << 16;
    bool narrow = instruction->size == 2;
    bool is_breakpoint, is_undefined;
    if (code->thumb) {
        is_breakpoint = narrow ? thumb_is_breakpoint((uint16_t)word) : word == 0xa000f7f0;
        is_undefined = narrow ? word >> 8 == 0xde : (word & 0xf000fff0) == 0xa000f7f0;
    } else {
        is_breakpoint = (word & 0x0fffffff) == 0x07f001f0 || (word & 0xfff000f0) == 0xe1200070;
        is_undefined = (word & 0xfff000f0) == 0xe7f000f0;
    }
    if (cursor.failed || !(is_breakpoint || is_undefined))
        return false;
    instruction->kind = is_breakpoint ? INSTRUCTION_BREAKPOINT : INSTRUCTION_TRAP;
    disassemble_text(code->thumb ? DIALECT_THUMB : DIALECT_ARM, code, word, instruction);
    return true;
}

static unsigned access_size(const cs_insn *found)
{
    switch (found->id) {
    case ARM_INS_LDRB:
    case ARM_INS_LDRSB:
    case ARM_INS_STRB:
    case ARM_INS_LDREXB:
    case ARM_INS_STREXB:
    case ARM_INS_TBB:
        return 1;
    case ARM_INS_LDRH:
    case ARM_INS_LDRSH:
    case ARM_INS_STRH:
    case ARM_INS_LDREXH:
    case ARM_INS_STREXH:
    case ARM_INS_TBH:
        return 2;
    case ARM_INS_LDRD:
    case ARM_INS_STRD:
    case ARM_INS_LDREXD:
    case ARM_INS_STREXD:
        return 8;
    default:
        return found->op_str[0] == 'd' || found->op_str[0] == '{' ? 8 : WORD;
    }
}

static bool stores(const cs_insn *found)
{
    return string_starts_with(found->mnemonic, "st") ||
           string_starts_with(found->mnemonic, "vst") || found->id == ARM_INS_PUSH ||
           found->id == ARM_INS_VPUSH;
}

static bool needs_alignment(const cs_insn *found)
{
    return found->id == ARM_INS_LDRD || found->id == ARM_INS_STRD || found->id == ARM_INS_VLDR ||
           found->id == ARM_INS_VSTR || found->id == ARM_INS_LDREX || found->id == ARM_INS_STREX;
}

/* False where the index is subtracted or shifted right, which a memory_operand cannot say. */
static bool decode_single(const struct code *code, const cs_insn *found, size_t at,
                          struct instruction *instruction)
{
    const cs_arm *arm = &found->detail->arm;
    const cs_arm_op *memory = &arm->operands[at];
    int base = slot_of((int)memory->mem.base);
    int64_t displacement =
        memory->mem.disp > 0 && memory->subtracted ? -memory->mem.disp : memory->mem.disp;
    if (strchr(found->op_str, ':')) /* NEON's alignment, which Capstone gives as a displacement */
        displacement = 0;
    bool adds_after = at + 1 < arm->op_count;
    if (arm->writeback || adds_after)
        mark_written(instruction, base);
    if (base == PC) {
        uint64_t pc = code->address + (code->thumb ? 4 : 8);
        displacement += (int64_t)(memory->mem.index ? pc : pc & ~UINT64_C(3));
        base = NO_REGISTER;
    }
    struct memory_operand *operand = add_access(instruction, stores(found) ? WRITES : READS, base,
                                                displacement, access_size(found));
    operand->index = slot_of((int)memory->mem.index);
    operand->scale = 1U << (memory->shift.type == ARM_SFT_LSL ? memory->shift.value & 31 : 0);
    instruction->alignment = needs_alignment(found) ? WORD : 0;

    bool is_exclusive = string_starts_with(found->mnemonic, "strex") ||
                        string_starts_with(found->mnemonic, "stlex");
    for (size_t i = 0; i < at; i++)
        if (!stores(found) || (is_exclusive && i == 0))
            mark_load(instruction, register_operand(arm, i), found->id == ARM_INS_LDR);
    return operand->index == NO_REGISTER ||
           (!memory->subtracted &&
            (memory->shift.type == ARM_SFT_INVALID || memory->shift.type == ARM_SFT_LSL));
}

/* Where the lowest word lies relative to the base, for a list of `size` bytes. False if the
 * instruction takes no list. */
static bool list_displacement(unsigned id, int64_t size, int64_t *displacement)
{
    switch (id) {
    case ARM_INS_LDM:
    case ARM_INS_STM:
    case ARM_INS_POP:
    case ARM_INS_VPOP:
    case ARM_INS_VLDMIA:
    case ARM_INS_VSTMIA:
        *displacement = 0;
        return true;
    case ARM_INS_LDMDB:
    case ARM_INS_STMDB:
    case ARM_INS_PUSH:
    case ARM_INS_VPUSH:
    case ARM_INS_VLDMDB:
    case ARM_INS_VSTMDB:
        *displacement = -size;
        return true;
    case ARM_INS_LDMIB:
    case ARM_INS_STMIB:
        *displacement = WORD;
        return true;
    case ARM_INS_LDMDA:
    case ARM_INS_STMDA:
        *displacement = WORD - size;
        return true;
    default:
        return false;
    }
}

static bool decode_list(const cs_insn *found, struct instruction *instruction)
{
    const cs_arm *arm = &found->detail->arm;
    bool on_stack = found->op_str[0] == '{';
    size_t first = on_stack ? 0 : 1;
    int64_t size =
        ((int64_t)arm->op_count - (int64_t)first) * (strstr(found->op_str, "{d") ? 8 : WORD);
    int64_t displacement;
    if (size <= 0 || !list_displacement(found->id, size, &displacement))
        return false;
    int base = on_stack ? SP : register_operand(arm, 0);
    add_access(instruction, stores(found) ? WRITES : READS, base, displacement, (unsigned)size);
    instruction->alignment = WORD;
    if (on_stack || arm->writeback)
        mark_written(instruction, base);
    for (size_t i = first; i < arm->op_count && !stores(found); i++)
        mark_written(instruction, register_operand(arm, i));
    return true;
}

static bool decode_branch(const cs_insn *found, struct instruction *instruction)
{
    const cs_arm *arm = &found->detail->arm;
    int slot = register_operand(arm, 0);
    enum instruction_kind kind = arm->cc == ARM_CC_AL ? INSTRUCTION_JUMP : INSTRUCTION_BRANCH;
    switch (found->id) {
    case ARM_INS_BL:
    case ARM_INS_BLX:
        kind = INSTRUCTION_CALL;
        mark_written(instruction, LR);
        break;
    case ARM_INS_CBZ:
    case ARM_INS_CBNZ:
        kind = INSTRUCTION_BRANCH;
        break;
    case ARM_INS_B:
    case ARM_INS_BX:
        kind = slot == LR ? INSTRUCTION_RETURN : kind;
        break;
    default:
        return false;
    }
    if (arm->op_count > 0 && arm->operands[arm->op_count - 1].type == ARM_OP_IMM)
        mark_direct(instruction, kind, (uint32_t)arm->operands[arm->op_count - 1].imm);
    else
        mark_indirect(instruction, kind, slot);
    return true;
}

static void decode_arithmetic(const cs_insn *found, struct instruction *instruction)
{
    const cs_arm *arm = &found->detail->arm;
    bool is_plain_move = (found->id == ARM_INS_MOV || found->id == ARM_INS_MOVW) &&
                         arm->op_count == 2 && arm->cc == ARM_CC_AL &&
                         arm->operands[1].shift.type == ARM_SFT_INVALID;
    int to = register_operand(arm, 0), from = register_operand(arm, 1);
    if (is_plain_move && arm->operands[1].type == ARM_OP_IMM)
        mark_constant(instruction, to, (uint32_t)arm->operands[1].imm);
    else if (is_plain_move && from != NO_REGISTER && from != PC)
        mark_move(instruction, to, from);
    for (size_t i = 0; i < arm->op_count; i++)
        if (arm->operands[i].access & CS_AC_WRITE)
            mark_written(instruction, register_operand(arm, i));
    if (found->id == ARM_INS_SDIV || found->id == ARM_INS_UDIV)
        instruction->extension = "IDIV";
}

/* A load or a move into the PC is a return or a jump. */
static void settle_write_to_pc(const cs_insn *found, struct instruction *instruction)
{
    bool is_table = found->id == ARM_INS_TBB || found->id == ARM_INS_TBH;
    if (!(instruction->written & REGISTER_BIT(PC)) && !is_table)
        return;
    bool pops = instruction->memory_count && instruction->memory[0].base == SP;
    int from = instruction->move.from;
    mark_indirect(instruction, pops || from == LR ? INSTRUCTION_RETURN : INSTRUCTION_JUMP, from);
    instruction->written &= ~REGISTER_BIT(PC);
    instruction->move = (struct move){NO_REGISTER, NO_REGISTER};
    instruction->has_constant = false;
}

static bool in_group(const cs_insn *found, uint8_t group)
{
    return memchr(found->detail->groups, group, found->detail->groups_count) != NULL;
}

static void decode_operands(const struct code *code, const cs_insn *found,
                            struct instruction *instruction)
{
    const cs_arm *arm = &found->detail->arm;
    size_t at = 0;
    while (at < arm->op_count && arm->operands[at].type != ARM_OP_MEM)
        at++;
    bool has_plain_address = true;
    if (at < arm->op_count)
        has_plain_address = decode_single(code, found, at, instruction);
    else if (!decode_list(found, instruction) && !decode_branch(found, instruction))
        decode_arithmetic(found, instruction);
    settle_write_to_pc(found, instruction);
    if (has_plain_address)
        resolve_addresses(code, UINT32_MAX, instruction);
    if (in_group(found, ARM_GRP_NEON))
        instruction->extension = "NEON";
}

bool decode_arm(const struct code *code, struct instruction *instruction)
{
    if (decode_undefined(code, instruction))
        return true;
    struct disassembly disassembly;
    if (!disassemble(code->thumb ? DIALECT_THUMB : DIALECT_ARM, code, &disassembly, instruction))
        return false;
    const cs_insn *found = &disassembly.instruction;
    instruction->size = found->size;
    if (found->id == ARM_INS_SVC) {
        instruction->kind = INSTRUCTION_SYSCALL;
        mark_written(instruction, 0);
    } else if (found->id == ARM_INS_NOP) {
        instruction->kind = INSTRUCTION_NOP;
    } else if (!string_starts_with(found->mnemonic, "pl")) { /* a preload never faults */
        decode_operands(code, found, instruction);
    }
    return true;
}
