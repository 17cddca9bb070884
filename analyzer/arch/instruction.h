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

/* base + index * scale + displacement. Relative to the PC, it has no base and the displacement is
 * the whole address. */
struct memory_operand {
    bool reads, writes;
    int base, index; /* slots, or NO_REGISTER */
    unsigned scale;
    int64_t displacement;
    unsigned size;
    bool thread_local; /* the thread pointer is added too */
    bool has_address;  /* the registers that it needs were known, or it needs none */
    uint64_t address;
};

/* A copy of one whole word into a register. */
struct move {
    int to;   /* a slot; NO_REGISTER when the instruction is no such copy */
    int from; /* a slot; NO_REGISTER when the word is loaded from memory[0] */
};

/* to = base + index * scale + displacement, on whole words. */
struct sum {
    int to;          /* a slot; NO_REGISTER when the instruction is no such sum */
    int base, index; /* slots, or NO_REGISTER */
    unsigned scale;
    int64_t displacement;
};

struct division {
    bool is_signed;
    unsigned size;    /* of the divisor, in bytes */
    bool has_divisor; /* false when it is in memory[0], or its register was not known */
    uint64_t divisor;
    bool has_dividend; /* only when it fits `size` bytes, as in compiled code */
    uint64_t dividend;
};

/* A decoder starts from one that says nothing, and fills in what it knows. */
struct instruction {
    unsigned size;
    enum instruction_kind kind;
    bool has_target; /* of a direct call, jump or branch */
    uint64_t target;
    int target_register; /* of an indirect one; with neither, the target is read from memory[0] */
    struct memory_operand memory[2]; /* a push or a pop, as in a call or a return, comes last */
    size_t memory_count;
    uint64_t written; /* one bit for each slot that it may change */
    struct move move;
    struct move widening; /* the same for 32 bits, which are extended to fill the word... */
    bool widens_signed;   /* ...by their sign, or with zeros */
    struct sum sum;
    bool has_constant; /* it puts a number or a fixed address into the one register in `written` */
    uint64_t constant;
    struct division division; /* for INSTRUCTION_DIVIDE */
    int count_register;       /* of a string instruction that repeats; else NO_REGISTER */
    unsigned alignment;       /* that its memory operand must have; 0 for none */
    const char *extension;    /* the ISA extension that it needs; NULL for the base set */
    char text[96];            /* with `want_text` */
};

/* False if the bytes are no instruction, or this CPU has no decoder. */
bool instruction_decode(const struct arch *arch, const struct code *code,
                        struct instruction *instruction);

#endif
