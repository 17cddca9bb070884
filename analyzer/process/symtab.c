#include "process/symtab.h"

#include <elf.h>

#include "arch/linkage.h"
#include "base/map.h"
#include "binary/fde.h"
#include "binary/symtab/go.h"
#include "binary/symtab/plt.h"
#include "binary/symtab/table.h"
#include "process/debug_file.h"

/* The full table is looked for only when it is needed, since that may mean a search on disk. */
struct symtab {
    struct image *image;
    struct symbol_table exported;
    struct symbol_table full;
    bool full_sought;
    struct map exported_names, full_names; /* to struct named */
};

struct named {
    bool found;
    struct table_symbol entry;
};

struct candidate {
    const struct symbol_table *table; /* NULL while there is none */
    struct table_symbol symbol;
};

struct candidates {
    struct candidate sized, unsized;
};

static void describe_addresses(struct module *module, struct image *image,
                               struct symbol_table *table)
{
    if (module->is_jit && image_is_relocatable(image))
        table->placed = image_sections(image, &table->placed_count);
    table->descriptors = image_section(image, ".opd");
    table->mode_bits = ~dump_code_address(module->process->dump, 1) & 1;
}

static struct symtab *symtab_of(struct module *module)
{
    struct image *image = module_image(module);
    if (!image)
        return NULL;
    static const struct image_key key = {.size = sizeof(struct symtab)};
    struct symtab *symtab = image_work(image, &key);
    if (!symtab->image) {
        symtab->image = image;
        symbol_table_dynamic(image, module->bias, &symtab->exported);
        describe_addresses(module, image, &symtab->exported);
    }
    return symtab;
}

static struct symbol_table *full_table(struct module *module, struct symtab *symtab)
{
    if (!symtab->full_sought) {
        symtab->full_sought = true;
        struct image *holder = debug_symbols_image(module);
        if (holder)
            symbol_table_static(holder, &symtab->full);
        describe_addresses(module, symtab->image, &symtab->full);
    }
    return &symtab->full;
}

static struct symbol symbol_of(const struct symbol_table *table, const struct table_symbol *entry)
{
    return (struct symbol){
        .name = symbol_table_name(table, entry),
        .address = entry->address,
        .size = entry->size,
        .is_function = entry->type == STT_FUNC || entry->type == STT_GNU_IFUNC,
    };
}

/* Mapping symbols ($a, $t, $d, $x) and the assembler's and annobin's labels name nothing. */
static bool is_marker(const char *name)
{
    return name[0] == '\0' || (name[0] == '$' && name[1] && strchr("adtx", name[1])) ||
           string_starts_with(name, ".L") || string_starts_with(name, ".annobin");
}

/* Lower for the alias that a programmer would have written: free, not __libc_free or cfree. */
static uint64_t obscurity(const struct candidate *candidate)
{
    const struct table_symbol *symbol = &candidate->symbol;
    const char *name = symbol_table_name(candidate->table, symbol);
    uint64_t rank = symbol->type == STT_NOTYPE;
    rank = rank << 2 | smaller_of(strspn(name, "_"), 2);
    rank = rank << 1 | (symbol->binding == STB_LOCAL);
    rank = rank << 1 | symbol_table_is_obsolete(candidate->table, symbol);
    rank = rank << 1 | (symbol->binding == STB_WEAK);
    return rank << 32 | (uint32_t)strcspn(name, "@");
}

static bool is_better(const struct candidate *a, const struct candidate *b)
{
    if (a->symbol.address != b->symbol.address)
        return a->symbol.address > b->symbol.address;
    if (obscurity(a) != obscurity(b))
        return obscurity(a) < obscurity(b);
    return strcmp(symbol_table_name(a->table, &a->symbol),
                  symbol_table_name(b->table, &b->symbol)) < 0;
}

static void consider(void *data, const struct symbol_table *table,
                     const struct table_symbol *symbol)
{
    struct candidates *candidates = data;
    struct candidate *best = symbol->size > 0 ? &candidates->sized : &candidates->unsized;
    struct candidate candidate = {table, *symbol};
    if ((!best->table || is_better(&candidate, best)) &&
        !is_marker(symbol_table_name(table, symbol)))
        *best = candidate;
}

/* An unsized symbol reaches only as far as nothing else is known to begin. */
static bool unsized_covers(struct module *module, struct symtab *symtab,
                           const struct table_symbol *symbol, uint64_t address)
{
    const struct section *section = image_section_at(symtab->image, address);
    if (!section || section != image_section_at(symtab->image, symbol->address))
        return false;
    if (!(section->flags & SHF_EXECINSTR))
        return symbol->address == address && symbol->type == STT_OBJECT;
    if (symbol->address == address)
        return true;
    const struct fde last = fde_before(symtab->image, address);
    if (last.start > symbol->address)
        return false;
    struct code code = {symbol->address, .bytes = image_bytes_at(symtab->image, symbol->address)};
    if (symbol->address < last.end ? address >= last.end
                                   : unsized_ends_before(module->process->arch, code, address))
        return false;
    return !symbol_table_has_sized_in(&symtab->full, symbol->address, address) &&
           !symbol_table_has_sized_in(&symtab->exported, symbol->address, address);
}

bool symtab_at(struct module *module, uint64_t address, struct symbol *symbol)
{
    struct symtab *symtab = symtab_of(module);
    if (!symtab)
        return false;
    address -= module->bias;
    struct arena *arena = symtab->image->arena;
    struct candidates found = {0};
    symbol_table_visit(full_table(module, symtab), address, arena, consider, &found);
    /* MiniDebugInfo leaves out whatever is exported. */
    if (!found.sized.table)
        symbol_table_visit(&symtab->exported, address, arena, consider, &found);

    struct go_function go;
    struct plt_stub stub;
    if (found.sized.table) {
        *symbol = symbol_of(found.sized.table, &found.sized.symbol);
    } else if (go_function_at(symtab->image, address, &go)) {
        *symbol = (struct symbol){
            .name = go.name, .address = go.start, .size = go.size, .is_function = true};
    } else if (plt_stub_at(symtab->image, module->process->arch, &symtab->exported, address,
                           &stub)) {
        *symbol =
            (struct symbol){stub.name, stub.address, stub.size, true, stub.slot + module->bias};
    } else {
        if (!found.unsized.table || !unsized_covers(module, symtab, &found.unsized.symbol, address))
            return false;
        *symbol = symbol_of(found.unsized.table, &found.unsized.symbol);
        symbol->is_function = found.unsized.symbol.type != STT_OBJECT;
    }
    symbol->address += module->bias;
    return true;
}

bool process_symbol_at(struct process *process, uint64_t address, struct symbol *symbol)
{
    return symtab_at(process_module_at(process, address), address, symbol);
}

const char *symtab_slot_name(struct module *module, uint64_t slot)
{
    struct symtab *symtab = symtab_of(module);
    return symtab ? plt_slot_name(symtab->image, &symtab->exported, slot - module->bias) : NULL;
}

bool symtab_is_in_plt(struct module *module, uint64_t address)
{
    struct image *image = module_image(module);
    return image && plt_section_at(image, address - module->bias);
}

struct alias_search {
    const char *name;
    uint64_t address;
    struct candidate found;
};

static void match_alias(void *data, const struct symbol_table *table,
                        const struct table_symbol *symbol)
{
    struct alias_search *search = data;
    if (symbol->address == search->address &&
        strcmp(symbol_table_name(table, symbol), search->name) == 0)
        search->found = (struct candidate){table, *symbol};
}

bool symtab_alias(struct module *module, uint64_t address, const char *name, struct symbol *symbol)
{
    struct symtab *symtab = symtab_of(module);
    struct alias_search search = {.name = name, .address = address - module->bias};
    if (symtab)
        symbol_table_visit(full_table(module, symtab), search.address, symtab->image->arena,
                           match_alias, &search);
    if (!search.found.table)
        return false;
    *symbol = symbol_of(search.found.table, &search.found.symbol);
    symbol->address = address;
    return true;
}

static bool find_named(struct module *module, const struct symbol_table *table, struct map *known,
                       const char *name, struct symbol *symbol)
{
    struct named *named = map_get_named(known, name);
    if (!named) {
        struct arena *arena = module_image(module)->arena;
        named = ARENA_NEW(arena, struct named);
        named->found = symbol_table_find(table, name, &named->entry);
        map_put_named(known, arena_string(arena, name), named, arena);
    }
    if (!named->found)
        return false;
    *symbol = symbol_of(table, &named->entry);
    if (named->entry.type != STT_TLS && named->entry.section != SHN_ABS)
        symbol->address += module->bias;
    return true;
}

bool symtab_exported(struct module *module, const char *name, struct symbol *symbol)
{
    struct symtab *symtab = symtab_of(module);
    return symtab && find_named(module, &symtab->exported, &symtab->exported_names, name, symbol);
}

bool symtab_named(struct module *module, const char *name, struct symbol *symbol)
{
    if (symtab_exported(module, name, symbol))
        return true;
    struct symtab *symtab = symtab_of(module);
    return symtab &&
           find_named(module, full_table(module, symtab), &symtab->full_names, name, symbol);
}

const char *symtab_name_at(struct module *module, uint64_t address)
{
    struct symbol symbol;
    return symtab_at(module, address, &symbol) ? symbol.name : "";
}

bool symtab_exports(struct module *module, const char *name)
{
    return is_present(name) && symtab_exported(module, name, &(struct symbol){0});
}
