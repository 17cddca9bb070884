/* Numbering and back chain: the s390x ELF ABI supplement. Layouts: Linux's s390_regs, sigframe and
 * rt_sigframe. */
#include <elf.h>

#include "arch/decoders.h"
#include "arch/descriptors.h"

enum { RETURN_ADDRESS = 14, SP = 15, REGISTER_SAVE_AREA = 160 };
/* The thread pointer is the first two access registers, of 32 bits each. */
enum { ACCESS_REGISTERS_WORD = 18, ORIG_GPR2_WORD = 26 };

static const char *const names[REGISTER_SLOTS] = {
    "r0", "r1", "r2",  "r3",  "r4",  "r5",  "r6",  "r7",
    "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
};

static const int8_t words[] = {SKIP, SKIP, SIXTEEN_FROM(0)};

#define SIGFRAME(code, context, siginfo, number, mask)                                             \
    {                                                                                              \
        .trampoline = CODE_BYTES(code), .registers_at = (context),                                 \
        .registers = LAYOUT(words, 1, 0), .siginfo_at = (siginfo), .signal_number_at = (number),   \
        .mask_at = (mask), .trap_number_at = -1, .error_code_at = -1, .fault_address_at = -1,      \
    }

static const struct signal_frame_layout signal_frames[] = {
    SIGFRAME("\x0a\x77", 176, -1, 520, 160), /* svc sigreturn */
    SIGFRAME("\x0a\xad", 336, 168, -1, 680), /* svc rt_sigreturn */
};

static const uint8_t float_order[] = {0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15};

static void read_thread_note(uint32_t type, struct cursor note, struct thread_state *state)
{
    if (type == NT_PRSTATUS) {
        state->thread_pointer = word_at(note, ACCESS_REGISTERS_WORD, 8);
        state->first_argument = word_at(note, ORIG_GPR2_WORD, 8);
        state->has_first_argument = true;
    } else if (type == NT_S390_SYSTEM_CALL) {
        uint64_t number = word_at(note, 0, 4) & 0xffff;
        state->syscall_known = true;
        state->syscall = number ? (int64_t)number : -1;
    }
}

const struct arch arch_s390x = {
    .name = "s390x",
    .elf_machine = EM_S390,
    .word_size = 8,
    .big_endian = true,
    .sp_register = SP,
    .link_register = RETURN_ADDRESS,
    .result_register = 2,
    .cfa_above_sp = REGISTER_SAVE_AREA,
    .reports_fault_page = true,
    .stops_past_instruction = true,
    .callee_saved = REGISTER_RANGE(6, 13),
    .register_names = names,
    .argument_registers = {2, 3, 4, 5, 6, NO_REGISTER},
    .syscall_argument_registers = {2, 3, 4, 5, 6, 7},
    .syscall_number_register = 1,
    .syscall_numbering = SYSCALLS_S390X,
    .thread_registers = LAYOUT(words, 1, 0),
    .read_thread_note = read_thread_note,
    .floats = {NT_FPREGSET, {{"f", 16, 16, 8, 8, float_order}}, false},
    .storage_is_below = true,
    .storage_table_at = 8,
    .frame_record = {.base_register = SP,
                     .back_chain = true,
                     .return_address_at = 8 * RETURN_ADDRESS},
    .signal_frames = signal_frames,
    .signal_frame_count = COUNT_OF(signal_frames),
    .instruction_alignment = 2,
    .call_sizes = {6, 2, 4},
    .decode = decode_s390x,
};
