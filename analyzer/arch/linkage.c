#include "arch/linkage.h"

#include <elf.h>

/* From each processor supplement to the System V ABI. ppc64 calls through stubs in .text. */
static const struct linkage {
    uint16_t elf_machine;
    unsigned plt_header_size, plt_stub_size;
    uint32_t absolute_32, absolute_64; /* relocation types; 0 for none */
} linkages[] = {
    {EM_X86_64, 16, 16, R_X86_64_32, R_X86_64_64},
    {EM_386, 16, 16, R_386_32, 0},
    {EM_AARCH64, 32, 16, R_AARCH64_ABS32, R_AARCH64_ABS64},
    {EM_ARM, 20, 12, R_ARM_ABS32, 0},
    {EM_RISCV, 32, 16, R_RISCV_32, R_RISCV_64},
    {EM_PPC64, 0, 0, R_PPC64_ADDR32, R_PPC64_ADDR64},
    {EM_S390, 32, 32, R_390_32, R_390_64},
};

static const struct linkage *linkage_of(uint16_t elf_machine)
{
    for (size_t i = 0; i < COUNT_OF(linkages); i++) {
        if (linkages[i].elf_machine == elf_machine)
            return &linkages[i];
    }
    return NULL;
}

struct plt_layout plt_layout_of(const struct arch *arch, const char *section, struct bytes code)
{
    const struct linkage *linkage = linkage_of(arch->elf_machine);
    if (linkage && strcmp(section, ".plt") == 0)
        return (struct plt_layout){linkage->plt_header_size, linkage->plt_stub_size, true};
    /* The other two are x86's. A stub that begins with endbr is twice as long. */
    if (strcmp(section, ".plt.sec") == 0)
        return (struct plt_layout){.stub_size = 16, .in_slot_order = true};
    if (strcmp(section, ".plt.got") == 0)
        return (struct plt_layout){.stub_size = bytes_start_with(code, "\xf3\x0f\x1e", 3) ? 16 : 8};
    return (struct plt_layout){0};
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
