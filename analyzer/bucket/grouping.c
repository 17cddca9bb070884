#include "bucket/grouping.h"

struct group {
    struct member *members;
    size_t member_count;
    struct member sampled;
    struct sample sample;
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

static void keep_sample(struct grouping *grouping, struct group *group, const struct sample *sample,
                        const char *json)
{
    group->sample = (struct sample){
        .signature = intern(grouping, sample->signature),
        .title = intern(grouping, sample->title),
        .rule = intern(grouping, sample->rule),
        .function = intern(grouping, sample->function),
        .module = intern(grouping, sample->module),
    };
    sample_pack(&group->sample, json, grouping->arena);
}

void grouping_add(struct grouping *grouping, const char *id, const struct member *member,
                  const struct sample *sample, const char *json)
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
        .program = intern(grouping, member->program),
        .command_line = intern(grouping, member->command_line),
        .stack = intern(grouping, member->stack),
        .last_words = intern(grouping, member->last_words),
        .is_only_words = member->is_only_words,
        .quality = member->quality,
        .serial = member->serial,
    };
    if (kept->last_words && !kept->is_only_words)
        map_put_named(&grouping->explained, kept->last_words, group, arena);
    if (is_present(json) && (!group->sample.size || member_compare(kept, &group->sampled) < 0)) {
        group->sampled = *kept;
        keep_sample(grouping, group, sample, json);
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

/* A test's output often lies beside its core, and then tells of no other crash. */
static bool only_repeats(const struct grouping *grouping, const struct group *group)
{
    for (size_t i = 0; i < group->member_count; i++) {
        const struct member *member = &group->members[i];
        if (!member->is_only_words || !member->last_words ||
            !map_get_named(&grouping->explained, member->last_words))
            return false;
    }
    return true;
}

void grouping_finish(struct grouping *grouping, struct batch *batch)
{
    batch->buckets = ARENA_ARRAY(grouping->arena, struct bucket, grouping->groups.count);
    for (size_t i = 0; i < grouping->groups.capacity; i++) {
        const struct map_slot *slot = &grouping->groups.slots[i];
        struct group *group = slot->value;
        if (!group)
            continue;
        if (only_repeats(grouping, group)) {
            for (size_t j = 0; j < group->member_count; j++)
                string_list_add(&batch->skipped, group->members[j].path, grouping->arena);
            continue;
        }
        struct bucket *bucket = &batch->buckets[batch->bucket_count++];
        sort_members(group);
        *bucket = (struct bucket){.id = slot->name,
                                  .cores = group->members,
                                  .core_count = group->member_count,
                                  .sample = group->sample};
        bucket_describe(bucket, grouping->arena);
        batch->crash_count += bucket->core_count;
    }
    batch_rank(batch);
}
