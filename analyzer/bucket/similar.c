#include "bucket/similar.h"

#include "base/map.h"
#include "names/stable.h"

enum {
    FUNCTIONS_COMPARED = 5,
    SIMILAR_KEPT = 5,
    /* Of the buckets that have a function in common, each is compared with this many on either
     * side in rank, so that the work is linear however many pass through main(). */
    NEIGHBOURS = 16,
    LEAST_PERCENT = 40,
};

/* The culprit counts for most, then its caller. */
static const unsigned weights[FUNCTIONS_COMPARED] = {4, 2, 1, 1, 1};

/* The buckets whose stacks have one function. */
struct users {
    size_t *buckets;
    size_t count;
};

struct profile {
    struct users *functions[FUNCTIONS_COMPARED];
    size_t positions[FUNCTIONS_COMPARED]; /* of this bucket among each function's users */
    size_t count;
};

struct ranking {
    size_t buckets[SIMILAR_KEPT + 1];
    unsigned scores[SIMILAR_KEPT + 1];
    size_t count;
};

static void add_function(struct profile *profile, size_t bucket, const char *name,
                         struct map *index, struct arena *arena)
{
    struct users *users = map_get_named(index, name);
    if (!users) {
        users = ARENA_NEW(arena, struct users);
        map_put_named(index, name, users, arena);
    }
    profile->functions[profile->count] = users;
    profile->positions[profile->count++] = users->count;
    *ARENA_PUSH(arena, users->buckets, users->count) = bucket;
}

static void fill_profile(struct profile *profile, size_t number, const struct bucket *bucket,
                         struct map *index, struct arena *arena)
{
    const struct sample *sample = &bucket->sample;
    if (!sample->function)
        return;
    const char *name = stable_function_name(sample->function, arena);
    if (string_equal(name, "main") && is_present(sample->module))
        name = stable_module_name(sample->module, arena); /* every program has a main() */
    add_function(profile, number, name, index, arena);
    for (const char *rest = bucket->cores[0].callers; rest && profile->count < FUNCTIONS_COMPARED;)
        add_function(profile, number, callers_next(&rest, arena), index, arena);
}

/* The weight that two stacks share, as a percentage of all they have; 100 more for one culprit. */
static unsigned likeness(const struct profile *a, const struct profile *b)
{
    unsigned shared = 0;
    unsigned total = 0;
    for (size_t j = 0; j < b->count; j++)
        total += weights[j];
    for (size_t i = 0; i < a->count; i++) {
        total += weights[i];
        size_t j = 0;
        while (j < b->count && a->functions[i] != b->functions[j])
            j++;
        if (j < b->count)
            shared += weights[larger_of(i, j)];
    }
    unsigned percent = total > shared ? 100 * shared / (total - shared) : 0;
    return percent + (a->functions[0] == b->functions[0] ? 100 : 0);
}

static void offer(struct ranking *ranking, size_t bucket, unsigned score)
{
    for (size_t i = 0; i < ranking->count; i++) {
        if (ranking->buckets[i] == bucket)
            return;
    }
    size_t at = ranking->count;
    for (; at > 0 && ranking->scores[at - 1] < score; at--) {
        ranking->buckets[at] = ranking->buckets[at - 1];
        ranking->scores[at] = ranking->scores[at - 1];
    }
    ranking->buckets[at] = bucket;
    ranking->scores[at] = score;
    ranking->count = smaller_of(ranking->count + 1, SIMILAR_KEPT);
}

static struct ranking nearest_to(const struct profile *profiles, size_t bucket)
{
    const struct profile *profile = &profiles[bucket];
    struct ranking ranking = {0};
    for (size_t i = 0; i < profile->count; i++) {
        const struct users *users = profile->functions[i];
        size_t position = profile->positions[i];
        size_t end = smaller_of(users->count, position + NEIGHBOURS + 1);
        for (size_t at = position - smaller_of(position, NEIGHBOURS); at < end; at++) {
            size_t other = users->buckets[at];
            unsigned score = other == bucket ? 0 : likeness(profile, &profiles[other]);
            if (score >= LEAST_PERCENT)
                offer(&ranking, other, score);
        }
    }
    return ranking;
}

void similar_link(struct batch *batch, struct arena *arena)
{
    SCOPED(arena_close) struct arena *scratch = arena_open();
    struct profile *profiles = ARENA_ARRAY(scratch, struct profile, batch->bucket_count);
    struct map index = {0};
    for (size_t i = 0; i < batch->bucket_count; i++)
        fill_profile(&profiles[i], i, &batch->buckets[i], &index, scratch);

    for (size_t i = 0; i < batch->bucket_count; i++) {
        struct ranking ranking = nearest_to(profiles, i);
        for (size_t j = 0; j < ranking.count; j++)
            string_list_add(&batch->buckets[i].similar, batch->buckets[ranking.buckets[j]].id,
                            arena);
    }
}
