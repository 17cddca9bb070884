/* The renderers, one file a format. */
#ifndef COREWISE_REPORT_FORMATS_H
#define COREWISE_REPORT_FORMATS_H

#include "model/batch.h"
#include "model/json_writer.h"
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
void junit_batch(const struct batch *batch, const struct page *page);

/* For other pages. `text` is escaped, and what stands around it is not. */
void html_open_document(const char *title, const struct page *page);
void html_add(const struct page *page, const char *before, const char *text, const char *after);
void html_close_document(const struct page *page);

#endif
