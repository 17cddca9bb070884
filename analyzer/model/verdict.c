#include "model/verdict.h"

#include <inttypes.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

const char *bucket_id_of(const char *signature, struct arena *arena)
{
    return arena_format(arena, "%016" PRIx64, (uint64_t)XXH64(signature, strlen(signature), 1));
}

const struct diagnosis *verdict_cause(const struct verdict *verdict)
{
    return verdict->diagnosis_count && !verdict->diagnoses[0].note ? verdict->diagnoses : NULL;
}

const struct frame *report_culprit(const struct report *report)
{
    const struct thread *thread = crash_thread(report->crash);
    const struct culprit *culprit = &report->verdict.culprit;
    if (!thread || !culprit->found || culprit->frame >= thread->frame_count)
        return NULL;
    return &thread->frames[culprit->frame];
}

const char *confidence_name(enum confidence confidence)
{
    static const char *const names[] = {
        [CONFIDENCE_LOW] = "low",
        [CONFIDENCE_MEDIUM] = "medium",
        [CONFIDENCE_HIGH] = "high",
    };
    return names[confidence];
}

const char *quality_name(enum quality quality)
{
    static const char *const names[] = {
        [QUALITY_WEAK] = "weak",
        [QUALITY_BUILD_SPECIFIC] = "build-specific",
        [QUALITY_GOOD] = "good",
    };
    return names[quality];
}

enum quality quality_named(const char *name)
{
    enum quality quality = QUALITY_GOOD;
    while (quality > QUALITY_WEAK && !string_equal(name, quality_name(quality)))
        quality--;
    return quality;
}
