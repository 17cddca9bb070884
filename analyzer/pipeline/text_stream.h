/* Gives the crashes in a text one by one, holding little more than one of them at a time. */
#ifndef COREWISE_PIPELINE_TEXT_STREAM_H
#define COREWISE_PIPELINE_TEXT_STREAM_H

#include "base/source.h"
#include "pipeline/saved.h"
#include "text/trace.h"

struct text_visitor {
    const struct knowledge *knowledge;
    const struct saved_visitor *saved; /* for a text that turns out to hold saved reports */
    /* Called at least once. `index` counts from 0, and `count` is how many are known of by then. */
    bool (*part)(void *data, const struct trace_part *part, size_t index, size_t count,
                 struct error *err);
    void *data;
};

bool text_stream_read(struct source *source, const struct text_visitor *visitor, struct error *err);

#endif
