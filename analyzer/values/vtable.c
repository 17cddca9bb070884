/* The Itanium C++ ABI, section 2.5: below a vtable's functions lie the address of its class's
 * type_info, and below that the offset to the top of the object. */
#include <dwarf.h>

#include "base/cursor.h"
#include "binary/dwarf/entries.h"
#include "names/demangle.h"
#include "process/memory.h"
#include "process/symtab.h"
#include "values/code_place.h"
#include "values/object.h"

enum { MOST_FUNCTIONS_TRIED = 64, DEEPEST_BASE = 32, FURTHEST_TOP = 1 << 28 };

const char *type_info_name(struct process *process, uint64_t type_info)
{
    const char *name = memory_constant_text(process, memory_field(process, type_info, 1));
    return name && *name == '*' ? name + 1 : name; /* the star marks internal linkage */
}

static const char *name_in_type_info(struct process *process, uint64_t type_info)
{
    uint64_t kind =
        memory_peek(process, memory_peek(process, type_info) - process->dump->word_size);
    const char *kind_text = type_info_name(process, kind);
    return kind_text && string_ends_with(kind_text, "_type_infoE")
               ? type_info_name(process, type_info)
               : NULL;
}

bool vtable_at(struct process *process, uint64_t address, struct vtable *vtable)
{
    size_t word = process->dump->word_size;
    struct module *module = address % word == 0 ? process_module_at(process, address - 1) : NULL;
    uint64_t top, type_info;
    if (!module || !memory_word(process, address - 2 * word, &top) ||
        !memory_word(process, address - word, &type_info))
        return false;
    *vtable = (struct vtable){NULL, sign_extend(top, 8 * (unsigned)word), module, address};
    if (vtable->offset_to_top > 0 || vtable->offset_to_top < -FURTHEST_TOP)
        return false;
    const char *mangled = type_info ? name_in_type_info(process, type_info) : NULL;
    struct symbol symbol;
    if (!mangled && symtab_at(module, address - 2 * word, &symbol) &&
        string_starts_with(symbol.name, "_ZTV"))
        mangled = arena_substring(process->arena, symbol.name + 4, strcspn(symbol.name + 4, "@."));
    vtable->class_name = is_present(mangled) ? demangle_type(mangled, process->arena) : NULL;
    return vtable->class_name != NULL;
}

/* The type of `this`, if the function at `address` is the class's own. */
static const struct type *class_of_method(const struct vtable *vtable, uint64_t address)
{
    struct code_place *place = code_place_at(vtable->module, address);
    size_t length = strlen(vtable->class_name);
    if (!place || !place->function || !string_starts_with(place->function, vtable->class_name) ||
        !string_starts_with(place->function + length, "::") ||
        strstr(place->function + length + 2, "::"))
        return NULL;
    code_place_read_source(vtable->module, place);
    if (place->scopes.count == 0 ||
        !string_equal(place->activations[place->activation_count - 1].function, place->function))
        return NULL;
    Dwarf_Die function = entry_origin(&place->scopes.entries[0]);
    FOR_EACH_CHILD(&function, child)
    {
        if (dwarf_tag(&child) == DW_TAG_formal_parameter)
            return entry_flag(&child, DW_AT_artificial)
                       ? type_target(type_of(vtable->module, &child))->plain
                       : NULL;
    }
    return NULL;
}

/* A method leads straight to the right unit, however the compiler spelt the template's arguments.
 */
const struct type *vtable_class(const struct vtable *vtable)
{
    struct process *process = vtable->module->process;
    for (size_t i = 0; i < MOST_FUNCTIONS_TRIED; i++) {
        uint64_t function = dump_code_address(
            process->dump, memory_peek(process, vtable->address + i * process->dump->word_size));
        if (function && memory_is_code(process, function) == TRUTH_FALSE)
            break;
        const struct type *type = process_module_at(process, function) == vtable->module
                                      ? class_of_method(vtable, function)
                                      : NULL;
        if (type && type->kind == KIND_STRUCT)
            return type_defined(vtable->module, type);
    }
    return type_named(vtable->module, vtable->class_name);
}

static bool has_vtable(const struct object *object)
{
    const struct type *type = object->type;
    for (int depth = 0; type && type->kind == KIND_STRUCT && depth < DEEPEST_BASE; depth++) {
        size_t count;
        const struct type_member *members =
            type_members(type_defined(object->module, type), &count);
        type = NULL;
        for (size_t i = 0; i < count; i++) {
            const struct type_member *member = &members[i];
            if (member->is_virtual || (member->name && string_starts_with(member->name, "_vptr")))
                return true;
            if (member->is_base && member->offset == 0 && (!type || type->size == 1))
                type = member->type;
        }
    }
    return false;
}

bool object_most_derived(const struct object *object, struct object *whole)
{
    struct process *process = object->process;
    struct vtable vtable;
    if (object->held || !has_vtable(object) ||
        !vtable_at(process, memory_peek(process, object->address), &vtable))
        return false;
    uint64_t top = object->address + (uint64_t)vtable.offset_to_top;
    const struct type *type =
        top == object->address || vtable_at(process, memory_peek(process, top), &vtable)
            ? vtable_class(&vtable)
            : NULL;
    if (!type || type->is_incomplete)
        return false;
    *whole = object_at(vtable.module, type, top);
    return true;
}
