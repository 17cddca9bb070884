/* How to climb Go's stacks. Layouts: runtime/runtime2.go. */
#include "binary/symtab/go.h"
#include "model/signal.h"
#include "process/symtab.h"
#include "runtimes/go/go.h"
#include "runtimes/go/scheduler.h"

enum { M_G0 = 0, M_WORDS = 48, TLS_WORDS = 32 };

static bool stack_holds(struct process *process, uint64_t g, uint64_t address)
{
    return address >= memory_field(process, g, G_STACK_LOW) &&
           address < memory_field(process, g, G_STACK_HIGH);
}

/* The m of the thread whose g is `g`, if `sp` is 0 or on that thread's system stack; or else 0. */
static uint64_t m_of(struct process *process, uint64_t g, uint64_t sp)
{
    uint64_t m = memory_field(process, g, G_M), g0 = memory_field(process, m, M_G0);
    return m && memory_field(process, g0, G_M) == m && (!sp || stack_holds(process, g0, sp)) ? m
                                                                                             : 0;
}

/* The running g is in one of the thread's first thread-local words. */
static uint64_t find_m(struct process *process, const struct dump_thread *thread, uint64_t sp)
{
    uint64_t first = thread->thread_pointer - TLS_WORDS * process->arch->word_size;
    uint64_t m = 0;
    for (uint64_t i = 0; i < 2 * TLS_WORDS && !m; i++)
        m = m_of(process, memory_field(process, first, i), sp);
    for (int slot = 0; slot < REGISTER_SLOTS && !m; slot++)
        m = m_of(process, thread->registers.value[slot], sp);
    return m;
}

/* Where m.curg lies differs between versions. It is the one g there, besides g0, that points back
 * at the m and has been switched away from. */
static uint64_t find_goroutine(struct process *process, uint64_t m)
{
    for (uint64_t i = M_G0 + 1; m && i < M_WORDS; i++) {
        uint64_t g = memory_field(process, m, i);
        if (g && g != memory_field(process, m, M_G0) && memory_field(process, g, G_M) == m &&
            memory_field(process, g, G_SCHED_PC) != 0 &&
            stack_holds(process, g, memory_field(process, g, G_SCHED_SP)))
            return g;
    }
    return 0;
}

static bool resume_goroutine(struct step *step, enum stop *stop);
static const struct step_hook outermost = {NULL}, growing = {resume_goroutine},
                              switching = {resume_goroutine};

/* For a function that runs on the thread's own stack, on behalf of a goroutine. */
static bool resume_goroutine(struct step *step, enum stop *stop)
{
    if (step->frame->interrupted)
        return false;
    struct process *process = step->process;
    uint64_t m = find_m(process, step->thread, frame_sp(process->arch, step->frame));
    uint64_t g = find_goroutine(process, m);
    if (!g) {
        *stop = STOP_OUTERMOST; /* the goroutine was preempted, and is among the tasks */
        return m && step->place->site->hook == &growing;
    }
    step->caller->registers = (struct registers){.pc = memory_field(process, g, G_SCHED_PC)};
    registers_set(&step->caller->registers, process->arch->sp_register,
                  memory_field(process, g, G_SCHED_SP));
    step->return_address_at = 0;
    /* The saved PC may be the first instruction of a function that only marks the switch. */
    struct symbol symbol;
    uint64_t pc = step->caller->registers.pc;
    bool at_entry = symtab_at(step->place->module, pc, &symbol) && symbol.address == pc;
    /* In newer releases that function has a frame record, and nothing else, at the saved SP. */
    if (!at_entry && process->arch->pushes_return_address &&
        string_starts_with(symtab_name_at(step->place->module, pc), "runtime.systemstack_switch"))
        registers_set(&step->caller->registers, process->arch->frame_record.base_register,
                      memory_field(process, g, G_SCHED_SP));
    *stop = step_arrive(step, TRUST_CFI, at_entry);
    return *stop == STEP_TAKEN;
}

/* For a function that a signal handler made look called by the interrupted instruction. */
static bool step_to_interrupted(struct step *step, enum stop *stop)
{
    if (step_by_tables(step) != STEP_TAKEN)
        return false;
    *stop = step_arrive(step, TRUST_CFI, true);
    return true;
}

const struct row *go_row_at(struct module *module, uint64_t address, struct arena *arena)
{
    struct go_function function;
    if (!go_function_at(module_image(module), address - module->bias, &function) ||
        function.frame_size < 0)
        return NULL;
    const struct row row = row_of_plain_frame(module->process->arch, function.frame_size);
    return row_copy(&row, arena);
}

const struct step_hook *go_step_at(struct module *module, uint64_t address)
{
    static const struct step_hook injected = {step_to_interrupted};
    static const struct {
        const char *name;
        const struct step_hook *hook;
    } roles[] = {
        {"runtime.goexit", &outermost},     {"runtime.mstart", &outermost},
        {"runtime.rt0_go", &outermost},     {"runtime.mcall", &outermost},
        {"runtime.sigpanic", &injected},    {"runtime.asyncPreempt", &injected},
        {"runtime.morestack", &growing},    {"runtime.systemstack", &switching},
        {"runtime.asmcgocall", &switching},
    };
    const char *name = runtime_go.detect(module) ? symtab_name_at(module, address) : "";
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        if (!string_starts_with(name, roles[i].name))
            continue;
        const char *rest = name + strlen(roles[i].name);
        if (!*rest || string_equal(rest, ".abi0"))
            return roles[i].hook;
    }
    return NULL;
}

/* The fields move between versions, but keep their order: sig, in 32 bits; a slice; sigcode0,
 * sigcode1 and sigpc. What shares a word with sig is too small to be a fault's number. */
static bool fault_in(struct process *process, uint64_t g, uint64_t pc, struct signal_info *info)
{
    enum { SIGCODE0 = 2, SIGCODE1 = 1, SLICE = 5, INT_SIZE = 4 };
    uint64_t at = G_SCHED_PC + SLICE + 1;
    while (at < G_WORDS &&
           (memory_field(process, g, at) != pc || !memory_field(process, g, at - SIGCODE0)))
        at++;
    uint64_t slice = g + (at - SLICE) * process->arch->word_size, number = 0;
    for (uint64_t back = INT_SIZE; at < G_WORDS && back <= 2 * INT_SIZE; back += INT_SIZE) {
        memory_uint(process, slice - back, INT_SIZE, &number);
        if (number != LINUX_SIGSEGV && number != LINUX_SIGBUS && number != LINUX_SIGFPE)
            continue;
        int code = (uint8_t)memory_field(process, g, at - SIGCODE0);
        *info = (struct signal_info){.number = (int)number,
                                     .has_code = true,
                                     .code = code,
                                     .has_address = code != LINUX_SI_KERNEL,
                                     .address = memory_field(process, g, at - SIGCODE1)};
        return true;
    }
    return false;
}

bool go_fault_at(struct process *process, const struct dump_thread *thread, uint64_t pc,
                 struct signal_info *info)
{
    uint64_t m = find_m(process, thread, 0);
    for (uint64_t i = M_G0; m && i < M_WORDS; i++) {
        uint64_t g = memory_field(process, m, i);
        if (g && memory_field(process, g, G_M) == m && fault_in(process, g, pc, info))
            return true;
    }
    return false;
}
