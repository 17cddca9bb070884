#include "report/history.h"

#include <inttypes.h>

#include "base/escape.h"
#include "model/json_writer.h"
#include "model/report_json.h"
#include "report/formats.h"

enum { TALLIES_SHOWN = 10, JSON_BROKEN_DEPTH = 3 };

static const char *plural(uint64_t count, const char *ending)
{
    return count == 1 ? "" : ending;
}

static void put_entry(struct json_writer *json, const struct history_entry *entry)
{
    json_put_string(json, "id", entry->id);
    json_put_string(json, "signature", entry->signature);
    json_put_string(json, "quality", entry->quality);
    json_put_text(json, "rule", entry->rule ? entry->rule : "");
    json_put_string(json, "title", entry->title);
    json_put_int(json, "count", (int64_t)entry->count);
    json_put_string(json, "status", entry->status);
    json_put_text(json, "trend", trend_name(entry->trend));
    json_put_string(json, "mark", entry->mark);
    json_put_text(json, "marked_at", entry->marked_at);
    json_put_text(json, "note", entry->note);
    json_put_text(json, "ticket", entry->ticket);
    json_put_string(json, "first_seen", entry->first_seen);
    json_put_string(json, "last_seen", entry->last_seen);
}

static void listing_as_json(const struct history_listing *listing, struct text *out)
{
    struct json_writer json = json_open_document(out, JSON_BROKEN_DEPTH);
    json_open_array(&json, "buckets");
    for (size_t i = 0; i < listing->entry_count; i++) {
        json_open_object(&json, NULL);
        put_entry(&json, &listing->entries[i]);
        json_close_object(&json);
    }
    json_close_array(&json);
    json_put_tallies(&json, "runs", "name", listing->runs);
    json_close_object(&json);
}

static void add_cell(struct text *out, const char *content, size_t width)
{
    size_t start = out->length;
    escape_terminal(out, content);
    text_add_repeated(out, ' ', width - smaller_of(width, out->length - start) + 2);
}

static void add_field(struct text *out, const char *label, const char *content)
{
    if (content)
        escape_line(out, "  %-12s%s", label, content);
}

static void listing_as_text(const struct history_listing *listing, struct text *out)
{
    text_format(out, "%zu bucket%s in %zu run%s\n", listing->entry_count,
                plural(listing->entry_count, "s"), listing->runs.count,
                plural(listing->runs.count, "s"));
    if (listing->entry_count == 0)
        return;
    size_t width = strlen("First seen");
    for (size_t i = 0; i < listing->entry_count; i++) {
        width = larger_of(width, strlen(listing->entries[i].first_seen));
        width = larger_of(width, strlen(listing->entries[i].last_seen));
    }
    text_format(out, "\n%-16s  %-9s  %6s  %-*s  %-*s  Signature\n", "Bucket", "Status", "Count",
                (int)width, "First seen", (int)width, "Last seen");
    for (size_t i = 0; i < listing->entry_count; i++) {
        const struct history_entry *entry = &listing->entries[i];
        add_cell(out, entry->id, 16);
        add_cell(out, entry->status, 9);
        text_format(out, "%6" PRIu64 "  ", entry->count);
        add_cell(out, entry->first_seen, width);
        add_cell(out, entry->last_seen, width);
        escape_line(out, "%s", entry->signature);
        if (entry->trend.kind == TREND_RISING)
            text_format(out, "  %-12sfrom about %" PRIu64 " a run\n", "Rising", entry->trend.usual);
        if (entry->trend.kind == TREND_QUIET)
            text_format(out, "  %-12sfor %zu runs, so probably fixed\n", "Quiet",
                        entry->trend.silent_runs);
        add_field(out, "Note", entry->note);
        add_field(out, "Ticket", entry->ticket);
    }
}

void render_history(const struct history_listing *listing, const struct render_options *options,
                    struct text *out)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    if (options->format == FORMAT_JSON)
        listing_as_json(listing, out);
    else if (options->format == FORMAT_HTML)
        html_history(listing, &(struct page){out, arena, .full = options->full});
    else
        listing_as_text(listing, out);
}

static void entry_as_json(const struct history_entry *entry, struct text *out)
{
    struct json_writer json = json_open_document(out, JSON_BROKEN_DEPTH);
    put_entry(&json, entry);
    if (entry->runs.count) {
        json_put_list(&json, "former_ids", entry->former_ids);
        json_put_tallies(&json, "runs", "name", entry->runs);
        json_put_tallies(&json, "sites", "site", entry->sites);
        json_put_tallies(&json, "paths", "path", entry->paths);
        json_open_array(&json, "cores");
        for (size_t i = 0; i < entry->core_count; i++) {
            json_open_object(&json, NULL);
            json_put_string(&json, "path", entry->cores[i].path);
            json_put_text(&json, "host", entry->cores[i].host);
            json_close_object(&json);
        }
        json_close_array(&json);
    }
    json_close_object(&json);
}

/* Shows some of a long list, starting with the one numbered `first`. */
static void add_tallies(struct text *out, const char *heading, struct tally_list tallies,
                        size_t first)
{
    size_t end = smaller_of(tallies.count, first + TALLIES_SHOWN);
    if (end > first)
        text_format(out, "\n%s", heading);
    if (end - first < tallies.count)
        text_format(out, " (%zu of %zu)", end - first, tallies.count);
    text_add(out, end > first ? "\n" : "");
    for (size_t i = first; i < end; i++)
        escape_line(out, "%8" PRIu64 "  %s", tallies.items[i].count, tallies.items[i].label);
}

static void entry_as_text(const struct history_entry *entry, const struct render_options *options,
                          struct text *out)
{
    escape_line(out, "Bucket %s  %s", entry->id, entry->signature);
    add_field(out, "Status", entry->status);
    add_field(out, "Marked at", entry->marked_at);
    add_field(out, "Note", entry->note);
    add_field(out, "Ticket", entry->ticket);
    text_format(out, "  %-12s%" PRIu64 "\n", "Crashes", entry->count);
    add_field(out, "First seen", entry->first_seen);
    add_field(out, "Last seen", entry->last_seen);
    for (size_t i = 0; i < entry->former_ids.count; i++)
        add_field(out, "Formerly", entry->former_ids.items[i]);

    size_t runs = entry->runs.count;
    add_tallies(out, "Runs", entry->runs, runs - smaller_of(runs, TALLIES_SHOWN));
    add_tallies(out, "Sites", entry->sites, 0);
    add_tallies(out, "Paths", entry->paths, 0);
    if (!entry->sample.crash)
        return;
    escape_format(out, escape_terminal, "\nFrom the last of those runs: %s\n\n",
                  entry->cores[0].path);
    render_report(&entry->sample, options, out);
}

void render_history_entry(const struct history_entry *entry, const struct render_options *options,
                          struct text *out)
{
    if (options->format == FORMAT_JSON)
        entry_as_json(entry, out);
    else
        entry_as_text(entry, options, out);
}

static void rebucketing_as_json(const struct rebucketing *result, struct text *out)
{
    struct json_writer json = json_open_document(out, JSON_BROKEN_DEPTH);
    json_put_bool(&json, "applied", result->applied);
    json_put_int(&json, "crashes", (int64_t)result->crash_count);
    json_put_int(&json, "moved", (int64_t)result->moved_count);
    json_open_array(&json, "moves");
    for (size_t i = 0; i < result->move_count; i++) {
        const struct bucket_move *move = &result->moves[i];
        json_open_object(&json, NULL);
        json_put_string(&json, "from", move->from);
        json_put_string(&json, "from_signature", move->from_signature);
        json_put_string(&json, "to", move->to);
        json_put_string(&json, "to_signature", move->to_signature);
        json_put_int(&json, "count", (int64_t)move->count);
        json_put_bool(&json, "split", move->splits);
        json_put_bool(&json, "merge", move->merges);
        json_put_string(&json, "mark", move->mark);
        json_close_object(&json);
    }
    json_close_array(&json);
    json_close_object(&json);
}

static void add_move(struct text *out, const struct bucket_move *move)
{
    const char *kind = move->splits ? "split" : "rename";
    if (move->merges)
        kind = move->splits ? "split+merge" : "merge";
    text_format(out, "  %-11s %6" PRIu64 " to ", kind, move->count);
    add_cell(out, move->to ? move->to : "", 0);
    escape_terminal(out, move->to_signature ? move->to_signature : "");
    if (move->mark && !string_equal(move->mark, "open"))
        escape_format(out, escape_terminal, "  (%s)", move->mark);
    text_add_char(out, '\n');
}

static void rebucketing_as_text(const struct rebucketing *result, struct text *out)
{
    text_format(out, "%" PRIu64 " of %" PRIu64 " crash%s %s\n", result->moved_count,
                result->crash_count, plural(result->crash_count, "es"),
                result->applied ? "moved" : "would move; nothing was changed");
    for (size_t i = 0; i < result->move_count; i++) {
        const struct bucket_move *move = &result->moves[i];
        if (i == 0 || !string_equal(move->from, move[-1].from))
            escape_format(out, escape_terminal, "\n%s  %s\n", move->from ? move->from : "",
                          move->from_signature ? move->from_signature : "");
        add_move(out, move);
    }
}

void render_rebucketing(const struct rebucketing *result, const struct render_options *options,
                        struct text *out)
{
    if (options->format == FORMAT_JSON)
        rebucketing_as_json(result, out);
    else
        rebucketing_as_text(result, out);
}
