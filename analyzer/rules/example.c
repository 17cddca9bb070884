#include "rules/example.h"

#include "rules/message.h"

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
static const char *check_texts(const struct example *example, const struct diagnosis *diagnosis,
                               const char *signature, struct arena *arena)
{
    const char *title = example->expected_title;
    if (title && !string_equal(diagnosis->title, title))
        return arena_format(arena, "the title is \"%s\", not \"%s\"", diagnosis->title, title);
    const char *bucket = example->expected_bucket;
    if (bucket && !string_equal(signature, bucket) && !string_list_has(diagnosis->bucket, bucket))
        return arena_format(arena, "the bucket is \"%s\", not \"%s\"", signature, bucket);
    return NULL;
}

static const char *check_example(struct rules *rules, const struct rule *rule,
                                 const struct example *example, struct crash *crash,
                                 bucket_assigner *assign)
{
    struct report report = {.crash = crash};
    struct verdict *verdict = &report.verdict;
    rules_judge(rules, crash, verdict);
    size_t rank = 0;
    while (rank < verdict->diagnosis_count &&
           !string_equal(verdict->diagnoses[rank].rule, rule->id))
        rank++;
    bool fired = rank < verdict->diagnosis_count;
    if (!example->matches)
        return fired ? "the rule must not fire" : NULL;
    if (!fired)
        return "the rule must fire";
    if (rank > 0 && !verdict->diagnoses[rank].note)
        return "the rule must rank first";
    if (example->expected_bucket)
        assign(rules, &report);
    return check_texts(example, &verdict->diagnoses[rank], verdict->bucket.signature, crash->arena);
}

static bool run_example(struct rules *rules, const struct rule *rule, const struct example *example,
                        bucket_assigner *assign, struct text *out)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    struct crash *crash = build_crash(example, arena);
    const char *problem = check_example(rules, rule, example, crash, assign);
    if (!problem)
        return true;
    text_format(out, "%s:%zu: %s: %s \"%s\" fails: %s\n", rule->file->name,
                rule_file_line(rule->file, example->source.start), rule->id,
                example->matches ? "matches" : "rejects", example->name, problem);
    rules_why(rules, rule->id, crash, out);
    text_add_char(out, '\n');
    return false;
}

struct example_tally examples_run(struct rules *rules, bool users_only, bucket_assigner *assign,
                                  struct text *out)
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
            tally.failures += !run_example(rules, rule, &rule->examples[j], assign, out);
    }
    messages_run_examples(rules, users_only, &tally, out);
    return tally;
}
