/* Encodings: Power ISA 3.1, book I. */
#include "arch/decoders.h"
#include "arch/disassembler.h"

enum { LR = 32, CTR = 33, NOP = 0x60000000, GDB_BREAKPOINT = 0x7d821008, ALWAYS_TRAP = 31 };

/* OPAQUE changes the register in a way that no action can say, and FLOAT moves another kind. */
enum content { ZEROS, SIGNED, OPAQUE, FLOAT };

struct access_form {
    uint16_t opcode;
    uint8_t access, size, content;
};

/* By primary opcode. The next opcode is the same with update. */
static const struct access_form displaced_forms[] = {
    {32, READS, 4, ZEROS}, {34, READS, 1, ZEROS},  {36, WRITES, 4, ZEROS}, {38, WRITES, 1, ZEROS},
    {40, READS, 2, ZEROS}, {42, READS, 2, SIGNED}, {44, WRITES, 2, ZEROS}, {48, READS, 4, FLOAT},
    {50, READS, 8, FLOAT}, {52, WRITES, 4, FLOAT}, {54, WRITES, 8, FLOAT},
};

/* By extended opcode under 31. The form with update is 32 higher. */
static const struct access_form indexed_forms[] = {
    {21, READS, 8, ZEROS},   {23, READS, 4, ZEROS},   {87, READS, 1, ZEROS},
    {149, WRITES, 8, ZEROS}, {151, WRITES, 4, ZEROS}, {215, WRITES, 1, ZEROS},
    {279, READS, 2, ZEROS},  {341, READS, 4, SIGNED}, {343, READS, 2, SIGNED},
    {407, WRITES, 2, ZEROS}, {535, READS, 4, FLOAT},  {599, READS, 8, FLOAT},
    {663, WRITES, 4, FLOAT}, {727, WRITES, 8, FLOAT},
};

/* Reservations, byte reversal, vectors and dcbz. */
static const struct access_form other_indexed_forms[] = {
    {20, READS, 4, ZEROS},    {52, READS, 1, ZEROS},     {84, READS, 8, ZEROS},
    {116, READS, 2, ZEROS},   {150, WRITES, 4, ZEROS},   {214, WRITES, 8, ZEROS},
    {694, WRITES, 1, ZEROS},  {726, WRITES, 2, ZEROS},   {532, READS, 8, OPAQUE},
    {534, READS, 4, OPAQUE},  {790, READS, 2, OPAQUE},   {660, WRITES, 8, OPAQUE},
    {662, WRITES, 4, OPAQUE}, {918, WRITES, 2, OPAQUE},  {12, READS, 4, FLOAT},
    {76, READS, 4, FLOAT},    {140, WRITES, 4, FLOAT},   {332, READS, 8, FLOAT},
    {524, READS, 4, FLOAT},   {652, WRITES, 4, FLOAT},   {855, READS, 4, FLOAT},
    {887, READS, 4, FLOAT},   {983, WRITES, 4, FLOAT},   {103, READS, 16, FLOAT},
    {231, WRITES, 16, FLOAT}, {268, READS, 16, FLOAT},   {396, WRITES, 16, FLOAT},
    {588, READS, 8, FLOAT},   {716, WRITES, 8, FLOAT},   {780, READS, 16, FLOAT},
    {844, READS, 16, FLOAT},  {876, READS, 16, FLOAT},   {908, WRITES, 16, FLOAT},
    {972, WRITES, 16, FLOAT}, {1004, WRITES, 16, FLOAT}, {1014, WRITES, 128, FLOAT},
};

static const struct access_form *find_form(const struct access_form *forms, size_t count,
                                           int opcode)
{
    for (size_t i = 0; i < count; i++)
        if (forms[i].opcode == opcode)
            return &forms[i];
    return NULL;
}

static int first_of(uint32_t word)
{
    return field(word, 25, 21);
}

static int second_of(uint32_t word)
{
    return field(word, 20, 16);
}

/* As a base, r0 reads as zero. */
static int base_of(uint32_t word)
{
    return second_of(word) ? second_of(word) : NO_REGISTER;
}

static void decode_access(uint32_t word, const struct access_form *form, int index,
                          int64_t displacement, bool updates, struct instruction *out)
{
    int base = base_of(word);
    struct memory_operand *operand = add_access(out, form->access, base, displacement, form->size);
    *(base == NO_REGISTER ? &operand->base : &operand->index) = index;
    if (form->content <= SIGNED)
        add_transfer(out, first_of(word), 0, width_of(form->size, form->content == SIGNED));
    else if (form->content == OPAQUE && form->access == READS)
        mark_written(out, first_of(word));
    if (updates)
        add_sum(out, base, base, index, 1)->offset = displacement;
}

static void decode_displaced(uint32_t word, struct instruction *out)
{
    int opcode = field(word, 31, 26), variant = field(word, 1, 0);
    int64_t offset = signed_field(word, 15, 0);
    const struct access_form *form =
        find_form(displaced_forms, COUNT_OF(displaced_forms), opcode & ~1);
    if (form) {
        decode_access(word, form, NO_REGISTER, offset, opcode & 1, out);
    } else if (opcode == 58 || opcode == 62) { /* ld, ldu, lwa; std, stdu */
        struct access_form wide = {0, opcode == 58 ? READS : WRITES,
                                   opcode == 58 && variant == 2 ? 4 : 8, SIGNED};
        decode_access(word, &wide, NO_REGISTER, offset & ~3, variant == 1, out);
    } else if (opcode == 61 && variant == 1) { /* lxv, stxv */
        add_access(out, has_bit(word, 2) ? WRITES : READS, base_of(word), offset & ~15, 16);
    } else if (opcode == 6) { /* lxvp, stxvp */
        add_access(out, word & 1 ? WRITES : READS, base_of(word), offset & ~15, 32);
    } else if ((opcode == 57 || opcode == 61) && variant >= 2) { /* lxsd, lxssp and their stores */
        add_access(out, opcode == 57 ? READS : WRITES, base_of(word), offset & ~3,
                   variant == 2 ? 8 : 4);
    }
}

/* The register that any other instruction under 31 changes, by the column of the opcode map. */
static int result_of(uint32_t word)
{
    enum { SETB = 128, SETBC = 384, MFCR = 19, MFSPR = 339, MFTB = 371, DARN = 755 };
    enum { MFVSRD = 51, MFVSRWZ = 115, MFVSRLD = 307 };
    int opcode = field(word, 10, 1), column = opcode % 32;
    if ((column >= 8 && column <= 11) || column == 15 || opcode == SETB ||
        (opcode & ~96) == SETBC || opcode == MFCR || opcode == MFSPR || opcode == MFTB ||
        opcode == DARN)
        return first_of(word);
    if ((column >= 24 && column <= 28) || opcode == MFVSRD || opcode == MFVSRWZ ||
        opcode == MFVSRLD)
        return second_of(word);
    return NO_REGISTER;
}

static void decode_extended(uint32_t word, struct instruction *out)
{
    enum { TW = 4, TD = 68, LXVL = 269, STXVL = 397 };
    enum { SUBF = 40, NEG = 104, MULLD = 233, ADD = 266, OR = 444 };
    enum { EXTSWSLI = 445, EXTSH = 922, EXTSB = 954, EXTSW = 986 };
    enum { MFSPR = 339, MTSPR = 467, SPR_LR = 8, SPR_CTR = 9 };
    int opcode = field(word, 10, 1);
    int first = first_of(word), second = second_of(word), third = field(word, 15, 11);
    int spr = third << 5 | second;
    int special = spr == SPR_LR ? LR : spr == SPR_CTR ? CTR : NO_REGISTER;
    const struct access_form *form =
        find_form(indexed_forms, COUNT_OF(indexed_forms), opcode & ~32);
    bool updates = form && opcode & 32;
    if (!form)
        form = find_form(other_indexed_forms, COUNT_OF(other_indexed_forms), opcode);

    if (form) {
        decode_access(word, form, third, 0, updates, out);
    } else if (opcode == LXVL || opcode == STXVL) {
        add_access(out, opcode == LXVL ? READS : WRITES, base_of(word), 0, 1);
    } else if (opcode == TW || opcode == TD) {
        out->kind = word == GDB_BREAKPOINT ? INSTRUCTION_BREAKPOINT : INSTRUCTION_TRAP;
        out->conditional = first != ALWAYS_TRAP;
    } else if (opcode == OR && third == first) {
        add_set(out, second, first, 0);
    } else if (opcode == MTSPR) {
        add_set(out, special, first, 0);
    } else if (opcode == MFSPR && special != NO_REGISTER) {
        add_set(out, first, special, 0);
    } else if (opcode == ADD) {
        add_sum(out, first, second, third, 1);
    } else if (opcode == SUBF || opcode == NEG) {
        add_sum(out, first, opcode == NEG ? NO_REGISTER : third, second, -1);
    } else if (opcode == MULLD) {
        add_product(out, first, NO_REGISTER, second, third);
    } else if (opcode == EXTSB || opcode == EXTSH || opcode == EXTSW) {
        add_set(out, second, first, 0)->width = width_of(opcode == EXTSW   ? 4
                                                         : opcode == EXTSH ? 2
                                                                           : 1,
                                                         true);
    } else if (opcode / 2 == EXTSWSLI) {
        add_sum(out, second, NO_REGISTER, first,
                (int64_t)(UINT64_C(1) << (opcode % 2 * 32 + third)))
            ->index_width = width_of(4, true);
    } else {
        mark_written(out, result_of(word));
    }
}

/* Of the rotations, those that extend with zeros or shift left. */
static void decode_rotation(uint32_t word, struct instruction *out)
{
    enum { CLEAR_LEFT, CLEAR_RIGHT, CLEAR_BOTH };
    int shift = field(word, 1, 1) << 5 | field(word, 15, 11), form = field(word, 4, 2);
    int edge = field(word, 5, 5) << 5 | field(word, 10, 6), kept = 64 - edge - shift;
    bool shifts = form == CLEAR_RIGHT && edge == 63 - shift;
    bool extends = (form == CLEAR_BOTH || (form == CLEAR_LEFT && shift == 0)) &&
                   (kept == 8 || kept == 16 || kept == 32);
    if (shifts || extends)
        add_sum(out, second_of(word), NO_REGISTER, first_of(word), (int64_t)(UINT64_C(1) << shift))
            ->index_width = width_of(extends ? kept / 8 : 0, false);
    mark_written(out, second_of(word));
}

static void decode_branch(const struct code *code, uint32_t word, struct instruction *out)
{
    enum { BC = 16, B = 18, BCLR = 16, BCCTR = 528, KEEPS_COUNT = 4, ALWAYS = 0x14 };
    int opcode = field(word, 31, 26), extended = field(word, 10, 1);
    if (opcode != B && opcode != BC && extended != BCLR && extended != BCCTR) {
        mark_written(out, field(word, 5, 1) == 2 ? first_of(word) : NO_REGISTER); /* addpcis */
        return;
    }
    out->conditional = opcode != B && (first_of(word) & ALWAYS) != ALWAYS;
    enum instruction_kind jump = out->conditional ? INSTRUCTION_BRANCH : INSTRUCTION_JUMP;
    enum instruction_kind kind = word & 1 ? INSTRUCTION_CALL : jump;
    uint64_t target = (word & 2 ? 0 : code->address) +
                      (uint64_t)(signed_field(word, opcode == B ? 25 : 15, 2) * 4);
    if (opcode > B && extended == BCLR)
        mark_indirect(out, word & 1 ? kind : INSTRUCTION_RETURN, LR);
    else if (opcode > B)
        mark_indirect(out, kind, CTR);
    else if (opcode == BC && word & 1 &&
             target == code->address + 4) /* only to learn its own address */
        add_set(out, LR, NO_REGISTER, (int64_t)target);
    else
        mark_direct(out, kind, target);
    mark_written(out, word & 1 ? LR : NO_REGISTER);
    mark_written(out, opcode != B && !(first_of(word) & KEEPS_COUNT) ? CTR : NO_REGISTER);
}

static void decode_word(const struct code *code, uint32_t word, struct instruction *out)
{
    int opcode = field(word, 31, 26), first = first_of(word), second = second_of(word);
    int64_t immediate = signed_field(word, 15, 0);
    if (opcode == 2 || opcode == 3) { /* tdi, twi */
        out->kind = INSTRUCTION_TRAP;
        out->conditional = first != ALWAYS_TRAP;
    } else if (opcode == 4) { /* of the vector group: maddld, vextu, vclzlsbb, vextractbm */
        bool is_integer = (word & 0x3c) == 0x30 || (word & 0x63f) == 0x60d ||
                          (word & 0x1e07ff) == 0x602 || (word & 0x807ff) == 0x80642;
        mark_written(out, is_integer ? first : NO_REGISTER);
    } else if (opcode == 7 || opcode == 8) { /* mulli, subfic */
        add_sum(out, first, NO_REGISTER, second, opcode == 7 ? immediate : -1)->offset =
            opcode == 7 ? 0 : immediate;
    } else if (opcode >= 12 && opcode <= 15) { /* addic, addi, addis */
        add_set(out, first, opcode < 14 ? second : base_of(word),
                immediate * (opcode == 15 ? 65536 : 1));
    } else if (opcode == 17) {
        out->kind = INSTRUCTION_SYSCALL;
        out->written = REGISTER_BIT(0) | REGISTER_RANGE(3, 12);
    } else if (opcode >= 16 && opcode <= 19) {
        decode_branch(code, word, out);
    } else if (opcode == 24 && immediate == 0) { /* ori */
        add_set(out, second, first, 0);
    } else if (opcode >= 20 && opcode <= 29) { /* logic, and rotation of words */
        mark_written(out, second);
    } else if (opcode == 30) {
        decode_rotation(word, out);
    } else if (opcode == 31) {
        decode_extended(word, out);
    } else {
        decode_displaced(word, out);
    }
}

bool decode_ppc64(const struct arch *arch, const struct code *code, struct instruction *out)
{
    enum { PREFIX = 1 };
    struct cursor cursor = cursor_over(code->bytes, arch->big_endian);
    uint32_t word = (uint32_t)cursor_uint(&cursor, 4);
    int opcode = field(word, 31, 26);
    if (opcode == PREFIX) /* of what follows, only the register that it may change is known */
        mark_written(out, first_of((uint32_t)cursor_uint(&cursor, 4)));
    out->halts = !cursor.failed && opcode == 0;
    if (cursor.failed || opcode == 0 || word == UINT32_MAX)
        return false;
    out->size = (unsigned)cursor.offset;
    if (word == NOP)
        out->kind = INSTRUCTION_NOP;
    else
        decode_word(code, word, out);
    disassemble(CS_ARCH_PPC,
                (cs_mode)(CS_MODE_64 | (arch->big_endian ? (unsigned)CS_MODE_BIG_ENDIAN : 0)), code,
                word, out);
    return true;
}
