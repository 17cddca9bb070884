/* A function's machine code and its flow of control. It is decoded once and kept with the binary,
 * so its addresses are the file's own. */
#ifndef COREWISE_CODE_FUNCTION_H
#define COREWISE_CODE_FUNCTION_H

#include <elfutils/libdw.h>

#include "code/reading.h"

enum { MOST_PARTS = 32 };

struct part_range {
    uint64_t start, end;
};

/* What is kept of one instruction. Sets of registers have one bit a slot. */
struct operation {
    uint64_t address;
    uint64_t target;  /* with `has_target`; with `has_slot`, the word that holds the target */
    uint64_t data;    /* the address that it takes, or of the global that it reads or writes */
    uint64_t written; /* by it; for a call, all that a callee may change */
    uint64_t changed; /* on some way from the entry to it */
    const struct operation *taken; /* where it leads, if it jumps within the function */
    const struct operation *from;  /* the only one that can run just before; else NULL */
    enum instruction_kind kind;
    uint8_t size;
    bool has_target : 1, target_is_thumb : 1, has_slot : 1;
    bool goes_on : 1;        /* to the next in the array */
    bool is_conditional : 1; /* it may do nothing */
    bool is_led_to : 1;      /* by another one, or as the entry */
    bool is_jumped_to : 1;
    bool in_loop : 1; /* a jump from here or beyond goes back to here or before */
    bool takes_address : 1, reads_global : 1, writes_global : 1;
    bool follows_pointer : 1, stores : 1;
};

struct function {
    const struct operation *operations; /* by address; the last may have been cut off */
    size_t count;
    uint64_t entry;
    bool is_complete; /* all of it could be decoded */
    bool is_too_long;
    bool has_return, has_switch;
    bool stays_inside; /* no jump leaves it, so it makes no tail call */
    /* Whether nothing stops its last instruction from running on. After a call that is normal, for
     * the callee may never return; so that counts only if no jump leaves the function either. */
    enum { END_CLOSED, END_AFTER_CALL, END_OPEN } end;
};

/* The function around an address, as its symbol or else its unwind tables bound it. Never NULL: it
 * has no operations where its extent or its code is not known. */
const struct function *function_at(struct code_address at);
/* The same, unless a part of it has more than `most_bytes`. With its entry in DWARF, which may be
 * NULL, the parts that the compiler moved away are included. */
const struct function *function_within(struct code_address at, Dwarf_Die *entry,
                                       uint64_t most_bytes);
/* The ranges of that function, or of an inlined call's entry, and how many there are. The first is
 * the one that it is entered by. Decodes nothing. */
size_t function_parts(struct code_address at, Dwarf_Die *entry,
                      struct part_range parts[MOST_PARTS]);

/* The operation that holds `at`, or NULL. */
const struct operation *function_operation(const struct function *function, struct code_address at);
/* Unknown where the function is. */
enum truth function_loops_at(struct code_address at);

/* Of one that has a target, in its module. */
static inline struct code_address operation_target(const struct operation *operation,
                                                   struct module *module)
{
    return (struct code_address){module, operation->target + module->bias,
                                 operation->target_is_thumb};
}

/* The same, or where its slot leads now; address 0 if it has neither. */
struct code_address operation_destination(const struct operation *operation, struct module *module);

/* A return, or a jump out of the function. */
static inline bool operation_leaves(const struct operation *operation)
{
    bool jumps = operation->kind == INSTRUCTION_JUMP || operation->kind == INSTRUCTION_BRANCH;
    return operation->kind == INSTRUCTION_RETURN || (jumps && !operation->taken);
}

#endif
