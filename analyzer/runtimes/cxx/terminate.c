/* Whether std::terminate led to the abort, and what became of the thread's exception.
 * From the abort outwards the frames are: the handler, __terminate, std::terminate, its caller. */
#include "process/symtab.h"
#include "runtimes/cxx/cxx.h"
#include "runtimes/cxx/thrower.h"
#include "runtimes/cxx/thrown.h"
#include "runtimes/cxx/type_info.h"
#include "runtimes/outline.h"

enum {
    CALL_TERMINATE_SIZE = 20, /* clang's helper is a push and two calls */
    UNWINDER_FRAMES = 2,      /* between the personality routine and _Unwind_RaiseException */
    CLEANUP_FRAMES = 4,       /* a destructor, and those of the objects around it */
    FRAMES_OF_A_THROW = 3,
    DESCRIPTOR_WORDS = 3,
    THREAD_DESTRUCTOR_SIZE = 64,
};

static size_t first_named(const struct backtrace *bt, const char *const *names, size_t count)
{
    size_t first = NO_FRAME;
    for (size_t i = 0; i < count; i++)
        first = (size_t)smaller_of(first, backtrace_frame_named(bt, names[i]));
    return first;
}

/* The runtime's own handler, which prints the exception. libc++abi has had two wordings. */
static size_t find_printer(const struct backtrace *bt)
{
    static const struct {
        const char *function, *literal;
    } printers[] = {
        {"__gnu_cxx::__verbose_terminate_handler", "  what():  "},
        {"demangling_terminate_handler", "terminating with %s exception of type"},
        {"demangling_terminate_handler", "terminating due to %s exception of type"},
    };
    size_t frame = NO_FRAME;
    for (size_t i = 0; frame == NO_FRAME && i < COUNT_OF(printers); i++)
        frame = outline_find_frame(bt, printers[i].function, printers[i].literal);
    return frame;
}

/* Whether the frame runs the function at `entry`, or the part of it that the compiler moved away
 * as cold. Under the first PowerPC ABI, `entry` leads to a descriptor. */
static bool frame_runs(const struct backtrace *bt, size_t frame, uint64_t entry)
{
    uint64_t start, end;
    if (!backtrace_function_range(bt, frame, &start, &end))
        return false;
    if (start == dump_code_address(bt->process->dump, entry) ||
        start == memory_peek(bt->process, entry))
        return true;
    const struct module *module = bt->frames[frame].module;
    if (process_module_at(bt->process, entry) != module)
        return false;
    const struct function *hot = outline_at(code_address_of(bt->process, entry));
    for (size_t i = 0; i < hot->count; i++)
        if (hot->operations[i].has_target && hot->operations[i].kind != INSTRUCTION_CALL &&
            hot->operations[i].target + module->bias - start < end - start)
            return true;
    return false;
}

static size_t find_handler(const struct backtrace *bt, const struct exception *exception)
{
    for (size_t i = 0; i < bt->frame_count; i++)
        if (frame_runs(bt, i, exception->terminate_handler))
            return i;
    return NO_FRAME;
}

/* The runtime's handler rethrows the exception to get at what(), and so becomes its last catcher.
 * That shows with no binary at hand. */
static bool caught_by_shared_runtime(const struct backtrace *bt, const struct exception *exception)
{
    struct module *module = process_module_at(bt->process, exception->landing_pad);
    return module && module == process_module_at(bt->process, exception->terminate_handler) &&
           runtime_cxx.detect(module);
}

/* The same with binaries: in the handler's frame, or, if the stack is lost, its function. */
static bool caught_by_handler(const struct backtrace *bt, const struct exception *exception,
                              size_t frame)
{
    uint64_t start, end;
    return (backtrace_function_range(bt, frame, &start, &end) ||
            backtrace_range_at(bt, exception->terminate_handler, &start, &end)) &&
           exception->landing_pad >= start && exception->landing_pad < end;
}

/* The unwinder keeps the exception, and the pointer through which it calls this routine. */
static bool is_personality_routine(const struct backtrace *bt, size_t frame,
                                   const struct exception *exception)
{
    uint64_t start, end;
    return backtrace_function_range(bt, frame, &start, &end) &&
           frame + UNWINDER_FRAMES < bt->frame_count &&
           backtrace_frame_holds(bt, frame + 1, start) &&
           backtrace_frame_holds(bt, frame + 1, exception->unwind_header);
}

static bool is_no_larger(const struct backtrace *bt, size_t frame, uint64_t size)
{
    uint64_t start, end;
    return backtrace_function_range(bt, frame, &start, &end) && end - start <= size;
}

/* The cold part of a function can be as small, but nothing calls it. Older releases of clang give
 * their helper no unwind table. */
static bool is_clang_call_terminate(const struct backtrace *bt, size_t frame)
{
    uint64_t start, end;
    if (backtrace_function_range(bt, frame, &start, &end))
        return end - start <= CALL_TERMINATE_SIZE && backtrace_frame_entry(bt, frame) == start &&
               thrower_follows_one_call(bt, frame);
    struct module *module = bt->frames[frame].module;
    return bt->frames[frame - 1].has_cfi == TRUTH_TRUE && module &&
           module_status(module) >= MODULE_UNVERIFIED;
}

/* Newer GCCs move the call to std::terminate into a part of the function that has no name. */
static bool is_cold_part_of_thrower(const struct backtrace *bt, size_t frame)
{
    struct module *module = bt->frames[frame].module;
    const char *name = module == bt->frames[frame - 1].module
                           ? symtab_name_at(module, backtrace_frame_entry(bt, frame))
                           : "";
    return strstr(name, "__cxa_throw") || strstr(name, "rethrow");
}

/* `caller` is the frame that called std::terminate. NULL when it cannot be told. */
static const char *state_at_terminate(const struct backtrace *bt, size_t caller,
                                      const struct exception *exception)
{
    static const char *const throwers[] = {"__cxa_throw", "__cxa_rethrow", "std::rethrow_exception",
                                           "__cxa_rethrow_primary_exception"};
    static const char *const guards[] = {"__gxx_personality_v0", "__cxa_call_terminate",
                                         "__clang_call_terminate", "__cxa_call_unexpected"};
    size_t thrower = first_named(bt, throwers, COUNT_OF(throwers));
    size_t guard = first_named(bt, guards, COUNT_OF(guards));
    if (thrower != guard)
        return guard < thrower ? "noexcept" : "uncaught";
    if (caller >= bt->frame_count || bt->frames[caller].guessed)
        return NULL;
    if (bt->functions[caller])
        return "caught";
    if (is_clang_call_terminate(bt, caller) || is_personality_routine(bt, caller, exception))
        return "noexcept";
    /* A shared runtime exports the functions that throw, so they would have had names. */
    if (bt->functions[caller - 1])
        return is_cold_part_of_thrower(bt, caller) ? "uncaught" : "caught";
    enum truth threw = thrower_gave_up(bt, caller);
    if (threw == TRUTH_UNKNOWN)
        return NULL;
    return threw == TRUTH_TRUE ? "uncaught" : "caught";
}

/* A std::thread is only the address of the thread's descriptor. On x86 and in musl that begins with
 * its own address, and has it again two words on. */
static bool is_other_thread(const struct backtrace *bt, uint64_t handle)
{
    return handle != 0 && handle != bt->thread->thread_pointer &&
           memory_peek(bt->process, handle) == handle &&
           memory_peek(bt->process, handle + (DESCRIPTOR_WORDS - 1) * bt->word) == handle;
}

/* The destructor may be inlined into the frame that holds the object, or be given its address. */
static bool holds_thread(const struct backtrace *bt, size_t frame)
{
    struct words places[] = {backtrace_frame_words(bt, frame),
                             backtrace_frame_registers(bt, frame, true)};
    for (size_t p = 0; p < COUNT_OF(places); p++)
        for (size_t i = 0; i < places[p].count; i++)
            if (is_other_thread(bt, places[p].values[i]) ||
                is_other_thread(bt, memory_peek(bt->process, places[p].values[i])))
                return true;
    return false;
}

/* A function that is cleaning up keeps the exception, to go on unwinding it afterwards. */
static bool is_called_by_cleanup(const struct backtrace *bt, size_t caller,
                                 const struct exception *exception)
{
    for (size_t frame = caller + 1; frame <= caller + CLEANUP_FRAMES && frame < bt->frame_count;
         frame++)
        if (backtrace_frame_holds(bt, frame, exception->unwind_header))
            return true;
    return false;
}

static size_t find_terminate_caller(const struct backtrace *bt, size_t handler)
{
    size_t terminate = backtrace_frame_named(bt, "std::terminate");
    if (terminate != NO_FRAME)
        return terminate + 1;
    return handler == NO_FRAME ? NO_FRAME : handler + 3;
}

void cxx_terminate(const struct backtrace *bt)
{
    struct crash *crash = bt->crash;
    struct exception exception = {0};
    enum exception_search search =
        bt->plain_c ? EXCEPTION_NONE : exception_find_caught(bt, &exception);
    size_t printer = find_printer(bt), handler = printer;
    if (handler == NO_FRAME && search != EXCEPTION_NONE)
        handler = find_handler(bt, &exception);
    size_t caller = find_terminate_caller(bt, handler);

    bool unhandled = search != EXCEPTION_NONE && !exception.found_handler;
    bool printed = search != EXCEPTION_NONE && (caught_by_shared_runtime(bt, &exception) ||
                                                caught_by_handler(bt, &exception, handler));
    bool called = caller != NO_FRAME || unhandled || printed;
    const char *state = unhandled ? "uncaught"
                        : called  ? state_at_terminate(bt, caller, &exception)
                                  : "caught";
    /* A guess stands only if the runtime is seen to have been at work on that exception. */
    if (search == EXCEPTION_GUESSED && !printed && (!state || strcmp(state, "caught") == 0))
        search = EXCEPTION_NONE;
    if (search == EXCEPTION_NONE && called && exception_find_unwinding(bt, &exception)) {
        search = EXCEPTION_CURRENT;
        state = "unwinding";
        if (is_called_by_cleanup(bt, caller, &exception))
            crash_set_bool(crash, FACT_TERMINATE_IN_CLEANUP, true);
    }

    crash_set_bool(crash, FACT_TERMINATE_CALLED, called);
    if (caller < bt->frame_count && !bt->has_source[caller])
        crash_set_bool(
            crash, FACT_TERMINATE_UNJOINED,
            holds_thread(bt, caller) ||
                (is_no_larger(bt, caller, THREAD_DESTRUCTOR_SIZE) && holds_thread(bt, caller + 1)));
    if (search == EXCEPTION_NONE && called && bt->process->dump->holds.only_stacks) {
        const char *type = type_info_thrown(bt);
        crash_set_text(crash, FACT_EXCEPTION_TYPE, type);
        crash_set_text(crash, FACT_EXCEPTION_STATE,
                       type || !string_equal(state, "caught") ? state : NULL);
        return;
    }
    if (search == EXCEPTION_NONE) {
        crash_set_absent(crash, FACT_EXCEPTION_STATE);
        crash_set_absent(crash, FACT_EXCEPTION_TYPE);
        return;
    }
    crash_set_text(crash, FACT_EXCEPTION_STATE, state);
    if (printer == NO_FRAME && printed)
        printer = handler;
    thrown_describe(bt, &exception, string_equal(state, "unwinding") ? NO_FRAME : printer);
}

/* The runtime may be linked into a stripped binary, or lie beyond where the stack was lost. */
static bool may_hide_runtime(const struct backtrace *bt)
{
    size_t nameless = 0;
    for (size_t i = 0; i < bt->frame_count; i++)
        nameless += !bt->functions[i];
    return nameless >= FRAMES_OF_A_THROW || crash_thread(bt->crash)->stop == STOP_MODULE_MISSING;
}

/* A terminate handler may end the process by a fault or a trap instead of abort(). */
void cxx_terminate_cut_short(const struct backtrace *bt)
{
    static const char *const signs[] = {"std::terminate", "__cxa_throw", "__cxa_rethrow"};
    if (bt->crash->facts[FACT_TERMINATE_CALLED].state != VALUE_UNKNOWN || bt->plain_c ||
        (!may_hide_runtime(bt) && first_named(bt, signs, COUNT_OF(signs)) == NO_FRAME))
        return;
    struct crash trial = *bt->crash;
    struct backtrace on_trial = *bt;
    on_trial.crash = &trial;
    cxx_terminate(&on_trial);
    if (crash_holds(&trial, FACT_TERMINATE_CALLED))
        memcpy(bt->crash->facts, trial.facts, sizeof trial.facts);
}
