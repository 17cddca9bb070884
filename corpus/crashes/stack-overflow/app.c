/* Ways to run out of stack, and a deep recursion that does not. */
#include <alloca.h>
#include <stdio.h>

#include "scenario.h"

volatile long sink;

OPAQUE void use(volatile char *buffer)
{
    buffer[0] = 1;
}

OPAQUE long walk(long depth, long limit, const long *leaf)
{
    if (depth == limit)
        return *leaf;
    sink = walk(depth + 1, limit, leaf);
    return sink;
}

OPAQUE void parse_list(unsigned state);
OPAQUE void parse_object(unsigned state);

/* The order of the calls is pseudo-random, so the stack has no period. */
OPAQUE void parse_value(unsigned state)
{
    state = state * 1103515245 + 12345;
    if (state >> 16 & 1)
        parse_list(state);
    else
        parse_object(state);
    sink++;
}

OPAQUE void parse_list(unsigned state)
{
    parse_value(state);
    sink++;
}

OPAQUE void parse_object(unsigned state)
{
    parse_value(state);
    sink--;
}

/* The C library needs more stack than one level does, so the fault is there. */
OPAQUE void describe(int depth)
{
    char line[32];
    snprintf(line, sizeof line, "%d %f", depth, depth / 3.0);
    if (depth >= 0)
        describe(depth + 1);
    sink += line[0];
}

OPAQUE void render(void)
{
    char pixels[16 << 20];
    use(pixels);
}

OPAQUE void read_record(size_t size)
{
    char record[size];
    use(record);
}

OPAQUE void descend(int depth)
{
    if (depth == 0)
        use(alloca(sink + (64 << 20)));
    else
        descend(depth - 1);
    sink++;
}

/* Sixty-four different functions, none large and none called twice. */
#define LAYER(name, next)                                                                          \
    OPAQUE void name(void)                                                                         \
    {                                                                                              \
        char local[6000];                                                                          \
        use(local);                                                                                \
        next();                                                                                    \
        use(local);                                                                                \
    }
#define FOUR(f, name, next)                                                                        \
    f(name##3, next) f(name##2, name##3) f(name##1, name##2) f(name, name##1)
#define LAYERS_4(name, next)                                                                       \
    LAYER(name##c, next) LAYER(name##b, name##c) LAYER(name##a, name##b) LAYER(name, name##a)
#define LAYERS_16(name, next)                                                                      \
    LAYERS_4(name##f, next)                                                                        \
    LAYERS_4(name##e, name##f) LAYERS_4(name##d, name##e) LAYERS_4(name, name##d)
FOUR(LAYERS_16, layer, abort)

static void endless(void)
{
    walk(0, -1, NULL);
}

static void irregular(void)
{
    parse_value(1);
}

static void printing(void)
{
    describe(0);
}

static void healthy(void)
{
    walk(0, 2000, NULL);
}

static void variable_length(void)
{
    read_record(100 << 20);
}

static void alloca_at_depth(void)
{
    descend(40);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"endless", endless},        {"irregular", irregular}, {"printing", printing},
        {"healthy", healthy},        {"array", render},        {"variable-length", variable_length},
        {"alloca", alloca_at_depth}, {"layers", layer},        {0},
    };
    return run_scenario(scenarios, argc, argv);
}
