#include "frames/locals.h"

#include <ctype.h>

#include "values/arguments.h"
#include "values/evaluate.h"
#include "values/show.h"

enum { FRAMES_TESTED = 64, VALUES_IN_ONE = 64, MOST_ON_LINE = 6 };

static struct scope scope_at(const struct subject *subject, size_t index)
{
    return scope_of(subject->process, subject->stack, crash_thread(subject->crash), index,
                    subject->symbols);
}

void provide_tested_locals(const struct subject *subject)
{
    const struct knowledge *knowledge = subject->knowledge;
    const struct thread *thread = crash_thread(subject->crash);
    struct arena *arena = subject->process->arena;
    if (!thread || !knowledge->reads_variable(knowledge->rules, LOCAL_PREFIX))
        return;
    for (size_t i = 0; i < smaller_of(thread->frame_count, thread->fault_frame + FRAMES_TESTED);
         i++) {
        struct frame *frame = &thread->frames[i];
        const struct scope scope =
            frame->path && !frame->extra_source ? scope_at(subject, i) : (struct scope){0};
        if (!scope.activation)
            continue;
        const struct variable_list *list = variables_locals(&scope.view, scope.activation);
        struct argument *all =
            ARENA_ARRAY(arena, struct argument, frame->arg_count + list->count + 1);
        for (size_t j = 0; j < frame->arg_count; j++)
            all[j] = frame->args[j];
        frame->args = all;
        for (size_t j = 0; j < list->count; j++) {
            const char *name = arena_format(arena, LOCAL_PREFIX "%s", list->items[j].name);
            if (list->items[j].is_hidden || !knowledge->reads_variable(knowledge->rules, name))
                continue;
            const struct object object = variable_object(&scope.view, &list->items[j]);
            all[frame->arg_count++] = (struct argument){name, arguments_value_of(&object), NULL};
        }
    }
}

static struct local *add_local(const struct subject *subject, struct frame *frame,
                               struct object object, const char *name)
{
    for (size_t i = 0; i < frame->local_count; i++)
        if (string_equal(frame->locals[i].shown.name, name))
            return &frame->locals[i];
    struct show_options options = {
        .data = subject->symbols->show_data, .follows_pointer = true, .most_values = VALUES_IN_ONE};
    object.spelling = name;
    struct local *local = ARENA_PUSH(subject->process->arena, frame->locals, frame->local_count);
    *local = (struct local){show_object(&object, &options), .value = arguments_value_of(&object)};
    options.data = false;
    const char *plain = subject->symbols->show_data ? show_object(&object, &options).text : NULL;
    local->without_data = string_equal(plain, local->shown.text) ? NULL : plain;
    return local;
}

/* Past the next step of a path such as a->b[i].c; or `at` itself. */
static const char *end_of_step(const char *at)
{
    const char *end = at + (string_starts_with(at, "->") ? 2 : *at == '.' || *at == '[');
    if (end == at || !is_identifier_char(*end))
        return at;
    while (is_identifier_char(*end))
        end++;
    return *at != '[' ? end : *end == ']' ? end + 1 : at;
}

/* Adds the longest beginning of the path that can be read. An element is a buffer's content. */
static void add_path(const struct subject *subject, const struct scope *scope, struct frame *frame,
                     const char *start, const char *end)
{
    struct arena *arena = subject->process->arena;
    const char *best = NULL;
    struct object found = {0};
    for (const char *before = NULL; end != before; before = end, end = end_of_step(end)) {
        const char *text = arena_substring(arena, start, (size_t)(end - start));
        struct formula_mistake mistake;
        const struct formula *formula = formula_parse(text, &mistake, arena);
        struct object object;
        uint8_t first;
        if (*end == '(' || !formula || (strchr(text, '[') && !subject->symbols->show_data) ||
            !evaluate_formula(scope, formula, &object, &mistake) ||
            (best && object_bytes(&object, &first, 1) != OBJECT_READ))
            break;
        best = text;
        found = object;
    }
    if (best)
        add_local(subject, frame, found, best)->is_on_line = true;
}

static void add_line(const struct subject *subject, const struct scope *scope, struct frame *frame)
{
    const char *line = frame->source;
    for (const char *at = line;
         *at && !string_starts_with(at, "//") && !string_starts_with(at, "/*");) {
        const char *start = at++;
        if (*start == '"')
            at += strcspn(at, "\"") + (strchr(at, '"') != NULL);
        if (!is_identifier_char(*start))
            continue;
        while (is_identifier_char(*at))
            at++;
        bool is_member =
            start > line &&
            (start[-1] == '.' || (start[-1] == '>' && start - 1 > line && start[-2] == '-'));
        if (!is_member && !isdigit((unsigned char)*start))
            add_path(subject, scope, frame, start, at);
    }
}

/* Without the source, the latest variables are the likeliest to matter. */
static void guess_line(struct frame *frame)
{
    for (size_t i = frame->local_count, marked = 0; i-- > 0 && marked < MOST_ON_LINE;) {
        struct local *local = &frame->locals[i];
        local->is_on_line = !local->is_argument && (local->value.state == VALUE_PRESENT ||
                                                    strstr(local->shown.text, "<corrupt"));
        marked += local->is_on_line;
    }
}

void locals_fill(const struct subject *subject, size_t index, bool is_culprit)
{
    struct frame *frame = &crash_thread(subject->crash)->frames[index];
    const struct scope scope = frame->path ? scope_at(subject, index) : (struct scope){0};
    if (!scope.activation)
        return;
    const struct variable_list *locals = variables_locals(&scope.view, scope.activation);
    const struct variable_list *parameters = variables_parameters(&scope.view, scope.activation);
    for (size_t i = 0; i < locals->count; i++)
        if (!locals->items[i].is_hidden)
            add_local(subject, frame, variable_object(&scope.view, &locals->items[i]),
                      locals->items[i].name);
    for (size_t i = 0; i < parameters->count; i++) {
        const struct variable *parameter = &parameters->items[i];
        size_t before = frame->local_count;
        struct local *local =
            add_local(subject, frame, variable_object(&scope.view, parameter), parameter->name);
        local->is_argument = frame->local_count > before && arguments_include(parameter->type) &&
                             parameter->type->kind != KIND_REFERENCE &&
                             parameter->type->kind != KIND_ENUM;
    }
    if (is_culprit && frame->source)
        add_line(subject, &scope, frame);
    else if (is_culprit)
        guess_line(frame);
}
