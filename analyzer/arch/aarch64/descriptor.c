/* Numbering: "DWARF for the Arm 64-bit Architecture". Frame record: AAPCS64. Layouts: Linux's
 * user_pt_regs and rt_sigframe. */
#include <elf.h>

#include "arch/decoders.h"
#include "arch/descriptors.h"

enum { FP = 29, LR = 30, SP = 31 };

static const char *const names[REGISTER_SLOTS] = {
    "x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
    "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
    "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp",
};

static const int8_t words[] = {SIXTEEN_FROM(0), SIXTEEN_FROM(16), SKIP, SKIP};

static const struct signal_frame_layout signal_frames[] = {{
    .trampoline = CODE_BYTES("\x68\x11\x80\xd2\x01\x00\x00\xd4"), /* mov x8, #139; svc #0 */
    .call_number = 139,
    .registers_at = 312,
    .registers = LAYOUT(words, 32, 33),
    .siginfo_at = 0,
    .signal_number_at = -1,
    .mask_at = 168,
    .trap_number_at = -1,
    /* The ESR's record follows the vector registers' if there is one: the 8 bytes before the value
     * then start with ESR_MAGIC, 0x45535201. */
    .error_code_at = 1128,
    .fault_address_at = 304,
}};

/* NT_ARM_SYSTEM_CALL is of no use: the kernel resets it before it acts on a signal. */
static void read_thread_note(uint32_t type, struct cursor note, struct thread_state *state)
{
    if (type == NT_ARM_TLS)
        state->thread_pointer = word_at(note, 0, 8);
    else if (type == NT_ARM_PAC_MASK)
        state->pointer_authentication_mask = word_at(note, 1, 8);
}

const struct arch arch_aarch64 = {
    .name = "aarch64",
    .elf_machine = EM_AARCH64,
    .word_size = 8,
    .sp_register = SP,
    .link_register = LR,
    .result_register = 0,
    .signs_return_addresses = true,
    .ignores_top_byte = true,
    .callee_saved = REGISTER_RANGE(19, FP),
    .register_names = names,
    .argument_registers = {0, 1, 2, 3, 4, 5},
    .syscall_argument_registers = {0, 1, 2, 3, 4, 5},
    .syscall_number_register = 8,
    .syscall_numbering = SYSCALLS_AARCH64,
    .thread_registers = LAYOUT(words, 32, 33),
    .read_thread_note = read_thread_note,
    .floats = {NT_FPREGSET, {{"v", 64, 32, 0, 16, NULL}}, false},
    .storage_gap = 16,
    .frame_record = {.base_register = FP, .saved_base_at = 0, .return_address_at = 8},
    .signal_frames = signal_frames,
    .signal_frame_count = COUNT_OF(signal_frames),
    .instruction_alignment = 4,
    .call_sizes = {4},
    .decode = decode_aarch64,
};
