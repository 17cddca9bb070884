/* Finds binaries and debug files, and keeps them open from one core to the next. */
#ifndef COREWISE_MODULES_FINDER_H
#define COREWISE_MODULES_FINDER_H

#include "base/strings.h"
#include "modules/image.h"

struct search_options {
    const char *exe;
    struct string_list folders; /* --search */
    const char *sysroot;
    struct string_list modules; /* --module, as typed */
    bool debuginfod;
};

struct finder;

/* Borrows the options. */
struct finder *finder_open(const struct search_options *options);
void finder_close(struct finder *finder);
SCOPED_POINTER(finder_close, struct finder)

#endif
