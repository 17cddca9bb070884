/* A Rust panic that ended in an abort. */
#include <inttypes.h>

#include "runtimes/printed.h"
#include "runtimes/runtime.h"
#include "runtimes/rust/unwinding.h"
#include "runtimes/rust/value.h"

enum {
    PANIC_STACK_SIZE = 3072, /* from raise() out to the panic's arguments */
    HOOK_INFO_WORDS = 3,     /* how far apart PanicHookInfo may keep location and payload */
    LONGEST_PATH = 4096,
};

struct location {
    uint64_t file, file_length;
    uint32_t line, column;
};

static bool read_location(const struct backtrace *bt, uint64_t address, struct location *location)
{
    if (!rust_is_static(bt, address))
        return false;
    location->file = memory_peek(bt->process, address);
    location->file_length = memory_field(bt->process, address, 1);
    location->line = memory_peek32(bt->process, address + 2 * bt->word);
    location->column = memory_peek32(bt->process, address + 2 * bt->word + 4);
    return location->file_length > 0 && location->file_length < LONGEST_PATH &&
           is_line_number(location->line) && is_line_number(location->column) &&
           memory_is_constant(bt->process, location->file);
}

static bool occurs_after(struct words stack, size_t index)
{
    for (size_t i = index + HOOK_INFO_WORDS; i < stack.count; i++)
        if (stack.values[i] == stack.values[index])
            return true;
    return false;
}

/* A PanicHookInfo is a payload, which lives further up the stack, beside a location, which the
 * callers hold too. Gives the location's address, or 0 if there is none at `index`. */
static uint64_t hook_info_at(const struct backtrace *bt, struct words stack, size_t index)
{
    uint64_t here = stack.address + index * bt->word;
    if (stack.values[index] <= here || stack.values[index] - here > PANIC_STACK_SIZE ||
        !rust_is_vtable(bt, stack.values[index + 1]))
        return 0;
    struct location location;
    size_t near = index - (size_t)smaller_of(index, HOOK_INFO_WORDS);
    for (; near <= index + HOOK_INFO_WORDS && near < stack.count; near++)
        if (read_location(bt, stack.values[near], &location) && occurs_after(stack, near))
            return stack.values[near];
    return 0;
}

/* When the default hook is inlined, its other trait objects lie beside the location too. */
static bool find_hook_info(const struct backtrace *bt, struct words stack, const char **message,
                           struct location *location)
{
    uint64_t first = 0;
    *message = NULL;
    for (size_t i = 0; !*message && i + 1 < stack.count; i++) {
        uint64_t found = hook_info_at(bt, stack, i);
        first = first ? first : found;
        if (found && found == first)
            *message = rust_payload_text(bt, stack.values[i], stack.values[i + 1]);
    }
    return read_location(bt, first, location);
}

/* With panic=abort the runtime goes on to rust_panic(). If it aborts before, it is because this
 * panic came while another was unwinding. Where frames have no names, only the message tells. */
static bool follows_another(const struct backtrace *bt, size_t hook, const char *message)
{
    if (hook == NO_FRAME)
        return message && string_starts_with(message, "panic in a ");
    for (size_t i = 0; i < hook; i++)
        if (bt->functions[i] && (string_ends_with(bt->functions[i], "rust_panic") ||
                                 strstr(bt->functions[i], "rust_start_panic")))
            return false;
    return true;
}

/* In old releases a second panic aborts before it unwinds. In later ones it unwinds out of the
 * destructor, and a third one reports that. */
static const char *earlier_panic(const struct backtrace *bt, const char *message)
{
    bool is_third = string_equal(message, "panic in a destructor during cleanup");
    return rust_first_in_flight(bt, is_third ? 2 : 1);
}

static void read_rust_panic(const struct backtrace *bt)
{
    size_t hook = backtrace_frame_containing(bt, "panic_with_hook");
    size_t abort = backtrace_frame_named(bt, "abort");
    if (hook == NO_FRAME && backtrace_function(bt, abort + 1)) {
        /* A guard's destructor may abort, to stop a panic from unwinding any further. */
        if (string_starts_with(backtrace_function(bt, abort + 1), "std::sys::"))
            crash_set_text(bt->crash, FACT_PANIC_EARLIER, rust_any_in_flight(bt));
        return;
    }
    if (hook != NO_FRAME)
        crash_set_text(bt->crash, FACT_PANIC_RUNTIME, "rust");

    /* abort() has a large frame that it does not fill, so that older data shows through. */
    size_t frame = hook != NO_FRAME ? hook : abort + 1 < bt->frame_count ? abort + 1 : 0;
    uint64_t sp = backtrace_frame_sp(bt, frame);
    struct words stack = memory_words(bt->process, sp, sp + PANIC_STACK_SIZE);
    const char *message;
    struct location location;
    if (!find_hook_info(bt, stack, &message, &location))
        return;
    const char *file = memory_counted_text(bt->process, location.file, location.file_length);
    if (hook == NO_FRAME && (file ? !string_ends_with(file, ".rs") : !message))
        return;
    /* The message may have been moved into a panic for which no handler was found. */
    if (!message && !follows_another(bt, hook, message))
        message = rust_any_in_flight(bt);

    crash_set_text(bt->crash, FACT_PANIC_RUNTIME, "rust");
    crash_set_text(bt->crash, FACT_PANIC_MESSAGE, message);
    if (file)
        crash_set_text(bt->crash, FACT_PANIC_LOCATION,
                       arena_format(bt->arena, "%s:%" PRIu32 ":%" PRIu32, file, location.line,
                                    location.column));
    if (follows_another(bt, hook, message))
        crash_set_text(bt->crash, FACT_PANIC_EARLIER, earlier_panic(bt, message));
}

const struct runtime runtime_rust = {.last_words = read_rust_panic, .may_trap = true};
