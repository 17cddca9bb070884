/* The message of g_error(), or of a warning that G_DEBUG made fatal. */
#include "runtimes/readers.h"

enum { HANDLER_DEPTH = 2048, LOGGING_FRAMES = 8 };

/* A GLogField is a key and a value. If the handler that made it has returned, it may be an earlier
 * message's, unless the logging function still holds the text. */
const char *glib_log_message(const struct scene *scene)
{
    size_t frame = scene_frame_containing(scene, "g_log");
    if (frame >= LOGGING_FRAMES || !string_starts_with(scene->functions[frame], "g_log"))
        return NULL;
    size_t outer = frame;
    while (scene_function(scene, outer + 1) &&
           string_starts_with(scene->functions[outer + 1], "g_log"))
        outer++;
    uint64_t live = scene_frame_sp(scene, frame);
    struct words words =
        scene_words(scene, scene_dead_stack(scene, HANDLER_DEPTH),
                    smaller_of(scene_frame_sp(scene, outer + 1), live + HANDLER_DEPTH));
    for (size_t i = 0; i + 1 < words.count; i++) {
        if (!string_equal(scene_constant_text(scene, words.values[i]), "MESSAGE"))
            continue;
        if (words.address + i * scene->word >= live ||
            scene_frame_holds(scene, frame, words.values[i + 1]))
            return without_line_break(scene_text(scene, words.values[i + 1]));
    }
    return NULL;
}
