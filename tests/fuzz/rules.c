/* A rule file: loads it, lists it and runs its examples, which drives the matcher and templates. */
#include "bucket/signature.h"
#include "rules/example.h"
#include "rules/listing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    const struct rule_options options = {.no_user_rules = true,
                                         .text = arena_substring(arena, (const char *)data, size)};
    struct error err;
    SCOPED(rules_close) struct rules *rules = rules_open(&options, &err);
    if (!rules)
        return 0;
    SCOPED(text_free) struct text out = {0};
    examples_run(rules, true, signature_assign, &out);
    listing_of_rules(rules, LISTING_JSON, &out);
    rules_relevant_log(rules, options.text, arena);
    return 0;
}
