#include "process/linkage.h"

#include <elf.h>

/* Of the entries with this tag. With `name`, the one that has it as its file name. */
static const char *dynamic_name(const struct image *image, uint64_t tag, const char *name)
{
    const struct layout *layout = &image->layout;
    struct bytes dynamic = image_dynamic(image);
    struct bytes names =
        image_bytes_at(image, elf_dynamic_value(&layout->header, dynamic, DT_STRTAB));
    struct cursor cursor = cursor_over(dynamic, layout->header.big_endian);
    for (uint64_t found; (found = cursor_uint(&cursor, layout->header.word_size)) != DT_NULL;) {
        uint64_t at = cursor_uint(&cursor, layout->header.word_size);
        if (found != tag || at >= names.size || !memchr(names.data + at, 0, names.size - at))
            continue;
        const char *text = path_basename((const char *)names.data + at);
        if (!name || string_equal(text, name))
            return text;
    }
    return NULL;
}

static bool may_need(struct module *module, const char *name)
{
    return !module->is_vdso &&
           (!module_file(module) || dynamic_name(module_image(module), DT_NEEDED, name));
}

bool module_is_plugin(struct module *module)
{
    struct process *process = module->process;
    const char *loaded_as = module_loader_path(module);
    if (module->is_executable || !loaded_as || !process->executable || !module_file(module))
        return false;
    const char *soname = dynamic_name(module_image(module), DT_SONAME, NULL);
    const char *name = soname ? soname : path_basename(loaded_as);
    if (may_need(process->executable, name))
        return false;
    for (size_t i = 0; i < process->module_count; i++)
        if (process->modules[i].link_map && may_need(&process->modules[i], name))
            return false;
    return true;
}
