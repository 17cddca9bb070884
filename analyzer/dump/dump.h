/* A dump of a process: its threads, its mappings and the bytes that were dumped. */
#ifndef COREWISE_DUMP_DUMP_H
#define COREWISE_DUMP_DUMP_H

#include "arch/arch.h"
#include "base/source.h"
#include "base/strings.h"
#include "model/crash.h"

enum { PERMIT_EXECUTE = 1, PERMIT_WRITE = 2, PERMIT_READ = 4 };

struct mapping {
    uint64_t start, end;
    unsigned permits;
    bool permits_known; /* false where only the list of files tells of the mapping */
    bool deleted;
    uint64_t dumped; /* bytes from `start` that the core was meant to hold */
    uint64_t core_offset;
    const char *path; /* without " (deleted)"; NULL when the dump names none */
    uint64_t file_offset;
};

/* A siginfo_t, decoded. */
struct signal_info {
    int number; /* 0 for none */
    bool has_code;
    int code;
    bool has_address; /* only where the code says that it is one */
    uint64_t address;
    bool has_sender;
    int64_t sender_pid, sender_uid;
    bool has_syscall; /* SIGSYS */
    int64_t syscall;
};

struct dump_thread {
    int64_t tid;
    size_t number; /* its place in the file, from 1, by which a debugger knows it */
    bool has_registers;
    struct registers registers;
    uint64_t thread_pointer;  /* 0 when unknown */
    bool syscall_known;       /* whether the core says if the thread was in a system call */
    int64_t syscall;          /* its number, or -1 for none */
    struct bytes floats;      /* laid out as the CPU's `floats` says; may be empty */
    uint64_t blocked_signals; /* bit N - 1 is signal N */
};

/* What can be relied on, which depends on what wrote the dump. */
struct dump_holds {
    bool file_names;      /* of all mapped files */
    bool all_code;        /* no mapping of code is left off the list */
    bool exact_mappings;  /* the kernel's own, with the header of every binary or of none */
    bool execute_permits; /* code is marked as such */
    bool exact_guards;    /* if not, a mapping that allowed no access is marked as readable */
    bool readable_pages;  /* every page that could be read, though a file has it too */
    bool vdso;            /* if not, it was a stand-in whose functions only make system calls */
    bool kernel_layout;   /* if not, an emulator placed each mapping above the last */
    bool kernel_signals;  /* if not, a signal frame may have no trap, and garbage in its siginfo */
    bool exact_registers; /* if not, only the PC and those that unwinding needs are given */
    bool live_process;    /* it was copied while stopped, so its signal may have ended nothing */
    bool only_stacks;     /* and scraps of other memory, which `dumped` may not count */
    bool few_mappings;    /* so an address in none of them may be mapped all the same */
};

/* How the process began. Each is 0 when unknown. */
struct dump_start {
    uint64_t entry;
    uint64_t headers, header_count; /* the program headers of the file that was started */
    uint64_t path;                  /* the address of that file's name, above the environment */
    uint64_t main_stack;            /* the address of the random bytes below the arguments */
    uint64_t loader_base;
    uint64_t vdso;
    bool without_loader; /* the program is static, or is the loader itself */
};

struct listed_module {
    uint64_t start, end; /* it may well go on beyond `end` */
    const char *path;    /* or only its name */
    struct bytes build_id;
};

/* Never changed once open. It lives in the arena given to dump_open(). */
struct dump {
    const char *path;
    const struct arch *arch; /* NULL when the CPU or the system is not supported */
    const char *arch_name;   /* set even then */
    uint16_t elf_machine;
    uint32_t elf_flags;
    size_t word_size;
    bool big_endian;
    uint64_t page_size; /* a power of two */
    struct dump_holds holds;
    struct dump_start start;
    uint64_t identity; /* a hash of the notes, equal for every copy of this core */

    int64_t pid;
    int64_t parent_pid, process_group; /* 0 when unknown */
    const char *name;                  /* the kernel's short name for the process */
    const char *command_line;          /* private */
    const char *executable;            /* where systemd or apport recorded it */
    const char *host;                  /* likewise */
    struct signal_info signal;         /* that ended the process */

    const struct dump_thread *threads; /* at least one; the first took the last signal */
    size_t thread_count;
    const struct mapping *mappings; /* sorted and disjoint */
    size_t mapping_count;
    const struct listed_module *modules; /* where the dump lists them; the first is the program */
    size_t module_count;
    struct string_list annotations; /* NAME=VALUE; private */
    bool truncated;
    const struct warning *gaps;
    size_t gap_count;

    struct dump_reader *reader; /* private to dump/ */
};

/* Whether these first bytes could be a core: any ELF file, a minidump, compressed data or an apport
 * report. */
bool dump_recognises(struct bytes head);

/* Unpacks it if need be. `source` must stay open as long as the core. NULL on failure. */
const struct dump *dump_open(struct source *source, struct arena *arena, struct error *err);
/* Of no process: it has these mappings, but no memory and no registers. It needs no closing. */
const struct dump *dump_blank(uint16_t elf_machine, size_t word_size, bool big_endian,
                              struct mapping *mappings, size_t count, struct arena *arena);
void dump_close(const struct dump *dump);
SCOPED_POINTER(dump_close, const struct dump)

/* Copies up to `size` dumped bytes and returns how many there were. Small reads are cached. */
size_t dump_read(const struct dump *dump, uint64_t address, void *out, size_t size);
/* A number of up to 8 bytes. False, with 0, unless it was dumped. */
bool dump_uint(const struct dump *dump, uint64_t address, size_t width, uint64_t *value);
/* NULL when nothing is mapped there. */
const struct mapping *dump_mapping_at(const struct dump *dump, uint64_t address);
/* The index of the first mapping that ends above `address`, or the count. */
size_t dump_mapping_from(const struct dump *dump, uint64_t address);
/* Strips pointer authentication, a tag or the Thumb bit from an address of code. */
uint64_t dump_code_address(const struct dump *dump, uint64_t address);
/* Strips a tag from an address of data. */
uint64_t dump_data_address(const struct dump *dump, uint64_t address);
/* Whether a function pointer points at a descriptor, whose first word is the code's address. */
bool dump_calls_through_descriptors(const struct dump *dump);
/* Decodes a siginfo_t in this core's layout. */
bool dump_decode_siginfo(const struct dump *dump, struct bytes raw, struct signal_info *info);
/* False if a read has failed since dump_open(), as when the file shrank: what was concluded from
 * the core may then be wrong. */
bool dump_check_reads(const struct dump *dump, struct error *err);
/* Whether other tools could read the input as it is. */
bool dump_is_plain_file(const struct dump *dump);
/* The plain, unpacked core; borrowed. If it has no descriptor, dump_check_reads() says why. */
struct file_span dump_file(const struct dump *dump);

#endif
