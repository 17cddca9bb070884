/* Facts about the instruction that raised the signal, and the access that it made. */
#include <elf.h>

#include "arch/trap.h"
#include "code/function.h"
#include "facts/fault/fault.h"
#include "process/memory.h"

static const char *const kind_names[] = {
    [INSTRUCTION_OTHER] = "other",
    [INSTRUCTION_CALL] = "call",
    [INSTRUCTION_RETURN] = "return",
    [INSTRUCTION_JUMP] = "jump",
    [INSTRUCTION_BRANCH] = "branch",
    [INSTRUCTION_TRAP] = "trap",
    [INSTRUCTION_BREAKPOINT] = "breakpoint",
    [INSTRUCTION_SYSCALL] = "syscall",
    [INSTRUCTION_DIVIDE] = "divide",
    [INSTRUCTION_PRIVILEGED] = "privileged",
    [INSTRUCTION_NOP] = "nop",
};

static const char *const access_names[] = {
    [ACCESS_READ] = "read",
    [ACCESS_WRITE] = "write",
    [ACCESS_EXECUTE] = "execute",
};

static const char *const transfer_names[] = {
    [TRANSFER_CALL] = "call",
    [TRANSFER_JUMP] = "jump",
    [TRANSFER_RETURN] = "return",
};

static void provide_access(const struct subject *subject)
{
    const struct fault *fault = subject->fault;
    struct crash *crash = subject->crash;
    if (fault->misaligned || fault->has_address)
        crash_set_bool(crash, FACT_FAULT_MISALIGNED, fault->misaligned);
    if (!fault->has_address)
        return;
    crash_set_bool(crash, FACT_SIGNAL_FAULT, true);
    crash_set_number(crash, FACT_FAULT_ADDRESS, fault->address);
    crash_set_bool(crash, FACT_FAULT_NON_CANONICAL,
                   fault_is_non_canonical(subject->process, fault->address));
    crash_set_text(crash, FACT_FAULT_ACCESS, access_names[fault->access]);
    crash_set_text(crash, FACT_FAULT_TRANSFER, transfer_names[fault->transfer]);
    if (fault->unbalanced)
        crash_set_bool(crash, FACT_STACK_UNBALANCED, true);
}

static uint64_t as_divided(const struct division *division, uint64_t value)
{
    return division->is_signed ? (uint64_t)sign_extend(value, division->size * 8) : value;
}

static void provide_division(const struct subject *subject, const struct instruction *instruction)
{
    struct division division = instruction->division;
    const struct memory_operand *memory = &instruction->memory[0];
    if (division.size == 0 || division.size > sizeof division.divisor)
        return;
    if (!division.has_divisor && instruction->memory_count > 0 && memory->has_address)
        division.has_divisor =
            memory_uint(subject->process, memory->address, division.size, &division.divisor);
    if (division.has_divisor)
        crash_set_number(subject->crash, FACT_INSTRUCTION_DIVISOR,
                         as_divided(&division, division.divisor));
    if (division.has_dividend)
        crash_set_number(subject->crash, FACT_INSTRUCTION_DIVIDEND,
                         as_divided(&division, division.dividend));
}

static void provide_unread_division(const struct subject *subject)
{
    const struct physical_frame *frame = subject->fault->frame;
    int64_t dividend;
    if (frame && crash_text_is(subject->crash, FACT_SIGNAL_CODE, "FPE_INTDIV") &&
        trap_dividend_is_minimum(subject->process->arch, &frame->registers, &dividend))
        crash_set_number(subject->crash, FACT_INSTRUCTION_DIVIDEND, (uint64_t)dividend);
}

static void provide_decoded(const struct subject *subject, const struct instruction *instruction)
{
    struct crash *crash = subject->crash;
    crash_set_text(crash, FACT_INSTRUCTION_TEXT, instruction->text[0] ? instruction->text : NULL);
    crash_set_text(crash, FACT_INSTRUCTION_KIND, kind_names[instruction->kind]);
    crash_set_text(crash, FACT_INSTRUCTION_EXTENSION,
                   instruction->extension ? instruction->extension : "");
    if (instruction->alignment)
        crash_set_number(crash, FACT_INSTRUCTION_ALIGNMENT, instruction->alignment);
    else
        crash_set_absent(crash, FACT_INSTRUCTION_ALIGNMENT);
    if (instruction->kind == INSTRUCTION_DIVIDE)
        provide_division(subject, instruction);
}

/* Compares the binary's instruction at `code.address` with what memory has there. */
static void provide_original(const struct subject *subject, struct code code, bool encloses_pc)
{
    struct process *process = subject->process;
    struct instruction original;
    struct instruction live;
    code.want_text = encloses_pc;
    struct code in_file = code;
    in_file.bytes = code_file_bytes(process_module_at(process, code.address), code.address);
    if (in_file.bytes.size == 0 || code_decode(process, in_file, &original) != TRUTH_TRUE)
        return;
    if (encloses_pc)
        crash_set_text(subject->crash, FACT_INSTRUCTION_ENCLOSING, original.text);
    if (module_file(process_module_at(process, code.address)))
        crash_set_bool(subject->crash, FACT_INSTRUCTION_PLANTED,
                       original.kind != INSTRUCTION_BREAKPOINT &&
                           code_decode(process, code, &live) == TRUTH_TRUE &&
                           live.kind == INSTRUCTION_BREAKPOINT);
}

/* Compilers keep their tables elsewhere, but assembly may keep one behind the jump that uses it. A
 * jump that is off by a few bytes runs part of one instruction. Code that follows data either has
 * its address taken, or carries on beyond what the data seemed to be. */
static bool may_follow_data(const struct fault *fault, const struct function *function,
                            const struct operation *enclosing, uint64_t pc)
{
    const struct operation *last = &function->operations[function->count - 1];
    bool names_itself = false, names_pc = false;
    for (const struct operation *step = function->operations; step <= last; step++) {
        names_itself |= step->takes_address && step->data > function->entry &&
                        step->data < last->address + last->size;
        names_pc |= step->takes_address && step->data == pc;
    }
    const struct operation *step = enclosing;
    while (step > function->operations && !step->is_jumped_to &&
           (step[-1].kind != INSTRUCTION_JUMP || step[-1].has_target))
        step--;
    return step > function->operations && !step->is_jumped_to && names_itself && fault->decoded &&
           (names_pc || pc + fault->instruction.size > enclosing->address + enclosing->size);
}

static void provide_boundary(const struct subject *subject)
{
    enum { LOCK_PREFIX = 0xf0 };
    const struct fault *fault = subject->fault;
    struct code_address at =
        code_address_in(subject->process, &fault->frame->registers, fault->instruction_at);
    const struct function *function = function_at(at);
    const struct operation *enclosing = function_operation(function, at);
    struct code start = {.address = at.address, .thumb = at.mode == MODE_THUMB};
    if (enclosing) {
        /* A jump into an instruction is a bug, unless it only skips a prefix. */
        uint64_t pc = at.address - at.module->bias;
        if (enclosing > function->operations && pc - enclosing[-1].address < enclosing[-1].size &&
            !(pc - enclosing[-1].address == 1 &&
              code_file_bytes(at.module, at.address - 1).data[0] == LOCK_PREFIX))
            enclosing--;
        uint64_t offset = pc - enclosing->address;
        /* Thumb code has tables between its instructions, which can put a sweep out of step. */
        if (offset && function->is_complete && start.thumb &&
            !crash_text_is(subject->crash, FACT_SIGNAL_NAME, "SIGILL"))
            return;
        if (offset && function->is_complete) {
            crash_set_number(subject->crash, FACT_INSTRUCTION_ENCLOSING_OFFSET, offset);
            crash_set_bool(subject->crash, FACT_INSTRUCTION_AFTER_DATA,
                           may_follow_data(fault, function, enclosing, pc));
            start.address -= offset;
        }
        if (!offset || function->is_complete)
            crash_set_bool(subject->crash, FACT_INSTRUCTION_ON_BOUNDARY, !offset);
    }
    if (start.address != at.address || fault->instruction.kind == INSTRUCTION_BREAKPOINT)
        provide_original(subject, start, start.address != at.address);
}

/* Some linkers put constants in the same segment as code, where the CPU will run them. */
static void provide_data_section(const struct subject *subject)
{
    struct module *module = subject->fault->frame->module;
    struct image *image = module && !module->is_jit ? module_image(module) : NULL;
    const struct section *section =
        image ? image_section_at(image, subject->fault->instruction_at - module->bias) : NULL;
    if (section && !(section->flags & SHF_EXECINSTR) && string_equal(section->name, ".rodata"))
        crash_set_text(subject->crash, FACT_INSTRUCTION_DATA_SECTION, section->name);
}

static void provide_next(const struct subject *subject)
{
    const struct fault *fault = subject->fault;
    struct instruction next;
    const struct code code = {.address = fault->instruction_at + fault->instruction.size,
                              .want_text = true,
                              .thumb =
                                  arch_is_thumb(subject->process->arch, &fault->frame->registers)};
    if (code_decode(subject->process, code, &next) == TRUTH_TRUE && next.text[0])
        crash_set_text(subject->crash, FACT_INSTRUCTION_NEXT, next.text);
}

void provide_instruction(const struct subject *subject)
{
    struct crash *crash = subject->crash;
    struct fault *fault = subject->fault;
    bool was_sent = crash->facts[FACT_SIGNAL_FAULT].state == VALUE_PRESENT &&
                    !crash_holds(crash, FACT_SIGNAL_FAULT);
    if (crash->facts[FACT_SIGNAL_NAME].state == VALUE_UNKNOWN)
        return;
    if (was_sent || !fault_is_about_memory(crash)) {
        crash_set_absent(crash, FACT_FAULT_ADDRESS);
        crash_set_absent(crash, FACT_FAULT_ACCESS);
    }
    if (was_sent)
        return;

    fault_examine(subject, fault);
    provide_access(subject);
    if (fault->decoded)
        provide_decoded(subject, &fault->instruction);
    else
        provide_unread_division(subject);
    if (fault->decoded && (fault->instruction.kind == INSTRUCTION_BREAKPOINT ||
                           fault->instruction.kind == INSTRUCTION_TRAP))
        provide_next(subject);
    if (fault->undecodable)
        crash_set_text(crash, FACT_INSTRUCTION_KIND, "invalid");
    if (fault->decoded || fault->undecodable) {
        provide_boundary(subject);
        provide_data_section(subject);
    }
}
