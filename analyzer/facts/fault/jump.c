/* Works out how control came to an address that cannot be executed. */
#include "code/call.h"
#include "code/function.h"
#include "code/origin.h"
#include "facts/fault/fault.h"
#include "process/memory.h"

/* Both x86 ABIs align the stack so before a call, and so it is after a return. */
enum { CALL_ALIGNMENT = 16 };

/* Finds the call that the return address follows, and keeps it if it leads to the PC. A call that
 * leads elsewhere was followed by a tail call, or is stale. */
static bool follows_a_call(struct process *process, uint64_t link, struct fault *fault)
{
    const struct arch *arch = process->arch;
    if (memory_is_code(process, dump_code_address(process->dump, link) - 1) == TRUTH_FALSE)
        return false;
    struct call call = call_before(process, code_address_of(process, link));
    /* Without the code to read, a word that points into code will do. */
    if (!call.is_decoded)
        return call.kind == CALL_UNREADABLE;

    struct registers before = fault->frame->registers;
    before.pc = call.at.address;
    before.status = call.at.mode == MODE_THUMB ? arch->thumb_status_bit : 0;
    if (arch->pushes_return_address)
        before.value[arch->sp_register] += arch->word_size;
    uint64_t target;
    fault->has_branch =
        code_decode(process, code_at_pc(process, &before, 0), &fault->branch) == TRUTH_TRUE &&
        code_branch_target(process, &fault->branch, &before, &target) &&
        dump_code_address(process->dump, target) == fault->address;
    fault->branch_at = call.at.address;
    fault->branch_registers = before;
    return true;
}

static bool was_popped(struct process *process, uint64_t sp, uint64_t pc)
{
    uint64_t word;
    return memory_word(process, sp - process->arch->word_size, &word) &&
           dump_code_address(process->dump, word) == pc;
}

/* A function that has no jump out can only have left by a return. */
static bool callee_cannot_jump(struct process *process, uint64_t return_address,
                               const struct fault *fault)
{
    struct registers caller = fault->frame->registers;
    caller.pc = return_address;
    caller.value[process->arch->sp_register] += process->arch->word_size;
    const struct function *callee =
        function_at(call_beyond_stub(process, origin_callee(process, &caller)));
    return callee->stays_inside && callee->has_return;
}

static enum transfer transfer_by_stack(struct process *process, struct fault *fault)
{
    uint64_t sp = fault->sp, top;
    if (!memory_word(process, sp, &top))
        return TRANSFER_UNKNOWN;
    bool called = follows_a_call(process, top, fault);
    if (fault->has_branch || !was_popped(process, sp, fault->address))
        return called ? TRANSFER_CALL : TRANSFER_JUMP;
    if (!called || sp % CALL_ALIGNMENT == 0)
        return TRANSFER_RETURN;
    fault->unbalanced = callee_cannot_jump(process, top, fault);
    return fault->unbalanced ? TRANSFER_RETURN : TRANSFER_CALL;
}

static enum transfer transfer_by_link(struct process *process, struct fault *fault)
{
    const struct arch *arch = process->arch;
    uint64_t link;
    if (!registers_get(&fault->frame->registers, arch->link_register, &link))
        return TRANSFER_UNKNOWN;
    /* Some CPUs drop the low bits of the address that they return to. */
    uint64_t target = dump_data_address(process->dump, dump_code_address(process->dump, link));
    if ((target ^ fault->address) < 4)
        return TRANSFER_RETURN;
    bool called = follows_a_call(process, link, fault);
    bool can_pop_pc = arch->thumb_status_bit != 0;
    if (!fault->has_branch && can_pop_pc && was_popped(process, fault->sp, fault->address))
        return TRANSFER_RETURN;
    return called ? TRANSFER_CALL : TRANSFER_JUMP;
}

bool fault_is_filler(const struct dump *dump, uint64_t word)
{
    bool is_text = true;
    bool is_one_byte = (uint8_t)word != 0;
    for (size_t i = 0; i < dump->word_size; i++) {
        uint8_t byte = (uint8_t)(word >> 8 * i);
        is_text &= byte >= ' ' && byte <= '~';
        is_one_byte &= byte == (uint8_t)word;
    }
    return is_text || is_one_byte;
}

/* With no instruction to read, the stack alone shows a return that was refused: it is aligned as on
 * entry to a function, and filled up to and over the return address. */
void fault_examine_unread_return(const struct subject *subject, struct fault *fault)
{
    struct process *process = subject->process;
    size_t size = process->arch->word_size;
    uint64_t sp = fault->sp, target, below;
    if (!process->arch->pushes_return_address ||
        !crash_text_is(subject->crash, FACT_SIGNAL_CODE, "SI_KERNEL") ||
        (sp + size) % CALL_ALIGNMENT != 0 || !memory_word(process, sp, &target) ||
        !memory_word(process, sp - size, &below) || !fault_is_non_canonical(process, target) ||
        !fault_is_filler(process->dump, target) || !fault_is_filler(process->dump, below))
        return;
    fault->has_address = true;
    fault->address = target;
    fault->access = ACCESS_EXECUTE;
    fault->transfer = TRANSFER_RETURN;
}

void fault_examine_jump(const struct subject *subject, struct fault *fault)
{
    struct process *process = subject->process;
    fault->transfer = process->arch->pushes_return_address ? transfer_by_stack(process, fault)
                                                           : transfer_by_link(process, fault);
}
