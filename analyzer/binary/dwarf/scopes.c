/* dwarf_getscopes() walks the whole unit for each address (160 ms a core on a large C++ program),
 * and misses inlined calls after LTO. Here each unit's functions are indexed once. */
#include "binary/dwarf/scopes.h"

#include <dwarf.h>

#include "base/limits.h"
#include "binary/dwarf/entries.h"
#include "binary/range_index.h"

/* Most functions are children of the unit or of a namespace. The rest (lambdas, methods of local
 * classes, nested functions) can be anywhere, and take a walk over every entry to find. */
struct function_index {
    struct range_index outer, all; /* to an entry's offset */
    bool has_all;
    bool is_cut;
};

struct walk {
    struct debug_unit *unit;
    struct range_index *index;
    bool everywhere;
};

static void add_ranges(const struct walk *walk, Dwarf_Die *function)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;) {
        if (start >= walk->unit->lowest_code)
            range_index_add(walk->index, start, end, dwarf_dieoffset(function), walk->unit->arena);
    }
}

static bool has_code(Dwarf_Die *entry)
{
    return dwarf_hasattr(entry, DW_AT_low_pc) || dwarf_hasattr(entry, DW_AT_ranges);
}

static bool may_hold_functions(const struct walk *walk, int tag)
{
    if (tag == DW_TAG_namespace || tag == DW_TAG_module)
        return true;
    return walk->everywhere && (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
                                entry_is_record(tag) || tag == DW_TAG_enumeration_type);
}

/* `end` is where the parent's next sibling starts, so that no entry is visited twice. */
static void index_children(const struct walk *walk, Dwarf_Die *parent, const void *end, int depth)
{
    Dwarf_Die next;
    for (bool more = dwarf_child(parent, &next) == 0; more && (!end || next.addr < end);) {
        Dwarf_Die child = next;
        int tag = dwarf_tag(&child);
        next = child;
        more = entry_next(&next);
        if (tag == DW_TAG_subprogram && has_code(&child))
            add_ranges(walk, &child);
        if (!may_hold_functions(walk, tag))
            continue;
        if (depth < LIMIT_DIE_DEPTH)
            index_children(walk, &child, more ? next.addr : end, depth + 1);
        else
            walk->unit->functions->is_cut = true;
    }
}

static bool find_function(struct debug_unit *unit, uint64_t address, Dwarf_Die *function)
{
    struct function_index *index = unit->functions;
    if (!index) {
        index = unit->functions = ARENA_NEW(unit->arena, struct function_index);
        index_children(&(struct walk){unit, &index->outer, false}, &unit->root, NULL, 0);
    }
    uint64_t offset;
    if (!range_index_find(&index->outer, address, &offset)) {
        if (!index->has_all)
            index_children(&(struct walk){unit, &index->all, true}, &unit->root, NULL, 0);
        index->has_all = true;
        if (!range_index_find(&index->all, address, &offset))
            return false;
    }
    return dwarf_offdie(dwarf_cu_getdwarf(unit->root.cu), offset, function) != NULL;
}

static bool is_scope(int tag)
{
    return tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
           tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

/* Before DWARF 5, gcc writes an empty range at the very start of a unit as two zeros, which read
 * as the end of the list. The call's entry address shows when that has happened. */
static bool hides_address(Dwarf_Die *call, uint64_t address)
{
    Dwarf_Attribute attribute;
    Dwarf_Half version;
    Dwarf_Die root;
    uint8_t address_size;
    Dwarf_Addr entry;
    Dwarf_Addr base;
    Dwarf_Word list;
    if (dwarf_cu_info(call->cu, &version, NULL, &root, NULL, NULL, &address_size, NULL) != 0 ||
        version >= 5 || dwarf_formaddr(dwarf_attr(call, DW_AT_entry_pc, &attribute), &entry) != 0 ||
        dwarf_lowpc(&root, &base) != 0 || entry != base ||
        dwarf_formudata(dwarf_attr(call, DW_AT_ranges, &attribute), &list) != 0)
        return false;
    Dwarf_Addr start;
    Dwarf_Addr end;
    if (dwarf_ranges(call, 0, &base, &start, &end) != 0)
        return false;
    for (ptrdiff_t at = (ptrdiff_t)(list + 2U * address_size);
         (at = dwarf_ranges(call, at, &base, &start, &end)) > 0;) {
        if (start <= address && address < end)
            return true;
    }
    return false;
}

/* A block that has no code of its own may still hold scopes that do. */
static bool find_inner(Dwarf_Die *parent, uint64_t address, bool through_blocks, Dwarf_Die *inner)
{
    FOR_EACH_CHILD(parent, child)
    {
        if (!is_scope(dwarf_tag(&child)))
            continue;
        if (!has_code(&child)) {
            if (through_blocks && dwarf_tag(&child) == DW_TAG_lexical_block &&
                find_inner(&child, address, false, inner))
                return true;
        } else if (dwarf_haspc(&child, address) == 1 || hides_address(&child, address)) {
            *inner = child;
            return true;
        }
    }
    return false;
}

struct scopes scopes_at(struct debug_unit *unit, uint64_t address, struct arena *arena)
{
    Dwarf_Die chain[LIMIT_DIE_DEPTH];
    if (!find_function(unit, address, &chain[0]))
        return (struct scopes){.is_cut = unit->functions->is_cut};
    size_t count = 1;
    while (count < LIMIT_DIE_DEPTH && find_inner(&chain[count - 1], address, true, &chain[count]))
        count++;
    return (struct scopes){arena_copy(arena, chain, count * sizeof *chain), count,
                           count == LIMIT_DIE_DEPTH};
}

bool scope_entry_range(Dwarf_Die *function, uint64_t *start, uint64_t *end)
{
    Dwarf_Addr base;
    return dwarf_ranges(function, 0, &base, start, end) > 0;
}
