#include "process/oversize.h"

#include "binary/dwarf/section.h"
#include "process/debug_file.h"
#include "process/module_state.h"

static void warn(const struct module *module, const char *what, const char *limit)
{
    crash_warn(module->process->crash, "limit", "%s: %s (%s)", module->name, what, limit);
}

static void warn_of_search(const struct module *module, const char *path)
{
    const char *limit = finder_limit_reached(module->process->finder, path);
    if (limit)
        crash_warn(module->process->crash, "limit", "the search for files was cut short (%s)",
                   limit);
}

static void warn_of_layout(const struct module *module, const struct layout *layout)
{
    if (layout->header.segment_count > LIMIT_BINARY_SEGMENTS)
        warn(module, "its further program headers are left out", "LIMIT_BINARY_SEGMENTS");
    uint64_t notes_size = 0;
    for (size_t i = 0; i < layout->count; i++) {
        const struct segment *segment = &layout->segments[i];
        if (segment->type == PT_NOTE)
            notes_size += smaller_of(segment->file_size, LIMIT_BINARY_NOTES_SIZE + 1);
        if (segment->type == PT_DYNAMIC && segment->file_size > LIMIT_DYNAMIC_SIZE)
            warn(module, "its dynamic section is read only in part", "LIMIT_DYNAMIC_SIZE");
    }
    /* Once the build ID has been found, the rest of the notes are not missed. */
    if (notes_size > LIMIT_BINARY_NOTES_SIZE && !module->build_id.size)
        warn(module, "its notes are read only in part", "LIMIT_BINARY_NOTES_SIZE");
}

void oversize_warn_of_binary(struct module *module)
{
    const struct layout *layout = module_layout(module);
    if (layout)
        warn_of_layout(module, layout);
    if (module_file(module) && image_notes(module_image(module))->has_long_build_id)
        warn(module, "its build ID is too long to be used", "LIMIT_BUILD_ID_SIZE");
    if (!module_file(module) && !module->is_vdso)
        warn_of_search(module, module->path);
}

void oversize_warn_of_symbols(struct module *module)
{
    struct image *binary = module_image(module);
    if (binary && debug_mini_is_too_large(binary))
        warn(module, "its MiniDebugInfo is too large to unpack", "LIMIT_MINI_DEBUG_SIZE");
}

void oversize_warn_of_debug_info(struct module *module)
{
    if (module->state->debug_info_checked)
        return;
    module->state->debug_info_checked = true;
    struct image *image = debug_image(module);
    if (!image) {
        if (!module->is_jit && !module->is_vdso)
            warn_of_search(module, NULL);
        return;
    }
    size_t count = 0;
    const struct section *sections = image_sections(image, &count);
    for (size_t i = 0; i < count; i++)
        if (debug_section_claim(image, &sections[i]) > LIMIT_SECTION_SIZE)
            warn(module, "a debug section is too large to unpack", "LIMIT_SECTION_SIZE");
}
