/* x86-64 and i386, on Zydis. */
#include <Zydis/Zydis.h>

#include "arch/decoders.h"
#include "base/strings.h"

struct decoded {
    const struct arch *arch;
    ZydisMachineMode machine;
    unsigned word_bits;
    const struct code *code;
    uint64_t next; /* the address of the next instruction */
    ZydisDecodedInstruction raw;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static uint64_t low_bits(uint64_t value, unsigned bits)
{
    return width_extend(width_of((int)bits / 8, false), value);
}

static int slot_of(const struct decoded *decoded, ZydisRegister reg)
{
    /* x86-64's DWARF numbers, unlike i386's, are not in the order of its encodings. */
    static const uint8_t slots[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
        return NO_REGISTER;
    int number = (int)(whole - ZYDIS_REGISTER_RAX);
    return decoded->word_bits == 64 ? slots[number] : number;
}

static bool is_high_byte(ZydisRegister reg)
{
    return reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH;
}

static bool register_value(const struct decoded *decoded, ZydisRegister reg, uint64_t *value)
{
    const struct registers *registers = decoded->code->registers;
    if (!registers || !registers_get(registers, slot_of(decoded, reg), value))
        return false;
    if (is_high_byte(reg))
        *value >>= 8;
    *value = low_bits(*value, ZydisRegisterGetWidth(decoded->machine, reg));
    return true;
}

static enum instruction_kind kind_by_category(const ZydisDecodedInstruction *raw)
{
    switch (raw->meta.category) {
    case ZYDIS_CATEGORY_COND_BR: /* XEND and XABORT are among them */
        return raw->raw.imm[0].is_relative ? INSTRUCTION_BRANCH : INSTRUCTION_OTHER;
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
        return INSTRUCTION_NOP;
    case ZYDIS_CATEGORY_IO:
    case ZYDIS_CATEGORY_IOSTRINGOP:
        return INSTRUCTION_PRIVILEGED;
    default:
        return raw->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED ? INSTRUCTION_PRIVILEGED
                                                            : INSTRUCTION_OTHER;
    }
}

static enum instruction_kind kind_of(const ZydisDecodedInstruction *raw)
{
    switch (raw->mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        return INSTRUCTION_CALL;
    case ZYDIS_MNEMONIC_RET:
        return INSTRUCTION_RETURN;
    case ZYDIS_MNEMONIC_JMP:
        return INSTRUCTION_JUMP;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
        return INSTRUCTION_TRAP;
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_INT3:
        return INSTRUCTION_BREAKPOINT;
    case ZYDIS_MNEMONIC_INT:
        if (raw->raw.imm[0].value.u == 0x80)
            return INSTRUCTION_SYSCALL;
        return raw->raw.imm[0].value.u == 3 ? INSTRUCTION_BREAKPOINT : INSTRUCTION_PRIVILEGED;
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_SYSENTER:
        return INSTRUCTION_SYSCALL;
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV:
        return INSTRUCTION_DIVIDE;
    case ZYDIS_MNEMONIC_CLI:
    case ZYDIS_MNEMONIC_STI:
        return INSTRUCTION_PRIVILEGED;
    case ZYDIS_MNEMONIC_ENDBR32:
    case ZYDIS_MNEMONIC_ENDBR64:
        return INSTRUCTION_NOP;
    default:
        return kind_by_category(raw);
    }
}

static struct memory_operand memory_operand_of(const struct decoded *decoded,
                                               const ZydisDecodedOperand *operand)
{
    const ZydisDecodedOperandMem *raw = &operand->mem;
    bool has_segment = raw->segment == ZYDIS_REGISTER_FS || raw->segment == ZYDIS_REGISTER_GS;
    struct memory_operand memory = {
        .reads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
        .writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
        .base = slot_of(decoded, raw->base),
        .index = slot_of(decoded, raw->index),
        .index_width = width_of(raw->index == ZYDIS_REGISTER_AL, false),
        .scale = raw->scale ? raw->scale : 1,
        .displacement = raw->disp.value,
        .size = operand->size / 8U,
        .thread_local =
            raw->segment == (decoded->word_bits == 64 ? ZYDIS_REGISTER_FS : ZYDIS_REGISTER_GS),
    };
    bool is_hidden_stack = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
                           memory.base == decoded->arch->sp_register;
    memory.is_partial = (has_segment && !memory.thread_local) ||
                        raw->type == ZYDIS_MEMOP_TYPE_VSIB ||
                        (decoded->raw.address_width != decoded->word_bits && !is_hidden_stack);
    if (raw->base == ZYDIS_REGISTER_RIP || raw->base == ZYDIS_REGISTER_EIP)
        memory.displacement = (int64_t)(decoded->next + (uint64_t)raw->disp.value);
    /* Zydis describes a push by the stack pointer before it moves. */
    if (is_hidden_stack && memory.writes)
        memory.displacement -= memory.size;
    return memory;
}

static bool accesses_memory(const struct decoded *decoded, const ZydisDecodedOperand *operand)
{
    ZydisInstructionCategory category = decoded->raw.meta.category;
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
           (operand->mem.type == ZYDIS_MEMOP_TYPE_MEM ||
            operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB) &&
           category != ZYDIS_CATEGORY_WIDENOP && category != ZYDIS_CATEGORY_NOP &&
           category != ZYDIS_CATEGORY_PREFETCH;
}

/* AH and its like are not the low bytes of a slot. */
static int register_of(const struct decoded *decoded, const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && !is_high_byte(operand->reg.value)
               ? slot_of(decoded, operand->reg.value)
               : NO_REGISTER;
}

/* The first operand, if the instruction replaces all of that register. */
static int result_of(const struct decoded *decoded)
{
    return decoded->operands[0].size >= 32 ? register_of(decoded, &decoded->operands[0])
                                           : NO_REGISTER;
}

static void copy_into(const struct decoded *decoded, int slot, const ZydisDecodedOperand *from,
                      struct width width, struct instruction *out)
{
    if (from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        add_set(out, slot, NO_REGISTER, from->imm.value.s)->width = width;
    else if (out->memory_count)
        add_transfer(out, slot, 0, width);
    else if (register_of(decoded, from) != NO_REGISTER)
        add_set(out, slot, register_of(decoded, from), 0)->width = width;
}

static void describe_move(const struct decoded *decoded, bool is_signed, struct instruction *out)
{
    const ZydisDecodedOperand *to = &decoded->operands[0], *from = &decoded->operands[1];
    bool is_immediate = from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    struct width width = width_of((is_immediate ? to : from)->size / 8, is_signed);
    if (to->type == ZYDIS_OPERAND_TYPE_MEMORY && out->memory_count) {
        if (is_immediate || register_of(decoded, from) != NO_REGISTER)
            add_transfer(out, register_of(decoded, from), 0, width);
    } else if (!is_signed || to->size == decoded->word_bits) {
        copy_into(decoded, result_of(decoded), from, width, out);
    }
}

/* The sum that the instruction puts in its first operand, or NULL. */
static struct action *describe_sum(const struct decoded *decoded, struct instruction *out)
{
    ZydisMnemonic mnemonic = decoded->raw.mnemonic;
    const ZydisDecodedOperand *from = &decoded->operands[1];
    int slot = result_of(decoded), other = register_of(decoded, from);
    bool is_immediate = from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    int64_t sign = mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_DEC ? -1 : 1;
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_LEA: {
        struct memory_operand terms = memory_operand_of(decoded, from);
        if (decoded->raw.address_width < decoded->operands[0].size)
            return NULL;
        struct action *sum = add_sum(out, slot, terms.base, terms.index, terms.scale);
        sum->offset = terms.displacement;
        return sum;
    }
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        if (is_immediate)
            return add_set(out, slot, slot, sign * from->imm.value.s);
        return other == NO_REGISTER ? NULL : add_sum(out, slot, slot, other, sign);
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
        return add_set(out, slot, slot, sign);
    case ZYDIS_MNEMONIC_XOR:
        return other == slot ? add_set(out, slot, NO_REGISTER, 0) : NULL;
    case ZYDIS_MNEMONIC_SHL:
        return is_immediate && from->imm.value.u < 32
                   ? add_sum(out, slot, NO_REGISTER, slot, INT64_C(1) << from->imm.value.u)
                   : NULL;
    case ZYDIS_MNEMONIC_IMUL:
        if (other == NO_REGISTER || decoded->raw.operand_count_visible == 1)
            return NULL;
        return decoded->raw.operand_count_visible == 2
                   ? add_product(out, slot, NO_REGISTER, slot, other)
                   : add_sum(out, slot, NO_REGISTER, other, decoded->operands[2].imm.value.s);
    default:
        return NULL;
    }
}

/* i386 code learns its own address by calling the next instruction, a pop. */
static bool only_reads_pc(const struct decoded *decoded)
{
    struct bytes bytes = decoded->code->bytes;
    return decoded->word_bits == 32 && bytes.size > 5 &&
           bytes_start_with(bytes, "\xe8\0\0\0\0", 5) && bytes.data[5] >> 3 == 0x58 >> 3;
}

static void describe_target(const struct decoded *decoded, struct instruction *out)
{
    const ZydisDecodedOperand *operand = &decoded->operands[0];
    int sp = decoded->arch->sp_register;
    if (register_of(decoded, operand) != NO_REGISTER) {
        mark_indirect(out, out->kind, register_of(decoded, operand));
    } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && !out->memory[0].is_partial) {
        out->actions[out->action_count++] = action_at(ACTION_LOAD, TARGET_SLOT, &out->memory[0]);
    } else if (only_reads_pc(decoded)) {
        out->kind = INSTRUCTION_OTHER;
        add_set(out, sp, sp, out->memory[0].displacement);
    } else if (decoded->raw.raw.imm[0].is_relative) {
        mark_direct(out, out->kind, decoded->next + operand->imm.value.u);
    }
}

static bool describe_stack_use(const struct decoded *decoded, struct instruction *out)
{
    bool has_operand = decoded->raw.operand_count_visible > 0;
    int slot = has_operand ? result_of(decoded) : NO_REGISTER;
    int sp = decoded->arch->sp_register, fp = decoded->arch->frame_record.base_register;
    int64_t word = (int64_t)decoded->arch->word_size, size = decoded->raw.operand_width / 8;
    int64_t more = has_operand ? (uint16_t)decoded->raw.raw.imm[0].value.u : 0;
    switch (decoded->raw.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_PUSHFD:
    case ZYDIS_MNEMONIC_PUSHFQ:
        if (slot != NO_REGISTER)
            add_transfer(out, slot, 0, width_of(0, false));
        add_set(out, sp, sp, -size);
        return true;
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_POPFD:
    case ZYDIS_MNEMONIC_POPFQ:
        add_set(out, sp, sp, size);
        add_set(out, slot, sp, 0)->kind = ACTION_LOAD;
        return true;
    case ZYDIS_MNEMONIC_ENTER:
        add_set(out, fp, sp, -word)->kind = ACTION_STORE;
        add_set(out, fp, sp, -word);
        add_set(out, sp, sp, -word - more);
        return true;
    case ZYDIS_MNEMONIC_LEAVE:
        add_set(out, fp, fp, 0)->kind = ACTION_LOAD;
        add_set(out, sp, fp, word);
        return true;
    case ZYDIS_MNEMONIC_RET:
        add_set(out, TARGET_SLOT, sp, 0)->kind = ACTION_LOAD;
        add_set(out, sp, sp, word + more);
        return true;
    default:
        return false;
    }
}

static void describe_operands(const struct decoded *decoded, struct instruction *out)
{
    for (size_t i = 0; i < decoded->raw.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            mark_written(out, slot_of(decoded, operand->reg.value));
        else if (accesses_memory(decoded, operand) && out->memory_count < COUNT_OF(out->memory))
            out->memory[out->memory_count++] = memory_operand_of(decoded, operand);
    }
    ZydisMnemonic mnemonic = decoded->raw.mnemonic;
    bool is_signed = mnemonic == ZYDIS_MNEMONIC_MOVSX || mnemonic == ZYDIS_MNEMONIC_MOVSXD ||
                     mnemonic == ZYDIS_MNEMONIC_CDQE;
    if (mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_MOVZX || is_signed) {
        describe_move(decoded, is_signed, out);
    } else if (out->kind == INSTRUCTION_CALL || out->kind == INSTRUCTION_JUMP ||
               out->kind == INSTRUCTION_BRANCH) {
        describe_target(decoded, out);
    } else if (decoded->raw.meta.category == ZYDIS_CATEGORY_CMOV) {
        out->choices[0] = result_of(decoded);
        out->choices[1] = register_of(decoded, &decoded->operands[1]);
        out->chooses =
            decoded->operands[0].size == decoded->word_bits && out->choices[1] != NO_REGISTER;
    } else if (out->kind == INSTRUCTION_SYSCALL) {
        mark_written(out, decoded->arch->syscall_number_register);
    } else if (!describe_stack_use(decoded, out) && out->written) {
        struct action *sum = describe_sum(decoded, out);
        if (sum)
            sum->width = width_of(decoded->operands[0].size / 8, false);
    }
}

/* The dividend is twice as wide as the divisor: AH:AL, DX:AX, EDX:EAX or RDX:RAX. */
static void describe_division(const struct decoded *decoded, struct division *division)
{
    const ZydisDecodedOperand *divisor = &decoded->operands[0];
    unsigned bits = divisor->size;
    division->is_signed = decoded->raw.mnemonic == ZYDIS_MNEMONIC_IDIV;
    division->size = bits / 8;
    division->slot = divisor->type == ZYDIS_OPERAND_TYPE_REGISTER
                         ? slot_of(decoded, divisor->reg.value)
                         : NO_REGISTER;
    division->has_divisor = divisor->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                            register_value(decoded, divisor->reg.value, &division->divisor);

    bool wide = bits == 64;
    ZydisRegister upper = wide ? ZYDIS_REGISTER_RDX : ZYDIS_REGISTER_EDX;
    uint64_t high;
    uint64_t low;
    if (!register_value(decoded, bits == 8 ? ZYDIS_REGISTER_AH : upper, &high) ||
        !register_value(decoded, wide ? ZYDIS_REGISTER_RAX : ZYDIS_REGISTER_EAX, &low))
        return;
    bool negative = division->is_signed && sign_extend(low, bits) < 0;
    division->has_dividend = low_bits(high, bits) == low_bits(negative ? UINT64_MAX : 0, bits);
    division->dividend = low_bits(low, bits);
}

/* Intel's manual, volume 2, "Exception Classifications", and each instruction's own page. */
static unsigned alignment_of(const ZydisDecodedInstruction *raw, unsigned size)
{
    switch (raw->mnemonic) {
    case ZYDIS_MNEMONIC_MOVUPS:
    case ZYDIS_MNEMONIC_MOVUPD:
    case ZYDIS_MNEMONIC_MOVDQU:
    case ZYDIS_MNEMONIC_LDDQU:
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_PCMPESTRI:
    case ZYDIS_MNEMONIC_PCMPESTRM:
    case ZYDIS_MNEMONIC_PCMPISTRI:
    case ZYDIS_MNEMONIC_PCMPISTRM:
        return 0;
    case ZYDIS_MNEMONIC_FXSAVE:
    case ZYDIS_MNEMONIC_FXSAVE64:
    case ZYDIS_MNEMONIC_FXRSTOR:
    case ZYDIS_MNEMONIC_FXRSTOR64:
        return 16;
    default:
        break;
    }
    if (raw->meta.category == ZYDIS_CATEGORY_XSAVE || raw->meta.category == ZYDIS_CATEGORY_XSAVEOPT)
        return 64;
    if (raw->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        return size == 16 ? 16 : 0;
    ZydisExceptionClass class = raw->meta.exception_class;
    bool aligned = class == ZYDIS_EXCEPTION_CLASS_AVX1 || class == ZYDIS_EXCEPTION_CLASS_E1 ||
                   class == ZYDIS_EXCEPTION_CLASS_E1NF;
    return aligned ? size : 0;
}

static bool is_in_base_set(const struct decoded *decoded)
{
    switch (decoded->raw.meta.isa_ext) {
    case ZYDIS_ISA_EXT_BASE:
    case ZYDIS_ISA_EXT_X87:
    case ZYDIS_ISA_EXT_PAUSE:
        return true;
    case ZYDIS_ISA_EXT_LONGMODE:
        return decoded->raw.meta.isa_set != ZYDIS_ISA_SET_CMPXCHG16B;
    case ZYDIS_ISA_EXT_MMX:
    case ZYDIS_ISA_EXT_SSE:
    case ZYDIS_ISA_EXT_SSE2:
    case ZYDIS_ISA_EXT_CLFSH:
        return decoded->word_bits == 64;
    default:
        return false;
    }
}

#define AVX512(subset) "AVX512_" subset, "AVX-512 " subset

/* Zydis splits sets by vector length, and spells some unlike the manuals. */
static const char *extension_of(const struct decoded *decoded)
{
    static const struct {
        const char *prefix;
        const char *name;
    } names[] = {
        {"AVX512F", "AVX-512F"},   {"AVX512BW", "AVX-512BW"}, {"AVX512CD", "AVX-512CD"},
        {"AVX512DQ", "AVX-512DQ"}, {"AVX512ER", "AVX-512ER"}, {"AVX512PF", "AVX-512PF"},
        {AVX512("4FMAPS")},        {AVX512("4VNNIW")},        {AVX512("BF16")},
        {AVX512("BITALG")},        {AVX512("FP16")},          {AVX512("GFNI")},
        {AVX512("IFMA")},          {AVX512("VAES")},          {AVX512("VBMI2")},
        {AVX512("VBMI")},          {AVX512("VNNI")},          {AVX512("VP2INTERSECT")},
        {AVX512("VPCLMULQDQ")},    {AVX512("VPOPCNTDQ")},     {"AVX2", "AVX2"},
        {"AMD3DNOW", "3DNow!"},    {"ADOX_ADCX", "ADX"},      {"SSE42", "SSE4.2"},
        {"SSE4A", "SSE4a"},        {"SSE4", "SSE4.1"},        {"SSSE3", "SSSE3"},
        {"SSE3", "SSE3"},          {"SSE2", "SSE2"},
    };
    if (is_in_base_set(decoded))
        return NULL;
    if (decoded->raw.meta.isa_ext == ZYDIS_ISA_EXT_AMD3DNOW)
        return "3DNow!";
    const char *set = ZydisISASetGetString(decoded->raw.meta.isa_set);
    for (size_t i = 0; set && i < COUNT_OF(names); i++)
        if (string_starts_with(set, names[i].prefix))
            return names[i].name;
    return set;
}

static void format_text(const struct decoded *decoded, struct instruction *instruction)
{
    static const struct {
        ZydisFormatterProperty property;
        ZyanUPointer value;
    } style[] = {
        {ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE},
        {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED},
    };
    ZydisFormatter formatter;
    if (ZYAN_FAILED(ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL)))
        return;
    for (size_t i = 0; i < COUNT_OF(style); i++)
        ZydisFormatterSetProperty(&formatter, style[i].property, style[i].value);
    if (ZYAN_FAILED(ZydisFormatterFormatInstruction(
            &formatter, &decoded->raw, decoded->operands, decoded->raw.operand_count_visible,
            instruction->text, sizeof instruction->text, decoded->code->address, NULL)))
        instruction->text[0] = '\0';
}

/* No compiler changes the code segment, so such bytes are data. */
static bool is_far_transfer(const ZydisDecodedInstruction *raw)
{
    return raw->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR && kind_of(raw) != INSTRUCTION_SYSCALL;
}

bool decode_x86(const struct arch *arch, const struct code *code, struct instruction *out)
{
    bool is_long = arch->word_size == 8;
    ZydisMachineMode machine = is_long ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32;
    ZydisStackWidth stack_width = is_long ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32;
    ZydisDecoder decoder;
    struct decoded decoded = {arch, machine, is_long ? 64 : 32, .code = code};
    if (ZYAN_FAILED(ZydisDecoderInit(&decoder, machine, stack_width)) ||
        ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code->bytes.data, code->bytes.size,
                                           &decoded.raw, decoded.operands)) ||
        is_far_transfer(&decoded.raw))
        return false;

    decoded.next = code->address + decoded.raw.length;
    out->size = decoded.raw.length;
    out->kind = kind_of(&decoded.raw);
    out->halts =
        out->kind == INSTRUCTION_PRIVILEGED &&
        (decoded.raw.mnemonic == ZYDIS_MNEMONIC_HLT || decoded.raw.mnemonic == ZYDIS_MNEMONIC_INT);
    describe_operands(&decoded, out);
    if (out->kind == INSTRUCTION_DIVIDE)
        describe_division(&decoded, &out->division);
    if (decoded.raw.attributes & ZYDIS_ATTRIB_HAS_REP)
        out->count_register = slot_of(&decoded, ZYDIS_REGISTER_RCX);
    if (out->memory_count > 0)
        out->alignment = alignment_of(&decoded.raw, out->memory[0].size);
    if (out->kind != INSTRUCTION_NOP)
        out->extension = extension_of(&decoded);
    if (code->want_text)
        format_text(&decoded, out);
    return true;
}
