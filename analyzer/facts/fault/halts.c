/* Counts the checks that halt, just after a fault in code that has no name. */
#include "code/reading.h"
#include "facts/facts.h"

enum { BYTES_AHEAD = 96 };

void provide_halts(const struct subject *subject)
{
    const struct frame *frame = crash_fault_frame(subject->crash);
    const struct stack *stack = subject->stack;
    if (!crash_holds(subject->crash, FACT_SIGNAL_FAULT) || !frame || is_present(frame->function) ||
        !is_present(frame->module) || !subject->process->arch->halt_is_a_trap)
        return;
    struct code code =
        code_at_pc(subject->process, &stack->frames[stack->fault_frame].registers, 0);
    code.registers = NULL;
    uint64_t start = code.address, count = 0;
    bool is_guarded = true; /* data beyond the code may decode as anything, but not as such pairs */
    struct instruction instruction;
    for (; code.address - start < BYTES_AHEAD &&
           code_decode(subject->process, code, &instruction) == TRUTH_TRUE;
         code.address += instruction.size) {
        count += is_guarded && string_equal(instruction.text, "hlt");
        is_guarded = instruction.kind == INSTRUCTION_BRANCH;
    }
    if (count > 0)
        crash_set_number(subject->crash, FACT_INSTRUCTION_HALTS, count);
}
