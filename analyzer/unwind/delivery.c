#include "unwind/delivery.h"

#include "arch/trap.h"
#include "code/reading.h"
#include "process/memory.h"

enum { SIGINFO_SIZE = 128, SIGINFO_USED = 64 };
enum { CODE_MAPERR = 1, CODE_ACCERR = 2, CODE_ADRERR = 2, CODE_INTDIV = 1 };

struct witnesses {
    struct process *process;
    const struct dump_thread *thread;
    struct signal_frame frame;
    struct registers registers;
    struct trap trap;
    bool has_address;
    uint64_t address;
};

static bool read_siginfo(const struct witnesses *witnesses, struct signal_info *info)
{
    static const uint8_t zeros[SIGINFO_SIZE - SIGINFO_USED];
    const struct dump *dump = witnesses->process->dump;
    int offset = witnesses->frame.layout->siginfo_at;
    uint8_t raw[SIGINFO_SIZE];
    *info = (struct signal_info){0};
    if (offset == -1 ||
        memory_read(witnesses->process, witnesses->frame.address + (uint64_t)offset, raw,
                    sizeof raw) != sizeof raw ||
        !dump_decode_siginfo(dump, (struct bytes){raw, sizeof raw}, info))
        return false;
    /* The kernel clears the unused end; qemu-user does not. */
    bool cleared = !dump->holds.kernel_signals || !memcmp(raw + SIGINFO_USED, zeros, sizeof zeros);
    return cleared && info->number >= 1 && info->number <= LINUX_LAST_SIGNAL &&
           signal_code_name(info->number, info->code);
}

static void read_trap(struct witnesses *witnesses)
{
    struct process *process = witnesses->process;
    struct signal_frame frame = witnesses->frame;
    const struct signal_frame_layout *layout = frame.layout;
    struct trap_record record = {0};
    record.has_number = signal_frame_word(process, frame, layout->trap_number_at, &record.number);
    record.has_error = signal_frame_word(process, frame, layout->error_code_at, &record.error);
    if (record.has_error)
        signal_frame_word(process, frame, layout->error_code_at - 8, &record.before_error);
    witnesses->trap = trap_decode(process->arch, &record);
    witnesses->has_address =
        signal_frame_word(process, frame, layout->fault_address_at, &witnesses->address);
}

static bool decode_at(const struct witnesses *witnesses, uint64_t address,
                      struct instruction *instruction)
{
    struct code code =
        code_at_pc(witnesses->process, &witnesses->registers, witnesses->thread->thread_pointer);
    code.address = address;
    return code_decode(witnesses->process, code, instruction) == TRUTH_TRUE;
}

static enum truth touches_fault_address(const struct witnesses *witnesses)
{
    /* An access that straddles two pages, or saves many registers, faults past its start. */
    enum { REACH = 4096 };
    const struct dump *dump = witnesses->process->dump;
    struct instruction instruction;
    if (!witnesses->has_address)
        return TRUTH_UNKNOWN;
    if (witnesses->address - witnesses->registers.pc < INSTRUCTION_MAX_SIZE)
        return TRUTH_TRUE;
    if (!decode_at(witnesses, witnesses->registers.pc, &instruction))
        return TRUTH_UNKNOWN;
    enum truth verdict = TRUTH_FALSE;
    for (size_t i = 0; i < instruction.memory_count; i++) {
        const struct memory_operand *operand = &instruction.memory[i];
        if (!operand->has_address)
            verdict = TRUTH_UNKNOWN;
        else if (dump_data_address(dump, witnesses->address) -
                     dump_data_address(dump, operand->address) <
                 REACH)
            return TRUTH_TRUE;
    }
    return verdict;
}

static enum truth is_of_kind(const struct witnesses *witnesses, uint64_t address,
                             enum instruction_kind kind)
{
    struct instruction instruction;
    return decode_at(witnesses, address, &instruction) ? truth_of(instruction.kind == kind)
                                                       : TRUTH_UNKNOWN;
}

/* The kernel blocks a signal while its handler runs, unless that asked for SA_NODEFER. */
static uint64_t newly_blocked(const struct witnesses *witnesses)
{
    enum { STANDARD_SIGNALS = 0x7fffffff };
    uint64_t before = 0;
    signal_frame_word(witnesses->process, witnesses->frame, witnesses->frame.layout->mask_at,
                      &before);
    return witnesses->thread->blocked_signals & ~before & STANDARD_SIGNALS;
}

/* Without the binary, the one signal that the kernel blocked for the handler tells. */
static enum truth was_dividing(const struct witnesses *witnesses)
{
    enum truth divides = is_of_kind(witnesses, witnesses->registers.pc, INSTRUCTION_DIVIDE);
    bool handles_it = newly_blocked(witnesses) == 1U << (LINUX_SIGFPE - 1);
    return divides == TRUTH_UNKNOWN && handles_it ? TRUTH_TRUE : divides;
}

/* Whether the recorded trap is the interrupted instruction's, and not an older one. */
static enum truth trap_is_fresh(const struct witnesses *witnesses)
{
    const struct arch *arch = witnesses->process->arch;
    uint64_t pc = witnesses->registers.pc;
    bool marks = trap_marks_faults(arch);
    enum truth marked =
        marks ? truth_of(trap_is_marked(arch, &witnesses->registers)) : TRUTH_UNKNOWN;
    switch (witnesses->trap.kind) {
    case TRAP_KIND_UNKNOWN:
        return TRUTH_UNKNOWN;
    case TRAP_KIND_PAGE_FAULT: {
        enum truth touches =
            witnesses->trap.is_current ? TRUTH_TRUE : touches_fault_address(witnesses);
        return touches == TRUTH_UNKNOWN ? marked : touches;
    }
    case TRAP_KIND_DIVISION: /* number 0, which a thread that never trapped has too */
        return marked == TRUTH_TRUE ? was_dividing(witnesses) : marked;
    case TRAP_KIND_BREAKPOINT:
        return is_of_kind(witnesses, marks ? pc - 1 : pc, INSTRUCTION_BREAKPOINT);
    default:
        return marked;
    }
}

static struct signal_info fault_at(int number, int code, uint64_t address)
{
    return (struct signal_info){.number = number,
                                .has_code = code != 0,
                                .code = code,
                                .has_address = true,
                                .address = address};
}

/* The kernel's own choice, made again from the mappings. */
static struct signal_info signal_of_page_fault(const struct witnesses *witnesses)
{
    const struct dump *dump = witnesses->process->dump;
    uint64_t address = witnesses->address;
    const struct mapping *mapping = dump_mapping_at(dump, dump_data_address(dump, address));
    if (!mapping)
        return fault_at(LINUX_SIGSEGV, CODE_MAPERR, address);
    const char *access = witnesses->trap.access;
    unsigned needed = string_equal(access, "write")     ? PERMIT_WRITE
                      : string_equal(access, "execute") ? PERMIT_EXECUTE
                                                        : PERMIT_READ;
    bool permitted = mapping->permits_known && mapping->permits & needed;
    if (dump->signal.number == LINUX_SIGBUS ||
        (permitted && mapping->path && dump->signal.number != LINUX_SIGSEGV))
        return fault_at(LINUX_SIGBUS, CODE_ADRERR, address);
    return fault_at(LINUX_SIGSEGV, CODE_ACCERR, address);
}

static struct signal_info signal_of_trap(const struct witnesses *witnesses)
{
    uint64_t pc = witnesses->registers.pc;
    struct signal_info from_kernel = {.has_code = true, .code = LINUX_SI_KERNEL};
    switch (witnesses->trap.kind) {
    case TRAP_KIND_PAGE_FAULT:
        return signal_of_page_fault(witnesses);
    case TRAP_KIND_DIVISION:
        return fault_at(LINUX_SIGFPE, CODE_INTDIV, pc);
    case TRAP_KIND_FLOATING_POINT:
        return fault_at(LINUX_SIGFPE, 0, pc);
    case TRAP_KIND_UNDEFINED:
        return fault_at(LINUX_SIGILL, 0, pc);
    case TRAP_KIND_BUS:
        return (struct signal_info){.number = LINUX_SIGBUS};
    case TRAP_KIND_BREAKPOINT:
        from_kernel.number = LINUX_SIGTRAP;
        from_kernel.has_code = trap_marks_faults(witnesses->process->arch);
        return from_kernel;
    default:
        from_kernel.number = LINUX_SIGSEGV;
        return from_kernel;
    }
}

static bool is_memory_fault(const struct signal_info *info)
{
    return (info->number == LINUX_SIGSEGV || info->number == LINUX_SIGBUS) && info->has_address &&
           info->code != LINUX_SI_KERNEL;
}

static bool agrees_with_trap(const struct witnesses *witnesses, const struct signal_info *info)
{
    const struct dump *dump = witnesses->process->dump;
    if (witnesses->trap.kind != TRAP_KIND_PAGE_FAULT)
        return info->code > 0 && info->number == signal_of_trap(witnesses).number;
    return is_memory_fault(info) &&
           dump_data_address(dump, info->address) == dump_data_address(dump, witnesses->address);
}

static uint64_t argument(const struct arch *arch, const struct registers *registers, size_t index)
{
    uint64_t value = UINT64_MAX;
    registers_get(registers, arch->syscall_argument_registers[index], &value);
    return value;
}

static bool call_succeeded(const struct arch *arch, const struct registers *registers)
{
    uint64_t result;
    return registers_get(registers, arch->result_register, &result) && result == 0;
}

static int as_signal(uint64_t value)
{
    return value <= LINUX_LAST_SIGNAL ? (int)value : 0;
}

int delivery_just_sent(const struct dump *dump, const struct dump_thread *thread,
                       const struct registers *registers)
{
    const struct arch *arch = dump->arch;
    uint64_t first = argument(arch, registers, 0);
    uint64_t second = argument(arch, registers, 1);
    uint64_t pid = (uint64_t)dump->pid;
    uint64_t tid = (uint64_t)thread->tid;
    if (tid == 0 || !call_succeeded(arch, registers))
        return 0;
    if (second == tid && (first == pid || first == 0)) /* tgkill */
        return as_signal(argument(arch, registers, 2));
    return first == tid || (first == pid && pid != 0) ? as_signal(second) : 0;
}

enum truth delivery_ended_itself(const struct dump *dump)
{
    const struct signal_info *last = &dump->signal;
    if (!last->has_code)
        return TRUTH_UNKNOWN;
    return truth_of(last->code <= 0 && last->has_sender && last->sender_pid == dump->pid);
}

/* musl's raise() sends the signal while it is blocked, so it arrives as rt_sigprocmask returns. */
static bool has_just_unblocked(const struct witnesses *witnesses)
{
    enum { SIGSET_SIZE = 8 };
    const struct arch *arch = witnesses->process->arch;
    const struct registers *registers = &witnesses->registers;
    return call_succeeded(arch, registers) && argument(arch, registers, 2) == 0 &&
           argument(arch, registers, 3) == SIGSET_SIZE;
}

static bool may_be_handling(const struct witnesses *witnesses, int number)
{
    uint64_t others = newly_blocked(witnesses) & ~(UINT64_C(1) << (number - 1));
    bool only_one = (others & (others - 1)) == 0;
    return others == 0 || !only_one;
}

/* With no witness, a handler that ends by raising a fault's signal is taken to repeat its own. */
static bool presume_repeated(const struct witnesses *witnesses, enum truth fresh,
                             struct signal_info *info)
{
    const struct dump *dump = witnesses->process->dump;
    int last = dump->signal.number;
    enum truth by_itself = delivery_ended_itself(dump);
    if (by_itself == TRUTH_UNKNOWN)
        by_itself = truth_of(
            delivery_just_sent(dump, witnesses->thread, &witnesses->thread->registers) == last);
    if (by_itself != TRUTH_TRUE || last < 1 || last > LINUX_LAST_SIGNAL ||
        !may_be_handling(witnesses, last))
        return false;
    if (has_just_unblocked(witnesses)) {
        *info = dump->signal;
        return true;
    }
    bool of_memory = last == LINUX_SIGSEGV || last == LINUX_SIGBUS;
    bool of_instruction = last == LINUX_SIGILL || last == LINUX_SIGFPE || last == LINUX_SIGTRAP;
    *info = (struct signal_info){.number = last};
    if (of_memory && witnesses->has_address && touches_fault_address(witnesses) == TRUTH_TRUE)
        *info = fault_at(last, 0, witnesses->address);
    return fresh != TRUTH_FALSE && (of_memory || of_instruction);
}

/* qemu-user records no trap on Arm. An instruction that cannot have run is a witness too. */
static bool cannot_have_run(const struct witnesses *witnesses)
{
    struct process *process = witnesses->process;
    uint64_t pc = witnesses->registers.pc;
    struct instruction instruction;
    if (memory_is_code(process, pc) == TRUTH_FALSE)
        return true;
    if (!decode_at(witnesses, pc, &instruction))
        return false;
    for (size_t i = 0; i < instruction.memory_count; i++)
        if (instruction.memory[i].has_address &&
            !memory_allows(process, dump_data_address(process->dump, instruction.memory[i].address),
                           instruction.memory[i].writes))
            return true;
    return false;
}

static bool identify_without_siginfo(const struct witnesses *witnesses, enum truth fresh,
                                     struct signal_info *info)
{
    enum { INT_SIZE = 4 };
    const struct dump *dump = witnesses->process->dump;
    int sent = delivery_just_sent(dump, witnesses->thread, &witnesses->registers);
    if (has_just_unblocked(witnesses) && newly_blocked(witnesses) == 1U << (LINUX_SIGABRT - 1))
        sent = LINUX_SIGABRT;
    if (sent) {
        *info = (struct signal_info){.number = sent,
                                     .has_code = true,
                                     .code = LINUX_SI_TKILL,
                                     .has_sender = true,
                                     .sender_pid = dump->pid,
                                     .sender_uid = dump->signal.sender_uid};
        return true;
    }
    int offset = witnesses->frame.layout->signal_number_at;
    uint64_t number;
    if (offset != -1 &&
        memory_uint(witnesses->process, witnesses->frame.address + (uint64_t)offset, INT_SIZE,
                    &number) &&
        as_signal(number)) {
        *info = (struct signal_info){.number = as_signal(number)};
        return true;
    }
    if (presume_repeated(witnesses, fresh, info))
        return true;
    *info = (struct signal_info){.number = LINUX_SIGSEGV};
    return fresh == TRUTH_UNKNOWN && !dump->holds.kernel_signals && cannot_have_run(witnesses);
}

bool delivery_identify(struct process *process, const struct dump_thread *thread,
                       struct signal_frame frame, struct first_signal *signal)
{
    struct witnesses witnesses = {.process = process, .thread = thread, .frame = frame};
    if (!signal_frame_registers(process, frame, &witnesses.registers))
        return false;
    read_trap(&witnesses);
    *signal = (struct first_signal){.handled = true};
    struct signal_info *info = &signal->info;
    bool has_siginfo = read_siginfo(&witnesses, info);
    bool agreed = has_siginfo && agrees_with_trap(&witnesses, info);
    bool marked = trap_is_marked(process->arch, &witnesses.registers);

    enum truth fresh = agreed && marked ? TRUTH_TRUE : trap_is_fresh(&witnesses);
    /* The siginfo may be an earlier signal's, left where this frame now lies. */
    bool outweighs_siginfo = has_siginfo && !agreed && marked &&
                             witnesses.trap.kind == TRAP_KIND_PAGE_FAULT &&
                             touches_fault_address(&witnesses) == TRUTH_TRUE;
    if (fresh == TRUTH_TRUE && (agreed || !has_siginfo || outweighs_siginfo)) {
        if (!agreed)
            *info = signal_of_trap(&witnesses);
        signal->access = witnesses.trap.access;
        return true;
    }
    bool left_over = is_memory_fault(info) && fresh == TRUTH_FALSE && !marked &&
                     trap_marks_faults(process->arch);
    return (has_siginfo && !left_over) || identify_without_siginfo(&witnesses, fresh, info);
}

bool delivery_at_frame(struct process *process, const struct stack *stack, size_t index,
                       struct first_signal *signal)
{
    const struct physical_frame *frame = &stack->frames[index];
    const struct signal_frame pushed = {
        frame->signal_frame ? signal_frame_layout_at(process, frame->registers.pc) : NULL,
        frame->registers.value[process->arch->sp_register]};
    return pushed.layout && delivery_identify(process, stack->thread, pushed, signal);
}

/* The kernel aligns the area, and puts a magic number in the part that the CPU leaves free. */
static bool points_to_own_xsave_area(struct process *process, struct signal_frame frame)
{
    enum { FARTHEST = 1024, ALIGNMENT = 64, MAGIC_AT = 464, MAGIC = 0x46505853 };
    uint64_t area, magic;
    return frame.layout->xsave_pointer_at &&
           signal_frame_word(process, frame, frame.layout->xsave_pointer_at, &area) &&
           area - frame.address < FARTHEST && area % ALIGNMENT == 0 &&
           memory_uint(process, area + MAGIC_AT, 4, &magic) && magic == MAGIC;
}

bool delivery_is_evident(struct process *process, const struct dump_thread *thread,
                         struct signal_frame frame)
{
    struct witnesses witnesses = {.process = process, .thread = thread, .frame = frame};
    if (!signal_frame_registers(process, frame, &witnesses.registers))
        return false;
    /* An abort that was survived leaves such a frame too, but no longer has its signal blocked. */
    if (!trap_is_marked(process->arch, &witnesses.registers))
        return newly_blocked(&witnesses) & 1U << (LINUX_SIGABRT - 1) &&
               (delivery_just_sent(process->dump, thread, &witnesses.registers) == LINUX_SIGABRT ||
                has_just_unblocked(&witnesses));
    if (points_to_own_xsave_area(process, frame))
        return true;
    read_trap(&witnesses);
    struct signal_info info;
    if (read_siginfo(&witnesses, &info) && agrees_with_trap(&witnesses, &info))
        return true;
    enum { FLAGS_IN_USE = 0x3fffff };
    const struct mapping *stack =
        dump_mapping_at(process->dump, witnesses.registers.value[process->arch->sp_register]);
    return witnesses.trap.kind == TRAP_KIND_PAGE_FAULT &&
           witnesses.registers.status <= FLAGS_IN_USE && stack && stack->permits & PERMIT_WRITE &&
           memory_is_code(process, witnesses.registers.pc) == TRUTH_TRUE;
}

bool delivery_blocks_a_crash(const struct dump_thread *thread)
{
    const uint64_t crashes = 1U << LINUX_SIGSEGV | 1U << LINUX_SIGBUS | 1U << LINUX_SIGILL |
                             1U << LINUX_SIGFPE | 1U << LINUX_SIGABRT;
    return thread->blocked_signals << 1 & crashes;
}
