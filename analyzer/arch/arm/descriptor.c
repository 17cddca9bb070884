/* Numbering: "DWARF for the Arm Architecture". Layouts: Linux's pt_regs, sigframe, rt_sigframe. */
#include <elf.h>

#include "arch/decoders.h"
#include "arch/descriptors.h"

enum { FP = 11, SP = 13, LR = 14, PC = 15 };

static const char *const names[REGISTER_SLOTS] = {
    "r0", "r1", "r2",  "r3",  "r4",  "r5", "r6", "r7",
    "r8", "r9", "r10", "r11", "r12", "sp", "lr", "pc",
};

static const int8_t words[] = {SIXTEEN_FROM(0), SKIP};

#define SIGFRAME(code, siginfo, ucontext)                                                          \
    {                                                                                              \
        .trampoline = CODE_BYTES(code), .registers_at = (ucontext) + 32,                           \
        .registers = LAYOUT(words, 15, 16), .siginfo_at = (siginfo), .signal_number_at = -1,       \
        .mask_at = (ucontext) + 104, .trap_number_at = (ucontext) + 20,                            \
        .error_code_at = (ucontext) + 24, .fault_address_at = (ucontext) + 100,                    \
    }

/* Each puts the number of sigreturn (0x77) or rt_sigreturn (0xad) in r7 and calls the kernel. In
 * ARM state the operand of the svc differs between kernels and C libraries, so it is left out. */
static const struct signal_frame_layout signal_frames[] = {
    SIGFRAME("\x77\x70\xa0\xe3", -1, 0),         SIGFRAME("\xad\x70\xa0\xe3", 0, 128),
    SIGFRAME("\x77\x27\x00\xdf", -1, 0),         SIGFRAME("\xad\x27\x00\xdf", 0, 128),
    SIGFRAME("\x4f\xf0\x77\x07\x00\xdf", -1, 0), SIGFRAME("\x4f\xf0\xad\x07\x00\xdf", 0, 128),
};

/* Only debuggers write this note; the kernel's cores have no thread pointer. */
static void read_thread_note(uint32_t type, struct cursor note, struct thread_state *state)
{
    if (type == NT_ARM_TLS)
        state->thread_pointer = word_at(note, 0, 4);
}

const struct arch arch_arm = {
    .name = "arm",
    .elf_machine = EM_ARM,
    .word_size = 4,
    .sp_register = SP,
    .link_register = LR,
    .result_register = 0,
    .thumb_status_bit = 0x20,
    .has_exidx = true,
    .callee_saved = REGISTER_RANGE(4, FP),
    .register_names = names,
    .argument_registers = {0, 1, 2, 3, NO_REGISTER, NO_REGISTER},
    .syscall_argument_registers = {0, 1, 2, 3, 4, 5},
    .syscall_number_register = 7,
    .syscall_numbering = SYSCALLS_ARM,
    .thread_registers = LAYOUT(words, 15, 16),
    .read_thread_note = read_thread_note,
    .floats = {NT_ARM_VFP, {{"d", 256, 32, 0, 8, NULL}, {"s", 64, 32, 0, 4, NULL}}, false},
    .storage_gap = 8,
    /* GCC's, in ARM state. Thumb code keeps no chain that every compiler agrees on. */
    .frame_record = {.base_register = FP, .saved_base_at = -4, .return_address_at = 0},
    .signal_frames = signal_frames,
    .signal_frame_count = COUNT_OF(signal_frames),
    .instruction_alignment = 2,
    .call_sizes = {4, 2},
    .decode = decode_arm,
};
