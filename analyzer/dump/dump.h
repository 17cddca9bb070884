/* An ELF core file: its threads, its mappings and the bytes that were dumped. */
#ifndef COREWISE_DUMP_DUMP_H
#define COREWISE_DUMP_DUMP_H

#include "arch/arch.h"
#include "base/source.h"

enum { PERMIT_EXECUTE = 1, PERMIT_WRITE = 2, PERMIT_READ = 4 };

struct mapping {
    uint64_t start, end;
    unsigned permits;
    bool permits_known; /* false where only NT_FILE tells of the mapping */
    bool deleted;
    uint64_t dumped; /* bytes from `start` that the core was meant to hold */
    uint64_t core_offset;
    const char *path; /* from NT_FILE, without " (deleted)"; NULL when it names none */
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
    bool has_registers;
    struct registers registers;
    uint64_t thread_pointer;  /* 0 when unknown */
    bool syscall_known;       /* whether the core says if the thread was in a system call */
    int64_t syscall;          /* its number, or -1 for none */
    uint64_t blocked_signals; /* bit N - 1 is signal N */
};

enum dump_writer { WRITER_UNKNOWN, WRITER_KERNEL, WRITER_DEBUGGER, WRITER_QEMU };

struct dump_gap {
    const char *code; /* a warning's code, such as "core-truncated" */
    const char *message;
};

/* Read-only to other layers. It lives in the arena given to dump_open(). */
struct dump {
    const char *path;
    const struct arch *arch; /* NULL when the CPU or the system is not supported */
    const char *arch_name;   /* set even then */
    uint16_t elf_machine;
    uint32_t elf_flags;
    size_t word_size;
    bool big_endian;
    uint64_t page_size;
    enum dump_writer writer;
    uint64_t identity; /* a hash of the notes, equal for every copy of this core */

    int64_t pid;
    int64_t parent_pid, process_group; /* 0 when unknown */
    const char *name;                  /* the kernel's short name for the process */
    const char *command_line;          /* private */
    const char *executable;            /* where systemd or apport recorded it */
    const char *host;                  /* likewise */
    struct signal_info signal;         /* that ended the process */

    struct dump_thread *threads; /* the one that took the signal is first */
    size_t thread_count;
    struct mapping *mappings; /* sorted and disjoint */
    size_t mapping_count;
    bool has_file_note;
    bool truncated;
    struct dump_gap *gaps;
    size_t gap_count;

    struct dump_reader *reader;
};

/* Whether these first bytes could be a core: any ELF file, compressed data or an apport report. */
bool dump_recognises(struct bytes head);

/* Unpacks it if need be. `source` must stay open as long as the core. NULL on failure. */
struct dump *dump_open(struct source *source, struct arena *arena, struct error *err);
void dump_close(struct dump *dump);
SCOPED_POINTER(dump_close, struct dump)

/* Copies up to `size` dumped bytes and returns how many there were. Small reads are cached. */
size_t dump_read(const struct dump *dump, uint64_t address, void *out, size_t size);
/* NULL when nothing is mapped there. */
const struct mapping *dump_mapping_at(const struct dump *dump, uint64_t address);
/* The index of the first mapping that ends above `address`, or the count. */
size_t dump_mapping_from(const struct dump *dump, uint64_t address);
bool dump_auxv(const struct dump *dump, uint64_t type, uint64_t *value);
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
/* The descriptor of the plain, unpacked core; borrowed. On -1, dump_check_reads() says why. */
int dump_descriptor(const struct dump *dump);

#endif
