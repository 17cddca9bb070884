/* Addresses of code, and the single instructions at them. */
#ifndef COREWISE_CODE_READING_H
#define COREWISE_CODE_READING_H

#include "process/process.h"

enum code_mode { MODE_PLAIN, MODE_THUMB }; /* the instruction set, on a CPU that has two */

struct code_address {
    struct module *module; /* NULL outside every module */
    uint64_t address;      /* live */
    enum code_mode mode;
};

/* From a function pointer or a return address, which may be signed or hold the mode; and back. */
struct code_address code_address_of(struct process *process, uint64_t pointer);
static inline uint64_t code_pointer(struct code_address at)
{
    return at.address | (at.mode == MODE_THUMB);
}

/* In the mode that a frame with these registers runs in. */
struct code_address code_address_in(struct process *process, const struct registers *registers,
                                    uint64_t address);

/* For the instruction at a frame's PC, with its text and the addresses that it uses. */
struct code code_at_pc(const struct process *process, const struct registers *registers,
                       uint64_t thread_pointer);

/* The binary's own bytes at a live address, without any breakpoint planted since. */
struct bytes code_file_bytes(struct module *module, uint64_t address);

/* Decodes `code.bytes`, or without any what memory holds at `code.address`. Unknown when the bytes
 * are not at hand, and false when they are no instruction. */
enum truth code_decode(struct process *process, struct code code, struct instruction *instruction);
bool code_decode_at(struct process *process, struct code_address at,
                    struct instruction *instruction);

/* The breakpoint or trap that a thread stopped by SIGTRAP has just run. */
bool code_find_breakpoint(struct process *process, struct code *code,
                          struct instruction *instruction);

/* Where a call, jump or return goes, given the registers that it was decoded with. */
bool code_branch_target(struct process *process, const struct instruction *branch,
                        const struct registers *registers, uint64_t *target);

#endif
