/* Where V8 ran out of memory, in its own words, such as "Reached heap limit". */
#include "facts/last_words/readers.h"

/* The text is the function's argument. It is needed again after several calls, so it is in a
 * callee-saved register. */
const char *node_message(const struct scene *scene)
{
    size_t frame = scene_frame_named(scene, "v8::internal::V8::FatalProcessOutOfMemory");
    if (frame == NO_FRAME)
        return NULL;
    struct words registers = scene_frame_registers(scene, frame, false);
    const char *found = NULL;
    for (size_t i = 0; i < registers.count; i++) {
        const char *text = scene_constant_text(scene, registers.values[i]);
        if (text && found && strcmp(text, found) != 0)
            return NULL;
        if (text)
            found = text;
    }
    return found;
}
