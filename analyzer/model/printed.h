/* What `corewise print` found for one expression. */
#ifndef COREWISE_MODEL_PRINTED_H
#define COREWISE_MODEL_PRINTED_H

#include <stddef.h>

struct printed_value {
    const char *expression;
    const char *type, *value; /* NULL when it names nothing */
    const char *problem;      /* why it has no value, or NULL */
    size_t column;            /* of that */
};

#endif
