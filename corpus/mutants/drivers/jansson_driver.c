#include "mut.h"
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

static json_t *load_orders(int count)
{
    static char text[40000];
    int size = sprintf(text, "{\"shop\": \"caf\\u00e9\", \"orders\": [");
    for (int i = 0; i < count; i++)
        size += sprintf(text + size,
                        "%s{\"id\": %d, \"item%0*d\": \"%0*d\\n\", \"price\": %d.5e1,"
                        " \"tags\": [true, null, [], {\"gift\": false}]}",
                        i ? "," : "", i, 1 + (int)rnd(30), i, 1 + (int)rnd(70), i, i);
    sprintf(text + size, "]}");
    json_error_t error;
    json_t *shop = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    text[rnd((unsigned)size)] = '\0';
    json_decref(json_loads(text, 0, &error));
    return shop;
}

static void edit_list(json_t *orders)
{
    json_t *kept = json_copy(orders);
    for (int i = (int)rnd(30); i > 0; i--) {
        json_array_insert_new(kept, rnd(2), json_sprintf("note %0*d", i, i));
        json_array_set(kept, 1, json_array_get(orders, 0));
    }
    json_array_remove(kept, 0);
    json_array_extend(orders, kept);
    json_array_clear(kept);
    json_decref(kept);
}

static void edit_index(json_t *shop, json_t *orders)
{
    json_t *index = json_object();
    for (size_t i = 0; i < json_array_size(orders); i++) {
        char key[40];
        sprintf(key, "order %0*d", 1 + (int)rnd(20), (int)rnd(30));
        json_object_set(index, key, json_array_get(orders, i));
        if (!rnd(4))
            json_object_del(index, key);
    }
    json_string_set(json_object_get(shop, "shop"), "the other shop, by the river");
    json_object_update_recursive(shop, index);
    json_object_update_missing(index, shop);
    json_object_clear(index);
    json_decref(index);
}

static void repack(json_t *orders)
{
    json_t *first, *packed = json_pack("{s:O, s+:[i,s#], s:o}", "first", json_array_get(orders, 0),
                                       "su", "m", 3, "euros", 3, "all", json_deep_copy(orders));
    if (json_unpack(packed, "{s:O}", "first", &first) == 0)
        json_decref(first);
    json_unpack(packed, "{s:o!}", "first", &first);
    json_equal(orders, json_object_get(packed, "all"));
    json_decref(packed);
}

int main(int argc, char **argv)
{
    int order[9];
    start(argc, argv, order, 9);
    json_object_seed(1);
    for (int i = 0; i < 9; i++) {
        json_t *shop = load_orders(3 + (int)rnd(40)), *orders = json_object_get(shop, "orders");
        if (!orders)
            return puts("script failed") < 0;
        if (order[i] % 3 == 0)
            edit_list(orders);
        else if (order[i] % 3 == 1)
            edit_index(shop, orders);
        else
            repack(orders);
        free(json_dumps(shop, order[i] > 4 ? JSON_SORT_KEYS : JSON_INDENT(2)));
        json_decref(shop);
    }
    return 0;
}
