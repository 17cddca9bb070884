#include "arch/instruction.h"

#include "arch/arch.h"

bool instruction_decode(const struct arch *arch, const struct code *code,
                        struct instruction *instruction)
{
    *instruction = (struct instruction){
        .target_register = NO_REGISTER,
        .move = {.to = NO_REGISTER, .from = NO_REGISTER},
        .widening = {.to = NO_REGISTER, .from = NO_REGISTER},
        .sum = {.to = NO_REGISTER, .base = NO_REGISTER, .index = NO_REGISTER, .scale = 1},
        .count_register = NO_REGISTER,
    };
    return arch && arch->decode && code->bytes.size > 0 && arch->decode(code, instruction);
}
