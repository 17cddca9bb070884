/* How one tool prints a crash. Each has a file in formats/, and a row in format.c. */
#ifndef COREWISE_TEXT_FORMAT_H
#define COREWISE_TEXT_FORMAT_H

#include "model/frame.h"
#include "text/patterns.h"

/* How sure it is that nothing of the frame is left on the next line. */
enum wholeness {
    FRAME_NONE,  /* it is no frame, or not yet */
    FRAME_OPEN,  /* it stops part-way */
    FRAME_BARE,  /* it is whole, but a place could follow */
    FRAME_PLACED /* it ends with its source line or its module */
};

struct printed_frame {
    struct frame frame;
    uint64_t number;
    const struct format *format;
    bool is_glibc_alias;       /* the name began with __GI_ */
    bool variables_unreadable; /* gdb could not read the frame's own part of the stack */
};

struct session;
typedef void notice_reader(struct session *session, const char *const *group);

/* A line beside the frames: a thread's heading, the signal, a mapping. */
struct notice {
    struct line_pattern pattern;
    notice_reader *read;
    enum { BEFORE_FRAMES, AFTER_FRAMES } place; /* which says whose it is, between two crashes */
};

/* A frame on one line, read by its named groups. */
struct frame_pattern {
    struct line_pattern pattern;
    /* A loose one could be any text, so it counts only under a heading or after a frame of its
     * format. */
    enum { STRICT, LOOSE } rigour;
    const char *language;
};

/* It has either the two hooks, or `frames`; a sanitizer has both. */
struct format {
    /* Where in a line, at or after `from`, a frame may begin; or NULL. Before it is a margin. */
    const char *(*recognises)(const char *line, const char *from);
    /* `text` begins there. FRAME_NONE leaves it to the next format. */
    enum wholeness (*read_frame)(const char *text, struct printed_frame *printed,
                                 struct arena *arena);
    const struct frame_pattern *frames; /* each list ends with {0} */
    const struct notice *notices;
    struct line_pattern source; /* the line under a frame, with the group `source` */
    /* Changes a frame that a pattern has read; may be NULL. */
    void (*adjust)(struct frame *frame, struct arena *arena);
    /* The module of nameless frames at the top that are no signal handler's; may be NULL. */
    const char *printing_module;

    bool is_debugger; /* where two tools show one crash, its stack is the one to read */
    bool is_report;   /* only its first stack is a thread's, and it shows no signal */
    bool is_own;      /* the dying process printed it, with the first signal and its own message */
    bool has_handler; /* a signal handler's frames may be at the top, unmarked */
    bool source_follows;     /* a frame's source is on the next line */
    bool ends_in_place;      /* so a frame that fills its line may have been cut there */
    uint64_t silent_cuts[2]; /* counts of frames at which it stops without a word */
    enum {
        INLINED_MARKED,
        INLINED_CALLER_LACKS_PC,
        INLINED_REPEATS_PC /* as a recursion does, but there the function repeats too */
    } inlined;
};

extern const struct format format_gdb, format_lldb, format_elfutils, format_sanitizer,
    format_symbols, format_glog, format_llvm, format_gfortran, format_clickhouse, format_kernel,
    format_valgrind, format_python, format_jvm, format_go, format_rust, format_node, format_android,
    format_instrumentation, format_prose;

/* Ends with NULL. A frame goes to the first that can read it. */
extern const struct format *const text_formats[];

/* The two hooks, and the notices, of all formats at once. */
const char *format_find_frame(const char *line, const char *from);
enum wholeness format_read_frame(const char *text, struct printed_frame *printed,
                                 struct arena *arena);
void format_read_notices(struct session *session, const char *line);

#endif
