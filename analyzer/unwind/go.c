/* Layouts: runtime/runtime2.go. The first words of a g and its gobuf are shared with the runtime's
 * assembly, and have not moved since Go 1.10. */
#include "unwind/go.h"

#include "modules/memory.h"
#include "modules/symtab.h"
#include "unwind/step.h"

enum { G_STACK_LOW, G_STACK_HIGH, G_M = 6, G_SCHED_SP, G_SCHED_PC, M_G0 = 0, M_WORDS = 48 };

enum go_role go_role_at(struct module *module, uint64_t address)
{
    static const struct {
        const char *name;
        enum go_role role;
    } roles[] = {
        {"runtime.goexit", GO_OUTERMOST},        {"runtime.mstart", GO_OUTERMOST},
        {"runtime.rt0_go", GO_OUTERMOST},        {"runtime.mcall", GO_OUTERMOST},
        {"runtime.sigpanic", GO_INJECTED},       {"runtime.asyncPreempt", GO_INJECTED},
        {"runtime.morestack", GO_SYSTEM_STACK},  {"runtime.systemstack", GO_SYSTEM_STACK},
        {"runtime.asmcgocall", GO_SYSTEM_STACK},
    };
    struct symbol symbol;
    if (!symtab_at(module, address, &symbol))
        return GO_ORDINARY;
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        if (!string_starts_with(symbol.name, roles[i].name))
            continue;
        const char *rest = symbol.name + strlen(roles[i].name);
        if (!*rest || string_equal(rest, ".abi0"))
            return roles[i].role;
    }
    return GO_ORDINARY;
}

static uint64_t word_of(struct process *process, uint64_t object, uint64_t index)
{
    uint64_t word = 0;
    memory_word(process, object + index * process->arch->word_size, &word);
    return word;
}

static bool stack_holds(struct process *process, uint64_t g, uint64_t address)
{
    return address >= word_of(process, g, G_STACK_LOW) &&
           address < word_of(process, g, G_STACK_HIGH);
}

/* The m of the thread whose g is `g`, if `sp` is on that thread's system stack; or else 0. */
static uint64_t m_of(struct process *process, uint64_t g, uint64_t sp)
{
    uint64_t m = word_of(process, g, G_M), g0 = word_of(process, m, M_G0);
    return m && word_of(process, g0, G_M) == m && stack_holds(process, g0, sp) ? m : 0;
}

/* The running g is in one of the thread's first thread-local words. */
static uint64_t find_m(const struct step *step)
{
    enum { TLS_WORDS = 32 };
    struct process *process = step->reader->process;
    uint64_t sp = frame_sp(process->arch, step->frame);
    uint64_t first = step->thread->thread_pointer - TLS_WORDS * process->arch->word_size;
    uint64_t m = 0;
    for (uint64_t i = 0; i < 2 * TLS_WORDS && !m; i++)
        m = m_of(process, word_of(process, first, i), sp);
    for (int slot = 0; slot < REGISTER_SLOTS && !m; slot++)
        m = m_of(process, step->thread->registers.value[slot], sp);
    return m;
}

/* Where m.curg lies differs between versions. It is the one g there, besides g0, that points back
 * at the m and has been switched away from. */
static uint64_t find_goroutine(struct process *process, uint64_t m)
{
    for (uint64_t i = M_G0 + 1; m && i < M_WORDS; i++) {
        uint64_t g = word_of(process, m, i);
        if (g && g != word_of(process, m, M_G0) && word_of(process, g, G_M) == m &&
            word_of(process, g, G_SCHED_PC) != 0 &&
            stack_holds(process, g, word_of(process, g, G_SCHED_SP)))
            return g;
    }
    return 0;
}

static bool resume_goroutine(struct step *step)
{
    struct process *process = step->reader->process;
    uint64_t g = find_goroutine(process, find_m(step));
    if (!g)
        return false;
    step->caller->registers = (struct registers){.pc = word_of(process, g, G_SCHED_PC)};
    registers_set(&step->caller->registers, process->arch->sp_register,
                  word_of(process, g, G_SCHED_SP));
    step->return_address_at = 0;
    /* The saved PC may be the first instruction of a function that only marks the switch. */
    struct symbol symbol;
    uint64_t pc = step->caller->registers.pc;
    bool at_entry = symtab_at(step->place->module, pc, &symbol) && symbol.address == pc;
    return step_arrive(step, TRUST_CFI, at_entry) == STEP_TAKEN;
}

bool go_step(struct step *step, enum stop *stop)
{
    switch (step->place->site->go_role) {
    case GO_OUTERMOST:
        *stop = STOP_OUTERMOST;
        return true;
    case GO_INJECTED:
        if (step_by_tables(step) != STEP_TAKEN)
            return false;
        *stop = step_arrive(step, TRUST_CFI, true);
        return true;
    default:
        *stop = STEP_TAKEN;
        return !step->frame->interrupted && resume_goroutine(step);
    }
}
