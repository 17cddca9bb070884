/* Facts about what is at the fault address. */
#include "facts/pointer/address.h"

#include <elf.h>

#include "names/demangle.h"
#include "process/memory.h"
#include "process/symtab.h"

enum { LONGEST_CONSTANT = 80 }; /* characters shown */

static bool is_text_byte(uint8_t byte)
{
    return byte >= ' ' ? byte != 0x7f : byte == '\n' || byte == '\t' || byte == '\r';
}

static const char *constant_at(const struct section *section, uint64_t offset, struct arena *arena)
{
    const uint8_t *data = section->bytes.data;
    size_t size = section->bytes.size;
    if (section->flags & (SHF_WRITE | SHF_EXECINSTR) || offset >= size)
        return NULL;
    size_t start = (size_t)offset;
    size_t end = start;
    while (start > 0 && offset - start < LONGEST_CONSTANT / 2 && is_text_byte(data[start - 1]))
        start--;
    while (end < size && end - start < LONGEST_CONSTANT && is_text_byte(data[end]))
        end++;
    bool is_cut = end - start == LONGEST_CONSTANT;
    /* Go and Rust pack their strings together, with no NUL between them. */
    bool is_packed = is_cut && start > 0 && is_text_byte(data[start - 1]);
    if (is_packed || end - start < 2 || end == size || (data[end] != '\0' && !is_cut))
        return NULL;
    return arena_format(arena, "%.*s%s", (int)(end - start), (const char *)data + start,
                        is_cut && data[end] ? "..." : "");
}

static void provide_module(const struct subject *subject, struct module *module, uint64_t address)
{
    struct crash *crash = subject->crash;
    crash_set_text(crash, FACT_FAULT_MODULE, module->name);
    struct symbol symbol;
    bool has_symbol = symtab_at(module, address, &symbol);
    if (has_symbol)
        crash_set_text(crash, FACT_FAULT_SYMBOL, demangle_symbol(symbol.name, crash->arena));

    struct image *image = module_image(module);
    const struct section *section = image ? image_section_at(image, address - module->bias) : NULL;
    if (!section)
        return;
    crash_set_text(crash, FACT_FAULT_SECTION, section->name);
    if (!has_symbol)
        crash_set_text(
            crash, FACT_FAULT_CONSTANT,
            constant_at(section, address - module->bias - section->address, crash->arena));
}

static void provide_place(const struct subject *subject, uint64_t address)
{
    struct crash *crash = subject->crash;
    struct region region = memory_region(subject->process, address);
    crash_set_text(crash, FACT_FAULT_MAPPING_KIND, region.kind);
    crash_set_text(crash, FACT_FAULT_MAPPING_PERMS, region.perms);
    if (string_equal(region.kind, "unmapped"))
        return;

    const struct mapping *mapping = region.mapping;
    if (mapping && mapping->path) {
        crash_set_text(crash, FACT_FAULT_FILE, mapping->path);
        crash_set_number(crash, FACT_FAULT_FILE_OFFSET,
                         mapping->file_offset + (address - mapping->start));
    }
    struct module *module = process_module_at(subject->process, address);
    if (module)
        provide_module(subject, module, address);
    else
        crash_set_absent(crash, FACT_FAULT_MODULE);
}

void provide_address(const struct subject *subject)
{
    const struct fault *fault = subject->fault;
    if (!fault->has_address)
        return;
    struct copy_call copy = {0};
    provide_place(subject, fault->address);
    provide_pointer_name(subject);
    provide_copy_call(subject, &copy);
    provide_pointer(subject);
    provide_virtual_call(subject);
    if (fault->misaligned || crash_text(subject->crash, FACT_FAULT_MAPPING_KIND) == NULL)
        return;
    provide_nearest(subject);
    provide_edge(subject, &copy);
    provide_foreign_block(subject);
    provide_released(subject);
}
