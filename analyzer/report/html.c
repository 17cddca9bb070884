/* One HTML page that needs nothing from outside, for one crash. */
#include "base/escape.h"
#include "report/detail.h"
#include "report/formats.h"
#include "report/html_assets.h"
#include "report/stack_text.h"
#include "report/wording.h"

void html_add(const struct page *page, const char *before, const char *text, const char *after)
{
    text_add(page->out, before);
    escape_markup(page->out, text);
    text_add(page->out, after);
}

void html_open_document(const char *title, const struct page *page)
{
    text_add(page->out,
             "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
             "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
             "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
             "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n");
    html_add(page, "<title>", title, " - corewise</title>\n");
    text_format(page->out, "<style>\n%s</style>\n</head>\n<body>\n", html_style);
    html_add(page, "<h1>", title, "</h1>\n");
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
        html_add(page, "<dt>", detail->label, "</dt>");
        for (size_t i = 0; i < detail->values.count; i++) {
            const char *value = detail->values.items[i];
            const struct bucket *other =
                detail->kind == DETAIL_BUCKET && buckets ? map_get_named(buckets, value) : NULL;
            if (other) {
                html_add(page, "<dd><a href=\"#b", value, "\">");
                html_add(page, "", other->signature, "</a></dd>\n");
            } else if (detail->kind == DETAIL_LINK && detail_is_web_address(value)) {
                html_add(page, "<dd><a rel=\"noreferrer\" href=\"", value, "\">");
                html_add(page, "", value, "</a></dd>\n");
            } else if (detail->kind == DETAIL_CODE) {
                html_add(page, "<dd><code>", value, "</code></dd>\n");
            } else {
                html_add(page, "<dd>", value, "</dd>\n");
            }
        }
    }
    text_add(page->out, details.count ? "</dl>\n" : "");
}

/* NOLINTNEXTLINE(misc-no-recursion): a value's depth is bounded where it is read. */
static void add_value(const struct shown *value, const struct page *page)
{
    html_add(page, value->part_count ? "<details><summary><b>" : "<p><b>", value->name, "</b> = ");
    html_add(page, "", value->text, "");
    html_add(page, " <span class=\"dim\">", value->type ? value->type : "", "</span>");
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
        html_add(page, "<summary>Variables of <b>", stack_short_label(frame, page), "</b> ");
        html_add(page, "<span class=\"dim\">", wording_place(frame, page->arena),
                 "</span></summary>\n");
        for (size_t j = 0; j < frame->local_count; j++)
            add_value(&frame->locals[j].shown, page);
        text_add(page->out, "</details>\n");
    }
}

void html_diagnosis_and_stack(const struct report *report, const struct page *page)
{
    const struct diagnosis lead = wording_lead(report, page->arena);
    html_add(page, "<p class=\"dim\">", wording_headline(report->crash, page->arena), "");
    if (lead.rule)
        html_add(page, " &middot; ", wording_attribution(&lead, page->arena), "");
    text_add(page->out, "</p>\n");
    if (is_present(lead.explanation))
        html_add(page, "<p>", lead.explanation, "</p>\n");
    html_details(details_of_verdict(report, page), NULL, page);

    SCOPED(text_free) struct text stacks = {0};
    const struct page plain = page_into(page, &stacks);
    threads_text(report, &plain);
    if (stacks.length)
        html_add(page, "<pre>", stacks.data, "</pre>\n");
    add_variables(report, page);
    html_details(details_of_crash(report->crash, page), NULL, page);
}

void html_report(const struct report *report, const struct page *page)
{
    const struct bucket_key *bucket = &report->verdict.bucket;
    html_open_document(wording_lead(report, page->arena).title, page);
    html_diagnosis_and_stack(report, page);
    if (report->why)
        html_add(page, "<pre>", report->why, "</pre>\n");
    html_add(page, "<dl><dt>Bucket</dt><dd><code>", bucket->id, "</code> ");
    html_add(page, "", bucket->signature, "</dd>");
    if (wording_quality(bucket->quality))
        html_add(page, "<dd>", wording_quality(bucket->quality), "</dd>");
    text_add(page->out, "</dl>\n");
    html_close_document(page);
}
