/* A Go panic or fatal error, which leaves a core under GOTRACEBACK=crash. */
#include <inttypes.h>

#include "base/cursor.h"
#include "base/limits.h"
#include "facts/last_words/readers.h"
#include "modules/memory.h"
#include "modules/symtab.h"

enum {
    BACKLOG_SIZE = 512,
    RUNTIME_FRAMES = 12, /* from raise out to gopanic, a signal handler's included */
    PANIC_DISTANCE = 1024,
    KIND_MASK = 31,
    KIND_INT = 2,
    KIND_INT64 = 6,
    KIND_STRING = 24,
};

static const char fatal_prefix[] = "fatal error: ";

/* The value of an `any`. Before it prints a panic, the runtime turns an error into its string. */
static const char *value_text(const struct scene *scene, uint64_t address)
{
    uint64_t type = scene_word(scene, address), data = scene_word(scene, address + scene->word);
    uint64_t kind, number;
    if (!scene_is_constant(scene, type) ||
        !memory_uint(scene->process, type + 2 * scene->word + 7, 1, &kind))
        return NULL;
    uint64_t size = scene_word(scene, type);
    kind &= KIND_MASK;
    if (kind == KIND_STRING && size == 2 * scene->word)
        return scene_counted_text(scene, scene_word(scene, data),
                                  scene_word(scene, data + scene->word));
    if (kind >= KIND_INT && kind <= KIND_INT64 && size >= 1 && size <= 8 &&
        memory_uint(scene->process, data, (size_t)size, &number))
        return arena_format(scene->arena, "%" PRId64, sign_extend(number, (unsigned)size * 8));
    return NULL;
}

/* fatalpanic() holds a pointer to the _panic in its caller's frame, whose value is its second
 * field, or its first in newer releases. */
static const char *panic_in_frame(const struct scene *scene, size_t frame)
{
    struct words words = scene_frame_words(scene, frame);
    uint64_t caller = scene_frame_sp(scene, frame + 1);
    for (size_t i = 0; i < words.count; i++) {
        if (words.values[i] - caller > PANIC_DISTANCE)
            continue;
        const char *text = value_text(scene, words.values[i] + scene->word);
        if (!text)
            text = value_text(scene, words.values[i]);
        if (text)
            return text;
    }
    return NULL;
}

static const char *fatal_line(const struct scene *scene, const char *bytes, size_t size)
{
    const char *line = memmem(bytes, size, fatal_prefix, sizeof fatal_prefix - 1);
    if (!line)
        return NULL;
    const char *end = memchr(line, '\n', smaller_of(size - (size_t)(line - bytes), BACKLOG_SIZE));
    return end ? arena_substring(scene->arena, line, (size_t)(end - line)) : NULL;
}

/* The runtime keeps what it printed last in a ring, for the sake of core files. */
static const char *fatal_error(const struct scene *scene, struct module *module)
{
    struct symbol ring;
    if (symtab_named(module, "runtime.printBacklog", &ring)) {
        char twice[2 * BACKLOG_SIZE];
        if (memory_read(scene->process, ring.address, twice, BACKLOG_SIZE) != BACKLOG_SIZE)
            return NULL;
        memcpy(twice + BACKLOG_SIZE, twice, BACKLOG_SIZE);
        return fatal_line(scene, twice, sizeof twice);
    }
    const struct section *data = image_section(module_image(module), ".noptrbss");
    if (!data)
        return NULL;
    /* The linker sorts variables by size, so the ring comes before any large one. */
    size_t size = (size_t)smaller_of(data->size, KIB(256));
    char *bytes = arena_array(scene->arena, size, 1);
    return fatal_line(scene, bytes,
                      memory_read(scene->process, data->address + module->bias, bytes, size));
}

void read_go_panic(const struct scene *scene)
{
    /* Go raises its signals without the C library. */
    struct module *module = scene->frames[0].module;
    struct image *image = module ? module_image(module) : NULL;
    if (!image || !image_section(image, ".noptrbss"))
        return;

    size_t frame = scene_frame_named(scene, "runtime.fatalpanic");
    bool nameless = !scene->functions[0];
    const char *message = panic_in_frame(scene, frame);
    if (nameless || scene_frame_containing(scene, "runtime.fatalthrow") != NO_FRAME)
        message = fatal_error(scene, module);
    for (size_t i = 0; nameless && !message && i < RUNTIME_FRAMES; i++)
        message = panic_in_frame(scene, i);
    if (!message && frame == NO_FRAME)
        return;
    crash_set_text(scene->crash, FACT_PANIC_RUNTIME, "go");
    crash_set_text(scene->crash, FACT_PANIC_MESSAGE, message);
}
