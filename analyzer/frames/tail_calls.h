/* Recovers the functions that left the stack by a tail call. Without them, a bug whose last act
 * is to call free() would be blamed on its caller in an optimised build. */
#ifndef COREWISE_FRAMES_TAIL_CALLS_H
#define COREWISE_FRAMES_TAIL_CALLS_H

#include "code/function.h"
#include "frames/subject.h"

enum { MOST_TAIL_CALLS = 4 };

struct tail_call {
    struct code_address jump; /* the last byte of the jump */
    struct frame *frames;     /* inlined calls first */
    size_t frame_count;
    size_t frames_dropped; /* inner ones, where it is not certain which jump was taken */
};

/* Those between the stack's frame `caller` and the one that it called, outermost first. Only a
 * `thorough` search follows a call through a pointer. */
size_t tail_calls_find(const struct subject *subject, size_t caller, bool thorough,
                       struct tail_call calls[MOST_TAIL_CALLS]);

struct code_address frame_point(const struct subject *subject, size_t physical);
/* Whether it has a binary to read, and is not the C or C++ runtime. */
bool module_is_program(const struct subject *subject, struct module *module);

#endif
