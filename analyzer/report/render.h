/* Turns a report or a batch into one of the output formats. */
#ifndef COREWISE_REPORT_RENDER_H
#define COREWISE_REPORT_RENDER_H

#include "model/batch.h"

enum report_format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_JSONL,
    FORMAT_MARKDOWN,
    FORMAT_HTML,
    FORMAT_JUNIT
};

struct render_options {
    enum report_format format;
    bool colour;
    bool full;
};

/* In the order of the enumeration. */
struct string_list format_names(struct arena *arena);

/* Any format but JUnit. */
void render_report(const struct report *report, const struct render_options *options,
                   struct text *out);
/* Any format but JSON Lines, which is each report in turn. */
void render_batch(const struct batch *batch, const struct render_options *options,
                  struct text *out);
/* The JSON, or the line of JSON Lines, for an input that could not be read. `host` may be NULL. */
void render_failure(const struct input_error *error, const char *host, bool on_one_line,
                    struct text *out);

#endif
