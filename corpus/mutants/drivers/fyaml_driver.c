#include "mut.h"
#include <libfyaml.h>
#include <stdio.h>
#include <stdlib.h>

static void write_rota(char *text)
{
    text +=
        sprintf(text, "%%TAG !r! tag:rota,2020:\n---\nbase: &base {hours: 8, breaks: [1, 2]}\n");
    for (unsigned i = 3 + rnd(12); i > 0; i--)
        text += sprintf(text,
                        "shift%u: !r!shift\n  <<: *base\n  who: \"%0*u\\n\"\n  note: |\n    late\n"
                        "    again\n  tasks:\n  - &t%u sweep\n  - [*t%u, 'lock up']\n",
                        i, (int)(1 + rnd(120)), i, i, i);
}

static void edit(struct fy_document *rota)
{
    struct fy_node *root = fy_document_root(rota);
    struct fy_node *tasks = fy_node_by_path(root, "/shift2/tasks", FY_NT, FYNWF_DONT_FOLLOW);
    for (unsigned i = 1 + rnd(6); i > 0; i--) {
        fy_node_sequence_append(tasks, fy_node_buildf(rota, "{count: %u}", i));
        fy_node_free(fy_node_sequence_remove(tasks, fy_node_sequence_get_by_index(tasks, 2)));
        fy_document_insert_at(rota, "/shift1", FY_NT, fy_node_buildf(rota, "extra%u: [a]", i));
    }
    free(fy_node_get_path(tasks));
    fy_node_sort(root, NULL, NULL);
}

int main(int argc, char **argv)
{
    static char text[6000];
    int order[6];
    start(argc, argv, order, 6);
    for (int i = 0; i < 6; i++) {
        write_rota(text);
        struct fy_document *rota = fy_document_build_from_string(NULL, text, FY_NT);
        if (!rota)
            return puts("script failed") < 0;
        if (order[i] % 2)
            fy_document_resolve(rota);
        if (order[i] % 3)
            edit(rota);
        struct fy_document *copy = fy_document_clone(rota);
        fy_node_compare(fy_document_root(rota), fy_document_root(copy));
        fy_document_destroy(rota);
        free(fy_emit_document_to_string(copy, order[i] < 3 ? FYECF_DEFAULT : FYECF_MODE_FLOW));
        fy_document_destroy(copy);
    }
    return 0;
}
