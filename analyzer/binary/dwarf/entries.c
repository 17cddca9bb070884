#include "binary/dwarf/entries.h"

#include <dwarf.h>

#include "base/escape.h"
#include "base/heap.h"
#include "base/limits.h"
#include "names/demangle.h"
#include "names/stable.h"

/* A chain of origins, specifications or typedefs that is longer than this is a cycle. */
enum { LONGEST_CHAIN = 64, DEEPEST_SCOPE = 32 };

bool entry_next(Dwarf_Die *entry)
{
    void *before = entry->addr;
    return dwarf_siblingof(entry, entry) == 0 && entry->addr > before;
}

/* libdw 0.188 looks for the target of DWARF 5's form in the wrong file, and so do those of its
 * functions that follow references by themselves. It gets the older form of the same size right. */
static bool follow(Dwarf_Attribute *reference, Dwarf_Die *target)
{
    if (reference && reference->form == DW_FORM_ref_sup4)
        reference->form = DW_FORM_GNU_ref_alt;
    Dwarf_Die found;
    errno = 0;
    if (!heap_unless_exhausted(dwarf_formref_die(reference, &found)))
        return false;
    *target = found;
    return true;
}

bool entry_follow(Dwarf_Die *entry, unsigned name, Dwarf_Die *target)
{
    Dwarf_Attribute attribute;
    return follow(dwarf_attr(entry, name, &attribute), target);
}

Dwarf_Attribute *entry_attribute(Dwarf_Die *entry, unsigned name, Dwarf_Attribute *attribute)
{
    Dwarf_Die holder = *entry;
    for (int i = 0; i < LONGEST_CHAIN; i++) {
        if (dwarf_hasattr(&holder, name))
            return dwarf_attr(&holder, name, attribute);
        unsigned link = dwarf_hasattr(&holder, DW_AT_abstract_origin) ? DW_AT_abstract_origin
                                                                      : DW_AT_specification;
        if (!dwarf_hasattr(&holder, link) || !entry_follow(&holder, link, &holder))
            break;
    }
    return NULL;
}

const char *entry_string(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(entry_attribute(entry, name, &attribute));
}

const char *entry_name(Dwarf_Die *entry)
{
    return entry_string(entry, DW_AT_name);
}

bool entry_flag(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    bool flag;
    return dwarf_formflag(entry_attribute(entry, name, &attribute), &flag) == 0 && flag;
}

bool entry_number(Dwarf_Die *entry, unsigned name, uint64_t *number)
{
    Dwarf_Attribute attribute;
    return dwarf_formudata(entry_attribute(entry, name, &attribute), number) == 0;
}

bool entry_is_alias(int tag)
{
    return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
           tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

bool entry_declared_type(Dwarf_Die *entry, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return follow(entry_attribute(entry, DW_AT_type, &attribute), type);
}

bool entry_constant(Dwarf_Attribute *attribute, uint64_t *constant)
{
    Dwarf_Sword number;
    if (attribute->form != DW_FORM_sdata && attribute->form != DW_FORM_implicit_const)
        return dwarf_formudata(attribute, constant) == 0;
    if (dwarf_formsdata(attribute, &number) != 0)
        return false;
    *constant = (uint64_t)number;
    return true;
}

Dwarf_Die entry_origin(Dwarf_Die *entry)
{
    Dwarf_Die origin = *entry;
    for (int i = 0; i < LONGEST_CHAIN && entry_follow(&origin, DW_AT_abstract_origin, &origin);)
        i++;
    return origin;
}

static const char *entry_linkage_name(Dwarf_Die *function)
{
    const char *name = entry_string(function, DW_AT_linkage_name);
    return name ? name : entry_string(function, DW_AT_MIPS_linkage_name);
}

const char *entry_symbol_name(Dwarf_Die *entry)
{
    const char *name = entry_linkage_name(entry);
    return name ? name : entry_name(entry);
}

/* The entry that sits in the function's own namespace or class. */
static Dwarf_Die declaration_of(Dwarf_Die *entry)
{
    Dwarf_Die declaration = entry_origin(entry);
    entry_follow(&declaration, DW_AT_specification, &declaration);
    return declaration;
}

/* Entries do not point to their parents, so this descends from the root. Outermost first. */
static size_t find_enclosing(Dwarf_Die *entry, Dwarf_Die scopes[DEEPEST_SCOPE])
{
    Dwarf_Die parent;
    if (!dwarf_diecu(entry, &parent, NULL, NULL))
        return 0;
    for (size_t depth = 0; depth < DEEPEST_SCOPE; depth++) {
        Dwarf_Die holder = {0};
        FOR_EACH_CHILD(&parent, child)
        {
            if (child.addr == entry->addr)
                return depth;
            if (child.addr > entry->addr)
                break;
            holder = child;
        }
        if (!holder.addr)
            break;
        parent = scopes[depth] = holder;
    }
    return 0;
}

bool entry_is_record(int tag)
{
    return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static const char *function_name(Dwarf_Die *function, int depth, struct arena *arena);

static const char *qualified_name(Dwarf_Die *function, const char *name, int depth,
                                  struct arena *arena)
{
    Dwarf_Die scopes[DEEPEST_SCOPE];
    Dwarf_Die declaration = declaration_of(function);
    bool is_call = string_starts_with(name, "operator()");
    for (size_t i = find_enclosing(&declaration, scopes); i > 0 && strlen(name) < LIMIT_NAME_SIZE;
         i--) {
        Dwarf_Die *scope = &scopes[i - 1];
        int tag = dwarf_tag(scope);
        if (tag == DW_TAG_subprogram) {
            const char *outer =
                depth < DEEPEST_SCOPE ? function_name(scope, depth + 1, arena) : NULL;
            return outer ? arena_format(arena, "%s::%s", outer, name) : name;
        }
        if (tag != DW_TAG_namespace && !entry_is_record(tag))
            continue;
        entry_follow(scope, DW_AT_signature, scope);
        const char *outer = entry_name(scope);
        if (!outer && tag == DW_TAG_namespace)
            outer = "(anonymous namespace)";
        else if (!outer || string_starts_with(outer, "<lambda"))
            outer = is_call ? "{lambda}" : "{unnamed type}";
        name = arena_format(arena, "%s::%s", outer, name);
        /* A nested class may be defined outside the one that declares it. */
        if (depth < DEEPEST_SCOPE && dwarf_hasattr(scope, DW_AT_specification))
            return qualified_name(scope, name, depth + 1, arena);
    }
    return name;
}

bool entry_is_c(Dwarf_Die *function)
{
    enum { LANGUAGE_C17 = 0x2c, LANGUAGE_C23 = 0x3e }; /* which only a recent dwarf.h has */
    Dwarf_Die declaration = entry_origin(function);
    Dwarf_Die root;
    int language = dwarf_diecu(&declaration, &root, NULL, NULL) ? dwarf_srclang(&root) : -1;
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == LANGUAGE_C17 || language == LANGUAGE_C23 ||
           language == DW_LANG_Go;
}

static const char *function_name(Dwarf_Die *function, int depth, struct arena *arena)
{
    const char *name = entry_name(function);
    /* A C function's linkage name is an internal alias, such as glibc's __GI_raise. */
    if (name && entry_is_c(function))
        return name;
    const char *linkage_name = entry_linkage_name(function);
    const char *linked = linkage_name ? demangle_symbol(linkage_name, arena) : NULL;
    if (linked && !name_is_outline(linked))
        return linked;
    const char *declared = name ? qualified_name(function, name, depth, arena) : NULL;
    return linked ? fuller_function_name(linked, declared, arena) : declared;
}

const char *entry_function_name(struct debug_unit *unit, Dwarf_Die *function)
{
    const char *name = function_name(function, 0, unit->arena);
    return is_present(name) ? utf8_repaired(name, unit->arena) : NULL;
}

const char *entry_qualified_name(Dwarf_Die *entry, struct arena *arena)
{
    const char *name = entry_name(entry);
    if (!is_present(name))
        return NULL;
    return utf8_repaired(entry_is_c(entry) ? name : qualified_name(entry, name, 0, arena), arena);
}
