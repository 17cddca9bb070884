/* A text backtrace, through to its verdict. The rule that is drafted from it must pass its example.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/decode.h"
#include "base/file.h"
#include "bucket/signature.h"
#include "model/report_json.h"
#include "pipeline/analyzer.h"
#include "rules/draft.h"
#include "rules/example.h"
#include "text/trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_draft(const char *draft)
{
    const struct rule_options options = {.no_user_rules = true, .text = draft};
    struct error err;
    SCOPED(rules_close) struct rules *rules = rules_open(&options, &err);
    SCOPED(text_free) struct text failures = {0};
    if (!rules || examples_run(rules, true, signature_assign, &failures).failures) {
        fprintf(stderr, "%s\n%s\n", draft, rules ? text_string(&failures) : err.message);
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct rules *rules;
    struct error err;
    if (!rules)
        rules = rules_open(&(struct rule_options){.no_user_rules = true}, &err);

    SCOPED(arena_close) struct arena *arena = arena_open();
    struct report report = {.crash = crash_new(arena)};
    report.crash->path = "fuzz";
    if (!trace_read(decode_text((struct bytes){data, size}, DECODE_AS_SHOWN, arena), NULL,
                    report.crash))
        return 0;
    analyzer_judge(rules, &report);
    SCOPED(text_free) struct text out = {0};
    report_to_json(&report, JSON_ONE_LINE, &out);

    text_truncate(&out, 0);
    struct map drafted = {0};
    draft_rule(rules, &report, &drafted, arena, &out);
    /* Loading the shipped rules again costs far more than all the rest. */
    if (out.length && size % 8 == 0)
        check_draft(text_string(&out));
    return 0;
}
