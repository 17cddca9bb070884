/* A recursion need not have a period, so this counts how often each function occurs. */
#include "model/recursion.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/map.h"

enum {
    RECURRENCES = 4, /* that make a function part of a recursion */
    RAREST = 32,     /* unless the commonest is this many times commoner */
};

const char *recursion_function_of(const struct frame *frame, struct arena *arena)
{
    bool is_executable = is_present(frame->mapping_perms) && strchr(frame->mapping_perms, 'x');
    bool is_placed = is_present(frame->module) && frame->has_offset;
    if (!frame_is_seen(frame) || !(is_present(frame->function) || is_placed || is_executable))
        return NULL;
    if (is_present(frame->function) || !is_placed || !frame->has_start)
        return utf8_repaired(frame_label(frame, arena), arena);
    return utf8_repaired(arena_format(arena, "%s+0x%" PRIx64, frame->module, frame->start), arena);
}

struct tally {
    const char *function;
    uint64_t count;
    bool is_listed;
};

/* With `scripts` a script's functions count, and its interpreter's do not. */
static bool counts(const struct frame *frame, bool scripts)
{
    return scripts ? !frame->interpreter : !frame->language;
}

/* Points each frame to its function's tally, and returns the highest count. */
static uint64_t count_functions(const struct thread *thread, const uint64_t *weights, bool scripts,
                                struct tally **tallies, struct arena *arena)
{
    struct map by_name = {0};
    uint64_t commonest = 0;
    for (size_t i = thread->fault_frame; i < thread->frame_count; i++) {
        const char *function = recursion_function_of(&thread->frames[i], arena);
        if (!function || !counts(&thread->frames[i], scripts))
            continue;
        tallies[i] = map_entry_named(&by_name, function, sizeof *tallies[i], arena);
        tallies[i]->function = function;
        tallies[i]->count += weights ? weights[i] : 1;
        commonest = larger_of(commonest, tallies[i]->count);
    }
    return commonest;
}

static struct recursion find(const struct thread *thread, const uint64_t *weights, bool scripts,
                             struct arena *arena)
{
    struct recursion found = {0};
    struct tally **tallies = ARENA_ARRAY(arena, struct tally *, thread->frame_count);
    uint64_t commonest = count_functions(thread, weights, scripts, tallies, arena);
    if (commonest < RECURRENCES)
        return found;

    /* The last turn of a cycle may not have reached all of its functions. */
    uint64_t fewest = larger_of(smaller_of(RECURRENCES, commonest - 1), commonest / RAREST);
    uint64_t kept = 0;
    size_t first = SIZE_MAX, last = 0;
    for (size_t i = thread->fault_frame; i < thread->frame_count; i++) {
        if (!tallies[i] || tallies[i]->count < fewest)
            continue;
        if (!tallies[i]->is_listed)
            string_list_add(&found.functions, tallies[i]->function, arena);
        tallies[i]->is_listed = true;
        first = smaller_of(first, i);
        last = i;
        bool is_call = scripts ? thread->frames[i].language != NULL : !thread->frames[i].inlined;
        kept += is_call;
        found.depth += !is_call ? 0 : weights ? weights[i] : 1;
    }
    string_list_sort_unique(&found.functions);
    found.innermost = &thread->frames[first];
    found.outermost = &thread->frames[last];

    /* Frames left out between two of the recursion's are the recursion's. */
    size_t gap = thread->elided_count ? thread->elided_at : SIZE_MAX;
    if (first < gap && gap <= last)
        found.depth = kept + (scripts ? thread->elided_scripts
                                      : thread->elided_count - thread->elided_scripts);
    for (size_t i = last + 1; i < thread->frame_count && i != gap && !found.entry; i++)
        found.entry = frame_is_seen(&thread->frames[i]) && counts(&thread->frames[i], scripts)
                          ? &thread->frames[i]
                          : NULL;
    return found;
}

/* An interpreter's functions recur under any script, so the script's own tell more. That is unless
 * native code recurs far more deeply, on top of them. */
struct recursion recursion_find(const struct thread *thread, const uint64_t *weights,
                                struct arena *arena)
{
    struct recursion native = find(thread, weights, false, arena);
    bool has_script = false;
    for (size_t i = 0; i < thread->frame_count; i++)
        has_script |= thread->frames[i].language != NULL;
    if (!has_script)
        return native;
    struct recursion script = find(thread, NULL, true, arena);
    return script.depth > 0 && script.depth >= native.depth / RAREST ? script : native;
}

void recursion_set_facts(const struct recursion *recursion, struct crash *crash)
{
    crash_set_list(crash, FACT_RECURSION_FUNCTIONS, recursion->functions);
    if (recursion->functions.count == 0)
        return;
    crash_set_number(crash, FACT_RECURSION_MEMBERS, recursion->functions.count);
    if (recursion->depth > 0)
        crash_set_number(crash, FACT_RECURSION_DEPTH, recursion->depth);
    if (recursion->entry && recursion_function_of(recursion->entry, crash->arena))
        crash_set_text(crash, FACT_RECURSION_ENTRY, frame_label(recursion->entry, crash->arena));
}
