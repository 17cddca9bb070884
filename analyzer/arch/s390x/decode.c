/* Encodings: z/Architecture Principles of Operation, appendix B. Words here are 48 bits, with a
 * shorter instruction at the top. An operation on 32 bits keeps the upper half of its register,
 * which no action can say. */
#include "arch/decoders.h"
#include "arch/disassembler.h"

enum { LINK = 14, ALWAYS = 15, REGISTER_COUNT = 16, BREAKPOINT = 0x0001 };

/* What an access does with the first register. */
enum role { LOADS, LOADS_SIGNED, STORES, CHANGES, IGNORES };

/* Opcodes, one or two bytes each; a list ends with 0. */
static const struct access_form {
    uint8_t role, access, size;
    uint16_t opcodes[26];
} access_forms[] = {
    {LOADS, READS, 8, {0xe304, 0xe302, 0xeb04, 0xc408}},
    {STORES, WRITES, 8, {0xe324, 0xeb24, 0xc40b}},
    {LOADS, READS, 4, {0xe316, 0xc40e}},
    {LOADS, READS, 2, {0xe391, 0xc406}},
    {LOADS, READS, 1, {0xe390}},
    {LOADS_SIGNED, READS, 4, {0xe314, 0xe332, 0xc40c}},
    {LOADS_SIGNED, READS, 2, {0xe315, 0xc404}},
    {LOADS_SIGNED, READS, 1, {0xe377}},
    {STORES, WRITES, 4, {0x50, 0xe350, 0xc40f}},
    {STORES, WRITES, 2, {0x40, 0xe370, 0xc407}},
    {STORES, WRITES, 1, {0x42, 0xe372}},
    {CHANGES, READS, 8, {0xe308, 0xe309, 0xe30a, 0xe30b, 0xe30c, 0xe30d, 0xe30f, 0xebe2}},
    {CHANGES, READS, 8, {0xe380, 0xe381, 0xe382, 0xe386, 0xe387, 0xe388, 0xe389}},
    {CHANGES, READS, 4, {0x54,   0x56,   0x57,   0x58,   0x5a,   0x5b,   0x5e,   0x5f,
                         0x71,   0xe312, 0xe317, 0xe318, 0xe319, 0xe31a, 0xe31b, 0xe31c,
                         0xe31d, 0xe31e, 0xe354, 0xe358, 0xe35a, 0xe35b, 0xebf2, 0xc40d}},
    {CHANGES, READS, 2, {0x48, 0x4a, 0x4b, 0x4c, 0xe31f, 0xe378, 0xe395, 0xc402, 0xc405}},
    {CHANGES, READS, 1, {0x43, 0xbf, 0xe373, 0xe376, 0xe394, 0xeb80, 0xeb81}},
    {CHANGES, UPDATES, 8, {0xeb30, 0xebe4, 0xebe6, 0xebe7, 0xebe8, 0xebea}},
    {CHANGES, UPDATES, 4, {0xba, 0xeb14, 0xebf4, 0xebf6, 0xebf7, 0xebf8, 0xebfa}},
    {IGNORES, READS, 16, {0xe706}},
    {IGNORES, READS, 8, {0xe320, 0xe321, 0xe558, 0xe559, 0xc608, 0xc60a}},
    {IGNORES, READS, 8, {0x68, 0xed18, 0xed19, 0xed1a, 0xed1b, 0xed1c, 0xed1d, 0xed65}},
    {IGNORES, READS, 4, {0x55,   0x59,   0x78,   0xe330, 0xe331, 0xe355, 0xe359, 0xe55c,
                         0xe55d, 0xed04, 0xed09, 0xed0a, 0xed0b, 0xed0d, 0xed17, 0x9a,
                         0xb29d, 0xed64, 0xc60c, 0xc60d, 0xc60e, 0xc60f}},
    {IGNORES, READS, 2, {0x49, 0xe334, 0xe379, 0xe554, 0xe555}},
    {IGNORES, READS, 1, {0x91, 0x95, 0xbd, 0xe707, 0xe737, 0xeb51, 0xeb55}},
    {IGNORES, WRITES, 16, {0xe70e}},
    {IGNORES, WRITES, 8, {0x60, 0xb2b0, 0xe32f, 0xe548, 0xebe3, 0xed67}},
    {IGNORES, WRITES, 4, {0x70, 0x9b, 0xb29c, 0xe33e, 0xe54c, 0xebf3, 0xed66}},
    {IGNORES, WRITES, 2, {0xe33f, 0xe544}},
    {IGNORES, WRITES, 1, {0x92, 0xbe, 0xe708, 0xe73f, 0xeb52}},
    {IGNORES, UPDATES, 8, {0xeb7a, 0xeb7e}},
    {IGNORES, UPDATES, 4, {0xeb6a, 0xeb6e}},
    {IGNORES, UPDATES, 1, {0x94, 0x96, 0x97, 0xeb54, 0xeb56, 0xeb57}},
};

/* Which registers the other instructions change. The first range that holds an opcode counts. */
enum result { NONE, FIRST, PAIR, BOTH, BOTH_PAIRS };
static const struct {
    uint16_t low, high;
    uint8_t result;
} results[] = {
    {0x0e, 0x0f, BOTH_PAIRS}, {0x15, 0x15, NONE},           {0x19, 0x19, NONE},
    {0x1c, 0x1d, PAIR},       {0x10, 0x1f, FIRST},          {0x5c, 0x5d, PAIR},
    {0x88, 0x8b, FIRST},      {0x8c, 0x8f, PAIR},           {0xa8, 0xa9, BOTH_PAIRS},
    {0xa500, 0xa50f, FIRST},  {0xa708, 0xa70d, FIRST},      {0xb222, 0xb222, FIRST},
    {0xb24f, 0xb252, FIRST},  {0xb255, 0xb25e, BOTH},       {0xb2a5, 0xb2a7, BOTH_PAIRS},
    {0xb2ec, 0xb2ec, FIRST},  {0xb38c, 0xb38c, FIRST},      {0xb398, 0xb39e, FIRST},
    {0xb3a8, 0xb3ae, FIRST},  {0xb3cd, 0xb3cd, FIRST},      {0xb920, 0xb921, NONE},
    {0xb930, 0xb931, NONE},   {0xb983, 0xb983, PAIR},       {0xb986, 0xb986, PAIR},
    {0xb996, 0xb996, PAIR},   {0xb990, 0xb993, BOTH_PAIRS}, {0xb9b0, 0xb9be, BOTH_PAIRS},
    {0xb9ec, 0xb9ec, PAIR},   {0xb900, 0xb9ff, FIRST},      {0xc000, 0xc20b, FIRST},
    {0xcc00, 0xcc0b, FIRST},  {0xe30d, 0xe30d, PAIR},       {0xe31d, 0xe31d, PAIR},
    {0xe336, 0xe336, NONE},   {0xe386, 0xe387, PAIR},       {0xe396, 0xe397, PAIR},
    {0xe300, 0xe3ff, FIRST},  {0xe721, 0xe721, FIRST},      {0xe727, 0xe727, FIRST},
    {0xeb00, 0xecff, FIRST},
};

static int first_of(uint64_t word)
{
    return field(word, 39, 36);
}

static int second_of(uint64_t word)
{
    return field(word, 35, 32);
}

/* In an address, register 0 reads as zero. */
static int address_slot(uint64_t word, unsigned low)
{
    int number = field(word, low + 3, low);
    return number ? number : NO_REGISTER;
}

static int opcode_of(uint64_t word)
{
    int first = field(word, 47, 40);
    if (first == 0xa5 || first == 0xa7 || (first >= 0xc0 && first <= 0xcc))
        return first << 8 | second_of(word);
    if (first == 0xb2 || first == 0xb3 || first == 0xb9 || first == 0xe5)
        return field(word, 47, 32);
    if (first == 0xe3 || first == 0xe7 || (first >= 0xeb && first <= 0xed))
        return first << 8 | field(word, 7, 0);
    return first;
}

static uint64_t relative(const struct code *code, uint64_t word, unsigned low)
{
    return code->address + (uint64_t)(signed_field(word, 31, low) * 2);
}

static int64_t displacement_of(uint64_t word, int opcode)
{
    bool is_long = opcode >> 8 == 0xe3 || opcode >> 8 == 0xeb || opcode >> 2 == 0xed64 >> 2;
    return field(word, 27, 16) + (is_long ? signed_field(word, 15, 8) * 4096 : 0);
}

static void mark_results(uint64_t word, int opcode, struct instruction *out)
{
    size_t i = 0;
    while (i < COUNT_OF(results) && (opcode < results[i].low || opcode > results[i].high))
        i++;
    enum result result = i < COUNT_OF(results) ? results[i].result : NONE;
    unsigned low = opcode >> 12 == 0xb ? 16 : 32; /* where the two registers are */
    uint64_t registers = result == PAIR || result == BOTH_PAIRS ? 3 : result != NONE;
    out->written |= registers << field(word, low + 7, low + 4);
    if (result >= BOTH)
        out->written |= registers << field(word, low + 3, low);
}

static void add_form(const struct code *code, uint64_t word, int opcode,
                     const struct access_form *form, struct instruction *out)
{
    enum { LMG = 0xeb04, STMG = 0xeb24, VLL = 0xe737, VSTL = 0xe73f };
    int group = field(word, 47, 40), first = first_of(word), count = 1;
    if (opcode == LMG || opcode == STMG)
        count += (second_of(word) - first + REGISTER_COUNT) % REGISTER_COUNT;
    bool is_relative = group == 0xc4 || group == 0xc6;
    struct memory_operand *operand =
        add_access(out, form->access, is_relative ? NO_REGISTER : address_slot(word, 28),
                   is_relative ? (int64_t)relative(code, word, 0) : displacement_of(word, opcode),
                   count * form->size);
    if (group < 0x80 || group == 0xe3 || group == 0xed ||
        (group == 0xe7 && opcode != VLL && opcode != VSTL))
        *(operand->base == NO_REGISTER ? &operand->base : &operand->index) = address_slot(word, 32);
    for (int i = 0; form->role <= STORES && i < count; i++)
        add_transfer(out, (first + i) % REGISTER_COUNT, i * form->size,
                     width_of(form->size, form->role == LOADS_SIGNED));
    if (form->role == CHANGES) {
        mark_written(out, first);
        mark_results(word, opcode, out);
    }
}

static bool decode_access(const struct code *code, uint64_t word, int opcode,
                          struct instruction *out)
{
    enum { MVC = 0xd2, NC = 0xd4, CLC = 0xd5, XC = 0xd7 };
    if (opcode == MVC || (opcode >= NC && opcode <= XC)) {
        int size = field(word, 39, 32) + 1;
        enum direction access = opcode == MVC ? WRITES : opcode == CLC ? READS : UPDATES;
        add_access(out, access, address_slot(word, 28), field(word, 27, 16), size);
        add_access(out, READS, address_slot(word, 12), field(word, 11, 0), size);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(access_forms); i++)
        for (const uint16_t *listed = access_forms[i].opcodes; *listed; listed++)
            if (*listed == opcode)
                add_form(code, word, opcode, &access_forms[i], out);
    return out->memory_count > 0;
}

static bool decode_branch(const struct code *code, uint64_t word, int opcode,
                          struct instruction *out)
{
    enum { BCR = 0x07, BASR = 0x0d, BC = 0x47, BRC = 0xa704, BRAS, BRCL = 0xc004, BRASL };
    enum { BRCT = 0xa706, BRCTG, BRXH = 0x84, BRXLE, BRXHG = 0xec44, BRXLG };
    enum { CGRJ = 0xec64, CLGRJ, CRJ = 0xec76, CLIJ = 0xec7f };
    int first = first_of(word), through = address_slot(word, 32);
    uint64_t target = relative(code, word, opcode == BRCL || opcode == BRASL ? 0 : 16);
    enum instruction_kind jump = first == ALWAYS ? INSTRUCTION_JUMP : INSTRUCTION_BRANCH;
    bool by_mask = opcode == BCR || opcode == BC || opcode == BRC || opcode == BRCL;
    if (by_mask && (first == 0 || (opcode == BCR && through == NO_REGISTER))) {
        out->kind = INSTRUCTION_NOP;
    } else if (by_mask) {
        out->conditional = first != ALWAYS;
        if (opcode == BCR)
            mark_indirect(out, through == LINK ? INSTRUCTION_RETURN : jump, through);
        else if (opcode == BC) /* for jump tables */
            out->kind = jump;
        else if (target == code->address + 2) /* __builtin_trap() jumps into its own operand */
            out->kind = INSTRUCTION_TRAP;
        else
            mark_direct(out, jump, target);
    } else if (opcode == BASR && through == NO_REGISTER) {
        add_set(out, first, NO_REGISTER, (int64_t)(code->address + 2));
    } else if (opcode == BASR) {
        mark_indirect(out, INSTRUCTION_CALL, through);
        mark_written(out, first);
    } else if (opcode == BRAS ||
               opcode == BRASL) { /* with another link, over a pool of constants */
        mark_direct(out, first == LINK ? INSTRUCTION_CALL : INSTRUCTION_JUMP, target);
        mark_written(out, first);
    } else if (opcode == BRCT || opcode == BRCTG || opcode == BRXH || opcode == BRXLE ||
               opcode == BRXHG || opcode == BRXLG) {
        mark_direct(out, INSTRUCTION_BRANCH, target);
        mark_written(out, first);
    } else if (opcode == CGRJ || opcode == CLGRJ || (opcode >= CRJ && opcode <= CLIJ)) {
        mark_direct(out, INSTRUCTION_BRANCH, target);
    } else {
        return false;
    }
    return true;
}

static bool decode_sum(const struct code *code, uint64_t word, int opcode, struct instruction *out)
{
    enum { LA = 0x41, LAY = 0xe371, LARL = 0xc000, LGFI, LLILF = 0xc00f, LLILH = 0xa50e, LLILL };
    enum { LGHI = 0xa709, AGHI = 0xa70b, MGHI = 0xa70d, MSGFI = 0xc200, AGFI = 0xc208 };
    enum { LTGR = 0xb902, LCGR, LGR, LGBR = 0xb906, LGHR, AGR, SGR, LTGFR = 0xb912 };
    enum { LGFR = 0xb914, LLGFR = 0xb916, AGFR = 0xb918, ALGFR = 0xb91a, LLGCR = 0xb984, LLGHR };
    enum { AGRK = 0xb9e8, SGRK, SLLG = 0xeb0d, AGHIK = 0xecd9 };
    int first = first_of(word), second = second_of(word), base = address_slot(word, 28);
    int to = field(word, 23, 20), from = field(word, 19, 16); /* after an opcode of two bytes */
    int64_t immediate = signed_field(word, 31, opcode >> 12 == 0xc ? 0 : 16);
    if (opcode == LA || opcode == LAY)
        add_sum(out, first, base, address_slot(word, 32), 1)->offset =
            displacement_of(word, opcode);
    else if (opcode == LARL)
        add_set(out, first, NO_REGISTER, (int64_t)relative(code, word, 0));
    else if (opcode == LGHI || opcode == LGFI || opcode == LLILF)
        add_set(out, first, NO_REGISTER, opcode == LLILF ? (uint32_t)immediate : immediate);
    else if (opcode == LLILL || opcode == LLILH)
        add_set(out, first, NO_REGISTER, (immediate & 0xffff) << (opcode == LLILH ? 16 : 0));
    else if (opcode == AGHI || opcode == AGFI || opcode == AGHIK)
        add_set(out, first, opcode == AGHIK ? second : first, immediate);
    else if (opcode == MGHI || opcode == MSGFI)
        add_sum(out, first, NO_REGISTER, first, immediate);
    else if (opcode == SLLG && base == NO_REGISTER)
        add_sum(out, first, NO_REGISTER, second, (int64_t)(UINT64_C(1) << field(word, 21, 16)));
    else if (opcode == LGR || opcode == LTGR)
        add_set(out, to, from, 0);
    else if (opcode == LGFR || opcode == LTGFR || opcode == LLGFR)
        add_set(out, to, from, 0)->width = width_of(4, opcode != LLGFR);
    else if (opcode == LGBR || opcode == LGHR || opcode == LLGCR || opcode == LLGHR)
        add_set(out, to, from, 0)->width = width_of(1 + opcode % 2, opcode < LLGCR);
    else if (opcode == AGR || opcode == SGR || opcode == LCGR)
        add_sum(out, to, opcode == LCGR ? NO_REGISTER : to, from, opcode == AGR ? 1 : -1);
    else if (opcode == AGRK || opcode == SGRK)
        add_sum(out, to, from, field(word, 31, 28), opcode == AGRK ? 1 : -1);
    else if (opcode == AGFR || opcode == ALGFR)
        add_sum(out, to, to, from, 1)->index_width = width_of(4, opcode == AGFR);
    return out->action_count > 0;
}

/* The dividend is in an even and odd pair of registers. */
static void decode_division(const struct code *code, uint64_t word, int size, bool is_signed,
                            struct instruction *out)
{
    struct division *division = &out->division;
    out->kind = INSTRUCTION_DIVIDE;
    out->written = UINT64_C(3) << (field(word, 23, 20) & ~1);
    *division =
        (struct division){.slot = NO_REGISTER, .size = (unsigned)size, .is_signed = is_signed};
    if (!code->registers)
        return;
    division->has_divisor = registers_get(code->registers, field(word, 19, 16), &division->divisor);
    division->has_dividend =
        registers_get(code->registers, field(word, 23, 20) | 1, &division->dividend);
    division->divisor = width_extend(width_of(size, false), division->divisor);
    division->dividend = width_extend(width_of(size, false), division->dividend);
}

static void decode_other(const struct code *code, uint64_t word, int opcode,
                         struct instruction *out)
{
    enum { SVC = 0x0a, DSGR = 0xb90d, DSGFR = 0xb91d, DLGR = 0xb987, DLR = 0xb997 };
    enum { CGRT = 0xb960, CLRT = 0xb973, CGIT = 0xec70, CLFIT = 0xec73 };
    if (opcode == SVC) {
        out->kind = INSTRUCTION_SYSCALL;
        mark_written(out, 2);
    } else if (opcode == DSGR || opcode == DSGFR || opcode == DLGR || opcode == DLR) {
        decode_division(code, word, opcode == DSGR || opcode == DLGR ? 8 : 4, opcode < DLGR, out);
    } else if ((opcode >= CGRT && opcode <= CLRT) || (opcode >= CGIT && opcode <= CLFIT)) {
        out->kind = INSTRUCTION_TRAP;
        out->conditional = true;
    } else {
        mark_results(word, opcode, out);
    }
}

bool decode_s390x(const struct arch *arch, const struct code *code, struct instruction *out)
{
    static const unsigned sizes[] = {2, 4, 4, 6};
    struct cursor cursor = cursor_over(code->bytes, arch->big_endian);
    out->size = sizes[code->bytes.data[0] >> 6];
    uint64_t encoding = cursor_uint(&cursor, out->size);
    uint64_t word = encoding << 8 * (6 - out->size);
    int opcode = opcode_of(word);
    out->halts = !cursor.failed && opcode == 0;
    if (opcode == 0 && encoding != BREAKPOINT)
        return false;
    if (opcode == 0)
        out->kind = INSTRUCTION_BREAKPOINT;
    else if (!decode_sum(code, word, opcode, out) && !decode_branch(code, word, opcode, out) &&
             !decode_access(code, word, opcode, out))
        decode_other(code, word, opcode, out);
    disassemble(CS_ARCH_SYSZ, CS_MODE_BIG_ENDIAN, code, encoding, out);
    return true;
}
