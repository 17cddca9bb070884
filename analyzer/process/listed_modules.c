#include "process/listed_modules.h"

#include <elf.h>

#include "process/mapped_modules.h"

void listed_modules_add(struct process *process)
{
    const struct dump *dump = process->dump;
    for (size_t i = 0; i < dump->module_count; i++) {
        const struct listed_module *listed = &dump->modules[i];
        const struct mapping *first = dump_mapping_at(dump, listed->start);
        const bool is_mapped = first && first->path;
        struct module module = module_new(process, is_mapped ? first->path : listed->path);
        /* Each writer means something else by a module's size. */
        if (is_mapped)
            mapped_modules_span(&module, first);
        module.start = module.bias = listed->start;
        module.end = larger_of(module.end, listed->end);
        if (!module_read_header(&module, listed->start))
            module.state->anchor = ANCHOR_START;
        module.build_id = module.build_id.size ? module.build_id : listed->build_id;
        module_list_add(&module);
    }
    module_list_settle(process);
}

struct string_list listed_modules_usual_paths(const struct module *module)
{
    const struct process *process = module->process;
    struct arena *arena = process->arena;
    struct string_list paths = {0};
    if (module->state->anchor != ANCHOR_START || !module->path || strchr(module->path, '/'))
        return paths;
    const char *program = path_folder(process->dump->modules[0].path, arena);
    const char *system = arena_format(arena, "%s-linux-gnu%s", process->arch->name,
                                      process->dump->elf_machine == EM_ARM ? "eabihf" : "");
    const char *usual[] = {program,
                           path_join(program, "lib", arena),
                           path_join(path_folder(program, arena), "lib", arena),
                           path_join("/usr/lib", system, arena),
                           path_join("/lib", system, arena),
                           "/usr/lib64",
                           "/lib64",
                           "/usr/lib",
                           "/lib",
                           "/usr/local/lib"};
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        string_list_add(&paths, path_join(usual[i], module->path, arena), arena);
    return paths;
}

/* For a file with no build ID, Breakpad folds the first page of its code into one. */
bool listed_modules_identify(const struct module *module, struct image *image)
{
    enum { FOLDED = 4096 };
    const struct section *code = image->notes.build_id.size ? NULL : image_section(image, ".text");
    uint8_t folded[16] = {0};
    for (size_t i = 0;
         code && i < smaller_of(code->bytes.size + -code->bytes.size % sizeof folded, FOLDED);
         i++) {
        const struct bytes byte =
            bytes_slice(image->bytes, (size_t)(code->bytes.data - image->bytes.data) + i, 1);
        folded[i % sizeof folded] ^= byte.size ? *byte.data : 0;
    }
    return bytes_equal(module->build_id,
                       code ? (struct bytes){folded, sizeof folded} : image->notes.build_id);
}
