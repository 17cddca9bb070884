#include "arch/linkage.h"

#include <elf.h>

#include "base/limits.h"

struct plt_shape {
    unsigned header_size, stub_size;
};

/* From each processor supplement to the System V ABI. ppc64 calls through stubs in .text. The
 * second shape is mold's on x86 and lld's on ARM; on AArch64 it has room for BTI and PAC. */
static const struct linkage {
    uint16_t elf_machine;
    struct plt_shape shapes[2];
    unsigned tls_trampoline_size;                      /* which GNU ld may put after the stubs */
    uint32_t absolute_32, absolute_64, tls_descriptor; /* relocation types; 0 for none */
} linkages[] = {
    {EM_X86_64, {{16, 16}, {32, 16}}, 16, R_X86_64_32, R_X86_64_64, R_X86_64_TLSDESC},
    {EM_386, {{16, 16}}, 0, R_386_32, 0, R_386_TLS_DESC},
    {EM_AARCH64, {{32, 16}, {32, 24}}, 32, R_AARCH64_ABS32, R_AARCH64_ABS64, R_AARCH64_TLSDESC},
    {EM_ARM, {{20, 12}, {32, 16}}, 0, R_ARM_ABS32, 0, R_ARM_TLS_DESC},
    {EM_RISCV, {{32, 16}}, 0, R_RISCV_32, R_RISCV_64, 0},
    {EM_PPC64, {{0, 0}}, 0, R_PPC64_ADDR32, R_PPC64_ADDR64, 0},
    {EM_S390, {{32, 32}}, 0, R_390_32, R_390_64, 0},
};

static const struct linkage *linkage_of(uint16_t elf_machine)
{
    for (size_t i = 0; i < COUNT_OF(linkages); i++) {
        if (linkages[i].elf_machine == elf_machine)
            return &linkages[i];
    }
    return NULL;
}

/* Stubs are known to follow the order of their slots only if just one shape gives that size. */
static struct plt_layout main_layout(const struct linkage *linkage, uint64_t size,
                                     const struct plt_slots *slots)
{
    const struct plt_shape *chosen = &linkage->shapes[0];
    size_t fitting = 0;
    for (size_t i = 0; i < COUNT_OF(linkage->shapes); i++) {
        const struct plt_shape *shape = &linkage->shapes[i];
        uint64_t rest = size - (shape->header_size + slots->count * shape->stub_size);
        if (rest == 0 || (slots->has_tls_descriptors && rest == linkage->tls_trampoline_size)) {
            chosen = fitting ? chosen : shape;
            fitting++;
        }
    }
    return (struct plt_layout){chosen->header_size, chosen->stub_size, fitting == 1};
}

struct plt_layout plt_layout_of(const struct arch *arch, const char *section, struct bytes code,
                                const struct plt_slots *slots)
{
    const struct linkage *linkage = linkage_of(arch->elf_machine);
    if (linkage && strcmp(section, ".plt") == 0)
        return main_layout(linkage, code.size, slots);
    /* The other two are x86's. A stub that begins with endbr is twice as long. */
    if (strcmp(section, ".plt.sec") == 0)
        return (struct plt_layout){.stub_size = 16,
                                   .in_slot_order = code.size == 16 * slots->count};
    if (strcmp(section, ".plt.got") == 0)
        return (struct plt_layout){.stub_size = bytes_start_with(code, "\xf3\x0f\x1e", 3) ? 16 : 8};
    return (struct plt_layout){0};
}

bool plt_slot_of(const struct arch *arch, uint64_t address, uint64_t size, struct bytes code,
                 uint64_t *slot)
{
    struct instruction instruction;
    for (uint64_t at = 0; at < size && at < code.size; at += instruction.size) {
        struct code rest = {.address = address + at, .bytes = bytes_from(code, at)};
        if (!instruction_decode(arch, &rest, &instruction))
            return false;
        if (instruction.kind == INSTRUCTION_JUMP) {
            *slot = instruction.memory[0].address;
            return instruction.memory_count == 1 && instruction.memory[0].has_address;
        }
    }
    return false;
}

bool unsized_ends_before(const struct arch *arch, struct code code, uint64_t address)
{
    enum { NEAR_JUMP = 256 };
    /* Such a symbol does not say which of ARM's two instruction sets follows it. */
    if (!arch || arch->thumb_status_bit)
        return false;
    uint64_t furthest_target = 0;
    for (size_t count = 0; count < LIMIT_FUNCTION_INSTRUCTIONS; count++) {
        struct instruction instruction;
        if (!instruction_decode(arch, &code, &instruction))
            return code.address != address;
        code.address += instruction.size;
        code.bytes = bytes_from(code.bytes, instruction.size);
        if (code.address > address)
            return false;
        /* A plain jump far beyond the address may be to another function. */
        bool is_jump = instruction.kind == INSTRUCTION_JUMP;
        if (instruction.has_target && (instruction.kind == INSTRUCTION_BRANCH ||
                                       (is_jump && instruction.target <= address + NEAR_JUMP)))
            furthest_target = larger_of(furthest_target, instruction.target);
        if ((is_jump || instruction.kind == INSTRUCTION_RETURN) && furthest_target < code.address)
            return true;
    }
    return true;
}

bool relocation_is_tls_descriptor(uint16_t elf_machine, uint64_t type)
{
    const struct linkage *linkage = linkage_of(elf_machine);
    return linkage && type != 0 && type == linkage->tls_descriptor;
}

size_t relocation_width(uint16_t elf_machine, uint64_t type)
{
    const struct linkage *linkage = linkage_of(elf_machine);
    if (!linkage || type == 0)
        return 0;
    if (type == linkage->absolute_64)
        return 8;
    return type == linkage->absolute_32 ? 4 : 0;
}
