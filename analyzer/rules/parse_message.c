/* Parses one `message` block. */
#include "rules/digest.h"
#include "rules/message.h"
#include "rules/path.h"
#include "rules/template.h"

static void parse_line(struct parser *parser, struct message_block *block, enum message_part part)
{
    struct lexer *lexer = &parser->lexer;
    if (!lexer_accept(lexer, "~") || lexer->token.kind != TOKEN_REGEX)
        lexer_expected(lexer, "`~` and a regex", "write `line ~ /FATAL: (?<why>.*)/`");
    else
        *ARENA_PUSH(parser->arena, block->lines, block->line_count) =
            (struct message_line){part, parse_regex(parser)};
}

static void parse_settings(struct parser *parser, struct message_block *block)
{
    struct lexer *lexer = &parser->lexer;
    do {
        struct span where = lexer->token.span;
        struct path path = parse_path(parser);
        if (path.kind != PATH_FACT || path_is_fact(&path, FACT_BUCKET_SIGNATURE))
            lexer_fail(lexer, where, "`corewise rules facts` lists the facts about a crash",
                       "a message cannot set `%s`", path_name(&path, parser->arena));
        if (!lexer_accept(lexer, "="))
            lexer_expected(lexer, "`=`", "write `set abort.message = \"{why}\"`");
        struct message_setting setting = {.constant.id = (enum fact_id)path.id};
        if (path_declaration(&path)->type == TYPE_TEXT && lexer->token.kind == TOKEN_TEXT)
            setting.template = lexer_take(lexer).span;
        else
            setting.constant.value = parse_set_value(parser, &path);
        *ARENA_PUSH(parser->arena, block->settings, block->setting_count) = setting;
    } while (lexer_accept(lexer, ","));
}

static void parse_printer(struct parser *parser, struct message_block *block)
{
    block->printer = arena_format(parser->arena, "printer.%s", block->id);
    parse_set_line(parser, parser_set_named(parser, block->printer));
}

static void parse_parts(struct parser *parser, struct message_block *block)
{
    struct lexer *lexer = &parser->lexer;
    for (struct span opening = parser_open_block(parser); parser_block_goes_on(parser, opening);) {
        if (lexer_accept(lexer, "line"))
            parse_line(parser, block, PART_LINE);
        else if (lexer_accept(lexer, "next"))
            parse_line(parser, block, PART_NEXT);
        else if (lexer_accept(lexer, "then"))
            parse_line(parser, block, PART_THEN);
        else if (lexer_accept(lexer, "needs"))
            parse_line(parser, block, PART_NEEDS);
        else if (lexer_accept(lexer, "set"))
            parse_settings(parser, block);
        else if (lexer_accept(lexer, "printer"))
            parse_printer(parser, block);
        else if (lexer_accept(lexer, "fatal"))
            block->is_fatal = true;
        else if (lexer_at(lexer, "matches") || lexer_at(lexer, "rejects"))
            parse_example(parser, true, &block->examples, &block->example_count);
        else
            parser_refuse_keyword(parser, "a part of the message",
                                  "line next then needs set printer fatal matches rejects");
    }
}

static void check_block(struct parser *parser, const struct message_block *block, struct span id)
{
    bool has_line = false;
    for (size_t i = 0; i < block->line_count; i++)
        has_line |= block->lines[i].part == PART_LINE;
    if (!has_line || !block->setting_count)
        lexer_fail(&parser->lexer, id, "it needs `line ~ /.../` and `set FACT = VALUE`",
                   "the message `%s` has no `%s`", block->id, has_line ? "set" : "line");
    string_list_add(&parser->groups, "match", parser->arena);
    const struct template_scope scope = {.rules = parser->rules,
                                         .lexer = &parser->lexer,
                                         .groups = parser->groups,
                                         .has_only_groups = true};
    for (size_t i = 0; i < block->setting_count; i++)
        if (block->settings[i].template.length)
            template_check(block->settings[i].template, &scope);
}

void parse_message(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    struct rules *rules = parser->rules;
    const char *start = lexer_take(lexer).span.start;
    struct span id = lexer->token.span;
    struct message_block *block = ARENA_NEW(parser->arena, struct message_block);
    block->id = parser_take_name(parser, "the message's ID");
    block->file = lexer->file;
    parser->labels = parser->groups = (struct string_list){0};
    parse_parts(parser, block);
    block->source = parser_span_from(parser, start);
    if (parser->thorough && !lexer->failed)
        check_block(parser, block, id);
    rules->sets_hash += digest_of("message", block->source);

    struct message_block *earlier = map_get_named(&rules->messages_by_id, block->id);
    if (!earlier) {
        map_put_named(&rules->messages_by_id, block->id, block, rules->arena);
        *ARENA_PUSH(rules->arena, rules->messages, rules->message_count) = block;
    } else if (earlier->file->shipped && !block->file->shipped) {
        *earlier = *block;
    } else {
        lexer_fail(lexer, id, "give one of them another ID",
                   "duplicate message: `%s` is already defined at %s:%zu", block->id,
                   earlier->file->name, rule_file_line(earlier->file, earlier->source.start));
    }
}
