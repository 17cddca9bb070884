#include "runtimes/script.h"

#include "base/escape.h"
#include "runtimes/runtime.h"

enum { INNER = LIMIT_INNER_FRAMES, OUTER = LIMIT_OUTER_FRAMES };

struct interpreter {
    const struct runtime *runtime;
    void *reader;
};

struct interpreters {
    struct interpreter *items;
    size_t count;
    struct map asked; /* modules, by their start */
};

void *script_interpreter(struct process *process, const struct runtime *runtime)
{
    for (size_t i = 0; process->interpreters && i < process->interpreters->count; i++)
        if (process->interpreters->items[i].runtime == runtime)
            return process->interpreters->items[i].reader;
    return NULL;
}

static void try_module(const struct runtime *runtime, struct module *module)
{
    struct process *process = module->process;
    struct interpreters *found = process->interpreters;
    void *reader = script_interpreter(process, runtime) ? NULL : runtime->open_interpreter(module);
    if (reader)
        *ARENA_PUSH(process->arena, found->items, found->count) =
            (struct interpreter){runtime, reader};
}

/* The binaries that a stack runs through are open already, so asking about them costs little. Of
 * the others, only those with an interpreter's name are opened. */
static void find_interpreters(struct process *process, const struct stack *stack)
{
    bool is_first = !process->interpreters;
    if (is_first)
        process->interpreters = ARENA_NEW(process->arena, struct interpreters);
    for (size_t i = 0; i < stack->frame_count; i++) {
        struct module *module = stack->frames[i].module;
        if (!module || module->is_jit ||
            !map_mark(&process->interpreters->asked, module->start, process->arena))
            continue;
        for (size_t r = 0; runtimes[r]; r++)
            if (runtimes[r]->open_interpreter)
                try_module(runtimes[r], module);
    }
    for (size_t r = 0; is_first && runtimes[r]; r++) {
        const struct runtime *runtime = runtimes[r];
        for (size_t m = 0; runtime->open_interpreter && m < process->module_count; m++)
            if (runtime->detect && runtime->detect(&process->modules[m]))
                try_module(runtime, &process->modules[m]);
    }
}

static struct script_frame *slot(const struct script *script, uint64_t number)
{
    return &script->frames[number < INNER ? number : INNER + (number - INNER) % OUTER];
}

void script_add(struct script *script, size_t host, struct frame frame)
{
    if (host == HOST_ELIDED) {
        script->elided_count++;
        return;
    }
    if (host < script->stack->frame_count)
        script->is_interpreter[host] = true;
    struct script_frame added = {frame, host};
    if (script->count < INNER + OUTER) {
        size_t count = (size_t)script->count;
        *ARENA_PUSH(script->scratch, script->frames, count) = added;
    } else {
        *slot(script, script->count) = added;
    }
    script->count++;
}

/* The physical frames of one function, innermost first. */
struct script_hosts {
    const struct script *script;
    size_t *frames, count;
    size_t before_gap; /* how many; SIZE_MAX if the stack has none */
};

static struct script_hosts script_hosts_named(const struct script *script, const char *function)
{
    const struct thread *thread = script->thread;
    struct script_hosts hosts = {script,
                                 ARENA_ARRAY(script->scratch, size_t, thread->frame_count + 1),
                                 .before_gap = SIZE_MAX};
    for (size_t i = 0; i < thread->frame_count; i++) {
        if (thread->elided_count && i == thread->elided_at)
            hosts.before_gap = hosts.count;
        if (!thread->frames[i].inlined && string_equal(thread->frames[i].function, function))
            hosts.frames[hosts.count++] = thread->frames[i].physical;
    }
    return hosts;
}

/* A piece of the function that the compiler moved away has no name, so there may be too few. */
static size_t script_host_of_run(const struct script_hosts *hosts, uint64_t run, uint64_t runs)
{
    const struct script *script = hosts->script;
    size_t last = script->stack->frame_count, first = script->stack->fault_frame;
    if (run >= hosts->before_gap)
        return runs - run <= hosts->count - hosts->before_gap
                   ? hosts->frames[hosts->count - (runs - run)]
                   : HOST_ELIDED;
    if (script->stack->stop != STOP_OUTERMOST || hosts->before_gap != SIZE_MAX ||
        hosts->count >= runs)
        return run < hosts->count ? hosts->frames[run] : last;
    if (runs - run <= hosts->count)
        return hosts->frames[hosts->count - (runs - run)];
    while (first < last && !script->is_interpreter[first])
        first++;
    return hosts->count ? smaller_of(first, hosts->frames[0]) : first;
}

void script_add_runs(struct script *script, const char *function, void *data,
                     void (*walk)(void *data, struct script_runs *runs))
{
    const struct script_hosts hosts = script_hosts_named(script, function);
    struct script_runs runs = {.script = script};
    walk(data, &runs);
    if (script->failure)
        return;
    runs = (struct script_runs){script, &hosts, .total = runs.done + runs.is_open};
    walk(data, &runs);
}

bool script_runs_add(struct script_runs *runs, struct frame frame)
{
    runs->is_open = true;
    if (runs->hosts)
        script_add(runs->script, script_host_of_run(runs->hosts, runs->done, runs->total), frame);
    if (++runs->frames <= LIMIT_SCRIPT_FRAMES)
        return true;
    script_give_up(runs->script, "the %s frames do not end (LIMIT_SCRIPT_FRAMES)", frame.language);
    return false;
}

void script_runs_end_one(struct script_runs *runs)
{
    runs->done++;
    runs->is_open = false;
}

void *script_open(struct process *process, const struct runtime *runtime)
{
    find_interpreters(process, &(struct stack){0});
    return script_interpreter(process, runtime);
}

void script_give_up(struct script *script, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!script->failure)
        script->failure = arena_vformat(script->scratch, format, arguments);
    va_end(arguments);
}

/* Whether the script's frame would have been the culprit. */
static bool faults_in_interpreter(const struct script *script)
{
    for (size_t i = script->stack->fault_frame; i < script->stack->frame_count; i++) {
        const struct module *module = script->stack->frames[i].module;
        if (script->is_interpreter[i])
            return true;
        if (module && !module_is_runtime(script->options, module))
            return false;
    }
    return false;
}

static void warn_of_failure(const struct script *script)
{
    bool is_loss = script->thread->crashed && faults_in_interpreter(script);
    (is_loss ? crash_warn_of_loss : crash_warn)(script->process->crash, "script-unread",
                                                "%s, so the script's frames are not shown",
                                                script->failure);
}

/* A script's frame lies where its host does, as an inlined call would. */
static struct frame placed(const struct script *script, struct frame frame,
                           const struct frame *host)
{
    struct arena *arena = script->process->arena;
    frame.function = frame.function ? utf8_repaired(frame.function, arena) : NULL;
    frame.path = frame.path ? utf8_repaired(frame.path, arena) : NULL;
    frame.inlined = true;
    frame.never_returns = frame.thin = frame.fatal_helper = TRUTH_FALSE;
    frame.physical = host ? host->physical : script->stack->frame_count;
    if (!host)
        return frame;
    frame.pc = host->pc;
    frame.has_pc = host->has_pc;
    frame.offset = host->offset;
    frame.has_offset = host->has_offset;
    frame.module = host->module;
    frame.mapping_kind = host->mapping_kind;
    frame.mapping_perms = host->mapping_perms;
    frame.generated = host->generated;
    frame.has_cfi = host->has_cfi;
    frame.trust = host->trust;
    frame.guessed = host->guessed;
    return frame;
}

struct merged {
    struct frame *frames;
    size_t count;
    uint64_t next;           /* of the script's frames */
    size_t gap_from, gap_to; /* a thread has one gap, so this takes in all that lies between two */
};

static void note_gap(struct merged *merged)
{
    merged->gap_from = smaller_of(merged->gap_from, merged->count);
    merged->gap_to = merged->count;
}

static void merge_hosted(const struct script *script, const struct frame *host,
                         struct merged *merged)
{
    while (merged->next < script->count &&
           (!host || slot(script, merged->next)->host <= host->physical)) {
        if (merged->next >= INNER && merged->next + OUTER == script->count && merged->next > INNER)
            note_gap(merged);
        merged->frames[merged->count++] = placed(script, slot(script, merged->next++)->frame, host);
        if (merged->next == INNER && script->count > INNER + OUTER) {
            note_gap(merged);
            merged->next = script->count - OUTER;
        }
    }
}

static void close_gap(const struct script *script, struct merged *merged, struct thread *thread)
{
    uint64_t scripts =
        script->elided_count + larger_of(script->count, INNER + OUTER) - INNER - OUTER;
    thread->elided_count += scripts + merged->gap_to - merged->gap_from;
    for (size_t i = merged->gap_from; i < merged->gap_to; i++)
        scripts += merged->frames[i].language != NULL;
    thread->elided_scripts += scripts;
    thread->elided_at = merged->gap_from;
    thread->fault_frame = smaller_of(thread->fault_frame, merged->gap_from);
    memmove(&merged->frames[merged->gap_from], &merged->frames[merged->gap_to],
            (merged->count - merged->gap_to) * sizeof *merged->frames);
    merged->count -= merged->gap_to - merged->gap_from;
}

static void merge(const struct script *script, struct thread *thread)
{
    size_t most = thread->frame_count + smaller_of(script->count, INNER + OUTER);
    struct merged merged = {.frames = ARENA_ARRAY(script->process->arena, struct frame, most),
                            .gap_from = SIZE_MAX};
    size_t fault_frame = 0;
    for (size_t i = 0; i <= thread->frame_count; i++) {
        if (i == thread->fault_frame)
            fault_frame = merged.count;
        if (thread->elided_count && i == thread->elided_at)
            note_gap(&merged);
        if (i == thread->frame_count)
            break;
        struct frame frame = thread->frames[i];
        if (!frame.inlined)
            merge_hosted(script, &frame, &merged);
        const struct knowledge *knowledge = script->options->knowledge;
        frame.interpreter |= !frame.language && knowledge &&
                             knowledge->in_set(knowledge->rules, "interpreter.code", &frame);
        /* A function that left by a tail call may be another module's. */
        frame.interpreter |= !frame.language && !frame.tail_call &&
                             frame.physical < script->stack->frame_count &&
                             script->is_interpreter[frame.physical];
        if (frame.tail_call && frame.module)
            for (size_t j = 0; j < script->stack->frame_count && !frame.interpreter; j++)
                frame.interpreter =
                    script->is_interpreter[j] && script->stack->frames[j].module &&
                    string_equal(script->stack->frames[j].module->name, frame.module);
        merged.frames[merged.count++] = frame;
    }
    merge_hosted(script, NULL, &merged);
    thread->fault_frame = fault_frame;
    if (merged.gap_from != SIZE_MAX)
        close_gap(script, &merged, thread);
    thread->frames = merged.frames;
    thread->frame_count = merged.count;
}

static void weave_one(const struct subject *subject, const struct interpreter *interpreter,
                      const struct stack *stack, struct thread *thread)
{
    SCOPED(arena_close) struct arena *scratch = arena_open();
    struct script script = {
        .process = subject->process,
        .stack = stack,
        .thread = thread,
        .options = subject->symbols,
        .scratch = scratch,
        .is_interpreter = ARENA_ARRAY(scratch, bool, stack->frame_count),
    };
    const struct runtime *runtime = interpreter->runtime;
    for (size_t i = 0; runtime->detect && i < stack->frame_count; i++)
        script.is_interpreter[i] =
            stack->frames[i].module && runtime->detect(stack->frames[i].module);
    runtime->frames(interpreter->reader, &script);
    if (script.failure)
        warn_of_failure(&script);
    else if (script.count > 0)
        merge(&script, thread);
}

void script_weave(const struct subject *subject, const struct stack *stack, struct thread *thread)
{
    struct process *process = subject->process;
    if (!process->arch)
        return;
    find_interpreters(process, stack);
    for (size_t i = 0; i < process->interpreters->count; i++)
        weave_one(subject, &process->interpreters->items[i], stack, thread);
}
