/* The parts of a frame's line that several formats print alike. */
#ifndef COREWISE_TEXT_FRAME_LINE_H
#define COREWISE_TEXT_FRAME_LINE_H

#include "text/format.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
enum { NUMBER_DIGITS = 9 };

/* The next "#12 ". */
const char *frame_find_number(const char *line, const char *from);
/* Reads that number, and the address after it if there is one. Returns what follows. */
const char *frame_read_start(const char *text, struct printed_frame *printed);
/* The name, if `at` is the "in" after an address; or NULL. */
const char *frame_past_in(const char *at, const struct printed_frame *printed);

void frame_set_function(struct printed_frame *printed, const char *name, struct arena *arena);
void frame_set_module(struct frame *frame, const char *path, struct arena *arena);
/* Reads "FILE:LINE" or "FILE:LINE:COLUMN", which must be the whole of `text`. */
bool frame_read_source(const char *text, struct frame *frame, struct arena *arena);
/* Takes a final "(MODULE + 0xOFFSET)", with or without the spaces, off `text`. */
bool frame_take_offset(char *text, struct frame *frame, struct arena *arena);

const char *past_spaces(const char *at);
char *trimmed(const char *start, const char *end, struct arena *arena);
char *last_of(char *text, const char *needle);
/* `at` may be NULL. */
void cut_at(char *at);

#endif
