/* DWARF 5, section 2.6. */
#include "values/location.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "binary/dwarf/entries.h"
#include "process/memory.h"
#include "process/thread_storage.h"
#include "unwind/signal_frame.h"
#include "unwind/step.h"

enum { DEEPEST_POINTER = 4, FLOAT_AREA_SIZE = 512 };

#define LARGEST_HELD KIB(64)

struct locating {
    struct module *module;
    const struct dump_thread *thread;
    const struct frame_view *view; /* NULL outside frames */
    int depth;                     /* of pointers that the compiler did away with */
};

static bool is_static(const Dwarf_Op *first)
{
    return first->atom == DW_OP_addr || first->atom == DW_OP_addrx ||
           first->atom == DW_OP_GNU_addr_index;
}

struct variable_location variable_location_of(const struct debug_unit *unit, Dwarf_Die *variable,
                                              uint64_t address)
{
    struct variable_location found = {.expression =
                                          expression_of(unit, variable, DW_AT_location, address)};
    struct expression *expression = &found.expression;
    Dwarf_Block block;
    if (expression->count == 0) {
        found.is_constant = !dwarf_hasattr(variable, DW_AT_location) &&
                            entry_attribute(variable, DW_AT_const_value, &expression->attribute);
        return found;
    }
    uint8_t last = expression->ops[expression->count - 1].atom;
    found.is_thread_local = last == DW_OP_form_tls_address || last == DW_OP_GNU_push_tls_address;
    found.is_fixed = !found.is_thread_local && !is_static(expression->ops) &&
                     dwarf_formblock(&expression->attribute, &block) == 0;
    return found;
}

/* A signal's frame on x86-64 points to an area that is laid out as the note is. */
static struct bytes float_area(const struct frame_view *view)
{
    struct process *process = view->process;
    const struct physical_frame *frame = &view->stack->frames[view->index];
    if (view->index == 0)
        return frame->registers.pc == view->stack->thread->registers.pc
                   ? view->stack->thread->floats
                   : (struct bytes){0};
    const struct signal_frame_layout *layout =
        frame[-1].signal_frame ? signal_frame_layout_at(process, frame[-1].registers.pc) : NULL;
    if (!layout || !layout->xsave_pointer_at || process->arch->word_size != 8)
        return (struct bytes){0};
    uint8_t *area = ARENA_ARRAY(process->arena, uint8_t, FLOAT_AREA_SIZE);
    uint64_t pointer_at = frame_sp(process->arch, frame - 1) + (uint64_t)layout->xsave_pointer_at;
    return (struct bytes){
        area, memory_read(process, memory_peek(process, pointer_at), area, FLOAT_AREA_SIZE)};
}

struct bytes location_float_register(const struct frame_view *view, uint64_t number)
{
    for (const struct float_bank *bank = view->process->arch->floats.banks; bank->prefix; bank++) {
        uint64_t index = number - bank->first;
        if (index < bank->count)
            return bytes_slice(
                float_area(view),
                bank->offset + (bank->order ? bank->order[index] : index) * bank->size, bank->size);
    }
    return (struct bytes){0};
}

/* The bits [at, at + size) of a value. */
struct piece {
    struct held_value *held;
    uint64_t at, size;
    bool big_endian;
};

static void fill_piece(const struct piece *piece, struct bytes source, uint64_t from)
{
    struct held_value *held = piece->held;
    for (uint64_t i = 0; i < piece->size && (piece->at + i) / 8 < held->size; i++) {
        uint64_t in = from + i, out = piece->at + i;
        if (in / 8 >= source.size)
            return;
        unsigned bit = source.data[in / 8] >> (piece->big_endian ? 7 - in % 8 : in % 8) & 1;
        unsigned shift = piece->big_endian ? 7 - out % 8 : out % 8;
        held->bytes[out / 8] |= (uint8_t)(bit << shift);
        held->known[out / 8] |= (uint8_t)(1U << shift);
    }
}

/* A piece of a number is its low end. */
static void fill_from_number(const struct piece *piece, uint64_t number, size_t size, uint64_t skip)
{
    uint8_t bytes[sizeof number];
    store_uint(bytes, size, number, piece->big_endian);
    if (piece->size + skip <= 8 * size)
        fill_piece(piece, (struct bytes){bytes, size},
                   piece->big_endian ? 8 * size - piece->size - skip : skip);
}

/* The x87 and POWER hold every floating-point number in one wide format. */
static void fill_from_float(const struct locating *locating, const struct piece *piece,
                            uint64_t number, uint64_t skip)
{
    const struct float_layout *floats = &locating->module->process->arch->floats;
    struct bytes bytes = location_float_register(locating->view, number);
    bool is_x87 = string_equal(floats->banks[1].prefix, "st") &&
                  number - floats->banks[1].first < floats->banks[1].count;
    if (!bytes.size || !(is_x87 ? piece->size <= 64 : floats->widens_floats && piece->size == 32)) {
        fill_piece(piece, bytes, skip);
        return;
    }
    union {
        float single;
        double wide;
        uint32_t single_bits;
        uint64_t wide_bits;
    } narrowed = {.wide =
                      (double)object_decode_float(locating->module->process->dump, bytes, NULL)};
    if (piece->size == 32)
        narrowed.single = (float)narrowed.wide;
    fill_from_number(piece, piece->size == 32 ? narrowed.single_bits : narrowed.wide_bits,
                     sizeof(double), 0);
}

static bool evaluate(const struct locating *locating, const struct expression *expression,
                     struct location *location)
{
    if (locating->view)
        return frame_view_evaluate(locating->view, expression, location);
    Dwarf_Op ops[2] = {expression->ops[0], expression->ops[expression->count > 1]};
    if (ops[0].atom != DW_OP_addr && is_static(ops) && expression->count <= COUNT_OF(ops) &&
        expression_read_indexed(expression, expression->ops, &ops[0].number))
        ops[0].atom = DW_OP_addr;
    const struct expression_context context = {locating->module->process,
                                               .bias = locating->module->bias};
    return expression_evaluate(&context, expression->count <= COUNT_OF(ops) ? ops : expression->ops,
                               expression->count, location);
}

/* NOLINTBEGIN(misc-no-recursion): bounded by DEEPEST_POINTER. */
static struct object locate(struct locating locating, const struct variable_location *where,
                            const struct type *type);

static void add_implicit_pointer(struct locating locating, const struct piece *piece,
                                 struct expression *expression)
{
    const struct code_place *place = locating.view ? locating.view->place : NULL;
    Dwarf_Die entry;
    if (!place || ++locating.depth > DEEPEST_POINTER ||
        dwarf_getlocation_die(&expression->attribute, expression->ops, &entry) != 0)
        return;
    const struct variable_location where =
        variable_location_of(place->unit, &entry, place->address);
    const struct object target = locate(locating, &where, type_of(locating.module, &entry));
    *ARENA_PUSH(locating.module->process->arena, piece->held->pointers,
                piece->held->pointer_count) = (struct implicit_pointer){
        piece->at / 8, target.held, target.address + expression->ops->number2};
}

static void read_piece(const struct locating *locating, const struct piece *piece,
                       struct expression expression, uint64_t skip)
{
    struct process *process = locating->module->process;
    uint8_t atom = expression.ops->atom;
    uint64_t number = expression_register(expression.ops, expression.count);
    Dwarf_Block block;
    struct location location;
    if (atom == DW_OP_implicit_value) {
        if (dwarf_getlocation_implicit_value(&expression.attribute, expression.ops, &block) == 0)
            fill_piece(piece, (struct bytes){block.data, (size_t)block.length}, skip);
    } else if (atom == DW_OP_implicit_pointer || atom == DW_OP_GNU_implicit_pointer) {
        add_implicit_pointer(*locating, piece, &expression);
    } else if (number != UINT64_MAX && locating->view &&
               location_float_register(locating->view, number).size) {
        fill_from_float(locating, piece, number, skip);
    } else if (!evaluate(locating, &expression, &location)) {
        return;
    } else if (location.kind != LOCATION_MEMORY) {
        fill_from_number(piece, location.value, process->arch->word_size, skip);
    } else if (skip <= 8 * LARGEST_HELD && piece->size <= 8 * LARGEST_HELD) {
        size_t size = (size_t)(skip + piece->size + 7) / 8;
        uint8_t *bytes = ARENA_ARRAY(process->arena, uint8_t, size + 1);
        fill_piece(piece, (struct bytes){bytes, memory_read(process, location.value, bytes, size)},
                   skip);
    }
}

static void read_pieces(const struct locating *locating, const struct expression *whole,
                        struct piece piece)
{
    struct expression part = {whole->attribute, whole->ops, 0};
    for (size_t i = 0; i < whole->count; i++) {
        const Dwarf_Op *op = &whole->ops[i];
        if (op->atom != DW_OP_piece && op->atom != DW_OP_bit_piece) {
            part.count++;
            continue;
        }
        piece.size = op->atom == DW_OP_piece ? 8 * op->number : op->number;
        if (part.count)
            read_piece(locating, &piece, part, op->atom == DW_OP_piece ? 0 : op->number2);
        piece.at += piece.size;
        part = (struct expression){whole->attribute, whole->ops + i + 1, 0};
    }
    if (part.count == whole->count)
        read_piece(locating, &piece, part, 0);
}

static void read_constant(Dwarf_Attribute attribute, const struct type *type,
                          const struct piece *piece)
{
    uint64_t number;
    Dwarf_Block block;
    const char *text = type->kind == KIND_ARRAY ? dwarf_formstring(&attribute) : NULL;
    if (text)
        fill_piece(piece, (struct bytes){(const uint8_t *)text, strlen(text) + 1}, 0);
    else if (dwarf_formblock(&attribute, &block) == 0)
        fill_piece(piece, (struct bytes){block.data, (size_t)block.length}, 0);
    else if (entry_constant(&attribute, &number))
        fill_from_number(piece, number, sizeof number, 0);
}

static bool find_in_memory(const struct locating *locating, const struct variable_location *where,
                           uint64_t *address)
{
    const struct expression *expression = &where->expression;
    struct location location;
    if (where->is_thread_local) {
        uint64_t block =
            expression->count == 2 ? thread_storage_of(locating->module, locating->thread) : 0;
        uint64_t offset = expression->ops->number;
        bool is_indexed =
            expression->ops->atom == DW_OP_constx || expression->ops->atom == DW_OP_GNU_const_index;
        if (is_indexed && !expression_read_indexed(expression, expression->ops, &offset))
            return false;
        *address = block + offset;
        return block != 0;
    }
    /* The linker leaves 0 for a variable that it has dropped. */
    if (!evaluate(locating, expression, &location) || location.kind != LOCATION_MEMORY ||
        (is_static(expression->ops) && location.value == locating->module->bias))
        return false;
    *address = location.value;
    return !where->is_fixed || !locating->view ||
           frame_view_has_stored(locating->view, location.value);
}

static bool is_an_address(const struct expression *expression)
{
    uint8_t last = expression->ops[expression->count - 1].atom;
    return expression_register(expression->ops, expression->count) == UINT64_MAX &&
           last != DW_OP_piece && last != DW_OP_bit_piece && last != DW_OP_stack_value &&
           last != DW_OP_implicit_value && last != DW_OP_implicit_pointer &&
           last != DW_OP_GNU_implicit_pointer && last != DW_OP_GNU_uninit;
}

static struct object locate(struct locating locating, const struct variable_location *where,
                            const struct type *type)
{
    struct object object = object_optimised_out(locating.module, type);
    if (!where->is_constant && where->expression.count == 0)
        return object;
    if (!where->is_constant && is_an_address(&where->expression)) {
        uint64_t address;
        return find_in_memory(&locating, where, &address)
                   ? object_at(locating.module, type, address)
                   : object;
    }
    struct process *process = locating.module->process;
    const struct piece whole = {
        held_value_new(process, type->size <= LARGEST_HELD ? type->size : 0), 0, 8 * type->size,
        process->dump->big_endian};
    if (where->is_constant)
        read_constant(where->expression.attribute, type, &whole);
    else
        read_pieces(&locating, &where->expression, whole);
    object.held = whole.held;
    return object;
}
/* NOLINTEND(misc-no-recursion) */

struct object location_in_frame(const struct frame_view *view,
                                const struct variable_location *where, const struct type *type)
{
    struct frame_view counted = *view;
    counted.questions = &(unsigned){0};
    return locate((struct locating){view_module(view), view->stack->thread, &counted, 0}, where,
                  type);
}

struct object location_outside_frames(struct module *module, const struct dump_thread *thread,
                                      const struct variable_location *where,
                                      const struct type *type)
{
    return locate((struct locating){module, thread, NULL, 0}, where, type);
}
