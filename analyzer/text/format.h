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

struct format {
    /* Where in a line, at or after `from`, a frame may begin; or NULL. Before it is a margin. */
    const char *(*recognises)(const char *line, const char *from);
    /* `text` begins there. FRAME_NONE leaves it to the next format. */
    enum wholeness (*read_frame)(const char *text, struct printed_frame *printed,
                                 struct arena *arena);
    const struct notice *notices; /* ends with {0} */

    bool is_debugger;        /* where two tools show one crash, its stack is the one to read */
    bool is_report;          /* only its first stack is a thread's, and it shows no signal */
    bool source_follows;     /* a frame's source is on the next line */
    bool ends_in_place;      /* so a frame that fills its line may have been cut there */
    uint64_t silent_cuts[2]; /* counts of frames at which it stops without a word */
    enum {
        INLINED_MARKED,
        INLINED_CALLER_LACKS_PC,
        INLINED_REPEATS_PC /* as a recursion does, but there the function repeats too */
    } inlined;
};

extern const struct format format_gdb, format_lldb, format_elfutils, format_sanitizer;

/* The two hooks, and the notices, of all formats at once. */
const char *format_find_frame(const char *line, const char *from);
enum wholeness format_read_frame(const char *text, struct printed_frame *printed,
                                 struct arena *arena);
void format_read_notices(struct session *session, const char *line);

#endif
