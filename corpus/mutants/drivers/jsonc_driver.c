#include "mut.h"
#include <json-c/json.h>
#include <stdio.h>

static json_object *read_staff(int people)
{
    json_tokener *reader = json_tokener_new();
    json_tokener_parse_ex(reader, "[1, {\"cut\": [", 13);
    json_tokener_reset(reader);
    json_tokener_parse_ex(reader, "{\"staff\": [", 11);
    for (int i = 0; i < people; i++) {
        char text[400];
        int size = sprintf(text,
                           "{\"name\": \"%0*d\\u00e9\", /* pay */ \"k%0*d\": %d.25,"
                           " \"days\": [1, null, true, {}]},",
                           1 + (int)rnd(80), i, 1 + (int)rnd(30), i, i);
        json_tokener_parse_ex(reader, text, size);
    }
    json_object *firm = json_tokener_parse_ex(reader, "{}]}", 4);
    json_tokener_free(reader);
    return firm;
}

static void index_staff(json_object *firm, json_object *staff)
{
    for (size_t i = 0; i < json_object_array_length(staff); i++) {
        char key[40];
        sprintf(key, "desk %0*d", 1 + (int)rnd(3), (int)rnd(30));
        json_object_object_add(firm, key, json_object_get(json_object_array_get_idx(staff, i)));
        if (!rnd(4))
            json_object_object_del(firm, key);
    }
}

static void edit_staff(json_object **firm, json_object *staff)
{
    json_object *name = NULL, *copy = NULL;
    json_pointer_getf(*firm, &name, "/staff/%d/name", (int)rnd(3));
    for (int length = 1; length < 60; length += 1 + (int)rnd(30))
        json_object_set_string_len(
            name, "a name that goes on for much longer than the old one ever did", length);
    json_object_deep_copy(staff, &copy, NULL);
    json_object_equal(staff, copy);
    json_pointer_set(firm, "/staff/1/days/-", copy);
    json_object_array_put_idx(staff, 2 + rnd(90), json_object_new_double_s(1.5, "1.50"));
    json_object_array_del_idx(staff, 0, 1);
    json_object_array_shrink(staff, 0);
}

int main(int argc, char **argv)
{
    int order[8];
    start(argc, argv, order, 8);
    json_global_set_string_hash(1); /* the one with no random seed */
    for (int i = 0; i < 8; i++) {
        json_object *firm = read_staff(4 + (int)rnd(50));
        json_object *staff = json_object_object_get(firm, "staff");
        if (!staff)
            return puts("script failed") < 0;
        if (order[i] % 2)
            index_staff(firm, staff);
        else
            edit_staff(&firm, staff);
        json_object_to_json_string_ext(firm, order[i] > 3 ? JSON_C_TO_STRING_PRETTY : 0);
        json_object_put(firm);
    }
    return 0;
}
