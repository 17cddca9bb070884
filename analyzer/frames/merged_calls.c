#include "frames/merged_calls.h"

#include "frames/conduct.h"
#include "frames/symbolize.h"
#include "process/memory.h"

enum {
    LONGEST_PATH = 48, /* instructions */
    MOST_PATHS = 64,
    MOST_MESSAGES = 4, /* of one path */
    STACK_PAGE = 4096,
    SHORTEST_TEXT = 6,
    STACK_SEARCHED = 4 * STACK_PAGE, /* printing to stderr puts a buffer of 8 KiB on the stack */
};

/* A straight run of code into the shared call. Addresses are the file's own. */
struct failing_path {
    uint64_t place; /* an instruction that no other path has */
    uint64_t messages[MOST_MESSAGES];
    size_t message_count;
};

struct paths {
    struct failing_path *items;
    size_t count;
};

/* The operation that must run next, or NULL. */
static const struct operation *only_successor(const struct usual_path *usual,
                                              const struct operation *operation)
{
    const struct operation *successors[2];
    return operation->kind != INSTRUCTION_BRANCH &&
                   usual_path_successors(usual, operation, successors) == 1
               ? successors[0]
               : NULL;
}

/* By operation. Unlike the function's own links, these leave out what follows a fatal call. */
static unsigned *count_ways_in(const struct usual_path *usual, struct arena *arena)
{
    const struct operation *operations = usual->function->operations, *successors[2];
    unsigned *ways = ARENA_ARRAY(arena, unsigned, usual->function->count);
    for (size_t i = 0; i < usual->function->count; i++)
        for (size_t n = usual_path_successors(usual, &operations[i], successors); n-- > 0;)
            ways[successors[n] - operations] += usual->reachable[i];
    return ways;
}

/* If the code from `at` runs straight to the call, where it first joins other code; or NULL. */
static const struct operation *join_before_call(const struct usual_path *usual,
                                                const unsigned *ways, const struct operation *at)
{
    const struct operation *join = NULL;
    for (unsigned steps = 0; steps < LONGEST_PATH && at && at != usual->crash; steps++) {
        at = only_successor(usual, at);
        if (at && !join && ways[at - usual->function->operations] > 1)
            join = at;
    }
    return at == usual->crash ? join : NULL;
}

static bool loads_message(struct module *module, const struct operation *operation)
{
    return operation->takes_address && constant_text(module, operation->data).size > 0;
}

/* Follows the code from `at` up to the join. Its most deeply inlined instruction stands for it. */
static struct failing_path trace_path(struct module *module, const struct usual_path *usual,
                                      const struct operation *at, const struct operation *join,
                                      bool *taken)
{
    struct failing_path path = {0};
    size_t deepest = 0;
    for (; at != join; at = only_successor(usual, at)) {
        taken[at - usual->function->operations] = true;
        if (loads_message(module, at) && path.message_count < MOST_MESSAGES)
            path.messages[path.message_count++] = at->data;
        Dwarf_Die scopes[MOST_SCOPES];
        size_t depth = symbolize_scopes(module, at->address + module->bias, scopes, MOST_SCOPES);
        if (depth > deepest || (depth == deepest && at->kind != INSTRUCTION_JUMP)) {
            deepest = depth;
            path.place = at->address;
        }
    }
    return path;
}

static void find_paths(struct code_address point, struct paths *paths, struct arena *arena)
{
    Dwarf_Die scopes[MOST_SCOPES];
    size_t depth = symbolize_scopes(point.module, point.address, scopes, MOST_SCOPES);
    if (depth == 0)
        return;
    SCOPED(arena_close) struct arena *scratch = arena_open();
    const struct function *function = function_within(point, &scopes[depth - 1], LARGEST_HOST);
    struct usual_path usual = usual_path_of(function, point, scratch);
    if (!usual.crash)
        return;
    const unsigned *ways = count_ways_in(&usual, scratch);
    bool *taken = ARENA_ARRAY(scratch, bool, function->count);
    for (size_t i = 0; i < function->count && paths->count < MOST_PATHS; i++) {
        const struct operation *at = &function->operations[i];
        const struct operation *join =
            !taken[i] && at->takes_address ? join_before_call(&usual, ways, at) : NULL;
        if (join && loads_message(point.module, at))
            *ARENA_PUSH(arena, paths->items, paths->count) =
                trace_path(point.module, &usual, at, join, taken);
    }
}

static const struct paths *paths_to(struct code_address point)
{
    static const struct image_key key = {.size = sizeof(struct map)};
    struct map *known = image_work(module_image(point.module), &key);
    struct paths *paths = map_get(known, point.address - point.module->bias);
    if (!paths) {
        struct arena *arena = module_image(point.module)->arena;
        paths = ARENA_NEW(arena, struct paths);
        find_paths(point, paths, arena);
        map_put(known, point.address - point.module->bias, paths, arena);
    }
    return paths;
}

/* Fills the end of `buffer` with the stack below `top`, as far as the core has it. */
static struct bytes stack_below(struct process *process, uint64_t top, uint8_t *buffer)
{
    size_t start = STACK_SEARCHED;
    while (start > 0 && top > 0) {
        size_t size = smaller_of((top - 1) % STACK_PAGE + 1, start);
        if (memory_read(process, top - size, buffer + start - size, size) != size)
            break;
        start -= size;
        top -= size;
    }
    return (struct bytes){buffer + start, STACK_SEARCHED - start};
}

/* Its address is there if a callee saved it, and its text if a callee formatted it. */
static bool left_on_stack(struct module *module, uint64_t message, struct bytes stack)
{
    const struct dump *dump = module->process->dump;
    uint8_t word[sizeof message];
    store_uint(word, dump->word_size, message, dump->big_endian);
    struct bytes text = constant_text(module, message - module->bias);
    return memmem(stack.data, stack.size, word, dump->word_size) ||
           (text.size >= SHORTEST_TEXT && memmem(stack.data, stack.size, text.data, text.size));
}

static bool is_own_message(const struct paths *paths, const struct failing_path *owner,
                           uint64_t message)
{
    for (const struct failing_path *path = paths->items; path < paths->items + paths->count;
         path++) {
        for (size_t i = 0; i < path->message_count && path != owner; i++) {
            if (path->messages[i] == message)
                return false;
        }
    }
    return true;
}

/* The one path that has left a message of its own below `top`; or NULL. */
static const struct failing_path *path_on_stack(const struct paths *paths, struct module *module,
                                                uint64_t top)
{
    uint8_t buffer[STACK_SEARCHED];
    struct bytes stack = stack_below(module->process, top, buffer);
    const struct failing_path *found = NULL;
    for (const struct failing_path *path = paths->items; path < paths->items + paths->count;
         path++) {
        for (size_t i = 0; i < path->message_count && found != path; i++) {
            if (!is_own_message(paths, path, path->messages[i]) ||
                !left_on_stack(module, path->messages[i] + module->bias, stack))
                continue;
            if (found)
                return NULL;
            found = path;
        }
    }
    return found;
}

bool merged_call_resolve(struct code_address *point, const struct physical_frame *frame)
{
    uint64_t top;
    if (!registers_get(&frame->registers, point->module->process->arch->sp_register, &top))
        return false;
    const struct paths *paths = paths_to(*point);
    const struct failing_path *path =
        paths->count ? path_on_stack(paths, point->module, top) : NULL;
    if (path)
        point->address = path->place + point->module->bias;
    return path != NULL;
}
