/* The text report on a batch: a ranked table, one entry a bucket. */
#include "report/formats.h"
#include "report/wording.h"

enum { MOST_SITES = 4, MOST_PATHS = 3, MOST_ERRORS = 50 };

static void add_cores(const struct bucket *bucket, bool with_hosts, size_t column,
                      const struct page *page)
{
    for (size_t i = 0; i < bucket->core_count && (page->full || i == 0); i++) {
        const char *name = wording_member(&bucket->cores[i], with_hosts, page->arena);
        if (!page->full && bucket->core_count > 1)
            name = arena_format(page->arena, "%s, and %zu more", name, bucket->core_count - 1);
        page_pad(page, column, 0);
        page_add(page, STYLE_BOLD, i ? "" : "Cores");
        page_pad(page, column + sizeof "Evidence ", 1);
        page_line(page, STYLE_PLAIN, name);
    }
}

static void add_details(const struct bucket *bucket, bool with_hosts, size_t column,
                        const struct page *page)
{
    struct arena *arena = page->arena;
    const char *cause = bucket->rule ? arena_format(arena, "%s (%s)", bucket->title, bucket->rule)
                                     : "no rule matched";
    page_field(page, column, "Cause", cause);
    if (bucket->site_count)
        page_field(page, column, "Sites",
                   wording_tallies(bucket->sites, bucket->site_count,
                                   page->full ? SIZE_MAX : MOST_SITES, arena));
    if (bucket->path_count)
        page_field(page, column, "Callers",
                   wording_tallies(bucket->paths, bucket->path_count,
                                   page->full ? SIZE_MAX : MOST_PATHS, arena));
    add_cores(bucket, with_hosts, column, page);
    if (wording_quality(bucket->quality))
        page_field(page, column, "Quality", wording_quality(bucket->quality));
    if (bucket->status > BUCKET_NEW && bucket->first_seen)
        page_field(page, column, "Since", bucket->first_seen);
    if (is_present(bucket->note))
        page_field(page, column, "Note", bucket->note);
    if (is_present(bucket->ticket))
        page_field(page, column, "Ticket", bucket->ticket);
    if (page->full && bucket->similar.count)
        page_field(page, column, "Similar", string_list_join(bucket->similar, ", ", arena));
}

void text_batch(const struct batch *batch, const struct page *page)
{
    struct arena *arena = page->arena;
    bool tracked = batch->run != NULL;
    bool with_hosts = batch_has_several_hosts(batch);
    page_line(page, STYLE_BOLD, wording_summary(batch, arena));
    if (batch->bucket_count) {
        text_add_char(page->out, '\n');
        page_line(page, STYLE_DIM,
                  arena_format(arena, "%s%5s  %-16s  Signature", tracked ? "Status    " : "",
                               "Count", "Bucket"));
    }
    for (size_t i = 0; i < batch->bucket_count; i++) {
        const struct bucket *bucket = &batch->buckets[i];
        const char *status = bucket_status_name(bucket->status);
        if (tracked)
            page_add(page, bucket->status <= BUCKET_REGRESSED ? STYLE_ALARM : STYLE_PLAIN,
                     arena_format(arena, "%-10s", status ? status : ""));
        page_add(page, STYLE_PLAIN,
                 arena_format(arena, "%5zu  %s  ", bucket->core_count, bucket->id));
        page_line(page, STYLE_BOLD, bucket->signature);
        add_details(bucket, with_hosts, tracked ? 17 : 7, page);
    }

    size_t shown =
        page->full ? batch->error_count : (size_t)smaller_of(batch->error_count, MOST_ERRORS);
    if (shown) {
        text_add_char(page->out, '\n');
        page_line(page, STYLE_BOLD, "Could not be read");
    }
    for (size_t i = 0; i < shown; i++) {
        page_add(page, STYLE_CAUTION,
                 arena_format(arena, "  %-12s ", error_code(batch->errors[i].kind)));
        page_line(page, STYLE_PLAIN, batch->errors[i].message);
    }
    if (shown < batch->error_count)
        page_line(
            page, STYLE_DIM,
            arena_format(arena, "  and %zu more, which --full shows", batch->error_count - shown));
}
