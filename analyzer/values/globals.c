#include "values/globals.h"

#include <dwarf.h>

#include "base/escape.h"
#include "binary/dwarf/entries.h"
#include "process/debug_info.h"
#include "process/symtab.h"
#include "values/location.h"

enum { DEEPEST_SCOPE = 32 };

/* Calls `each` for the variables under `parent` until it gives true. */
struct variable_walk {
    struct module *module;
    struct debug_unit *unit;
    bool (*each)(const struct variable_walk *walk, Dwarf_Die *variable);
    void *data;
    bool into_functions;
    const void *furthest; /* entry seen; damaged links could lead back, and around many times */
};

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_SCOPE. */
static bool walk_variables(struct variable_walk *walk, Dwarf_Die *parent, int depth)
{
    FOR_EACH_CHILD(parent, child)
    {
        if (child.addr <= walk->furthest)
            return false;
        walk->furthest = child.addr;
        int tag = dwarf_tag(&child);
        bool is_scope =
            tag == DW_TAG_namespace ||
            (walk->into_functions && (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block));
        if (tag == DW_TAG_variable
                ? walk->each(walk, &child)
                : is_scope && depth < DEEPEST_SCOPE && walk_variables(walk, &child, depth + 1))
            return true;
    }
    return false;
}

static struct object named(struct object object, Dwarf_Die *variable)
{
    const char *name = entry_name(variable);
    object.spelling = utf8_repaired(name ? name : "", object.process->arena);
    return object;
}

static struct object object_of(struct module *module, struct debug_unit *unit, Dwarf_Die *variable,
                               const struct dump_thread *thread)
{
    struct variable_location where = variable_location_of(unit, variable, 0);
    struct object object =
        location_outside_frames(module, thread, &where, type_of(module, variable));
    /* A library's variable that the program refers to has been moved into the program. */
    struct module *program = module->process->executable;
    const char *name = entry_symbol_name(variable);
    struct symbol copy;
    if (program && program != module && !object.held && !where.is_thread_local && name &&
        entry_flag(variable, DW_AT_external) && symtab_named(program, name, &copy) &&
        !copy.is_function && copy.size == object.type->size && copy.address >= program->start)
        object.address = copy.address;
    return named(object, variable);
}

enum truth global_find(struct module *module, const struct name_query *query,
                       const struct dump_thread *thread, struct object *object)
{
    struct indexed_name found;
    enum truth answer = name_index_find(module, query, &found);
    if (answer == TRUTH_TRUE)
        *object = object_of(module, found.unit, &found.entry, thread);
    return answer;
}

struct symbol_search {
    const struct symbol *symbol;
    Dwarf_Die found; /* `addr` is NULL for none */
};

/* A declaration is known by its name, and a definition by its address. */
static bool declares(const struct variable_walk *walk, Dwarf_Die *variable)
{
    struct symbol_search *search = walk->data;
    const struct symbol *symbol = search->symbol;
    const char *name = entry_symbol_name(variable);
    if (!name)
        return false;
    if (dwarf_hasattr(variable, DW_AT_location)) {
        struct object object = object_of(walk->module, walk->unit, variable, NULL);
        if (object.held || object.address != symbol->address)
            return false;
    } else if (!dwarf_hasattr(variable, DW_AT_declaration) ||
               !string_starts_with(symbol->name, name) ||
               strcspn(symbol->name, "@") != strlen(name)) {
        return false;
    }
    search->found = *variable;
    return true;
}

bool global_at(struct module *module, struct debug_unit *unit, uint64_t address,
               struct object *object)
{
    struct module *owner = process_module_at(module->process, address);
    struct symbol symbol;
    if (!owner || !symtab_at(owner, address, &symbol) || symbol.is_function)
        return false;
    static const struct image_key key = {.size = sizeof(struct map)};
    struct image *image = module_image(module);
    struct map *searches = image_work(image, &key);
    const char *question =
        arena_format(module->process->arena, "%p %s %llx", (void *)unit, symbol.name,
                     (unsigned long long)(symbol.address - owner->bias));
    Dwarf_Die *variable = map_get_named(searches, question);
    if (!variable) {
        struct symbol_search search = {.symbol = &symbol};
        struct variable_walk walk = {module, unit, declares, &search, false, unit->root.addr};
        walk_variables(&walk, &unit->root, 0);
        struct arena *arena = image->arena;
        variable = arena_copy(arena, &search.found, sizeof search.found);
        map_put_named(searches, arena_string(arena, question), variable, arena);
    }
    if (variable->addr)
        *object = named(object_at(module, type_of(module, variable), symbol.address), variable);
    return variable->addr != NULL;
}

struct global_visitor {
    void (*visit)(void *data, const struct object *global);
    void *data;
    struct map seen; /* by address: every unit that uses an inline variable defines it */
};

static bool visit_variable(const struct variable_walk *walk, Dwarf_Die *variable)
{
    struct global_visitor *visitor = walk->data;
    struct process *process = walk->module->process;
    Dwarf_Attribute attribute;
    Dwarf_Block block;
    if (!dwarf_attr(variable, DW_AT_location, &attribute) ||
        dwarf_formblock(&attribute, &block) != 0)
        return false;
    struct variable_location where = variable_location_of(walk->unit, variable, 0);
    size_t count = where.is_thread_local ? process->dump->thread_count : !where.is_fixed;
    for (size_t i = 0; i < count; i++) {
        struct object global =
            object_of(walk->module, walk->unit, variable, &process->dump->threads[i]);
        if (!global.held && map_mark(&visitor->seen, global.address, process->arena))
            visitor->visit(visitor->data, &global);
    }
    return false;
}

void globals_visit(struct module *module, void (*visit)(void *data, const struct object *global),
                   void *data)
{
    struct global_visitor visitor = {visit, .data = data};
    uint64_t offset = 0;
    for (struct debug_unit *unit;
         module_image(module) && (unit = debug_unit_next(module, &offset));) {
        struct variable_walk walk = {module, unit, visit_variable, &visitor, true, unit->root.addr};
        walk_variables(&walk, &unit->root, 0);
    }
}
