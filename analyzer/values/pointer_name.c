/* Optimised code keeps a variable in the register that the instruction used, and DWARF says so.
 * Otherwise the register was filled just before, so we go down the tree of its origin until we come
 * to a variable. */
#include "values/pointer_name.h"

#include "base/cursor.h"
#include "base/escape.h"
#include "code/call.h"
#include "code/origin.h"
#include "process/memory.h"
#include "values/named_object.h"

enum { ZERO_PAGE_SIZE = 4096 };

/* A value that is a named pointer plus an offset. */
struct lead {
    struct named_pointer pointer;
    struct part part;
};

/* `amount` is the index times `scale`. It may have been scaled before, and had a member's offset
 * added. */
static void read_index(const struct origin *index, int64_t scale, uint64_t amount,
                       struct part *part)
{
    uint64_t stride = (uint64_t)scale;
    while ((index->kind == ORIGIN_SUM || index->kind == ORIGIN_COPY) &&
           !index->base != !index->index) {
        amount -= (uint64_t)index->offset * stride;
        stride *= index->index ? (uint64_t)index->scale : 1;
        index = index->base ? index->base : index->index;
    }
    part->computed = (int64_t)amount;
    part->stride = origin_is_variable(index) && stride <= INT32_MAX ? (int64_t)stride : 0;
}

/* NOLINTBEGIN(misc-no-recursion): the tree is of bounded size. */
static bool label(const struct frame_view *view, const struct origin *origin, struct lead *lead);

/* Takes `term` for the sum's pointer, and the rest for an offset. */
static bool label_term(const struct frame_view *view, const struct origin *sum,
                       const struct origin *term, const struct origin *other, struct lead *lead)
{
    bool is_difference = other && !other->has_value;
    if (!term || (is_difference && !(sum->has_value && term->has_value)) ||
        !label(view, term, lead))
        return false;
    uint64_t rest = is_difference
                        ? sum->value - term->value
                        : (other ? other->value : 0) * (uint64_t)sum->scale + (uint64_t)sum->offset;
    lead->part.offset = sign_extend((uint64_t)lead->part.offset + rest,
                                    8 * (unsigned)view->process->arch->word_size);
    if (other && lead->part.index_count++ == 0)
        read_index(other, other == sum->index ? sum->scale : 1, rest - (uint64_t)sum->offset,
                   &lead->part);
    return true;
}

/* Either term of a plain sum may be the pointer, but not both. */
static bool label_sum(const struct frame_view *view, const struct origin *sum, struct lead *lead)
{
    struct lead other;
    bool by_base = label_term(view, sum, sum->base, sum->index, lead);
    bool by_index = sum->scale == 1 && label_term(view, sum, sum->index, sum->base, &other);
    if (by_index)
        *lead = other;
    return by_base != by_index;
}

static bool label_member(const struct frame_view *view, const struct origin *address, uint64_t size,
                         struct named_pointer *pointer)
{
    struct lead holder;
    if (!label(view, address, &holder))
        return false;
    holder.part.size = size;
    pointer->function = holder.pointer.function;
    return naming_behind(&holder.pointer.object, holder.part, &pointer->object,
                         view->process->arena);
}

/* What was fetched from the address `origin->base`. */
static bool label_source(const struct frame_view *view, const struct origin *origin,
                         struct named_pointer *named)
{
    const struct origin *address = origin->base;
    uint64_t size = origin->width.size ? origin->width.size : view->process->arch->word_size;
    if (!address->has_value)
        return label_member(view, address, size, named);
    /* A register that differs from its supposed source was filled on some other path. */
    uint64_t stored;
    if (origin->no_store_since && origin->has_value && !origin->width.size &&
        memory_word(view->process, address->value, &stored) && stored != origin->value)
        return false;
    return naming_in_local(view, address->value, size, named) ||
           label_member(view, address, size, named) ||
           naming_in_global(view, address->value, size, named);
}

static bool label_fetch(const struct frame_view *view, const struct origin *origin,
                        struct named_pointer *pointer)
{
    return label_source(view, origin, pointer) && type_is_pointer(pointer->object.type);
}

/* Without optimisation, a smart pointer's operator is a real call. It is a fetch from `*this`. */
static bool opens_handle(struct process *process, uint64_t callee)
{
    struct module *module = process_module_at(process, callee);
    const struct code_place *place = module ? code_place_at(module, callee) : NULL;
    const char *name = place ? place->function : NULL;
    return name && string_starts_with(name, "std::") &&
           (string_ends_with(name, "::operator->") || string_ends_with(name, "::operator*") ||
            string_ends_with(name, "::get"));
}

static bool label(const struct frame_view *view, const struct origin *origin, struct lead *lead)
{
    *lead = (struct lead){0};
    if (origin->slot != NO_REGISTER &&
        pointer_in_register(view, origin->at, origin->slot, &lead->pointer))
        return true;
    switch (origin->width.size ? ORIGIN_UNKNOWN : origin->kind) {
    case ORIGIN_COPY:
    case ORIGIN_SUM:
        return label_sum(view, origin, lead);
    case ORIGIN_LOAD:
        return label_fetch(view, origin, &lead->pointer);
    case ORIGIN_RESULT:
        return origin->base && opens_handle(view->process, origin->callee) &&
               label_fetch(view, origin, &lead->pointer) && lead->pointer.object.is_handle;
    default:
        return false;
    }
}
/* NOLINTEND(misc-no-recursion) */

/* Where gcc can see that a pointer is null, it accesses the bare offset. */
static bool label_folded_null(const struct frame_view *view, const struct memory_operand *operand,
                              struct lead *lead)
{
    *lead = (struct lead){.part = {.offset = operand->displacement, .size = operand->size}};
    struct spelt member;
    return operand->base == NO_REGISTER && operand->index == NO_REGISTER &&
           !operand->thread_local && operand->displacement > 0 &&
           operand->displacement < ZERO_PAGE_SIZE && pointer_that_is_null(view, &lead->pointer) &&
           naming_behind(&lead->pointer.object, lead->part, &member, view->process->arena) &&
           !string_ends_with(member.text, "]");
}

/* Frames that the report gives no line for by default, the C library's, are left alone: what we
 * say must not depend on --full, nor cost the inflating of their DWARF. */
static bool has_own_source(const struct process *process, size_t physical)
{
    const struct thread *thread = crash_thread(process->crash);
    for (size_t i = 0; thread && i < thread->frame_count; i++) {
        if (thread->frames[i].physical == physical)
            return thread->frames[i].path && !thread->frames[i].extra_source;
    }
    return false;
}

static struct frame_state state_at(const struct frame_view *view, struct code_address at,
                                   const struct registers *registers)
{
    return (struct frame_state){view->process, at, registers,
                                .function =
                                    function_within(at, view->place->scopes.entries, UINT64_MAX)};
}

static bool label_access(const struct frame_view *view, const struct memory_operand *operand,
                         struct lead *lead, struct pointer_name *name)
{
    const struct registers *registers = &view->stack->frames[view->index].registers;
    struct frame_state frame =
        state_at(view, code_address_in(view->process, registers, registers->pc), registers);
    if (!label(view, origin_of_address(&frame, operand), lead) &&
        !label_folded_null(view, operand, lead))
        return false;
    struct spelt accessed;
    struct width word = {.size = (uint8_t)view->process->arch->word_size};
    lead->part.size = operand->size;
    naming_behind(&lead->pointer.object, lead->part, &accessed, view->process->arena);
    name->access = accessed.text;
    name->has_value = operand->has_address;
    name->value = width_extend(word, operand->address - (uint64_t)lead->part.offset);
    return true;
}

/* Nothing ran after the call, so only its own push separates the two frames' registers. */
static bool label_call(const struct frame_view *view, struct lead *lead, struct pointer_name *name)
{
    const struct registers *caller = &view->stack->frames[view->index].registers;
    struct registers registers = view->stack->frames[view->stack->fault_frame].registers;
    struct call call = call_of_frame(view->process, caller);
    int sp = view->process->arch->sp_register;
    if (!call.is_decoded || !registers_get(caller, sp, &registers.value[sp]))
        return false;
    struct frame_state frame = state_at(view, call.at, &registers);
    const struct origin *target = origin_of(&frame, TARGET_SLOT);
    name->has_value = true;
    name->value = target->value;
    /* Any other value means that the function called went on to the bad address by a jump. */
    return target->has_value &&
           dump_code_address(view->process->dump, target->value) == registers.pc &&
           label(view, target, lead) && lead->part.offset == 0;
}

/* The library's private members mean nothing to the reader, unless the pointer is one of them. */
static const char *without_internals(const char *access, const char *pointer, struct arena *arena)
{
    const char *internal = strstr(pointer, "._M_") ? NULL : strstr(access, "._M_");
    size_t length = internal ? (size_t)(internal - access) : strlen(access);
    return utf8_repaired(arena_substring(arena, access, length), arena);
}

const char *pointer_name_of_load(const struct frame_view *view, const struct origin *load)
{
    struct named_pointer named;
    return label_source(view, load, &named)
               ? without_internals(named.object.text, "", view->process->arena)
               : NULL;
}

bool pointer_name_find(struct process *process, const struct stack *stack,
                       const struct memory_operand *operand, struct pointer_name *name)
{
    struct frame_view view = {process, stack, .index = stack->fault_frame + (operand ? 0 : 1)};
    struct lead lead;
    struct pointer_name found = {0};
    if (view.index >= stack->frame_count || !stack->frames[stack->fault_frame].interrupted ||
        !has_own_source(process, view.index) || !frame_view_open(&view) ||
        !(operand ? label_access(&view, operand, &lead, &found)
                  : label_call(&view, &lead, &found)) ||
        !lead.pointer.function)
        return false;
    struct arena *arena = process->arena;
    found.pointer = arena_string(arena, utf8_repaired(lead.pointer.object.text, arena));
    found.access = found.access ? without_internals(found.access, found.pointer, arena) : NULL;
    found.function = arena_string(arena, lead.pointer.function);
    *name = found;
    return true;
}
