/* Numbering and frame record: RISC-V ELF psABI. Layouts: Linux's user_regs_struct, rt_sigframe. */
#include <elf.h>

#include "arch/decoders.h"
#include "arch/descriptors.h"

enum { RA = 1, SP = 2, GP = 3, TP = 4, S0 = 8, S1 = 9, A7 = 17, S2 = 18, S11 = 27 };

static const char *const names[REGISTER_SLOTS] = {
    "zero", "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "s0", "s1", "a0",
    "a1",   "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
    "s6",   "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
};

/* The PC stands where x0 would. */
static const int8_t words[] = {
    SKIP, RA, SP, GP, FOUR_FROM(4), FOUR_FROM(8), FOUR_FROM(12), SIXTEEN_FROM(16)};

static const struct signal_frame_layout signal_frames[] = {{
    .trampoline = CODE_BYTES("\x93\x08\xb0\x08\x73\x00\x00\x00"), /* li a7, 139; ecall */
    .registers_at = 304,
    .registers = LAYOUT(words, 0, -1),
    .siginfo_at = 0,
    .signal_number_at = -1,
    .mask_at = 168,
    .trap_number_at = -1,
    .error_code_at = -1,
    .fault_address_at = -1,
}};

static void read_thread_note(uint32_t type, struct cursor note, struct thread_state *state)
{
    if (type == NT_PRSTATUS)
        state->thread_pointer = word_at(note, TP, 8);
}

const struct arch arch_riscv64 = {
    .name = "riscv64",
    .elf_machine = EM_RISCV,
    .word_size = 8,
    .sp_register = SP,
    .link_register = RA,
    .result_register = 10,
    .callee_saved = REGISTER_RANGE(GP, TP) | REGISTER_RANGE(S0, S1) | REGISTER_RANGE(S2, S11),
    .register_names = names,
    .argument_registers = {10, 11, 12, 13, 14, 15},
    .syscall_argument_registers = {10, 11, 12, 13, 14, 15},
    .syscall_number_register = A7,
    .syscall_numbering = SYSCALLS_RISCV64,
    .thread_registers = LAYOUT(words, 0, -1),
    .read_thread_note = read_thread_note,
    .floats = {NT_FPREGSET, {{"f", 32, 32, 0, 8, NULL}}, false},
    .storage_table_at = -16,
    .frame_record = {.base_register = S0, .saved_base_at = -16, .return_address_at = -8},
    .signal_frames = signal_frames,
    .signal_frame_count = COUNT_OF(signal_frames),
    .instruction_alignment = 2,
    .call_sizes = {4, 2},
    .decode = decode_riscv64,
};
