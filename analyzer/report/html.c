/* One HTML page that needs nothing from outside, for a crash or a batch. */
#include <inttypes.h>

#include "base/escape.h"
#include "report/detail.h"
#include "report/formats.h"
#include "report/html_assets.h"
#include "report/stack_text.h"
#include "report/wording.h"

enum { MOST_LISTED = 10 };

struct plot_size {
    unsigned width, height;
    bool labelled;
};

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

static const char *signature_of(const struct batch *batch, const char *id)
{
    for (size_t i = 0; i < batch->bucket_count; i++)
        if (string_equal(batch->buckets[i].id, id))
            return batch->buckets[i].signature;
    return id;
}

/* `batch` is needed only for details that name other buckets. */
static void add_details(struct details details, const struct batch *batch, const struct page *page)
{
    text_add(page->out, details.count ? "<dl>\n" : "");
    for (size_t d = 0; d < details.count; d++) {
        const struct detail *detail = &details.items[d];
        html_add(page, "<dt>", detail->label, "</dt>");
        for (size_t i = 0; i < detail->values.count; i++) {
            const char *value = detail->values.items[i];
            if (detail->kind == DETAIL_BUCKET && batch) {
                html_add(page, "<dd><a href=\"#b", value, "\">");
                html_add(page, "", signature_of(batch, value), "</a></dd>\n");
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

static void add_diagnosis_and_stack(const struct report *report, const struct page *page)
{
    const struct diagnosis lead = wording_lead(report, page->arena);
    html_add(page, "<p class=\"dim\">", wording_headline(report->crash, page->arena), "");
    if (lead.rule)
        html_add(page, " &middot; ", wording_attribution(&lead, page->arena), "");
    text_add(page->out, "</p>\n");
    if (is_present(lead.explanation))
        html_add(page, "<p>", lead.explanation, "</p>\n");
    add_details(details_of_verdict(report, page), NULL, page);

    SCOPED(text_free) struct text stacks = {0};
    const struct page plain = page_into(page, &stacks);
    threads_text(report, &plain);
    if (stacks.length)
        html_add(page, "<pre>", stacks.data, "</pre>\n");
    add_variables(report, page);
    add_details(details_of_crash(report->crash, page), NULL, page);
}

void html_report(const struct report *report, const struct page *page)
{
    const struct bucket_key *bucket = &report->verdict.bucket;
    html_open_document(wording_lead(report, page->arena).title, page);
    add_diagnosis_and_stack(report, page);
    if (report->why)
        html_add(page, "<pre>", report->why, "</pre>\n");
    html_add(page, "<dl><dt>Bucket</dt><dd><code>", bucket->id, "</code> ");
    html_add(page, "", bucket->signature, "</dd>");
    if (wording_quality(bucket->quality))
        html_add(page, "<dd>", wording_quality(bucket->quality), "</dd>");
    text_add(page->out, "</dl>\n");
    html_close_document(page);
}

static void add_axis_labels(const struct batch *batch, uint64_t peak, struct plot_size size,
                            const struct page *page)
{
    text_format(page->out, "<text x=\"0\" y=\"-5\">Crashes in each run, at most %" PRIu64 "</text>",
                peak);
    text_format(page->out, "<text x=\"0\" y=\"%u\">", size.height + 14);
    html_add(page, "", batch->runs.count > 1 ? batch->runs.items[0] : "", "</text>");
    text_format(page->out, "<text x=\"%u\" y=\"%u\" text-anchor=\"end\">", size.width,
                size.height + 14);
    html_add(page, "", batch->runs.items[batch->runs.count - 1], "</text>");
}

/* A bar for each run, the latest on the right. */
static void add_plot(const struct bucket *bucket, const struct batch *batch, struct plot_size size,
                     const struct page *page)
{
    size_t runs = bucket->counts ? batch->runs.count : 0;
    if (!runs)
        return;
    uint64_t peak = 1;
    for (size_t i = 0; i < runs; i++)
        peak = larger_of(peak, bucket->counts[i]);
    int margin = size.labelled ? 18 : 0;
    unsigned height = size.height + 2 * (unsigned)margin;
    text_format(page->out,
                "<svg role=\"img\" aria-label=\"Crashes in each run\" width=\"%u\" height=\"%u\" "
                "viewBox=\"0 %d %u %u\"><line x2=\"%u\" y1=\"%u\" y2=\"%u\"/>",
                size.width, height, -margin, size.width, height, size.width, size.height,
                size.height);
    double step = (double)size.width / (double)runs;
    double thickness = step * 0.8 < size.width / 10.0 ? step * 0.8 : size.width / 10.0;
    for (size_t i = 0; i < runs; i++) {
        if (!bucket->counts[i])
            continue;
        uint64_t bar = larger_of(2, bucket->counts[i] * size.height / peak);
        text_format(page->out,
                    "<rect x=\"%.1f\" y=\"%" PRIu64 "\" width=\"%.1f\" height=\"%" PRIu64 "\">",
                    step * (double)i + (step - thickness) / 2, size.height - bar, thickness, bar);
        if (size.labelled)
            html_add(
                page, "<title>",
                arena_format(page->arena, "%s: %" PRIu64, batch->runs.items[i], bucket->counts[i]),
                "</title>");
        text_add(page->out, "</rect>");
    }
    if (size.labelled)
        add_axis_labels(batch, peak, size, page);
    text_add(page->out, "</svg>");
}

static void add_bucket(const struct bucket *bucket, const struct batch *batch, bool with_hosts,
                       const struct page *page)
{
    const char *status = bucket_status_name(bucket->status);
    const char *rule = bucket->rule ? bucket->rule : "none";
    html_add(page, "<details id=\"b", bucket->id, "\"");
    html_add(page, " data-rule=\"", rule, "\"");
    text_format(page->out, " data-status=\"%s\" data-count=\"%zu\">\n<summary>",
                status ? status : "", bucket->core_count);
    if (status)
        text_format(page->out, "<span class=\"%s\">%s</span> ", status, status);
    text_format(page->out, "<span class=\"count\">%zu</span> ", bucket->core_count);
    html_add(page, "<span><b>", bucket->signature, "</b> ");
    html_add(page, "<small class=\"dim\">", wording_lead(&bucket->sample, page->arena).title,
             "</small></span> ");
    html_add(page, "<code class=\"wide\">", rule, "</code> ");
    html_add(page, "<code class=\"wide\">", bucket->id, "</code>");
    if (status) {
        text_add(page->out, "<span class=\"wide\">");
        add_plot(bucket, batch, (struct plot_size){110, 24, false}, page);
        text_add(page->out, "</span>");
    }
    text_add(page->out, "</summary>\n<div>\n");
    add_diagnosis_and_stack(&bucket->sample, page);
    add_details(details_of_bucket(bucket, with_hosts, MOST_LISTED, page), batch, page);
    add_plot(bucket, batch, (struct plot_size){560, 80, true}, page);
    text_add(page->out, "</div>\n</details>\n");
}

static void add_controls(bool tracked, const struct page *page)
{
    struct text *out = page->out;
    text_add(out, "<div id=\"tools\" hidden><input id=\"filter\" type=\"search\" "
                  "aria-label=\"Filter\" placeholder=\"Filter by function, file, rule or core\">");
    if (tracked) {
        text_add(out, "<select id=\"status\" aria-label=\"Status\">"
                      "<option value=\"\">any status</option>");
        for (enum bucket_status status = BUCKET_NEW; status <= BUCKET_IGNORED; status++)
            html_add(page, "<option>", bucket_status_name(status), "</option>");
        text_add(out, "</select>");
    }
    text_add(out, "<span id=\"shown\" class=\"dim\" aria-live=\"polite\"></span></div>\n");
    text_format(out,
                "<div id=\"head\">%s<button class=\"count\" data-key=\"count\">Count</button>"
                "<button data-key=\"signature\">Signature</button>"
                "<button class=\"wide\" data-key=\"rule\">Rule</button>"
                "<button class=\"wide\" data-key=\"id\">Bucket</button>%s</div>\n",
                tracked ? "<button data-key=\"status\">Status</button>" : "",
                tracked ? "<span class=\"wide\">By run</span>" : "");
}

static void add_buckets(const struct batch *batch, const struct page *page)
{
    bool tracked = batch->buckets[0].status != BUCKET_UNTRACKED;
    bool with_hosts = batch_has_several_hosts(batch);
    text_add(page->out, tracked ? "<main class=\"tracked\">\n" : "<main>\n");
    add_controls(tracked, page);
    text_add(page->out, "<div id=\"buckets\">\n");
    for (size_t i = 0; i < batch->bucket_count; i++)
        add_bucket(&batch->buckets[i], batch, with_hosts, page);
    text_format(page->out, "</div>\n</main>\n<script>\n%s</script>\n", html_script);
}

void html_batch(const struct batch *batch, const struct page *page)
{
    html_open_document(wording_summary(batch, page->arena), page);
    if (batch->run)
        html_add(page, "<p class=\"dim\">Run ", batch->run, "</p>\n");
    if (batch->bucket_count)
        add_buckets(batch, page);
    text_add(page->out, batch->error_count ? "<h2>Could not be read</h2>\n<ul>\n" : "");
    for (size_t i = 0; i < batch->error_count; i++) {
        html_add(page, "<li><code>", error_code(batch->errors[i].kind), "</code> ");
        html_add(page, "", batch->errors[i].message, "</li>\n");
    }
    text_add(page->out, batch->error_count ? "</ul>\n" : "");
    add_details(details_of_batch(batch, page), batch, page);
    html_close_document(page);
}
