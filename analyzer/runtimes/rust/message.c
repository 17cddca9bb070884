/* A Rust panic that ended in an abort. */
#include <inttypes.h>

#include "runtimes/printed.h"
#include "runtimes/readers.h"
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

static bool read_location(const struct scene *scene, uint64_t address, struct location *location)
{
    if (!rust_is_static(scene, address))
        return false;
    location->file = scene_word(scene, address);
    location->file_length = scene_word(scene, address + scene->word);
    location->line = scene_uint32(scene, address + 2 * scene->word);
    location->column = scene_uint32(scene, address + 2 * scene->word + 4);
    return location->file_length > 0 && location->file_length < LONGEST_PATH &&
           is_line_number(location->line) && is_line_number(location->column) &&
           scene_is_constant(scene, location->file);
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
static uint64_t hook_info_at(const struct scene *scene, struct words stack, size_t index)
{
    uint64_t here = stack.address + index * scene->word;
    if (stack.values[index] <= here || stack.values[index] - here > PANIC_STACK_SIZE ||
        !rust_is_vtable(scene, stack.values[index + 1]))
        return 0;
    struct location location;
    size_t near = index - (size_t)smaller_of(index, HOOK_INFO_WORDS);
    for (; near <= index + HOOK_INFO_WORDS && near < stack.count; near++)
        if (read_location(scene, stack.values[near], &location) && occurs_after(stack, near))
            return stack.values[near];
    return 0;
}

/* When the default hook is inlined, its other trait objects lie beside the location too. */
static bool find_hook_info(const struct scene *scene, struct words stack, const char **message,
                           struct location *location)
{
    uint64_t first = 0;
    *message = NULL;
    for (size_t i = 0; !*message && i + 1 < stack.count; i++) {
        uint64_t found = hook_info_at(scene, stack, i);
        first = first ? first : found;
        if (found && found == first)
            *message = rust_payload_text(scene, stack.values[i], stack.values[i + 1]);
    }
    return read_location(scene, first, location);
}

/* With panic=abort the runtime goes on to rust_panic(). If it aborts before, it is because this
 * panic came while another was unwinding. Where frames have no names, only the message tells. */
static bool follows_another(const struct scene *scene, size_t hook, const char *message)
{
    if (hook == NO_FRAME)
        return message && string_starts_with(message, "panic in a ");
    for (size_t i = 0; i < hook; i++)
        if (scene->functions[i] && (string_ends_with(scene->functions[i], "rust_panic") ||
                                    strstr(scene->functions[i], "rust_start_panic")))
            return false;
    return true;
}

/* In old releases a second panic aborts before it unwinds. In later ones it unwinds out of the
 * destructor, and a third one reports that. */
static const char *earlier_panic(const struct scene *scene, const char *message)
{
    bool is_third = string_equal(message, "panic in a destructor during cleanup");
    return rust_first_in_flight(scene, is_third ? 2 : 1);
}

void read_rust_panic(const struct scene *scene)
{
    size_t hook = scene_frame_containing(scene, "panic_with_hook");
    size_t abort = scene_frame_named(scene, "abort");
    if (hook == NO_FRAME && scene_function(scene, abort + 1)) {
        /* A guard's destructor may abort, to stop a panic from unwinding any further. */
        if (string_starts_with(scene_function(scene, abort + 1), "std::sys::"))
            crash_set_text(scene->crash, FACT_PANIC_EARLIER, rust_any_in_flight(scene));
        return;
    }
    if (hook != NO_FRAME)
        crash_set_text(scene->crash, FACT_PANIC_RUNTIME, "rust");

    /* abort() has a large frame that it does not fill, so that older data shows through. */
    size_t frame = hook != NO_FRAME ? hook : abort + 1 < scene->frame_count ? abort + 1 : 0;
    uint64_t sp = scene_frame_sp(scene, frame);
    struct words stack = scene_words(scene, sp, sp + PANIC_STACK_SIZE);
    const char *message;
    struct location location;
    if (!find_hook_info(scene, stack, &message, &location))
        return;
    const char *file = scene_counted_text(scene, location.file, location.file_length);
    if (hook == NO_FRAME && (file ? !string_ends_with(file, ".rs") : !message))
        return;
    /* The message may have been moved into a panic for which no handler was found. */
    if (!message && !follows_another(scene, hook, message))
        message = rust_any_in_flight(scene);

    crash_set_text(scene->crash, FACT_PANIC_RUNTIME, "rust");
    crash_set_text(scene->crash, FACT_PANIC_MESSAGE, message);
    if (file)
        crash_set_text(scene->crash, FACT_PANIC_LOCATION,
                       arena_format(scene->arena, "%s:%" PRIu32 ":%" PRIu32, file, location.line,
                                    location.column));
    if (follows_another(scene, hook, message))
        crash_set_text(scene->crash, FACT_PANIC_EARLIER, earlier_panic(scene, message));
}
