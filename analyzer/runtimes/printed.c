#include "runtimes/printed.h"

#include "base/limits.h"

enum { ARGUMENTS_BELOW = 768, ARGUMENTS_ABOVE = 768, LAST_LINE = 1000000 };

char *printed_line(const struct backtrace *bt, const char *marker, const char *ending,
                   uint64_t depth)
{
    uint64_t start = backtrace_dead_stack(bt, depth);
    size_t size = (size_t)(bt->sp - start) + ARGUMENTS_ABOVE;
    char *stack = arena_array(bt->arena, size, 1);
    const char *stop = stack + memory_read(bt->process, start, stack, size);

    const char *longest = NULL, *found;
    size_t longest_size = 0, ending_size = strlen(ending);
    for (const char *at = stack; (found = memmem(at, (size_t)(stop - at), ending, ending_size));) {
        const char *line = found;
        while (line > at && line[-1] >= ' ' && line[-1] <= '~')
            line--;
        at = found + ending_size;
        size = (size_t)(at - line);
        if (size > longest_size && size <= LIMIT_MESSAGE_SIZE &&
            memmem(line, size, marker, strlen(marker))) {
            longest = line;
            longest_size = size;
        }
    }
    return longest ? without_line_break(arena_substring(bt->arena, longest, longest_size)) : NULL;
}

struct words printed_arguments(const struct backtrace *bt)
{
    return memory_words(bt->process, backtrace_dead_stack(bt, ARGUMENTS_BELOW),
                        bt->sp + ARGUMENTS_ABOVE);
}

bool is_line_number(uint64_t argument)
{
    return argument > 0 && argument <= LAST_LINE;
}
