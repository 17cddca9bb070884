#include "values/object.h"

#include <math.h>

#include "base/cursor.h"
#include "process/memory.h"

/* Of the bases and anonymous members that are searched for one name. */
enum { MOST_SEARCHED = 512, DEEPEST_BASE = 32 };

struct object object_at(struct module *module, const struct type *type, uint64_t address)
{
    return (struct object){module->process, module, type, .address = address};
}

struct held_value *held_value_new(struct process *process, uint64_t size)
{
    struct held_value *held = ARENA_NEW(process->arena, struct held_value);
    held->size = (size_t)size;
    held->bytes = ARENA_ARRAY(process->arena, uint8_t, 2 * held->size + 1);
    held->known = held->bytes + held->size;
    return held;
}

struct object object_of_number(struct process *process, const struct type *type, uint64_t number)
{
    struct held_value *held = held_value_new(process, smaller_of(type->size, sizeof number));
    store_uint(held->bytes, held->size, number, process->dump->big_endian);
    memset(held->known, UINT8_MAX, held->size);
    return (struct object){process, .type = type, .held = held};
}

struct object object_optimised_out(struct module *module, const struct type *type)
{
    static const struct held_value nothing;
    return (struct object){module->process, module, type, .held = &nothing};
}

struct object object_part(const struct object *whole, uint64_t offset, const struct type *type)
{
    uint64_t address = whole->address + offset;
    if (whole->process->dump->word_size == 4)
        address &= UINT32_MAX;
    return (struct object){whole->process, whole->module, type, whole->held, .address = address};
}

/* `known` may be NULL, and then every bit must be. */
static enum object_state read_bytes(const struct object *object, uint8_t *out, uint8_t *known,
                                    size_t size)
{
    const struct held_value *held = object->held;
    if (!held) {
        const struct dump *dump = object->process->dump;
        uint64_t address = dump_data_address(dump, object->address);
        size_t count = memory_read(object->process, address, out, size);
        if (count == size)
            return OBJECT_READ;
        return string_equal(memory_region(object->process, address + count).kind, "unmapped")
                   ? OBJECT_UNMAPPED
                   : OBJECT_NOT_DUMPED;
    }
    if (held->size == 0 || object->address > held->size || size > held->size - object->address)
        return OBJECT_OPTIMISED_OUT;
    memcpy(out, held->bytes + object->address, size);
    for (size_t i = 0; i < size; i++) {
        if (known)
            known[i] = held->known[object->address + i];
        else if (held->known[object->address + i] != UINT8_MAX)
            return OBJECT_OPTIMISED_OUT;
    }
    return OBJECT_READ;
}

enum object_state object_bytes(const struct object *object, void *out, size_t size)
{
    return read_bytes(object, out, NULL, size);
}

static enum object_state read_bit_field(const struct object *object, uint64_t *number)
{
    bool big_endian = object->process->dump->big_endian;
    uint8_t bytes[sizeof *number + 1];
    uint8_t known[sizeof bytes];
    memset(known, UINT8_MAX, sizeof known);
    enum object_state state =
        read_bytes(object, bytes, known, (object->bit_offset + object->bit_size + 7) / 8);
    *number = 0;
    for (unsigned i = 0; state == OBJECT_READ && i < object->bit_size; i++) {
        unsigned at = object->bit_offset + i;
        unsigned shift = big_endian ? 7 - at % 8 : at % 8;
        if (!(known[at / 8] >> shift & 1))
            return OBJECT_OPTIMISED_OUT;
        *number |= (uint64_t)(bytes[at / 8] >> shift & 1)
                   << (big_endian ? object->bit_size - 1 - i : i);
    }
    return state;
}

enum object_state object_bits(const struct object *object, uint64_t *number)
{
    uint8_t bytes[sizeof *number] = {0};
    size_t size = (size_t)smaller_of(object->type->size, sizeof bytes);
    enum object_state state;
    if (object->bit_size) {
        state = read_bit_field(object, number);
    } else {
        state = object_bytes(object, bytes, size);
        struct cursor cursor =
            cursor_over((struct bytes){bytes, size}, object->process->dump->big_endian);
        *number = cursor_uint(&cursor, size);
    }
    unsigned bits = object->bit_size ? object->bit_size : 8 * (unsigned)size;
    if (object->type->is_signed && bits > 0)
        *number = (uint64_t)sign_extend(*number, bits);
    return state;
}

bool object_number(const struct object *object, uint64_t *number)
{
    const struct type *type = object->type;
    return (type_is_integral(type) || type_is_pointer(type)) && type->size >= 1 &&
           type->size <= sizeof *number && object_bits(object, number) == OBJECT_READ;
}

/* An IEEE 754 number's fields; a fraction keeps its highest 64 bits. */
static long double compose(uint64_t top, unsigned exponent_bits, long double fraction)
{
    uint64_t highest = (UINT64_C(1) << exponent_bits) - 1;
    int exponent = (int)(top & highest), bias = (int)(highest / 2);
    long double size = (uint64_t)exponent == highest ? (fraction > 0 ? NAN : INFINITY)
                       : exponent                    ? ldexpl(1 + fraction, exponent - bias)
                                                     : ldexpl(fraction, 1 - bias);
    return top >> exponent_bits & 1 ? -size : size;
}

static long double decode_word(uint64_t bits, size_t size)
{
    unsigned exponent_bits = size == 2 ? 5 : size == 4 ? 8 : 11;
    unsigned fraction_bits = 8 * (unsigned)size - 1 - exponent_bits;
    return compose(bits >> fraction_bits, exponent_bits,
                   ldexpl((long double)(bits << (64 - fraction_bits)), -64));
}

long double object_decode_float(const struct dump *dump, struct bytes bytes, const char *name)
{
    struct cursor cursor = cursor_over(bytes, dump->big_endian);
    uint64_t first = cursor_uint(&cursor, (size_t)smaller_of(bytes.size, 8));
    uint64_t second = cursor_uint(&cursor, (size_t)smaller_of(cursor_left(&cursor), 8));
    bool is_long_double = !name || strstr(name, "long double");
    if (bytes.size <= 8)
        return decode_word(first, larger_of(bytes.size, 2));
    if (is_long_double && dump->arch->long_double == LONG_DOUBLE_X87)
        return compose(second & UINT16_MAX, 15, ldexpl((long double)(first << 1), -64));
    if (is_long_double && dump->arch->long_double == LONG_DOUBLE_PAIR)
        return decode_word(first, 8) + decode_word(second, 8);
    uint64_t high = dump->big_endian ? first : second, low = dump->big_endian ? second : first;
    return compose(high >> 48, 15, ldexpl((long double)(high << 16 | low >> 48), -64));
}

bool object_field(const struct object *record, const struct type_member *member,
                  struct object *field)
{
    struct process *process = record->process;
    uint64_t offset = member->offset;
    uint64_t table;
    if (member->is_virtual && (record->held || !memory_word(process, record->address, &table) ||
                               !memory_word(process, table - member->offset, &offset)))
        return false;
    *field = object_part(record, offset, member->type);
    field->bit_offset = member->bit_offset;
    field->bit_size = member->bit_size;
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_BASE. */
static bool find_member(struct object record, struct bytes name, int depth, size_t *searched,
                        struct object *field)
{
    object_define(&record);
    size_t count = 0;
    const struct type_member *members = type_members(record.type, &count);
    for (size_t i = 0; i < count; i++) {
        const char *own = members[i].name;
        if (own && bytes_equal(name, (struct bytes){(const uint8_t *)own, strlen(own)}))
            return object_field(&record, &members[i], field);
    }
    for (size_t i = 0; i < count && depth < DEEPEST_BASE; i++) {
        struct object inner;
        if (!members[i].name && ++*searched <= MOST_SEARCHED &&
            object_field(&record, &members[i], &inner) &&
            find_member(inner, name, depth + 1, searched, field))
            return true;
    }
    return false;
}

bool object_member(const struct object *record, const char *path, struct object *field)
{
    struct object found = *record;
    while (*path) {
        struct bytes name = {(const uint8_t *)path, strcspn(path, ".")};
        if (!find_member(found, name, 0, &(size_t){0}, &found))
            return false;
        path += name.size + (path[name.size] == '.');
    }
    *field = found;
    return true;
}

bool object_member_number(const struct object *record, const char *path, uint64_t *number)
{
    struct object field;
    return object_member(record, path, &field) && object_number(&field, number);
}

bool object_follow(const struct object *pointer, struct object *target)
{
    if (!type_is_pointer(pointer->type))
        return false;
    struct object found = {pointer->process, pointer->module, .type = type_target(pointer->type)};
    for (size_t i = 0; pointer->held && i < pointer->held->pointer_count; i++) {
        const struct implicit_pointer *implicit = &pointer->held->pointers[i];
        if (implicit->offset == pointer->address) {
            found.held = implicit->held;
            found.address = implicit->address;
            *target = found;
            return true;
        }
    }
    if (!object_number(pointer, &found.address))
        return false;
    found.address = dump_data_address(pointer->process->dump, found.address);
    *target = found;
    return true;
}

bool object_element(const struct object *array, int64_t index, struct object *element)
{
    struct object first = object_part(array, 0, type_target(array->type));
    if (array->type->kind != KIND_ARRAY && !object_follow(array, &first))
        return false;
    object_define(&first);
    if (first.type->size == 0 && index != 0)
        return false;
    *element = object_part(&first, (uint64_t)index * first.type->size, first.type);
    return true;
}

bool object_variant(const struct object *record, struct object *variant)
{
    size_t count;
    const struct type_member *members = type_members(record->type, &count);
    const struct type_member *chosen = NULL;
    uint64_t selector = 0;
    uint64_t mask = 0;
    for (size_t i = 0; i < count; i++) {
        const struct type_member *member = &members[i];
        struct object field;
        if (member->is_discriminant) {
            if (!object_field(record, member, &field) || !object_number(&field, &selector))
                return false;
            mask = UINT64_MAX >> (64 - 8 * field.type->size);
        } else if (member->is_variant &&
                   (member->has_selector ? ((member->selector ^ selector) & mask) == 0 : !chosen)) {
            chosen = member;
        }
    }
    if (!chosen || !object_field(record, chosen, variant))
        return false;
    variant->spelling = chosen->name;
    return true;
}

void object_define(struct object *object)
{
    object->type = type_defined(object->module, object->type);
    struct module *program = object->process->executable;
    if (!object->type->is_incomplete || !program || program == object->module)
        return;
    object->type = type_defined(program, object->type);
    if (!object->type->is_incomplete)
        object->module = program;
}
