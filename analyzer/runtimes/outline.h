/* What a small function's code refers to. In a stripped static binary this is how a part of the
 * runtime is recognised: by the words that it prints. */
#ifndef COREWISE_RUNTIMES_OUTLINE_H
#define COREWISE_RUNTIMES_OUTLINE_H

#include "runtimes/backtrace.h"

struct outline {
    bool decoded;                /* false for a large function, or a CPU with no decoder */
    struct string_list literals; /* the constant strings whose address it takes */
    uint64_t *jumps;             /* the targets outside it, as its file numbers them */
    size_t jump_count;
    uint64_t *stores; /* the variables that it writes to by their address, numbered likewise */
    size_t store_count;
};

/* Of the function around `address`. Never NULL; kept with the image. */
const struct outline *outline_at(const struct backtrace *bt, uint64_t address);

/* The innermost frame near the abort that is called `name`, or that has no name and takes the
 * address of a string that begins with `literal`. NO_FRAME if there is none. */
size_t outline_find_frame(const struct backtrace *bt, const char *name, const char *literal);

#endif
