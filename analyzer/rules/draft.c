#include "rules/draft.h"

#include <ctype.h>

#include "rules/culprit.h"
#include "rules/syntax.h"

enum { ID_LENGTH = 48 };

struct draft {
    const struct report *report;
    struct arena *arena;
    const char *signature; /* quoted */
    const char *subject;   /* what the title and the ID name; may be NULL */
    const char *caller;    /* the culprit's, quoted; may be NULL */
};

static const char *quoted(const char *text, struct arena *arena)
{
    SCOPED(text_free) struct text out = {0};
    quote_text(&out, text);
    return text_copy(&out, arena);
}

static void add_template(struct text *out, const char *text)
{
    SCOPED(text_free) struct text doubled = {0};
    for (; *text; text++)
        text_add_repeated(&doubled, *text, *text == '{' || *text == '}' ? 2 : 1);
    quote_text(out, text_string(&doubled));
}

static const char *caller_of(struct rules *rules, const struct report *report)
{
    const struct thread *thread = crash_thread(report->crash);
    const struct culprit *culprit = &report->verdict.culprit;
    if (!culprit->found || culprit->frame + 1 >= thread->frame_count)
        return NULL;
    const struct frame *caller = &thread->frames[culprit->frame + 1];
    return !culprit_passes_over(rules, report->crash, caller) && is_present(caller->function)
               ? quoted(caller->function, report->crash->arena)
               : NULL;
}

static const char *unused_id(const struct rules *rules, const char *subject,
                             const struct map *drafted, struct arena *arena)
{
    SCOPED(text_free) struct text stem = {0};
    for (const char *at = subject; *at && stem.length < ID_LENGTH; at++) {
        bool is_set_off = stem.length && !isalnum((unsigned char)at[-1]);
        if (isalnum((unsigned char)*at))
            text_format(&stem, "%s%c", is_set_off ? "-" : "", tolower((unsigned char)*at));
    }
    const char *first = arena_format(arena, "local.%s", stem.length ? stem.data : "crash");
    const char *id = first;
    for (size_t n = 2; map_get_named(&rules->rules_by_id, id) || map_get_named(drafted, id); n++)
        id = arena_format(arena, "%s-%zu", first, n);
    return id;
}

/* Several bugs can share a weak bucket. */
static bool is_doubtful(const struct draft *draft)
{
    return draft->report->verdict.bucket.quality == QUALITY_WEAK;
}

/* A user's rule at high confidence outranks every shipped one. It needs more only against other
 * users' rules, or at medium confidence. */
static void add_precedence(const struct draft *draft, const struct rules *rules, struct text *out)
{
    const struct verdict *verdict = &draft->report->verdict;
    bool capped = is_doubtful(draft);
    struct string_list rivals = {0};
    for (size_t i = 0; i < verdict->diagnosis_count && !verdict->diagnoses[i].note; i++) {
        const struct diagnosis *diagnosis = &verdict->diagnoses[i];
        const struct rule *rule = map_get_named(&rules->rules_by_id, diagnosis->rule);
        if (rule->file->shipped ? capped && diagnosis->confidence == CONFIDENCE_HIGH
                                : capped || diagnosis->confidence == CONFIDENCE_HIGH) {
            string_list_add(&rivals, rule->id, draft->arena);
        }
    }
    if (rivals.count)
        text_format(out, "    supersedes %s\n", string_list_join(rivals, ", ", draft->arena));
}

/* A second draft would supersede the first, and so fail its example. */
static bool point_to_earlier_draft(const struct draft *draft, const struct rules *rules,
                                   struct text *out)
{
    const struct diagnosis *cause = verdict_cause(&draft->report->verdict);
    const struct rule *rule = cause ? map_get_named(&rules->rules_by_id, cause->rule) : NULL;
    if (!rule || rule->file->shipped ||
        !memmem(rule->when->source.start, rule->when->source.length, draft->signature,
                strlen(draft->signature)))
        return false;
    text_format(out, "\n# The rule %s, in ", rule->id);
    quote_text(out, rule->file->name);
    text_add(out,
             ", recognises this crash already.\n# For a new draft, leave it out with --disable.\n");
    return true;
}

static void add_rule(const struct draft *draft, const struct rules *rules, const char *id,
                     struct text *out)
{
    const char *signal = crash_text(draft->report->crash, FACT_SIGNAL_NAME);
    text_format(out, "\nrule %s {\n    title      ", id);
    add_template(out,
                 arena_format(draft->arena, "Known: %s%s%s", signal ? signal : "a crash",
                              draft->subject ? " in " : "", draft->subject ? draft->subject : ""));
    text_add(out, is_doubtful(draft)
                      ? "\n    confidence medium # the bucket is weak, so other bugs may share it\n"
                      : "\n    confidence high\n");
    add_precedence(draft, rules, out);
    text_format(out,
                "    # explain  \"What goes wrong.\"\n"
                "    # advise   \"What to do about it.\"\n"
                "    # link     \"The ticket's address.\"\n"
                "    when {\n"
                "        bucket.signature == %s\n",
                draft->signature);
    if (draft->caller)
        text_format(out,
                    "        # To tie it to this caller as well:\n"
                    "        # stack { ... function == %s }\n",
                    draft->caller);
    text_format(out,
                "    }\n"
                "    matches \"the crash that it was drafted from\" {\n"
                "        bucket.signature = %s\n",
                draft->signature);
    if (draft->caller)
        text_format(out, "        # frame %s\n", draft->caller);
    text_add(out, "    }\n}\n");
}

void draft_rule(struct rules *rules, const struct report *report, struct map *drafted,
                struct arena *arena, struct text *out)
{
    const struct crash *crash = report->crash;
    const struct frame *culprit = report_culprit(report);
    const char *signature = quoted(crash_text(crash, FACT_BUCKET_SIGNATURE), arena);
    if (map_get_named(drafted, signature) ||
        (!culprit && !verdict_cause(&report->verdict) && !crash_text(crash, FACT_SIGNAL_NAME)))
        return;
    map_put_named(drafted, signature, drafted, arena);

    struct draft draft = {report, crash->arena, signature, NULL, caller_of(rules, report)};
    if (culprit)
        draft.subject = is_present(culprit->function) ? culprit->function : culprit->module;
    if (out->length == 0)
        text_format(out, "format %d\n", RULE_FORMAT);
    if (point_to_earlier_draft(&draft, rules, out))
        return;
    const char *id = unused_id(rules, draft.subject ? draft.subject : "", drafted, arena);
    map_put_named(drafted, id, drafted, arena);
    add_rule(&draft, rules, id, out);
}
