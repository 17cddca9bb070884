/* CPython's threads, their frames, and the GIL. */
#include "runtimes/python/python.h"

#include "process/memory.h"
#include "runtimes/runtime.h"
#include "runtimes/script.h"
#include "runtimes/wait.h"

enum { MOST_INTERPRETERS = 64, DESCRIPTOR_SIZE = 4096, FRAMES_WITH_LOCALS = 8, OWNED_BY_C = 3 };
enum { GIL_HOLDER = 8, GIL_LOCKED = 16, GIL_CONDITION = 32, CONDITION_SIZE = 48 };

struct python_thread {
    uint64_t state, gil;
    int64_t tid;
};

/* Extensions have the release in their names too, but not first. */
static bool detect(struct module *module)
{
    return string_starts_with(module->name, "python") ||
           string_starts_with(module->name, "libpython");
}

/* A pthread_t is the thread pointer, or on some CPUs a little below it. */
static void add_state(struct python *python, uint64_t state, uint64_t gil)
{
    struct process *process = python->process;
    uint64_t pthread = memory_peek(process, state + python->at.pthread);
    for (const struct dump_thread *thread = process->dump->threads;
         thread < process->dump->threads + process->dump->thread_count; thread++) {
        uint64_t pointer = thread->thread_pointer - process->arch->thread_pointer_bias;
        if (!pthread || (thread->thread_pointer ? pointer - pthread >= DESCRIPTOR_SIZE
                                                : process->dump->thread_count > 1))
            continue;
        struct python_thread *known =
            map_entry(&python->states, (uint64_t)thread->tid, sizeof *known, process->arena);
        if (!known->state || memory_peek(process, gil + GIL_HOLDER) == state)
            *known = (struct python_thread){state, gil, thread->tid};
        return;
    }
}

static const struct python_thread *thread_of(struct python *python, int64_t tid)
{
    struct process *process = python->process;
    const struct python_layout *at = &python->at;
    uint64_t interpreter =
        python->has_states ? 0 : memory_peek(process, python->runtime + at->first_interpreter);
    python->has_states = true;
    for (size_t i = 0, budget = 2 * process->dump->thread_count + DESCRIPTOR_SIZE;
         interpreter && i < MOST_INTERPRETERS; i++) {
        uint64_t gil = at->gil_pointer ? memory_peek(process, interpreter + at->gil_pointer)
                                       : python->runtime + at->gil_in_runtime;
        for (uint64_t state = memory_peek(process, interpreter + at->first_thread); state && budget;
             state = memory_peek(process, state + at->next_thread), budget--)
            add_state(python, state, gil);
        interpreter = memory_peek(process, interpreter + at->next_interpreter);
    }
    return map_get(&python->states, (uint64_t)tid);
}

/* False if the frame does not lead to code with a name and a file. */
static bool read_frame(struct python *python, uint64_t address, uint64_t code, struct frame *frame)
{
    struct process *process = python->process;
    const struct python_layout *at = &python->at;
    int64_t unit =
        at->bytecode
            ? (int64_t)(memory_peek(process, address + at->position) - code - at->bytecode) / 2
            : (int32_t)memory_peek32(process, address + at->position);
    unit = python->minor == 9 && unit > 0 ? unit / 2 : unit;
    uint64_t key = code ^ (uint64_t)unit << 48;
    struct frame *known = map_get(&python->places, key);
    if (!known) {
        if (memory_peek(process, code + at->type) != python->code_type)
            return false;
        known = ARENA_NEW(process->arena, struct frame);
        *known =
            (struct frame){.language = "python",
                           .function = python_text(python, memory_peek(process, code + at->name)),
                           .path = python_text(python, memory_peek(process, code + at->file)),
                           .line = python_line(python, code, unit)};
        map_put(&python->places, key, known, process->arena);
    }
    *frame = *known;
    return frame->function && frame->path;
}

struct python_walk {
    struct python *python;
    uint64_t newest;
};

/* From 3.11 one native call runs several frames. Their last has a flag, and from 3.12 a frame that
 * C owns follows it. */
static void walk_frames(void *data, struct script_runs *runs)
{
    const struct python_walk *walk = data;
    struct python *python = walk->python;
    struct process *process = python->process;
    const struct python_layout *at = &python->at;
    bool has_locals =
        runs->hosts && runs->script->options->show_data && runs->script->thread->crashed;
    uint64_t steps = 0, owner = 1;
    for (uint64_t address = walk->newest; address;
         address = memory_peek(process, address + at->caller)) {
        if (at->owner)
            memory_uint(process, address + at->owner, 1, &owner);
        uint64_t code = memory_peek(process, address + at->code) & ~UINT64_C(3);
        bool is_mark = python->minor >= 12 && owner >= OWNED_BY_C;
        struct frame frame;
        if (++steps > 2 * (uint64_t)LIMIT_SCRIPT_FRAMES ||
            (!is_mark && !read_frame(python, address, code, &frame))) {
            script_give_up(runs->script, "a frame of CPython 3.%u is damaged or is not in the core",
                           python->minor);
            return;
        }
        if (!is_mark && has_locals && runs->frames < FRAMES_WITH_LOCALS)
            python_add_locals(python, address, code, &frame);
        /* The interpreter puts a frame of its own under a class's __init__. */
        bool is_shim = !is_mark && python->minor >= 13 && string_equal(frame.path, "__init__");
        if (!is_mark && !is_shim && !script_runs_add(runs, frame))
            return;
        if (runs->is_open && (python->minor >= 12 ? is_mark : owner))
            script_runs_end_one(runs);
    }
}

static void frames(void *interpreter, struct script *script)
{
    struct python *python = interpreter;
    if (python->problem) {
        script_give_up(script, "%s", python->problem);
        return;
    }
    const struct python_thread *thread = thread_of(python, script->stack->thread->tid);
    struct python_walk walk = {
        python, thread ? memory_peek(python->process, thread->state + python->at.current) : 0};
    if (python->minor == 11 || python->minor == 12)
        walk.newest = memory_peek(python->process, walk.newest + (python->minor == 11 ? 8 : 0));
    script_add_runs(script, "_PyEval_EvalFrameDefault", &walk, walk_frames);
}

/* The wait has a timeout, but only in order to ask the holder again. */
static bool wait_for_gil(struct roster *roster, const struct futex_call *call, struct wait *wait)
{
    struct process *process = roster->process;
    struct python *python = script_interpreter(process, &runtime_python);
    const struct python_thread *waiter =
        python && !python->problem ? thread_of(python, call->tid) : NULL;
    if (!waiter || call->address - (waiter->gil + GIL_CONDITION) >= CONDITION_SIZE ||
        memory_peek32(process, waiter->gil + GIL_LOCKED) != 1)
        return false;
    for (size_t i = 0; i < process->dump->thread_count; i++) {
        const struct python_thread *holder = thread_of(python, process->dump->threads[i].tid);
        if (holder && holder != waiter &&
            holder->state == memory_peek(process, waiter->gil + GIL_HOLDER)) {
            *wait = (struct wait){WAIT_MUTEX, waiter->gil, .owner = holder->tid, .name = "the GIL"};
            return true;
        }
    }
    return false;
}

const struct runtime runtime_python = {
    .detect = detect, .open_interpreter = python_open, .frames = frames, .wait = wait_for_gil};
