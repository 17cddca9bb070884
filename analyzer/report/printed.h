/* The output of `corewise print`. */
#ifndef COREWISE_REPORT_PRINTED_H
#define COREWISE_REPORT_PRINTED_H

#include "base/text.h"
#include "model/crash.h"
#include "model/printed.h"

/* Its line, if it has a value; and its problem with a caret, if it has one. */
void render_printed_value(const struct printed_value *value, struct text *out);
void render_printed_problem(const struct printed_value *value, struct text *out);
/* `crash` gives the warnings. */
void render_printed_json(const struct printed_value *values, size_t count,
                         const struct crash *crash, struct text *out);

#endif
