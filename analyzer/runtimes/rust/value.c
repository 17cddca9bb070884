#include "runtimes/rust/value.h"

enum { SPARE_CAPACITY = 4096 };

bool rust_is_static(const struct scene *scene, uint64_t address)
{
    return address % scene->word == 0 && process_module_at(scene->process, address);
}

/* A vtable begins with the drop function, the size and the alignment. */
bool rust_is_vtable(const struct scene *scene, uint64_t address)
{
    if (!rust_is_static(scene, address))
        return false;
    uint64_t alignment = scene_word(scene, address + 2 * scene->word);
    return alignment > 0 && alignment <= 16 && (alignment & (alignment - 1)) == 0 &&
           scene_word(scene, address + scene->word) % alignment == 0 &&
           rust_is_static(scene, scene_word(scene, address + 3 * scene->word) & ~UINT64_C(7));
}

/* The order of a String's pointer and capacity differs between releases; the length is last. */
static const char *string_text(const struct scene *scene, uint64_t string)
{
    uint64_t first = scene_word(scene, string), second = scene_word(scene, string + scene->word);
    uint64_t length = scene_word(scene, string + 2 * scene->word);
    uint64_t capacity = smaller_of(first, second);
    if (length > capacity || capacity > larger_of(4 * length, SPARE_CAPACITY))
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

const char *rust_payload_text(const struct scene *scene, uint64_t data, uint64_t vtable)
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
