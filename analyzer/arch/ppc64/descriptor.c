/* Numbering and back chain: the 64-bit PowerPC ELF ABI, versions 1 and 2. Layouts: Linux's pt_regs
 * and rt_sigframe. */
#include <elf.h>

#include "arch/decoders.h"
#include "arch/descriptors.h"

enum { SP = 1, THREAD = 13, LR = 32, CTR = 33, LR_COLUMN = 65 };
enum { ORIG_GPR3_WORD = 34, TRAP_WORD = 40, DAR_WORD = 41, DSISR_WORD = 42 };
/* sigreturn sets a low bit of the trap's number, and that is then rightly no system call. */
enum { TRAP_SC = 0xc00, TRAP_SCV = 0x3000 };

static const char *const names[REGISTER_SLOTS] = {
    "r0",  "r1",  "r2",  "r3",  "r4",  "r5",  "r6",  "r7",  "r8",  "r9",  "r10", "r11",
    "r12", "r13", "r14", "r15", "r16", "r17", "r18", "r19", "r20", "r21", "r22", "r23",
    "r24", "r25", "r26", "r27", "r28", "r29", "r30", "r31", "lr",  "ctr",
};

static const int8_t words[] = {SIXTEEN_FROM(0), SIXTEEN_FROM(16), SKIP, SKIP, SKIP, CTR, LR};

/* The place of the kernel's siginfo depends on how the kernel was configured. */
#define KERNEL_SIGFRAME(code)                                                                      \
    {                                                                                              \
        .trampoline = CODE_BYTES(code), .registers_at = 360, .registers = LAYOUT(words, 32, 33),   \
        .siginfo_at = -1, .signal_number_at = 328, .mask_at = 168,                                 \
        .trap_number_at = 360 + 8 * TRAP_WORD, .error_code_at = 360 + 8 * DSISR_WORD,              \
        .fault_address_at = 360 + 8 * DAR_WORD,                                                    \
    }

#define QEMU_SIGFRAME(code)                                                                        \
    {                                                                                              \
        .trampoline = CODE_BYTES(code), .registers_at = 376, .registers = LAYOUT(words, 32, 33),   \
        .siginfo_at = 1896, .signal_number_at = -1, .mask_at = 184, .trap_number_at = -1,          \
        .error_code_at = -1, .fault_address_at = -1,                                               \
    }

/* The kernel's is "addi r1, r1, 128; li r0, 172; sc". QEMU's lacks the addi. */
static const struct signal_frame_layout big_endian_frames[] = {
    KERNEL_SIGFRAME("\x38\x21\x00\x80\x38\x00\x00\xac\x44\x00\x00\x02"),
    QEMU_SIGFRAME("\x38\x00\x00\xac\x44\x00\x00\x02"),
};

static const struct signal_frame_layout little_endian_frames[] = {
    KERNEL_SIGFRAME("\x80\x00\x21\x38\xac\x00\x00\x38\x02\x00\x00\x44"),
    QEMU_SIGFRAME("\xac\x00\x00\x38\x02\x00\x00\x44"),
};

static void read_thread_note(uint32_t type, struct cursor note, struct thread_state *state)
{
    if (type != NT_PRSTATUS)
        return;
    uint64_t trap = word_at(note, TRAP_WORD, 8) & 0xffff;
    state->thread_pointer = word_at(note, THREAD, 8);
    state->syscall_known = trap != 0;
    if (trap == TRAP_SC || trap == TRAP_SCV) {
        state->syscall = (int64_t)(word_at(note, 0, 8) & INT32_MAX);
        state->first_argument = word_at(note, ORIG_GPR3_WORD, 8);
        state->has_first_argument = true;
    }
}

#define DESCRIPTOR(its_name, is_big_endian, frames)                                                \
    {                                                                                              \
        .name = (its_name), .elf_machine = EM_PPC64, .word_size = 8,                               \
        .big_endian = (is_big_endian), .sp_register = SP, .link_register = LR,                     \
        .result_register = 3, .link_column = LR_COLUMN, .may_use_descriptors = (is_big_endian),    \
        .thread_pointer_bias = 0x7000, .callee_saved = REGISTER_RANGE(THREAD, 31),                 \
        .register_names = names, .argument_registers = {3, 4, 5, 6, 7, 8},                         \
        .syscall_argument_registers = {3, 4, 5, 6, 7, 8}, .syscall_number_register = 0,            \
        .syscall_numbering = SYSCALLS_PPC64, .thread_registers = LAYOUT(words, 32, 33),            \
        .read_thread_note = read_thread_note,                                                      \
        .floats = {NT_FPREGSET, {{"f", 32, 32, 0, 8, NULL}}, true},                                \
        .long_double = LONG_DOUBLE_PAIR, .storage_table_at = -8,                                   \
        .frame_record = {.base_register = SP, .back_chain = true, .return_address_at = 16},        \
        .signal_frames = (frames), .signal_frame_count = COUNT_OF(frames),                         \
        .instruction_alignment = 4, .call_sizes = {4}, .decode = decode_ppc64,                     \
    }

const struct arch arch_ppc64 = DESCRIPTOR("ppc64", true, big_endian_frames);
const struct arch arch_ppc64le = DESCRIPTOR("ppc64le", false, little_endian_frames);
