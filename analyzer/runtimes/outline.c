#include "runtimes/outline.h"

#include "base/map.h"
#include "process/function_range.h"
#include "process/symtab.h"

enum {
    LARGEST_FUNCTION = 2048,
    FRAMES_NEAR_ABORT = 9, /* the vDSO, pthread_kill, raise, abort, terminate and their kin */
};

static const struct outline no_outline;

static void note_instruction(const struct backtrace *bt, const struct instruction *instruction,
                             struct module *module, struct outline *outline)
{
    struct arena *arena = image_arena(module_image(module));
    if (instruction->has_target && instruction->kind != INSTRUCTION_CALL)
        *ARENA_PUSH(arena, outline->jumps, outline->jump_count) =
            instruction->target - module->bias;
    const struct memory_operand *memory = &instruction->memory[0];
    if (instruction->memory_count > 0 && memory->writes && memory->has_address)
        *ARENA_PUSH(arena, outline->stores, outline->store_count) = memory->address - module->bias;
    if (!instruction->has_constant || instruction->constant < module->start ||
        instruction->constant >= module->end)
        return;
    const char *literal = memory_constant_text(bt->process, instruction->constant);
    if (literal && !string_list_has(outline->literals, literal))
        string_list_add(&outline->literals, arena_string(arena, literal), arena);
}

static void decode(const struct backtrace *bt, struct module *module, uint64_t start, uint64_t end,
                   struct outline *outline)
{
    uint8_t bytes[LARGEST_FUNCTION];
    size_t size = (size_t)(end - start);
    if (end - start > sizeof bytes || memory_read(bt->process, start, bytes, size) != size)
        return;
    struct instruction instruction;
    for (size_t at = 0; at < size; at += instruction.size) {
        struct code code = {.address = start + at, .bytes = {bytes + at, size - at}};
        if (!instruction_decode(bt->process->arch, &code, &instruction))
            return;
        note_instruction(bt, &instruction, module, outline);
    }
    outline->decoded = true;
}

/* Both are 0 when neither the unwind tables nor a symbol gives the extent. */
static void range_around(struct module *module, uint64_t address, uint64_t *start, uint64_t *end)
{
    struct symbol symbol;
    if (function_range_at(module, address, start, end))
        return;
    bool sized = symtab_at(module, address, &symbol);
    *start = sized ? symbol.address : 0;
    *end = sized ? symbol.address + symbol.size : 0;
}

const struct outline *outline_at(const struct backtrace *bt, uint64_t address)
{
    struct module *module = process_module_at(bt->process, address);
    struct image *image = module ? module_image(module) : NULL;
    /* Where an address takes several instructions to form, no decoder reports it. */
    if (!image || !bt->process->arch->has_address_operands)
        return &no_outline;
    struct arena *arena = image_arena(image);
    static const struct image_key known_key = {.size = sizeof(struct map)};
    struct map *known = image_work(image, &known_key);
    struct outline *outline = map_get(known, address - module->bias);
    if (outline)
        return outline;
    outline = ARENA_NEW(arena, struct outline);
    map_put(known, address - module->bias, outline, arena);
    uint64_t start, end;
    range_around(module, address, &start, &end);
    if (start < end)
        decode(bt, module, start, end, outline);
    return outline;
}

static bool prints(const struct backtrace *bt, size_t frame, const char *literal)
{
    struct string_list literals =
        outline_at(bt, physical_frame_address(&bt->frames[frame]))->literals;
    for (size_t i = 0; i < literals.count; i++)
        if (string_starts_with(literals.items[i], literal))
            return true;
    return false;
}

size_t outline_find_frame(const struct backtrace *bt, const char *name, const char *literal)
{
    for (size_t i = 1; i < bt->frame_count && i < FRAMES_NEAR_ABORT; i++) {
        const char *function = bt->functions[i];
        if (function ? string_equal(function, name) : prints(bt, i, literal))
            return i;
    }
    return NO_FRAME;
}
