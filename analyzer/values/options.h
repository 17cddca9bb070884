/* How much of a frame to read from debug information. */
#ifndef COREWISE_VALUES_OPTIONS_H
#define COREWISE_VALUES_OPTIONS_H

#include "base/strings.h"

struct knowledge;

struct symbol_options {
    const struct knowledge *knowledge; /* may be NULL where no facts are gathered */
    bool full;
    bool show_data;
    struct string_list source_maps; /* OLD=NEW, as typed */
    /* Says which modules' DWARF only --full reads, such as the C library's. */
    bool (*is_runtime)(const void *data, const char *module);
    const void *data;
};

#endif
