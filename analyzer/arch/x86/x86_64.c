/* Numbering and calling convention: System V ABI, AMD64 supplement. Layouts: Linux's
 * user_regs_struct, sigcontext and rt_sigframe. */
#include <elf.h>

#include "arch/decoders.h"
#include "arch/descriptors.h"

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP };
enum { ORIG_RAX_WORD = 15, FS_BASE_WORD = 21 };

static const char *const names[REGISTER_SLOTS] = {
    "rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8",
    "r9",  "r10", "r11", "r12", "r13", "r14", "r15", "rip",
};

static const int8_t thread_words[] = {
    R15, R14, R13, R12, RBP, RBX,  R11, R10,  R9,   R8,
    RAX, RCX, RDX, RSI, RDI, SKIP, RIP, SKIP, SKIP, RSP,
};

static const int8_t context_words[] = {
    R8, R9, R10, R11, R12, R13, R14, R15, RDI, RSI, RBP, RBX, RDX, RAX, RCX, RSP, RIP, SKIP,
};

#define RT_SIGFRAME(code)                                                                          \
    {                                                                                              \
        .trampoline = CODE_BYTES(code), .call_number = 15, .registers_at = 40,                     \
        .registers = LAYOUT(context_words, 16, 17), .siginfo_at = 304, .signal_number_at = -1,     \
        .mask_at = 296, .trap_number_at = 200, .error_code_at = 192, .fault_address_at = 216,      \
        .xsave_pointer_at = 224,                                                                   \
    }

static const struct signal_frame_layout signal_frames[] = {
    RT_SIGFRAME("\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"), /* mov $15, %rax; syscall */
    RT_SIGFRAME("\xb8\x0f\x00\x00\x00\x0f\x05"),         /* mov $15, %eax; syscall */
};

static void read_thread_note(uint32_t type, struct cursor note, struct thread_state *state)
{
    if (type != NT_PRSTATUS)
        return;
    int64_t syscall = (int64_t)word_at(note, ORIG_RAX_WORD, 8);
    state->syscall_known = true;
    state->syscall = syscall < 0 ? -1 : syscall;
    state->thread_pointer = word_at(note, FS_BASE_WORD, 8);
}

const struct arch arch_x86_64 = {
    .name = "x86_64",
    .elf_machine = EM_X86_64,
    .word_size = 8,
    .sp_register = RSP,
    .pushes_return_address = true,
    .link_register = NO_REGISTER,
    .result_register = RAX,
    .stops_past_breakpoint = true,
    .has_canonical_form = true,
    .has_address_operands = true,
    .halt_is_a_trap = true,
    .plt_pushes_index = true,
    .callee_saved = REGISTER_BIT(RBX) | REGISTER_BIT(RBP) | REGISTER_RANGE(R12, R15),
    .register_names = names,
    .argument_registers = {RDI, RSI, RDX, RCX, R8, R9},
    .syscall_argument_registers = {RDI, RSI, RDX, R10, R8, R9},
    .syscall_number_register = RAX,
    .syscall_numbering = SYSCALLS_X86_64,
    .thread_registers = LAYOUT(thread_words, 16, 18),
    .read_thread_note = read_thread_note,
    .floats = {NT_FPREGSET, {{"xmm", 17, 16, 160, 16, NULL}, {"st", 33, 8, 32, 16, NULL}}, false},
    .long_double = LONG_DOUBLE_X87,
    .storage_is_below = true,
    .storage_table_at = 8,
    .frame_record = {.base_register = RBP, .saved_base_at = 0, .return_address_at = 8},
    .signal_frames = signal_frames,
    .signal_frame_count = COUNT_OF(signal_frames),
    .instruction_alignment = 1,
    .call_sizes = {5, 6, 2, 3, 4, 7},
    .decode = decode_x86,
};
