/* Where functions begin and end according to the unwind tables, which stripping leaves. */
#ifndef COREWISE_BINARY_FDE_H
#define COREWISE_BINARY_FDE_H

#include "binary/image.h"

struct fde {
    uint64_t start, end; /* of its function */
    uint64_t address;    /* 0 in .debug_frame, which is not loaded */
};

/* The last FDE to begin at or before `address`; all zeros if there is none. */
struct fde fde_before(struct image *image, uint64_t address);

#endif
