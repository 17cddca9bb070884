#include "cli/history.h"

#include "base/limits.h"
#include "bucket/signature.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "report/history.h"

enum { MOST_RENAMES = 50 }; /* that an upgrade prints */

struct history *open_history(const struct options *options, bool create, struct error *err)
{
    double patience = options->timeout < LIMIT_LOCK_SECONDS ? options->timeout : LIMIT_LOCK_SECONDS;
    return history_open(options->db, create, patience, err);
}

static bool list(const struct options *options, struct history *history, struct text *out,
                 struct error *err)
{
    struct history_listing listing;
    if (!history_list(history, options->render.format == FORMAT_HTML, options->arena, &listing,
                      err))
        return false;
    render_history(&listing, &options->render, out);
    return true;
}

static bool show(const struct options *options, struct history *history, struct text *out,
                 struct error *err)
{
    struct history_entry entry;
    if (!history_show(history, options->operands.items[1], options->arena, &entry, err))
        return false;
    render_history_entry(&entry, &options->render, out);
    return true;
}

static bool mark(const struct options *options, struct history *history, struct text *out,
                 struct error *err)
{
    const char *word = options->operands.items[2];
    if (!string_equal(word, "open") && !string_equal(word, "fixed") &&
        !string_equal(word, "ignored"))
        return error_set(err, ERROR_USAGE, "a mark is open, fixed or ignored, not '%s'", word);
    struct history_mark change = {word, options->note, options->ticket};
    struct history_entry entry;
    if (!history_mark(history, options->operands.items[1], &change, options->arena, &entry, err))
        return false;
    render_history_entry(&entry, &options->render, out);
    return true;
}

static void judge_by(void *rules, struct report *report)
{
    analyzer_judge(rules, report);
}

bool update_history(struct history *history, struct rules *rules, const struct options *options,
                    struct error *err)
{
    if (history_is_of_algorithm(history, BUCKET_ALGORITHM))
        return true;
    struct history_judge judge = {judge_by, rules, BUCKET_ALGORITHM};
    struct rebucketing result;
    if (!history_rebucket(history, &judge, true, options->arena, &result, err))
        return false;
    output_notice("%s: moved to bucket algorithm %d. Marks are kept, and `corewise history` still "
                  "takes the old IDs",
                  options->db, BUCKET_ALGORITHM);
    for (size_t i = 0; i < smaller_of(result.move_count, MOST_RENAMES); i++)
        if (!string_equal(result.moves[i].from, result.moves[i].to))
            output_notice("%s is renamed %s (%s)", result.moves[i].from, result.moves[i].to,
                          result.moves[i].to_signature);
    return true;
}

static bool rebucket(const struct options *options, struct history *history, struct text *out,
                     struct error *err)
{
    SCOPED(rules_close) struct rules *rules = rules_open(&options->rules, err);
    struct history_judge judge = {judge_by, rules, BUCKET_ALGORITHM};
    struct rebucketing result;
    if (!rules ||
        !history_rebucket(history, &judge, !options->dry_run, options->arena, &result, err))
        return false;
    render_rebucketing(&result, &options->render, out);
    return true;
}

/* A decision names IDs of today's algorithm. */
static bool regroup(const struct options *options, struct history *history, struct text *out,
                    struct error *err)
{
    const struct string_list ids = {options->operands.items + 1, options->operands.count - 1};
    const bool splits = string_equal(options->operands.items[0], "split");
    if (splits && !string_equal(options->by, "site") && !string_equal(options->by, "caller"))
        return error_set(err, ERROR_USAGE, "split needs --by site or --by caller");
    SCOPED(rules_close) struct rules *rules = rules_open(&options->rules, err);
    struct rebucketing result;
    if (!rules || !update_history(history, rules, options, err) ||
        !(splits ? history_split(history, ids.items[0], options->by, options->arena, &result, err)
                 : history_merge(history, ids, options->arena, &result, err)))
        return false;
    render_rebucketing(&result, &options->render, out);
    return true;
}

static const struct history_action {
    const char *name;
    size_t fewest_operands, most_operands;
    const char *usage;
    bool (*run)(const struct options *options, struct history *history, struct text *out,
                struct error *err);
} actions[] = {
    {"list", 1, 1, "list", list},
    {"show", 2, 2, "show ID", show},
    {"mark", 3, 3, "mark ID open|fixed|ignored [--note TEXT] [--ticket URL]", mark},
    {"merge", 3, SIZE_MAX, "merge ID ID...", regroup},
    {"split", 2, 2, "split ID --by site|caller", regroup},
    {"rebucket", 1, 1, "rebucket [--rules PATH] [--dry-run]", rebucket},
};

static int run_action(const struct history_action *action, const struct options *options)
{
    if (options->operands.count < action->fewest_operands ||
        options->operands.count > action->most_operands || !options->db)
        return output_usage("usage: corewise history %s --db FILE", action->usage);
    if (options->render.format != FORMAT_TEXT && options->render.format != FORMAT_JSON &&
        (options->render.format != FORMAT_HTML || action->run != list))
        return output_usage("history prints text or json, and `history list` also html");

    struct error err;
    SCOPED(text_free) struct text out = {0};
    SCOPED(history_close) struct history *history = open_history(options, false, &err);
    if (!history || !action->run(options, history, &out, &err))
        return output_failure(&err);
    return output_deliver(options, &out);
}

int command_history(const struct options *options)
{
    for (size_t i = 0; options->operands.count && i < COUNT_OF(actions); i++) {
        if (string_equal(options->operands.items[0], actions[i].name))
            return run_action(&actions[i], options);
    }
    return output_usage(
        "usage: corewise history list|show|mark|merge|split|rebucket ... --db FILE");
}
