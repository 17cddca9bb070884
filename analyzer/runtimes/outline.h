/* What a function's code refers to. In a stripped static binary this is how a part of the runtime
 * is recognised: by the words that it prints. */
#ifndef COREWISE_RUNTIMES_OUTLINE_H
#define COREWISE_RUNTIMES_OUTLINE_H

#include "code/function.h"
#include "runtimes/backtrace.h"

/* The function around `at`, if it is small and its operations show every address that it uses. */
const struct function *outline_at(struct code_address at);
/* The constant strings whose address that function takes. Kept with the image. */
struct string_list outline_literals(struct code_address at);

/* The innermost frame near the abort that is called `name`, or that has no name and takes the
 * address of a string that begins with `literal`. NO_FRAME if there is none. */
size_t outline_find_frame(const struct backtrace *bt, const char *name, const char *literal);

#endif
