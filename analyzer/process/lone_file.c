/* A binary with no core, for the addresses in a text. */
#include <errno.h>

#include "locate/image_cache.h"
#include "process/module_list.h"

static const struct dump *dump_of(const struct image *image, const char *path, struct arena *arena)
{
    const struct layout *layout = &image->layout;
    struct mapping *mappings = NULL;
    size_t count = 0;
    for (size_t i = 0; i < layout->count; i++) {
        const struct segment *load = &layout->segments[i];
        uint64_t end;
        if (load->type == PT_LOAD && load->memory_size &&
            checked_add(load->address, load->memory_size, &end) &&
            (count == 0 || load->address >= mappings[count - 1].end))
            *ARENA_PUSH(arena, mappings, count) =
                (struct mapping){load->address, end,          load->flags & (PF_R | PF_W | PF_X),
                                 true,          .path = path, .file_offset = load->offset};
    }
    return dump_blank(image->machine, image->word_size, image->big_endian, mappings, count, arena);
}

struct process *process_of_file(const char *path, struct finder *finder, struct crash *crash)
{
    struct arena *arena = crash->arena;
    struct image *image = image_cache_file(finder->cache, path);
    if (!image)
        return NULL;
    const struct dump *dump = dump_of(image, path, arena);
    struct process *process = ARENA_NEW(arena, struct process);
    *process = (struct process){dump,  dump->arch, finder,
                                crash, arena,      .state = ARENA_NEW(arena, struct process_state)};
    struct module module = module_new(process, path);
    *module.state = (struct module_state){.layout = image->layout,
                                          .given = path,
                                          .searched = true,
                                          .status = MODULE_UNVERIFIED,
                                          .image = image,
                                          .file = path};
    module.build_id = image->notes.build_id;
    errno = ENOEXEC;
    if (!dump->arch || image->layout.header.type == ET_CORE ||
        !module_place(&module, &image->layout, 0))
        return NULL;
    process->modules = arena_copy(arena, &module, sizeof module);
    process->module_count = 1;
    return process;
}
