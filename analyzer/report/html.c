/* One HTML page that needs nothing from outside, for one crash. */
#include "base/escape.h"
#include "report/detail.h"
#include "report/formats.h"
#include "report/html_assets.h"
#include "report/stack_text.h"
#include "report/wording.h"

void html_open_document(const char *title, const struct page *page)
{
    text_add(page->out,
             "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
             "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
             "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
             "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n");
    MARKUP(page, "<title>%s - corewise</title>\n", title);
    text_format(page->out, "<style>\n%s</style>\n</head>\n<body>\n", html_style);
    MARKUP(page, "<h1>%s</h1>\n", title);
}

void html_close_document(const struct page *page)
{
    text_add(page->out, "<p class=\"dim\">corewise " PACKAGE_VERSION "</p>\n</body>\n</html>\n");
}

void html_details(struct details details, const struct map *buckets, const struct page *page)
{
    text_add(page->out, details.count ? "<dl>\n" : "");
    for (size_t d = 0; d < details.count; d++) {
        const struct detail *detail = &details.items[d];
        MARKUP(page, "<dt>%s</dt>", detail->label);
        for (size_t i = 0; i < detail->values.count; i++) {
            const char *value = detail->values.items[i];
            const struct bucket *other =
                detail->kind == DETAIL_BUCKET && buckets ? map_get_named(buckets, value) : NULL;
            if (other) {
                MARKUP(page, "<dd><a href=\"#b%s\">%s</a></dd>\n", value, other->signature);
            } else if (detail->kind == DETAIL_LINK && detail_is_web_address(value)) {
                MARKUP(page, "<dd><a rel=\"noreferrer\" href=\"%s\">%s</a></dd>\n", value, value);
            } else if (detail->kind == DETAIL_CODE) {
                MARKUP(page, "<dd><code>%s</code></dd>\n", value);
            } else {
                MARKUP(page, "<dd>%s</dd>\n", value);
            }
        }
    }
    text_add(page->out, details.count ? "</dl>\n" : "");
}

/* NOLINTNEXTLINE(misc-no-recursion): a value's depth is bounded where it is read. */
static void add_value(const struct shown *value, const struct page *page)
{
    text_add(page->out, value->part_count ? "<details><summary>" : "<p>");
    MARKUP(page, "<b>%s</b> = ", value->name);
    MARKUP(page, "%s <span class=\"dim\">%s</span>", value->text, value->type ? value->type : "");
    text_add(page->out, value->part_count ? "</summary>\n" : "</p>\n");
    bool is_pointer =
        value->part_count == 1 && string_equal(value->parts->name, "*") && value->parts->part_count;
    const struct shown *whole = is_pointer ? value->parts : value;
    for (size_t i = 0; i < whole->part_count; i++)
        add_value(&whole->parts[i], page);
    text_add(page->out, value->part_count ? "</details>\n" : "");
}

static void add_variables(const struct report *report, const struct page *page)
{
    const struct thread *thread = crash_thread(report->crash);
    for (size_t i = 0; thread && i < thread->frame_count; i++) {
        const struct frame *frame = &thread->frames[i];
        if (!frame->local_count)
            continue;
        text_add(page->out, frame == report_culprit(report) ? "<details class=\"values\" open>"
                                                            : "<details class=\"values\">");
        MARKUP(page, "<summary>Variables of <b>%s</b> <span class=\"dim\">%s</span></summary>\n",
               stack_short_label(frame, page), wording_place(frame, page->arena));
        for (size_t j = 0; j < frame->local_count; j++)
            add_value(&frame->locals[j].shown, page);
        text_add(page->out, "</details>\n");
    }
}

void html_diagnosis_and_stack(const struct report *report, const struct page *page)
{
    const struct diagnosis lead = wording_lead(report, page->arena);
    MARKUP(page, "<p class=\"dim\">%s", wording_headline(report->crash, page->arena));
    if (lead.rule)
        MARKUP(page, " &middot; %s", wording_attribution(&lead, page->arena));
    text_add(page->out, "</p>\n");
    if (is_present(lead.explanation))
        MARKUP(page, "<p>%s</p>\n", lead.explanation);
    html_details(details_of_verdict(report, page), NULL, page);

    SCOPED(text_free) struct text stacks = {0};
    const struct page plain = page_into(page, &stacks);
    threads_text(report, &plain);
    if (stacks.length)
        MARKUP(page, "<pre>%s</pre>\n", stacks.data);
    add_variables(report, page);
    html_details(details_of_crash(report->crash, page), NULL, page);
}

void html_report(const struct report *report, const struct page *page)
{
    const struct bucket_key *bucket = &report->verdict.bucket;
    html_open_document(wording_lead(report, page->arena).title, page);
    html_diagnosis_and_stack(report, page);
    if (report->why)
        MARKUP(page, "<pre>%s</pre>\n", report->why);
    MARKUP(page, "<dl><dt>Bucket</dt><dd><code>%s</code> %s</dd>", bucket->id, bucket->signature);
    if (wording_quality(bucket->quality))
        MARKUP(page, "<dd>%s</dd>", wording_quality(bucket->quality));
    text_add(page->out, "</dl>\n");
    html_close_document(page);
}
