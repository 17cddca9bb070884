/* DWARF 5, chapter 5. */
#include "values/type.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "base/escape.h"
#include "binary/dwarf/entries.h"
#include "values/type_store.h"

enum { DEEPEST_TYPE = 64, MOST_DIMENSIONS = 32 };

static struct type *new_type(struct type_store *store, struct arena *arena, enum type_kind kind)
{
    struct type *type = ARENA_NEW(arena, struct type);
    *type = (struct type){kind, .plain = type, .store = store,
                          .details = ARENA_NEW(arena, struct type_details)};
    return type;
}

static void start_store(struct type_store *store, struct arena *arena, size_t word_size,
                        bool big_endian)
{
    *store = (struct type_store){arena, word_size, .big_endian = big_endian};
    store->nothing = new_type(store, arena, KIND_VOID);
}

static void start_image_store(void *work, struct image *image)
{
    start_store(work, image->arena, image->word_size, image->big_endian);
}

static struct type_store *store_of(struct module *module)
{
    static const struct image_key key = {sizeof(struct type_store), start_image_store, NULL};
    return image_work(module_image(module), &key);
}

static const char *name_of(struct type_store *store, Dwarf_Die *entry)
{
    const char *name = entry_name(entry);
    return is_present(name) ? utf8_repaired(name, store->arena) : NULL;
}

static bool read_constant(Dwarf_Die *entry, unsigned name, uint64_t *number)
{
    Dwarf_Attribute attribute;
    return dwarf_attr(entry, name, &attribute) && entry_constant(&attribute, number);
}

static void read_encoding(struct type *type)
{
    uint64_t encoding = 0;
    entry_number(&type->entry, DW_AT_encoding, &encoding);
    type->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    if (encoding == DW_ATE_boolean)
        type->kind = KIND_BOOL;
    else if (encoding == DW_ATE_float)
        type->kind = KIND_FLOAT;
    else if (encoding == DW_ATE_complex_float)
        type->kind = KIND_COMPLEX;
    else if (encoding == DW_ATE_signed_char || encoding == DW_ATE_unsigned_char ||
             encoding == DW_ATE_UTF || string_equal(type->tag, "wchar_t"))
        type->kind = KIND_CHARACTER;
    else if (encoding == DW_ATE_signed || encoding == DW_ATE_unsigned)
        type->kind = KIND_INTEGER;
}

static uint64_t element_count(Dwarf_Die *dimension)
{
    uint64_t number;
    uint64_t lowest = 0;
    if (read_constant(dimension, DW_AT_count, &number))
        return number;
    read_constant(dimension, DW_AT_lower_bound, &lowest);
    return read_constant(dimension, DW_AT_upper_bound, &number) ? number + 1 - lowest : 0;
}

static void make_array(struct type *array, const struct type *element, uint64_t count)
{
    array->kind = KIND_ARRAY;
    array->details->target = element;
    bool fits = checked_multiply(element->size, count, &array->size) && array->size <= INT64_MAX;
    array->count = fits ? count : 0;
    array->size = fits ? array->size : 0;
}

/* NOLINTBEGIN(misc-no-recursion): bounded by DEEPEST_TYPE. */
static const struct type *read_type(struct type_store *store, Dwarf_Die entry, int depth);

static const struct type *follow(struct type_store *store, Dwarf_Die *entry, int depth)
{
    Dwarf_Die target;
    return depth < DEEPEST_TYPE && entry_declared_type(entry, &target)
               ? read_type(store, target, depth + 1)
               : store->nothing;
}

static void read_array(struct type *array, int depth)
{
    struct type_store *store = array->store;
    Dwarf_Die dimensions[MOST_DIMENSIONS] = {0};
    size_t rank = 0;
    FOR_EACH_CHILD(&array->entry, child)
    {
        if (rank == MOST_DIMENSIONS)
            return;
        dimensions[rank++] = child;
    }
    const struct type *element = follow(store, &array->entry, depth);
    for (; rank > 1; rank--) {
        struct type *row = new_type(store, store->arena, KIND_ARRAY);
        row->bound = dimensions[rank - 1];
        make_array(row, element, element_count(&row->bound));
        element = row;
    }
    array->bound = dimensions[0];
    make_array(array, element, rank ? element_count(&array->bound) : 0);
}

static void read_enum(struct type *type, int depth)
{
    const struct type *underlying = follow(type->store, &type->entry, depth);
    uint64_t encoding = DW_ATE_signed;
    entry_number(&type->entry, DW_AT_encoding, &encoding);
    type->kind = KIND_ENUM;
    type->is_signed =
        type_is_integral(underlying) ? underlying->is_signed : encoding == DW_ATE_signed;
    type->size = type->size ? type->size : underlying->size;
}

static void read_alias(struct type *alias, int depth)
{
    struct type own = *alias;
    *alias = *follow(own.store, &own.entry, depth);
    alias->entry = own.entry;
    alias->details = own.details;
}

static const struct type *read_type(struct type_store *store, Dwarf_Die entry, int depth)
{
    entry_follow(&entry, DW_AT_signature, &entry);
    struct type *type = map_get(&store->types, (uintptr_t)entry.addr);
    if (type)
        return type;
    /* It is void until it has been read, which ends a cycle. */
    type = new_type(store, store->arena, KIND_VOID);
    type->entry = entry;
    map_put(&store->types, (uintptr_t)entry.addr, type, store->arena);
    int tag = dwarf_tag(&entry);
    if (entry_is_alias(tag)) {
        read_alias(type, depth);
        return type;
    }
    type->tag = name_of(store, &entry);
    if (!read_constant(&entry, DW_AT_byte_size, &type->size) || type->size > INT64_MAX)
        type->size = 0;
    bool is_reference = tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type;
    if (tag == DW_TAG_base_type) {
        read_encoding(type);
    } else if (tag == DW_TAG_pointer_type || is_reference || tag == DW_TAG_unspecified_type) {
        type->kind = is_reference ? KIND_REFERENCE : KIND_POINTER;
        type->size = store->word_size;
    } else if (entry_is_record(tag)) {
        type->kind = tag == DW_TAG_union_type ? KIND_UNION : KIND_STRUCT;
        type->is_incomplete = dwarf_hasattr(&entry, DW_AT_declaration);
    } else if (tag == DW_TAG_enumeration_type) {
        read_enum(type, depth);
    } else if (tag == DW_TAG_array_type) {
        read_array(type, depth);
    } else if (tag == DW_TAG_ptr_to_member_type) {
        bool is_method = follow(store, &entry, depth)->kind == KIND_FUNCTION;
        type->kind = KIND_MEMBER_POINTER;
        type->size = store->word_size * (is_method ? 2 : 1);
    } else if (tag == DW_TAG_subroutine_type || tag == DW_TAG_subprogram) {
        type->kind = KIND_FUNCTION;
    }
    return type;
}
/* NOLINTEND(misc-no-recursion) */

const struct type *type_store_follow(struct type_store *store, Dwarf_Die *entry)
{
    return follow(store, entry, 0);
}

const struct type *type_at(struct module *module, Dwarf_Die *entry)
{
    return read_type(store_of(module), *entry, 0);
}

const struct type *type_of(struct module *module, Dwarf_Die *entry)
{
    return follow(store_of(module), entry, 0);
}

const struct type *type_target(const struct type *type)
{
    struct type_details *details = type->plain->details;
    Dwarf_Die entry = type->plain->entry;
    if (!details->target)
        details->target = entry.addr ? follow(type->store, &entry, 0) : type->store->nothing;
    return details->target;
}

/* Before DWARF 4 an offset is an expression. A virtual base's always is: it takes the offset from
 * the vtable, as dup, deref, N, minus, deref, plus. */
static bool read_offset(Dwarf_Die *entry, struct type_member *member)
{
    enum { VIRTUAL_BASE_STEPS = 6 };
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count;
    if (!dwarf_attr(entry, DW_AT_data_member_location, &attribute) ||
        entry_constant(&attribute, &member->offset))
        return true;
    if (dwarf_getlocation(&attribute, &ops, &count) != 0)
        return false;
    member->is_virtual = count == VIRTUAL_BASE_STEPS && ops[0].atom == DW_OP_dup &&
                         ops[1].atom == DW_OP_deref && ops[3].atom == DW_OP_minus;
    if (!member->is_virtual && (count != 1 || ops->atom != DW_OP_plus_uconst))
        return false;
    const Dwarf_Op *op = &ops[member->is_virtual ? 2 : 0];
    bool is_literal = op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31;
    member->offset = is_literal ? (uint64_t)op->atom - DW_OP_lit0 : op->number;
    return true;
}

/* The older attribute counts from the most significant bit of the field's storage. */
static bool read_bits(const struct type_store *store, Dwarf_Die *entry, struct type_member *member)
{
    uint64_t size = 0;
    uint64_t bit = 0;
    read_constant(entry, DW_AT_bit_size, &size);
    if (read_constant(entry, DW_AT_bit_offset, &bit) && !store->big_endian) {
        uint64_t storage = member->type->size;
        read_constant(entry, DW_AT_byte_size, &storage);
        bit = 8 * storage - bit - size;
    }
    read_constant(entry, DW_AT_data_bit_offset, &bit);
    member->offset += (uint64_t)((int64_t)(bit - bit % 8) / 8);
    member->bit_offset = (unsigned)(bit % 8);
    member->bit_size = (unsigned)size;
    return size <= 64;
}

static struct type_member *add_member(const struct type *record, Dwarf_Die *entry)
{
    struct type_store *store = record->store;
    struct type_member member = {
        .name = name_of(store, entry),
        .type = follow(store, entry, 0),
        .is_base = dwarf_tag(entry) == DW_TAG_inheritance,
        .is_artificial = entry_flag(entry, DW_AT_artificial),
    };
    if (dwarf_hasattr(entry, DW_AT_declaration) || !read_offset(entry, &member) ||
        !read_bits(store, entry, &member) || member.offset > INT64_MAX)
        return NULL;
    struct type_member *added =
        ARENA_PUSH(store->arena, record->details->members, record->details->member_count);
    *added = member;
    return added;
}

static void add_variants(const struct type *record, Dwarf_Die *part)
{
    FOR_EACH_CHILD(part, child)
    {
        Dwarf_Die field = child;
        bool is_variant = dwarf_tag(&child) == DW_TAG_variant && dwarf_child(&child, &field) == 0;
        struct type_member *member =
            dwarf_tag(&field) == DW_TAG_member ? add_member(record, &field) : NULL;
        if (!member)
            continue;
        member->is_variant = is_variant;
        member->is_discriminant = !is_variant;
        member->has_selector = read_constant(&child, DW_AT_discr_value, &member->selector);
    }
}

static void add_argument(const struct type *record, Dwarf_Die *entry)
{
    struct type_details *details = record->details;
    if (dwarf_tag(entry) == DW_TAG_template_type_parameter)
        *ARENA_PUSH(record->store->arena, details->arguments, details->argument_count) =
            follow(record->store, entry, 0);
}

static void add_enumerator(const struct type *type, Dwarf_Die *entry)
{
    struct enumerator enumerator = {.name = name_of(type->store, entry)};
    if (!enumerator.name || !read_constant(entry, DW_AT_const_value, &enumerator.value))
        return;
    if (type->is_signed && type->size > 0 && type->size < 8)
        enumerator.value = (uint64_t)sign_extend(enumerator.value, 8 * (unsigned)type->size);
    *ARENA_PUSH(type->store->arena, type->details->enumerators, type->details->enumerator_count) =
        enumerator;
}

static const struct type_details *children_of(const struct type *type)
{
    type = type->plain;
    Dwarf_Die entry = type->entry;
    if (type->details->has_children || !entry.addr)
        return type->details;
    type->details->has_children = true;
    FOR_EACH_CHILD(&entry, child)
    {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_member || tag == DW_TAG_inheritance)
            add_member(type, &child);
        else if (tag == DW_TAG_variant_part)
            add_variants(type, &child);
        else if (tag == DW_TAG_enumerator)
            add_enumerator(type, &child);
        else if (tag == DW_TAG_GNU_template_parameter_pack)
            FOR_EACH_CHILD(&child, argument)
            {
                add_argument(type, &argument);
            }
        else
            add_argument(type, &child);
    }
    return type->details;
}

const struct type_member *type_members(const struct type *type, size_t *count)
{
    const struct type_details *details = children_of(type);
    *count = type_is_record(type) ? details->member_count : 0;
    return details->members;
}

const struct enumerator *type_enumerators(const struct type *type, size_t *count)
{
    const struct type_details *details = children_of(type);
    *count = details->enumerator_count;
    return details->enumerators;
}

const struct type *type_argument(const struct type *type, size_t index)
{
    const struct type_details *details = children_of(type);
    return index < details->argument_count ? details->arguments[index] : NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): each type is entered once. */
uint64_t type_alignment(const struct type *type)
{
    struct type_details *details = type->plain->details;
    if (details->alignment)
        return details->alignment;
    uint64_t alignment = details->alignment = 1;
    Dwarf_Die entry = type->plain->entry;
    if (type->kind == KIND_ARRAY)
        alignment = type_alignment(type_target(type));
    else if (!type_is_record(type))
        alignment = smaller_of(type->size, type->store->word_size == 4 ? 4 : 16);
    size_t count = 0;
    const struct type_member *members = type_members(type, &count);
    for (size_t i = 0; i < count && type->store->depth < DEEPEST_TYPE; i++) {
        type->store->depth++;
        alignment = larger_of(alignment, type_alignment(members[i].type));
        type->store->depth--;
    }
    if (entry.addr)
        read_constant(&entry, DW_AT_alignment, &alignment);
    return details->alignment = larger_of(alignment, 1);
}

const struct type *type_pointer_to(const struct type *type)
{
    struct type_details *details = type->details;
    if (!details->pointer) {
        struct type *pointer = new_type(type->store, type->store->arena, KIND_POINTER);
        pointer->size = type->store->word_size;
        pointer->details->target = type;
        details->pointer = pointer;
    }
    return details->pointer;
}

const struct type *type_array_of(const struct type *element, uint64_t count, struct arena *arena)
{
    struct type *array = new_type(element->store, arena, KIND_ARRAY);
    make_array(array, element, count);
    return array;
}

const struct type *type_basic(struct process *process, enum type_kind kind, uint64_t size,
                              bool is_signed, const char *name)
{
    struct type_store *store = ARENA_NEW(process->arena, struct type_store);
    start_store(store, process->arena, process->dump->word_size, process->dump->big_endian);
    struct type *type = new_type(store, process->arena, kind);
    type->size = size;
    type->is_signed = is_signed;
    type->tag = name;
    return type;
}
