#include "facts/last_words/printed.h"

#include "base/limits.h"
#include "modules/memory.h"

enum { ARGUMENTS_BELOW = 768, ARGUMENTS_ABOVE = 768, LAST_LINE = 1000000 };

char *printed_line(const struct scene *scene, const char *ending, uint64_t depth)
{
    uint64_t start = scene_dead_stack(scene, depth);
    size_t size = (size_t)(scene->sp - start) + ARGUMENTS_ABOVE;
    char *stack = arena_array(scene->arena, size, 1);
    size = memory_read(scene->process, start, stack, size);

    size_t length = strlen(ending);
    const char *found = memmem(stack, size, ending, length);
    if (!found)
        return NULL;
    const char *end = found + length;
    if (memmem(end, size - (size_t)(end - stack), ending, length))
        return NULL;
    const char *line = found;
    while (line > stack && (uint64_t)(found - line) < LIMIT_MESSAGE_SIZE && line[-1] >= ' ' &&
           line[-1] <= '~')
        line--;
    return without_line_break(arena_substring(scene->arena, line, (size_t)(end - line)));
}

struct words printed_arguments(const struct scene *scene)
{
    return scene_words(scene, scene_dead_stack(scene, ARGUMENTS_BELOW),
                       scene->sp + ARGUMENTS_ABOVE);
}

bool is_line_number(uint64_t argument)
{
    return argument > 0 && argument <= LAST_LINE;
}
