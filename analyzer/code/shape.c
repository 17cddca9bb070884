#include "code/shape.h"

#include <elf.h>
#include <inttypes.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/map.h"
#include "binary/image.h"
#include "process/function_range.h"

enum {
    MOST_HASHED = 600,     /* instructions */
    MOST_NEIGHBOURS = 200, /* searched for twins */
    MOST_PADDING = 64,
    HASHED_WHOLE = 64, /* a longer function is known by samples */
    SAMPLES = 3,
    SAMPLE_LENGTH = 8,
    LARGEST_OFFSET = 0x10000, /* of a field; a larger displacement is an address */
};

/* What an instruction does and to which fields. Addresses move in every build, and so do constants,
 * which may be line numbers. */
static uint64_t hash_instruction(const struct instruction *instruction)
{
    const struct memory_operand *operand = &instruction->memory[0];
    bool has_operand = instruction->memory_count > 0;
    bool is_field = has_operand && operand->base != NO_REGISTER &&
                    operand->displacement > -LARGEST_OFFSET &&
                    operand->displacement < LARGEST_OFFSET;
    const uint64_t traits[] = {
        instruction->kind, instruction->written,
        has_operand ? operand->size * 4 + operand->writes * 2U + operand->reads : 0,
        is_field ? (uint64_t)operand->displacement : 0};
    return XXH64(traits, sizeof traits, 0);
}

/* An edit, also to what was inlined, changes few of a long function's runs of instructions. So the
 * runs with the lowest hashes are likely to stay, and unlikely to be all another function's too. */
static uint64_t hash_samples(const uint64_t *hashes, size_t count)
{
    uint64_t lowest[SAMPLES];
    for (size_t taken = 0; taken < SAMPLES; taken++) {
        lowest[taken] = UINT64_MAX;
        for (size_t i = 0; i + SAMPLE_LENGTH <= count; i++) {
            const uint64_t run = XXH64(&hashes[i], SAMPLE_LENGTH * sizeof *hashes, 0);
            if (!taken || run > lowest[taken - 1])
                lowest[taken] = smaller_of(lowest[taken], run);
        }
    }
    return XXH64(lowest, sizeof lowest, 0);
}

static uint64_t hash_range(struct code_address start, uint64_t end)
{
    const struct arch *arch = start.module->process->arch;
    struct code code = {start.address, code_file_bytes(start.module, start.address),
                        .thumb = start.mode == MODE_THUMB};
    uint64_t hashes[MOST_HASHED];
    size_t count = 0;
    struct instruction instruction;
    for (size_t i = 0;
         i < MOST_HASHED && code.address < end && instruction_decode(arch, &code, &instruction);
         i++) {
        /* Where an address takes two instructions, the second holds a part that looks like a
         * field's. */
        if (arch->elf_machine != EM_X86_64)
            instruction.memory[0].displacement = 0;
        if (instruction.kind != INSTRUCTION_NOP)
            hashes[count++] = hash_instruction(&instruction);
        code.address += instruction.size;
        code.bytes = bytes_from(code.bytes, instruction.size);
    }
    if (count > HASHED_WHOLE)
        return hash_samples(hashes, count);
    return count ? XXH64(hashes, count * sizeof *hashes, 0) : 0;
}

static bool step_back(struct code_address *start, uint64_t *end)
{
    const uint64_t from = start->address;
    for (uint64_t gap = 1; gap <= MOST_PADDING; gap++)
        if (function_range_at(start->module, from - gap, &start->address, end))
            return true;
    return false;
}

/* Functions that differ only in their constants or callees are told apart by their order. */
static unsigned twins_before(struct code_address start, uint64_t size, uint64_t hash)
{
    unsigned twins = 0;
    uint64_t end;
    for (unsigned i = 0; i < MOST_NEIGHBOURS && step_back(&start, &end); i++)
        twins += end - start.address == size && hash_range(start, end) == hash;
    return twins;
}

const char *shape_of_function(struct code_address at)
{
    struct image *image = at.module ? module_image(at.module) : NULL;
    uint64_t end;
    if (!image || !function_range_at(at.module, at.address, &at.address, &end))
        return NULL;
    static const struct image_key key = {.size = sizeof(struct map)};
    struct map *shapes = image_work(image, &key);
    char *shape = map_get(shapes, at.address - at.module->bias);
    if (shape)
        return shape;
    const uint64_t hash = hash_range(at, end), size = end - at.address;
    if (!hash)
        return NULL;
    const uint64_t order = twins_before(at, size, hash);
    shape = arena_format(image->arena, "%012" PRIx64, XXH64(&order, sizeof order, hash) >> 16);
    map_put(shapes, at.address - at.module->bias, shape, image->arena);
    return shape;
}
