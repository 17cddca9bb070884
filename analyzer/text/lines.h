/* Gives a text's lines one at a time, with a frame that was wrapped over several as one. */
#ifndef COREWISE_TEXT_LINES_H
#define COREWISE_TEXT_LINES_H

#include "text/format.h"

struct lines {
    const char *next;
    size_t wrap_width; /* of the longest line with a frame */
    size_t text_width; /* of the longest line of all */
    bool hard_wrapped; /* so many have that width that they were surely cut at it */
    struct text line;  /* the latest */
    const char *line_start;
    size_t width; /* before its trailing space was dropped */
    bool ends_in_space;
    struct text margin; /* what stood before the latest frame: a time, "> ", a job's name */
    struct text joined;
    bool frame_is_cut; /* the latest frame came to LIMIT_NAME_SIZE */
    struct arena *scratch;
};

/* False if no line could be a frame. Close it either way. */
bool lines_open(struct lines *lines, const char *text);
void lines_close(struct lines *lines);
SCOPED_VALUE(lines_close, struct lines)

/* The next line, without trailing space, or NULL. Valid until the next call. */
const char *lines_next(struct lines *lines);
/* If that line begins a frame, reads it, and passes over the lines that it runs on to. */
bool lines_take_frame(struct lines *lines, struct printed_frame *printed, struct arena *arena);
/* That line without a margin like the latest frame's. */
const char *lines_past_margin(const struct lines *lines);

/* If the line is a row of addresses or eu-stack's source line, and its path was wrapped onto the
 * next, takes that into it. */
void lines_join_path(struct lines *lines);

#endif
