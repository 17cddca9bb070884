#include "values/provenance.h"

#include "code/call.h"
#include "process/memory.h"
#include "process/symtab.h"
#include "values/pointer_name.h"

enum { MOST_STEPS = 96, LOCAL_ENTRY = 8, SMALL_VALUE = 4096 };

static const struct physical_frame *frame_of(const struct provenance *provenance)
{
    return &provenance->view.stack->frames[provenance->view.index];
}

static bool has_source(struct provenance *provenance)
{
    struct frame_view *view = &provenance->view;
    struct module *module = provenance->at.module;
    if (module_is_runtime(view->options, module))
        return false;
    view->place = code_place_with_scopes(module, provenance->at.address);
    return view->place != NULL;
}

/* DWARF knows the pieces of a function that were moved out of line. */
static const struct function *function_of(struct provenance *provenance)
{
    return function_within(provenance->at,
                           has_source(provenance) ? provenance->view.place->scopes.entries : NULL,
                           UINT64_MAX);
}

/* After a tail call, the arguments were another function's. */
static bool enter_caller(struct provenance *provenance, const struct function *function)
{
    struct frame_view *view = &provenance->view;
    struct process *process = view->process;
    const struct physical_frame *caller = frame_of(provenance) + 1;
    bool is_argument = provenance->holder.size &&
                       provenance->holder.slot == process->arch->sp_register &&
                       provenance->holder.offset >= 0;
    for (size_t i = 0; i < COUNT_OF(process->arch->argument_registers); i++)
        is_argument |= !provenance->holder.size &&
                       process->arch->argument_registers[i] == provenance->holder.slot;
    if (!is_argument || view->index + 1 >= view->stack->frame_count || caller->guessed ||
        caller->interrupted || caller->signal_frame ||
        (view->stack->elided_count && view->index + 1 == view->stack->elided_at))
        return false;
    struct call call = call_of_frame(process, &caller->registers);
    uint64_t callee = call_beyond_stub(process, origin_callee(process, &caller->registers)).address;
    if (!call.is_decoded || !module_image(call.at.module) ||
        callee - provenance->at.module->bias - function->entry > LOCAL_ENTRY)
        return false;
    if (provenance->holder.size)
        provenance->holder.offset -= arch_pushed_size(process->arch);
    view->index++;
    provenance->at = call.at;
    return true;
}

/* The registers that nothing changes between `at` and where the frame is now. */
static struct registers registers_at(const struct provenance *provenance,
                                     const struct function *function)
{
    const struct physical_frame *frame = frame_of(provenance);
    const struct arch *arch = provenance->view.process->arch;
    struct registers registers = frame->registers;
    struct code_address now = provenance->at;
    now.address = physical_frame_address(frame);
    const struct operation *then = function_operation(function, provenance->at);
    const struct operation *at = function_operation(function, now);
    uint64_t kept = frame->interrupted ? UINT64_MAX : arch_kept_by_calls(arch);
    for (size_t steps = 0; at && at != then && steps < function->count; steps++) {
        at = at->from;
        kept &= at ? ~at->written : 0;
    }
    if (at != then)
        kept = 0;
    /* A frame pointer, like the stack pointer, is set once. */
    uint64_t base, sp;
    if (registers_get(&registers, arch->frame_record.base_register, &base) &&
        registers_get(&registers, arch->sp_register, &sp) && frame->has_cfa &&
        base + 2 * arch->word_size == frame->cfa)
        kept |= REGISTER_BIT(arch->frame_record.base_register);
    registers.known &= kept | REGISTER_BIT(arch->sp_register);
    return registers;
}

static bool is_in_frame(const struct provenance *provenance, const struct registers *registers,
                        const struct action *load)
{
    const struct arch *arch = provenance->view.process->arch;
    uint64_t base, sp = registers->value[arch->sp_register];
    return load->index == NO_REGISTER && !load->thread_local &&
           (load->base == arch->sp_register ||
            (load->base == arch->frame_record.base_register &&
             registers_get(registers, load->base, &base) && frame_of(provenance)->has_cfa &&
             base >= sp && base <= frame_of(provenance)->cfa));
}

/* Gives true if it was a variable or a spill whose own story can be followed. */
static bool follow_load(struct provenance *provenance, const struct function *function,
                        const struct action *load)
{
    struct process *process = provenance->view.process;
    const struct registers registers = registers_at(provenance, function);
    const struct frame_state state = {process, provenance->at, &registers, .function = function};
    const struct memory_operand operand = {.base = load->base,
                                           .index = load->index,
                                           .index_width = load->index_width,
                                           .scale = (unsigned)load->scale,
                                           .displacement = load->offset,
                                           .thread_local = load->thread_local};
    struct origin address = *origin_of_address(&state, &operand);
    const struct origin loaded = {ORIGIN_LOAD, NO_REGISTER, .base = &address, .width = load->width};
    unsigned size = load->width.size ? load->width.size : (unsigned)process->arch->word_size;
    bool is_named = has_source(provenance);
    uint64_t stored;
    provenance->name = is_named ? pointer_name_of_load(&provenance->view, &loaded) : NULL;
    provenance->address = address.value;
    provenance->has_address =
        address.has_value && memory_uint(process, address.value, size, &stored) &&
        stored == width_extend((struct width){.size = (uint8_t)size}, provenance->value);
    provenance->has_address &= !provenance->is_inexact;
    /* An index may have changed since. */
    if (provenance->name && !provenance->has_address && strchr(provenance->name, '['))
        provenance->name = arena_format(process->arena, "%.*s[...]",
                                        (int)strcspn(provenance->name, "["), provenance->name);
    provenance->kind = PROVENANCE_MEMORY;
    if (!is_in_frame(provenance, &registers, load) ||
        (provenance->name && strpbrk(provenance->name, ".[")))
        return false;
    const struct holder slot = {load->base, load->offset, size};
    const struct definitions stored_by = definitions_of(
        process, provenance->at, function, function_operation(function, provenance->at), slot);
    /* An overrun leaves garbage more often than it leaves zero. */
    bool is_doubtful =
        stored_by.passes_stores &&
        (provenance->value > SMALL_VALUE ||
         definition_may_escape(process, provenance->at, function, slot, is_named ? 0 : INT64_MAX));
    if (!stored_by.count || is_doubtful) {
        provenance->kind = provenance->name ? PROVENANCE_MEMORY : PROVENANCE_LOST;
        provenance->has_address = false;
        return false;
    }
    provenance->holder = slot;
    return true;
}

static bool follow_action(struct provenance *provenance, const struct function *function,
                          const struct action *action)
{
    struct process *process = provenance->view.process;
    if (action->kind == ACTION_LOAD)
        return follow_load(provenance, function, action);
    bool is_store = action->kind == ACTION_STORE;
    if (is_store && action->slot == NO_REGISTER) {
        provenance->kind = provenance->value <= SMALL_VALUE ? PROVENANCE_CONSTANT : PROVENANCE_LOST;
        return false;
    }
    bool is_local = !is_store && action->base == process->arch->sp_register;
    if (is_local || action_is_constant(action)) {
        bool fits = !is_local && (uint32_t)action->offset == (uint32_t)provenance->value;
        provenance->kind = fits && !provenance->is_inexact ? PROVENANCE_CONSTANT
                           : provenance->is_inexact || provenance->value > SMALL_VALUE
                               ? PROVENANCE_LOST
                               : PROVENANCE_RULED_OUT;
        return false;
    }
    bool is_offset = provenance->is_pointer && !action->thread_local &&
                     action->base != NO_REGISTER &&
                     (action->index == NO_REGISTER || action->scale > 1);
    if (!is_store && !action_is_move(action) && !is_offset) {
        provenance->kind = PROVENANCE_COMPUTED;
        return false;
    }
    provenance->is_inexact |= !is_store && action->index != NO_REGISTER;
    provenance->value -= is_store ? 0 : (uint64_t)action->offset;
    provenance->holder = (struct holder){.slot = is_store ? action->slot : action->base};
    return true;
}

/* Without optimisation even a placement new is a call, which hands back its second argument. */
static bool follow_call(struct provenance *provenance, const struct operation *call)
{
    struct process *process = provenance->view.process;
    struct symbol symbol;
    if (provenance->holder.slot != process->arch->result_register)
        return false;
    provenance->kind = PROVENANCE_RESULT;
    if (call->has_target || call->has_slot)
        provenance->callee = operation_destination(call, provenance->at.module);
    provenance->holder.slot = process->arch->argument_registers[1];
    return provenance->holder.slot != NO_REGISTER &&
           process_symbol_at(process, provenance->callee.address, &symbol) &&
           (string_equal(symbol.name, "_ZnwmPv") || string_equal(symbol.name, "_ZnwjPv"));
}

/* Gives true if the value came from further back. */
static bool follow_definition(struct provenance *provenance, const struct function *function,
                              const struct definition *definition)
{
    provenance->holder = definition->holder;
    if (!definition->at)
        return enter_caller(provenance, function);
    provenance->at.address = definition->at->address + provenance->at.module->bias;
    if (definition->has_action)
        return follow_action(provenance, function, &definition->action);
    if (definition->at->kind == INSTRUCTION_CALL)
        return follow_call(provenance, definition->at);
    provenance->kind = provenance->is_pointer ? PROVENANCE_LOST : PROVENANCE_COMPUTED;
    return false;
}

/* Every way back is followed. Only if all that are possible end at one instruction is that known.
 */
struct tracing_back {
    struct provenance states[MOST_STEPS];
    size_t count;
    struct provenance end;
    size_t end_count;
    bool is_stepped; /* a loop adds to the value, so no way can be ruled out by it */
    bool has_ruled_out;
};

static bool is_same_place(const struct provenance *a, const struct provenance *b)
{
    return a->view.index == b->view.index && a->at.address == b->at.address;
}

static void add_end(struct tracing_back *tracing, const struct provenance *end)
{
    tracing->has_ruled_out |= end->kind == PROVENANCE_RULED_OUT;
    if (end->kind == PROVENANCE_RULED_OUT)
        return;
    bool is_same = tracing->end_count && tracing->end.kind == end->kind &&
                   (is_same_place(&tracing->end, end) ||
                    (end->name && string_equal(end->name, tracing->end.name) &&
                     end->view.index == tracing->end.view.index));
    bool has_several =
        tracing->end.has_several_places || (is_same && !is_same_place(&tracing->end, end));
    bool was_tested = tracing->end.was_tested || end->was_tested;
    tracing->end_count += !is_same;
    tracing->end = *end;
    tracing->end.was_tested = was_tested;
    tracing->end.has_several_places = has_several;
}

static void add_state(struct tracing_back *tracing, const struct provenance *state)
{
    for (const struct provenance *seen = tracing->states; seen < tracing->states + tracing->count;
         seen++) {
        if (is_same_place(seen, state) && seen->holder.slot == state->holder.slot &&
            seen->holder.offset == state->holder.offset &&
            seen->holder.size == state->holder.size) {
            tracing->is_stepped |= seen->value != state->value;
            return;
        }
    }
    if (tracing->count == MOST_STEPS)
        tracing->end_count += 2;
    else
        tracing->states[tracing->count++] = *state;
}

static void step(struct tracing_back *tracing, struct provenance state)
{
    const struct function *function = function_of(&state);
    const struct operation *use = function_operation(function, state.at);
    const struct definitions found =
        use ? definitions_of(state.view.process, state.at, function, use, state.holder)
            : (struct definitions){0};
    state.kind = PROVENANCE_LOST;
    state.name = NULL;
    state.has_address = false;
    state.was_tested |= found.passes_branch;
    if (!found.count)
        add_end(tracing, &state);
    for (size_t i = 0; i < found.count; i++) {
        struct provenance next = state;
        (follow_definition(&next, function, &found.items[i]) ? add_state : add_end)(tracing, &next);
    }
}

void provenance_follow(struct provenance *provenance)
{
    if (!module_image(provenance->at.module))
        return;
    const struct holder first = provenance->holder;
    const struct action load = {ACTION_LOAD,
                                NO_REGISTER,
                                first.slot,
                                NO_REGISTER,
                                .offset = first.offset,
                                .width = {.size = (uint8_t)first.size}};
    if (first.size && !follow_load(provenance, function_of(provenance), &load))
        return;
    struct tracing_back *tracing = ARENA_NEW(provenance->view.process->arena, struct tracing_back);
    add_state(tracing, provenance);
    for (size_t i = 0; i < tracing->count && tracing->end_count < 2; i++) {
        /* Up to the first merge, there is only one way. */
        if (i + 1 == tracing->count && !tracing->end_count &&
            tracing->states[i].view.index > provenance->view.index)
            *provenance = tracing->states[i];
        step(tracing, tracing->states[i]);
    }
    provenance->kind = PROVENANCE_LOST;
    if (tracing->end_count != 1 || tracing->end.kind == PROVENANCE_LOST ||
        (tracing->is_stepped && tracing->has_ruled_out))
        return;
    *provenance = tracing->end;
    provenance->has_address &= !tracing->is_stepped;
    provenance->was_tested |= tracing->is_stepped;
}
