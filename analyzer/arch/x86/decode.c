#include "arch/x86/decode.h"

#include <Zydis/Zydis.h>

#include "base/cursor.h"
#include "base/strings.h"

enum { GENERAL_REGISTERS = 16 };

struct mode {
    ZydisMachineMode machine;
    ZydisStackWidth stack_width;
    unsigned word_bits;
    ZydisRegister thread_segment;
    int8_t slots[GENERAL_REGISTERS]; /* by the register's number in an encoding */
};

/* Slots: "DWARF Register Number Mapping" in each System V psABI. */
static const struct mode long_mode = {
    .machine = ZYDIS_MACHINE_MODE_LONG_64,
    .stack_width = ZYDIS_STACK_WIDTH_64,
    .word_bits = 64,
    .thread_segment = ZYDIS_REGISTER_FS,
    .slots = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15},
};

static const struct mode protected_mode = {
    .machine = ZYDIS_MACHINE_MODE_LEGACY_32,
    .stack_width = ZYDIS_STACK_WIDTH_32,
    .word_bits = 32,
    .thread_segment = ZYDIS_REGISTER_GS,
    .slots = {0, 1, 2, 3, 4, 5, 6, 7},
};

struct decoded {
    const struct mode *mode;
    const struct code *code;
    ZydisDecodedInstruction raw;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static uint64_t low_bits(uint64_t value, unsigned bits)
{
    return bits >= 64 ? value : value & ((UINT64_C(1) << bits) - 1);
}

static int slot_of(const struct decoded *decoded, ZydisRegister reg)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
        return NO_REGISTER;
    return decoded->mode->slots[whole - ZYDIS_REGISTER_RAX];
}

static bool register_value(const struct decoded *decoded, ZydisRegister reg, uint64_t *value)
{
    const struct registers *registers = decoded->code->registers;
    if (!registers || !registers_get(registers, slot_of(decoded, reg), value))
        return false;
    if (reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH)
        *value >>= 8;
    *value = low_bits(*value, ZydisRegisterGetWidth(decoded->mode->machine, reg));
    return true;
}

static enum instruction_kind interrupt_kind(uint64_t vector)
{
    if (vector == 0x80)
        return INSTRUCTION_SYSCALL;
    return vector == 3 ? INSTRUCTION_BREAKPOINT : INSTRUCTION_PRIVILEGED;
}

static enum instruction_kind kind_by_category(const ZydisDecodedInstruction *raw)
{
    switch (raw->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return INSTRUCTION_BRANCH;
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
        return interrupt_kind(raw->raw.imm[0].value.u);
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

static void describe_target(const struct decoded *decoded, struct instruction *instruction)
{
    const ZydisDecodedOperand *operand = &decoded->operands[0];
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative) {
        uint64_t next = decoded->code->address + decoded->raw.length;
        instruction->has_target = true;
        instruction->target = low_bits(next + operand->imm.value.u, decoded->mode->word_bits);
    } else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        instruction->target_register = slot_of(decoded, operand->reg.value);
    }
}

static bool is_pc(ZydisRegister reg)
{
    return reg == ZYDIS_REGISTER_RIP || reg == ZYDIS_REGISTER_EIP;
}

static void compute_address(const struct decoded *decoded, const ZydisDecodedOperandMem *raw,
                            struct memory_operand *memory)
{
    uint64_t base = 0;
    uint64_t index = 0;
    if (raw->base != ZYDIS_REGISTER_NONE && !is_pc(raw->base) &&
        !register_value(decoded, raw->base, &base))
        return;
    if (raw->index != ZYDIS_REGISTER_NONE && !register_value(decoded, raw->index, &index))
        return;

    bool has_segment = raw->segment == ZYDIS_REGISTER_FS || raw->segment == ZYDIS_REGISTER_GS;
    if (has_segment && !(memory->thread_local && decoded->code->thread_pointer))
        return;
    uint64_t address = base + index * memory->scale + (uint64_t)memory->displacement;
    address = low_bits(address, decoded->raw.address_width);
    if (has_segment)
        address += decoded->code->thread_pointer;
    memory->address = low_bits(address, decoded->mode->word_bits);
    memory->has_address = true;
}

static struct memory_operand memory_operand_of(const struct decoded *decoded,
                                               const ZydisDecodedOperand *operand)
{
    const ZydisDecodedOperandMem *raw = &operand->mem;
    struct memory_operand memory = {
        .reads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
        .writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
        .base = slot_of(decoded, raw->base),
        .index = slot_of(decoded, raw->index),
        .scale = raw->scale ? raw->scale : 1,
        .displacement = raw->disp.value,
        .size = operand->size / 8U,
        .thread_local = raw->segment == decoded->mode->thread_segment,
    };
    if (is_pc(raw->base))
        memory.displacement =
            (int64_t)(decoded->code->address + decoded->raw.length + (uint64_t)raw->disp.value);
    /* Zydis describes a push by the stack pointer before it moves. */
    if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && memory.writes &&
        memory.base == slot_of(decoded, ZYDIS_REGISTER_RSP))
        memory.displacement -= memory.size;
    compute_address(decoded, raw, &memory);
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

static void describe_operands(const struct decoded *decoded, struct instruction *instruction)
{
    for (size_t i = 0; i < decoded->raw.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            int slot = slot_of(decoded, operand->reg.value);
            if (slot != NO_REGISTER && operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
                instruction->written |= REGISTER_BIT(slot);
        } else if (accesses_memory(decoded, operand) &&
                   instruction->memory_count < COUNT_OF(instruction->memory)) {
            instruction->memory[instruction->memory_count++] = memory_operand_of(decoded, operand);
        }
    }
}

static void describe_move(const struct decoded *decoded, struct instruction *instruction)
{
    ZydisMnemonic mnemonic = decoded->raw.mnemonic;
    bool is_signed = mnemonic == ZYDIS_MNEMONIC_MOVSXD || mnemonic == ZYDIS_MNEMONIC_CDQE;
    const ZydisDecodedOperand *to = &decoded->operands[0];
    const ZydisDecodedOperand *from = &decoded->operands[1];
    if ((mnemonic != ZYDIS_MNEMONIC_MOV && !is_signed) || to->type != ZYDIS_OPERAND_TYPE_REGISTER ||
        from->size < 32)
        return;

    bool is_whole = from->size == decoded->mode->word_bits;
    struct move *move = is_whole ? &instruction->move : &instruction->widening;
    if (from->type == ZYDIS_OPERAND_TYPE_REGISTER)
        move->from = slot_of(decoded, from->reg.value);
    if (from->type == ZYDIS_OPERAND_TYPE_MEMORY || move->from != NO_REGISTER)
        move->to = slot_of(decoded, to->reg.value);
    instruction->widens_signed = is_signed;
}

static void describe_constant(const struct decoded *decoded, struct instruction *instruction)
{
    const ZydisDecodedOperand *to = &decoded->operands[0];
    const ZydisDecodedOperand *from = &decoded->operands[1];
    if (to->type != ZYDIS_OPERAND_TYPE_REGISTER || to->size < 32)
        return;
    if (from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        instruction->has_constant = true;
        instruction->constant = low_bits(from->imm.value.u, to->size);
    } else if (decoded->raw.mnemonic == ZYDIS_MNEMONIC_LEA) {
        struct memory_operand source = memory_operand_of(decoded, from);
        instruction->has_constant = source.base == NO_REGISTER && source.index == NO_REGISTER;
        instruction->constant = low_bits((uint64_t)source.displacement, to->size);
    }
}

static void describe_sum(const struct decoded *decoded, struct sum *sum)
{
    ZydisMnemonic mnemonic = decoded->raw.mnemonic;
    const ZydisDecodedOperand *to = &decoded->operands[0];
    const ZydisDecodedOperand *from = &decoded->operands[1];
    if (to->type != ZYDIS_OPERAND_TYPE_REGISTER || to->size != decoded->mode->word_bits)
        return;
    int slot = slot_of(decoded, to->reg.value);
    if (mnemonic == ZYDIS_MNEMONIC_LEA) {
        struct memory_operand source = memory_operand_of(decoded, from);
        *sum = (struct sum){slot, source.base, source.index, source.scale, source.displacement};
    } else if (mnemonic == ZYDIS_MNEMONIC_ADD && from->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        *sum = (struct sum){slot, slot, slot_of(decoded, from->reg.value), 1, 0};
    } else if (mnemonic == ZYDIS_MNEMONIC_ADD && from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        *sum = (struct sum){slot, slot, NO_REGISTER, 1, from->imm.value.s};
    } else if (mnemonic == ZYDIS_MNEMONIC_SUB && from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        *sum = (struct sum){slot, slot, NO_REGISTER, 1, -from->imm.value.s};
    }
}

/* The dividend is twice as wide as the divisor: AH:AL, DX:AX, EDX:EAX or RDX:RAX. */
static void describe_division(const struct decoded *decoded, struct division *division)
{
    const ZydisDecodedOperand *divisor = &decoded->operands[0];
    unsigned bits = divisor->size;
    division->is_signed = decoded->raw.mnemonic == ZYDIS_MNEMONIC_IDIV;
    division->size = bits / 8;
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
        return decoded->mode == &long_mode;
    default:
        return false;
    }
}

/* Zydis splits sets by vector length, and spells some unlike the manuals. */
static const char *extension_of(const struct decoded *decoded)
{
    static const struct {
        const char *prefix;
        const char *name;
    } names[] = {
        {"AVX512F", "AVX-512F"},
        {"AVX512BW", "AVX-512BW"},
        {"AVX512CD", "AVX-512CD"},
        {"AVX512DQ", "AVX-512DQ"},
        {"AVX512ER", "AVX-512ER"},
        {"AVX512PF", "AVX-512PF"},
        {"AVX512_4FMAPS", "AVX-512 4FMAPS"},
        {"AVX512_4VNNIW", "AVX-512 4VNNIW"},
        {"AVX512_BF16", "AVX-512 BF16"},
        {"AVX512_BITALG", "AVX-512 BITALG"},
        {"AVX512_FP16", "AVX-512 FP16"},
        {"AVX512_GFNI", "AVX-512 GFNI"},
        {"AVX512_IFMA", "AVX-512 IFMA"},
        {"AVX512_VAES", "AVX-512 VAES"},
        {"AVX512_VBMI2", "AVX-512 VBMI2"},
        {"AVX512_VBMI", "AVX-512 VBMI"},
        {"AVX512_VNNI", "AVX-512 VNNI"},
        {"AVX512_VP2INTERSECT", "AVX-512 VP2INTERSECT"},
        {"AVX512_VPCLMULQDQ", "AVX-512 VPCLMULQDQ"},
        {"AVX512_VPOPCNTDQ", "AVX-512 VPOPCNTDQ"},
        {"AVX2", "AVX2"},
        {"AMD3DNOW", "3DNow!"},
        {"ADOX_ADCX", "ADX"},
        {"SSE42", "SSE4.2"},
        {"SSE4A", "SSE4a"},
        {"SSE4", "SSE4.1"},
        {"SSSE3", "SSSE3"},
        {"SSE3", "SSE3"},
        {"SSE2", "SSE2"},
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

static bool decode(const struct mode *mode, const struct code *code,
                   struct instruction *instruction)
{
    ZydisDecoder decoder;
    struct decoded decoded = {.mode = mode, .code = code};
    if (ZYAN_FAILED(ZydisDecoderInit(&decoder, mode->machine, mode->stack_width)) ||
        ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code->bytes.data, code->bytes.size,
                                           &decoded.raw, decoded.operands)))
        return false;

    enum instruction_kind kind = kind_of(&decoded.raw);
    instruction->size = decoded.raw.length;
    instruction->kind = kind;
    describe_operands(&decoded, instruction);
    if (kind == INSTRUCTION_CALL || kind == INSTRUCTION_JUMP || kind == INSTRUCTION_BRANCH)
        describe_target(&decoded, instruction);
    if (kind == INSTRUCTION_DIVIDE)
        describe_division(&decoded, &instruction->division);
    describe_move(&decoded, instruction);
    describe_sum(&decoded, &instruction->sum);
    if (decoded.raw.mnemonic == ZYDIS_MNEMONIC_MOV || decoded.raw.mnemonic == ZYDIS_MNEMONIC_LEA)
        describe_constant(&decoded, instruction);
    if (decoded.raw.attributes & ZYDIS_ATTRIB_HAS_REP)
        instruction->count_register = slot_of(&decoded, ZYDIS_REGISTER_RCX);
    if (instruction->memory_count > 0)
        instruction->alignment = alignment_of(&decoded.raw, instruction->memory[0].size);
    if (kind != INSTRUCTION_NOP)
        instruction->extension = extension_of(&decoded);
    if (code->want_text)
        format_text(&decoded, instruction);
    return true;
}

bool decode_x86_64(const struct code *code, struct instruction *instruction)
{
    return decode(&long_mode, code, instruction);
}

bool decode_i386(const struct code *code, struct instruction *instruction)
{
    return decode(&protected_mode, code, instruction);
}
