#include "code/function.h"

#include <stdlib.h>

#include "base/limits.h"
#include "base/map.h"
#include "base/sorted.h"
#include "process/function_range.h"
#include "process/memory.h"
#include "process/symtab.h"

struct known_functions {
    struct map by_address, by_entry;
};

static const struct function no_function;

/* What earlier instructions have said about a byte of the part being decoded. */
enum byte_use { BYTE_UNSEEN, BYTE_JUMPED_TO, BYTE_DATA };

struct sweep {
    struct code_address origin; /* gives the module and the mode */
    struct arena *scratch;
    struct operation *operations;
    struct function function;
};

size_t function_parts(struct code_address at, Dwarf_Die *entry, struct part_range parts[MOST_PARTS])
{
    size_t count = 0;
    Dwarf_Addr base, start, end;
    /* GNU as leaves the Thumb bit in the address of a function that it describes. */
    uint64_t mask = at.mode == MODE_THUMB ? ~UINT64_C(1) : UINT64_MAX;
    for (ptrdiff_t next = 0; entry && count < MOST_PARTS &&
                             (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;)
        parts[count++] = (struct part_range){start & mask, end & mask};
    if (entry || !at.module)
        return count;
    struct symbol symbol;
    if (symtab_at(at.module, at.address, &symbol) && symbol.is_function && symbol.size > 0)
        *parts = (struct part_range){symbol.address, symbol.address + symbol.size};
    else if (!function_range_at(at.module, at.address, &parts->start, &parts->end))
        return 0;
    *parts = (struct part_range){parts->start - at.module->bias, parts->end - at.module->bias};
    return 1;
}

static void note_memory(struct operation *operation, const struct memory_operand *memory,
                        const struct module *module)
{
    const struct arch *arch = module->process->arch;
    uint64_t address = (uint64_t)memory->displacement - module->bias;
    operation->stores |= memory->writes;
    if (memory->thread_local || !(memory->reads || memory->writes) ||
        memory->base == arch->sp_register)
        return;
    if (memory->base != NO_REGISTER || memory->index != NO_REGISTER) {
        operation->follows_pointer |=
            memory->base == NO_REGISTER || memory->base != arch->frame_record.base_register;
    } else if (operation->kind == INSTRUCTION_CALL || operation->kind == INSTRUCTION_JUMP) {
        operation->has_slot = true;
        operation->target = address;
    } else {
        operation->reads_global |= memory->reads;
        operation->writes_global |= memory->writes;
        operation->data = address;
    }
}

static struct operation operation_of(const struct instruction *instruction, uint64_t address,
                                     const struct module *module, bool is_governed)
{
    const struct arch *arch = module->process->arch;
    struct operation operation = {
        .address = address,
        .target = instruction->has_target ? instruction->target - module->bias : 0,
        .written = instruction->written,
        .kind = instruction->kind,
        .size = (uint8_t)instruction->size,
        .has_target = instruction->has_target,
        .target_is_thumb = instruction->target_is_thumb,
        .goes_on = is_governed || instruction_falls_through(instruction),
        .is_conditional = is_governed || instruction->conditional,
    };
    if (operation.kind == INSTRUCTION_CALL || operation.kind == INSTRUCTION_SYSCALL) {
        operation.written = ~arch_kept_by_calls(arch);
        operation.stores = true;
    }
    for (size_t i = 0; i < instruction->memory_count && operation.kind != INSTRUCTION_NOP; i++)
        note_memory(&operation, &instruction->memory[i], module);
    const struct action *action = instruction->actions;
    if (instruction->action_count > 0 && action_is_constant(action) &&
        (uint64_t)action->offset - module->start < module->end - module->start) {
        operation.takes_address = true;
        operation.data = (uint64_t)action->offset - module->bias;
    }
    return operation;
}

static bool decode(const struct sweep *sweep, uint64_t address, struct bytes bytes,
                   struct instruction *instruction)
{
    const struct module *module = sweep->origin.module;
    struct code code = {.address = address + module->bias,
                        .bytes = bytes,
                        .thumb = sweep->origin.mode == MODE_THUMB};
    return instruction_decode(module->process->arch, &code, instruction) && instruction->size > 0;
}

/* Steps over the constants that ARM keeps among its code. False at anything else that is no
 * instruction. */
static bool decode_part(struct sweep *sweep, struct part_range part)
{
    struct module *module = sweep->origin.module;
    struct bytes bytes = code_file_bytes(module, part.start + module->bias);
    size_t size = smaller_of(smaller_of(part.end - part.start, bytes.size),
                             (uint64_t)LIMIT_FUNCTION_INSTRUCTIONS * INSTRUCTION_MAX_SIZE);
    uint8_t *uses = ARENA_ARRAY(sweep->scratch, uint8_t, size + INSTRUCTION_MAX_SIZE);
    unsigned governed = 0;
    for (size_t at = 0, step = 1; at < size; at += step, step = 1) {
        struct instruction instruction;
        if (uses[at] == BYTE_DATA)
            continue;
        sweep->function.is_too_long = sweep->function.count == LIMIT_FUNCTION_INSTRUCTIONS;
        if (sweep->function.is_too_long ||
            !decode(sweep, part.start + at, bytes_slice(bytes, at, size - at), &instruction))
            return false;
        struct operation operation =
            operation_of(&instruction, part.start + at, module, governed > 0);
        *ARENA_PUSH(sweep->scratch, sweep->operations, sweep->function.count) = operation;
        governed = governed > 0 ? governed - 1 : instruction.governs;
        if (operation.has_target && operation.target - part.start < size)
            uses[operation.target - part.start] = BYTE_JUMPED_TO;
        if (operation.reads_global && operation.data - part.start < size)
            memset(&uses[operation.data - part.start], BYTE_DATA,
                   smaller_of(instruction.memory[0].size, INSTRUCTION_MAX_SIZE));
        /* Code may jump over data, or over the `lock` of an x86 instruction. What it lands on is
         * then an instruction too, and overlaps this one. */
        while (step < operation.size &&
               !(uses[at + step] == BYTE_JUMPED_TO &&
                 decode(sweep, part.start + at + step,
                        bytes_slice(bytes, at + step, size - at - step), &instruction)))
            step++;
    }
    return size == part.end - part.start;
}

/* Of the last operation that begins at or before `address`, if it holds it; or the count. */
static size_t index_of(const struct function *function, uint64_t address)
{
    const struct operation *operations = function->operations;
    size_t low = COUNT_UP_TO(operations, function->count, address, address);
    bool holds = low > 0 && address - operations[low - 1].address < operations[low - 1].size;
    return holds ? low - 1 : function->count;
}

static void lead(const struct operation *from, struct operation *to)
{
    to->from = to->is_led_to ? NULL : from;
    to->is_led_to = true;
}

static void link_operations(const struct function *function, struct operation *operations)
{
    size_t entry = index_of(function, function->entry);
    if (entry < function->count)
        lead(NULL, &operations[entry]);
    for (struct operation *jump = operations; jump < operations + function->count; jump++) {
        size_t to = jump->has_target ? index_of(function, jump->target) : function->count;
        /* Assembly calls over data, to get its address. */
        if (to == function->count ||
            (jump->kind == INSTRUCTION_CALL && (to == entry || jump->target < jump->address)))
            continue;
        jump->taken = &operations[to];
        operations[to].is_jumped_to = true;
        lead(function->is_complete ? jump : NULL, &operations[to]);
    }
    for (size_t i = 0; i < function->count; i++) {
        struct operation *operation = &operations[i];
        operation->goes_on &=
            i + 1 < function->count && operation[1].address <= operation->address + operation->size;
        bool is_padding = operation->kind == INSTRUCTION_NOP && !operation->is_led_to;
        if (operation->goes_on && !is_padding)
            lead(operation, operation + 1);
    }
}

/* Finds the loops, and what each operation may find changed. `is_tangled` says that any operation
 * may run before any other. */
static void follow_flow(struct operation *operations, size_t count, bool is_tangled)
{
    uint64_t written = 0;
    for (size_t i = 0; i < count; i++) {
        operations[i].changed = written;
        written |= operations[i].written;
    }
    const struct operation *lowest = operations + count;
    for (size_t i = count; i-- > 0;) {
        if (operations[i].taken && operations[i].taken < lowest)
            lowest = operations[i].taken;
        operations[i].in_loop = lowest <= &operations[i];
        if (operations[i].in_loop || is_tangled)
            operations[i].changed = written;
    }
}

/* `end` is where the function does. Returns whether it has an indirect jump. */
static bool find_ways_out(struct function *function, struct code_address end)
{
    bool is_indirect = false, jumps_out = false, jumps_to_end = false;
    enum instruction_kind last = INSTRUCTION_NOP;
    for (size_t i = 0; i < function->count; i++) {
        const struct operation *operation = &function->operations[i];
        last = operation->kind == INSTRUCTION_NOP ? last : operation->kind;
        function->has_return |= operation->kind == INSTRUCTION_RETURN;
        if (operation->kind == INSTRUCTION_RETURN || !operation_leaves(operation))
            continue;
        bool to_end = operation->has_target && operation->target + end.module->bias == end.address;
        is_indirect |= !operation->has_target;
        function->has_switch |= !operation->has_target && !operation->has_slot;
        jumps_to_end |= to_end;
        jumps_out |= !to_end;
    }
    struct part_range neighbour[MOST_PARTS];
    bool stays_near = function->is_complete && !jumps_out;
    function->stays_inside = stays_near && !(jumps_to_end && function_parts(end, NULL, neighbour));
    if ((function->is_complete && last == INSTRUCTION_OTHER) ||
        (last == INSTRUCTION_BRANCH && stays_near))
        function->end = END_OPEN;
    else if (last == INSTRUCTION_CALL && function->stays_inside)
        function->end = END_AFTER_CALL;
    return is_indirect;
}

static struct function *decode_function(struct code_address at, struct part_range *parts,
                                        size_t count, struct arena *arena)
{
    SCOPED(arena_close) struct arena *scratch = arena_open();
    struct sweep sweep = {at, scratch, .function = {.entry = parts->start, .is_complete = true}};
    at.address = parts->end + at.module->bias;
    qsort(parts, count, sizeof *parts, by_first_member);
    for (size_t i = 0; i < count; i++)
        if (!decode_part(&sweep, parts[i]))
            sweep.function.is_complete = false;
    struct function *function = arena_copy(arena, &sweep.function, sizeof *function);
    if (function->count == 0)
        return function;
    struct operation *operations =
        arena_copy(arena, sweep.operations, function->count * sizeof *operations);
    function->operations = operations;
    link_operations(function, operations);
    follow_flow(operations, function->count, find_ways_out(function, at) || count > 1);
    return function;
}

const struct function *function_within(struct code_address at, Dwarf_Die *entry,
                                       uint64_t most_bytes)
{
    static const struct image_key key = {.size = sizeof(struct known_functions)};
    if (!code_file_bytes(at.module, at.address).size)
        return &no_function;
    struct image *image = module_image(at.module);
    struct arena *arena = image->arena;
    struct known_functions *known = image_work(image, &key);
    struct part_range described[MOST_PARTS];
    struct part_range *parts =
        entry ? described : map_get(&known->by_address, at.address - at.module->bias);
    size_t count = entry ? function_parts(at, entry, described) : 1;
    if (!parts) {
        if (!function_parts(at, NULL, described))
            return &no_function;
        parts = arena_copy(arena, described, sizeof *parts);
        map_put(&known->by_address, at.address - at.module->bias, parts, arena);
    }
    for (size_t i = 0; i < count; i++)
        if (parts[i].end - parts[i].start > most_bytes)
            count = 0;
    if (count == 0)
        return &no_function;

    uint64_t name = (parts->start * 2 + (count > 1)) * 2 + at.mode;
    struct function *function = map_get(&known->by_entry, name);
    if (!function) {
        function = decode_function(at, parts, count, arena);
        map_put(&known->by_entry, name, function, arena);
    }
    if (function->is_too_long)
        crash_warn(at.module->process->crash, "limit",
                   "a long function is read only in part (LIMIT_FUNCTION_INSTRUCTIONS)");
    return function;
}

const struct function *function_at(struct code_address at)
{
    return function_within(at, NULL, UINT64_MAX);
}

const struct operation *function_operation(const struct function *function, struct code_address at)
{
    size_t index = function->count ? index_of(function, at.address - at.module->bias) : 0;
    return index < function->count ? &function->operations[index] : NULL;
}

enum truth function_loops_at(struct code_address at)
{
    const struct function *function = function_at(at);
    const struct operation *operation = function_operation(function, at);
    return operation && (operation->in_loop || function->is_complete) ? truth_of(operation->in_loop)
                                                                      : TRUTH_UNKNOWN;
}

struct code_address operation_destination(const struct operation *operation, struct module *module)
{
    uint64_t word;
    if (operation->has_slot &&
        memory_word(module->process, operation->target + module->bias, &word))
        return code_address_of(module->process, word);
    return operation->has_target ? operation_target(operation, module) : (struct code_address){0};
}
