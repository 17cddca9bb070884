#include "runtimes/cxx/getter.h"

#include "code/reading.h"
#include "code/symbolic.h"

enum { LONGEST_GETTER = 16 };

/* False unless the code runs straight to its return. */
static bool run(const struct backtrace *bt, struct code_address method,
                struct symbolic_state *state)
{
    struct instruction instruction;
    symbolic_start(state);
    for (int i = 0; i < LONGEST_GETTER && code_decode_at(bt->process, method, &instruction); i++) {
        if (instruction.conditional || instruction.governs)
            return false;
        symbolic_run(state, bt->process->arch, &instruction);
        if (instruction.kind != INSTRUCTION_OTHER && instruction.kind != INSTRUCTION_NOP)
            return instruction.kind == INSTRUCTION_RETURN;
        method.address += instruction.size;
    }
    return false;
}

uint64_t getter_result(const struct backtrace *bt, uint64_t method, uint64_t object)
{
    const struct arch *arch = bt->process->arch;
    int first = arch->argument_registers[0];
    struct symbolic_state state;
    if (!run(bt, code_address_of(bt->process, method), &state))
        return 0;
    struct symbolic_value term = state.registers[arch->result_register];
    if (term.kind == TERM_UNKNOWN || (term.base != NO_REGISTER && term.base != first))
        return 0;
    uint64_t sum = (term.base == NO_REGISTER ? 0 : object) + (uint64_t)term.offset;
    return term.kind == TERM_SUM ? sum : memory_peek(bt->process, sum) + (uint64_t)term.addend;
}
