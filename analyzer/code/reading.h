/* Decodes the crashed process's instructions. */
#ifndef COREWISE_CODE_READING_H
#define COREWISE_CODE_READING_H

#include "unwind/unwind.h"

/* Decodes what memory holds at `code.address`; `code.bytes` is ignored. Unknown when the bytes
 * are not at hand or this CPU has no decoder, and false when they are no instruction. */
enum truth code_decode(struct process *process, struct code code, struct instruction *instruction);

/* For the instruction at a frame's PC, with its registers and its text. */
struct code code_at_frame(const struct process *process, const struct stack *stack,
                          const struct physical_frame *frame);

/* The breakpoint or trap that a thread stopped by SIGTRAP has just run. */
bool code_find_breakpoint(struct process *process, struct code *code,
                          struct instruction *instruction);

/* A call that ends at `return_address`, decoded with `registers`, which may be NULL. The bytes
 * before an address can often be read in several ways: start `*attempt` at 0, and call again for
 * the next reading. */
bool code_find_call(struct process *process, uint64_t return_address, bool thumb,
                    const struct registers *registers, size_t *attempt, struct instruction *call);

/* The function that the call before a frame's return address went to, through any PLT stub; or 0.
 * That of an indirect call is read again from where it was kept, and may have changed since. */
uint64_t code_callee(struct process *process, const struct registers *caller, bool *is_direct);

/* Where a call, jump or return goes, given the registers that it was decoded with. */
bool code_branch_target(struct process *process, const struct instruction *branch,
                        const struct registers *registers, uint64_t *target);

#endif
