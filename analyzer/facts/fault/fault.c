#include "facts/fault/fault.h"

#include "code/call.h"
#include "process/memory.h"

/* No CPU hands out addresses above this by default. x86-64 refuses those above half of it. */
enum { ADDRESS_BITS = 48 };

bool fault_mapping_allows(const struct mapping *mapping, enum access access)
{
    static const unsigned needs[] = {
        [ACCESS_UNKNOWN] = PERMIT_READ,
        [ACCESS_READ] = PERMIT_READ | PERMIT_WRITE,
        [ACCESS_WRITE] = PERMIT_WRITE,
        [ACCESS_EXECUTE] = PERMIT_EXECUTE,
    };
    return mapping && (!mapping->permits_known || mapping->permits & needs[access]);
}

bool fault_is_non_canonical(const struct process *process, uint64_t address)
{
    unsigned bits =
        process->arch && process->arch->has_canonical_form ? ADDRESS_BITS : ADDRESS_BITS + 1;
    return process->dump->word_size == 8 && (uint64_t)sign_extend(address, bits) != address &&
           !dump_mapping_at(process->dump, address);
}

static void set_address(struct fault *fault, uint64_t address, enum access access)
{
    fault->has_address = true;
    fault->address = address;
    fault->access = access;
}

static void blame_operand(struct fault *fault, const struct memory_operand *operand,
                          uint64_t address)
{
    fault->operand = operand;
    set_address(fault, address, operand->writes ? ACCESS_WRITE : ACCESS_READ);
}

static bool could_not_fetch(const struct subject *subject, const struct fault *fault, uint64_t pc)
{
    const struct dump *dump = subject->process->dump;
    enum truth is_code = memory_is_code(subject->process, pc);
    if (string_equal(subject->stack->signal.access, "execute") || is_code == TRUTH_FALSE)
        return true;
    return fault->has_address && dump_code_address(dump, fault->address) == pc &&
           (is_code != TRUTH_TRUE || crash_text_is(subject->crash, FACT_SIGNAL_NAME, "SIGBUS"));
}

/* With the kernel's address at hand, the operand only adds what was done there. */
static void match_operand(const struct dump *dump, struct fault *fault)
{
    for (size_t i = 0; i < fault->instruction.memory_count; i++) {
        const struct memory_operand *operand = &fault->instruction.memory[i];
        uint64_t into = fault->address - dump_data_address(dump, operand->address);
        bool in_its_page = dump->arch->reports_fault_page && operand->has_address &&
                           operand->address - fault->address < dump->page_size;
        if (in_its_page) {
            blame_operand(fault, operand, operand->address);
            return;
        }
        if (operand->has_address ? into < larger_of(operand->size, 1)
                                 : fault->instruction.memory_count == 1) {
            blame_operand(fault, operand, fault->address);
            return;
        }
    }
}

static bool blame_branch(struct process *process, struct fault *fault)
{
    static const enum transfer transfers[] = {
        [INSTRUCTION_CALL] = TRANSFER_CALL,
        [INSTRUCTION_RETURN] = TRANSFER_RETURN,
        [INSTRUCTION_JUMP] = TRANSFER_JUMP,
    };
    const struct instruction *branch = &fault->instruction;
    uint64_t target;
    if (branch->kind >= COUNT_OF(transfers) || transfers[branch->kind] == TRANSFER_UNKNOWN ||
        !code_branch_target(process, branch, &fault->frame->registers, &target) ||
        !fault_is_non_canonical(process, dump_code_address(process->dump, target)))
        return false;
    set_address(fault, target, ACCESS_EXECUTE);
    fault->transfer = transfers[branch->kind];
    fault->has_branch = true;
    fault->branch_at = fault->instruction_at;
    fault->branch = *branch;
    fault->branch_registers = fault->frame->registers;
    return true;
}

/* An emulator names no mapped files, but its own read of the page fails too. */
static bool could_not_be_dumped(const struct dump *dump, uint64_t address)
{
    uint8_t byte;
    return dump->holds.readable_pages && dump_read(dump, address, &byte, 1) == 0;
}

static bool blame_if_refused(const struct subject *subject, struct fault *fault,
                             const struct memory_operand *operand)
{
    struct process *process = subject->process;
    uint64_t first = dump_data_address(process->dump, operand->address);
    uint64_t last = first + larger_of(operand->size, 1) - 1;
    unsigned alignment = fault->instruction.alignment;
    const struct mapping *mapping = dump_mapping_at(process->dump, first);
    bool is_bus_error = crash_text_is(subject->crash, FACT_SIGNAL_NAME, "SIGBUS");

    /* A pointer that is bad as well as odd is not a matter of alignment. */
    if (!memory_allows(process, first, operand->writes)) {
        blame_operand(fault, operand, first);
    } else if (fault->misaligned || (alignment > 1 && first % alignment != 0)) {
        blame_operand(fault, operand, first);
        fault->misaligned = true;
    } else if (!memory_allows(process, last, operand->writes)) {
        blame_operand(fault, operand, last - last % process->dump->page_size);
    } else if (is_bus_error && mapping &&
               (mapping->path || could_not_be_dumped(process->dump, first))) {
        blame_operand(fault, operand, first);
    }
    return fault->has_address;
}

/* The kernel gives no address for a protection fault or when a handler had no stack to run on, and
 * an emulator never gives one. */
static void find_refused_operand(const struct subject *subject, struct fault *fault)
{
    const struct instruction *instruction = &fault->instruction;
    for (size_t i = 0; i < instruction->memory_count; i++) {
        const struct memory_operand *operand = &instruction->memory[i];
        uint64_t address = dump_data_address(subject->process->dump, operand->address);
        if (operand->has_address && fault_is_non_canonical(subject->process, address)) {
            blame_operand(fault, operand, address);
            return;
        }
    }
    if (blame_branch(subject->process, fault))
        return;
    for (size_t i = 0; i < instruction->memory_count; i++)
        if (instruction->memory[i].has_address &&
            blame_if_refused(subject, fault, &instruction->memory[i]))
            return;
}

static void infer_access(const struct subject *subject, struct fault *fault)
{
    const char *recorded = subject->stack->signal.access;
    bool was_forbidden = crash_text_is(subject->crash, FACT_SIGNAL_CODE, "SEGV_ACCERR");
    if (recorded)
        fault->access = string_equal(recorded, "write") ? ACCESS_WRITE : ACCESS_READ;
    else if (was_forbidden && memory_allows(subject->process, fault->address, false) &&
             !memory_allows(subject->process, fault->address, true))
        fault->access = ACCESS_WRITE;
}

static void decode(const struct subject *subject, struct code code, struct fault *fault)
{
    struct process *process = subject->process;
    bool at_breakpoint = crash_text_is(subject->crash, FACT_SIGNAL_NAME, "SIGTRAP") &&
                         code_find_breakpoint(process, &code, &fault->instruction);
    enum truth decoded =
        at_breakpoint ? TRUTH_TRUE : code_decode(process, code, &fault->instruction);
    fault->instruction_at = code.address;
    fault->decoded = decoded == TRUTH_TRUE;
    fault->undecodable = decoded == TRUTH_FALSE;
}

/* Where the PC is past the instruction, only the siginfo or the instruction's kind can place it. */
static void decode_previous(const struct subject *subject, struct code code,
                            const struct signal_info *info, struct fault *fault)
{
    static const unsigned sizes[] = {6, 4, 2};
    uint64_t pc = code.address;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        code.address = pc - sizes[i];
        decode(subject, code, fault);
        enum instruction_kind kind = fault->instruction.kind;
        bool stops = kind == INSTRUCTION_TRAP || kind == INSTRUCTION_BREAKPOINT ||
                     kind == INSTRUCTION_DIVIDE;
        if ((info->has_address && info->address == code.address) ||
            (fault->decoded && stops && fault->instruction.size == sizes[i]))
            return;
    }
    fault->decoded = fault->undecodable = false;
}

static void examine_memory_fault(const struct subject *subject, struct code code,
                                 struct fault *fault)
{
    if (could_not_fetch(subject, fault, code.address)) {
        set_address(fault, code.address, ACCESS_EXECUTE);
        fault_examine_jump(subject, fault);
        return;
    }
    decode(subject, code, fault);
    if (fault->decoded && fault->has_address)
        match_operand(subject->process->dump, fault);
    else if (fault->decoded)
        find_refused_operand(subject, fault);
    else if (!fault->has_address)
        fault_examine_unread_return(subject, fault);
    if (fault->has_address && fault->access == ACCESS_UNKNOWN)
        infer_access(subject, fault);
    /* A call through a null pointer to a descriptor faults before the jump, as it reads the target.
     */
    if (dump_calls_through_descriptors(subject->process->dump) && fault->operand &&
        fault->address == 0 &&
        call_is_loaded_at(subject->process, code_address_of(subject->process, code.address))) {
        fault->access = ACCESS_EXECUTE;
        fault->transfer = TRANSFER_CALL;
        fault->operand = NULL;
    }
}

bool fault_is_about_memory(const struct crash *crash)
{
    return crash_text_is(crash, FACT_SIGNAL_NAME, "SIGSEGV") ||
           crash_text_is(crash, FACT_SIGNAL_NAME, "SIGBUS");
}

bool fault_was_popping(const struct subject *subject)
{
    const struct fault *fault = subject->fault;
    return fault->operand && !fault->operand->writes &&
           fault->instruction.written & REGISTER_BIT(subject->process->arch->sp_register);
}

void fault_examine(const struct subject *subject, struct fault *fault)
{
    const struct stack *stack = subject->stack;
    const struct dump *dump = subject->process->dump;
    const struct signal_info *info =
        stack->signal.info.number ? &stack->signal.info : &dump->signal;
    bool about_memory = fault_is_about_memory(subject->crash);

    /* x86 reports a failed alignment check, like a protection fault, with address 0. */
    fault->misaligned = crash_text_is(subject->crash, FACT_SIGNAL_CODE, "BUS_ADRALN");
    if (about_memory && info->has_address && !(fault->misaligned && info->address == 0) &&
        !crash_text_is(subject->crash, FACT_SIGNAL_CODE, "SI_KERNEL"))
        set_address(fault, dump_data_address(dump, info->address), ACCESS_UNKNOWN);
    if (!subject->process->arch || stack->fault_frame >= stack->frame_count)
        return;

    fault->frame = &stack->frames[stack->fault_frame];
    fault->sp = fault->frame->registers.value[dump->arch->sp_register];
    struct code code =
        code_at_pc(subject->process, &fault->frame->registers, stack->thread->thread_pointer);
    if (about_memory)
        examine_memory_fault(subject, code, fault);
    else if (subject->process->arch->stops_past_instruction &&
             (crash_text_is(subject->crash, FACT_SIGNAL_NAME, "SIGILL") ||
              crash_text_is(subject->crash, FACT_SIGNAL_NAME, "SIGFPE")))
        decode_previous(subject, code, info, fault);
    else
        decode(subject, code, fault);
}

struct frame_state fault_frame_state(const struct subject *subject)
{
    const struct fault *fault = subject->fault;
    const struct registers *registers =
        fault->has_branch ? &fault->branch_registers : &fault->frame->registers;
    uint64_t address = fault->has_branch ? fault->branch_at : fault->instruction_at;
    struct frame_state frame = {subject->process,
                                code_address_in(subject->process, registers, address),
                                .registers = registers};
    const struct physical_frame *caller = fault->frame + 1;
    if (fault->operand && subject->stack->fault_frame + 1 < subject->stack->frame_count &&
        caller->trust == TRUST_CFI && !caller->signal_frame)
        frame.caller = &caller->registers;
    return frame;
}

struct load_chain fault_pointer_origin(const struct subject *subject)
{
    const struct fault *fault = subject->fault;
    struct frame_state frame = fault_frame_state(subject);
    int slot = fault->pointer_register;
    if (slot == NO_REGISTER && (fault->operand || fault->has_branch))
        slot = fault->operand ? fault->operand->base : TARGET_SLOT;
    return origin_loads(origin_of(&frame, slot));
}

/* The frame after the fault frame's caller, or failing that an outer bound. */
static uint64_t end_of_nearby_frames(const struct subject *subject)
{
    const struct stack *stack = subject->stack;
    uint64_t sp = UINT64_MAX;
    if (stack->fault_frame + 2 < stack->frame_count)
        registers_get(&stack->frames[stack->fault_frame + 2].registers,
                      subject->process->arch->sp_register, &sp);
    return sp;
}

size_t fault_nearby_words(const struct subject *subject, uint64_t words[NEARBY_WORDS])
{
    enum { RED_ZONE_WORDS = 16 }; /* below the stack pointer, where a leaf may keep its locals */
    const struct physical_frame *frame = subject->fault->frame;
    const struct arch *arch = subject->process->arch;
    size_t count = 0;
    if (!frame)
        return 0;
    for (int slot = 0; slot < REGISTER_SLOTS; slot++)
        count += registers_get(&frame->registers, slot, &words[count]);

    uint64_t end = end_of_nearby_frames(subject);
    uint64_t at = subject->fault->sp - RED_ZONE_WORDS * arch->word_size;
    for (; count < NEARBY_WORDS && at < end; at += arch->word_size)
        if (!memory_word(subject->process, at, &words[count++]))
            return count - 1;
    return count;
}
