#include "process/debug_info.h"

#include "locate/image_cache.h"
#include "process/debug_file.h"

#define HEAVY_SIZE MIB(64)

static struct debug_info *info_of(struct module *module)
{
    struct image *holder = debug_image(module);
    if (holder && holder->bytes.size > HEAVY_SIZE)
        image_cache_note_heavy(module->process->finder->cache, module_image(module));
    return holder ? debug_info_of(holder, debug_shared_image(module)) : NULL;
}

struct debug_unit *debug_unit_at(struct module *module, uint64_t address)
{
    struct debug_info *info = info_of(module);
    struct debug_unit *unit = info ? debug_info_unit_at(info, address) : NULL;
    if (unit)
        debug_find_split(module, unit);
    return unit;
}

struct debug_unit *debug_unit_next(struct module *module, uint64_t *offset)
{
    struct debug_info *info = info_of(module);
    struct debug_unit *unit = info ? debug_info_next_unit(info, offset) : NULL;
    if (unit)
        debug_find_split(module, unit);
    return unit;
}

void debug_expect(struct module *module, uint64_t address)
{
    struct debug_info *info = info_of(module);
    if (info)
        debug_info_expect(info, address);
}

struct string_list debug_files(struct module *module, struct arena *arena)
{
    struct string_list paths = {0};
    struct image *images[] = {debug_separate_image(module), debug_shared_image(module)};
    for (size_t i = 0; i < COUNT_OF(images); i++)
        if (images[i])
            string_list_add(&paths, arena_string(arena, images[i]->path), arena);
    struct debug_info *info = info_of(module);
    size_t count = 0;
    struct debug_unit **units = info ? debug_info_skeletons(info, arena, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        debug_find_split(module, units[i]);
        if (units[i]->split_path)
            string_list_add(&paths, arena_string(arena, units[i]->split_path), arena);
    }
    string_list_sort_unique(&paths);
    return paths;
}

Dwarf_CFI *debug_frame_cfi(struct module *module)
{
    struct image *binary = module_image(module);
    Dwarf_CFI *own = binary ? debug_info_frames(binary) : NULL;
    struct image *holder = own ? NULL : debug_image(module);
    return holder ? debug_info_frames(holder) : own;
}
