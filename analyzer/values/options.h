/* How much of a frame to read from debug information. */
#ifndef COREWISE_VALUES_OPTIONS_H
#define COREWISE_VALUES_OPTIONS_H

#include "base/strings.h"
#include "process/process.h"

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

static inline bool module_is_runtime(const struct symbol_options *options,
                                     const struct module *module)
{
    return options->is_runtime && options->is_runtime(options->data, module->name);
}

#endif
