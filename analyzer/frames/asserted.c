#include "frames/asserted.h"

#include <stdlib.h>

#include "frames/tail_calls.h"
#include "names/printed.h"
#include "names/stable.h"

enum {
    DEEPEST_CALLER = 12, /* frames from the fault */
    HELPER_FRAMES = 4    /* a program's own may pass the function's name on */
};

/* glibc's "PROGRAM: FILE:LINE: FUNCTION: Assertion `...' failed." */
static bool read_place(const char *message, struct frame *frame, struct arena *arena)
{
    const char *end = strstr(message, ": Assertion `"), *file = strstr(message, ": ");
    const char *colon = end && file < end ? strchr(file + 2, ':') : NULL;
    if (!colon || !isdigit((unsigned char)colon[1]))
        return false;
    char *rest;
    frame->line = (uint32_t)strtoul(colon + 1, &rest, 10);
    if (!string_starts_with(rest, ": ") || rest + 2 >= end)
        return false;
    frame->path = arena_substring(arena, file + 2, (size_t)(colon - file - 2));
    const char *pretty = arena_substring(arena, rest + 2, (size_t)(end - rest - 2));
    /* Each compiler spells a lambda or an operator in its own way. */
    frame->function =
        strstr(pretty, "lambda") || strstr(pretty, "operator")
            ? NULL
            : function_as_in_core(arena_substring(arena, pretty, strcspn(pretty, "[")), arena);
    return frame->function != NULL;
}

static const char *unqualified(const char *function, struct arena *arena)
{
    return unqualified_name(stable_function_name(function, arena));
}

/* A nameless frame may be that function itself. */
static bool is_missing(const char *function, const struct thread *thread, size_t caller,
                       struct arena *arena)
{
    const char *name = unqualified(function, arena);
    for (size_t i = caller; i < smaller_of(thread->frame_count, caller + HELPER_FRAMES); i++)
        if (is_present(thread->frames[i].function)
                ? string_equal(unqualified(thread->frames[i].function, arena), name)
                : i == caller)
            return false;
    return true;
}

/* 0 if there is none. */
static size_t find_caller(const struct thread *thread)
{
    for (size_t i = smaller_of(thread->frame_count, thread->fault_frame + DEEPEST_CALLER);
         i-- > thread->fault_frame + 1;)
        if (string_equal(thread->frames[i - 1].function, "__assert_fail"))
            return i;
    return 0;
}

void provide_asserting_frame(const struct subject *subject)
{
    struct thread *thread = crash_thread(subject->crash);
    struct arena *arena = subject->crash->arena;
    const char *message = crash_text(subject->crash, FACT_ABORT_MESSAGE);
    const size_t at = thread && message ? find_caller(thread) : 0;
    if (!at ||
        !module_is_program(subject, subject->stack->frames[thread->frames[at].physical].module))
        return;
    const struct frame *caller = &thread->frames[at];
    struct frame frame = {.pc = caller->pc,
                          .offset = caller->offset,
                          .has_pc = caller->has_pc,
                          .has_offset = caller->has_offset,
                          .module = caller->module,
                          .module_path = caller->module_path,
                          .has_listed_path = caller->has_listed_path,
                          .trust = caller->trust,
                          .inlined = true,
                          .asserted = true,
                          .guessed = caller->guessed,
                          .plugin = caller->plugin,
                          .physical = caller->physical};
    if (!read_place(message, &frame, arena) || !is_missing(frame.function, thread, at, arena))
        return;
    struct frame *frames = ARENA_ARRAY(arena, struct frame, thread->frame_count + 1);
    memcpy(frames, thread->frames, at * sizeof frame);
    frames[at] = frame;
    memcpy(frames + at + 1, caller, (thread->frame_count - at) * sizeof frame);
    thread->frames = frames;
    thread->frame_count++;
    thread->elided_at += thread->elided_count && thread->elided_at > at;
}
