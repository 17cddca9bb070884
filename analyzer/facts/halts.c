/* Counts the halting instructions just after a fault in code that has no name. */
#include "facts/code_reading.h"
#include "facts/facts.h"

enum { BYTES_AHEAD = 96 };

void provide_halts(const struct subject *subject)
{
    const struct frame *frame = crash_fault_frame(subject->crash);
    const struct stack *stack = subject->stack;
    if (!crash_holds(subject->crash, FACT_SIGNAL_FAULT) || !frame || is_present(frame->function) ||
        !is_present(frame->module))
        return;
    struct code code = code_at_frame(subject->process, stack, &stack->frames[stack->fault_frame]);
    code.want_text = false;
    code.registers = NULL;
    uint64_t start = code.address, count = 0;
    struct instruction instruction;
    for (; code.address - start < BYTES_AHEAD &&
           code_decode(subject->process, code, &instruction) == TRUTH_TRUE;
         code.address += instruction.size)
        count += instruction.kind == INSTRUCTION_PRIVILEGED;
    if (count > 0)
        crash_set_number(subject->crash, FACT_INSTRUCTION_HALTS, count);
}
