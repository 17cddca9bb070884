#include "mut.h"
#include <jq.h>
#include <stdio.h>

static const char *const filters[] = {
    "[.[] | {id, label: \"\\(.name)-\\(.id)\", twice: (.sizes + .sizes)}] | sort | .[1:]",
    "reduce .[] as {name: $n, sizes: [$s]} ({}; setpath([$n]; getpath([$n]) + $s)) | keys",
    "def down(f): if . > 0 then f, (. - 1 | down(f)) else empty end; [length | down(tostring)]",
    "[.[] | try error(.name) catch (. / \"0\" | tojson)] | delpaths([[0], [2]])",
    "[label $out | foreach .[] as $p (0; . + 1; if . > 9 then break $out else $p * {a: .} end)]",
};

static jv read_parts(int count)
{
    jv_parser *parser = jv_parser_new(0);
    jv parts = jv_array();
    for (int i = 0; i < count; i++) {
        char text[300];
        int size = sprintf(text, "{\"id\": %d, \"name\": \"%0*d\", \"sizes\": [%d.5, [null]]}\n", i,
                           1 + (int)rnd(70), (int)rnd(20), i);
        jv_parser_set_buf(parser, text, size, 1);
        jv part;
        while (jv_is_valid(part = jv_parser_next(parser)))
            parts = jv_array_append(parts, part);
        jv_free(part);
    }
    jv_parser_free(parser);
    return parts;
}

int main(int argc, char **argv)
{
    int order[5];
    start(argc, argv, order, 5);
    for (int i = 0; i < 5; i++) {
        jq_state *state = jq_init();
        if (!jq_compile(state, filters[order[i]]))
            return puts("script failed") < 0;
        jq_start(state, read_parts(4 + (int)rnd(40)), 0);
        jv result;
        while (jv_is_valid(result = jq_next(state)))
            jv_free(jv_dump_string(result, order[i] % 2 ? JV_PRINT_SORTED : 0));
        if (jv_invalid_has_msg(result))
            puts("script failed");
        jq_teardown(&state);
    }
    return 0;
}
