/* corewise rules: list, show, check and draft rules. */
#include "base/escape.h"
#include "bucket/signature.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "pipeline/pool.h"
#include "rules/draft.h"
#include "rules/example.h"
#include "rules/listing.h"

static int deliver_escaped(const struct options *options, const struct text *raw)
{
    SCOPED(text_free) struct text out = {0};
    escape_terminal_lines(&out, text_string(raw));
    return output_deliver(options, &out);
}

static enum listing_style style_of(const struct options *options)
{
    if (options->render.format == FORMAT_JSON)
        return LISTING_JSON;
    return options->render.format == FORMAT_MARKDOWN ? LISTING_MARKDOWN : LISTING_TEXT;
}

static int list_rules(const struct options *options, struct rules *rules)
{
    SCOPED(text_free) struct text out = {0};
    listing_of_rules(rules, style_of(options), &out);
    return output_deliver(options, &out);
}

static int list_facts(const struct options *options, struct rules *rules)
{
    (void)rules;
    SCOPED(text_free) struct text out = {0};
    listing_of_facts(style_of(options), &out);
    return output_deliver(options, &out);
}

static int show_rule(const struct options *options, struct rules *rules)
{
    SCOPED(text_free) struct text out = {0};
    struct error err;
    if (!listing_of_source(rules, options->operands.items[1], &out, &err))
        return output_failure(&err);
    /* Escaped tabs would not load again. */
    for (char *tab = out.data; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    return deliver_escaped(options, &out);
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static int check_rules(const struct options *options, struct rules *rules)
{
    SCOPED(text_free) struct text out = {0};
    struct example_tally tally =
        examples_run(rules, options->operands.count > 1, signature_assign, &out);
    text_format(&out, "%zu rule%s, %zu example%s, %zu failed", tally.rules, plural(tally.rules),
                tally.examples, plural(tally.examples), tally.failures);
    if (tally.rules_without_examples)
        text_format(&out, "; %zu rule%s without examples", tally.rules_without_examples,
                    plural(tally.rules_without_examples));
    text_add_char(&out, '\n');
    int status = deliver_escaped(options, &out);
    return status == STATUS_OK && tally.failures ? STATUS_GATE : status;
}

struct drafting {
    const struct options *options;
    struct rules *rules;
    struct map drafted;
    struct text *out;
};

static void draft_for_report(void *data, struct report *report)
{
    struct drafting *drafting = data;
    draft_rule(drafting->rules, report, &drafting->drafted, drafting->options->arena,
               drafting->out);
}

static bool draft_in_worker(void *data, struct text *result, struct error *err)
{
    struct drafting *drafting = data;
    const char *path = drafting->options->operands.items[1];
    drafting->out = result;
    SCOPED(analyzer_close)
    struct analyzer *analyzer = analyzer_open(&drafting->options->analysis, drafting->rules);
    if (!analyzer_read(analyzer, path, draft_for_report, drafting, err))
        return false;
    return result->length ||
           error_set(err, ERROR_UNSUPPORTED, "%s: shows nothing that a rule could recognise", path);
}

static int draft_from_input(const struct options *options, struct rules *rules)
{
    struct drafting drafting = {.options = options, .rules = rules};
    SCOPED(text_free) struct text out = {0};
    struct error err;
    if (!pool_run_one(options->operands.items[1], options->timeout, draft_in_worker, &drafting,
                      &out, &err))
        return output_failure(&err);
    return output_deliver(options, &out);
}

static const struct rules_action {
    const char *name;
    const char *operands; /* for the usage message */
    size_t least, most;
    bool has_formats;
    int (*run)(const struct options *options, struct rules *rules);
} actions[] = {
    {"list", "", 0, 0, true, list_rules},
    {"show", " ID", 1, 1, false, show_rule},
    {"check", " [PATH...]", 0, SIZE_MAX, false, check_rules},
    {"draft", " INPUT", 1, 1, false, draft_from_input},
    {"facts", "", 0, 0, true, list_facts},
};

static int run_action(const struct rules_action *action, const struct options *options)
{
    size_t count = options->operands.count - 1;
    enum report_format format = options->render.format;
    if (count < action->least || count > action->most)
        return output_usage("usage: corewise rules %s%s", action->name, action->operands);
    if (format != FORMAT_TEXT && !(action->has_formats && style_of(options) != LISTING_TEXT))
        return output_usage("rules %s prints only %s", action->name,
                            action->has_formats ? "text, json or markdown" : "text");

    struct rule_options loading = options->rules;
    if (action->run == check_rules) {
        loading.thorough = true;
        loading.paths = (struct string_list){0};
        string_list_add_all(&loading.paths, options->rules.paths, options->arena);
        string_list_add_all(&loading.paths,
                            (struct string_list){options->operands.items + 1, count},
                            options->arena);
    }
    struct error err;
    SCOPED(rules_close) struct rules *rules = rules_open(&loading, &err);
    return rules ? action->run(options, rules) : output_failure(&err);
}

int command_rules(const struct options *options)
{
    const char *name = options->operands.count ? options->operands.items[0] : "";
    struct string_list names = {0};
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        if (string_equal(actions[i].name, name))
            return run_action(&actions[i], options);
        string_list_add(&names, actions[i].name, options->arena);
    }
    const char *nearest = string_list_nearest(names, name);
    if (nearest)
        return output_usage("there is no `rules %s`; did you mean `rules %s`?", name, nearest);
    return output_usage("rules takes one of: %s", string_list_join(names, ", ", options->arena));
}
