/* Saved reports: read, judged, and rendered in every format. What we write, we must read back. */
#include <assert.h>

#include "model/report_json.h"
#include "pipeline/analyzer.h"
#include "pipeline/saved.h"
#include "report/render.h"

static void check_report(void *data, struct report *report)
{
    (void)data;
    assert(report->crash->path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct rules *rules;
    struct error err;
    if (!rules)
        rules = rules_open(&(struct rule_options){.no_user_rules = true}, &err);

    SCOPED(arena_close) struct arena *arena = arena_open();
    SCOPED(arena_close) struct arena *scratch = arena_open();
    saved_read_text(arena_substring(arena, (const char *)data, size), "fuzz",
                    &(struct saved_visitor){check_report, NULL, scratch}, &err);

    struct report report;
    if (!report_from_json(&(struct bytes){data, size}, "fuzz", arena, &report, &err))
        return 0;
    analyzer_judge(rules, &report);

    SCOPED(text_free) struct text out = {0};
    for (enum report_format format = FORMAT_TEXT; format < FORMAT_JUNIT; format++)
        render_report(&report, &(struct render_options){format, true, size % 2}, &out);

    text_truncate(&out, 0);
    report_to_json(&report, JSON_ONE_LINE, &out);
    struct report again;
    bool readable = report_from_json(&(struct bytes){(const uint8_t *)out.data, out.length}, "fuzz",
                                     arena, &again, &err);
    assert(readable);
    analyzer_judge(rules, &again);
    assert(string_equal(again.verdict.bucket.id, report.verdict.bucket.id));
    assert(again.verdict.diagnosis_count == report.verdict.diagnosis_count);
    return 0;
}
