/* The last message of glibc, musl and GLib. */
#include <inttypes.h>

#include "base/limits.h"
#include "facts/last_words/call_site.h"
#include "facts/last_words/outline.h"
#include "facts/last_words/printed.h"
#include "facts/last_words/readers.h"
#include "modules/symtab.h"

enum {
    SMALLEST_PAGE = 4096,
    GLIBC_DATA_SIZE = 96 * 1024, /* glibc's .bss is smaller, and last in a static program too */
    MUSL_BUFFER_DEPTH = 1024,
    FRAMES_TO_MESSAGE = 6, /* two of pthread_kill, raise, abort, and two to spare */
};

/* glibc maps pages for a struct abort_msg_s: their size in 32 bits, then the text. */
static char *glibc_text(const struct scene *scene, uint64_t block)
{
    uint32_t size = scene_uint32(scene, block);
    if (size == 0 || size % SMALLEST_PAGE != 0 || size > MIB(16))
        return NULL;
    return scene_text(scene, block + 4);
}

static bool stores_to(const struct scene *scene, uint64_t function, uint64_t variable)
{
    const struct module *module = process_module_at(scene->process, function);
    const struct outline *outline = outline_at(scene, function);
    for (size_t i = 0; i < outline->store_count; i++)
        if (outline->stores[i] + module->bias == variable)
            return true;
    return false;
}

/* Where abort() has no name, its caller shows by its code that it stored the message. A frame may
 * be in a cold part, so the function that it was entered by counts too. Only x86-64 names a
 * variable in one instruction. */
static bool is_left_over(const struct scene *scene, uint64_t variable)
{
    if (scene->word != sizeof(uint64_t) || scene->frame_count <= FRAMES_TO_MESSAGE ||
        !outline_at(scene, scene->frames[0].registers.pc)->decoded)
        return false;
    for (size_t i = 1; i < FRAMES_TO_MESSAGE; i++)
        if (scene->frames[i].has_cfi != TRUTH_TRUE ||
            stores_to(scene, physical_frame_address(&scene->frames[i]), variable) ||
            stores_to(scene, scene_frame_entry(scene, i), variable))
            return false;
    return true;
}

/* With no symbol for __abort_msg, it is the pointer in the library's data that leads to a whole
 * line in a mapping of its own, just large enough. */
static char *glibc_text_by_shape(const struct scene *scene, const struct module *libc)
{
    const struct core *core = scene->process->core;
    uint64_t start = libc->end - smaller_of(libc->end - libc->start, GLIBC_DATA_SIZE);
    for (size_t m = core_mapping_from(core, start);
         m < core->mapping_count && core->mappings[m].start < libc->end; m++) {
        const struct mapping *data = &core->mappings[m];
        if (!(data->permits & PERMIT_WRITE))
            continue;
        struct words words = scene_words(scene, larger_of(data->start, start & ~UINT64_C(7)),
                                         smaller_of(data->end, libc->end));
        for (size_t i = 0; i < words.count; i++) {
            uint64_t block = words.values[i];
            if (block == 0 || block % SMALLEST_PAGE != 0)
                continue;
            const struct mapping *mapping = core_mapping_at(core, block);
            char *text = mapping && !mapping->path ? glibc_text(scene, block) : NULL;
            if (text && string_ends_with(text, "\n") &&
                scene_uint32(scene, block) <= strlen(text) + 8 + core->page_size)
                return is_left_over(scene, words.address + i * scene->word) ? NULL : text;
        }
    }
    return NULL;
}

/* A program that survived one abort, as test frameworks do, keeps its message. glibc calls abort()
 * itself after storing one, so a message belongs to no abort() that other code called. */
static bool program_called_abort(const struct scene *scene)
{
    size_t abort = scene_frame_named(scene, "abort");
    if (abort + 1 >= scene->frame_count || scene->frames[abort + 1].guessed)
        return false;
    if (scene->frames[abort + 1].module != scene->frames[abort].module)
        return true;
    const char *caller = scene->functions[abort + 1];
    return caller && caller[0] != '_' && !strstr(caller, "malloc");
}

static char *glibc_message(const struct scene *scene)
{
    const struct physical_frame *frame = &scene->frames[0];
    if (frame->module && frame->module->is_vdso && scene->frame_count > 1)
        frame++;
    if (!frame->module || program_called_abort(scene))
        return NULL;
    struct symbol symbol;
    if (symtab_named(frame->module, "__abort_msg", &symbol))
        return glibc_text(scene, scene_word(scene, symbol.address));
    return glibc_text_by_shape(scene, frame->module);
}

static char *glib_message(const struct scene *scene)
{
    size_t frame = scene_frame_containing(scene, "g_assertion_message");
    struct symbol symbol;
    if (frame == NO_FRAME || !scene->frames[frame].module ||
        !symtab_named(scene->frames[frame].module, "__glib_assert_msg", &symbol))
        return NULL;
    return scene_text(scene, scene_word(scene, symbol.address));
}

static const char musl_prefix[] = "Assertion failed: ";

static bool holds_musl_format(const struct scene *scene, struct words words)
{
    for (size_t i = 0; i < words.count; i++) {
        const char *text = scene_constant_text(scene, words.values[i]);
        if (string_equal(text, "Assertion failed: %s (%s: %s: %d)\n"))
            return true;
    }
    return false;
}

static char *musl_text(const struct scene *scene, uint64_t expression_at, uint64_t file_at,
                       uint64_t function_at, uint64_t line)
{
    const char *file = is_line_number(line) ? scene_constant_text(scene, file_at) : NULL;
    const char *expression = file ? scene_constant_text(scene, expression_at) : NULL;
    const char *function = expression ? scene_constant_text(scene, function_at) : NULL;
    if (!function || !strchr(file, '.'))
        return NULL;
    return arena_format(scene->arena, "%s%s (%s: %s: %" PRIu64 ")", musl_prefix, expression, file,
                        function, line);
}

/* musl keeps no copy. Its buffer has 80 bytes, so a longer line is put together again. */
static char *musl_message(const struct scene *scene)
{
    size_t frame = scene_frame_named(scene, "__assert_fail");
    if (frame == NO_FRAME && program_called_abort(scene))
        return NULL;
    struct words words = printed_arguments(scene);
    for (size_t i = 0; i + 3 < words.count; i++) {
        const uint64_t *at = &words.values[i];
        char *text = musl_text(scene, at[0], at[1], at[2], at[3]);
        if (text && (frame != NO_FRAME || holds_musl_format(scene, words)))
            return text;
    }
    uint64_t passed[4];
    char *text = call_site_constants(scene, frame + 1, COUNT_OF(passed), passed)
                     ? musl_text(scene, passed[0], passed[1], passed[3], passed[2])
                     : NULL;
    if (text)
        return text;
    char *line = printed_line(scene, musl_prefix, ")\n", MUSL_BUFFER_DEPTH);
    return line ? strstr(line, musl_prefix) : NULL;
}

const char *c_library_message(const struct scene *scene)
{
    char *message = glibc_message(scene);
    if (!message)
        message = glib_message(scene);
    return without_line_break(message ? message : musl_message(scene));
}
