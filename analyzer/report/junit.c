/* JUnit XML, as Jenkins and GitLab read it: one test case a bucket, and one an unread input. */
#include "base/escape.h"
#include "report/detail.h"
#include "report/formats.h"
#include "report/wording.h"

enum { MOST_LISTED = 20 };

/* A bucket fails if it trips the gate, and shows as skipped if not. */
static bool fails(const struct bucket *bucket, enum gate gate)
{
    if (gate == GATE_NONE)
        gate = bucket->status == BUCKET_UNTRACKED ? GATE_ANY : GATE_NEW;
    return bucket_trips(bucket, gate);
}

static void open_case(const struct page *page, const char *group, const char *name)
{
    MARKUP(page, "    <testcase classname=\"%s\" name=\"%s\" time=\"0\">\n", group, name);
}

static void add_bucket(const struct bucket *bucket, bool failed, bool with_hosts,
                       const struct page *whole)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    const struct page *page = &(struct page){whole->out, arena, whole->colour, whole->full};
    const struct report sample = sample_open(&bucket->sample, arena);
    SCOPED(text_free) struct text body = {0};
    const struct page plain = page_into(page, &body);
    text_report(&sample, &plain);
    details_text(details_of_bucket(bucket, with_hosts, MOST_LISTED, page), 0, &plain);

    const char *status = bucket_status_name(bucket->status);
    const char *message =
        arena_format(arena, "%s%s%s: %s", status ? status : "", status ? ", " : "",
                     wording_count(bucket->core_count, "crash", "crashes", arena),
                     wording_lead(&sample, arena).title);
    /* The name stays the same from night to night, so that the CI can follow the case. */
    open_case(page, "corewise.buckets",
              arena_format(arena, "%s [%s]", bucket->signature, bucket->id));
    if (failed)
        MARKUP(page, "      <failure message=\"%s\" type=\"%s\">%s</failure>\n", message,
               bucket->rule ? bucket->rule : "crash", text_string(&body));
    else
        MARKUP(page, "      <skipped message=\"%s\"/>\n      <system-out>%s</system-out>\n",
               message, text_string(&body));
    text_add(page->out, "    </testcase>\n");
}

static void add_error(const struct input_error *error, const struct page *page)
{
    open_case(page, "corewise.inputs", error->path);
    MARKUP(page, "      <error message=\"%s\" type=\"%s\"/>\n    </testcase>\n", error->message,
           error_code(error->kind));
}

void junit_batch(const struct batch *batch, const struct page *page)
{
    size_t failures = 0;
    for (size_t i = 0; i < batch->bucket_count; i++)
        failures += fails(&batch->buckets[i], batch->gate);
    size_t cases = batch->bucket_count + batch->error_count;
    const char *counts =
        arena_format(page->arena, "name=\"corewise\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"",
                     cases ? cases : 1, failures, batch->error_count);
    text_format(page->out,
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n"
                "  <testsuite %s skipped=\"%zu\" time=\"0\">\n",
                counts, counts, batch->bucket_count - failures);

    bool with_hosts = batch_has_several_hosts(batch);
    for (size_t i = 0; i < batch->bucket_count; i++)
        add_bucket(&batch->buckets[i], fails(&batch->buckets[i], batch->gate), with_hosts, page);
    for (size_t i = 0; i < batch->error_count; i++)
        add_error(&batch->errors[i], page);
    /* Jenkins fails a build whose report has no test case. */
    if (cases == 0) {
        open_case(page, "corewise.buckets", "no crashes");
        text_add(page->out, "    </testcase>\n");
    }
    text_add(page->out, "  </testsuite>\n</testsuites>\n");
}
