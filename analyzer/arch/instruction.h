/* One decoded machine instruction, in terms that are the same for every CPU. */
#ifndef COREWISE_ARCH_INSTRUCTION_H
#define COREWISE_ARCH_INSTRUCTION_H

#include "arch/registers.h"
#include "base/bytes.h"

struct arch;

enum { INSTRUCTION_MAX_SIZE = 16, MOST_ACTIONS = 18 };

/* A slot that no CPU uses. An action puts the target of an indirect call, jump or return in it. */
enum { TARGET_SLOT = REGISTER_SLOTS - 1 };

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

/* The low `size` bytes of a value, extended to fill a word. A size of 0 means the whole word. */
struct width {
    uint8_t size;
    bool is_signed;
};

/* base + index * scale + displacement. Relative to the PC, it has no base and the displacement is
 * the whole address. */
struct memory_operand {
    bool reads, writes;
    int base, index; /* slots, or NO_REGISTER */
    struct width index_width;
    unsigned scale;
    int64_t displacement;
    unsigned size;
    bool thread_local; /* the thread pointer is added too */
    bool is_partial;   /* the address has a term that these members cannot express */
    bool has_address;  /* the registers that it needs were known, or it needs none */
    uint64_t address;
};

enum action_kind {
    ACTION_SET,   /* slot = the sum */
    ACTION_LOAD,  /* slot = what memory holds at the sum */
    ACTION_STORE, /* memory at the sum = slot; NO_REGISTER for a constant */
};

/* One step of an instruction, around the sum base + index * scale + offset. A constant has neither
 * register, a move has only a base, and a shift or a product has only an index. The PC is never a
 * term: its value is in the offset. */
struct action {
    enum action_kind kind;
    int slot;
    int base, index;          /* slots, or NO_REGISTER */
    struct width index_width; /* applied before the scale */
    struct width width; /* of the result, or of what is loaded or stored; whole for constants */
    bool thread_local;  /* the thread pointer is added too */
    bool has_factor;    /* the index is also multiplied by a register, of the same width */
    int factor;
    int64_t scale; /* negative for a subtraction */
    int64_t offset;
};

struct division {
    bool is_signed;
    unsigned size;    /* of the divisor, in bytes */
    int slot;         /* of the divisor, on x86; else NO_REGISTER */
    bool has_divisor; /* false when it is in memory[0], or its register was not known */
    uint64_t divisor;
    bool has_dividend; /* only when it fits `size` bytes, as in compiled code */
    uint64_t dividend;
};

/* A decoder starts from one that says nothing, and fills in what it knows. */
struct instruction {
    unsigned size;
    enum instruction_kind kind;
    bool conditional; /* it may do nothing: every branch, and on some CPUs a return or any other */
    bool halts;       /* it never goes on to the next one, nor anywhere else */
    unsigned governs; /* how many of the next instructions it makes conditional: Thumb's IT */
    bool has_target;  /* of a direct call, jump or branch */
    bool target_is_thumb;
    uint64_t target;
    int target_register; /* of an indirect one; with neither, the target is read from memory[0] */
    struct memory_operand memory[2]; /* a push or a pop, as in a call or a return, comes last */
    size_t memory_count;
    uint64_t written; /* one bit for each slot that it may change, by an action or otherwise */
    bool chooses;     /* its one written register gets the whole of one of these */
    int choices[2];   /* NO_REGISTER for zero */
    struct division division; /* for INSTRUCTION_DIVIDE */
    int count_register;       /* of a string instruction that repeats; else NO_REGISTER */
    unsigned alignment;       /* that its memory operand must have; 0 for none */
    const char *extension;    /* the ISA extension that it needs; NULL for the base set */
    char text[96];            /* with `want_text` */
    /* They all read the registers as they were before the instruction. The return address that a
     * call saves is not among them, nor are vectors and floating point. Those past the count are
     * not initialised. */
    size_t action_count;
    struct action actions[MOST_ACTIONS];
};

/* False if the bytes are too few, or no instruction; `halts` then marks the zeros that pad code. */
bool instruction_decode(const struct arch *arch, const struct code *code,
                        struct instruction *instruction);

/* The action that is sure to give `slot` its new value; NULL if there is none. */
const struct action *instruction_action_on(const struct instruction *instruction, int slot);

/* Whether the next instruction in memory may run next, or after a call has returned. */
bool instruction_falls_through(const struct instruction *instruction);

uint64_t width_extend(struct width width, uint64_t value);

/* Given its registers' values, 0 for one that it lacks. `width` and `factor` are not applied, and a
 * 32-bit CPU keeps only the low half. */
uint64_t action_sum(const struct action *action, uint64_t base, uint64_t index);

/* An action on an operand's address. */
struct action action_at(enum action_kind kind, int slot, const struct memory_operand *operand);

static inline bool action_is_constant(const struct action *action)
{
    return action->kind == ACTION_SET && action->base == NO_REGISTER &&
           action->index == NO_REGISTER && !action->thread_local;
}

/* A copy of `base`, whole or extended from `width`. */
static inline bool action_is_move(const struct action *action)
{
    return action->kind == ACTION_SET && action->base != NO_REGISTER &&
           action->index == NO_REGISTER && action->offset == 0;
}

#endif
