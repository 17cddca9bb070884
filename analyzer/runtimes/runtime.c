#include "runtimes/runtime.h"

const struct runtime *const runtimes[] = {
    &runtime_rust, &runtime_go,           &runtime_sanitizer, &runtime_python, &runtime_libc,
    &runtime_cxx,  &runtime_interpreters, &runtime_jvm,       &runtime_glib,   &runtime_lua,
    &runtime_perl, &runtime_php,          &runtime_ruby,      &runtime_v8,     NULL,
};

static const struct step_hook *step_at(struct module *module, uint64_t address)
{
    const struct step_hook *hook = NULL;
    for (size_t i = 0; runtimes[i] && !hook; i++)
        if (runtimes[i]->step_at)
            hook = runtimes[i]->step_at(module, address);
    return hook;
}

static const struct row *row_at(struct module *module, uint64_t address, struct arena *arena)
{
    const struct row *row = NULL;
    for (size_t i = 0; runtimes[i] && !row; i++)
        if (runtimes[i]->row_at)
            row = runtimes[i]->row_at(module, address, arena);
    return row;
}

static bool step_generated(struct step *step)
{
    for (size_t i = 0; runtimes[i]; i++)
        if (runtimes[i]->step_generated && runtimes[i]->step_generated(step))
            return true;
    return false;
}

static bool guess_caller(struct step *step)
{
    for (size_t i = 0; runtimes[i]; i++)
        if (runtimes[i]->guess_caller && runtimes[i]->guess_caller(step))
            return true;
    return false;
}

void runtimes_attach(struct process *process)
{
    static const struct step_hooks hooks = {step_at, row_at, step_generated, guess_caller};
    process->step_hooks = &hooks;
    process->is_heap = allocator_of(process)->is_heap;
}

const struct allocator *allocator_of(struct process *process)
{
    for (size_t i = 0; runtimes[i]; i++)
        for (size_t m = 0; runtimes[i]->allocator && m < process->module_count; m++)
            if (runtimes[i]->detect(&process->modules[m]))
                return runtimes[i]->allocator;
    return runtime_libc.allocator;
}

enum truth runtimes_may_omit_return(struct module *module, uint64_t address)
{
    enum truth verdict = TRUTH_FALSE;
    for (size_t i = 0; runtimes[i] && verdict == TRUTH_FALSE; i++)
        if (runtimes[i]->may_omit_return)
            verdict = runtimes[i]->may_omit_return(module, address);
    return verdict;
}
