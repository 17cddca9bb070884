/* A value of the crashed program, as text. */
#ifndef COREWISE_MODEL_SHOWN_H
#define COREWISE_MODEL_SHOWN_H

#include "model/fact.h"

struct shown {
    const char *name;
    const char *type;    /* may be NULL */
    const char *text;    /* of the whole value, its parts included */
    struct shown *parts; /* fields, elements, or what it points to. Not saved */
    size_t part_count;
};

/* A local variable, a parameter that is no argument, or an expression on the failing line. */
struct local {
    struct shown shown;
    const char *without_data; /* its text without --show-data, if that differs */
    struct value value;       /* for rules, if it is an integer or a pointer */
    bool is_argument;         /* and here only for its parts */
    bool is_on_line;
};

#endif
