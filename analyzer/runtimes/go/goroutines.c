/* The goroutines that no thread is running, as the crash's tasks. Source: runtime/runtime2.go. */
#include <inttypes.h>

#include "base/escape.h"
#include "base/limits.h"
#include "model/task_group.h"
#include "process/memory.h"
#include "process/symtab.h"
#include "runtimes/go/go.h"
#include "runtimes/go/scheduler.h"

enum {
    STATUS_IDLE = 0,
    STATUS_WAITING = 4,
    STATUS_DEAD = 6,
    STATUS_LEAKED = 10,
    STATUS_DEAD_EXTRA = 11,
    STATUS_SCAN_BIT = 0x1000,
};

enum { SUDOG_G = 0, SUDOG_ELEMENT = 3, SUDOG_CHANNEL = 10 };

struct goroutine {
    uint64_t address;
    uint64_t words[G_WORDS];
    uint64_t status, id, wait_reason;
};

/* What the goroutines with one stack share. */
struct shared_stack {
    struct thread thread;
    uint64_t *pcs;
    size_t pc_count;
    size_t semaphore_frame; /* the physical one that waits on a semaphore; 0 for none */
    struct shared_stack *same_hash;
};

struct census {
    struct process *process;
    struct go_scheduler scheduler;
    struct symbol_options symbols;
    struct arena *scratch;
    struct map stacks, creators, channels, semaphores;
    const char *wait_reasons[UINT8_MAX + 1];
    size_t unread;
};

static bool read_goroutine(const struct census *census, uint64_t address, struct goroutine *g)
{
    size_t word = census->process->arch->word_size;
    uint8_t raw[sizeof g->words];
    struct bytes bytes = {raw, memory_read(census->process, address, raw, G_WORDS * word)};
    struct cursor fields = cursor_over(bytes, census->process->arch->big_endian), words = fields;
    g->address = address;
    for (size_t i = 0; i < G_WORDS; i++)
        g->words[i] = cursor_uint(&words, word);
    cursor_seek(&fields, census->scheduler.status * word);
    g->status = cursor_uint(&fields, 4) & ~(uint64_t)STATUS_SCAN_BIT;
    cursor_skip(&fields, 4);
    g->id = cursor_uint(&fields, 8);
    cursor_skip(&fields, word + 8); /* schedlink, waitsince */
    g->wait_reason = cursor_uint(&fields, 1);
    return !fields.failed && g->status <= STATUS_DEAD_EXTRA;
}

/* In the words of Go's own tracebacks. */
static const char *state_of(struct census *census, const struct goroutine *g)
{
    static const char *const names[] = {"idle",      "runnable",  "running", "syscall",
                                        "waiting",   "",          "",        "",
                                        "copystack", "preempted", "leaked",  ""};
    enum { LONGEST_REASON = 64 };
    struct process *process = census->process;
    if ((g->status != STATUS_WAITING && g->status != STATUS_LEAKED) ||
        !census->scheduler.wait_reasons)
        return names[g->status];
    const char **reason = &census->wait_reasons[g->wait_reason];
    if (!*reason) {
        size_t at = 2 * (size_t)g->wait_reason;
        uint64_t text = memory_field(process, census->scheduler.wait_reasons, at);
        uint64_t length = memory_field(process, census->scheduler.wait_reasons, at + 1);
        if (length < LONGEST_REASON && memory_is_constant(process, text))
            *reason = memory_counted_text(process, text, length);
        *reason = *reason ? utf8_repaired(*reason, process->arena) : names[STATUS_WAITING];
    }
    return *reason;
}

static void walk(struct census *census, const struct goroutine *g, struct stack *stack)
{
    const struct arch *arch = census->process->arch;
    arena_reset(census->scratch);
    struct dump_thread *context = ARENA_NEW(census->scratch, struct dump_thread);
    context->has_registers = true;
    context->registers.pc = g->words[G_SCHED_PC];
    registers_set(&context->registers, arch->sp_register, g->words[G_SCHED_SP]);
    if (!arch->pushes_return_address)
        registers_set(&context->registers, arch->link_register,
                      g->words[census->scheduler.link_register]);
    unwind_thread(census->process, context, false, UNWINDER_NATIVE, census->scratch, stack);
}

static bool has_frames_of(const struct shared_stack *shared, const struct stack *stack)
{
    if (shared->pc_count != stack->frame_count || shared->thread.stop != stack->stop ||
        shared->thread.elided_count != stack->elided_count)
        return false;
    for (size_t i = 0; i < stack->frame_count; i++)
        if (shared->pcs[i] != stack->frames[i].registers.pc)
            return false;
    return true;
}

static struct shared_stack *new_stack(struct census *census, struct stack *stack)
{
    struct arena *arena = census->process->arena;
    struct shared_stack *shared = ARENA_NEW(arena, struct shared_stack);
    shared->pc_count = stack->frame_count;
    shared->pcs = ARENA_ARRAY(arena, uint64_t, stack->frame_count);
    for (size_t i = 0; i < stack->frame_count; i++)
        shared->pcs[i] = stack->frames[i].registers.pc;

    /* The saved PC is a return address, unless the goroutine has yet to start. */
    struct physical_frame *first = &stack->frames[0];
    struct symbol symbol;
    if (first->module && symtab_at(first->module, first->registers.pc, &symbol))
        first->interrupted = symbol.address == first->registers.pc;
    symbolize_stack(census->process, stack, &census->symbols, &shared->thread);
    for (size_t i = 0; i < shared->thread.frame_count; i++)
        if (string_equal(shared->thread.frames[i].function, "runtime.semacquire1"))
            shared->semaphore_frame = shared->thread.frames[i].physical;
    return shared;
}

static struct shared_stack *share(struct census *census, struct stack *stack)
{
    uint64_t hash = stack->elided_count;
    for (size_t i = 0; i < stack->frame_count; i++)
        hash = (hash ^ stack->frames[i].registers.pc) * UINT64_C(0x100000001b3);
    struct shared_stack *others = map_get(&census->stacks, hash), *shared = others;
    while (shared && !has_frames_of(shared, stack))
        shared = shared->same_hash;
    if (!shared) {
        shared = new_stack(census, stack);
        shared->same_hash = others;
        map_put(&census->stacks, hash, shared, census->process->arena);
    }
    return shared;
}

static const char *creator_of(struct census *census, const struct goroutine *g)
{
    struct process *process = census->process;
    uint64_t pc = census->scheduler.start_pc ? g->words[census->scheduler.start_pc - 2] : 0;
    if (g->id == 1 || process_module_at(process, pc) != census->scheduler.module)
        return NULL;
    char *creator = map_get(&census->creators, pc);
    if (!creator) {
        size_t count;
        const struct frame *frame = symbolize_address(process, pc - 1, &census->symbols, &count);
        creator = arena_string(process->arena, task_place(frame, process->arena));
        map_put(&census->creators, pc, creator, process->arena);
    }
    return creator;
}

/* Go 1.26 made two words of the element and of the channel, and keeps each in the second. */
static uint64_t sudog_pointer(const struct census *census, uint64_t sudog, size_t field)
{
    bool is_wide = image_section(module_image(census->scheduler.module), ".go.module") != NULL;
    size_t moved = !is_wide ? 0 : field == SUDOG_ELEMENT ? 1 : 2;
    return memory_field(census->process, sudog, field + moved);
}

static const char *channel_of(struct census *census, const struct goroutine *g)
{
    struct process *process = census->process;
    uint64_t sudog = census->scheduler.start_pc ? g->words[census->scheduler.start_pc + 2] : 0;
    if (process->arch->word_size != sizeof sudog ||
        memory_field(process, sudog, SUDOG_G) != g->address)
        return NULL;
    uint64_t channel = sudog_pointer(census, sudog, SUDOG_CHANNEL);
    char *label = map_get(&census->channels, channel);
    if (!label && dump_mapping_at(process->dump, channel)) {
        label = arena_format(process->arena, "channel 0x%" PRIx64, channel);
        map_put(&census->channels, channel, label, process->arena);
    }
    return label;
}

static const char *semaphore_label(struct census *census, uint64_t address)
{
    struct process *process = census->process;
    char *label = map_get(&census->semaphores, address);
    if (label || !dump_mapping_at(process->dump, address))
        return label;
    struct module *module = process_module_at(process, address);
    struct symbol symbol;
    label = module && symtab_at(module, address, &symbol) && !symbol.is_function
                ? arena_string(process->arena, utf8_repaired(symbol.name, process->arena))
                : arena_format(process->arena, "semaphore 0x%" PRIx64, address);
    map_put(&census->semaphores, address, label, process->arena);
    return label;
}

/* Locks and wait groups queue a sudog on a semaphore, and only the waiting frame points to it. */
static const char *semaphore_of(struct census *census, const struct goroutine *g,
                                const struct physical_frame *frame)
{
    enum { FRAME_WORDS = 32 };
    struct process *process = census->process;
    size_t word = process->arch->word_size;
    uint64_t sp = frame_sp(process->arch, frame);
    for (size_t i = 0; i < FRAME_WORDS && sp + i * word < frame->cfa; i++) {
        uint64_t sudog = memory_field(process, sp, i);
        bool is_on_stack = sudog >= g->words[G_STACK_LOW] && sudog < g->words[G_STACK_HIGH];
        if (!is_on_stack && !process_module_at(process, sudog) &&
            memory_field(process, sudog, SUDOG_G) == g->address)
            return semaphore_label(census, sudog_pointer(census, sudog, SUDOG_ELEMENT));
    }
    return NULL;
}

static void add_task(struct census *census, const struct goroutine *g)
{
    struct stack stack;
    walk(census, g, &stack);
    struct shared_stack *shared = share(census, &stack);
    struct task task = {.id = (int64_t)g->id,
                        .kind = "goroutine",
                        .state = state_of(census, g),
                        .created_by = creator_of(census, g),
                        .stack = &shared->thread};
    if (g->status == STATUS_WAITING && shared->semaphore_frame)
        task.waits_for = semaphore_of(census, g, &stack.frames[shared->semaphore_frame]);
    else if (string_starts_with(task.state, "chan "))
        task.waits_for = channel_of(census, g);
    struct crash *crash = census->process->crash;
    *ARENA_PUSH(crash->arena, crash->tasks, crash->task_count) = task;
}

static void visit(struct census *census, uint64_t address)
{
    struct goroutine g;
    if (!read_goroutine(census, address, &g)) {
        census->unread++;
        return;
    }
    if (g.status == STATUS_IDLE || g.status == STATUS_DEAD || g.status == STATUS_DEAD_EXTRA ||
        g.words[G_M] != 0)
        return;
    if (g.words[G_SCHED_G] != address || g.words[G_SCHED_SP] < g.words[G_STACK_LOW] ||
        g.words[G_SCHED_SP] > g.words[G_STACK_HIGH])
        census->unread++;
    else
        add_task(census, &g);
}

static void add_goroutines(struct census *census)
{
    struct process *process = census->process;
    uint64_t count = smaller_of(census->scheduler.count, LIMIT_TASKS);
    struct words list = memory_words(process, census->scheduler.list,
                                     census->scheduler.list + count * process->arch->word_size);
    if (count < census->scheduler.count)
        crash_warn_of_loss(process->crash, "limit",
                           "further goroutines are left out (LIMIT_TASKS)");
    census->unread = (size_t)count - list.count;
    for (size_t i = 0; i < list.count; i++)
        visit(census, list.values[i]);
    if (census->unread)
        crash_warn(process->crash, "runtime-unread",
                   "%zu of the %" PRIu64 " goroutines are damaged or not in the core",
                   census->unread, count);
}

/* Go's threads are nearly always in its code, so no other binary need be opened to find it. */
static struct module *module_of_runtime(const struct subject *subject)
{
    struct process *process = subject->process;
    for (size_t i = 0; i < subject->stack->frame_count; i++) {
        struct module *module = subject->stack->frames[i].module;
        if (module && runtime_go.detect(module))
            return module;
    }
    for (size_t i = 0; i < process->dump->thread_count; i++) {
        struct module *module = process_module_at(process, subject->threads[i]->registers.pc);
        if (module && runtime_go.detect(module))
            return module;
    }
    return NULL;
}

void go_tasks(const struct subject *subject, struct arena *scratch)
{
    struct module *module = module_of_runtime(subject);
    if (!module)
        return;
    struct census census = {
        .process = subject->process, .symbols = *subject->symbols, .scratch = scratch};
    census.symbols.full = false; /* arguments differ between the goroutines that share a stack */
    if (go_scheduler_find(module, &census.scheduler))
        add_goroutines(&census);
}
