/* What a function's declaration in DWARF says about its purpose. Unlike its code, that is the same
 * for every compiler, -O level and CPU, inlined or not. */
#ifndef COREWISE_FRAMES_PROTOTYPE_H
#define COREWISE_FRAMES_PROTOTYPE_H

#include <elfutils/libdw.h>
#include <stdbool.h>

struct prototype {
    bool never_returns, variadic, returns_value, returns_pointer, is_method;
    /* Its parameters by type: void pointers, strings, pointers to anything else, and numbers. */
    unsigned blocks, texts, records, numbers;
    /* And by what their names say that they are. */
    bool takes_message;     /* a string called msg, fmt, reason... */
    bool takes_any_text;    /* a string whose name says no more than that: s, str, text... */
    bool takes_severity;    /* a number called level, severity... */
    bool takes_code;        /* a number called code, err, line... */
    bool takes_condition;   /* a first parameter called ok, cond... */
    bool takes_context;     /* a void pointer called arg, ctx..., as callbacks have */
    bool starts_with_value; /* its first parameter is a number or a void pointer */
};

struct prototype prototype_read(Dwarf_Die *function);

#endif
