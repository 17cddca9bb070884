/* The constant texts that a function uses on its way to a call: what it says as it gives up. */
#ifndef COREWISE_FRAMES_CALL_WORDS_H
#define COREWISE_FRAMES_CALL_WORDS_H

#include "code/function.h"
#include "frames/subject.h"

struct argument_value {
    bool is_known;
    bool is_constant; /* the code itself says so */
    uint64_t value;
};

/* One call on the way, and the texts that were got ready for it. */
struct call_step {
    struct argument_value arguments[CALL_ARGUMENTS];
    struct string_list texts;
    bool prints; /* to standard error or the system's log */
};

struct call_words {
    struct call_step
        *steps; /* those that must have run, in order; the last is the frame's own call */
    size_t step_count;
    bool is_conditional;             /* the way begins at a branch, so there is another */
    const char *file;                /* a source file that a step names, or NULL */
    uint64_t line;                   /* that goes with it, or 0 */
    const struct call_step *placing; /* that step */
};

/* Of a physical frame. It has no steps where its code is not known. */
struct call_words call_words_of(const struct subject *subject, size_t physical);

/* Every text in the code from which the frame's call cannot be avoided. Not all of it ran. */
struct string_list call_words_nearby(const struct subject *subject, size_t physical);

/* As in "src/db.c" or "db.cc:12". */
bool is_source_place(const char *text);

#endif
