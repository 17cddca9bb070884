/* A Rust panic. Rust fixes no layout, so each thing is recognised by its shape. */
#include <inttypes.h>

#include "base/limits.h"
#include "facts/last_words/printed.h"
#include "facts/last_words/readers.h"
#include "modules/memory.h"

enum {
    PANIC_STACK_SIZE = 3072, /* from raise() out to the panic's arguments */
    HOOK_INFO_WORDS = 3,     /* how far apart PanicHookInfo may keep location and payload */
    LONGEST_PATH = 4096,
    UNWIND_HEADER_WORDS = 16, /* the payload follows an _Unwind_Exception of at most this size */
};

struct location {
    uint64_t file, file_length;
    uint32_t line, column;
};

static bool in_module(const struct scene *scene, uint64_t address)
{
    return address % scene->word == 0 && process_module_at(scene->process, address);
}

static bool read_location(const struct scene *scene, uint64_t address, struct location *location)
{
    if (!in_module(scene, address))
        return false;
    location->file = scene_word(scene, address);
    location->file_length = scene_word(scene, address + scene->word);
    location->line = scene_uint32(scene, address + 2 * scene->word);
    location->column = scene_uint32(scene, address + 2 * scene->word + 4);
    return location->file_length > 0 && location->file_length < LONGEST_PATH &&
           is_line_number(location->line) && is_line_number(location->column) &&
           scene_is_constant(scene, location->file);
}

/* A vtable begins with the drop function, the size and the alignment. */
static bool is_vtable(const struct scene *scene, uint64_t address)
{
    if (!in_module(scene, address))
        return false;
    uint64_t alignment = scene_word(scene, address + 2 * scene->word);
    return alignment > 0 && alignment <= 16 && (alignment & (alignment - 1)) == 0 &&
           scene_word(scene, address + scene->word) % alignment == 0 &&
           in_module(scene, scene_word(scene, address + 3 * scene->word) & ~UINT64_C(7));
}

/* The order of a String's pointer and capacity differs between releases; the length is last. */
static const char *string_text(const struct scene *scene, uint64_t string)
{
    uint64_t first = scene_word(scene, string), second = scene_word(scene, string + scene->word);
    uint64_t length = scene_word(scene, string + 2 * scene->word);
    uint64_t capacity = smaller_of(first, second);
    if (length > capacity || capacity > larger_of(4 * length, LONGEST_PATH))
        return NULL;
    return scene_counted_text(scene, larger_of(first, second), length);
}

static const char *literal_text(const struct scene *scene, uint64_t slice)
{
    uint64_t text = scene_word(scene, slice);
    return scene_is_constant(scene, text)
               ? scene_counted_text(scene, text, scene_word(scene, slice + scene->word))
               : NULL;
}

/* The text in a `dyn Any` that is a &str or a String; NULL for anything else. */
static const char *payload_text(const struct scene *scene, uint64_t data, uint64_t vtable)
{
    uint64_t size = scene_word(scene, vtable + scene->word);
    if (size == 2 * scene->word)
        return literal_text(scene, data);
    if (size == 3 * scene->word)
        return string_text(scene, data);
    /* Not yet a `dyn Any`: the arguments to format, and before or after them the result. */
    const char *text = size == 4 * scene->word ? string_text(scene, data) : NULL;
    return text || size != 4 * scene->word ? text : string_text(scene, data + scene->word);
}

static bool occurs_after(struct words stack, size_t index)
{
    for (size_t i = index + HOOK_INFO_WORDS; i < stack.count; i++)
        if (stack.values[i] == stack.values[index])
            return true;
    return false;
}

/* Finds the PanicHookInfo that the hook was given: a payload, which lives further up the stack,
 * beside a location, which the callers hold too. */
static bool find_hook_info(const struct scene *scene, struct words stack, size_t *payload,
                           struct location *location)
{
    for (size_t i = 0; i + 1 < stack.count; i++) {
        uint64_t here = stack.address + i * scene->word;
        if (stack.values[i] <= here || stack.values[i] - here > PANIC_STACK_SIZE ||
            !is_vtable(scene, stack.values[i + 1]))
            continue;
        size_t near = i - (size_t)smaller_of(i, HOOK_INFO_WORDS);
        for (; near <= i + HOOK_INFO_WORDS && near < stack.count; near++) {
            if (read_location(scene, stack.values[near], location) && occurs_after(stack, near)) {
                *payload = i;
                return true;
            }
        }
    }
    return false;
}

static const char *boxed_payload(const struct scene *scene, uint64_t exception)
{
    struct words words =
        scene_words(scene, exception, exception + UNWIND_HEADER_WORDS * scene->word);
    for (size_t i = 0; i + 1 < words.count; i++)
        if (!in_module(scene, words.values[i]) && is_vtable(scene, words.values[i + 1]))
            return payload_text(scene, words.values[i], words.values[i + 1]);
    return NULL;
}

/* Counts the panics in flight in one part of the heap. Each begins with its class, whose byte order
 * changed between releases; free() writes over that when a panic is caught. */
static size_t count_in_flight(const struct scene *scene, uint64_t start, uint64_t size,
                              const char **text)
{
    size_t count = 0;
    uint8_t chunk[16384];
    for (uint64_t done = 0; done < size; done += sizeof chunk) {
        size_t got = core_read(scene->process->core, start + done, chunk,
                               (size_t)smaller_of(sizeof chunk, size - done));
        for (size_t at = 0; at + 8 <= got; at += 8) {
            if (memcmp(chunk + at, "MOZ\0RUST", 8) != 0 && memcmp(chunk + at, "TSUR\0ZOM", 8) != 0)
                continue;
            const char *found = boxed_payload(scene, start + done + at);
            if (found) {
                *text = found;
                count++;
            }
        }
    }
    return count;
}

/* Nothing points to a panic once its landing pad has given up, so only a search can find it. */
static const char *earlier_panic(const struct scene *scene)
{
    const struct core *core = scene->process->core;
    const char *text = NULL;
    size_t count = 0;
    uint64_t budget = LIMIT_SEARCH_SIZE;
    for (size_t i = 0; i < core->mapping_count && budget > 0; i++) {
        const struct mapping *mapping = &core->mappings[i];
        bool is_stack = scene->sp >= mapping->start && scene->sp < mapping->end;
        if (mapping->path || is_stack || !(mapping->permits & PERMIT_WRITE))
            continue;
        uint64_t size = smaller_of(mapping->dumped, smaller_of(budget, LIMIT_SEARCH_SIZE / 16));
        count += count_in_flight(scene, mapping->start, size, &text);
        budget -= size;
    }
    return count == 1 ? text : NULL;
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

void read_rust_panic(const struct scene *scene)
{
    size_t hook = scene_frame_containing(scene, "panic_with_hook");
    size_t abort = scene_frame_named(scene, "abort");
    if (hook == NO_FRAME && scene_function(scene, abort + 1))
        return;
    if (hook != NO_FRAME)
        crash_set_text(scene->crash, FACT_PANIC_RUNTIME, "rust");

    /* abort() has a large frame that it does not fill, so that older data shows through. */
    size_t frame = hook != NO_FRAME ? hook : abort + 1 < scene->frame_count ? abort + 1 : 0;
    uint64_t sp = scene_frame_sp(scene, frame);
    struct words stack = scene_words(scene, sp, sp + PANIC_STACK_SIZE);
    size_t payload;
    struct location location;
    if (!find_hook_info(scene, stack, &payload, &location))
        return;
    const char *file = scene_counted_text(scene, location.file, location.file_length);
    const char *message = payload_text(scene, stack.values[payload], stack.values[payload + 1]);
    if (hook == NO_FRAME && (file ? !string_ends_with(file, ".rs") : !message))
        return;

    crash_set_text(scene->crash, FACT_PANIC_RUNTIME, "rust");
    crash_set_text(scene->crash, FACT_PANIC_MESSAGE, message);
    if (file)
        crash_set_text(scene->crash, FACT_PANIC_LOCATION,
                       arena_format(scene->arena, "%s:%" PRIu32 ":%" PRIu32, file, location.line,
                                    location.column));
    if (follows_another(scene, hook, message))
        crash_set_text(scene->crash, FACT_PANIC_EARLIER, earlier_panic(scene));
}
