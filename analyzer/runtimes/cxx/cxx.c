#include "runtimes/cxx/cxx.h"

#include "process/symtab.h"

bool cxx_is_gnu(const struct module *module)
{
    return string_starts_with(module->name, "libstdc++");
}

static bool detect(struct module *module)
{
    return cxx_is_gnu(module) || string_starts_with(module->name, "libc++");
}

/* Assembly runs from one function into the next on purpose. Unknown for a function with no name in
 * a program that may have C++ in it. */
static enum truth may_omit_return(struct module *module, uint64_t address)
{
    struct process *process = module->process;
    struct symbol symbol;
    if (symtab_at(module, address, &symbol))
        return truth_of(string_starts_with(symbol.name, "_Z"));
    bool may_be_used = process->dump->start.without_loader;
    for (size_t i = 0; i < process->module_count && !may_be_used; i++)
        may_be_used = detect(&process->modules[i]);
    return may_be_used && !runtime_libc.detect(module) ? TRUTH_UNKNOWN : TRUTH_FALSE;
}

/* libstdc++ sleeps on the guard variable itself, by the shared kind of futex though no other
 * process sees it. */
static bool static_guard(struct roster *roster, const struct futex_call *call, struct wait *wait)
{
    enum { GUARD_PENDING_WITH_WAITERS = 0x10100 }; /* a byte each, in libsupc++'s guard.cc */
    if (call->operation != FUTEX_WAIT || !call->shared || call->timed ||
        call->expected != GUARD_PENDING_WITH_WAITERS ||
        memory_peek32(roster->process, call->address) != call->expected ||
        !process_module_at(roster->process, call->address))
        return false;
    *wait = (struct wait){.kind = WAIT_GUARD, .lock = call->address};
    return true;
}

const struct runtime runtime_cxx = {
    .detect = detect,
    .last_words = cxx_terminate,
    .message = cxx_library_message,
    .last_words_cut_short = cxx_terminate_cut_short,
    .wait = static_guard,
    .may_omit_return = may_omit_return,
};
