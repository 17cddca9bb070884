/* Any bytes as one instruction, on every CPU. */
#include <elf.h>
#include <stdlib.h>

#include "arch/arch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool is_slot(int slot)
{
    return slot >= NO_REGISTER && slot < REGISTER_SLOTS;
}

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
    if (!instruction_decode(arch, &code, &instruction))
        return;
    if (instruction.size == 0 || instruction.size > bytes.size)
        abort();
    for (size_t i = 0; i < instruction.action_count; i++) {
        const struct action *action = &instruction.actions[i];
        bool changes = action->kind != ACTION_STORE && action->slot != TARGET_SLOT;
        if (!is_slot(action->slot) || !is_slot(action->base) || !is_slot(action->index) ||
            (changes &&
             (action->slot == NO_REGISTER || !(instruction.written & REGISTER_BIT(action->slot)))))
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes bytes = {data, size};
    decode(arch_find(EM_X86_64, 8, false), bytes, false);
    decode(arch_find(EM_386, 4, false), bytes, false);
    decode(arch_find(EM_AARCH64, 8, false), bytes, false);
    decode(arch_find(EM_ARM, 4, false), bytes, false);
    decode(arch_find(EM_ARM, 4, false), bytes, true);
    decode(arch_find(EM_RISCV, 8, false), bytes, false);
    decode(arch_find(EM_PPC64, 8, true), bytes, false);
    decode(arch_find(EM_S390, 8, true), bytes, false);
    return 0;
}
