#include "facts/fatal/told.h"

#include "model/saying.h"
#include "process/memory.h"
#include "process/symtab.h"

static bool passed_value(const struct passed *passed, size_t index, uint64_t *value)
{
    const struct argument_value *argument =
        passed->step && index < CALL_ARGUMENTS ? &passed->step->arguments[index] : NULL;
    *value = argument ? argument->value : 0;
    return argument && (passed->constants_only ? argument->is_constant : argument->is_known);
}

static bool passed_number(const void *data, size_t index, uint64_t *value)
{
    const struct passed *passed = data;
    return !passed->constants_only && passed_value(passed, index, value);
}

static const char *passed_text(const void *data, size_t index)
{
    const struct passed *passed = data;
    uint64_t address;
    if (!passed_value(passed, index, &address))
        return NULL;
    if (passed->constants_only || memory_is_constant(passed->process, address))
        return memory_constant_text(passed->process, address);
    const char *text = memory_text(passed->process, address);
    return is_present(text) ? text : NULL;
}

struct wording_arguments passed_arguments(const struct passed *passed)
{
    return (struct wording_arguments){passed, passed_number, passed_text};
}

static const char *variable_text(const struct passed *passed, struct module *module,
                                 const struct saying_part *part)
{
    struct process *process = passed->process;
    const char *name = arena_substring(process->arena, part->text, part->length);
    struct symbol symbol;
    if (passed->constants_only ||
        !(symtab_named(module, name, &symbol) || symtab_named(process->executable, name, &symbol)))
        return NULL;
    return memory_text(process, part->kind == SAYING_POINTER ? memory_peek(process, symbol.address)
                                                             : symbol.address);
}

/* libstdc++'s begins with a pointer and a length, as a string_view of libc++'s does. */
static const char *string_text(const struct passed *passed, size_t index)
{
    struct process *process = passed->process;
    uint64_t object;
    if (!passed_number(passed, index, &object))
        return NULL;
    return memory_counted_text(process, memory_peek(process, object),
                               memory_peek(process, object + process->dump->word_size));
}

static void add_part(struct text *out, const struct saying_part *part, struct module *module,
                     const struct passed *passed)
{
    const struct wording_arguments arguments = passed_arguments(passed);
    const char *text = NULL;
    switch (part->kind) {
    case SAYING_LITERAL:
        text_add_bytes(out, part->text, part->length);
        return;
    case SAYING_NUMBER:
        wording_add_format(out, "%d", &arguments, part->argument);
        return;
    case SAYING_STRING:
        text = string_text(passed, part->argument);
        break;
    case SAYING_BUFFER:
    case SAYING_POINTER:
        text = variable_text(passed, module, part);
        break;
    default:
        text = passed_text(passed, part->argument);
    }
    if (!text)
        text_add_char(out, GAP_TEXT);
    else if (part->kind == SAYING_FORMAT)
        wording_add_format(out, text, passed->constants_only ? NULL : &arguments,
                           part->argument + 1);
    else
        text_add(out, text);
}

const char *told_wording(const struct link *link, struct module *module,
                         const struct passed *passed)
{
    SCOPED(text_free) struct text out = {0};
    struct saying_part part;
    for (const char *at = link->known->says; saying_next(&at, &part);)
        add_part(&out, &part, module, passed);
    return wording_line(text_string(&out), passed->process->arena);
}
