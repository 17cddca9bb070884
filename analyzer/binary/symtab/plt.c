#include "binary/symtab/plt.h"

#include <elf.h>

#include "arch/linkage.h"
#include "base/strings.h"

struct relocations {
    struct cursor entries;
    size_t word_size, entry_size, count;
};

static struct relocations relocations_in(struct image *image, const char *with_addends,
                                         const char *without)
{
    bool has_addends = image_section(image, with_addends);
    struct relocations relocations = {.entries =
                                          image_cursor(image, has_addends ? with_addends : without),
                                      .word_size = image->word_size};
    relocations.entry_size = (has_addends ? 3 : 2) * relocations.word_size;
    relocations.count = relocations.entries.size / relocations.entry_size;
    return relocations;
}

/* Gives the number of its symbol. */
static uint64_t read_relocation(struct relocations *relocations, uint64_t index, uint64_t *slot)
{
    cursor_seek(&relocations->entries, index * relocations->entry_size);
    *slot = cursor_uint(&relocations->entries, relocations->word_size);
    uint64_t info = cursor_uint(&relocations->entries, relocations->word_size);
    return relocations->word_size == 8 ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
}

static uint64_t symbol_for_slot(struct relocations relocations, uint64_t wanted)
{
    for (size_t i = 0; i < relocations.count; i++) {
        uint64_t slot;
        uint64_t number = read_relocation(&relocations, i, &slot);
        if (slot == wanted)
            return number;
    }
    return STN_UNDEF;
}

static struct plt_slots survey_slots(const struct arch *arch, struct relocations lazy)
{
    struct plt_slots slots = {.lowest = UINT64_MAX};
    for (size_t i = 0; i < lazy.count; i++) {
        cursor_seek(&lazy.entries, i * lazy.entry_size);
        uint64_t slot = cursor_uint(&lazy.entries, lazy.word_size);
        uint64_t info = cursor_uint(&lazy.entries, lazy.word_size);
        if (relocation_is_tls_descriptor(
                arch->elf_machine, lazy.word_size == 8 ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info))) {
            slots.has_tls_descriptors = true;
        } else {
            slots.count++;
            slots.lowest = smaller_of(slots.lowest, slot);
        }
    }
    return slots;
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
    uint64_t number =
        section && arch ? locate_stub(image, arch, section, address, stub) : STN_UNDEF;
    if (number == STN_UNDEF || number >= exported->count)
        return false;
    struct table_symbol target = symbol_table_entry(exported, (size_t)number);
    stub->name = arena_format(image->arena, "%s@plt", symbol_table_name(exported, &target));
    return true;
}

const char *plt_slot_name(struct image *image, const struct symbol_table *exported, uint64_t slot)
{
    const uint64_t number = symbol_for_slot(relocations_in(image, ".rela.dyn", ".rel.dyn"), slot);
    if (number == STN_UNDEF || number >= exported->count)
        return NULL;
    const struct table_symbol target = symbol_table_entry(exported, (size_t)number);
    return symbol_table_name(exported, &target);
}
