/* The renderers, one file a format. */
#ifndef COREWISE_REPORT_FORMATS_H
#define COREWISE_REPORT_FORMATS_H

#include "base/escape.h"
#include "base/map.h"
#include "model/history.h"
#include "model/json_writer.h"
#include "report/detail.h"
#include "report/page.h"

void text_report(const struct report *report, const struct page *page);
void text_batch(const struct batch *batch, const struct page *page);
void json_batch(const struct batch *batch, const struct page *page);
void json_put_tallies(struct json_writer *json, const char *key, const char *label_key,
                      struct tally_list tallies);
void markdown_report(const struct report *report, const struct page *page);
void markdown_batch(const struct batch *batch, const struct page *page);
void html_report(const struct report *report, const struct page *page);
void html_batch(const struct batch *batch, const struct page *page);
void html_history(const struct history_listing *listing, const struct page *page);
void junit_batch(const struct batch *batch, const struct page *page);

/* For other pages. */
#define MARKUP(page, ...) escape_format((page)->out, escape_markup, __VA_ARGS__)
void html_open_document(const char *title, const struct page *page);
/* `buckets`, by ID, is needed only for details that name others. */
void html_details(struct details details, const struct map *buckets, const struct page *page);
void html_diagnosis_and_stack(const struct report *report, const struct page *page);
void html_close_document(const struct page *page);

#endif
