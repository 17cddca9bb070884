#include "arch/instruction.h"

#include "arch/arch.h"

bool instruction_decode(const struct arch *arch, const struct code *code,
                        struct instruction *instruction)
{
    *instruction = (struct instruction){
        .target_register = NO_REGISTER,
        .move = {.to = NO_REGISTER, .from = NO_REGISTER},
        .widening = {.to = NO_REGISTER, .from = NO_REGISTER},
        .count_register = NO_REGISTER,
    };
    return arch && arch->decode && code->bytes.size > 0 && arch->decode(code, instruction);
}
