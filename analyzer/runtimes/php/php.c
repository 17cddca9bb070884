/* PHP 8.2, built without thread safety. Nothing describes its structures at run time. */
#include "process/memory.h"
#include "process/symtab.h"
#include "runtimes/runtime.h"
#include "runtimes/script.h"

enum { CURRENT_CALL = 488 };
enum {
    CALL_OPLINE = 0,
    CALL_FUNCTION = 24,
    CALL_INFO = 40,
    CALL_CALLER = 48,
    ENTERED_FROM_C = 1 << 17
};
enum { FUNCTION_NAME = 8, FUNCTION_CLASS = 16, FUNCTION_FILE = 152, BUILT_IN = 1, EVALUATED = 4 };
enum { CLASS_NAME = 8, OPLINE_LINE = 24, STRING_LENGTH = 16, STRING_TEXT = 24 };

struct php {
    struct process *process;
    uint64_t globals;
    const char *problem;
};

static bool detect(struct module *module)
{
    return string_starts_with(module->name, "php") || string_starts_with(module->name, "libphp");
}

/* The release shows only in which functions there are. */
static void *open_interpreter(struct module *module)
{
    struct process *process = module->process;
    struct symbol globals;
    if (!symtab_exports(module, "zend_execute"))
        return NULL;
    struct php *php = ARENA_NEW(process->arena, struct php);
    php->process = process;
    const char *release =
        !symtab_exports(module, "zend_ini_parse_quantity") ? "before 8.2"
        : symtab_exports(module, "php_version") || symtab_exports(module, "zend_call_stack_get")
            ? "after 8.2"
        : !symtab_exported(module, "executor_globals", &globals) || process->dump->word_size != 8
            ? "8.2 in this build"
            : NULL;
    if (release)
        php->problem =
            arena_format(process->arena, "corewise cannot read PHP %s (%s)", release, module->name);
    else
        php->globals = globals.address;
    return php;
}

static const char *text_behind(struct process *process, uint64_t holder)
{
    uint64_t string = memory_peek(process, holder);
    return string ? memory_counted_text(process, string + STRING_TEXT,
                                        memory_peek(process, string + STRING_LENGTH))
                  : NULL;
}

static void walk_calls(void *data, struct script_runs *runs)
{
    const struct php *php = data;
    struct process *process = php->process;
    uint64_t steps = 0;
    for (uint64_t call = memory_peek(process, php->globals + CURRENT_CALL); call;
         call = memory_peek(process, call + CALL_CALLER)) {
        uint64_t function = memory_peek(process, call + CALL_FUNCTION), kind = BUILT_IN;
        if (function)
            memory_uint(process, function, 1, &kind);
        const char *name = text_behind(process, function + FUNCTION_NAME);
        const char *owner =
            name
                ? text_behind(process, memory_peek(process, function + FUNCTION_CLASS) + CLASS_NAME)
                : NULL;
        const struct frame frame = {
            .language = "php",
            .function = !name                  ? "{main}"
                        : owner && runs->hosts ? arena_format(process->arena, "%s::%s", owner, name)
                                               : name,
            .path = text_behind(process, function + FUNCTION_FILE),
            .line = memory_peek32(process, memory_peek(process, call + CALL_OPLINE) + OPLINE_LINE)};
        if (++steps > 2 * (uint64_t)LIMIT_SCRIPT_FRAMES || !kind || kind > EVALUATED ||
            (kind != BUILT_IN && !frame.path)) {
            script_give_up(runs->script, "a frame of PHP 8.2 is damaged or is not in the core");
            return;
        }
        if (kind == BUILT_IN)
            continue;
        if (!script_runs_add(runs, frame))
            return;
        if (memory_peek32(process, call + CALL_INFO) & ENTERED_FROM_C)
            script_runs_end_one(runs);
    }
}

static void frames(void *interpreter, struct script *script)
{
    const struct php *php = interpreter;
    if (script->stack->thread->tid != script->process->dump->pid)
        return;
    if (php->problem)
        script_give_up(script, "%s", php->problem);
    else
        script_add_runs(script, "execute_ex", interpreter, walk_calls);
}

const struct runtime runtime_php = {
    .detect = detect, .open_interpreter = open_interpreter, .frames = frames};
