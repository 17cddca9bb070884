/* Decodes the crashed process's instructions. */
#ifndef COREWISE_FACTS_CODE_READING_H
#define COREWISE_FACTS_CODE_READING_H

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

#endif
