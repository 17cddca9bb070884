#include "code/origin.h"

#include "code/call.h"
#include "process/memory.h"

enum {
    MOST_STEPS = 48,
    MOST_NODES = 256,
    LOCAL_ENTRY = 8, /* bytes into a function, where POWER's calls within a module go */
};

/* Step 0 is the instruction asked about, and the others ran before it, nearest first. */
struct trace {
    const struct frame_state *frame;
    const struct function *function;
    const struct operation *steps[MOST_STEPS];
    size_t count; /* 0 when the code is not known */
    size_t nodes;
};

static const struct origin unknown = {.slot = NO_REGISTER};

/* A function's failed checks lie one after another, but none runs on into the next. So the way to
 * one is its jump, if it has only one. */
static const struct operation *jump_to_check(const struct trace *trace,
                                             const struct operation *check)
{
    const struct operation *first = trace->function->operations, *call = trace->steps[0];
    const struct operation *before = check, *jump = NULL;
    while (before > first && (--before)->kind == INSTRUCTION_NOP)
        continue;
    if (!trace->frame->is_last_call || !trace->function->is_complete ||
        before->kind != INSTRUCTION_CALL || !call->target || before->target != call->target)
        return NULL;
    for (const struct operation *other = first; other < first + trace->function->count; other++) {
        if (other->taken == check && jump)
            return NULL;
        jump = other->taken == check ? other : jump;
    }
    return jump;
}

static struct trace trace_of(const struct frame_state *frame)
{
    struct trace trace = {frame,
                          .function = frame->function ? frame->function : function_at(frame->at)};
    const struct operation *step = function_operation(trace.function, frame->at);
    if (step && step->address + frame->at.module->bias == frame->at.address)
        for (; step && trace.count < MOST_STEPS;
             step = step->from ? step->from : jump_to_check(&trace, step))
            trace.steps[trace.count++] = step;
    return trace;
}

static struct code_address address_of(const struct trace *trace, size_t step)
{
    struct code_address at = trace->frame->at;
    if (step > 0)
        at.address = trace->steps[step]->address + at.module->bias;
    return at;
}

/* The last step before `step` that wrote the register; or one past them all. */
static size_t find_writer(const struct trace *trace, size_t step, int slot)
{
    while (++step < trace->count)
        if (trace->steps[step]->written & REGISTER_BIT(slot))
            return step;
    return MOST_STEPS;
}

static struct origin *new_node(struct trace *trace, size_t step, enum origin_kind kind)
{
    struct origin *origin = ARENA_NEW(trace->frame->process->arena, struct origin);
    *origin = (struct origin){kind, NO_REGISTER, .at = address_of(trace, step).address};
    trace->nodes++;
    return origin;
}

static void set_value(const struct trace *trace, struct origin *origin, uint64_t value, bool stale)
{
    struct width word = {.size = (uint8_t)trace->frame->process->arch->word_size};
    origin->has_value = true;
    origin->value = width_extend(word, width_extend(origin->width, value));
    origin->may_be_stale = stale;
}

static const struct origin zero = {.has_value = true};

/* Works a sum or a copy out from its terms. */
static void add_up(const struct trace *trace, struct origin *sum)
{
    const struct origin *base = sum->base ? sum->base : &zero;
    const struct origin *index = sum->index ? sum->index : &zero;
    if (base->has_value && index->has_value)
        set_value(trace, sum,
                  base->value + index->value * (uint64_t)sum->scale + (uint64_t)sum->offset,
                  base->may_be_stale || index->may_be_stale);
}

/* NOLINTBEGIN(misc-no-recursion): each level is a step further back, or in the one caller. */

/* Gives a node its true value, and a term that was overwritten what remains of its sum. */
static void settle(const struct trace *trace, struct origin *origin, uint64_t value, bool stale)
{
    set_value(trace, origin, value, stale);
    if ((origin->kind != ORIGIN_SUM && origin->kind != ORIGIN_COPY) || origin->width.size)
        return;
    const struct origin *base = origin->base ? origin->base : &zero;
    const struct origin *index = origin->index ? origin->index : &zero;
    value -= (uint64_t)origin->offset;
    if (!base->has_value && index->has_value)
        settle(trace, origin->base, value - index->value * (uint64_t)origin->scale,
               stale || index->may_be_stale);
    else if (base->has_value && !index->has_value && origin->scale == 1)
        settle(trace, origin->index, value - base->value, stale || base->may_be_stale);
}

static struct origin *origin_before(struct trace *trace, size_t step, int slot);

static struct origin *extended_before(struct trace *trace, size_t step, int slot,
                                      struct width width)
{
    struct origin *whole = origin_before(trace, step, slot);
    if (!whole || !width.size)
        return whole;
    struct origin *extended = new_node(trace, step, ORIGIN_COPY);
    extended->base = whole;
    extended->width = width;
    add_up(trace, extended);
    return extended;
}

/* The factor becomes the scale. Of the two terms of a product, a constant is taken for it. */
static void multiply(struct trace *trace, size_t step, struct origin *sum, struct origin *factor)
{
    const struct origin *source = origin_source(sum->index, false);
    if (!factor->has_value || (source->kind == ORIGIN_SUM && !source->base && !source->index)) {
        struct origin *other = sum->index;
        sum->index = factor;
        factor = other;
    }
    if (factor->has_value && !factor->may_be_stale)
        sum->scale = (int64_t)((uint64_t)sum->scale * factor->value);
    else
        sum->index = new_node(trace, step, ORIGIN_UNKNOWN);
}

static struct origin *sum_before(struct trace *trace, size_t step, const struct action *action)
{
    if (action->thread_local)
        return new_node(trace, step, ORIGIN_UNKNOWN);
    struct origin *sum = new_node(trace, step, action_is_move(action) ? ORIGIN_COPY : ORIGIN_SUM);
    sum->scale = action->scale;
    sum->offset = action->offset;
    sum->base = origin_before(trace, step, action->base);
    sum->index = extended_before(trace, step, action->index, action->index_width);
    if (action->has_factor && sum->index)
        multiply(trace, step, sum,
                 extended_before(trace, step, action->factor, action->index_width));
    if (action->kind == ACTION_SET)
        sum->width = action->width;
    add_up(trace, sum);
    return sum;
}

static bool any_since(const struct trace *trace, size_t step, bool only_calls)
{
    while (step-- > 1)
        if (only_calls ? trace->steps[step]->kind == INSTRUCTION_CALL : trace->steps[step]->stores)
            return true;
    return false;
}

/* Memory is read again as it is now, unless a call has had the chance to change it. */
static struct origin *follow_action(struct trace *trace, size_t step, const struct action *action)
{
    struct origin *sum = sum_before(trace, step, action);
    if (action->kind == ACTION_SET)
        return sum;
    struct process *process = trace->frame->process;
    struct origin *load = new_node(trace, step, ORIGIN_LOAD);
    load->base = sum;
    load->width = action->width;
    uint64_t value;
    if (!sum->has_value ||
        !memory_uint(process, dump_data_address(process->dump, sum->value),
                     load->width.size ? load->width.size : process->arch->word_size, &value))
        return load;
    bool is_constant = memory_is_constant(process, sum->value);
    if (is_constant || !any_since(trace, step, true))
        set_value(trace, load, value, sum->may_be_stale || !is_constant);
    return load;
}

static const struct action *action_at_step(const struct trace *trace, size_t step, int slot,
                                           struct instruction *instruction)
{
    return !trace->steps[step]->is_conditional &&
                   code_decode_at(trace->frame->process, address_of(trace, step), instruction)
               ? instruction_action_on(instruction, slot)
               : NULL;
}

static struct origin *follow_writer(struct trace *trace, size_t step, int slot)
{
    const struct operation *writer = trace->steps[step];
    struct instruction instruction;
    const struct arch *arch = trace->frame->process->arch;
    if (writer->kind == INSTRUCTION_CALL && slot == arch->result_register) {
        struct origin *result = new_node(trace, step, ORIGIN_RESULT);
        result->callee = writer->has_target ? writer->target + trace->frame->at.module->bias : 0;
        result->base = origin_before(trace, step, arch->argument_registers[0]);
        return result;
    }
    const struct action *action = action_at_step(trace, step, slot, &instruction);
    return action ? follow_action(trace, step, action) : new_node(trace, step, ORIGIN_UNKNOWN);
}

/* The register is lost, but another still holds a copy made between `writer` and `step`. */
static bool find_copy(const struct trace *trace, size_t step, size_t writer, int slot,
                      uint64_t *value)
{
    for (int other = 0; other < REGISTER_SLOTS; other++) {
        struct instruction instruction;
        size_t made = registers_get(trace->frame->registers, other, value)
                          ? find_writer(trace, 0, other)
                          : MOST_STEPS;
        const struct action *copy =
            made > step && made < writer ? action_at_step(trace, made, other, &instruction) : NULL;
        if (copy && action_is_move(copy) && copy->base == slot && !copy->width.size)
            return true;
    }
    return false;
}

static void ask_caller(const struct trace *trace, struct origin *argument)
{
    const struct frame_state *frame = trace->frame;
    struct call call = call_of_frame(frame->process, frame->caller);
    if (!call.has_target ||
        call.target.address - frame->at.module->bias - trace->function->entry > LOCAL_ENTRY)
        return;
    const struct origin *passed = origin_at_call(frame->process, frame->caller, argument->slot);
    if (passed->has_value)
        set_value(trace, argument, passed->value, passed->may_be_stale);
}

/* The register as it was before a step ran; NULL for NO_REGISTER. */
static struct origin *origin_before(struct trace *trace, size_t step, int slot)
{
    if (slot < 0 || slot >= REGISTER_SLOTS)
        return NULL;
    size_t writer = find_writer(trace, step, slot);
    bool is_entry = writer == MOST_STEPS && trace->count > 0 &&
                    !(trace->steps[trace->count - 1]->changed & REGISTER_BIT(slot));
    struct origin *origin = writer < MOST_STEPS && trace->nodes < MOST_NODES
                                ? follow_writer(trace, writer, slot)
                                : new_node(trace, step, is_entry ? ORIGIN_ENTRY : ORIGIN_UNKNOWN);
    origin->slot = slot;
    origin->at = address_of(trace, step).address;
    origin->no_store_since = writer < MOST_STEPS && !any_since(trace, writer, false);
    uint64_t value;
    if ((find_writer(trace, 0, slot) > step &&
         registers_get(trace->frame->registers, slot, &value)) ||
        (!origin->has_value && find_copy(trace, step, writer, slot, &value)))
        settle(trace, origin, value, false);
    if (!origin->has_value && is_entry && trace->frame->caller)
        ask_caller(trace, origin);
    return origin;
}

/* A tree that was cut short might hide the second of two candidates. */
static const struct origin *finished(const struct trace *trace, const struct origin *origin)
{
    return origin && trace->nodes < MOST_NODES ? origin : &unknown;
}

const struct origin *origin_of(const struct frame_state *frame, int slot)
{
    struct trace trace = trace_of(frame);
    struct instruction branch;
    if (slot != TARGET_SLOT)
        return finished(&trace, origin_before(&trace, 0, slot));
    if (!code_decode_at(frame->process, frame->at, &branch) || branch.has_target ||
        (branch.memory_count > 0 && branch.memory[0].is_partial))
        return &unknown;
    if (branch.target_register != NO_REGISTER || branch.memory_count == 0)
        return finished(&trace, origin_before(&trace, 0, branch.target_register));
    struct action load = action_at(ACTION_LOAD, TARGET_SLOT, &branch.memory[0]);
    return finished(&trace, follow_action(&trace, 0, &load));
}

const struct origin *origin_at_call(struct process *process, const struct registers *caller,
                                    int slot)
{
    struct call call = call_of_frame(process, caller);
    struct registers kept = *caller;
    kept.known &= arch_kept_by_calls(process->arch);
    return call.is_decoded
               ? origin_of(&(struct frame_state){process, call.at, .registers = &kept}, slot)
               : &unknown;
}

/* NOLINTEND(misc-no-recursion) */

const struct origin *origin_of_address(const struct frame_state *frame,
                                       const struct memory_operand *operand)
{
    struct trace trace = trace_of(frame);
    struct action sum = action_at(ACTION_SET, NO_REGISTER, operand);
    return operand->is_partial ? &unknown : finished(&trace, sum_before(&trace, 0, &sum));
}

struct code_address origin_callee(struct process *process, const struct registers *caller)
{
    struct call call = call_of_frame(process, caller);
    if (call.kind != CALL_INDIRECT || call.has_slot)
        return call.target;
    return code_address_of(process, origin_at_call(process, caller, TARGET_SLOT)->value);
}

const struct origin *origin_source(const struct origin *origin, bool whole)
{
    while (origin->kind == ORIGIN_COPY && !(whole && origin->width.size))
        origin = origin->base;
    return origin;
}

bool origin_is_constant(const struct origin *origin)
{
    origin = origin ? origin_source(origin, false) : NULL;
    return !origin || (origin->kind == ORIGIN_SUM && origin_is_constant(origin->base) &&
                       origin_is_constant(origin->index));
}

bool origin_is_variable(const struct origin *origin)
{
    return origin && (origin_source(origin, false)->kind == ORIGIN_LOAD ||
                      origin_source(origin, true)->kind == ORIGIN_ENTRY);
}

/* Unoptimised code adds a field's offset or an index in a step of its own. */
static const struct origin *without_offsets(const struct origin *origin)
{
    while (origin && (origin->kind == ORIGIN_COPY || origin->kind == ORIGIN_SUM)) {
        bool by_index = origin->scale == 1 && origin->offset == 0 &&
                        origin_is_variable(origin->index) && !origin_is_variable(origin->base);
        origin = by_index ? origin->index : origin->base;
    }
    return origin;
}

struct load_chain origin_loads(const struct origin *origin)
{
    struct load_chain chain = {0};
    while ((origin = without_offsets(origin)) && origin->kind == ORIGIN_LOAD &&
           chain.load_count < COUNT_OF(chain.loads)) {
        const struct origin *address = origin->base;
        origin = address->base;
        uint64_t object = origin ? origin->value : 0;
        if (!address->has_value) {
            chain.array = chain.load_count == 0 ? object : 0;
            break;
        }
        const struct origin *sum = origin ? origin_source(origin, true) : &unknown;
        bool has_terms = sum->kind == ORIGIN_SUM && sum->base && sum->base->has_value;
        uint64_t array =
            has_terms ? larger_of(sum->base->value, object - sum->base->value) : object;
        chain.loads[chain.load_count++] = (struct load){address->value, object, array};
    }
    return chain;
}

/* An address that was worked out from memory is wrong if that has been written since. */
static bool was_overwritten(const struct origin *address, const uint64_t *stores, size_t count)
{
    const struct load_chain chain = origin_loads(address);
    for (size_t i = 0; address->may_be_stale && i < chain.load_count; i++)
        for (size_t j = 0; j < count; j++)
            if (stores[j] == chain.loads[i].slot)
                return true;
    return false;
}

struct accesses origin_accesses(const struct frame_state *frame)
{
    struct trace trace = trace_of(frame);
    struct accesses found = {0};
    uint64_t stores[MOST_STEPS];
    size_t step = 1, store_count = 0;
    for (; step < trace.count && trace.steps[step]->kind != INSTRUCTION_CALL; step++) {
        const struct operation *operation = trace.steps[step];
        struct instruction instruction;
        const struct memory_operand *operand = instruction.memory;
        if (!(operation->follows_pointer || operation->stores) || operation->is_conditional ||
            !code_decode_at(frame->process, address_of(&trace, step), &instruction) ||
            !instruction.memory_count || operand->is_partial)
            continue;
        const struct action sum = action_at(ACTION_SET, NO_REGISTER, operand);
        trace.nodes = 0;
        const struct origin *address = sum_before(&trace, step, &sum);
        if (!address->has_value || !address->base || was_overwritten(address, stores, store_count))
            continue;
        if (operand->writes)
            stores[store_count++] = address->value;
        if (operation->follows_pointer && found.count < COUNT_OF(found.items))
            found.items[found.count++] = (struct load){address->value, address->base->value, 0};
    }
    found.is_since_entry =
        step == trace.count && trace.steps[step - 1]->address == trace.function->entry;
    return found;
}
