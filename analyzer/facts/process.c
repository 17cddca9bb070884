/* Facts about the process as a whole. */
#include "facts/facts.h"

#include "base/escape.h"
#include "process/memory.h"

/* One binary may be many programs, by links. A script's name is the second word of its command. */
static const char *program_name(struct process *process)
{
    const struct dump *dump = process->dump;
    if (!process->executable)
        return dump->name;
    const char *path = memory_text(process, dump->start.path);
    const char *command = dump->command_line ? dump->command_line : "";
    const char *word = arena_substring(process->arena, command, strcspn(command, " :"));
    bool is_link = path && dump->start.loader_base && !string_starts_with(path, "/proc/") &&
                   !string_starts_with(path, "/dev/") &&
                   string_equal(path_basename(path), path_basename(word));
    return is_link ? path_basename(path) : process->executable->name;
}

void provide_process(const struct subject *subject)
{
    const struct process *process = subject->process;
    const struct dump *dump = process->dump;
    struct crash *crash = subject->crash;

    if (dump->holds.only_stacks)
        crash_set_bool(crash, FACT_INPUT_MINIDUMP, true);
    if (dump->truncated)
        crash_set_bool(crash, FACT_INPUT_TRUNCATED, true);
    crash_set_text(crash, FACT_PROCESS_ARCH, dump->arch_name);
    crash_set_text(crash, FACT_PROCESS_NAME, program_name(subject->process));
    crash_set_number(crash, FACT_PROCESS_THREADS, dump->thread_count);
    if (!dump->holds.few_mappings)
        crash_set_number(crash, FACT_PROCESS_MAPPINGS, dump->mapping_count);

    struct string_list modules = {0};
    for (size_t i = 0; i < process->module_count; i++)
        string_list_add(&modules, utf8_repaired(process->modules[i].name, crash->arena),
                        crash->arena);
    if (modules.count > 0)
        crash_set_list(crash, FACT_PROCESS_MODULES, modules);
}
