/* A Go panic or fatal error, which leaves a core under GOTRACEBACK=crash. */
#include <inttypes.h>

#include "base/cursor.h"
#include "base/limits.h"
#include "runtimes/go/go.h"

enum {
    BACKLOG_SIZE = 512,
    RUNTIME_FRAMES = 12, /* from raise out to gopanic, a signal handler's included */
    PANIC_DISTANCE = 1024,
    KIND_MASK = 31,
    KIND_INT = 2,
    KIND_INT64 = 6,
    KIND_UINTPTR = 12,
    KIND_STRING = 24,
};

static const char fatal_prefix[] = "fatal error: ";

/* The value of an `any`. Before it prints a panic, the runtime turns an error into its string. */
static const char *value_text(const struct backtrace *bt, uint64_t address)
{
    uint64_t type = memory_peek(bt->process, address), data = memory_field(bt->process, address, 1);
    uint64_t kind, number;
    if (!memory_is_constant(bt->process, type) ||
        !memory_uint(bt->process, type + 2 * bt->word + 7, 1, &kind))
        return NULL;
    uint64_t size = memory_peek(bt->process, type);
    kind &= KIND_MASK;
    if (kind == KIND_STRING && size == 2 * bt->word)
        return memory_counted_text(bt->process, memory_peek(bt->process, data),
                                   memory_field(bt->process, data, 1));
    if (kind < KIND_INT || kind > KIND_UINTPTR || size < 1 || size > 8 ||
        !memory_uint(bt->process, data, (size_t)size, &number))
        return NULL;
    return kind <= KIND_INT64
               ? arena_format(bt->arena, "%" PRId64, sign_extend(number, (unsigned)size * 8))
               : arena_format(bt->arena, "%" PRIu64, number);
}

/* fatalpanic() holds a pointer to the _panic in its caller's frame, whose value is its second
 * field, or its first in newer releases. */
static const char *panic_in_frame(const struct backtrace *bt, size_t frame)
{
    struct words words = backtrace_frame_words(bt, frame);
    uint64_t caller = backtrace_frame_sp(bt, frame + 1);
    for (size_t i = 0; i < words.count; i++) {
        if (words.values[i] - caller > PANIC_DISTANCE)
            continue;
        const char *text = value_text(bt, words.values[i] + bt->word);
        if (!text)
            text = value_text(bt, words.values[i]);
        if (text)
            return text;
    }
    return NULL;
}

/* throw() and fatal() print through a closure in their frame: its code, in newer releases perhaps
 * the panic in progress, and then the string. */
static const char *thrown_text(const struct backtrace *bt)
{
    size_t frame = backtrace_frame_named(bt, "runtime.fatalthrow") + 1;
    struct words words = backtrace_frame_words(bt, frame);
    size_t code = 0; /* its index, plus one */
    for (size_t i = 0; i + 1 < words.count; i++) {
        if (memory_is_code(bt->process, words.values[i]) == TRUTH_TRUE)
            code = i + 1;
        const char *text =
            code && i >= code && i <= code + 1 && words.values[i + 1] < BACKLOG_SIZE
                ? memory_counted_text(bt->process, words.values[i], words.values[i + 1])
                : NULL;
        if (text)
            return arena_format(bt->arena, "%s%.*s", fatal_prefix, (int)strcspn(text, "\n"), text);
    }
    return NULL;
}

/* The last such line, since the program may have printed the same words before. */
static const char *fatal_line(const struct backtrace *bt, const char *bytes, size_t size)
{
    const char *line = NULL, *stop = bytes + size, *found;
    for (const char *at = bytes;
         (found = memmem(at, (size_t)(stop - at), fatal_prefix, sizeof fatal_prefix - 1));
         at = found + 1) {
        if (!line)
            stop = found + smaller_of((size_t)(stop - found), BACKLOG_SIZE);
        line = found;
    }
    const char *end = line ? memchr(line, '\n', (size_t)(stop - line)) : NULL;
    return end ? arena_substring(bt->arena, line, (size_t)(end - line)) : NULL;
}

/* Where frames have no names or are lost, there is the ring in which the runtime keeps what it
 * printed last, for the sake of core files. */
static const char *fatal_error(const struct backtrace *bt, struct module *module)
{
    const char *thrown = thrown_text(bt);
    if (thrown)
        return thrown;
    const struct section *data = image_section(module_image(module), ".noptrbss");
    if (!data)
        return NULL;
    /* The linker sorts variables by size, so the ring comes before any large one. */
    size_t size = (size_t)smaller_of(data->size, KIB(256));
    char *bytes = arena_array(bt->arena, size, 1);
    return fatal_line(bt, bytes,
                      memory_read(bt->process, data->address + module->bias, bytes, size));
}

static void set_panic(const struct backtrace *bt, const char *message)
{
    crash_set_text(bt->crash, FACT_PANIC_RUNTIME, "go");
    crash_set_text(bt->crash, FACT_PANIC_MESSAGE, message);
}

/* If there are both a fatal error and a panic, either may be an old one. */
static void read_without_names(const struct backtrace *bt, struct module *module)
{
    const char *fatal = fatal_error(bt, module), *panic = NULL;
    for (size_t i = 0; !panic && i < RUNTIME_FRAMES; i++)
        panic = panic_in_frame(bt, i);
    if (fatal || panic)
        set_panic(bt, !fatal ? panic : !panic ? fatal : NULL);
}

void go_last_words(const struct backtrace *bt)
{
    /* Go raises its signals without the C library. */
    struct module *module = bt->frames[0].module;
    if (!module || !runtime_go.detect(module))
        return;

    if (!bt->functions[0]) {
        read_without_names(bt, module);
        return;
    }
    size_t frame = backtrace_frame_named(bt, "runtime.fatalpanic");
    if (backtrace_frame_containing(bt, "runtime.fatalthrow") != NO_FRAME)
        set_panic(bt, fatal_error(bt, module));
    else if (frame != NO_FRAME)
        set_panic(bt, panic_in_frame(bt, frame));
}
