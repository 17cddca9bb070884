#include "process/process.h"

#include "process/discovery.h"
#include "process/jit.h"
#include "process/module_state.h"

struct process *process_open(const struct dump *dump, struct finder *finder, struct crash *crash,
                             struct error *err)
{
    struct process *process = ARENA_NEW(crash->arena, struct process);
    *process = (struct process){.dump = dump,
                                .arch = dump->arch,
                                .finder = finder,
                                .crash = crash,
                                .arena = crash->arena,
                                .state = ARENA_NEW(crash->arena, struct process_state)};
    finder_begin(finder, dump->path, crash->arena);
    finder->packages->expected = dump;
    struct given_files *given = &process->state->given;
    const struct search_options *options = finder->options;
    given->exe = options->exe;
    manifest_read(process, given);
    string_list_add_all(&given->modules, options->modules, crash->arena);
    if (discover_modules(process, err))
        return process;
    process_close(process);
    return NULL;
}

void process_close(struct process *process)
{
    process->finder->packages->expected = NULL;
    for (size_t i = 0; i < process->state->image_count; i++)
        image_close(process->state->images[i]);
}

const char *process_argument(struct process *process, size_t index)
{
    const char *word = process->dump->command_line;
    for (; word && index; index--) {
        word = strchr(word, ' ');
        word = word ? word + 1 : NULL;
    }
    size_t length = word && *word != '-' ? strcspn(word, " ") : 0;
    return length ? arena_substring(process->arena, word, length) : NULL;
}

void process_own_image(struct process *process, struct image *image)
{
    struct process_state *state = process->state;
    *ARENA_PUSH(process->arena, state->images, state->image_count) = image;
}

struct module *process_module_at(struct process *process, uint64_t address)
{
    struct module *module = process_binary_at(process, address);
    if (!module)
        return jit_module_at(process, address);
    module->state->consulted = true;
    return module;
}
