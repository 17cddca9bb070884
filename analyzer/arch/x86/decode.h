/* The decoders for x86-64 and i386, on Zydis. Call them through instruction_decode(). */
#ifndef COREWISE_ARCH_X86_DECODE_H
#define COREWISE_ARCH_X86_DECODE_H

#include "arch/instruction.h"

bool decode_x86_64(const struct code *code, struct instruction *instruction);
bool decode_i386(const struct code *code, struct instruction *instruction);

#endif
