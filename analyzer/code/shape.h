/* A name for a stripped function that outlasts edits elsewhere in the program. */
#ifndef COREWISE_CODE_SHAPE_H
#define COREWISE_CODE_SHAPE_H

#include "code/reading.h"

/* Of the function around `at`, as its unwind tables bound it; NULL without them. */
const char *shape_of_function(struct code_address at);

#endif
