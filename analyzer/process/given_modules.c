#include "process/given_modules.h"

#include <errno.h>
#include <inttypes.h>

#include "locate/image_cache.h"
#include "process/module_list.h"
#include "process/verify.h"

struct image *given_image(struct process *process, const char *option, const char *path,
                          struct error *err)
{
    struct image *image = image_cache_file(process->finder->cache, path);
    if (image)
        return image;
    if (errno != ENOEXEC)
        error_from_errno(err, ERROR_UNREADABLE, path);
    else
        error_set(err, ERROR_USAGE, "%s %s: not an ELF binary", option, path);
    return NULL;
}

/* The bias that puts a section, or else the first loaded page, at `address`. */
static bool bias_for(struct process *process, struct image *image, const char *section_name,
                     uint64_t address, uint64_t *bias)
{
    uint64_t start = 0;
    uint64_t end = 0;
    if (!layout_extent(&image->layout, process->dump->page_size, &start, &end))
        return false;
    const struct section *section = section_name ? image_section(image, section_name) : NULL;
    *bias = address - (section ? section->address : start);
    return section || !section_name;
}

static bool parse(struct process *process, const char *typed, struct module *module,
                  struct error *err)
{
    const char *at = strrchr(typed, '@');
    const char *equals = at ? strrchr(at, '=') : NULL;
    uint64_t address = 0;
    if (!at || at == typed || !string_to_number((equals ? equals : at) + 1, &address))
        return error_set(err, ERROR_USAGE,
                         "--module %s: expected FILE@ADDRESS or FILE@.text=ADDRESS", typed);
    const char *path = arena_substring(process->arena, typed, (size_t)(at - typed));
    const char *section =
        equals ? arena_substring(process->arena, at + 1, (size_t)(equals - at - 1)) : NULL;
    struct image *image = given_image(process, "--module", path, err);
    if (!image)
        return false;
    uint64_t bias = 0;
    if (!bias_for(process, image, section, address, &bias))
        return error_set(err, ERROR_USAGE, "--module %s: the file has no %s", typed,
                         section ? section : "loadable segment");
    *module = module_new(process, path);
    module->state->given = path;
    if (!module_place(module, &image->layout, bias))
        return error_set(err, ERROR_USAGE, "--module %s: the file does not fit there", typed);
    return true;
}

static void add(struct process *process, struct module *given)
{
    struct module *known = process_binary_at(process, given->start);
    if (known && known->start == given->start) {
        *known->state = (struct module_state){.layout = known->state->layout,
                                              .package = known->state->package,
                                              .dynamic = known->state->dynamic,
                                              .link_name = known->state->link_name,
                                              .given = given->path};
        known->bias = known->state->layout.count ? known->bias : given->bias;
        if (!known->path)
            module_set_path(known, given->path);
    } else if (known) {
        crash_warn(process->crash, "module-mismatch",
                   "--module %s is not used: it would start at %#" PRIx64
                   ", inside %s, which starts at %#" PRIx64,
                   given->path, given->start, known->name, known->start);
    } else {
        module_read_header(given, given->start);
        struct verification result =
            verify_binary(given, image_cache_file(process->finder->cache, given->path));
        if (result.status < MODULE_UNVERIFIED && !given->state->layout.count) {
            crash_warn(process->crash, "module-mismatch",
                       "--module %s is not used: at %#" PRIx64 " it %s", given->path, given->start,
                       result.reason);
            return;
        }
        module_list_add(given);
        module_list_settle(process);
    }
}

bool given_modules_add(struct process *process, struct error *err)
{
    struct string_list typed = process->state->given.modules;
    for (size_t i = 0; i < typed.count; i++) {
        struct module module = {0};
        if (!parse(process, typed.items[i], &module, err))
            return false;
        add(process, &module);
    }
    return true;
}
