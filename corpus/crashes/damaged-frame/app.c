/* Frames that are damaged without a bad return being taken. */
#include "scenario.h"

struct request {
    char name[16];
    long *counter;
};

volatile long sink;

OPAQUE void clear(void *buffer, size_t size)
{
    memset(buffer, 0, size);
}

/* As a buffer that is overrun by one word does. */
OPAQUE void clear_saved_frame_pointer(void)
{
    *(void *volatile *)__builtin_frame_address(0) = NULL;
}

OPAQUE void load_table(int size)
{
    char table[size];
    clear(table, 8);
    clear_saved_frame_pointer();
    sink++;
}

OPAQUE void count_request(long *counter, size_t name_size)
{
    struct request request = {"", counter};
    clear(request.name, name_size);
    ++*request.counter;
}

OPAQUE void copy_body(long size)
{
    volatile char body[size];
    body[0] = 1;
    clear((char *)body, 8);
}

static void frame_pointer(void)
{
    load_table(32);
    sink++;
}

static void local(void)
{
    long counter = 0;
    count_request(&counter, 96);
}

static void null_local(void)
{
    count_request(NULL, 16);
}

static void negative_size(void)
{
    copy_body(-50000000);
    sink++;
}

static void enormous_size(void)
{
    copy_body(1L << 60);
    sink++;
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"frame-pointer", frame_pointer}, {"local", local},
        {"null-local", null_local},       {"negative-size", negative_size},
        {"enormous-size", enormous_size}, {0},
    };
    return run_scenario(scenarios, argc, argv);
}
