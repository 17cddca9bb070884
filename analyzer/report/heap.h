/* The output of `corewise heap`. */
#ifndef COREWISE_REPORT_HEAP_H
#define COREWISE_REPORT_HEAP_H

#include "model/heap.h"
#include "report/render.h"

/* As text, JSON or HTML. */
void render_heap(const struct heap_summary *summary, const struct crash *crash,
                 enum report_format format, struct text *out);

#endif
