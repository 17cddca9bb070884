/* std::type_info and its subclasses, as the Itanium C++ ABI lays them out. */
#ifndef COREWISE_RUNTIMES_CXX_TYPE_INFO_H
#define COREWISE_RUNTIMES_CXX_TYPE_INFO_H

#include "runtimes/backtrace.h"

struct base_class {
    const char *name;
    uint64_t address; /* of its part of the object */
};

struct object_type {
    const char *mangled;        /* NULL when the binary that holds the name is missing */
    const char *name;           /* the same under libstdc++ and libc++ */
    struct base_class *classes; /* the type itself, then every base, depth first */
    size_t class_count;
};

struct object_type type_info_read(const struct backtrace *bt, uint64_t type_info, uint64_t object);
/* With no heap: the type that the code passed to __cxa_throw(), if that is on the stack; or NULL.
 */
const char *type_info_thrown(const struct backtrace *bt);
/* The address of that part of the object, or 0. */
uint64_t type_info_base(const struct object_type *type, const char *name);

#endif
