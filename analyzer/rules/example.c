#include "rules/example.h"

#include "rules/culprit.h"
#include "rules/judge.h"

static const char bucket_separator[] = " | ";

static void set_argument(struct frame *frame, const struct statement *set, struct arena *arena)
{
    size_t i = 0;
    while (i < frame->arg_count && !string_equal(frame->args[i].name, set->path.argument))
        i++;
    if (i == frame->arg_count)
        ARENA_PUSH(arena, frame->args, frame->arg_count)->name = set->path.argument;
    frame->args[i].value = set->value;
}

static void carry_out(const struct statement *statement, struct crash *crash)
{
    for (; statement; statement = statement->next) {
        struct thread *thread = &crash->threads[crash->thread_count - 1];
        struct frame *frame = thread->frame_count ? &thread->frames[thread->frame_count - 1] : NULL;
        if (statement->kind == STATEMENT_REPEAT) {
            for (uint64_t i = 0; i < statement->times; i++)
                carry_out(statement->body, crash);
        } else if (statement->kind == STATEMENT_THREAD) {
            ARENA_PUSH(crash->arena, crash->threads, crash->thread_count)->stop = STOP_OUTERMOST;
        } else if (statement->kind == STATEMENT_FRAME) {
            bool guessed = frame && (frame->guessed || frame->trust == TRUST_SCAN);
            ARENA_PUSH(crash->arena, thread->frames, thread->frame_count)->guessed = guessed;
        } else if (statement->path.kind == PATH_FACT) {
            crash->facts[statement->path.id] = statement->value;
        } else if (statement->path.kind == PATH_ARGUMENT) {
            set_argument(frame, statement, crash->arena);
        } else {
            frame_set_attribute(frame, statement->path.id, statement->value);
        }
    }
}

static struct crash *build_crash(const struct example *example, struct arena *arena)
{
    struct crash *crash = crash_new(arena);
    *ARENA_PUSH(arena, crash->threads, crash->thread_count) =
        (struct thread){.crashed = true, .stop = STOP_OUTERMOST};
    carry_out(example->statements, crash);
    return crash;
}

/* These give what is wrong, or NULL. */
static const char *check_texts(const struct example *example, const struct candidate *candidate,
                               struct arena *arena)
{
    struct diagnosis diagnosis = candidate_diagnosis(candidate);
    if (example->expected_title && !string_equal(diagnosis.title, example->expected_title))
        return arena_format(arena, "the title is \"%s\", not \"%s\"", diagnosis.title,
                            example->expected_title);
    const char *bucket = string_list_join(diagnosis.bucket, bucket_separator, arena);
    if (example->expected_bucket && !string_equal(bucket, example->expected_bucket) &&
        !string_list_has(diagnosis.bucket, example->expected_bucket))
        return arena_format(arena, "the rule names the bucket \"%s\", not \"%s\"", bucket,
                            example->expected_bucket);
    return NULL;
}

static const char *check_example(struct rules *rules, const struct rule *rule,
                                 const struct example *example, struct crash *crash)
{
    struct culprit culprit = culprit_choose(rules, crash);
    struct matcher matcher = matcher_for(rules, crash, &culprit);
    struct ranking ranking = judge_rank(&matcher, crash);
    const struct candidate *candidate = ranking_find(ranking, rule);
    bool fired = candidate && !candidate->superseded_by;
    if (!example->matches)
        return fired ? "the rule must not fire" : NULL;
    if (!fired)
        return "the rule must fire";
    if (!rule->note && candidate != ranking.candidates)
        return "the rule must rank first";
    return check_texts(example, candidate, crash->arena);
}

static bool run_example(struct rules *rules, const struct rule *rule, const struct example *example,
                        struct text *out)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    struct crash *crash = build_crash(example, arena);
    const char *problem = check_example(rules, rule, example, crash);
    if (!problem)
        return true;
    text_format(out, "%s:%zu: %s: %s \"%s\" fails: %s\n", rule->file->name,
                rule_file_line(rule->file, example->source.start), rule->id,
                example->matches ? "matches" : "rejects", example->name, problem);
    rules_why(rules, rule->id, crash, out);
    text_add_char(out, '\n');
    return false;
}

struct example_tally examples_run(struct rules *rules, bool users_only, struct text *out)
{
    struct example_tally tally = {0};
    for (size_t i = 0; i < rules->count; i++) {
        const struct rule *rule = rules->all[i];
        if (rule->disabled || (users_only && rule->file->shipped))
            continue;
        tally.rules++;
        tally.rules_without_examples += rule->example_count == 0;
        tally.examples += rule->example_count;
        for (size_t j = 0; j < rule->example_count; j++)
            tally.failures += !run_example(rules, rule, &rule->examples[j], out);
    }
    return tally;
}
