/* One decoded machine instruction, in terms that are the same for every CPU. */
#ifndef COREWISE_ARCH_INSTRUCTION_H
#define COREWISE_ARCH_INSTRUCTION_H

#include "arch/registers.h"
#include "base/bytes.h"

struct arch;

enum { INSTRUCTION_MAX_SIZE = 16 };

/* Bytes to decode, and what is known about them. */
struct code {
    uint64_t address;
    struct bytes bytes;
    bool thumb;
    bool want_text;
    const struct registers *registers; /* as they were at this instruction, or NULL */
    uint64_t thread_pointer;           /* 0 when unknown */
};

enum instruction_kind {
    INSTRUCTION_OTHER,
    INSTRUCTION_CALL,
    INSTRUCTION_RETURN,
    INSTRUCTION_JUMP,
    INSTRUCTION_BRANCH, /* a conditional jump */
    INSTRUCTION_TRAP,   /* undefined on purpose */
    INSTRUCTION_BREAKPOINT,
    INSTRUCTION_SYSCALL,
    INSTRUCTION_DIVIDE,
    INSTRUCTION_PRIVILEGED,
    INSTRUCTION_NOP,
};

/* base + index * scale + displacement */
struct memory_operand {
    bool reads, writes;
    int base, index; /* slots, or NO_REGISTER */
    unsigned scale;
    int64_t displacement;
    unsigned size;
    bool has_address; /* the registers that it needs were known, or it needs none */
    uint64_t address;
};

struct instruction {
    unsigned size;
    enum instruction_kind kind;
    bool has_target; /* of a direct call, jump or branch */
    uint64_t target;
    struct memory_operand memory[2];
    size_t memory_count;
    unsigned alignment;    /* that its memory operand must have; 0 for none */
    const char *extension; /* the ISA extension that it needs; NULL for the base set */
    char text[96];         /* with `want_text` */
};

/* False if the bytes are no instruction, or this CPU has no decoder. */
bool instruction_decode(const struct arch *arch, const struct code *code,
                        struct instruction *instruction);

#endif
