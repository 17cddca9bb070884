#include "code/function.h"

#include <elf.h>
#include <stdlib.h>

#include "base/limits.h"
#include "process/function_range.h"
#include "process/symtab.h"

enum {
    MOST_RANGES = 32,
    MOST_PASSES = 32,
    MOST_OPERATIONS_KEPT = 32768, /* for one image */
    ARGUMENT_REACH = 12,          /* instructions before a call that may set its arguments */
    SHORTEST_MESSAGE = 4,
};

#define LARGEST_CALLER KIB(32)

struct traits_cache *traits_cache_of(struct module *module)
{
    struct image *image = module_image(module);
    static const struct image_key key = {.size = sizeof(struct traits_cache)};
    return image_work(image, &key);
}

bool function_extent(struct code_point point, uint64_t *start, uint64_t *end)
{
    struct symbol symbol;
    if (!symtab_at(point.module, point.address, &symbol) || symbol.size == 0)
        return function_range_at(point.module, point.address, start, end);
    *start = symbol.address;
    return checked_add(symbol.address, symbol.size, end);
}

static void note_memory(struct operation *operation, const struct memory_operand *memory,
                        const struct arch *arch)
{
    if (memory->thread_local || !(memory->reads || memory->writes) ||
        memory->base == arch->sp_register)
        return;
    if (memory->base != NO_REGISTER || memory->index != NO_REGISTER) {
        operation->follows_pointer |=
            memory->base == NO_REGISTER || memory->base != arch->frame_record.base_register;
    } else if (operation->kind == INSTRUCTION_CALL || operation->kind == INSTRUCTION_JUMP) {
        operation->slot = (uint64_t)memory->displacement;
    } else {
        operation->reads_global |= memory->reads;
        operation->writes_global |= memory->writes;
    }
}

static struct operation operation_of(const struct instruction *instruction, uint64_t address,
                                     const struct arch *arch)
{
    struct operation operation = {
        .address = address,
        .size = instruction->size,
        .kind = instruction->kind,
        .has_target = instruction->has_target,
        .target = instruction->target,
        .has_constant = instruction->has_constant,
        .constant = instruction->constant,
    };
    for (size_t i = 0; i < instruction->memory_count && operation.kind != INSTRUCTION_NOP; i++)
        note_memory(&operation, &instruction->memory[i], arch);
    return operation;
}

/* Stops at what is no instruction, such as the constants that ARM keeps after a function. */
static void decode_range(struct body *body, struct code_point start, uint64_t size,
                         struct arena *arena)
{
    const struct arch *arch = start.module->process->arch;
    struct bytes bytes =
        image_bytes_at(module_image(start.module), start.address - start.module->bias);
    size = smaller_of(size, bytes.size);
    struct instruction instruction;
    for (uint64_t at = 0; at < size; at += instruction.size) {
        struct code code = {
            .address = start.address + at,
            .bytes = bytes_slice(bytes, at, size - at),
            .thumb = start.thumb,
        };
        if (!instruction_decode(arch, &code, &instruction) || instruction.size == 0)
            return;
        *ARENA_PUSH(arena, body->operations, body->count) =
            operation_of(&instruction, code.address, arch);
    }
}

size_t body_index(const struct body *body, uint64_t address)
{
    size_t low = 0;
    size_t high = body->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct operation *operation = &body->operations[middle];
        if (address < operation->address)
            high = middle;
        else if (address - operation->address >= operation->size)
            low = middle + 1;
        else
            return middle;
    }
    return body->count;
}

struct range {
    uint64_t start, end;
};

static int compare_ranges(const void *left, const void *right)
{
    const struct range *a = left;
    const struct range *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* The range that the function is entered by comes first. */
static size_t ranges_of(struct code_point point, Dwarf_Die *function, struct range *ranges)
{
    if (!function)
        return function_extent(point, &ranges->start, &ranges->end);
    uint64_t bias = point.module->bias;
    size_t count = 0;
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t at = 0;
         count < MOST_RANGES && (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;)
        ranges[count++] = (struct range){start + bias, end + bias};
    return count;
}

static struct body decode_ranges(struct code_point point, struct range *ranges, size_t count,
                                 struct arena *arena)
{
    struct body body = {.entry = ranges[0].start};
    qsort(ranges, count, sizeof *ranges, compare_ranges);
    for (size_t i = 0; i < count; i++) {
        point.address = ranges[i].start;
        decode_range(&body, point, ranges[i].end - ranges[i].start, arena);
    }
    for (size_t i = 0; i < body.count; i++) {
        struct operation *operation = &body.operations[i];
        operation->next = operation->has_target ? body_index(&body, operation->target) : body.count;
    }
    return body;
}

/* Moves a kept body to where this process has the module. */
static void relocate(struct body *body, uint64_t entry)
{
    uint64_t shift = entry - body->entry;
    body->entry = entry;
    for (size_t i = 0; i < body->count && shift; i++) {
        struct operation *operation = &body->operations[i];
        operation->address += shift;
        operation->target += operation->has_target ? shift : 0;
        operation->slot += operation->slot ? shift : 0;
        operation->constant += shift;
    }
}

struct body body_read(struct code_point point, Dwarf_Die *function, uint64_t most_bytes,
                      struct arena *arena)
{
    struct range ranges[MOST_RANGES];
    size_t count = ranges_of(point, function, ranges);
    for (size_t i = 0; i < count; i++) {
        if (ranges[i].end - ranges[i].start > most_bytes)
            count = 0;
    }
    if (count == 0)
        return (struct body){0};

    struct traits_cache *cache = traits_cache_of(point.module);
    uint64_t key = (ranges[0].start - point.module->bias) * 2 + (count > 1);
    struct body *kept = map_get(&cache->bodies, key);
    if (kept) {
        relocate(kept, ranges[0].start);
        return *kept;
    }
    struct body body = decode_ranges(point, ranges, count, arena);
    if (cache->operations_kept + body.count <= MOST_OPERATIONS_KEPT) {
        struct arena *lasting = image_arena(module_image(point.module));
        cache->operations_kept += body.count;
        body.operations =
            arena_copy(lasting, body.operations, body.count * sizeof *body.operations);
        map_put(&cache->bodies, key, arena_copy(lasting, &body, sizeof body), lasting);
    }
    return body;
}

static bool jumps(const struct operation *operation)
{
    return operation->kind == INSTRUCTION_JUMP || operation->kind == INSTRUCTION_BRANCH;
}

bool operation_leaves(const struct body *body, const struct operation *operation)
{
    return operation->kind == INSTRUCTION_RETURN ||
           (jumps(operation) && operation->next == body->count);
}

size_t body_successors(const struct body *body, size_t index, size_t successors[2])
{
    const struct operation *operation = &body->operations[index];
    bool goes_on = operation->kind != INSTRUCTION_JUMP && operation->kind != INSTRUCTION_RETURN &&
                   operation->kind != INSTRUCTION_TRAP && !operation->is_final;
    size_t count = 0;
    if (goes_on && index + 1 < body->count &&
        operation[1].address == operation->address + operation->size)
        successors[count++] = index + 1;
    if (jumps(operation) && operation->next < body->count)
        successors[count++] = operation->next;
    return count;
}

static bool raise_flag(bool *flag, bool holds)
{
    bool changes = holds && !*flag;
    *flag |= holds;
    return changes;
}

/* One pass forwards and one backwards. Returns whether it learnt anything. */
static bool spread(struct body *body, size_t crash)
{
    struct operation *operations = body->operations;
    bool changed = false;
    size_t next[2];
    for (size_t i = 0; i < body->count; i++) {
        for (size_t n = i == crash ? 0 : body_successors(body, i, next); n-- > 0;)
            changed |= raise_flag(&operations[next[n]].reachable, operations[i].reachable);
    }
    for (size_t i = body->count; i-- > 0;) {
        if (i == crash)
            continue;
        changed |= raise_flag(&operations[i].escapes, operation_leaves(body, &operations[i]));
        for (size_t n = body_successors(body, i, next); n-- > 0;)
            changed |= raise_flag(&operations[i].escapes, operations[next[n]].escapes);
    }
    return changed;
}

/* The call that crashed ends its path, and so do the other calls of that function. */
static void mark_like_calls(struct body *body, size_t crash)
{
    if (crash == body->count || body->operations[crash].kind != INSTRUCTION_CALL)
        return;
    const struct operation *call = &body->operations[crash];
    for (size_t i = 0; i < body->count; i++) {
        struct operation *other = &body->operations[i];
        other->is_final = other->kind == INSTRUCTION_CALL && (other->has_target || other->slot) &&
                          other->target == call->target && other->slot == call->slot;
    }
}

void body_trace(struct body *body, uint64_t address)
{
    /* Where a switch leads is not known, so any code after a jump or a return may be a case. */
    bool has_switch = false;
    for (size_t i = 0; i < body->count; i++) {
        const struct operation *operation = &body->operations[i];
        has_switch |= jumps(operation) && !operation->has_target && !operation->slot;
    }
    for (size_t i = 0; i < body->count; i++) {
        struct operation *operation = &body->operations[i];
        operation->reachable = has_switch || operation->address == body->entry;
        operation->escapes = operation->is_final = false;
    }
    size_t crash = body_index(body, address);
    mark_like_calls(body, crash);
    for (unsigned pass = 0; pass < MOST_PASSES && spread(body, crash); pass++)
        continue;
}

static void count_operation(struct conduct *conduct, const struct body *body,
                            const struct operation *operation, uint64_t crash)
{
    bool is_usual = operation->reachable && operation->escapes;
    bool is_branch = operation->kind == INSTRUCTION_BRANCH;
    bool is_call = operation->kind == INSTRUCTION_CALL ||
                   (operation->kind == INSTRUCTION_JUMP && operation_leaves(body, operation));
    conduct->operations += operation->kind != INSTRUCTION_NOP;
    conduct->calls += is_call;
    conduct->branches += is_branch && operation->reachable; /* not those of landing pads */
    conduct->has_usual_path |= is_usual;
    conduct->usual_calls += is_call && is_usual;
    conduct->usual_branches += is_branch && is_usual;
    conduct->follows_pointer |= operation->follows_pointer;
    conduct->writes_global |= operation->writes_global;
    conduct->reads_global |= operation->reads_global;
    conduct->passes_global |= operation->reads_global && operation->address < crash;
}

struct conduct body_conduct(const struct body *body, struct code_point crash, Dwarf_Die *inlined)
{
    struct conduct conduct = {.known = body_index(body, crash.address) < body->count};
    struct range ranges[MOST_RANGES] = {{0, UINT64_MAX}};
    size_t count = inlined ? ranges_of(crash, inlined, ranges) : 1;
    conduct.never_returns = conduct.known && !inlined;
    for (size_t r = 0; r < count; r++) {
        for (size_t i = inlined ? body_index(body, ranges[r].start) : 0;
             i < body->count && body->operations[i].address < ranges[r].end; i++) {
            conduct.never_returns &= !operation_leaves(body, &body->operations[i]);
            count_operation(&conduct, body, &body->operations[i], crash.address);
        }
    }
    return conduct;
}

struct bytes constant_text(struct module *module, uint64_t address)
{
    struct image *image = module_image(module);
    const struct section *section = image_section_at(image, address - module->bias);
    if (!section || section->flags & (SHF_WRITE | SHF_EXECINSTR))
        return (struct bytes){0};
    struct bytes text = image_bytes_at(image, address - module->bias);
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
    struct bytes all = image_bytes_at(module_image(module), address - module->bias);
    bool ends_line = all.size > text.size && all.data[text.size] == '\n';
    return ends_line || memchr(text.data, '%', text.size) ? WORDING_FORMAT : WORDING_SENTENCE;
}

static enum wording find_wording(struct code_point point)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    struct body body = body_read(point, NULL, LARGEST_CALLER, arena);
    size_t call = body_index(&body, point.address);
    enum wording most = WORDING_NONE;
    for (size_t back = 1; call < body.count && back <= smaller_of(call, ARGUMENT_REACH); back++) {
        const struct operation *operation = &body.operations[call - back];
        if (operation->kind == INSTRUCTION_CALL || operation->kind == INSTRUCTION_RETURN)
            break;
        enum wording wording =
            operation->has_constant ? wording_at(point.module, operation->constant) : WORDING_NONE;
        most = wording > most ? wording : most;
    }
    return most;
}

enum wording call_wording(struct code_point point)
{
    struct map *known = &traits_cache_of(point.module)->wordings;
    enum wording *wording = map_get(known, point.address - point.module->bias);
    if (!wording) {
        struct arena *arena = image_arena(module_image(point.module));
        wording = ARENA_NEW(arena, enum wording);
        *wording = find_wording(point);
        map_put(known, point.address - point.module->bias, wording, arena);
    }
    return *wording;
}
