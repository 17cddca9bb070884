#include "mut.h"
#include <stdio.h>
#include <string.h>
#include <yajl/yajl_gen.h>
#include <yajl/yajl_parse.h>
#include <yajl/yajl_tree.h>

static int copy_text(void *out, const unsigned char *text, size_t size)
{
    return yajl_gen_string(out, text, size) == yajl_gen_status_ok;
}

static int copy_number(void *out, const char *text, size_t size)
{
    return yajl_gen_number(out, text, size) == yajl_gen_status_ok;
}

static void stream(const char *text, size_t size)
{
    static const yajl_callbacks copying = {.yajl_string = copy_text, .yajl_number = copy_number};
    yajl_gen out = yajl_gen_alloc(NULL);
    yajl_gen_array_open(out);
    yajl_handle parser = yajl_alloc(&copying, NULL, out);
    for (size_t at = 0, piece; at < size; at += piece) {
        piece = 1 + rnd((unsigned)(size - at < 700 ? size - at : 700));
        yajl_parse(parser, (const unsigned char *)text + at, piece);
    }
    if (yajl_complete_parse(parser) != yajl_status_ok)
        yajl_free_error(parser, yajl_get_error(parser, 1, (const unsigned char *)text, size));
    yajl_free(parser);
    yajl_gen_free(out);
}

int main(int argc, char **argv)
{
    static char text[200000];
    int order[8];
    start(argc, argv, order, 8);
    for (int i = 0; i < 8; i++) {
        int size = sprintf(text, "{\"parcels\": [");
        for (int parcel = 2 + (int)rnd(40); parcel > 0; parcel--)
            size +=
                sprintf(text + size,
                        "{\"to\": \"\\u00e9%0*d\\n\", \"kg\": %d.5, \"in\": [[true], null, {}]},",
                        1 + (int)rnd(rnd(9) ? 80 : 3000), parcel, parcel);
        size += sprintf(text + size, order[i] > 5 ? "oops" : "0]}");
        if (order[i] % 2) {
            stream(text, (size_t)size);
            continue;
        }
        char error[200];
        yajl_val tree = yajl_tree_parse(text, error, sizeof error);
        if (!yajl_tree_get(tree, (const char *[]){"parcels", NULL}, yajl_t_array) && order[i] < 6)
            puts("script failed");
        yajl_tree_free(tree);
    }
    return 0;
}
