/* Finds the crashes in a text, such as a debugger's session or a log, and reads each. */
#ifndef COREWISE_TEXT_TRACE_H
#define COREWISE_TEXT_TRACE_H

#include "model/crash.h"
#include "model/knowledge.h"

/* What a text says of the signal, beside the stack. */
struct trace_clues {
    int signal; /* that some line mentions; it counts where no tool gives one */
    bool has_code, has_address, has_sp;
    int code;
    uint64_t address, sp;
    const char *access; /* a literal: read, write or execute; or NULL */
};

/* Where a module lay, for the frames that have only an address. */
struct trace_placement {
    const char *path;
    enum {
        PLACED_BY_START,
        PLACED_BY_CODE,
        PLACED_BY_TEXT
    } by; /* its first page, its first of code, or .text */
    uint64_t address;
    uint64_t size;        /* of the mapping of code, or of .text; 0 when unknown */
    uint64_t data;        /* the address of .data, or 0 */
    const char *build_id; /* hex, where it is known in place of an address */
};

struct trace_placements {
    struct trace_placement *items;
    size_t count;
    struct bytes code;  /* around the fault... */
    size_t code_before; /* ...of which so many bytes come before the PC */
};

/* One crash's share of a text. */
struct trace_part {
    const char *text;     /* from the end of the crash before it; the log that rules may read */
    uint64_t hash;        /* that `identity` is made from */
    const char *identity; /* for `crash->identity`; it stays when more is added to the text */

    /* For trace_read(): where in `text` the stack is best told. */
    size_t stack_start, stack_end;
    size_t end; /* of the last line that is surely of the crash */
    int64_t pid;
    struct trace_clues clues; /* from the other tools that tell of this crash */
    bool is_crash;
};

struct trace_parts {
    struct trace_part *items;
    size_t count;
};

/* `text` is decoded as shown, and unwrapped. There is always at least one part, and together they
 * are the whole text. Where there are several, each is a crash. */
struct trace_parts trace_split(const char *text, const struct knowledge *knowledge,
                               struct arena *arena);

/* Sets the threads and every fact that the part shows, `input.kind` among them. Returns false, with
 * the crash untouched, if it is no crash. `log` is the process's own output, for its dying
 * message, or NULL. */
bool trace_read(const struct trace_part *part, const char *log, const struct knowledge *knowledge,
                struct crash *crash, struct trace_placements *placements);

/* Where lines are tagged as syslog does it, "name[PID]: ", blanks those of the same name and
 * another PID. If none has this one, as when a wrapper passes the output on, all stay. */
const char *trace_own_lines(const char *text, int64_t pid, struct arena *arena);

#endif
