#include "rules/deferred.h"

#include "rules/parser.h"

static const char rule_end[] = "\n}";
static const char when_start[] = "\n    when {";

bool deferred_skip(struct lexer *lexer, struct rule *rule)
{
    const char *body = lexer->token.span.start;
    const char *end = string_starts_with(body, "{\n") ? strstr(body, rule_end) : NULL;
    const char *when = end ? strstr(body, when_start) : NULL;
    if (!when || when > end)
        return false;
    rule->body = body;
    rule->unread = when + strlen(when_start);
    lexer_resume(lexer, end + strlen(rule_end));
    return true;
}

/* `corewise rules check` has shown that there are no mistakes to report. */
static struct parser parser_at(struct rules *rules, const struct rule *rule, const char *at,
                               struct error *ignored)
{
    struct parser parser = {
        .lexer = {.file = rule->file, .err = ignored}, .rules = rules, .arena = rules->arena};
    lexer_resume(&parser.lexer, at);
    return parser;
}

void deferred_finish_rule(struct rules *rules, struct rule *rule)
{
    if (!rule->unread)
        return;
    struct error ignored;
    struct parser parser = parser_at(rules, rule, rule->body, &ignored);
    parse_fields(&parser, rule);
    rule->unread = NULL;
    rule->disabled |= parser.lexer.failed;
}

void deferred_finish(struct rules *rules)
{
    for (size_t i = 0; i < rules->count; i++)
        deferred_finish_rule(rules, rules->all[i]);
}

/* NULL at the end of `when`. */
static struct test *read_next_line(struct rules *rules, struct rule *rule)
{
    struct error ignored;
    struct parser parser = parser_at(rules, rule, rule->unread, &ignored);
    struct test *line = lexer_at(&parser.lexer, "}") ? NULL : parse_test_line(&parser);
    rule->unread = parser.lexer.previous_end;
    return parser.lexer.failed ? NULL : line;
}

bool deferred_match(struct matcher *matcher, struct rule *rule)
{
    for (struct test **line = &rule->lines_read; rule->unread; line = &(*line)->next) {
        if (!*line)
            *line = read_next_line(matcher->rules, rule);
        if (!*line) {
            deferred_finish_rule(matcher->rules, rule);
            break;
        }
        if (match_test(matcher, *line, NULL) != TRUTH_TRUE)
            return false;
    }
    return !rule->disabled && match_rule(matcher, rule);
}
