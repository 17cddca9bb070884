/* The stack machine of DWARF 5, section 2.5, on values of the target's word size. */
#include "unwind/expression.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "base/limits.h"
#include "process/memory.h"

enum { MACHINE_DEPTH = 64, BRANCH_SIZE = 3 };

/* Failure is sticky, as in a cursor. */
struct machine {
    const struct expression_context *context;
    unsigned bits;
    uint64_t values[MACHINE_DEPTH];
    size_t depth;
    struct width type; /* that the last conversion gave */
    bool failed;
};

static void push(struct machine *machine, uint64_t value)
{
    if (machine->depth == MACHINE_DEPTH)
        machine->failed = true;
    else
        machine->values[machine->depth++] = value & UINT64_MAX >> (64 - machine->bits);
}

static void push_if(struct machine *machine, bool known, uint64_t value)
{
    machine->failed |= !known;
    push(machine, value);
}

static uint64_t peek(struct machine *machine, uint64_t below_top)
{
    if (below_top >= machine->depth) {
        machine->failed = true;
        return 0;
    }
    return machine->values[machine->depth - 1 - below_top];
}

static uint64_t pop(struct machine *machine)
{
    uint64_t value = peek(machine, 0);
    if (machine->depth > 0)
        machine->depth--;
    return value;
}

static bool read_register(const struct expression_context *context, uint64_t number, int *slot,
                          uint64_t *value)
{
    *slot = arch_slot(context->process->arch, number);
    return context->registers && registers_get(context->registers, *slot, value);
}

static void push_register(struct machine *machine, uint64_t number, uint64_t offset)
{
    int slot;
    uint64_t value = 0;
    bool known = read_register(machine->context, number, &slot, &value);
    push_if(machine, known, value + offset);
}

static void dereference(struct machine *machine, uint64_t width)
{
    uint64_t address = pop(machine);
    uint64_t value = 0;
    bool known = width >= 1 && width <= machine->bits / 8 &&
                 memory_uint(machine->context->process, address, (size_t)width, &value);
    push_if(machine, known, value);
}

static void ask_caller(struct machine *machine, const Dwarf_Op *op)
{
    const struct expression_context *context = machine->context;
    uint64_t value = 0;
    bool known = context->resolve && context->resolve(context->data, op, &value);
    push_if(machine, known, value);
}

/* Moves the top value down by `places`. */
static void sink(struct machine *machine, size_t places)
{
    uint64_t top = peek(machine, 0);
    peek(machine, places);
    if (machine->failed)
        return;
    uint64_t *lowest = &machine->values[machine->depth - 1 - places];
    memmove(lowest + 1, lowest, places * sizeof *lowest);
    *lowest = top;
}

/* Between integers. The context answers with the type's size, negated if it is signed. */
static void convert(struct machine *machine, const Dwarf_Op *op)
{
    uint64_t value = width_extend(machine->type, pop(machine));
    ask_caller(machine, op);
    int64_t size = sign_extend(pop(machine), machine->bits);
    machine->type = (struct width){(uint8_t)(size < 0 ? -size : size), size < 0};
    push_if(machine, machine->type.size <= machine->bits / 8, width_extend(machine->type, value));
}

static uint64_t shift_right_signed(int64_t value, uint64_t count)
{
    uint64_t sign = value < 0 ? UINT64_MAX : 0;
    return count >= 64 ? sign : (((uint64_t)value ^ sign) >> count) ^ sign;
}

static bool compute(uint8_t atom, uint64_t a, uint64_t b, unsigned bits, uint64_t *result)
{
    int64_t signed_a = sign_extend(a, bits);
    int64_t signed_b = sign_extend(b, bits);
    if (b == 0 && (atom == DW_OP_div || atom == DW_OP_mod))
        return false;
    /* clang-format off */
    switch (atom) {
    case DW_OP_and:   *result = a & b; break;
    case DW_OP_or:    *result = a | b; break;
    case DW_OP_xor:   *result = a ^ b; break;
    case DW_OP_plus:  *result = a + b; break;
    case DW_OP_minus: *result = a - b; break;
    case DW_OP_mul:   *result = a * b; break;
    case DW_OP_div:   *result = signed_b == -1 ? -a : (uint64_t)(signed_a / signed_b); break;
    case DW_OP_mod:   *result = a % b; break;
    case DW_OP_shl:   *result = b < 64 ? a << b : 0; break;
    case DW_OP_shr:   *result = b < 64 ? a >> b : 0; break;
    case DW_OP_shra:  *result = shift_right_signed(signed_a, b); break;
    case DW_OP_eq:    *result = a == b; break;
    case DW_OP_ne:    *result = a != b; break;
    case DW_OP_lt:    *result = signed_a < signed_b; break;
    case DW_OP_le:    *result = signed_a <= signed_b; break;
    case DW_OP_gt:    *result = signed_a > signed_b; break;
    case DW_OP_ge:    *result = signed_a >= signed_b; break;
    default:          return false;
    }
    /* clang-format on */
    return true;
}

static bool run_binary(struct machine *machine, const Dwarf_Op *op)
{
    if (machine->depth < 2)
        return false;
    uint64_t result;
    bool is_unsigned_word = machine->type.size == machine->bits / 8 && !machine->type.is_signed;
    if (is_unsigned_word && (peek(machine, 0) | peek(machine, 1)) >> (machine->bits - 1) &&
        (op->atom == DW_OP_div || (op->atom >= DW_OP_ge && op->atom <= DW_OP_lt)))
        return false;
    if (machine->type.is_signed && op->atom == DW_OP_mod && peek(machine, 1) >> (machine->bits - 1))
        return false;
    if (!compute(op->atom, peek(machine, 1), peek(machine, 0), machine->bits, &result))
        return false;
    machine->depth -= 2;
    push(machine, result);
    return true;
}

/* Any operation but a branch. */
static void run(struct machine *machine, const Dwarf_Op *op)
{
    const struct expression_context *context = machine->context;
    const uint8_t atom = op->atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        push(machine, (uint64_t)atom - DW_OP_lit0);
    else if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        push(machine, op->number);
    else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        push_register(machine, (uint64_t)atom - DW_OP_breg0, op->number);
    else if (atom == DW_OP_bregx)
        push_register(machine, op->number, op->number2);
    else if (atom == DW_OP_addr)
        push(machine, op->number + context->bias);
    else if (atom == DW_OP_fbreg)
        push_if(machine, context->has_frame_base, context->frame_base + op->number);
    else if (atom == DW_OP_call_frame_cfa)
        push_if(machine, context->has_cfa, context->cfa);
    else if (atom == DW_OP_dup || atom == DW_OP_over || atom == DW_OP_pick)
        push(machine, peek(machine, atom == DW_OP_pick ? op->number : atom == DW_OP_over));
    else if (atom == DW_OP_drop)
        pop(machine);
    else if (atom == DW_OP_swap || atom == DW_OP_rot)
        sink(machine, atom == DW_OP_swap ? 1 : 2);
    else if (atom == DW_OP_deref || atom == DW_OP_deref_size)
        dereference(machine, atom == DW_OP_deref ? machine->bits / 8 : op->number);
    else if (atom == DW_OP_convert || atom == DW_OP_GNU_convert)
        convert(machine, op);
    else if (atom == DW_OP_abs && sign_extend(peek(machine, 0), machine->bits) >= 0)
        return;
    else if (atom == DW_OP_neg || atom == DW_OP_abs)
        push(machine, -pop(machine));
    else if (atom == DW_OP_not)
        push(machine, ~pop(machine));
    else if (atom == DW_OP_plus_uconst)
        push(machine, pop(machine) + op->number);
    else if (atom != DW_OP_nop && atom != DW_OP_GNU_uninit && !run_binary(machine, op))
        ask_caller(machine, op);
}

/* The index of the operation that a branch goes to; `count` for the end. */
static size_t branch_target(struct machine *machine, const Dwarf_Op *ops, size_t count, size_t at)
{
    uint64_t target = ops[at].offset + BRANCH_SIZE + (uint64_t)sign_extend(ops[at].number, 16);
    /* libdw gives made-up offsets to the operations that it adds at either end of a CFI rule. */
    size_t low = ops[0].offset == UINT64_MAX ? 1 : 0;
    size_t high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ops[middle].offset < target)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < count && ops[low].offset != target && ops[low].atom != DW_OP_stack_value)
        machine->failed = true;
    return low;
}

uint64_t expression_register(const Dwarf_Op *ops, size_t count)
{
    if (count == 1 && ops->atom >= DW_OP_reg0 && ops->atom <= DW_OP_reg31)
        return (uint64_t)ops->atom - DW_OP_reg0;
    return count == 1 && ops->atom == DW_OP_regx ? ops->number : UINT64_MAX;
}

/* A location in pieces is not a single value, so nothing but a marker may follow the last one. */
static bool is_last(const Dwarf_Op *ops, size_t count, size_t at)
{
    return at + 1 == count || (at + 2 == count && ops[at + 1].atom == DW_OP_GNU_uninit);
}

bool expression_evaluate(const struct expression_context *context, const Dwarf_Op *ops,
                         size_t count, struct location *location)
{
    *location = (struct location){.kind = LOCATION_MEMORY, .slot = NO_REGISTER};
    const uint64_t number = expression_register(ops, smaller_of(count, 1));
    if (number != UINT64_MAX) {
        location->kind = LOCATION_REGISTER;
        return is_last(ops, count, 0) &&
               read_register(context, number, &location->slot, &location->value);
    }

    struct machine machine = {.context = context,
                              .bits = (unsigned)context->process->arch->word_size * 8};
    size_t at = 0;
    for (size_t steps = 0; at < count && !machine.failed; steps++) {
        const Dwarf_Op *op = &ops[at];
        if (steps == LIMIT_EXPRESSION_STEPS) {
            crash_warn(context->process->crash, "limit",
                       "a DWARF expression does not end, and is not used (LIMIT_EXPRESSION_STEPS)");
            return false;
        }
        if (op->atom == DW_OP_stack_value) {
            location->kind = LOCATION_VALUE;
            machine.failed = !is_last(ops, count, at);
            break;
        }
        if (op->atom == DW_OP_skip || op->atom == DW_OP_bra) {
            bool taken = op->atom == DW_OP_skip || pop(&machine) != 0;
            at = taken ? branch_target(&machine, ops, count, at) : at + 1;
            continue;
        }
        run(&machine, op);
        at++;
    }
    location->value = pop(&machine);
    return !machine.failed;
}
