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
#include "text/unwrap.h"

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

static void check_part(const struct knowledge *knowledge, const struct trace_part *part,
                       bool is_alone, bool drafts)
{
    struct rules *rules = knowledge->rules;
    SCOPED(arena_close) struct arena *arena = arena_open();
    struct report report = {.crash = crash_new(arena)};
    report.crash->path = "fuzz";
    if (!trace_read(part, NULL, knowledge, report.crash, &(struct trace_placements){0})) {
        if (!is_alone)
            abort();
        return;
    }
    analyzer_judge(rules, &report);
    SCOPED(text_free) struct text out = {0};
    report_to_json(&report, JSON_ONE_LINE, &out);

    text_truncate(&out, 0);
    struct map drafted = {0};
    draft_rule(rules, &report, &drafted, arena, &out);
    /* Loading the shipped rules again costs far more than all the rest. */
    if (out.length && drafts)
        check_draft(text_string(&out));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct knowledge knowledge;
    struct error err;
    if (!knowledge.rules)
        knowledge =
            rules_knowledge(rules_open(&(struct rule_options){.no_user_rules = true}, &err));

    SCOPED(arena_close) struct arena *arena = arena_open();
    char *text = decode_text((struct bytes){data, size}, DECODE_AS_SHOWN, arena);
    unwrap_text(text);
    struct trace_parts parts = trace_split(text, &knowledge, arena);
    for (size_t i = 0; i < parts.count; i++) {
        if (!string_starts_with(text, parts.items[i].text))
            abort();
        text += strlen(parts.items[i].text);
        check_part(&knowledge, &parts.items[i], parts.count == 1, i == 0 && size % 8 == 0);
    }
    if (*text)
        abort();
    return 0;
}
