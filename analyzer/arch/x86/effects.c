#include <Zydis/Zydis.h>

#include "arch/effects_decoders.h"

struct x86 {
    const struct arch *arch;
    int64_t word;
    uint64_t next;
    ZydisDecodedInstruction raw;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    struct effects *effects;
};

static int slot_of(const struct x86 *x86, ZydisRegister reg)
{
    /* x86-64's DWARF numbers are not in the order of its encodings. */
    static const int8_t long_slots[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
        return NO_REGISTER;
    int number = (int)(whole - ZYDIS_REGISTER_RAX);
    return x86->word == 8 ? long_slots[number] : number;
}

static int whole_register(const struct x86 *x86, const ZydisDecodedOperand *operand)
{
    bool whole = operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size == x86->word * 8;
    return whole ? slot_of(x86, operand->reg.value) : NO_REGISTER;
}

static bool plain_address(const struct x86 *x86, const ZydisDecodedOperand *operand, int *base,
                          int64_t *offset)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || memory->index != ZYDIS_REGISTER_NONE ||
        memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS)
        return false;
    *base = slot_of(x86, memory->base);
    *offset = memory->disp.value;
    if (memory->base == ZYDIS_REGISTER_RIP)
        *offset = (int64_t)(x86->next + (uint64_t)*offset);
    return true;
}

static bool copy_into(const struct x86 *x86, int slot, const ZydisDecodedOperand *from)
{
    int base = whole_register(x86, from);
    int64_t offset;
    if (base != NO_REGISTER)
        effects_set(x86->effects, slot, base, 0);
    else if (from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        effects_set(x86->effects, slot, NO_REGISTER, from->imm.value.s);
    else if (plain_address(x86, from, &base, &offset))
        effects_load(x86->effects, slot, base, offset);
    else
        return false;
    return true;
}

static bool describe_move(const struct x86 *x86)
{
    const ZydisDecodedOperand *to = &x86->operands[0], *from = &x86->operands[1];
    int slot = whole_register(x86, to);
    if (slot != NO_REGISTER)
        return copy_into(x86, slot, from);
    if (to->type == ZYDIS_OPERAND_TYPE_REGISTER && to->size == 32 &&
        from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        effects_set(x86->effects, slot_of(x86, to->reg.value), NO_REGISTER,
                    (uint32_t)from->imm.value.u);
        return true;
    }
    int base;
    int64_t offset;
    if (!plain_address(x86, to, &base, &offset))
        return false;
    effects_store(x86->effects, whole_register(x86, from), base, offset);
    return true;
}

static bool describe_sum(const struct x86 *x86, bool subtract)
{
    const ZydisDecodedOperand *by = &x86->operands[1];
    int slot = whole_register(x86, &x86->operands[0]);
    int other = whole_register(x86, by);
    if (slot != NO_REGISTER && by->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        effects_set(x86->effects, slot, slot, subtract ? -by->imm.value.s : by->imm.value.s);
    else if (slot != NO_REGISTER && other != NO_REGISTER)
        effects_combine(x86->effects, slot, slot, other, subtract);
    else
        return false;
    return true;
}

static bool describe_address(const struct x86 *x86)
{
    int slot = whole_register(x86, &x86->operands[0]);
    int base;
    int64_t offset;
    if (slot == NO_REGISTER || !plain_address(x86, &x86->operands[1], &base, &offset))
        return false;
    effects_set(x86->effects, slot, base, offset);
    return true;
}

static void describe_transfer(const struct x86 *x86, enum flow flow)
{
    const ZydisDecodedOperand *operand = &x86->operands[0];
    int sp = x86->arch->sp_register;
    if (operand->type != ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        x86->effects->flow = flow;
        copy_into(x86, TARGET_SLOT, operand);
    } else if (flow == FLOW_CALL && operand->imm.value.s == 0) {
        effects_set(x86->effects, sp, sp, -x86->word); /* i386's way to learn its own address */
    } else {
        effects_go_to(x86->effects, flow, x86->next + operand->imm.value.u);
    }
}

static bool describe_stack_use(const struct x86 *x86)
{
    struct effects *effects = x86->effects;
    const ZydisDecodedOperand *operand = &x86->operands[0];
    bool has_operand = x86->raw.operand_count_visible > 0;
    int slot = has_operand ? whole_register(x86, operand) : NO_REGISTER;
    int sp = x86->arch->sp_register;
    int fp = x86->arch->frame_record.base_register;
    int64_t width = x86->raw.operand_width / 8;
    switch (x86->raw.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_PUSHFD:
    case ZYDIS_MNEMONIC_PUSHFQ:
        effects_store(effects, slot, sp, -width);
        effects_set(effects, sp, sp, -width);
        return true;
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_POPFD:
    case ZYDIS_MNEMONIC_POPFQ:
        effects_set(effects, sp, sp, width);
        effects_load(effects, slot, sp, 0);
        return true;
    case ZYDIS_MNEMONIC_ENTER:
        effects_store(effects, fp, sp, -x86->word);
        effects_set(effects, fp, sp, -x86->word);
        effects_set(effects, sp, sp, -x86->word - (uint16_t)operand->imm.value.u);
        return true;
    case ZYDIS_MNEMONIC_LEAVE:
        effects_load(effects, fp, fp, 0);
        effects_set(effects, sp, fp, x86->word);
        return true;
    case ZYDIS_MNEMONIC_RET:
        effects->flow = FLOW_RETURN;
        effects_load(effects, TARGET_SLOT, sp, 0);
        effects_set(effects, sp, sp,
                    x86->word + (has_operand ? (uint16_t)operand->imm.value.u : 0));
        return true;
    default:
        return false;
    }
}

/* False leaves the instruction to lose whatever registers it writes. */
static bool describe(const struct x86 *x86)
{
    switch (x86->raw.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
        return describe_move(x86);
    case ZYDIS_MNEMONIC_LEA:
        return describe_address(x86);
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        return describe_sum(x86, x86->raw.mnemonic == ZYDIS_MNEMONIC_SUB);
    case ZYDIS_MNEMONIC_CALL:
        describe_transfer(x86, FLOW_CALL);
        return true;
    case ZYDIS_MNEMONIC_JMP:
        describe_transfer(x86, FLOW_JUMP);
        return true;
    case ZYDIS_MNEMONIC_INT:
        x86->effects->flow = x86->raw.raw.imm[0].value.u == 0x80 ? FLOW_SYSCALL : FLOW_STOP;
        return false;
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_SYSENTER:
        x86->effects->flow = FLOW_SYSCALL;
        return false;
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
        x86->effects->flow = FLOW_STOP;
        return true;
    default:
        if (x86->raw.meta.category == ZYDIS_CATEGORY_COND_BR && x86->raw.raw.imm[0].is_relative)
            effects_branch(x86->effects, x86->next + x86->raw.raw.imm[0].value.u);
        return describe_stack_use(x86);
    }
}

bool effects_of_x86(const struct arch *arch, const struct code *code, struct effects *effects)
{
    bool wide = arch->word_size == 8;
    struct x86 x86 = {.arch = arch, .word = (int64_t)arch->word_size, .effects = effects};
    ZydisDecoder decoder;
    if (ZYAN_FAILED(ZydisDecoderInit(
            &decoder, wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
            wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32)) ||
        ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code->bytes.data, code->bytes.size, &x86.raw,
                                           x86.operands)) ||
        x86.raw.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
        return false;
    effects->size = x86.raw.length;
    x86.next = code->address + x86.raw.length;
    if (describe(&x86))
        return true;
    for (size_t i = 0; i < x86.raw.operand_count; i++) {
        const ZydisDecodedOperand *operand = &x86.operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            effects_lose(effects, slot_of(&x86, operand->reg.value));
    }
    return true;
}
