/* Evaluates expressions in a frame of a core. */
#ifndef COREWISE_HANDOVER_PRINT_H
#define COREWISE_HANDOVER_PRINT_H

#include "model/printed.h"
#include "pipeline/analyzer.h"

struct print_request {
    struct string_list expressions; /* each parses */
    const uint64_t *tid, *frame;    /* NULL for the crashed thread, and for the culprit */
};

/* Fills in only the problem and its column, if there is one. */
struct printed_value print_check(const char *expression, struct arena *arena);
/* One for each expression, in the crash's arena; NULL if there is no such thread or frame. */
struct printed_value *print_values(const struct print_request *request,
                                   const struct subject *subject, struct error *err);

#endif
