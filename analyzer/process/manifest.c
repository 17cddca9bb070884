#include "process/manifest.h"

#include <jansson.h>
#include <unistd.h>

#include "base/file.h"
#include "locate/image_cache.h"

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void check_file(struct process *process, const char *folder, const char *file, uint64_t base,
                       struct given_files *given)
{
    char *path = file ? path_join(folder, file, process->arena) : NULL;
    if (path && access(path, F_OK) != 0 && !packages_member(process->finder->packages, path) &&
        !map_get(&given->gone, base))
        map_put(&given->gone, base, path, process->arena);
}

static void read_module(struct process *process, const char *folder, const json_t *module,
                        struct given_files *given)
{
    const char *option = text_at(module, MANIFEST_GIVEN);
    const char *file = text_at(module, MANIFEST_FILE);
    const char *base = text_at(module, MANIFEST_BASE);
    uint64_t address = 0;
    if (!base || !string_to_number(base, &address))
        return;
    check_file(process, folder, file, address, given);
    const json_t *debug_files = json_object_get(module, MANIFEST_DEBUG_FILES);
    for (size_t i = 0; i < json_array_size(debug_files); i++)
        check_file(process, folder, json_string_value(json_array_get(debug_files, i)), address,
                   given);
    if (!option || !file)
        return;
    const char *path = path_join(folder, file, process->arena);
    if (!image_cache_file(process->finder->cache, path))
        return;
    if (!string_equal(option, "exe"))
        string_list_format(&given->modules, process->arena, "%s@%s", path, base);
    else if (!given->exe)
        given->exe = path;
}

void manifest_read(struct process *process, struct given_files *given)
{
    const char *folder = process->finder->core_folder;
    if (!folder || !string_equal(path_basename(process->dump->path), "core"))
        return;
    SCOPED(file_span_close)
    const struct file_span file = packages_open_file(
        process->finder->packages, path_join(folder, MANIFEST_NAME, process->arena));
    if (file.fd < 0)
        return;
    if (file.size > LIMIT_TEXT_SIZE) {
        crash_warn(process->crash, "limit",
                   MANIFEST_NAME " is too large to read (LIMIT_TEXT_SIZE)");
        return;
    }
    char *content = ARENA_ARRAY(process->arena, char, (size_t)file.size);
    json_t *root =
        json_loadb(content, file_read_at(file.fd, file.start, content, (size_t)file.size), 0, NULL);
    const char *identity = text_at(root, MANIFEST_IDENTITY);
    uint64_t number = 0;
    if (identity && string_to_number(identity, &number) && number == process->dump->identity) {
        const json_t *modules = json_object_get(root, MANIFEST_MODULES);
        for (size_t i = 0; i < json_array_size(modules); i++)
            read_module(process, folder, json_array_get(modules, i), given);
    }
    json_decref(root);
}
