/* "Exception Handling ABI for the Arm Architecture", sections 6, 7 and 10. */
#include "unwind/exidx.h"

#include "base/cursor.h"

enum { SP = 13, LR = 14, PC = 15, ENTRY_SIZE = 8, CANNOT_UNWIND = 1, FINISH = 0xb0 };
enum { MOST_INSTRUCTIONS = 3 + 4 * 255 };

/* The instructions move a virtual stack pointer, and pop registers from it. */
struct unwinding {
    struct cursor cursor;
    struct register_rule sp;
    struct register_rule popped[PC + 1];
};

static void move_sp(struct unwinding *unwinding, int64_t by)
{
    if (unwinding->sp.kind != REGISTER_SUM)
        unwinding->cursor.failed = true;
    unwinding->sp.offset += by;
}

static void pop(struct unwinding *unwinding, unsigned mask)
{
    for (int slot = 0; slot <= PC; slot++) {
        if (!(mask >> slot & 1))
            continue;
        unwinding->popped[slot] = unwinding->sp;
        unwinding->popped[slot].kind = REGISTER_STORED;
        unwinding->popped[slot].slot = slot;
        move_sp(unwinding, 4);
    }
    if (mask >> SP & 1)
        unwinding->sp = unwinding->popped[SP];
}

static void pop_listed(struct unwinding *unwinding, unsigned mask, bool valid)
{
    unwinding->cursor.failed |= mask == 0 || !valid;
    pop(unwinding, mask);
}

static unsigned next_byte(struct unwinding *unwinding)
{
    return (unsigned)cursor_uint(&unwinding->cursor, 1);
}

static void set_sp(struct unwinding *unwinding, int slot)
{
    unwinding->cursor.failed |= slot == SP || slot == PC;
    unwinding->sp = unwinding->popped[slot].kind == REGISTER_STORED
                        ? unwinding->popped[slot]
                        : (struct register_rule){.kind = REGISTER_SUM, .base = slot};
}

/* Floating-point registers only take up room. Those saved by FSTMFDX have one word more. */
static void run_floating(struct unwinding *unwinding, unsigned op)
{
    bool has_operand = op == 0xb3 || op == 0xc6 || op == 0xc8 || op == 0xc9;
    bool is_short = (op & 0xf8) == 0xb8 || (op & 0xf8) == 0xd0 || (op >= 0xc0 && op <= 0xc5);
    if (!has_operand && !is_short) {
        unwinding->cursor.failed = true;
        return;
    }
    int64_t count = (has_operand ? next_byte(unwinding) & 0xf : op & 7) + 1;
    move_sp(unwinding, 8 * count + (op < 0xc0 ? 4 : 0));
}

static void run(struct unwinding *unwinding, unsigned op)
{
    if (op < 0x80) {
        int64_t by = (op & 0x3f) * 4 + 4;
        move_sp(unwinding, op & 0x40 ? -by : by);
    } else if (op < 0x90) {
        pop_listed(unwinding, ((op & 0xf) << 8 | next_byte(unwinding)) << 4, true);
    } else if (op < 0xa0) {
        set_sp(unwinding, (int)(op & 0xf));
    } else if (op < 0xb0) {
        pop(unwinding, ((2U << (op & 7)) - 1) << 4 | (op & 8 ? 1U << LR : 0));
    } else if (op == 0xb1) {
        unsigned mask = next_byte(unwinding);
        pop_listed(unwinding, mask, mask < 0x10);
    } else if (op == 0xb2) {
        move_sp(unwinding, 0x204 + (uint32_t)(cursor_uleb(&unwinding->cursor) << 2));
    } else {
        run_floating(unwinding, op);
    }
}

const struct row *exidx_row_of(struct bytes instructions, struct arena *arena)
{
    struct unwinding unwinding = {.cursor = cursor_over(instructions, false),
                                  .sp = {.kind = REGISTER_SUM, .base = SP}};
    while (cursor_left(&unwinding.cursor) > 0) {
        unsigned op = next_byte(&unwinding);
        if (op == FINISH)
            break;
        run(&unwinding, op);
    }
    if (unwinding.cursor.failed)
        return NULL;

    struct register_rule saved[SP];
    struct row row = {
        .cfa = unwinding.sp, .return_address = {.kind = REGISTER_SUM, .base = LR}, .saved = saved};
    for (int slot = 0; slot <= PC; slot++) {
        if (unwinding.popped[slot].kind != REGISTER_STORED || slot == SP)
            continue;
        if (slot >= LR)
            row.return_address = unwinding.popped[slot];
        else
            saved[row.count++] = unwinding.popped[slot];
    }
    return row_copy(&row, arena);
}

static uint64_t word_at(const struct image *image, uint64_t address, bool *failed)
{
    struct cursor cursor = cursor_over(image_bytes_at(image, address), image->big_endian);
    uint64_t word = cursor_uint(&cursor, 4);
    *failed |= cursor.failed;
    return word;
}

/* A word of 31 bits, relative to its own place. */
static uint64_t target_at(const struct image *image, uint64_t address, bool *failed)
{
    return (uint32_t)(address + (uint64_t)sign_extend(word_at(image, address, failed), 31));
}

/* The address of the last entry to begin at or before `address`; 0 if there is none. */
static uint64_t find_entry(const struct image *image, uint64_t address)
{
    const struct segment *index = layout_find(&image->layout, PT_ARM_EXIDX);
    if (!index)
        return 0;
    uint64_t table = index->address, low = 0, high = index->file_size / ENTRY_SIZE;
    bool failed = false;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if ((target_at(image, table + middle * ENTRY_SIZE, &failed) & ~UINT64_C(1)) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return failed || low == 0 ? 0 : table + (low - 1) * ENTRY_SIZE;
}

/* Unpacks the instructions from the words at `at`, and returns how many there are. */
static size_t unpack(const struct image *image, uint64_t at, uint8_t *out, bool *failed)
{
    uint64_t first = word_at(image, at, failed);
    size_t skipped = 1, more_words = 0;
    if (!(first >> 31)) { /* a personality routine; GCC's and LLVM's are followed by this form */
        at += 4;
        more_words = word_at(image, at, failed) >> 24;
    } else if (first >> 24 != 0x80) {
        *failed |= first >> 24 > 0x82;
        skipped = 2;
        more_words = first >> 16 & 0xff;
    }
    size_t count = 0;
    for (size_t i = skipped; i < 4 * (more_words + 1); i++)
        out[count++] = (uint8_t)(word_at(image, at + i / 4 * 4, failed) >> 8 * (3 - i % 4));
    return count;
}

const struct row *exidx_row_at(const struct image *image, uint64_t address, struct arena *arena)
{
    uint64_t entry = find_entry(image, address);
    bool failed = entry == 0;
    uint64_t content = word_at(image, entry + 4, &failed);
    /* The linker also gives this to all code that has no entry of its own. */
    if (failed || content == CANNOT_UNWIND)
        return NULL;
    uint8_t instructions[MOST_INSTRUCTIONS];
    uint64_t at = content >> 31 ? entry + 4 : target_at(image, entry + 4, &failed);
    size_t count = unpack(image, at, instructions, &failed);
    return failed ? NULL : exidx_row_of((struct bytes){instructions, count}, arena);
}
