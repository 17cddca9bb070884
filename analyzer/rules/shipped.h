/* The files in signatures/, which the build compiles in. */
#ifndef COREWISE_RULES_SHIPPED_H
#define COREWISE_RULES_SHIPPED_H

#include <stddef.h>

struct shipped_file {
    const char *name; /* such as "memory.rules" */
    const char *text; /* NUL-terminated */
    size_t size;
};

extern const struct shipped_file shipped_files[];
extern const size_t shipped_file_count;

#endif
