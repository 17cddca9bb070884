/* Each calls __cxa_get_globals, then the unwinder, and when that returns __cxa_begin_catch and
 * std::terminate. A catch block may end in the same two calls, but no program calls
 * __cxa_get_globals, which is known by being a small function that __cxa_begin_catch calls first.
 */
#include "runtimes/cxx/thrower.h"

#include "code/function.h"

enum {
    LARGEST_THROWER = 1024,
    LARGEST_FUNCTION = 8192,
    LARGEST_GET_GLOBALS = 192,
    LARGEST_THUNK = 8
};

struct calls {
    uint64_t *targets; /* of the direct ones, in the order of the code */
    size_t count;
};

/* Those of the function that begins at `start`, up to `end`. */
static struct calls calls_in(const struct backtrace *bt, struct code_address start, uint64_t end)
{
    struct calls calls = {0};
    const struct function *function = function_within(start, NULL, LARGEST_FUNCTION);
    for (size_t i = 0; i < function->count; i++) {
        const struct operation *call = &function->operations[i];
        if (call->kind == INSTRUCTION_CALL && call->has_target &&
            call->address + start.module->bias < end)
            *ARENA_PUSH(bt->arena, calls.targets, calls.count) =
                code_pointer(operation_target(call, start.module));
    }
    return calls;
}

/* Those that come before the frame's own call. */
static bool calls_so_far(const struct backtrace *bt, size_t frame, struct calls *calls)
{
    uint64_t start, end;
    if (!backtrace_function_range(bt, frame, &start, &end))
        return false;
    const struct registers *registers = &bt->frames[frame].registers;
    *calls = registers->pc - start > LARGEST_THROWER
                 ? (struct calls){0}
                 : calls_in(bt, code_address_in(bt->process, registers, start), registers->pc);
    calls->count -= calls->count > 0;
    return true;
}

/* The first function that this one calls, but for the thunk by which i386 code finds itself. */
static uint64_t first_callee(const struct backtrace *bt, uint64_t function, uint64_t *size)
{
    uint64_t start, end;
    if (!backtrace_range_at(bt, function, &start, &end))
        return 0;
    struct calls calls = calls_in(bt, code_address_of(bt->process, function),
                                  smaller_of(end, start + LARGEST_THROWER));
    for (size_t i = 0; i < calls.count && backtrace_range_at(bt, calls.targets[i], &start, &end);
         i++) {
        *size = end - start;
        if (*size > LARGEST_THUNK)
            return calls.targets[i];
    }
    return 0;
}

static bool has_get_globals(const struct backtrace *bt, struct calls calls, uint64_t begin_catch)
{
    uint64_t size = 0, get_globals = first_callee(bt, begin_catch, &size);
    for (size_t i = 0; get_globals && size <= LARGEST_GET_GLOBALS && i < calls.count; i++)
        if (calls.targets[i] == get_globals)
            return true;
    return false;
}

static bool ends_by_catching(const struct backtrace *bt, struct calls calls)
{
    /* A rethrow has a second way to terminate, whose call may come in between. */
    for (int tries = 0; tries < 2 && calls.count > 1; tries++) {
        uint64_t last = calls.targets[--calls.count];
        if (has_get_globals(bt, calls, last))
            return true;
    }
    return false;
}

/* In libc++abi __cxa_begin_catch is inlined, which leaves its call to __cxa_get_globals. */
static bool ends_by_catching_inline(struct calls calls)
{
    for (size_t i = 0; i + 2 < calls.count; i++)
        if (calls.targets[i] == calls.targets[calls.count - 1])
            return true;
    return false;
}

enum truth thrower_gave_up(const struct backtrace *bt, size_t caller)
{
    struct calls calls;
    /* libc++abi does not go through std::terminate, which puts its thrower one further in. */
    if (calls_so_far(bt, caller - 1, &calls) &&
        (ends_by_catching(bt, calls) || ends_by_catching_inline(calls)))
        return TRUTH_TRUE;
    /* The frame may be in a cold part, and the calls in the part that it was entered by. */
    uint64_t entry = backtrace_frame_entry(bt, caller), start, end;
    if (backtrace_range_at(bt, entry, &start, &end) && end - start <= LARGEST_THROWER &&
        physical_frame_address(&bt->frames[caller]) - start >= end - start &&
        ends_by_catching(bt, calls_in(bt, code_address_of(bt->process, entry), end)))
        return TRUTH_TRUE;
    return calls_so_far(bt, caller, &calls) ? truth_of(ends_by_catching(bt, calls)) : TRUTH_UNKNOWN;
}

bool thrower_follows_one_call(const struct backtrace *bt, size_t frame)
{
    struct calls calls;
    return calls_so_far(bt, frame, &calls) && calls.count == 1;
}
