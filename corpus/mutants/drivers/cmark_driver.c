#include "mut.h"
#include <cmark.h>
#include <stdio.h>
#include <stdlib.h>

static cmark_node *parse_notes(int sections)
{
    cmark_parser *parser = cmark_parser_new(CMARK_OPT_SMART);
    for (int i = 0; i < sections; i++) {
        char text[1000];
        int size = sprintf(text,
                           "Part %0*d\n====\n\n> *one **two** _three_* \"said\" &amp; `code`\n"
                           "lazy [link][r%d] ![a *b*](/p.png 'title') <http://a.test> <b>x</b>  \n"
                           "end ]\n\n1. first\n\n   - inner\n\t- tab\n2. %0*d\n\n``` c\nint i;\n"
                           "```\n\n    indented\n\n<div>\nraw\n</div>\n\n[r%d]: /to/%d \"t\"\n\n"
                           "## Last ##\n---\n",
                           1 + (int)rnd(60), i, (int)rnd(9), 1 + (int)rnd(120), i, i, i);
        size_t half = rnd((unsigned)size);
        cmark_parser_feed(parser, text, half);
        cmark_parser_feed(parser, text + half, (size_t)size - half);
    }
    cmark_node *document = cmark_parser_finish(parser);
    cmark_parser_free(parser);
    return document;
}

static void edit(cmark_node *document)
{
    cmark_iter *walk = cmark_iter_new(document);
    for (cmark_event_type event; (event = cmark_iter_next(walk)) != CMARK_EVENT_DONE;) {
        cmark_node *node = cmark_iter_get_node(walk);
        cmark_node_type type = cmark_node_get_type(node);
        if (type == CMARK_NODE_LINK)
            cmark_node_set_url(node, "/somewhere/else/altogether");
        else if (type == CMARK_NODE_CODE || (type == CMARK_NODE_IMAGE && event == CMARK_EVENT_EXIT))
            cmark_node_free(node);
        else if (type == CMARK_NODE_TEXT && !rnd(5))
            cmark_node_set_literal(node, "changed words");
    }
    cmark_iter_free(walk);
    cmark_node *first = cmark_node_first_child(document);
    cmark_node_insert_after(first, cmark_node_last_child(document));
    cmark_node_insert_before(first, cmark_node_new(CMARK_NODE_PARAGRAPH));
    cmark_node_prepend_child(document, cmark_node_new(CMARK_NODE_THEMATIC_BREAK));
    cmark_node_append_child(document, first);
    cmark_consolidate_text_nodes(document);
}

int main(int argc, char **argv)
{
    int order[6];
    start(argc, argv, order, 6);
    for (int i = 0; i < 6; i++) {
        cmark_node *document = parse_notes(2 + (int)rnd(14));
        if (order[i] % 2)
            edit(document);
        free(order[i] % 3 == 0   ? cmark_render_html(document, 0)
             : order[i] % 3 == 1 ? cmark_render_commonmark(document, 0, 40)
                                 : cmark_render_xml(document, 0));
        cmark_node_free(document);
    }
    return 0;
}
