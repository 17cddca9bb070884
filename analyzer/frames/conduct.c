#include "frames/conduct.h"

#include <elf.h>

enum {
    MOST_PASSES = 32,
    ARGUMENT_REACH = 12, /* instructions before a call that may set its arguments */
    SHORTEST_MESSAGE = 4,
};

#define LARGEST_CALLER KIB(32)

size_t usual_path_successors(const struct usual_path *path, const struct operation *operation,
                             const struct operation *successors[2])
{
    /* The call that crashed ends its path, and so do the other calls of that function. A
     * branch need not be taken. */
    const struct operation *crash = path->crash;
    if ((operation == crash && operation->kind != INSTRUCTION_BRANCH) ||
        (operation->kind == INSTRUCTION_CALL && operation->target &&
         crash->kind == INSTRUCTION_CALL && operation->target == crash->target))
        return 0;
    size_t count = 0;
    if (operation->goes_on)
        successors[count++] = operation + 1;
    if (operation->taken)
        successors[count++] = operation->taken;
    return count;
}

static bool raise_flag(bool *flag, bool holds)
{
    bool changes = holds && !*flag;
    *flag |= holds;
    return changes;
}

/* One pass forwards and one backwards. Returns whether it learnt anything. */
static bool spread(const struct usual_path *path)
{
    const struct operation *operations = path->function->operations, *next[2];
    bool changed = false;
    for (size_t i = 0, back = path->function->count; back-- > 0; i++) {
        for (size_t n = usual_path_successors(path, &operations[i], next); n-- > 0;)
            changed |= raise_flag(&path->reachable[next[n] - operations], path->reachable[i]);
        bool ends = true;
        for (size_t n = usual_path_successors(path, &operations[back], next); n-- > 0;) {
            changed |= raise_flag(&path->escapes[back], path->escapes[next[n] - operations]);
            ends &= path->ends[next[n] - operations];
        }
        changed |= raise_flag(&path->ends[back], ends);
    }
    return changed;
}

struct usual_path usual_path_of(const struct function *function, struct code_address crash,
                                struct arena *arena)
{
    struct usual_path path = {
        function, function_operation(function, crash), ARENA_ARRAY(arena, bool, function->count),
        ARENA_ARRAY(arena, bool, function->count), ARENA_ARRAY(arena, bool, function->count)};
    for (size_t i = 0; i < function->count; i++) {
        const struct operation *operation = &function->operations[i];
        /* Where a switch leads is not known, so any code after a jump or a return may be a case. */
        path.reachable[i] = function->has_switch || operation->address == function->entry;
        path.escapes[i] = operation != path.crash && operation_leaves(operation);
    }
    for (unsigned pass = 0; path.crash && pass < MOST_PASSES && spread(&path); pass++)
        continue;
    return path;
}

static void count_operation(struct conduct *conduct, const struct usual_path *path, size_t index)
{
    const struct operation *operation = &path->function->operations[index];
    bool is_usual = path->reachable[index] && path->escapes[index];
    bool is_branch = operation->kind == INSTRUCTION_BRANCH;
    bool is_call = operation->kind == INSTRUCTION_CALL ||
                   (operation->kind == INSTRUCTION_JUMP && operation_leaves(operation));
    conduct->never_returns &= !operation_leaves(operation);
    conduct->operations += operation->kind != INSTRUCTION_NOP;
    conduct->calls += is_call;
    conduct->calls_in_loop |= is_call && operation->in_loop && !path->ends[index];
    conduct->branches += is_branch && path->reachable[index]; /* not those of landing pads */
    conduct->has_usual_path |= is_usual;
    conduct->usual_calls += is_call && is_usual;
    conduct->usual_branches += is_branch && is_usual;
    conduct->follows_pointer |= operation->follows_pointer;
    conduct->writes_global |= operation->writes_global;
    conduct->reads_global |= operation->reads_global;
    conduct->passes_global |= operation->reads_global && operation < path->crash;
}

struct conduct conduct_of(const struct usual_path *path, Dwarf_Die *inlined)
{
    struct conduct conduct = {.known = path->crash, .never_returns = path->crash && !inlined};
    struct part_range parts[MOST_PARTS] = {{0, UINT64_MAX}};
    size_t count = inlined ? function_parts((struct code_address){0}, inlined, parts) : 1;
    for (const struct part_range *part = parts; conduct.known && part < parts + count; part++)
        for (size_t i = 0; i < path->function->count; i++)
            if (path->function->operations[i].address - part->start < part->end - part->start)
                count_operation(&conduct, path, i);
    return conduct;
}

struct bytes constant_text(struct module *module, uint64_t address)
{
    struct image *image = module_image(module);
    const struct section *section = image_section_at(image, address);
    if (!section || section->flags & (SHF_WRITE | SHF_EXECINSTR))
        return (struct bytes){0};
    struct bytes text = image_bytes_at(image, address);
    size_t length = 0;
    while (length < smaller_of(text.size, LIMIT_MESSAGE_SIZE) && text.data[length] >= ' ')
        length++;
    return bytes_slice(text, 0, length >= SHORTEST_MESSAGE ? length : 0);
}

static enum wording wording_at(struct module *module, uint64_t address)
{
    struct bytes text = constant_text(module, address);
    if (text.size == 0 || !memchr(text.data, ' ', text.size))
        return WORDING_NONE;
    struct bytes all = image_bytes_at(module_image(module), address);
    bool ends_line = all.size > text.size && all.data[text.size] == '\n';
    return ends_line || memchr(text.data, '%', text.size) ? WORDING_FORMAT : WORDING_SENTENCE;
}

enum wording call_wording(struct code_address at)
{
    const struct function *function = function_within(at, NULL, LARGEST_CALLER);
    const struct operation *operation = function_operation(function, at);
    enum wording most = WORDING_NONE;
    for (size_t i = 0; operation && operation > function->operations && i < ARGUMENT_REACH; i++) {
        operation--;
        if (operation->kind == INSTRUCTION_CALL || operation->kind == INSTRUCTION_RETURN)
            break;
        if (operation->takes_address)
            most = (enum wording)larger_of(most, wording_at(at.module, operation->data));
    }
    return most;
}
