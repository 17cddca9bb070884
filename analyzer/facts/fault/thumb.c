/* Facts about a PC on the second half of a conditional Thumb-2 instruction. IT blocks and
 * conditions: Arm Architecture Reference Manual for ARMv7, A2.5.2 and A8.3. */
#include "arch/thumb.h"

#include "code/function.h"
#include "facts/fault/fault.h"
#include "process/memory.h"
#include "process/symtab.h"

/* An IT lies at most three 4-byte instructions before the last one of its block. */
enum { HALF = 2, FARTHEST_IT = HALF + 3 * 4 };

static const char *const condition_names[] = {
    "eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le",
};

static bool live_halfword(struct process *process, uint64_t address, uint16_t *halfword)
{
    uint64_t value;
    if (!memory_uint(process, address, HALF, &value))
        return false;
    *halfword = (uint16_t)value;
    return true;
}

/* The binary's, without any breakpoint; failing that, the core's. */
static bool original_halfword(struct process *process, uint64_t address, uint16_t *halfword)
{
    struct cursor file =
        cursor_over(code_file_bytes(process_module_at(process, address), address), false);
    *halfword = (uint16_t)cursor_uint(&file, HALF);
    return !file.failed || live_halfword(process, address, halfword);
}

/* The condition that an IT at `it_at` gives to an instruction at `address`, or -1. */
static int condition_from(struct process *process, uint64_t it_at, uint64_t address)
{
    uint16_t it, first;
    if (!original_halfword(process, it_at, &it))
        return -1;
    uint64_t at = it_at + HALF;
    for (unsigned i = 0; i < thumb_it_length(it) && original_halfword(process, at, &first); i++) {
        /* The lowest bit of each condition comes from the next bit of the mask. */
        if (at == address)
            return (it >> 4 & 0xe) | (it >> (4 - i) & 1);
        at += thumb_is_wide(first) ? 2 * HALF : HALF;
    }
    return -1;
}

static int condition_of(struct process *process, uint64_t address)
{
    int condition = -1;
    for (uint64_t back = HALF; back <= FARTHEST_IT && condition < 0; back += HALF)
        condition = condition_from(process, address - back, address);
    return condition < (int)COUNT_OF(condition_names) ? condition : -1;
}

static bool condition_holds(int condition, uint64_t status)
{
    bool n = status >> 31 & 1, z = status >> 30 & 1, c = status >> 29 & 1, v = status >> 28 & 1;
    const bool tests[] = {z, c, n, v, c && !z, n == v, n == v && !z};
    return tests[condition / 2] != (condition & 1);
}

static void provide_text(const struct subject *subject, uint64_t address)
{
    struct process *process = subject->process;
    uint16_t first, second;
    if (!original_halfword(process, address, &first) || !thumb_is_wide(first) ||
        !original_halfword(process, address + HALF, &second))
        return;
    const uint8_t bytes[] = {(uint8_t)first, (uint8_t)(first >> 8), (uint8_t)second,
                             (uint8_t)(second >> 8)};
    struct code code = {
        .address = address, .bytes = {bytes, sizeof bytes}, .thumb = true, .want_text = true};
    struct instruction instruction;
    if (code_decode(process, code, &instruction) != TRUTH_TRUE)
        return;
    struct symbol target;
    const char *text = instruction.text;
    if (instruction.has_target && process_symbol_at(process, instruction.target, &target) &&
        target.address == instruction.target)
        text = arena_format(subject->crash->arena, "%s <%s>", text, target.name);
    crash_set_text(subject->crash, FACT_THUMB_INSTRUCTION, text);
}

static bool starts_operation(struct code_address at)
{
    const struct operation *operation = function_operation(function_at(at), at);
    return operation && operation->address + at.module->bias == at.address;
}

void provide_thumb(const struct subject *subject)
{
    struct process *process = subject->process;
    struct crash *crash = subject->crash;
    const struct physical_frame *frame = subject->fault->frame;
    if (!frame || !arch_is_thumb(process->arch, &frame->registers))
        return;
    uint64_t pc = dump_code_address(process->dump, frame->registers.pc);
    uint64_t address = pc - HALF;
    uint16_t original, live;
    if (!original_halfword(process, address, &original) || !live_halfword(process, address, &live))
        return;

    /* With no binary, the breakpoint hides what it replaced: only an undefined PC then shows that
     * there was a second half. */
    bool has_breakpoint = thumb_is_breakpoint(live);
    bool is_wide = thumb_is_wide(original) || (thumb_is_breakpoint(original) &&
                                               crash_text_is(crash, FACT_SIGNAL_NAME, "SIGILL"));
    int condition = is_wide ? condition_of(process, address) : -1;
    if (condition < 0 ||
        (!has_breakpoint && starts_operation(code_address_in(process, &frame->registers, pc)))) {
        crash_set_absent(crash, FACT_THUMB_SPLIT_AT);
        return;
    }
    crash_set_number(crash, FACT_THUMB_SPLIT_AT, address);
    crash_set_text(crash, FACT_THUMB_CONDITION, condition_names[condition]);
    crash_set_bool(crash, FACT_THUMB_SKIPPED, !condition_holds(condition, frame->registers.status));
    crash_set_bool(crash, FACT_THUMB_BREAKPOINT, has_breakpoint);
    provide_text(subject, address);
}
