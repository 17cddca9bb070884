#include "values/code_place.h"

#include <dwarf.h>

#include "base/escape.h"
#include "base/limits.h"
#include "base/map.h"
#include "binary/dwarf/entries.h"
#include "binary/symtab/go.h"
#include "names/demangle.h"
#include "names/stable.h"
#include "process/debug_info.h"
#include "process/function_range.h"
#include "process/symtab.h"

static void name_place(struct module *module, struct code_place *place, struct arena *arena)
{
    uint64_t live = place->address + module->bias;
    struct symbol symbol;
    uint64_t end;
    if (symtab_at(module, live, &symbol)) {
        place->symbol = utf8_repaired(symbol.name, arena);
        place->function = demangle_symbol(symbol.name, arena);
        place->start = symbol.address;
        place->has_start = true;
    } else {
        place->has_start = function_range_at(module, live, &place->start, &end);
    }
    place->start = place->has_start ? place->start - module->bias : 0;
}

struct code_place *code_place_at(struct module *module, uint64_t address)
{
    struct image *image = module_image(module);
    if (!image)
        return NULL;
    static const struct image_key key = {.size = sizeof(struct map)};
    struct map *places = image_work(image, &key);
    struct code_place *place = map_get(places, address - module->bias);
    if (!place) {
        struct arena *arena = image->arena;
        place = ARENA_NEW(arena, struct code_place);
        place->address = address - module->bias;
        name_place(module, place, arena);
        map_put(places, place->address, place, arena);
    }
    return place;
}

static struct source_position call_position(struct debug_unit *unit, Dwarf_Die *call)
{
    uint64_t file, line = 0, column = 0;
    entry_number(call, DW_AT_call_line, &line);
    entry_number(call, DW_AT_call_column, &column);
    return (struct source_position){
        entry_number(call, DW_AT_call_file, &file) ? lines_file(unit, file) : NULL, (uint32_t)line,
        (uint32_t)column};
}

static const struct source_file *declared_file(struct debug_unit *unit, Dwarf_Die *function)
{
    /* A file's number means nothing outside the unit that uses it. */
    Dwarf_Attribute attribute;
    uint64_t number;
    if (!entry_attribute(function, DW_AT_decl_file, &attribute) || attribute.cu != unit->root.cu ||
        dwarf_formudata(&attribute, &number) != 0)
        return NULL;
    return lines_file(unit, number);
}

static uint32_t declared_line(struct debug_unit *unit, Dwarf_Die *function,
                              const struct source_file *file)
{
    const struct source_file *declared_in = declared_file(unit, function);
    uint64_t number;
    if (!file || !declared_in || strcmp(declared_in->path, file->path) != 0 ||
        !entry_number(function, DW_AT_decl_line, &number))
        return 0;
    return (uint32_t)number;
}

/* Identical functions may be merged into one, with a symbol for each. The lines are those of the
 * one that DWARF describes, so its name is the one to give. */
static const char *physical_name(struct module *module, const struct code_place *place,
                                 Dwarf_Die *function)
{
    if (!place->function)
        return entry_function_name(place->unit, function);
    if (name_is_outline(place->function))
        return fuller_function_name(place->function, entry_function_name(place->unit, function),
                                    place->unit->arena);
    const char *name = entry_symbol_name(function);
    struct symbol symbol;
    if (!name || (name[0] == '_' && name[1] != 'Z') || string_starts_with(place->symbol, name) ||
        !symtab_alias(module, place->start + module->bias, name, &symbol))
        return place->function;
    return demangle_symbol(symbol.name, place->unit->arena);
}

/* Go's own table of lines outlives its DWARF. */
static void read_symtab_lines(struct module *module, struct code_place *place)
{
    struct image *image = module_image(module);
    struct arena *arena = image->arena;
    struct go_position positions[LIMIT_DIE_DEPTH];
    size_t count = go_positions_at(image, place->address, positions, COUNT_OF(positions));
    for (size_t i = 0; i < count; i++) {
        struct source_file *file = ARENA_NEW(arena, struct source_file);
        file->path = utf8_repaired(positions[i].path, arena);
        *ARENA_PUSH(arena, place->activations, place->activation_count) = (struct activation){
            .function =
                i + 1 < count ? demangle_symbol(positions[i].function, arena) : place->function,
            .position = {.file = file, .line = positions[i].line}};
    }
}

void code_place_read_source(struct module *module, struct code_place *place)
{
    if (place->has_source)
        return;
    place->has_source = true;
    struct debug_unit *unit = place->unit = debug_unit_at(module, place->address);
    if (!unit) {
        read_symtab_lines(module, place);
        return;
    }
    place->scopes = scopes_at(unit, place->address, unit->arena);
    place->activations = ARENA_ARRAY(unit->arena, struct activation, place->scopes.count + 1);
    struct source_position position = lines_position(unit, place->address);
    for (size_t i = place->scopes.count; i > 0; i--) {
        Dwarf_Die *entry = &place->scopes.entries[i - 1];
        if (i > 1 && dwarf_tag(entry) != DW_TAG_inlined_subroutine)
            continue;
        /* Code merged from several lines has line 0, and whatever file the row before it had. */
        if (position.line == 0)
            position = (struct source_position){.file = declared_file(unit, entry)};
        place->activations[place->activation_count++] = (struct activation){
            .entry = entry,
            .function =
                i > 1 ? entry_function_name(unit, entry) : physical_name(module, place, entry),
            .position = position,
            .function_line = declared_line(unit, entry, position.file),
            .never_returns = entry_flag(entry, DW_AT_noreturn),
        };
        if (i > 1)
            position = call_position(unit, entry);
    }
    if (place->activation_count == 0)
        place->activations[place->activation_count++] =
            (struct activation){.function = place->function, .position = position};
}

struct code_place *code_place_with_scopes(struct module *module, uint64_t address)
{
    struct code_place *place = code_place_at(module, address);
    if (place)
        code_place_read_source(module, place);
    return place && place->scopes.count > 0 ? place : NULL;
}
