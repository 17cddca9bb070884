/* The one place where bytes become text. */
#ifndef COREWISE_BASE_DECODE_H
#define COREWISE_BASE_DECODE_H

#include "base/arena.h"

enum decoding {
    DECODE_AS_SAVED,
    DECODE_AS_SHOWN /* also drops a terminal's colours, and makes no-break spaces plain */
};

/* UTF-8, or UTF-16 that begins with its mark, as UTF-8 with no marks and with \n for every kind of
 * line end. NULs become spaces. */
char *decode_text(struct bytes raw, enum decoding decoding, struct arena *arena);
bool decode_is_utf16(struct bytes head);

#endif
