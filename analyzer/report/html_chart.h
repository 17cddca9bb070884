/* Counts by run, as inline SVG. The latest run is on the right. */
#ifndef COREWISE_REPORT_HTML_CHART_H
#define COREWISE_REPORT_HTML_CHART_H

#include "model/value.h"
#include "report/page.h"

struct chart {
    const char *caption; /* NULL for a small one with no labels */
    struct string_list runs;
    const uint64_t *counts; /* one a run */
    const uint64_t *news;   /* the part of each that stands out; may be NULL */
};

void html_chart(const struct chart *chart, const struct page *page);

#endif
