/* Facts about the process as a whole. */
#include "facts/facts.h"

#include "base/escape.h"

void provide_process(const struct subject *subject)
{
    const struct process *process = subject->process;
    const struct dump *dump = process->dump;
    struct crash *crash = subject->crash;

    if (dump->truncated)
        crash_set_bool(crash, FACT_INPUT_TRUNCATED, true);
    crash_set_text(crash, FACT_PROCESS_ARCH, dump->arch_name);
    crash_set_text(crash, FACT_PROCESS_NAME,
                   process->executable ? process->executable->name : dump->name);
    crash_set_number(crash, FACT_PROCESS_THREADS, dump->thread_count);
    crash_set_number(crash, FACT_PROCESS_MAPPINGS, dump->mapping_count);

    struct string_list modules = {0};
    for (size_t i = 0; i < process->module_count; i++)
        string_list_add(&modules, utf8_repaired(process->modules[i].name, crash->arena),
                        crash->arena);
    if (modules.count > 0)
        crash_set_list(crash, FACT_PROCESS_MODULES, modules);
}
