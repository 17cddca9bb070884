#include "rules/digest.h"

#include <inttypes.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t digest_of(const char *name, struct span text)
{
    return XXH64(name, strlen(name), XXH3_64bits(text.start, text.length));
}

const char *digest_rules(const struct rules *rules)
{
    uint64_t sum = rules->sets_hash;
    for (size_t i = 0; i < rules->count; i++) {
        const struct rule *rule = rules->all[i];
        if (!rule->disabled)
            sum += digest_of(rule->file->shipped ? "shipped" : "user", rule->source);
    }
    return arena_format(rules->arena, "%016" PRIx64, sum);
}
