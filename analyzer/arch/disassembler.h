/* An instruction's text, from Capstone, which is loaded when a core first needs it. */
#ifndef COREWISE_ARCH_DISASSEMBLER_H
#define COREWISE_ARCH_DISASSEMBLER_H

#include <capstone/capstone.h>

#if CS_API_MAJOR >= 6
#define CS_ARCH_ARM64 CS_ARCH_AARCH64
#define CS_ARCH_SYSZ CS_ARCH_SYSTEMZ
#endif

#include "arch/instruction.h"

/* With `code->want_text`, gives a decoded instruction its text, or else its encoding in hex.
 * False if Capstone was asked and does not know it. */
bool disassemble(cs_arch arch, cs_mode mode, const struct code *code, uint64_t encoding,
                 struct instruction *instruction);

#endif
