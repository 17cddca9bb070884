#include "values/name_index.h"

#include <dwarf.h>

#include "binary/dwarf/entries.h"
#include "process/debug_info.h"
#include "values/type_store.h"

enum { DEEPEST_NAMESPACE = 32, MOST_NAMESAKES = 4096 };

struct namesake {
    struct indexed_name named;
    enum name_kind kind;
    uint64_t identity;    /* equal for the copies that many units have of one declaration */
    bool is_only_one;     /* the language allows no other of its name in the program */
    const char *spelling; /* with its scopes; NULL until asked for */
    struct namesake *next;
};

struct name_index {
    struct map names; /* without scopes, to the first namesake */
    struct map read;  /* the roots of units */
    uint64_t next_unit;
};

struct index_walk {
    struct name_index *index;
    struct arena *arena;
    struct debug_unit *unit;
    bool is_c;
};

struct name_scope {
    uint64_t hash;
    int depth;
    bool is_class, is_private;
    const void *end; /* of its entries; NULL for the end of the unit */
};

static struct name_index *index_of(struct module *module)
{
    static const struct image_key key = {.size = sizeof(struct name_index)};
    return image_work(module_image(module), &key);
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return (hash ^ value) * UINT64_C(0x100000001b3);
}

static void add_name(const struct index_walk *walk, const char *name, struct namesake added)
{
    if (!is_present(name))
        return;
    struct namesake *last = map_get_named(&walk->index->names, name);
    for (size_t count = 0; last; last = last->next) {
        if ((last->kind == added.kind && last->identity == added.identity) ||
            ++count == MOST_NAMESAKES)
            return;
        if (!last->next)
            break;
    }
    added.named.unit = walk->unit;
    struct namesake *copy = arena_copy(walk->arena, &added, sizeof added);
    if (last)
        last->next = copy;
    else
        map_put_named(&walk->index->names, name, copy, walk->arena);
}

static void add_type(const struct index_walk *walk, const struct name_scope *scope,
                     Dwarf_Die *entry, enum name_kind kind)
{
    uint64_t line = 0;
    uint64_t size = 0;
    entry_number(entry, DW_AT_decl_line, &line);
    entry_number(entry, DW_AT_byte_size, &size);
    struct namesake type = {.named.entry = *entry,
                            .kind = kind,
                            .identity = mix(mix(scope->hash, line), size),
                            .is_only_one = (!walk->is_c && !scope->is_private) ||
                                           dwarf_tag(entry) == DW_TAG_base_type};
    add_name(walk, entry_name(entry), type);
    if (dwarf_tag(entry) != DW_TAG_enumeration_type)
        return;
    type.kind = NAME_ENUMERATOR;
    FOR_EACH_CHILD(entry, child)
    {
        add_name(walk, entry_name(&child), type);
    }
}

static void add_variable(const struct index_walk *walk, const struct name_scope *scope,
                         Dwarf_Die *entry)
{
    uint64_t line = 0;
    bool has_place = dwarf_hasattr(entry, DW_AT_location);
    if (!has_place && !dwarf_hasattr(entry, DW_AT_const_value))
        return;
    entry_number(entry, DW_AT_decl_line, &line);
    add_name(walk, entry_name(entry),
             (struct namesake){
                 .named.entry = *entry,
                 .kind = NAME_VARIABLE,
                 .identity = has_place ? (uintptr_t)entry->addr : mix(scope->hash, line),
                 .is_only_one = entry_flag(entry, DW_AT_external),
             });
}

/* NOLINTBEGIN(misc-no-recursion): bounded by DEEPEST_NAMESPACE. */
static void read_scope(const struct index_walk *walk, const struct name_scope *scope,
                       Dwarf_Die *parent);

static void read_root(const struct index_walk *walk, Dwarf_Die *root, int depth)
{
    if (map_mark(&walk->index->read, (uintptr_t)root->addr, walk->arena))
        read_scope(walk, &(struct name_scope){.depth = depth}, root);
}

static void enter_scope(const struct index_walk *walk, struct name_scope scope, Dwarf_Die *entry,
                        const void *end)
{
    const char *name = entry_name(entry);
    for (const char *at = name; at && *at; at++)
        scope.hash = mix(scope.hash, (uint8_t)*at);
    scope.is_private |= !name;
    scope.is_class = dwarf_tag(entry) != DW_TAG_namespace;
    scope.depth++;
    scope.end = end;
    read_scope(walk, &scope, entry);
}

static void read_scope(const struct index_walk *walk, const struct name_scope *scope,
                       Dwarf_Die *parent)
{
    Dwarf_Die next;
    bool more = scope->depth < DEEPEST_NAMESPACE && dwarf_child(parent, &next) == 0;
    while (more && (!scope->end || next.addr < scope->end)) {
        Dwarf_Die child = next;
        int tag = dwarf_tag(&child);
        more = entry_next(&next);
        bool is_record = entry_is_record(tag);
        if (is_record && !dwarf_hasattr(&child, DW_AT_declaration))
            add_type(walk, scope, &child, NAME_RECORD);
        else if (tag == DW_TAG_enumeration_type || tag == DW_TAG_base_type ||
                 (tag == DW_TAG_typedef && !scope->is_class))
            add_type(walk, scope, &child, NAME_OTHER_TYPE);
        else if (tag == DW_TAG_variable || (tag == DW_TAG_member && scope->is_class))
            add_variable(walk, scope, &child);
        else if (tag == DW_TAG_imported_unit && entry_follow(&child, DW_AT_import, &child))
            read_root(walk, &child, scope->depth + 1);
        if (tag == DW_TAG_namespace || (is_record && !walk->is_c))
            enter_scope(walk, *scope, &child, more ? next.addr : scope->end);
    }
}
/* NOLINTEND(misc-no-recursion) */

static void read_unit(struct module *module, struct debug_unit *unit)
{
    /* What dwz has moved to a unit of its own is read with the first that imports it. */
    struct index_walk walk = {index_of(module), module_image(module)->arena, unit,
                              entry_is_c(&unit->root)};
    if (dwarf_tag(&unit->root) != DW_TAG_partial_unit)
        read_root(&walk, &unit->root, 0);
}

/* What follows the last "::" that is not inside brackets. */
static const char *without_scopes(const char *name)
{
    const char *last = name;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        if (depth == 0 && at[0] == ':' && at[1] == ':')
            last = at + 2;
    }
    return last;
}

static const char *spelling_of(struct namesake *namesake, const char *own, struct arena *arena)
{
    if (namesake->spelling)
        return namesake->spelling;
    const char *name = entry_qualified_name(&namesake->named.entry, arena);
    if (namesake->kind == NAME_ENUMERATOR && name)
        name = arena_format(arena, "%s::%s", name, own);
    return namesake->spelling = name ? name : arena_string(arena, own);
}

/* 0 if it is not the one meant. As in C++, the innermost of the function's scopes wins. */
static size_t merit_of(struct namesake *namesake, const struct name_query *query,
                       struct arena *arena)
{
    const char *spelling = spelling_of(namesake, without_scopes(query->name), arena);
    if (!string_ends_with(spelling, query->name))
        return 0;
    size_t scopes = strlen(spelling) - strlen(query->name);
    if (scopes > 0 && spelling[scopes - 1] != ':')
        return 0;
    bool is_visible =
        scopes == 0 || (query->function && strncmp(query->function, spelling, scopes) == 0);
    return (is_visible ? 2 * scopes + 4 : 2) + (namesake->named.unit == query->home);
}

enum truth name_index_find(struct module *module, const struct name_query *query,
                           struct indexed_name *found)
{
    enum { VISIBLE = 4 };
    if (!module_image(module))
        return TRUTH_FALSE;
    struct name_index *index = index_of(module);
    struct arena *arena = module_image(module)->arena;
    if (query->home)
        read_unit(module, query->home);
    struct namesake *seen = NULL;
    size_t best = 0;
    enum truth answer = TRUTH_FALSE;
    for (bool is_settled = false;;) {
        struct namesake *next =
            seen ? seen->next : map_get_named(&index->names, without_scopes(query->name));
        if (!next) {
            struct debug_unit *unit =
                is_settled || query->only_home ? NULL : debug_unit_next(module, &index->next_unit);
            if (!unit)
                return answer;
            read_unit(module, unit);
            continue;
        }
        seen = next;
        bool is_home = seen->named.unit == query->home;
        size_t merit = seen->kind == query->kind && (is_home || !query->only_home)
                           ? merit_of(seen, query, arena)
                           : 0;
        if (merit > best ||
            (merit > 0 && merit == best && seen->is_only_one && !is_settled && merit >= VISIBLE)) {
            best = merit;
            *found = seen->named;
            answer = TRUTH_TRUE;
            is_settled = is_home || (seen->is_only_one && merit >= VISIBLE);
        } else if (merit > 0 && merit == best && (is_home || !is_settled)) {
            answer = TRUTH_UNKNOWN;
        }
    }
}

void name_index_list(struct module *module, enum name_kind kind, struct string_list *names,
                     struct arena *arena)
{
    const struct map *all = module_image(module) ? &index_of(module)->names : &(struct map){0};
    for (size_t i = 0; i < all->capacity; i++) {
        const struct namesake *namesake = all->slots[i].value;
        while (namesake && namesake->kind != kind)
            namesake = namesake->next;
        if (namesake)
            string_list_add(names, all->slots[i].name, arena);
    }
}

const struct type *type_named(struct module *module, const char *name)
{
    static const enum name_kind kinds[] = {NAME_RECORD, NAME_OTHER_TYPE};
    struct indexed_name found;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (name_index_find(module, &(struct name_query){kinds[i], .name = name}, &found) ==
            TRUTH_TRUE)
            return type_at(module, &found.entry);
    }
    return NULL;
}

const struct type *type_defined(struct module *module, const struct type *type)
{
    if (!type->is_incomplete || !module)
        return type;
    struct type_details *details = type->plain->details;
    if (details->definition)
        return details->definition;
    Dwarf_Die entry = type->plain->entry;
    struct name_query query = {NAME_RECORD,
                               .name = entry_qualified_name(&entry, module->process->arena)};
    struct indexed_name found;
    if (!query.name || name_index_find(module, &query, &found) != TRUTH_TRUE ||
        !string_equal(entry_qualified_name(&found.entry, module->process->arena), query.name))
        return type;
    const struct type *definition = type_at(module, &found.entry);
    /* Another module's image may be closed before this one. */
    if (definition->store == type->store)
        details->definition = definition;
    return definition;
}
