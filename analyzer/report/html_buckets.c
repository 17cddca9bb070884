/* A page that lists buckets: those of one run, or of a whole history. */
#include <inttypes.h>

#include "report/formats.h"
#include "report/html_assets.h"
#include "report/html_chart.h"
#include "report/wording.h"

enum { MOST_LISTED = 10 };

struct bucket_row {
    const char *id, *status, *remark; /* the last two may be NULL */
    uint64_t count;
    enum quality quality;
    const struct sample *sample;
    struct chart chart;
    struct details details;
    const struct map *buckets; /* that the details name */
};

static void add_row(struct bucket_row row, const struct page *whole)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    const struct page *page = &(struct page){whole->out, arena, .full = whole->full};
    const struct report sample = sample_open(row.sample, arena);
    const struct diagnosis lead = wording_lead(&sample, arena);
    const char *rule = row.sample->rule ? row.sample->rule : "none";
    MARKUP(page, "<details id=\"b%s\" data-rule=\"%s\" data-status=\"%s\"", row.id, rule,
           row.status ? row.status : "");
    text_format(page->out, " data-count=\"%" PRIu64 "\">\n<summary>", row.count);
    if (row.status) {
        MARKUP(page, "<span class=\"%s\">%s</span> ", row.status, row.status);
    }
    text_format(page->out, "<span class=\"count\">%" PRIu64 "</span> ", row.count);
    MARKUP(page, "<span><b>%s</b> <small class=\"dim\">%s</small>", row.sample->signature,
           lead.title);
    if (is_present(row.remark))
        MARKUP(page, " <small>%s</small>", row.remark);
    MARKUP(page, "</span> <span class=\"wide\"><code>%s</code> <small class=\"dim\">", rule);
    if (lead.rule)
        text_format(page->out, "%s confidence, ", confidence_name(lead.confidence));
    text_format(page->out, "%s key</small></span> ", quality_name(row.quality));
    MARKUP(page, "<code class=\"wide\">%s</code>", row.id);
    if (row.status) {
        text_add(page->out, "<span class=\"wide\">");
        html_chart(&row.chart, page);
        text_add(page->out, "</span>");
    }
    text_add(page->out, "</summary>\n<div>\n");
    html_diagnosis_and_stack(&sample, page);
    html_details(row.details, row.buckets, page);
    row.chart.caption = "Crashes in each run";
    html_chart(&row.chart, page);
    text_add(page->out, "</div>\n</details>\n");
}

/* `statuses` ends with NULL, and is NULL without a history. */
static void open_rows(const char *const *statuses, const struct page *page)
{
    struct text *out = page->out;
    const bool tracked = statuses != NULL;
    text_add(out, tracked ? "<main class=\"tracked\">\n" : "<main>\n");
    text_add(out, "<div id=\"tools\" hidden><input id=\"filter\" type=\"search\" "
                  "aria-label=\"Filter\" placeholder=\"Filter by function, file, rule or core\">");
    if (tracked) {
        text_add(out, "<select id=\"status\" aria-label=\"Status\">"
                      "<option value=\"\">any status</option>");
        for (; *statuses; statuses++)
            MARKUP(page, "<option>%s</option>", *statuses);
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
    text_add(out, "<div id=\"buckets\">\n");
}

static void close_rows(const struct page *page)
{
    text_format(page->out, "</div>\n</main>\n<script>\n%s</script>\n", html_script);
}

static void add_buckets(const struct batch *batch, const struct page *page)
{
    static const char *const statuses[] = {"new", "regressed", "known", "ignored", NULL};
    const bool with_hosts = batch_has_several_hosts(batch);
    struct map by_id = {0};
    for (size_t i = 0; i < batch->bucket_count; i++)
        map_put_named(&by_id, batch->buckets[i].id, &batch->buckets[i], page->arena);
    open_rows(batch->buckets[0].status == BUCKET_UNTRACKED ? NULL : statuses, page);
    for (size_t i = 0; i < batch->bucket_count; i++) {
        const struct bucket *bucket = &batch->buckets[i];
        SCOPED(arena_close) struct arena *arena = arena_open();
        const struct page own = {page->out, arena, .full = page->full};
        add_row((struct bucket_row){bucket->id,
                                    bucket_status_name(bucket->status),
                                    string_list_join(wording_changes(bucket, arena), "; ", arena),
                                    bucket->core_count,
                                    bucket->quality,
                                    &bucket->sample,
                                    {.runs = batch->runs, .counts = bucket->counts},
                                    details_of_bucket(bucket, with_hosts, MOST_LISTED, &own),
                                    &by_id},
                page);
    }
    close_rows(page);
}

void html_batch(const struct batch *batch, const struct page *page)
{
    html_open_document(wording_summary(batch, page->arena), page);
    if (batch->run)
        MARKUP(page, "<p class=\"dim\">Run %s</p>\n", batch->run);
    if (batch->bucket_count)
        add_buckets(batch, page);
    text_add(page->out, batch->error_count ? "<h2>Could not be read</h2>\n<ul>\n" : "");
    for (size_t i = 0; i < batch->error_count; i++) {
        MARKUP(page, "<li><code>%s</code> %s</li>\n", error_code(batch->errors[i].kind),
               batch->errors[i].message);
    }
    text_add(page->out, batch->error_count ? "</ul>\n" : "");
    html_details(details_of_batch(batch, page), NULL, page);
    html_close_document(page);
}

static const char *const standings[] = {"new",   "regressed", "rising",  "known",
                                        "quiet", "fixed",     "ignored", NULL};

static const char *standing_of(const struct history_entry *entry)
{
    return entry->trend.kind && string_equal(entry->status, "known") ? trend_name(entry->trend)
                                                                     : entry->status;
}

static void add_overview(const struct history_listing *listing, struct string_list runs,
                         const struct page *page)
{
    text_add(page->out, "<p id=\"totals\">");
    for (const char *const *standing = standings; *standing; standing++) {
        size_t count = 0;
        for (size_t i = 0; i < listing->entry_count; i++)
            count += string_equal(standing_of(&listing->entries[i]), *standing);
        text_format(page->out, "<span class=\"%s\">%zu %s</span> ", count ? *standing : "dim",
                    count, *standing);
    }
    text_add(page->out, "</p>\n");
    uint64_t *seen = ARENA_ARRAY(page->arena, uint64_t, runs.count),
             *news = ARENA_ARRAY(page->arena, uint64_t, runs.count);
    for (size_t i = 0; i < listing->entry_count; i++) {
        bool was_seen = false;
        for (size_t run = 0; run < runs.count; run++) {
            const bool is_seen = listing->entries[i].counts[run] > 0;
            seen[run] += is_seen;
            news[run] += is_seen && !was_seen;
            was_seen |= is_seen;
        }
    }
    html_chart(&(struct chart){"Buckets in each run (red: first seen in it)", runs, seen, news},
               page);
}

static void add_entry(const struct history_entry *entry, struct string_list runs,
                      const struct page *page)
{
    struct string_list remarks = {0};
    if (string_equal(standing_of(entry), "quiet"))
        string_list_format(&remarks, page->arena, "probably fixed: not seen in %zu runs",
                           entry->trend.silent_runs);
    if (entry->note)
        string_list_add(&remarks, entry->note, page->arena);
    if (entry->ticket)
        string_list_add(&remarks, entry->ticket, page->arena);
    add_row((struct bucket_row){entry->id,
                                standing_of(entry),
                                string_list_join(remarks, "; ", page->arena),
                                entry->count,
                                quality_named(entry->quality),
                                &entry->latest,
                                {.runs = runs, .counts = entry->counts},
                                details_of_entry(entry, page),
                                NULL},
            page);
}

void html_history(const struct history_listing *listing, const struct page *page)
{
    struct arena *arena = page->arena;
    struct string_list runs = {0};
    for (size_t i = 0; i < listing->runs.count; i++)
        string_list_add(&runs, listing->runs.items[i].label, arena);
    html_open_document(arena_format(arena, "%s in %s",
                                    wording_count(listing->entry_count, "bucket", "buckets", arena),
                                    wording_count(runs.count, "run", "runs", arena)),
                       page);
    add_overview(listing, runs, page);
    open_rows(standings, page);
    for (const char *const *standing = standings; *standing; standing++)
        for (size_t i = 0; i < listing->entry_count; i++)
            if (string_equal(standing_of(&listing->entries[i]), *standing))
                add_entry(&listing->entries[i], runs, page);
    close_rows(page);
    html_close_document(page);
}
