#include "binary/symtab/plt.h"

#include <elf.h>

#include "arch/linkage.h"
#include "base/strings.h"

struct relocations {
    struct cursor entries;
    size_t word_size;
    bool has_addends;
};

static struct relocations relocations_in(struct image *image, const char *with_addends,
                                         const char *without)
{
    bool has_addends = image_section(image, with_addends);
    return (struct relocations){image_cursor(image, has_addends ? with_addends : without),
                                image->word_size, has_addends};
}

static uint64_t symbol_for_slot(struct relocations table, uint64_t slot)
{
    for (struct relocation entry;
         elf_read_relocation(&table.entries, table.word_size, table.has_addends, &entry);)
        if (entry.offset == slot)
            return entry.symbol;
    return STN_UNDEF;
}

static struct plt_slots survey_slots(const struct arch *arch, struct relocations lazy)
{
    struct plt_slots slots = {.lowest = UINT64_MAX};
    for (struct relocation entry;
         elf_read_relocation(&lazy.entries, lazy.word_size, lazy.has_addends, &entry);) {
        if (relocation_is_tls_descriptor(arch->elf_machine, entry.type)) {
            slots.has_tls_descriptors = true;
        } else {
            slots.count++;
            slots.lowest = smaller_of(slots.lowest, entry.offset);
        }
    }
    return slots;
}

static const char *name_of(const struct symbol_table *exported, uint64_t number)
{
    if (number == STN_UNDEF || number >= exported->count)
        return NULL;
    const struct table_symbol target = symbol_table_entry(exported, (size_t)number);
    return symbol_table_name(exported, &target);
}

/* Gives the number of the symbol that the stub at `address` calls, and the stub's extent. */
static uint64_t locate_stub(struct image *image, const struct arch *arch,
                            const struct section *section, uint64_t address, struct plt_stub *stub)
{
    struct relocations lazy = relocations_in(image, ".rela.plt", ".rel.plt");
    struct plt_slots slots = survey_slots(arch, lazy);
    struct plt_layout layout = plt_layout_of(arch, section->name, section->bytes, &slots);
    if (layout.stub_size == 0 || address - section->address < layout.header_size)
        return STN_UNDEF;
    uint64_t index = (address - section->address - layout.header_size) / layout.stub_size;
    *stub = (struct plt_stub){
        .address = section->address + layout.header_size + index * layout.stub_size,
        .size = layout.stub_size,
    };
    if (plt_slot_of(arch, stub->address, stub->size, image_bytes_at(image, stub->address),
                    &stub->slot)) {
        uint64_t number = symbol_for_slot(lazy, stub->slot);
        return number ? number
                      : symbol_for_slot(relocations_in(image, ".rela.dyn", ".rel.dyn"), stub->slot);
    }
    if (!layout.in_slot_order || index >= slots.count)
        return STN_UNDEF;
    stub->slot = slots.lowest + index * lazy.word_size;
    return symbol_for_slot(lazy, stub->slot);
}

const struct section *plt_section_at(struct image *image, uint64_t address)
{
    const struct section *section = image_section_at(image, address);
    bool holds_stubs =
        section && section->flags & SHF_EXECINSTR &&
        (string_starts_with(section->name, ".plt") || string_equal(section->name, ".iplt"));
    return holds_stubs ? section : NULL;
}

bool plt_stub_at(struct image *image, const struct arch *arch, const struct symbol_table *exported,
                 uint64_t address, struct plt_stub *stub)
{
    const struct section *section = plt_section_at(image, address);
    const char *name = section && arch
                           ? name_of(exported, locate_stub(image, arch, section, address, stub))
                           : NULL;
    stub->name = name ? arena_format(image->arena, "%s@plt", name) : NULL;
    return name != NULL;
}

const char *plt_slot_name(struct image *image, const struct symbol_table *exported, uint64_t slot)
{
    return name_of(exported, symbol_for_slot(relocations_in(image, ".rela.dyn", ".rel.dyn"), slot));
}
