/* Capstone, loaded when a core first needs it. */
#ifndef COREWISE_ARCH_DISASSEMBLER_H
#define COREWISE_ARCH_DISASSEMBLER_H

#include <capstone/capstone.h>

#include "arch/instruction.h"

enum instruction_set {
    DIALECT_AARCH64,
    DIALECT_ARM,
    DIALECT_THUMB,
    DIALECT_PPC64,
    DIALECT_PPC64LE,
    DIALECT_S390X,
    DIALECT_COUNT
};

struct disassembly {
    cs_insn instruction; /* its `detail` points at the next member, for ARM and Thumb */
    cs_detail detail;
};

/* False if Capstone is not installed or does not know the instruction. With `code->want_text` it
 * fills `instruction->text`. */
bool disassemble(enum instruction_set dialect, const struct code *code,
                 struct disassembly *disassembly, struct instruction *instruction);

/* With `code->want_text`, gives a decoded instruction its text, or else its encoding in hex. */
void disassemble_text(enum instruction_set dialect, const struct code *code, uint64_t encoding,
                      struct instruction *instruction);

#endif
