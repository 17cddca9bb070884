#include "facts/register_origin.h"

#include "facts/code_reading.h"
#include "facts/function_scan.h"
#include "modules/memory.h"

/* Enough for a->b->c, from a local variable. */
enum { DEEPEST = 3 };

struct trace {
    struct process *process;
    const struct registers *registers;
    uint64_t untouched;
    struct instruction steps[LEAD_IN_LENGTH]; /* nearest first */
    size_t step_count;
};

static const struct register_origin nothing = {.entry_register = NO_REGISTER};

static struct register_origin origin_before(const struct trace *trace, size_t step, int slot,
                                            unsigned depth);

/* The first of the steps from `from` on that writes the register; or their count. */
static size_t find_writer(const struct trace *trace, size_t from, int slot)
{
    while (from < trace->step_count && !(trace->steps[from].written & REGISTER_BIT(slot)))
        from++;
    return from;
}

static bool term_before(const struct trace *trace, size_t step, int slot, unsigned depth,
                        struct term *term)
{
    struct register_origin origin = origin_before(trace, step, slot, depth);
    *term = (struct term){origin.value, origin.loaded || origin.entry_register != NO_REGISTER};
    return origin.has_value || slot == NO_REGISTER;
}

static struct register_origin follow_load(const struct trace *trace, size_t step, unsigned depth)
{
    const struct memory_operand *memory = &trace->steps[step].memory[0];
    struct register_origin origin = nothing;
    struct term base;
    struct term index;
    if (depth == DEEPEST || trace->steps[step].memory_count == 0 || memory->thread_local ||
        !term_before(trace, step + 1, memory->base, depth + 1, &base) ||
        !term_before(trace, step + 1, memory->index, depth + 1, &index))
        return nothing;
    origin.loaded = true;
    origin.object = base.value;
    origin.slot = base.value + index.value * memory->scale + (uint64_t)memory->displacement;
    origin.has_value = memory->size <= sizeof origin.value &&
                       memory_uint(trace->process, origin.slot, memory->size, &origin.value);
    return origin;
}

static struct register_origin follow_sum(const struct trace *trace, size_t step, unsigned depth)
{
    const struct sum *sum = &trace->steps[step].sum;
    struct register_origin origin = nothing;
    struct term *base = &origin.terms[0];
    struct term *rest = &origin.terms[1];
    if (depth == DEEPEST || !term_before(trace, step + 1, sum->base, depth + 1, base) ||
        !term_before(trace, step + 1, sum->index, depth + 1, rest))
        return nothing;
    rest->value = rest->value * sum->scale + (uint64_t)sum->displacement;
    rest->is_variable &= sum->scale == 1 && sum->displacement == 0;
    origin.has_value = true;
    origin.has_terms = sum->base != NO_REGISTER;
    origin.value = base->value + rest->value;
    return origin;
}

static struct register_origin follow_writer(const struct trace *trace, size_t step, int slot,
                                            unsigned depth)
{
    const struct instruction *writer = &trace->steps[step];
    struct register_origin origin = nothing;
    if (writer->has_constant) {
        origin.has_value = true;
        origin.value = writer->constant;
        return origin;
    }
    if (writer->sum.to == slot)
        return follow_sum(trace, step, depth);
    bool widens = writer->widening.to == slot;
    const struct move *move = widens ? &writer->widening : &writer->move;
    if (move->to != slot)
        return nothing;
    origin = move->from == NO_REGISTER ? follow_load(trace, step, depth)
                                       : origin_before(trace, step + 1, move->from, depth);
    if (widens) {
        origin.value = writer->widens_signed ? (uint64_t)sign_extend(origin.value, 32)
                                             : origin.value & UINT32_MAX;
        origin.entry_register = NO_REGISTER;
        origin.has_terms = false;
    }
    return origin;
}

/* The register as it was before the nearest `step` steps ran. */
static struct register_origin origin_before(const struct trace *trace, size_t step, int slot,
                                            unsigned depth)
{
    if (slot < 0 || slot >= REGISTER_SLOTS)
        return nothing;
    size_t writer = find_writer(trace, step, slot);
    struct register_origin origin = nothing;
    if (writer < trace->step_count)
        origin = follow_writer(trace, writer, slot, depth);
    else if (trace->untouched & REGISTER_BIT(slot))
        origin.entry_register = slot;

    uint64_t now;
    if (find_writer(trace, 0, slot) >= step && registers_get(trace->registers, slot, &now)) {
        origin.has_value = true;
        origin.value = now;
    }
    return origin;
}

struct register_origin register_origin_find(struct process *process, uint64_t address,
                                            const struct registers *registers, int slot)
{
    bool thumb = arch_is_thumb(process->arch, registers);
    struct function_scan scan = function_scan_at(process, address, thumb);
    struct trace trace = {.process = process, .registers = registers, .untouched = scan.untouched};
    while (trace.step_count < scan.lead_in_count) {
        struct code code = {.address = address - scan.lead_in[trace.step_count], .thumb = thumb};
        if (code_decode(process, code, &trace.steps[trace.step_count]) != TRUTH_TRUE)
            break;
        trace.step_count++;
    }
    return origin_before(&trace, 0, slot, 0);
}
