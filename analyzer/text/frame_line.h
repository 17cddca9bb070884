/* One frame as gdb, lldb, eu-stack, systemd or a sanitizer prints it. */
#ifndef COREWISE_TEXT_FRAME_LINE_H
#define COREWISE_TEXT_FRAME_LINE_H

#include "model/frame.h"

enum dialect { DIALECT_GDB, DIALECT_LLDB, DIALECT_ELFUTILS, DIALECT_SANITIZER };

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
    enum dialect dialect;
    bool is_glibc_alias;       /* the name began with __GI_ */
    bool variables_unreadable; /* gdb could not read the frame's own part of the stack */
};

/* The next "#12 " or "frame #12: " of a line at or after `from`, or NULL. */
const char *frame_line_marker(const char *line, const char *from);

/* `text` begins at a marker. */
enum wholeness frame_line_read(const char *text, struct printed_frame *printed,
                               struct arena *arena);

/* Reads "FILE:LINE" or "FILE:LINE:COLUMN", which must be the whole of `text`. */
bool frame_read_source(const char *text, struct frame *frame, struct arena *arena);

#endif
