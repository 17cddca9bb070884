/* The last message of node and of CPython. */
#include "facts/last_words/call_site.h"
#include "facts/last_words/readers.h"

/* Where V8 ran out of memory, such as "Reached heap limit". The text is the function's argument. It
 * is needed again after several calls, so it is in a callee-saved register. */
static const char *node_message(const struct scene *scene)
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

static const char *python_message(const struct scene *scene)
{
    uint64_t passed[2];
    size_t frame = scene_frame_named(scene, "_Py_FatalErrorFunc");
    if (!call_site_constants(scene, frame + 1, 2, passed))
        return NULL;
    const char *function = scene_constant_text(scene, passed[0]);
    const char *text = scene_constant_text(scene, passed[1]);
    if (!text)
        return NULL;
    return arena_format(scene->arena, "Fatal Python error: %s%s%s", function ? function : "",
                        function ? ": " : "", text);
}

const char *interpreter_message(const struct scene *scene)
{
    const char *message = node_message(scene);
    return message ? message : python_message(scene);
}
