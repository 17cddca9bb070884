/* What a function's declaration in DWARF says about its purpose. Unlike its code, that is the same
 * for every compiler, -O level and CPU, inlined or not. */
#ifndef COREWISE_FRAMES_PROTOTYPE_H
#define COREWISE_FRAMES_PROTOTYPE_H

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "process/process.h"

struct prototype {
    bool never_returns, variadic, returns_value, returns_pointer, is_method;
    /* Its parameters by type: void pointers, strings, pointers to anything else, and numbers. */
    unsigned blocks, texts, records, numbers;
    bool takes_string_object;
    bool takes_condition;   /* its first parameter is a bool */
    bool starts_with_value; /* its first parameter is a number or a void pointer */
};

struct prototype prototype_read(struct module *module, Dwarf_Die *function);

#endif
