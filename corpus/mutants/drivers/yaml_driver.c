#include "mut.h"
#include <stdio.h>
#include <yaml.h>

static unsigned char written[100000];

static size_t write_settings(char *text, int hosts)
{
    int size = sprintf(text, "%%YAML 1.1\n%%TAG !s! tag:shop,2000:\n---\nbase: &base {port: 80}\n");
    for (int i = 0; i < hosts; i++)
        size += sprintf(text + size,
                        "host%0*d: !s!host\n  like: *base\n  names: &n%d [a, 'b''s', \"c\\t\"]\n"
                        "  note: %s\n    first line\n\n    line %0*d\n  ? [odd, key]\n  :\n"
                        "  - - deep\n    - *n%d\n  - !!str plain words\n    go on\n",
                        1 + (int)rnd(40), i, i, rnd(2) ? "|" : ">-", 1 + (int)rnd(90), i, i);
    return (size_t)size;
}

static void copy_document(yaml_parser_t *parser, yaml_emitter_t *emitter)
{
    yaml_document_t document;
    if (!yaml_parser_load(parser, &document)) {
        puts("script failed");
        return;
    }
    int list = yaml_document_add_sequence(&document, NULL, YAML_ANY_SEQUENCE_STYLE);
    int key = yaml_document_add_scalar(&document, NULL, (yaml_char_t *)"more", -1, 0);
    yaml_document_append_mapping_pair(&document, 1, key, list);
    for (int i = (int)rnd(40); i > 0; i--)
        yaml_document_append_sequence_item(&document, list, key);
    yaml_emitter_dump(emitter, &document);
    yaml_emitter_close(emitter);
}

static void copy_events(yaml_parser_t *parser, yaml_emitter_t *emitter)
{
    yaml_event_t event;
    for (int goes_on = 1; goes_on && yaml_parser_parse(parser, &event);) {
        goes_on = event.type != YAML_STREAM_END_EVENT;
        goes_on &= yaml_emitter_emit(emitter, &event);
    }
}

static void skim(yaml_parser_t *parser)
{
    yaml_token_t token;
    for (int left = 20 + (int)rnd(200); left && yaml_parser_scan(parser, &token); left--)
        yaml_token_delete(&token);
}

int main(int argc, char **argv)
{
    static char text[20000];
    int order[6];
    start(argc, argv, order, 6);
    for (int i = 0; i < 6; i++) {
        yaml_parser_t parser;
        yaml_emitter_t emitter;
        size_t size = write_settings(text, 2 + (int)rnd(30)), length;
        yaml_parser_initialize(&parser);
        yaml_parser_set_input_string(&parser, (unsigned char *)text, size);
        yaml_emitter_initialize(&emitter);
        yaml_emitter_set_output_string(&emitter, written, sizeof written, &length);
        yaml_emitter_set_canonical(&emitter, order[i] > 3);
        if (order[i] % 3 == 0)
            copy_document(&parser, &emitter);
        else if (order[i] % 3 == 1)
            copy_events(&parser, &emitter);
        else
            skim(&parser);
        yaml_emitter_delete(&emitter);
        yaml_parser_delete(&parser);
    }
    return 0;
}
