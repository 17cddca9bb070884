#include "code/origin.h"

#include "code/call.h"
#include "code/function_scan.h"
#include "process/memory.h"

/* Enough for a virtual call on a->b, from a local variable. */
enum { DEEPEST = 5 };

struct trace {
    struct process *process;
    const struct registers *registers;
    uint64_t untouched;
    struct instruction steps[LEAD_IN_LENGTH]; /* nearest first */
    size_t step_count;
    uint64_t entry;                 /* where the steps begin, if that is the function's start */
    const struct registers *caller; /* NULL unless that function was called at `call_at` */
    uint64_t call_at;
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
    bool is_variable =
        !origin.has_terms && (origin.load_count > 0 || origin.entry_register != NO_REGISTER);
    *term = (struct term){origin.value, is_variable};
    return origin.has_value || slot == NO_REGISTER;
}

static void add_loads(struct register_origin *origin, const struct register_origin *earlier)
{
    for (size_t i = 0; i < earlier->load_count && origin->load_count < LONGEST_LOAD_CHAIN; i++)
        origin->loads[origin->load_count++] = earlier->loads[i];
}

/* The operand's registers are taken as they were before the nearest `step` steps ran. */
static struct register_origin follow_load(const struct trace *trace, size_t step,
                                          const struct memory_operand *memory, unsigned depth)
{
    struct term index;
    if (depth == DEEPEST || memory->thread_local)
        return nothing;
    struct register_origin base = origin_before(trace, step, memory->base, depth + 1);
    if (!base.has_value && memory->base != NO_REGISTER)
        return nothing;
    if (!term_before(trace, step, memory->index, depth + 1, &index))
        return (struct register_origin){.array = base.value, .entry_register = NO_REGISTER};
    uint64_t slot = base.value + index.value * memory->scale + (uint64_t)memory->displacement;
    uint64_t array = base.value;
    if (base.has_terms && base.terms[0].value + base.terms[1].value == base.value)
        array = larger_of(base.terms[0].value, base.terms[1].value);
    struct register_origin origin = nothing;
    origin.loads[origin.load_count++] = (struct load){slot, base.value, array};
    add_loads(&origin, &base);
    origin.has_value = memory->size <= sizeof origin.value &&
                       memory_uint(trace->process, slot, memory->size, &origin.value);
    return origin;
}

/* What the register holds now, if none of the nearest `step` steps has written it. */
static bool value_kept(const struct trace *trace, size_t step, int slot, uint64_t *value)
{
    return find_writer(trace, 0, slot) >= step && registers_get(trace->registers, slot, value);
}

static struct register_origin follow_sum(const struct trace *trace, size_t step, unsigned depth)
{
    const struct sum *sum = &trace->steps[step].sum;
    struct register_origin origin = nothing;
    struct term *base = &origin.terms[0];
    struct term *rest = &origin.terms[1];
    if (depth == DEEPEST || !term_before(trace, step + 1, sum->index, depth + 1, rest))
        return nothing;
    rest->value = rest->value * sum->scale + (uint64_t)sum->displacement;
    rest->is_variable &= sum->scale == 1 && sum->displacement == 0;
    if (!term_before(trace, step + 1, sum->base, depth + 1, base)) {
        /* An offset that was worked out just before is what remains of the sum. */
        if (base->is_variable || find_writer(trace, step + 1, sum->base) == trace->step_count ||
            !value_kept(trace, step, sum->to, &base->value))
            return nothing;
        base->value -= rest->value;
    }
    origin.has_value = true;
    origin.has_terms = sum->base != NO_REGISTER;
    origin.value = base->value + rest->value;
    /* Unoptimised code adds a field's offset or an index in a step of its own. */
    int pointer = rest->is_variable && !base->is_variable ? sum->index : sum->base;
    struct register_origin whole = origin_before(trace, step + 1, pointer, depth + 1);
    add_loads(&origin, &whole);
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
    if (move->to != slot || (move->from == NO_REGISTER && writer->memory_count == 0))
        return nothing;
    origin = move->from == NO_REGISTER ? follow_load(trace, step + 1, &writer->memory[0], depth)
                                       : origin_before(trace, step + 1, move->from, depth);
    if (widens) {
        origin.value = writer->widens_signed ? (uint64_t)sign_extend(origin.value, 32)
                                             : origin.value & UINT32_MAX;
        origin.entry_register = NO_REGISTER;
        origin.has_terms = false;
    }
    return origin;
}

/* The register has been written since, but a copy of it that was made in time has not. */
static bool find_copy(const struct trace *trace, size_t step, int slot, uint64_t *value)
{
    size_t writer = find_writer(trace, step, slot);
    for (size_t i = step; i < writer; i++) {
        const struct move *move = &trace->steps[i].move;
        if (move->to != NO_REGISTER && move->from == slot && find_writer(trace, 0, move->to) == i &&
            registers_get(trace->registers, move->to, value))
            return true;
    }
    return false;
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
    if (value_kept(trace, step, slot, &now)) {
        origin.has_value = true;
        origin.value = now;
    } else if (!origin.has_value) {
        origin.has_value = find_copy(trace, step, slot, &origin.value);
    }
    if (!origin.has_value && writer == trace->step_count && trace->caller) {
        struct register_origin passed =
            register_origin_find(trace->process, trace->call_at, trace->caller, slot);
        origin.has_value = passed.has_value;
        origin.value = passed.value;
    }
    return origin;
}

static bool add_steps(struct trace *trace, const struct function_scan *scan, struct code end)
{
    for (size_t i = 0; i < scan->lead_in_count; i++) {
        struct code code = {.address = end.address - scan->lead_in[i], .thumb = end.thumb};
        if (trace->step_count == LEAD_IN_LENGTH ||
            code_decode(trace->process, code, &trace->steps[trace->step_count]) != TRUTH_TRUE)
            return false;
        trace->step_count++;
    }
    return true;
}

static struct trace trace_before(struct process *process, uint64_t address,
                                 const struct registers *registers)
{
    struct code end = {.address = address, .thumb = arch_is_thumb(process->arch, registers)};
    struct function_scan scan = function_scan_at(process, address, end.thumb);
    struct trace trace = {.process = process, .registers = registers, .untouched = scan.untouched};
    if (scan.leads_from_entry && scan.lead_in_count > 0)
        trace.entry = address - scan.lead_in[scan.lead_in_count - 1];
    /* Compilers move an unlikely path out of line, as they do a virtual call that they guessed at.
     */
    if (add_steps(&trace, &scan, end) && scan.entered_from != 0) {
        end.address += (uint64_t)scan.entered_from;
        scan = function_scan_at(process, end.address, end.thumb);
        add_steps(&trace, &scan, end);
    }
    return trace;
}

struct register_origin register_origin_find(struct process *process, uint64_t address,
                                            const struct registers *registers, int slot)
{
    struct trace trace = trace_before(process, address, registers);
    return origin_before(&trace, 0, slot, 0);
}

struct register_origin register_origin_with_caller(struct process *process, uint64_t address,
                                                   const struct registers *registers, int slot,
                                                   const struct registers *caller)
{
    struct trace trace = trace_before(process, address, registers);
    struct call call = call_of_frame(process, caller);
    if (trace.entry != 0 && call.has_target && call.target.address == trace.entry) {
        trace.caller = caller;
        trace.call_at = call.at.address;
    }
    return origin_before(&trace, 0, slot, 0);
}

struct register_origin register_origin_of_load(struct process *process, uint64_t address,
                                               const struct registers *registers,
                                               const struct memory_operand *memory)
{
    struct trace trace = trace_before(process, address, registers);
    return follow_load(&trace, 0, memory, 0);
}

struct code_address origin_callee(struct process *process, const struct registers *caller)
{
    struct call call = call_of_frame(process, caller);
    struct instruction instruction;
    if (call.has_target || !call.is_decoded || !code_decode_at(process, call.at, &instruction))
        return call.target;
    struct registers kept = *caller;
    kept.known &= process->arch->callee_saved | REGISTER_BIT(process->arch->sp_register);
    struct register_origin origin =
        instruction.target_register != NO_REGISTER
            ? register_origin_find(process, call.at.address, &kept, instruction.target_register)
            : register_origin_of_load(process, call.at.address, &kept, &instruction.memory[0]);
    return code_address_of(process, origin.has_value ? origin.value : 0);
}
