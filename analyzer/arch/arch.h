/* One descriptor for each CPU. Nothing outside arch/ tests e_machine. */
#ifndef COREWISE_ARCH_ARCH_H
#define COREWISE_ARCH_ARCH_H

#include "arch/instruction.h"
#include "arch/registers.h"
#include "base/cursor.h"

/* Where registers lie in a block of words: a thread's note or a signal's context. */
struct register_layout {
    size_t word_count;
    const int8_t *slots; /* for each word, its slot or NO_REGISTER */
    int pc_word;
    int status_word; /* or -1 */
};

/* The chain of frames that code built with frame pointers keeps. Offsets are in bytes. */
struct frame_record {
    int base_register; /* NO_REGISTER where there is no convention */
    /* The base is the stack pointer, what is saved is the caller's stack pointer, and
     * `return_address_at` counts from that. */
    bool back_chain;
    int saved_base_at;
    int return_address_at;
};

/* One shape of the frame that the kernel pushes for a signal handler. Offsets are in bytes from
 * the stack pointer as it is when the handler has returned into the trampoline; -1 for none. */
struct signal_frame_layout {
    struct bytes trampoline; /* the code that calls sigreturn */
    unsigned call_number;    /* of that call, where other code may make it too; or 0 */
    int registers_at;
    struct register_layout registers;
    int siginfo_at;       /* garbage unless the handler asked for SA_SIGINFO */
    int signal_number_at; /* where it is stored outside a siginfo */
    int mask_at;          /* the first word of the interrupted code's blocked signals */
    int trap_number_at;
    int error_code_at;
    int fault_address_at;
    int xsave_pointer_at; /* 0 unless the frame points to an x86 XSAVE area just above itself */
};

/* The columns of syscalls.def. */
enum syscall_numbering {
    SYSCALLS_X86_64,
    SYSCALLS_I386,
    SYSCALLS_ARM,
    SYSCALLS_AARCH64,
    SYSCALLS_RISCV64,
    SYSCALLS_PPC64,
    SYSCALLS_S390X,
    SYSCALL_NUMBERINGS
};

/* Floating-point or vector registers that lie in a row in a thread's note. */
struct float_bank {
    const char *prefix;    /* of their names; NULL ends a list */
    unsigned first, count; /* DWARF's numbers */
    unsigned offset, size;
    const uint8_t *order; /* where each lies, if not in DWARF's order */
};

enum long_double { LONG_DOUBLE_IEEE, LONG_DOUBLE_X87, LONG_DOUBLE_PAIR };

struct float_layout {
    uint32_t note_type;
    struct float_bank banks[3];
    bool widens_floats; /* a float is held as a double */
};

/* What a core says of a thread besides its registers. */
struct thread_state {
    uint64_t first_argument; /* of the system call, where its register now holds the result */
    bool has_first_argument;
    uint64_t thread_pointer;
    uint64_t tls_selector; /* i386: which descriptor holds the thread pointer */
    bool syscall_known;
    int64_t syscall;
    uint64_t pointer_authentication_mask;
};

struct arch {
    const char *name;
    uint16_t elf_machine;
    size_t word_size;
    bool big_endian;

    int sp_register;
    bool pushes_return_address;   /* a call does; the others put it in the link register */
    int link_register;            /* NO_REGISTER where there is none */
    int result_register;          /* of a function, and of a system call */
    int link_column;              /* its DWARF number where that is not its slot, or 0 */
    int cfa_above_sp;             /* the CFA minus the caller's stack pointer */
    uint64_t thread_pointer_bias; /* how far it points past the start of thread-local storage */
    uint64_t thumb_status_bit;
    bool has_exidx;
    bool signs_return_addresses;
    bool ignores_top_byte;       /* of a pointer, which may hold a tag */
    bool reports_fault_page;     /* a fault address has its low 12 bits cleared */
    bool stops_past_instruction; /* the PC of a SIGILL or a SIGFPE is the next instruction's */
    bool stops_past_breakpoint;  /* and likewise that of a SIGTRAP */
    bool has_canonical_form;     /* the top bit of an address is its sign, and extended */
    bool has_address_operands;   /* one instruction can hold any address in its module */
    bool halt_is_a_trap;         /* compilers end a failed check with the privileged hlt */
    bool plt_pushes_index;       /* for lazy binding; the others pass it in a register */
    bool may_use_descriptors;    /* see dump_calls_through_descriptors() */
    uint64_t callee_saved;
    const char *const *register_names; /* by slot */
    int argument_registers[6];         /* NO_REGISTER where they go on the stack */
    int syscall_argument_registers[6];

    int syscall_number_register;
    enum syscall_numbering syscall_numbering;

    struct register_layout thread_registers; /* pr_reg in NT_PRSTATUS */
    /* Takes what it can from a note of the thread; of NT_PRSTATUS it is given pr_reg alone. */
    void (*read_thread_note)(uint32_t type, struct cursor note, struct thread_state *state);
    struct float_layout floats;
    enum long_double long_double;
    /* The program's thread-locals end at the thread pointer, or else begin this far above it. */
    bool storage_is_below;
    unsigned storage_gap;
    int storage_table_at; /* where glibc keeps the table of each module's, less the bias */
    struct frame_record frame_record;
    const struct signal_frame_layout *signal_frames;
    size_t signal_frame_count;

    uint8_t instruction_alignment;
    uint8_t call_sizes[7]; /* likeliest first, and ended by 0 */
    /* See instruction_decode(). */
    bool (*decode)(const struct arch *arch, const struct code *code, struct instruction *out);
};

/* NULL for a CPU that is not supported. */
const struct arch *arch_find(uint16_t elf_machine, size_t word_size, bool big_endian);

static inline bool arch_is_thumb(const struct arch *arch, const struct registers *registers)
{
    return (registers->status & arch->thumb_status_bit) != 0;
}

/* What a call pushes. */
static inline int64_t arch_pushed_size(const struct arch *arch)
{
    return arch->pushes_return_address ? (int64_t)arch->word_size : 0;
}

/* The registers that hold the same value after a call as before it. */
static inline uint64_t arch_kept_by_calls(const struct arch *arch)
{
    return arch->callee_saved | REGISTER_BIT(arch->sp_register);
}

/* A name for any CPU, supported or not; NULL for one that we have not heard of. */
const char *arch_machine_name(uint16_t elf_machine, size_t word_size);

/* Whether a signal's number means on this CPU, supported or not, what it does on ours. */
bool arch_has_usual_signal(uint16_t elf_machine, int number);

/* NO_REGISTER for a register that we do not track. */
int arch_slot(const struct arch *arch, uint64_t dwarf_number);
/* NULL for an unknown number. */
const char *arch_syscall_name(const struct arch *arch, int64_t number);
/* Reads a block laid out as `layout`. False if it is too short. */
bool arch_read_registers(const struct arch *arch, const struct register_layout *layout,
                         struct bytes block, struct registers *registers);

#endif
