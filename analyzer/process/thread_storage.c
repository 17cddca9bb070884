/* "ELF Handling For Thread-Local Storage", section 3. */
#include "process/thread_storage.h"

#include <elf.h>

#include "process/memory.h"
#include "process/symtab.h"

static uint64_t storage_of_program(const struct arch *arch, const struct segment *segment,
                                   uint64_t pointer)
{
    uint64_t mask = larger_of(segment->alignment, 1) - 1;
    if (arch->storage_is_below)
        return pointer - segment->memory_size - (-(segment->address + segment->memory_size) & mask);
    return pointer + arch->storage_gap + ((segment->address - arch->storage_gap) & mask);
}

/* glibc tells debuggers where a link map has the module's number: as bits, a count and an offset.
 */
static uint64_t number_of(const struct module *module)
{
    struct process *process = module->process;
    struct symbol field;
    for (size_t i = 0; module->link_map && i < process->module_count; i++) {
        struct module *library = &process->modules[i];
        if ((string_starts_with(library->name, "libc") ||
             string_starts_with(library->name, "libpthread")) &&
            symtab_named(library, "_thread_db_link_map_l_tls_modid", &field))
            return memory_peek(process,
                               module->link_map + memory_peek32(process, field.address + 8));
    }
    return 0;
}

uint64_t thread_storage_of(struct module *module, const struct dump_thread *thread)
{
    struct process *process = module->process;
    const struct arch *arch = process->arch;
    const struct image *image = module_image(module);
    const struct segment *segment = image ? layout_find(&image->layout, PT_TLS) : NULL;
    if (!segment || !thread || !thread->thread_pointer)
        return 0;
    uint64_t pointer = thread->thread_pointer - arch->thread_pointer_bias;
    if (module->is_executable)
        return storage_of_program(arch, segment, pointer);
    uint64_t entry_size = 2 * arch->word_size, number = number_of(module);
    uint64_t table = memory_peek(process, pointer + (uint64_t)(int64_t)arch->storage_table_at);
    uint64_t block = number && number <= memory_peek(process, table - entry_size)
                         ? memory_peek(process, table + number * entry_size)
                         : 0;
    return dump_mapping_at(process->dump, block) ? block : 0;
}
