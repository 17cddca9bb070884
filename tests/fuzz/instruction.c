/* Any bytes as one instruction, on every CPU whose decoder is not Zydis. */
#include <elf.h>
#include <stdlib.h>

#include "arch/arch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void decode(const struct arch *arch, struct bytes bytes, bool thumb)
{
    static const struct registers registers = {.known = REGISTER_RANGE(0, 33),
                                               .value = {1, UINT64_MAX}};
    struct code code = {.address = 0x1000,
                        .bytes = bytes,
                        .thumb = thumb,
                        .want_text = true,
                        .registers = &registers};
    struct instruction instruction;
    if (instruction_decode(arch, &code, &instruction) &&
        (instruction.size == 0 || instruction.size > bytes.size))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes bytes = {data, size};
    decode(arch_find(EM_AARCH64, 8, false), bytes, false);
    decode(arch_find(EM_ARM, 4, false), bytes, false);
    decode(arch_find(EM_ARM, 4, false), bytes, true);
    decode(arch_find(EM_RISCV, 8, false), bytes, false);
    decode(arch_find(EM_PPC64, 8, true), bytes, false);
    decode(arch_find(EM_S390, 8, true), bytes, false);
    return 0;
}
