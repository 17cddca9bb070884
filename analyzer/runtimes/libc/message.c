/* The last message of the C library, or of GLib. */
#include <inttypes.h>

#include "process/symtab.h"
#include "runtimes/call_site.h"
#include "runtimes/printed.h"
#include "runtimes/readers.h"

enum { MUSL_BUFFER_DEPTH = 1024 };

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

static bool program_called_abort(const struct scene *scene)
{
    size_t frame = scene_abort_caller(scene);
    if (frame == NO_FRAME)
        return false;
    const char *caller = scene->functions[frame];
    return scene->frames[frame].module != scene->frames[frame - 1].module ||
           (caller && caller[0] != '_');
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
