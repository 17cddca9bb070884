/* Mistakes beside a heap block that end like a use after free, or like a wild pointer. */
#include "scenario.h"

struct item {
    long id;
};

volatile long sink;
static struct item only;
static struct item **volatile table;
static void *volatile spare;

OPAQUE long id_at(struct item **items, long index)
{
    return items[index]->id;
}

OPAQUE void fill_table(void)
{
    table = malloc(3 * sizeof *table);
    table[0] = table[1] = table[2] = &only;
    spare = malloc(3 * sizeof *table);
    free(spare);
}

OPAQUE void drop(char *name)
{
    free(name);
    sink++;
}

static void past_end(void)
{
    fill_table();
    sink = id_at(table, 4);
}

OPAQUE long wanted(void)
{
    return 4;
}

static void index_lost(void)
{
    fill_table();
    struct item **items = table;
    sink = items[wanted()]->id;
}

static void freed(void)
{
    fill_table();
    free(table);
    sink = id_at(table, 1);
}

static void constant(void)
{
    /* As a block's size, `d` has the flag for another thread's arena. */
    static _Alignas(16) const char names[] = "dddddddddddddddddddddddddddddddd";
    drop((char *)names + 16);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"past-end", past_end},
                                                {"index-lost", index_lost},
                                                {"freed", freed},
                                                {"constant", constant},
                                                {0}};
    return run_scenario(scenarios, argc, argv);
}
