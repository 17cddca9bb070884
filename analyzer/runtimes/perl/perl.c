/* Perl 5.36, built with threads. A context of a call holds the statement that made it. */
#include "process/memory.h"
#include "process/symtab.h"
#include "process/thread_storage.h"
#include "runtimes/runtime.h"
#include "runtimes/script.h"

enum { RELEASE = 36, INTERPRETER_SIZE = 3768, CURRENT_STATEMENT = 208, CURRENT_STACK = 224 };
enum { STACK_CONTEXTS = 8, STACK_BEFORE = 16, STACK_TOP = 32, MOST_STACKS = 100000 };
enum {
    CONTEXT_SIZE = 104,
    CONTEXT_STATEMENT = 16,
    CONTEXT_RETURN = 48,
    CONTEXT_CODE = 72,
    SUB = 9,
    EVAL = 11
};
enum { STATEMENT_LINE = 36, STATEMENT_FILE = 48 };
enum { CODE_PACKAGE = 32, CODE_GLOB = 56, CODE_FLAGS = 92, HAS_OWN_NAME = 0x8000 };
enum { GLOB_NAME = 32, GLOB_PACKAGE = 40, PACKAGE_NAME_AT = 32, PACKAGE_NAMES = 60, NAME_TEXT = 8 };

struct perl {
    struct module *module;
    uint64_t release, first, own_at; /* the first interpreter, and the place of a thread's own */
    bool is_known;
    uint64_t interpreter; /* of the thread at hand */
};

static bool detect(struct module *module)
{
    return string_starts_with(module->name, "perl") || string_starts_with(module->name, "libperl");
}

static void *open_interpreter(struct module *module)
{
    struct process *process = module->process;
    struct symbol release, size, first, own;
    if (!symtab_exported(module, "PL_version", &release))
        return NULL;
    struct perl *perl = ARENA_NEW(process->arena, struct perl);
    perl->module = module;
    memory_uint(process, release.address, 1, &perl->release);
    if (perl->release != RELEASE || !symtab_exported(module, "PL_interp_size", &size) ||
        (memory_peek32(process, size.address) & UINT16_MAX) != INTERPRETER_SIZE ||
        !symtab_exported(module, "PL_curinterp", &first) ||
        !symtab_exported(module, "PL_current_context", &own))
        return perl;
    perl->is_known = true;
    perl->first = memory_peek(process, first.address);
    perl->own_at = own.address;
    return perl;
}

/* A value's first word leads to its body. */
static uint64_t in_body(struct process *process, uint64_t value, uint64_t offset)
{
    return memory_peek(process, memory_peek(process, value) + offset);
}

static const char *name_of(struct process *process, uint64_t code)
{
    uint64_t glob = in_body(process, code, CODE_GLOB);
    bool has_own_name =
        memory_peek32(process, memory_peek(process, code) + CODE_FLAGS) & HAS_OWN_NAME;
    uint64_t package =
        has_own_name ? in_body(process, code, CODE_PACKAGE) : in_body(process, glob, GLOB_PACKAGE);
    uint64_t package_name = in_body(process, package, PACKAGE_NAME_AT);
    if (memory_peek32(process, memory_peek(process, package) + PACKAGE_NAMES))
        package_name = memory_peek(process, package_name);
    const char *name =
        memory_text(process, (has_own_name ? glob : in_body(process, glob, GLOB_NAME)) + NAME_TEXT);
    const char *prefix = memory_text(process, package_name + NAME_TEXT);
    return name && prefix ? arena_format(process->arena, "%s::%s", prefix, name) : name;
}

static bool add_statement(struct script_runs *runs, const char *function, uint64_t statement)
{
    struct process *process = runs->script->process;
    const struct frame frame = {
        .language = "perl",
        .function = function,
        .path = memory_text(process, memory_peek(process, statement + STATEMENT_FILE)),
        .line = memory_peek32(process, statement + STATEMENT_LINE)};
    if (!function || !frame.path)
        script_give_up(runs->script, "a frame of Perl 5.%d is damaged or is not in the core",
                       RELEASE);
    return function && frame.path && script_runs_add(runs, frame);
}

/* A call from C has no operation to return to. */
static void walk_contexts(void *data, struct script_runs *runs)
{
    const struct perl *perl = data;
    struct process *process = perl->module->process;
    uint64_t statement = memory_peek(process, perl->interpreter + CURRENT_STATEMENT), steps = 0;
    uint64_t stack = memory_peek(process, perl->interpreter + CURRENT_STACK);
    for (size_t i = 0; stack && i < MOST_STACKS;
         stack = memory_peek(process, stack + STACK_BEFORE), i++) {
        for (int64_t index = (int32_t)memory_peek32(process, stack + STACK_TOP); index >= 0;
             index--) {
            uint64_t context = memory_peek(process, stack + STACK_CONTEXTS) +
                               (uint64_t)index * CONTEXT_SIZE,
                     kind;
            if (!memory_uint(process, context, 1, &kind) ||
                ++steps > 4 * (uint64_t)LIMIT_SCRIPT_FRAMES) {
                add_statement(runs, NULL, 0);
                return;
            }
            if ((kind &= 15) != SUB && kind != EVAL)
                continue;
            if (!add_statement(runs,
                               kind == EVAL
                                   ? "(eval)"
                                   : name_of(process, memory_peek(process, context + CONTEXT_CODE)),
                               statement))
                return;
            statement = memory_peek(process, context + CONTEXT_STATEMENT);
            if (kind == SUB && !memory_peek(process, context + CONTEXT_RETURN))
                script_runs_end_one(runs);
        }
    }
    if (memory_peek32(process, statement + STATEMENT_LINE))
        add_statement(runs, "main", statement);
}

static void frames(void *interpreter, struct script *script)
{
    struct perl *perl = interpreter;
    const struct dump_thread *thread = script->stack->thread;
    if (!perl->is_known) {
        script_give_up(script, "this build of Perl 5.%d is not one that corewise can read",
                       (int)perl->release);
        return;
    }
    uint64_t storage = thread_storage_of(perl->module, thread);
    perl->interpreter = storage ? memory_peek(script->process, storage + perl->own_at) : 0;
    if (!perl->interpreter && thread->tid == script->process->dump->pid)
        perl->interpreter = perl->first;
    if (perl->interpreter)
        script_add_runs(script, "Perl_runops_standard", perl, walk_contexts);
}

const struct runtime runtime_perl = {
    .detect = detect, .open_interpreter = open_interpreter, .frames = frames};
