/* What there is to say about a crash or a bucket, as labelled values, for the formats that have
 * tables of their own. Nothing here is escaped. */
#ifndef COREWISE_REPORT_DETAIL_H
#define COREWISE_REPORT_DETAIL_H

#include "model/history.h"
#include "report/page.h"

enum detail_kind {
    DETAIL_PROSE,
    DETAIL_CODE,
    DETAIL_LINK,   /* what may be a web address */
    DETAIL_BUCKET, /* the ID of another bucket */
};

struct detail {
    const char *label;
    enum detail_kind kind;
    struct string_list values;
};

struct details {
    struct detail *items;
    size_t count;
};

/* Evidence and advice for the lead diagnosis, then the other diagnoses and notes. */
struct details details_of_verdict(const struct report *report, const struct page *page);
/* The command line, packages and warnings. */
struct details details_of_crash(const struct crash *crash, const struct page *page);
/* Sites, callers, cores and what the history knows. Lists stop at `most` unless the page is full.
 */
struct details details_of_bucket(const struct bucket *bucket, bool with_hosts, size_t most,
                                 const struct page *page);
/* The warnings of its crashes, summed up, and the files that were skipped. */
struct details details_of_batch(const struct batch *batch, const struct page *page);
struct details details_of_entry(const struct history_entry *entry, const struct page *page);

/* Only these become links: a rule or a history could otherwise plant a script in a page. */
bool detail_is_web_address(const char *text);

/* As fields of plain text, with labels from `column`. */
void details_text(struct details details, size_t column, const struct page *page);

#endif
