#include "handover/print.h"

#include <inttypes.h>

#include "frames/subject.h"
#include "rules/culprit.h"
#include "values/evaluate.h"
#include "values/scalar_text.h"
#include "values/show.h"

enum { MOST_VALUES = 5000 };

struct printed_value print_check(const char *expression, struct arena *arena)
{
    struct formula_mistake mistake;
    formula_parse(expression, &mistake, arena);
    return (struct printed_value){expression, .problem = mistake.message, .column = mistake.column};
}

/* As a report numbers them. */
static bool find_frame(const struct thread *thread, uint64_t wanted, size_t *index)
{
    uint64_t seen = 0;
    for (*index = 0; *index < thread->frame_count; ++*index)
        if (frame_is_seen(&thread->frames[*index]) &&
            seen++ + (*index >= thread->elided_at ? thread->elided_count : 0) == wanted)
            return true;
    return false;
}

static bool find_scope(const struct print_request *request, const struct subject *subject,
                       struct scope *scope, struct error *err)
{
    struct process *process = subject->process;
    const struct crash *crash = subject->crash;
    size_t t = 0;
    while (request->tid && t < crash->thread_count &&
           (uint64_t)crash->threads[t].tid != *request->tid)
        t++;
    if (t == crash->thread_count)
        return error_set(err, ERROR_USAGE, "%s: has no thread %" PRIu64, crash->path,
                         *request->tid);
    const struct thread *thread = &crash->threads[t];
    const struct stack *stack = subject->stack;
    if (t > 0) {
        struct stack *other = ARENA_NEW(process->arena, struct stack);
        unwind_thread(process, subject->threads[t], false, UNWINDER_NATIVE, process->arena, other);
        stack = other;
    }
    struct culprit culprit = culprit_in_thread(subject->knowledge->rules, crash, thread);
    size_t index = culprit.found ? culprit.frame : thread->fault_frame;
    if (request->frame && !find_frame(thread, *request->frame, &index))
        return error_set(err, ERROR_USAGE, "%s: thread %" PRId64 " has no frame %" PRIu64,
                         crash->path, thread->tid, *request->frame);
    *scope = index < thread->frame_count ? scope_of(process, stack, thread, index, subject->symbols)
                                         : (struct scope){.view = {process, stack}};
    scope->is_thorough = true;
    return true;
}

static struct printed_value print_value(const struct scope *scope, const char *expression)
{
    static const struct show_options options = {
        .data = true, .reads_all_units = true, .most_values = MOST_VALUES};
    struct formula_mistake mistake;
    struct object object;
    const struct formula *formula = formula_parse(expression, &mistake, scope->view.process->arena);
    if (!evaluate_formula(scope, formula, &object, &mistake))
        return (struct printed_value){expression, .problem = mistake.message,
                                      .column = mistake.column};
    const struct shown shown = show_object(&object, &options);
    struct printed_value value = {expression, shown.type, shown.text, .column = formula->column};
    if (object.type->kind == KIND_VOID)
        value.problem = "its type is not known; cast its address to a pointer type";
    for (enum object_state state = OBJECT_OPTIMISED_OUT; state <= OBJECT_UNMAPPED; state++)
        if (string_equal(shown.text, scalar_state_text(state)))
            value.problem = state == OBJECT_UNMAPPED
                                ? arena_format(object.process->arena,
                                               "nothing is mapped at 0x%" PRIx64, object.address)
                            : state == OBJECT_NOT_DUMPED ? "its memory is not in the core"
                                                         : "it was optimised out";
    return value;
}

struct printed_value *print_values(const struct print_request *request,
                                   const struct subject *subject, struct error *err)
{
    struct scope scope;
    if (!find_scope(request, subject, &scope, err))
        return NULL;
    struct printed_value *values =
        ARENA_ARRAY(subject->process->arena, struct printed_value, request->expressions.count);
    for (size_t i = 0; i < request->expressions.count; i++)
        values[i] = print_value(&scope, request->expressions.items[i]);
    return values;
}
