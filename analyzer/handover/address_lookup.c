#include "handover/address_lookup.h"

#include <errno.h>
#include <stdlib.h>

#include "frames/symbolize.h"
#include "names/demangle.h"
#include "process/memory.h"
#include "process/symtab.h"

#define PLT_SUFFIX "@plt"

bool address_parse(const char *typed, uint64_t *address)
{
    char *end = NULL;
    errno = 0;
    *address = strtoull(typed, &end, 16);
    return strspn(typed, "0123456789abcdefABCDEF") > 0 && !*end && errno == 0;
}

static void describe_mapping(struct process *process, struct address_record *record)
{
    struct region region = memory_region(process, record->address);
    record->kind = region.kind;
    record->perms = region.perms;
    record->start = region.start;
    record->end = region.end;
    if (region.mapping && region.mapping->path) {
        record->mapped_file = region.mapping->path;
        record->file_offset = region.mapping->file_offset + record->address - region.start;
    }
}

/* Fills `symbol` too, where there is one. */
static struct address_record locate(struct process *process, uint64_t address,
                                    struct symbol *symbol)
{
    struct address_record record = {.address = address, .module = ""};
    describe_mapping(process, &record);
    struct module *module = process_module_at(process, address);
    if (!module)
        return record;
    record.module = module->name;
    record.module_path = module->path;
    record.offset = address - module->bias;
    struct image *image = module_image(module);
    const struct section *section = image ? image_section_at(image, record.offset) : NULL;
    record.section = section ? section->name : NULL;
    if (symtab_at(module, address, symbol)) {
        record.symbol = demangle_symbol(symbol->name, process->arena);
        record.symbol_offset = address - symbol->address;
    } else {
        *symbol = (struct symbol){0};
    }
    return record;
}

static void describe_stub(struct process *process, const struct symbol *stub,
                          struct address_record *record)
{
    struct arena *arena = process->arena;
    const char *name = arena_substring(arena, stub->name, strlen(stub->name) - strlen(PLT_SUFFIX));
    record->plt_target = demangle_symbol(name, arena);
    record->symbol = arena_format(arena, "%s" PLT_SUFFIX, record->plt_target);
    uint64_t target = 0;
    if (!stub->plt_slot || !memory_word(process, stub->plt_slot, &target))
        return;
    struct symbol unused = {0};
    struct address_record bound =
        locate(process, dump_code_address(process->dump, target), &unused);
    /* Until its first call, a lazy slot points back into the table. */
    if (!bound.section || !string_starts_with(bound.section, ".plt"))
        record->bound = arena_copy(arena, &bound, sizeof bound);
}

static uint64_t meant_address(const struct dump *dump, const char *typed)
{
    uint64_t address = 0;
    uint64_t decimal = 0;
    address_parse(typed, &address);
    if (dump_mapping_at(dump, address))
        return address;
    if (string_to_number(typed, &decimal) && dump_mapping_at(dump, decimal))
        return decimal;
    uint64_t untagged = dump_data_address(dump, address);
    return dump_mapping_at(dump, untagged) ? untagged : address;
}

struct address_record address_lookup(struct process *process, const char *typed)
{
    uint64_t address = meant_address(process->dump, typed);
    struct symbol symbol = {0};
    struct address_record record = locate(process, address, &symbol);
    if (symbol.name && string_ends_with(symbol.name, PLT_SUFFIX))
        describe_stub(process, &symbol, &record);
    else if (is_present(record.module) && memory_is_code(process, address) != TRUTH_FALSE)
        record.frames = symbolize_address(process, address, &(struct symbol_options){.full = true},
                                          &record.frame_count);
    return record;
}
