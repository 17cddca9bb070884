/* Any bytes as a core, a minidump or an archive, through the whole analyzer. */
#include <stdlib.h>

#include "archive/kind.h"
#include "pipeline/analyzer.h"
#include "support/synthetic_core.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void ignore_report(void *data, struct report *report)
{
    (void)data;
    (void)report;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* No path that the core names may lead to a real file. */
    static const struct analysis_options options = {
        .search.sysroot = "/nonexistent", .full = true, .show_data = true};
    static struct rules *rules;
    struct bytes input = {data, size};
    const enum file_kind kind = kind_of_head(input);
    if (kind == KIND_TEXT || kind == KIND_OTHER || kind == KIND_PACKED)
        return -1;
    SCOPED(opened_core_close) struct opened_core opened;
    opened_core_create(&opened, input);
    if (!rules)
        rules = rules_open(&(struct rule_options){.no_user_rules = true}, &opened.error);
    if (!rules)
        abort();
    SCOPED(analyzer_close) struct analyzer *analyzer = analyzer_open(&options, rules);
    analyzer_read(analyzer, opened.path, ignore_report, NULL, &opened.error);
    return 0;
}
