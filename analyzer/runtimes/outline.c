#include "runtimes/outline.h"

#include "base/map.h"

enum {
    LARGEST_FUNCTION = 2048,
    FRAMES_NEAR_ABORT = 9, /* the vDSO, pthread_kill, raise, abort, terminate and their kin */
};

const struct function *outline_at(struct code_address at)
{
    /* Where an address takes several instructions to form, no one of them shows it. */
    bool shows_addresses = at.module && at.module->process->arch->has_address_operands;
    return function_within(shows_addresses ? at : (struct code_address){0}, NULL, LARGEST_FUNCTION);
}

struct string_list outline_literals(struct code_address at)
{
    static const struct image_key key = {.size = sizeof(struct map)};
    struct image *image = at.module ? module_image(at.module) : NULL;
    if (!image)
        return (struct string_list){0};
    struct map *known = image_work(image, &key);
    struct string_list *literals = map_get(known, at.address - at.module->bias);
    if (literals)
        return *literals;
    struct arena *arena = image->arena;
    literals = ARENA_NEW(arena, struct string_list);
    map_put(known, at.address - at.module->bias, literals, arena);
    const struct function *function = outline_at(at);
    for (size_t i = 0; i < function->count; i++) {
        const struct operation *operation = &function->operations[i];
        const char *literal =
            operation->takes_address
                ? memory_constant_text(at.module->process, operation->data + at.module->bias)
                : NULL;
        if (literal && !string_list_has(*literals, literal))
            string_list_add(literals, arena_string(arena, literal), arena);
    }
    return *literals;
}

static bool prints(const struct physical_frame *frame, const char *literal)
{
    struct string_list literals = outline_literals(
        (struct code_address){frame->module, physical_frame_address(frame), MODE_PLAIN});
    for (size_t i = 0; i < literals.count; i++)
        if (string_starts_with(literals.items[i], literal))
            return true;
    return false;
}

size_t outline_find_frame(const struct backtrace *bt, const char *name, const char *literal)
{
    for (size_t i = 1; i < bt->frame_count && i < FRAMES_NEAR_ABORT; i++) {
        const char *function = bt->functions[i];
        if (function ? string_equal(function, name) : prints(&bt->frames[i], literal))
            return i;
    }
    return NO_FRAME;
}
