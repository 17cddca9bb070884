/* A batch, and a failure, as JSON. docs/json.md describes the keys. */
#include "model/json_writer.h"
#include "model/report_json.h"
#include "report/formats.h"
#include "report/render.h"
#include "report/wording.h"

enum { BROKEN_DEPTH = 4 };

void json_put_tallies(struct json_writer *json, const char *key, const char *label_key,
                      struct tally_list tallies)
{
    json_open_array(json, key);
    for (size_t i = 0; i < tallies.count; i++) {
        json_open_object(json, NULL);
        json_put_string(json, label_key, tallies.items[i].label);
        json_put_int(json, "count", (int64_t)tallies.items[i].count);
        json_close_object(json);
    }
    json_close_array(json);
}

static void put_bucket(struct json_writer *json, const struct bucket *bucket, enum gate gate,
                       struct arena *arena)
{
    json_open_object(json, NULL);
    json_put_string(json, "id", bucket->id);
    json_put_string(json, "signature", bucket->signature);
    json_put_string(json, "quality", quality_name(bucket->quality));
    json_put_text(json, "rule", bucket->rule ? bucket->rule : "");
    json_put_text(json, "title", bucket->title ? bucket->title : "");
    json_put_int(json, "count", (int64_t)bucket->core_count);
    json_put_text(json, "status", bucket_status_name(bucket->status));
    if (bucket->status != BUCKET_UNTRACKED)
        json_put_bool(json, "marked", bucket->is_marked);
    if (gate != GATE_NONE)
        json_put_bool(json, "trips_gate", bucket_trips(bucket, gate));
    json_put_text(json, "cure", wording_cure(bucket));
    json_put_text(json, "first_seen", bucket->first_seen);
    json_put_text(json, "last_seen", bucket->last_seen);
    json_put_text(json, "note", bucket->note);
    json_put_text(json, "ticket", bucket->ticket);
    json_put_tallies(json, "sites", "site", bucket->sites);
    json_put_tallies(json, "paths", "path", bucket->paths);
    json_put_tallies(json, "programs", "program", bucket->programs);
    if (bucket->command_lines.count)
        json_put_tallies(json, "command_lines", "command_line", bucket->command_lines);
    if (bucket->new_sites.count)
        json_put_list(json, "new_sites", bucket->new_sites);
    if (bucket->new_callers.count)
        json_put_list(json, "new_callers", bucket->new_callers);
    json_put_text(json, "trend", trend_name(bucket->trend));
    json_put_text(json, "renamed_from",
                  bucket->renamed_from ? bucket_id_of(bucket->renamed_from, arena) : NULL);
    json_put_list(json, "similar", bucket->similar);
    json_open_array(json, "cores");
    for (size_t i = 0; i < bucket->core_count; i++) {
        json_open_object(json, NULL);
        json_put_string(json, "path", bucket->cores[i].path);
        json_put_text(json, "host", bucket->cores[i].host);
        json_put_text(json, "recorded_in", bucket->cores[i].recorded_in);
        json_close_object(json);
    }
    json_close_array(json);
    json_close_object(json);
}

static void put_quiet(struct json_writer *json, const struct batch *batch)
{
    json_open_array(json, "quiet");
    for (size_t i = 0; i < batch->quiet_count; i++) {
        json_open_object(json, NULL);
        json_put_string(json, "id", batch->quiet[i].id);
        json_put_string(json, "signature", batch->quiet[i].signature);
        json_put_string(json, "last_seen", batch->quiet[i].last_seen);
        json_close_object(json);
    }
    json_close_array(json);
}

static void put_errors(struct json_writer *json, const struct input_error *errors, size_t count,
                       const char *host)
{
    json_open_array(json, "errors");
    for (size_t i = 0; i < count; i++) {
        json_open_object(json, NULL);
        json_put_string(json, "path", errors[i].path);
        json_put_text(json, "host", host);
        json_put_string(json, "code", error_code(errors[i].kind));
        json_put_string(json, "message", errors[i].message);
        json_close_object(json);
    }
    json_close_array(json);
}

void json_batch(const struct batch *batch, const struct page *page)
{
    struct json_writer json = json_open_document(page->out, BROKEN_DEPTH);
    json_open_object(&json, "tool");
    json_put_text(&json, "version", PACKAGE_VERSION);
    json_put_text(&json, "rules_digest", batch->rules_digest);
    json_put_int(&json, "bucket_algorithm", batch->bucket_algorithm);
    json_close_object(&json);
    json_put_text(&json, "run", batch->run);
    json_put_int(&json, "crashes", (int64_t)batch->crash_count);
    json_put_int(&json, "skipped", (int64_t)batch->skipped.count);
    json_open_array(&json, "buckets");
    for (size_t i = 0; i < batch->bucket_count; i++)
        put_bucket(&json, &batch->buckets[i], batch->gate, page->arena);
    json_close_array(&json);
    if (batch->run)
        put_quiet(&json, batch);
    put_errors(&json, batch->errors, batch->error_count, NULL);
    json_open_array(&json, "warnings");
    for (size_t i = 0; i < batch->warning_count; i++) {
        json_open_object(&json, NULL);
        json_put_string(&json, "code", batch->warnings[i].warning.code);
        json_put_string(&json, "message", batch->warnings[i].warning.message);
        json_put_int(&json, "count", (int64_t)batch->warnings[i].count);
        json_close_object(&json);
    }
    json_close_array(&json);
    json_put_list(&json, "skipped_files", batch->skipped);
    json_close_object(&json);
}

void render_failure(const struct input_error *error, const char *host, bool on_one_line,
                    struct text *out)
{
    struct json_writer json = json_open_document(out, on_one_line ? 0 : BROKEN_DEPTH);
    put_errors(&json, error, 1, host);
    json_close_object(&json);
}
