/* Plain text: the answer first, and an ordinary crash on one screen; a batch as a ranked table. */
#include <inttypes.h>

#include "base/escape.h"
#include "report/detail.h"
#include "report/formats.h"
#include "report/stack_text.h"
#include "report/wording.h"

enum { MOST_LISTED = 2, MOST_ERRORS = 50 };

static void blank_line(const struct page *page)
{
    text_add_char(page->out, '\n');
}

static void add_block(struct details details, size_t column, const struct page *page)
{
    if (details.count)
        blank_line(page);
    details_text(details, column, page);
}

static void add_modules(const struct crash *crash, const struct page *page)
{
    blank_line(page);
    page_line(page, STYLE_BOLD, "Modules");
    for (size_t i = 0; i < crash->module_count; i++) {
        const struct module_record *module = &crash->modules[i];
        page_line(page, STYLE_PLAIN, "  0x%012" PRIx64 "  %-10s  %-40s  %s", module->base,
                  module_status_name(module->status),
                  is_present(module->build_id) ? module->build_id : "no build ID",
                  is_present(module->path) ? module->path : module->name);
    }
}

static void add_bucket(const struct bucket_key *bucket, const struct page *page)
{
    blank_line(page);
    page_add(page, STYLE_BOLD, "Bucket ");
    page_line(page, STYLE_PLAIN, "%s  %s", bucket->id, bucket->signature);
    if (wording_quality(bucket->quality))
        page_wrap(page, sizeof "Bucket", STYLE_CAUTION, wording_quality(bucket->quality));
}

void text_report(const struct report *report, const struct page *page)
{
    const struct crash *crash = report->crash;
    const struct diagnosis lead = wording_lead(report, page->arena);
    page_line(page, STYLE_BOLD, "%s", wording_headline(crash, page->arena));
    blank_line(page);
    page_line(page, STYLE_ALARM, "%s", lead.title);
    if (lead.rule)
        page_line(page, STYLE_DIM, "%s", wording_attribution(&lead, page->arena));
    if (is_present(lead.explanation)) {
        blank_line(page);
        page_wrap(page, 2, STYLE_PLAIN, lead.explanation);
    }
    add_block(details_of_verdict(report, page), 2, page);
    if (crash->thread_count)
        blank_line(page);
    threads_text(report, page);
    if (page->full && crash->module_count)
        add_modules(crash, page);
    add_block(details_of_crash(crash, page), 0, page);
    add_bucket(&report->verdict.bucket, page);
    if (report->why) {
        blank_line(page);
        escape_terminal_lines(page->out, report->why);
    }
}

static void add_row(const struct bucket *bucket, bool with_hosts, const struct page *page)
{
    struct arena *arena = page->arena;
    const char *status = bucket_status_name(bucket->status);
    size_t column = status ? 17 : 7;
    if (status)
        page_add(page, bucket_is_news(bucket) ? STYLE_ALARM : STYLE_PLAIN,
                 arena_format(arena, "%-10s", status));
    page_add(page, STYLE_PLAIN, arena_format(arena, "%5zu  %s  ", bucket->core_count, bucket->id));
    page_line(page, STYLE_BOLD, "%s", bucket->signature);
    page_field(page, column, "Cause",
               bucket->rule ? arena_format(arena, "%s (%s)", bucket->title, bucket->rule)
                            : "no rule matched");
    struct details details = details_of_bucket(bucket, with_hosts, MOST_LISTED, page);
    /* Bare IDs of similar buckets, which come last, would only crowd the table. */
    if (!page->full && bucket->similar.count)
        details.count--;
    details_text(details, column, page);
}

static void add_errors(const struct batch *batch, const struct page *page)
{
    size_t count = batch->error_count;
    size_t shown = page->full ? count : (size_t)smaller_of(count, MOST_ERRORS);
    blank_line(page);
    page_line(page, STYLE_BOLD, "Could not be read");
    for (size_t i = 0; i < shown; i++) {
        page_add(page, STYLE_CAUTION,
                 arena_format(page->arena, "  %-12s ", error_code(batch->errors[i].kind)));
        page_line(page, STYLE_PLAIN, "%s", batch->errors[i].message);
    }
    if (shown < count)
        page_line(page, STYLE_DIM, "  and %zu more, which --full shows", count - shown);
}

void text_batch(const struct batch *batch, const struct page *page)
{
    bool with_hosts = batch_has_several_hosts(batch);
    page_line(page, STYLE_BOLD, "%s", wording_summary(batch, page->arena));
    if (batch->bucket_count) {
        blank_line(page);
        page_add(page, STYLE_DIM, batch->buckets[0].status ? "Status    " : "");
        page_line(page, STYLE_DIM, "Count  Bucket            Signature");
    }
    for (size_t i = 0; i < batch->bucket_count; i++)
        add_row(&batch->buckets[i], with_hosts, page);
    if (batch->error_count)
        add_errors(batch, page);
    add_block(details_of_batch(batch, page), 0, page);
}
