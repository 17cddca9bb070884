/* Markdown, for a ticket or a CI job's summary. */
#include "base/escape.h"
#include "report/detail.h"
#include "report/formats.h"
#include "report/stack_text.h"
#include "report/wording.h"

/* A job's summary on GitHub may not pass 1 MiB. */
enum { MOST_LISTED = 5, MOST_DETAILED = 50 };

#define MARKDOWN(page, ...) escape_format((page)->out, escape_markdown, __VA_ARGS__)

/* The fence is longer than any run of backticks inside, so that nothing can end the block. */
static void add_fenced(const struct text *lines, const struct page *page)
{
    size_t fence = 3;
    if (!lines->length)
        return;
    for (const char *at = strchr(lines->data, '`'); at; at = strchr(at + strspn(at, "`"), '`'))
        fence = (size_t)larger_of(fence, strspn(at, "`") + 1);
    text_add_repeated(page->out, '`', fence);
    text_format(page->out, "text\n%s%s", lines->data,
                string_ends_with(lines->data, "\n") ? "" : "\n");
    text_add_repeated(page->out, '`', fence);
    text_add(page->out, "\n\n");
}

static void add_details(struct details details, const struct page *page)
{
    for (size_t d = 0; d < details.count; d++) {
        const struct detail *detail = &details.items[d];
        text_format(page->out, "- **%s:**", detail->label);
        for (size_t i = 0; i < detail->values.count; i++) {
            const char *value = detail->values.items[i];
            text_add(page->out, detail->values.count > 1 ? "\n  - " : " ");
            if (detail->kind == DETAIL_LINK && detail_is_web_address(value))
                text_format(page->out, "<%s>", value);
            else
                escape_markdown(page->out, value);
        }
        text_add(page->out, d + 1 < details.count ? "\n" : "\n\n");
    }
}

static void add_diagnosis_and_stack(const struct report *report, const struct page *page)
{
    const struct diagnosis lead = wording_lead(report, page->arena);
    MARKDOWN(page, "%s.", wording_headline(report->crash, page->arena));
    if (lead.rule) /* a saved report is judged again, so this is an ID that a rule file gave */
        text_format(page->out, " Rule `%s`, confidence %s.", lead.rule,
                    confidence_name(lead.confidence));
    text_add(page->out, "\n\n");
    if (is_present(lead.explanation))
        MARKDOWN(page, "%s\n\n", lead.explanation);
    add_details(details_of_verdict(report, page), page);

    SCOPED(text_free) struct text stacks = {0};
    const struct page plain = page_into(page, &stacks);
    threads_text(report, &plain);
    add_fenced(&stacks, page);
}

void markdown_report(const struct report *report, const struct page *page)
{
    const struct bucket_key *bucket = &report->verdict.bucket;
    MARKDOWN(page, "## %s\n\n", wording_lead(report, page->arena).title);
    add_diagnosis_and_stack(report, page);
    add_details(details_of_crash(report->crash, page), page);
    SCOPED(text_free) struct text why = {0};
    escape_terminal_lines(&why, report->why ? report->why : "");
    add_fenced(&why, page);
    MARKDOWN(page, "Bucket `%s`: %s", bucket->id, bucket->signature);
    if (wording_quality(bucket->quality))
        MARKDOWN(page, " (%s)", wording_quality(bucket->quality));
    text_add_char(page->out, '\n');
}

static void add_table(const struct batch *batch, const struct page *page)
{
    bool tracked = batch->buckets[0].status != BUCKET_UNTRACKED;
    text_format(page->out, "%s| Count | Bucket | Signature | Cause |\n%s|--:|---|---|---|\n",
                tracked ? "| Status " : "", tracked ? "|---" : "");
    for (size_t i = 0; i < batch->bucket_count; i++) {
        const struct bucket *bucket = &batch->buckets[i];
        const char *emphasis = bucket_is_news(bucket) ? "**" : "";
        if (tracked)
            text_format(page->out, "| %s%s%s ", emphasis, bucket_status_name(bucket->status),
                        emphasis);
        text_format(page->out, "| %zu ", bucket->core_count);
        MARKDOWN(page, "| `%s` | %s | %s |\n", bucket->id, bucket->signature,
                 bucket->rule ? bucket->title : "no rule matched");
    }
    text_add_char(page->out, '\n');
}

void markdown_batch(const struct batch *batch, const struct page *page)
{
    bool with_hosts = batch_has_several_hosts(batch);
    MARKDOWN(page, "## %s\n\n", wording_summary(batch, page->arena));
    if (batch->bucket_count)
        add_table(batch, page);
    add_details(details_of_batch(batch, page), page);
    for (size_t i = 0; i < batch->bucket_count; i++) {
        const struct bucket *bucket = &batch->buckets[i];
        if (i == MOST_DETAILED && !page->full) {
            text_add(page->out, "`--full` details the other buckets too.\n\n");
            break;
        }
        SCOPED(arena_close) struct arena *arena = arena_open();
        const struct report sample = sample_open(&bucket->sample, arena);
        MARKDOWN(page, "### `%s` %s\n\n", bucket->id, wording_lead(&sample, page->arena).title);
        add_diagnosis_and_stack(&sample, page);
        add_details(details_of_bucket(bucket, with_hosts, MOST_LISTED, page), page);
    }
    if (batch->error_count)
        text_add(page->out, "### Could not be read\n\n");
    for (size_t i = 0; i < batch->error_count; i++) {
        MARKDOWN(page, "- `%s` %s\n", error_code(batch->errors[i].kind), batch->errors[i].message);
    }
}
