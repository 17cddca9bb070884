/* Makes the mistake that the first argument names, for a sanitizer to find. */
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

static int *volatile rows;
volatile int total = INT_MAX;

NOINLINE int read_row(void)
{
    rows = calloc(2, sizeof *rows);
    free(rows);
    return rows[1];
}

NOINLINE void add_to_total(int amount)
{
    total = total + amount;
}

NOINLINE void *reset_total(void *unused)
{
    total = 0;
    return unused;
}

/* A relaxed flag orders the two writes in time, but not for the sanitizer. */
static int was_reset;

static void *reset_first(void *unused)
{
    reset_total(unused);
    __atomic_store_n(&was_reset, 1, __ATOMIC_RELAXED);
    return unused;
}

static void *free_first(void *unused)
{
    free(rows);
    __atomic_store_n(&was_reset, 1, __ATOMIC_RELAXED);
    return unused;
}

static pthread_t run_to_its_end(void *(*work)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    while (!__atomic_load_n(&was_reset, __ATOMIC_RELAXED))
        continue;
    return thread;
}

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "freed") == 0)
        return read_row();
    if (strcmp(argv[1], "overflow") == 0)
        add_to_total(argc);
    if (strcmp(argv[1], "race") == 0) {
        pthread_t thread = run_to_its_end(reset_first);
        reset_total(NULL);
        return pthread_join(thread, NULL);
    }
    if (strcmp(argv[1], "freed-by-thread") == 0) {
        rows = calloc(2, sizeof *rows);
        pthread_t thread = run_to_its_end(free_first);
        total = rows[1];
        return pthread_join(thread, NULL);
    }
    abort();
}
