/* Everything known about one crash, as plain data in one arena. The code that reads binaries ends
 * here, and rules, buckets and reports begin here. */
#ifndef COREWISE_MODEL_CRASH_H
#define COREWISE_MODEL_CRASH_H

#include "model/frame.h"

/* Why a stack ends where it does. */
enum stop {
    STOP_UNKNOWN,        /* another tool printed it */
    STOP_OUTERMOST,      /* the thread's first frame */
    STOP_NO_REGISTERS,   /* the core has none for this thread, or the CPU is not supported */
    STOP_MEMORY_MISSING, /* the next part of the stack is not in the core */
    STOP_MODULE_MISSING, /* the code's binary, and so its unwind tables, was not found */
    STOP_NO_UNWIND_INFO, /* no tables, and no other method found a credible caller */
    STOP_STACK_CORRUPT,  /* the saved return address or frame is not credible */
    STOP_CYCLE,
    STOP_LIMIT,
    STOP_COUNT
};

struct thread {
    int64_t tid; /* 0 when unknown */
    bool crashed;
    struct frame *frames; /* innermost first, a crash handler's included */
    size_t frame_count;
    size_t fault_frame;      /* where the trouble began */
    size_t elided_at;        /* frames were left out before this index... */
    uint64_t elided_count;   /* ...this many physical ones, and script's */
    uint64_t elided_scripts; /* how many of those were a script's. Not saved */
    enum stop stop;

    const char *blocked_in; /* the system call's name; follows is_present() */
    const char *waits_for;  /* a lock's name or address, or "thread N" for a join */
    int64_t waits_for_tid;  /* the lock's owner or the joined thread; 0 when unknown */

    /* The rules set these, in a crash that has tasks. */
    struct frame *own_frame; /* the innermost one of the program's own code; may be NULL */
    bool idle;               /* it waits for time to pass or for input. Not saved */
};

/* A line of work that the program's own scheduler has set aside, such as a waiting goroutine. */
struct task {
    int64_t id;
    const char *kind;
    const char *state;      /* such as "chan receive" */
    const char *waits_for;  /* a lock's name or address, or "channel" and its address; or NULL */
    const char *created_by; /* the function and line that started it; or NULL */
    struct thread *stack;   /* shared by the tasks whose frames are the same */
};

enum module_status { MODULE_MISSING, MODULE_MISMATCH, MODULE_UNVERIFIED, MODULE_VERIFIED };

struct module_record {
    const char *name;
    const char *path; /* as the process knew it */
    uint64_t base;
    uint64_t end;
    const char *build_id; /* hex */
    enum module_status status;
    const char *file;    /* the file that was read for it */
    const char *package; /* from .note.package, such as "deb systemd 252.22-1 amd64" */
};

struct warning {
    const char *code;
    const char *message;
    bool is_loss; /* the result rests on less than was there, so its bucket is weak */
};

struct crash {
    struct arena *arena;

    const char *path; /* of the input that it was first read from */
    const char *host;
    const char *identity; /* hex; equal for every copy of one crash, so that it counts once */
    const char *unwinder; /* the engine that found the frames */

    int64_t pid; /* 0 when unknown */
    const char *executable;
    const char *command_line;       /* only with --show-data */
    struct string_list annotations; /* of a minidump, as NAME=VALUE; likewise */

    /* At the fault, only with --full. */
    struct string_list registers, instructions;

    struct value facts[FACT_COUNT];
    struct thread *threads; /* grow these four with ARENA_PUSH */
    size_t thread_count;
    struct task *tasks;
    size_t task_count;
    struct module_record *modules;
    size_t module_count;
    struct warning *warnings;
    size_t warning_count;
};

struct crash *crash_new(struct arena *arena);

/* The thread marked as crashed, or NULL. */
struct thread *crash_thread(const struct crash *crash);
/* That thread's fault frame, or NULL. */
struct frame *crash_fault_frame(const struct crash *crash);
/* Gives each frame of the crashed thread its module's path. */
void crash_list_module_paths(const struct crash *crash);
const struct module_record *crash_module_named(const struct crash *crash, const char *name);

/* Each setter is for facts of its own types. Text is copied, made valid UTF-8, and follows
 * is_present(); a list is borrowed, and absent when empty. */
void crash_set_number(struct crash *crash, enum fact_id id, uint64_t number);
void crash_set_bool(struct crash *crash, enum fact_id id, bool holds);
void crash_set_text(struct crash *crash, enum fact_id id, const char *text);
void crash_set_list(struct crash *crash, enum fact_id id, struct string_list list);
void crash_set_absent(struct crash *crash, enum fact_id id);

/* These give false or NULL unless the fact is present. */
bool crash_number(const struct crash *crash, enum fact_id id, uint64_t *number);
bool crash_holds(const struct crash *crash, enum fact_id id);
const char *crash_text(const struct crash *crash, enum fact_id id);
bool crash_text_is(const struct crash *crash, enum fact_id id, const char *text);

/* Records a gap, once. `code` is a literal such as "module-missing". */
void crash_warn(struct crash *crash, const char *code, const char *format, ...) PRINTF_LIKE(3, 4);
/* The same for evidence that exists but could not be read, and that might have moved the bucket. */
void crash_warn_of_loss(struct crash *crash, const char *code, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Borrows the strings. */
void crash_add_warning(struct crash *crash, struct warning warning);
bool crash_has_loss(const struct crash *crash);

/* The word for it in JSON (NULL for STOP_UNKNOWN), and a phrase for people. */
const char *stop_name(enum stop stop);
const char *stop_phrase(enum stop stop);
const char *module_status_name(enum module_status status);

#endif
