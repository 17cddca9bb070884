#include "rules/call.h"

#include "model/saying.h"
#include "rules/digest.h"

static int parse_argument(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    uint64_t number = lexer->token.number;
    if (lexer->token.kind != TOKEN_NUMBER || number < 1 || number > CALL_ARGUMENTS) {
        lexer_expected(lexer, "an argument's number", "they are counted from 1 to 6");
        return NO_ARGUMENT;
    }
    lexer_take(lexer);
    lexer_accept(lexer, ",");
    return (int)number - 1;
}

static const char *parse_says(struct parser *parser)
{
    struct span quoted = parser_take_text(parser, "the message");
    if (parser->lexer.failed)
        return "";
    const char *says = span_unquote(quoted, parser->arena);
    struct saying_part part;
    for (const char *at = says; saying_next(&at, &part);)
        if (part.kind == SAYING_MISTAKE)
            lexer_fail(&parser->lexer, quoted,
                       "write {1}, {1:format}, {1:int}, {1:string}, {buffer} or {*pointer}",
                       "`%.*s` names no argument or variable", (int)part.length, part.text);
    return says;
}

static void parse_parts(struct parser *parser, struct call_block *block)
{
    struct lexer *lexer = &parser->lexer;
    struct known_call *known = &block->known;
    bool has_frames = false;
    for (struct span opening = parser_open_block(parser); parser_block_goes_on(parser, opening);) {
        if (lexer_accept(lexer, "says")) {
            known->says = parse_says(parser);
        } else if (lexer_accept(lexer, "writes")) {
            known->writes = parse_argument(parser);
        } else if (lexer_accept(lexer, "reads")) {
            int *slot = &known->reads[known->reads[0] != NO_ARGUMENT];
            *slot = parse_argument(parser);
        } else if (lexer_accept(lexer, "length")) {
            known->length = parse_argument(parser);
        } else {
            parse_set_line(parser, parser_set_named(parser, block->set));
            has_frames = true;
        }
    }
    if (!has_frames)
        lexer_fail(lexer, block->source, "add a line such as `function == \"die\"`",
                   "the call `%s` names no function", known->id);
    if (!known->says && known->writes == NO_ARGUMENT && known->reads[0] == NO_ARGUMENT)
        lexer_fail(lexer, block->source, "it needs `says`, `reads` or `writes`",
                   "the call `%s` does nothing", known->id);
}

void parse_call(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    struct rules *rules = parser->rules;
    const char *start = lexer_take(lexer).span.start;
    struct span id = lexer->token.span;
    struct call_block *block = ARENA_NEW(parser->arena, struct call_block);
    *block = (struct call_block){.file = lexer->file, .source = id};
    block->known = (struct known_call){parser_take_name(parser, "the call's ID"),
                                       NULL,
                                       NO_ARGUMENT,
                                       {NO_ARGUMENT, NO_ARGUMENT},
                                       NO_ARGUMENT};
    block->set = arena_format(parser->arena, "call.%s", block->known.id);
    parser->in_call = true;
    parse_parts(parser, block);
    parser->in_call = false;
    block->source = parser_span_from(parser, start);
    rules->sets_hash += digest_of("call", block->source);

    struct call_block *earlier = map_get_named(&rules->calls_by_id, block->known.id);
    if (!earlier) {
        map_put_named(&rules->calls_by_id, block->known.id, block, rules->arena);
        *ARENA_PUSH(rules->arena, rules->calls, rules->call_count) = block;
    } else if (earlier->file->shipped && !block->file->shipped) {
        *earlier = *block;
    } else {
        lexer_fail(lexer, id, "give one of them another ID",
                   "duplicate call: `%s` is already defined at %s:%zu", block->known.id,
                   earlier->file->name, rule_file_line(earlier->file, earlier->source.start));
    }
}

const struct known_call *rules_known_call(struct rules *rules, const struct frame *frame)
{
    const struct crash nothing = {.arena = rules->arena};
    for (size_t i = rules->call_count; i-- > 0;)
        if (rules_frame_in_set(rules, rules->calls[i]->set, &nothing, frame))
            return &rules->calls[i]->known;
    return NULL;
}
