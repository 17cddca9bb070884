#include "bucket/grouping.h"

#include "model/report_json.h"

struct group {
    struct member *members;
    size_t member_count;
    struct member sampled;
    struct text sample; /* in the arena, and reused when an earlier member replaces it */
};

static const char *intern(struct grouping *grouping, const char *text)
{
    if (!is_present(text))
        return NULL;
    char *kept = map_get_named(&grouping->texts, text);
    if (!kept) {
        kept = arena_string(grouping->arena, text);
        map_put_named(&grouping->texts, kept, kept, grouping->arena);
    }
    return kept;
}

static void keep_sample(struct group *group, const char *sample, struct arena *arena)
{
    struct text *kept = &group->sample;
    kept->length = strlen(sample);
    if (kept->length > kept->capacity) {
        kept->capacity = kept->length + kept->length / 4;
        kept->data = ARENA_ARRAY(arena, char, kept->capacity);
    }
    memcpy(kept->data, sample, kept->length);
}

void grouping_add(struct grouping *grouping, const char *id, const struct member *member,
                  const char *sample)
{
    struct arena *arena = grouping->arena;
    struct group *group = map_get_named(&grouping->groups, id);
    if (!group) {
        group = ARENA_NEW(arena, struct group);
        map_put_named(&grouping->groups, arena_string(arena, id), group, arena);
    }
    struct member *kept = ARENA_PUSH(arena, group->members, group->member_count);
    *kept = (struct member){
        .path = arena_string(arena, member->path),
        .host = intern(grouping, member->host),
        .identity = is_present(member->identity) ? arena_string(arena, member->identity) : NULL,
        .site = intern(grouping, member->site),
        .callers = intern(grouping, member->callers),
        .quality = member->quality,
        .serial = member->serial,
    };
    if (is_present(sample) && (!group->sample.data || member_compare(kept, &group->sampled) < 0)) {
        group->sampled = *kept;
        keep_sample(group, sample, arena);
    }
}

static void sort_members(struct group *group)
{
    struct member *members = group->members;
    members_sort(members, group->member_count);
    size_t kept = 1;
    for (size_t i = 1; i < group->member_count; i++) {
        if (!members[i].identity || member_compare(&members[i], &members[kept - 1]) != 0)
            members[kept++] = members[i];
    }
    group->member_count = kept;
}

static bool fill_bucket(struct bucket *bucket, struct group *group, struct arena *arena,
                        struct error *err)
{
    sort_members(group);
    struct bytes json = {(const uint8_t *)group->sample.data, group->sample.length};
    if (!report_from_json(&json, group->members[0].path, arena, &bucket->sample, err))
        return false;

    bucket->cores = group->members;
    bucket->core_count = group->member_count;
    bucket_describe(bucket, arena);
    return true;
}

bool grouping_finish(struct grouping *grouping, struct batch *batch, struct error *err)
{
    batch->buckets = ARENA_ARRAY(grouping->arena, struct bucket, grouping->groups.count);
    for (size_t i = 0; i < grouping->groups.capacity; i++) {
        const struct map_slot *slot = &grouping->groups.slots[i];
        if (!slot->value)
            continue;
        struct bucket *bucket = &batch->buckets[batch->bucket_count++];
        bucket->id = slot->name;
        if (!fill_bucket(bucket, slot->value, grouping->arena, err))
            return false;
        batch->crash_count += bucket->core_count;
        batch->rules_digest = bucket->sample.verdict.rules_digest;
    }
    batch_rank(batch);
    return true;
}
