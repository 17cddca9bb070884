#include "mut.h"
#include <libconfig.h>
#include <stdio.h>

static int read_rooms(config_t *config, int rooms)
{
    static char text[30000];
    int size = sprintf(text, "house = {\n");
    for (int i = 0; i < rooms; i++)
        size += sprintf(text + size,
                        "room%d = { name = \"%0*d\" \"\\x41\\n\"; /* m */ size = [%d.5, 2.0];\n"
                        "  things = (1, 0xffL, \"lamp\", { on = true; }, ()); };\n",
                        i, 1 + (int)rnd(200), i, i);
    sprintf(text + size, "};");
    return config_read_string(config, text);
}

static void edit(config_t *config)
{
    config_setting_t *house = config_lookup(config, "house");
    config_setting_t *log = config_setting_add(house, "log", CONFIG_TYPE_LIST);
    for (int i = 3 + (int)rnd(50); i > 0; i--) {
        config_setting_set_string(config_setting_set_string_elem(log, -1, "in"),
                                  "in and out again");
        config_setting_set_int_elem(log, -1, i);
        if (!rnd(3))
            config_setting_remove_elem(log, 0);
    }
    config_setting_set_float_elem(config_lookup(config, "house.room1.size"), -1, 3.5);
    config_setting_remove(config_lookup(config, "house.room2"), "things");
    config_setting_remove(house, "room0");
    config_lookup(config, "house.room1.things.[3].off");
}

int main(int argc, char **argv)
{
    int order[8];
    start(argc, argv, order, 8);
    FILE *sink = fopen("/dev/null", "w");
    for (int i = 0; i < 8; i++) {
        config_t config;
        config_init(&config);
        for (int again = 0; again <= order[i] % 2; again++)
            config_set_include_dir(&config, "parts");
        if (order[i] > 5)
            config_read_string(&config, "a = { b = \"never ends");
        if (!read_rooms(&config, 3 + (int)rnd(50)))
            return puts("script failed") < 0;
        if (order[i] % 3)
            edit(&config);
        config_write(&config, sink);
        config_destroy(&config);
    }
    return 0;
}
