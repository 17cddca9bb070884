#include "facts/frame_traits_merged.h"

#include "base/cursor.h"
#include "modules/memory.h"
#include "symbols/symbolize.h"

enum {
    LONGEST_PATH = 48, /* instructions */
    MOST_PATHS = 256,
    MOST_MESSAGES = 4, /* of one path */
    STACK_PAGE = 4096,
    STACK_PAGES = 4, /* printing to stderr puts a buffer of 8 KiB on the stack */
};

/* A straight run of code into the shared call. Addresses are the file's own. */
struct path {
    uint64_t place; /* an instruction that no other path has */
    uint64_t messages[MOST_MESSAGES];
    size_t message_count;
};

struct paths {
    struct path *items;
    size_t count;
};

/* The operation that must run next, or the count. */
static size_t only_successor(const struct body *body, size_t index)
{
    size_t successors[2];
    const struct operation *operation = &body->operations[index];
    return operation->kind != INSTRUCTION_BRANCH && body_successors(body, index, successors) == 1
               ? successors[0]
               : body->count;
}

static unsigned *count_ways_in(const struct body *body, size_t call, struct arena *arena)
{
    unsigned *ways = ARENA_ARRAY(arena, unsigned, body->count);
    for (size_t i = 0; i < body->count; i++) {
        size_t successors[2];
        if (i == call || !body->operations[i].reachable)
            continue;
        for (size_t n = body_successors(body, i, successors); n-- > 0;)
            ways[successors[n]]++;
    }
    return ways;
}

/* Whether the code from `at` runs straight to the call, joining other code on the way. */
static bool joins_and_calls(const struct body *body, const unsigned *ways, size_t at, size_t call)
{
    bool joined = false;
    for (unsigned steps = 0; steps < LONGEST_PATH && at != call; steps++) {
        at = only_successor(body, at);
        if (at == body->count)
            return false;
        joined |= ways[at] > 1;
    }
    return joined && at == call;
}

static bool loads_message(struct module *module, const struct operation *operation)
{
    return operation->has_constant && constant_text(module, operation->constant).size > 0;
}

/* Follows the code from `at` up to the join. Its most deeply inlined instruction stands for it. */
static struct path trace_path(struct module *module, const struct body *body, const unsigned *ways,
                              size_t at, bool *taken)
{
    struct path path = {0};
    size_t deepest = 0;
    do {
        const struct operation *operation = &body->operations[at];
        taken[at] = true;
        if (loads_message(module, operation) && path.message_count < MOST_MESSAGES)
            path.messages[path.message_count++] = operation->constant - module->bias;
        Dwarf_Die scopes[MOST_SCOPES];
        size_t depth = symbolize_scopes(module, operation->address, scopes, MOST_SCOPES);
        if (depth > deepest || (depth == deepest && operation->kind != INSTRUCTION_JUMP)) {
            deepest = depth;
            path.place = operation->address - module->bias;
        }
        at = only_successor(body, at);
    } while (ways[at] <= 1);
    return path;
}

static void find_paths(struct code_point point, struct paths *paths, struct arena *arena)
{
    Dwarf_Die scopes[MOST_SCOPES];
    size_t depth = symbolize_scopes(point.module, point.address, scopes, MOST_SCOPES);
    if (depth == 0)
        return;
    SCOPED(arena_close) struct arena *scratch = arena_open();
    struct body body = body_read(point, &scopes[depth - 1], LARGEST_HOST, scratch);
    body_trace(&body, point.address);
    size_t call = body_index(&body, point.address);
    const unsigned *ways = count_ways_in(&body, call, scratch);
    bool *taken = ARENA_ARRAY(scratch, bool, body.count);
    for (size_t i = 0; i < body.count && paths->count < MOST_PATHS; i++) {
        if (!taken[i] && body.operations[i].has_constant && joins_and_calls(&body, ways, i, call) &&
            loads_message(point.module, &body.operations[i]))
            *ARENA_PUSH(arena, paths->items, paths->count) =
                trace_path(point.module, &body, ways, i, taken);
    }
}

static const struct paths *paths_to(struct code_point point)
{
    struct map *known = &traits_cache_of(point.module)->paths;
    struct paths *paths = map_get(known, point.address - point.module->bias);
    if (!paths) {
        struct arena *arena = image_arena(module_image(point.module));
        paths = ARENA_NEW(arena, struct paths);
        find_paths(point, paths, arena);
        map_put(known, point.address - point.module->bias, paths, arena);
    }
    return paths;
}

/* By each message's live address, the path that loads it; `paths` itself if several do. */
static struct map owners_of_messages(const struct paths *paths, const struct module *module)
{
    struct map owners = {0};
    for (size_t i = 0; i < paths->count; i++) {
        struct path *path = &paths->items[i];
        for (size_t j = 0; j < path->message_count; j++) {
            uint64_t address = path->messages[j] + module->bias;
            const void *owner = map_get(&owners, address);
            map_put(&owners, address, !owner || owner == path ? (void *)path : (void *)paths,
                    module->process->arena);
        }
    }
    return owners;
}

/* The path whose messages, alone of all, lie below `top`; or NULL. */
static const struct path *path_on_stack(const struct paths *paths, struct module *module,
                                        uint64_t top)
{
    const struct core *core = module->process->core;
    struct map owners = owners_of_messages(paths, module);
    const struct path *found = NULL;
    for (unsigned page = 0; page < STACK_PAGES && top > 0; page++) {
        uint8_t bytes[STACK_PAGE];
        uint64_t bottom = (top - 1) / STACK_PAGE * STACK_PAGE;
        size_t size = memory_read(module->process, bottom, bytes, top - bottom);
        struct cursor words = cursor_over((struct bytes){bytes, size}, core->big_endian);
        while (cursor_left(&words) >= core->word_size) {
            uint64_t word = cursor_uint(&words, core->word_size);
            if (word < module->start || word >= module->end)
                continue;
            const void *owner = map_get(&owners, word);
            if (!owner || owner == paths)
                continue;
            if (found && found != owner)
                return NULL;
            found = owner;
        }
        top = bottom;
    }
    return found;
}

bool merged_call_resolve(struct code_point *point, const struct physical_frame *frame)
{
    uint64_t top;
    if (!registers_get(&frame->registers, point->module->process->arch->sp_register, &top))
        return false;
    const struct paths *paths = paths_to(*point);
    const struct path *path = paths->count ? path_on_stack(paths, point->module, top) : NULL;
    if (path)
        point->address = path->place + point->module->bias;
    return path != NULL;
}
