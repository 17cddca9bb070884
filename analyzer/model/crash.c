#include "model/crash.h"

#include <assert.h>

#include "base/escape.h"
#include "base/limits.h"

struct crash *crash_new(struct arena *arena)
{
    struct crash *crash = ARENA_NEW(arena, struct crash);
    crash->arena = arena;
    for (size_t i = 0; i < FACT_COUNT; i++)
        crash->facts[i].type = fact_declaration((enum fact_id)i)->type;
    return crash;
}

struct thread *crash_thread(const struct crash *crash)
{
    for (size_t i = 0; i < crash->thread_count; i++)
        if (crash->threads[i].crashed)
            return &crash->threads[i];
    return NULL;
}

void crash_list_module_paths(const struct crash *crash)
{
    const struct thread *thread = crash_thread(crash);
    const struct module_record *module = NULL;
    for (size_t i = 0; thread && i < thread->frame_count; i++) {
        struct frame *frame = &thread->frames[i];
        if (frame->module_path || !is_present(frame->module))
            continue;
        if (!module || !string_equal(module->name, frame->module))
            module = crash_module_named(crash, frame->module);
        frame->module_path = module ? module->path : NULL;
        frame->has_listed_path = true;
    }
}

struct frame *crash_fault_frame(const struct crash *crash)
{
    const struct thread *thread = crash_thread(crash);
    if (!thread || thread->fault_frame >= thread->frame_count)
        return NULL;
    return &thread->frames[thread->fault_frame];
}

const struct module_record *crash_module_named(const struct crash *crash, const char *name)
{
    for (size_t i = 0; i < crash->module_count; i++)
        if (string_equal(crash->modules[i].name, name))
            return &crash->modules[i];
    return NULL;
}

void crash_set_number(struct crash *crash, enum fact_id id, uint64_t number)
{
    enum value_type type = fact_declaration(id)->type;
    assert(type == TYPE_INT || type == TYPE_ADDRESS);
    crash->facts[id] = value_of_number(type, number);
}

void crash_set_bool(struct crash *crash, enum fact_id id, bool holds)
{
    assert(fact_declaration(id)->type == TYPE_BOOL);
    crash->facts[id] = value_of_number(TYPE_BOOL, holds);
}

void crash_set_text(struct crash *crash, enum fact_id id, const char *text)
{
    enum value_type type = fact_declaration(id)->type;
    assert(type == TYPE_TEXT || type == TYPE_CONSTANT);
    const char *copy = arena_string(crash->arena, text);
    crash->facts[id] = value_of_text(type, utf8_repaired(copy, crash->arena));
}

void crash_set_list(struct crash *crash, enum fact_id id, struct string_list list)
{
    assert(fact_declaration(id)->type == TYPE_LIST);
    enum value_state state = list.count ? VALUE_PRESENT : VALUE_ABSENT;
    crash->facts[id] = (struct value){.state = state, .type = TYPE_LIST, .list = list};
}

void crash_set_absent(struct crash *crash, enum fact_id id)
{
    crash->facts[id] = (struct value){.state = VALUE_ABSENT, .type = fact_declaration(id)->type};
}

bool crash_number(const struct crash *crash, enum fact_id id, uint64_t *number)
{
    if (crash->facts[id].state != VALUE_PRESENT)
        return false;
    *number = crash->facts[id].number;
    return true;
}

bool crash_holds(const struct crash *crash, enum fact_id id)
{
    return crash->facts[id].state == VALUE_PRESENT && crash->facts[id].number;
}

const char *crash_text(const struct crash *crash, enum fact_id id)
{
    return crash->facts[id].state == VALUE_PRESENT ? crash->facts[id].text : NULL;
}

bool crash_text_is(const struct crash *crash, enum fact_id id, const char *text)
{
    return string_equal(crash_text(crash, id), text);
}

void crash_add_warning(struct crash *crash, struct warning warning)
{
    size_t at = 0;
    while (at < crash->warning_count && at < LIMIT_WARNINGS &&
           strcmp(crash->warnings[at].message, warning.message) != 0)
        at++;
    if (at == LIMIT_WARNINGS) {
        warning.code = "limit";
        warning.message = "further warnings are left out (LIMIT_WARNINGS)";
    }
    if (at == crash->warning_count)
        *ARENA_PUSH(crash->arena, crash->warnings, crash->warning_count) = warning;
    crash->warnings[at].is_loss |= warning.is_loss;
}

void crash_warn(struct crash *crash, const char *code, const char *format, ...)
{
    if (crash->warning_count > LIMIT_WARNINGS)
        return;
    va_list arguments;
    va_start(arguments, format);
    crash_add_warning(
        crash, (struct warning){code, arena_vformat(crash->arena, format, arguments), false});
    va_end(arguments);
}

void crash_warn_of_loss(struct crash *crash, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    crash_add_warning(crash,
                      (struct warning){code, arena_vformat(crash->arena, format, arguments), true});
    va_end(arguments);
}

bool crash_has_loss(const struct crash *crash)
{
    for (size_t i = 0; i < crash->warning_count; i++)
        if (crash->warnings[i].is_loss)
            return true;
    return false;
}

static const struct {
    const char *name;
    const char *phrase;
} stops[STOP_COUNT] = {
    [STOP_UNKNOWN] = {NULL, "the text shows no more frames"},
    [STOP_OUTERMOST] = {"outermost", "this is the thread's first frame"},
    [STOP_NO_REGISTERS] = {"no-registers", "the thread's registers are not known"},
    [STOP_MEMORY_MISSING] = {"memory-missing", "the rest of the stack is not in the core"},
    [STOP_MODULE_MISSING] = {"module-missing", "the binary for this code is missing or unusable"},
    [STOP_NO_UNWIND_INFO] = {"no-unwind-info",
                             "this code has no unwind tables, and no credible caller was found"},
    [STOP_STACK_CORRUPT] = {"stack-corrupt", "the saved return address or frame was overwritten"},
    [STOP_CYCLE] = {"cycle", "the frames lead back to themselves"},
    [STOP_LIMIT] = {"limit", "the rest is past the debugger's limit, or one of ours"},
};

const char *stop_name(enum stop stop)
{
    return stops[stop].name;
}

const char *stop_phrase(enum stop stop)
{
    return stops[stop].phrase;
}

const char *module_status_name(enum module_status status)
{
    static const char *const names[] = {
        [MODULE_MISSING] = "missing",
        [MODULE_MISMATCH] = "mismatch",
        [MODULE_UNVERIFIED] = "unverified",
        [MODULE_VERIFIED] = "verified",
    };
    return names[status];
}
