/* Numbering: System V ABI, Intel386 supplement. Layouts: Linux's user_regs_struct32,
 * sigframe_ia32 and rt_sigframe_ia32. */
#include <elf.h>

#include "arch/decoders.h"
#include "arch/descriptors.h"

enum { EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, EIP };
enum { GS_WORD = 10, ORIG_EAX_WORD = 11 };

static const char *const names[REGISTER_SLOTS] = {
    "eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", "eip",
};

static const int8_t thread_words[] = {
    EBX, ECX, EDX, ESI, EDI, EBP, EAX, SKIP, SKIP, SKIP, SKIP, SKIP, EIP, SKIP, SKIP, ESP,
};

static const int8_t context_words[] = {
    SKIP, SKIP, SKIP, SKIP, EDI, ESI, EBP, ESP, EBX, EDX, ECX, EAX, SKIP, SKIP, EIP, SKIP, SKIP,
};

#define SIGFRAME(code, context, siginfo, mask)                                                     \
    {                                                                                              \
        .trampoline = CODE_BYTES(code), .registers_at = (context),                                 \
        .registers = LAYOUT(context_words, 14, 16), .siginfo_at = (siginfo),                       \
        .signal_number_at = 0, .mask_at = (mask), .trap_number_at = (context) + 48,                \
        .error_code_at = (context) + 52, .fault_address_at = (context) + 84,                       \
    }

static const struct signal_frame_layout signal_frames[] = {
    SIGFRAME("\x58\xb8\x77\x00\x00\x00\xcd\x80", 4, -1, 84), /* pop; sigreturn */
    SIGFRAME("\xb8\xad\x00\x00\x00\xcd\x80", 160, 12, 248),  /* rt_sigreturn */
};

/* NT_386_TLS is a list of user_desc. The thread pointer is the base of the one that gs selects. */
static void read_descriptors(struct cursor note, struct thread_state *state)
{
    while (cursor_left(&note) >= 16) {
        uint64_t entry = cursor_uint(&note, 4);
        uint64_t base = cursor_uint(&note, 4);
        cursor_skip(&note, 8);
        if (entry == state->tls_selector >> 3)
            state->thread_pointer = base;
    }
}

static void read_thread_note(uint32_t type, struct cursor note, struct thread_state *state)
{
    if (type == NT_386_TLS)
        read_descriptors(note, state);
    if (type != NT_PRSTATUS)
        return;
    int64_t syscall = sign_extend(word_at(note, ORIG_EAX_WORD, 4), 32);
    state->syscall_known = true;
    state->syscall = syscall < 0 ? -1 : syscall;
    state->tls_selector = word_at(note, GS_WORD, 4) & 0xffff;
}

const struct arch arch_i386 = {
    .name = "i386",
    .elf_machine = EM_386,
    .word_size = 4,
    .sp_register = ESP,
    .pushes_return_address = true,
    .link_register = NO_REGISTER,
    .result_register = EAX,
    .stops_past_breakpoint = true,
    .has_canonical_form = true,
    .has_address_operands = true,
    .halt_is_a_trap = true,
    .plt_pushes_index = true,
    .callee_saved = REGISTER_BIT(EBX) | REGISTER_RANGE(EBP, EDI),
    .register_names = names,
    .argument_registers = {NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER,
                           NO_REGISTER},
    .syscall_argument_registers = {EBX, ECX, EDX, ESI, EDI, EBP},
    .syscall_number_register = EAX,
    .syscall_numbering = SYSCALLS_I386,
    .thread_registers = LAYOUT(thread_words, 12, 14),
    .read_thread_note = read_thread_note,
    .floats = {NT_PRXFPREG, {{"xmm", 21, 8, 160, 16, NULL}, {"st", 11, 8, 32, 16, NULL}}, false},
    .long_double = LONG_DOUBLE_X87,
    .storage_is_below = true,
    .storage_table_at = 4,
    .frame_record = {.base_register = EBP, .saved_base_at = 0, .return_address_at = 4},
    .signal_frames = signal_frames,
    .signal_frame_count = COUNT_OF(signal_frames),
    .instruction_alignment = 1,
    .call_sizes = {5, 6, 2, 3, 4, 7},
    .decode = decode_x86,
};
