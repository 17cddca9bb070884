/* Turns an object into text, in the style of gdb and its printers. */
#ifndef COREWISE_VALUES_SHOW_H
#define COREWISE_VALUES_SHOW_H

#include "model/shown.h"
#include "values/object.h"

struct show_options {
    bool data;            /* strings, arrays and what containers hold */
    bool follows_pointer; /* once, for the parts alone */
    bool reads_all_units; /* for a type that the object's unit only declares */
    size_t most_values;   /* in all; the rest become "..." */
};

/* All of it is in the process's arena. */
struct shown show_object(const struct object *object, const struct show_options *options);

#endif
