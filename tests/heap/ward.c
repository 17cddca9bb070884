/* One way of damaging or filling the heap for each letter. test_heap.py says what each must give.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

struct patient {
    long references;
    int *chart;
    char name[24];
};

struct ward {
    char *roster;
    struct patient *patient;
};

static void *volatile kept[64];
static volatile size_t little = 20;

KEEP static void take_more(void)
{
    for (int i = 0; i < 8; i++)
        kept[i] = malloc(i < 4 ? sizeof(struct patient) : 5000);
}

KEEP static int read_chart(struct patient *patient)
{
    return patient->chart[1];
}

static void *churn(void *seed)
{
    void *blocks[500] = {0};
    for (unsigned state = (unsigned)(size_t)seed;;) {
        unsigned i = (unsigned)rand_r(&state) % 500;
        free(blocks[i]);
        blocks[i] = malloc((size_t)rand_r(&state) % (i % 7 ? 120 : 9000));
    }
    return NULL;
}

static void *overrun(void *data)
{
    struct ward *ward = data;
    ward->roster = malloc(little);
    strcpy(ward->roster, little ? "Ada, Grace, Edsger, Barbara and Niklaus" : "");
    take_more();
    abort();
}

/* Leaves a free block in one of the last bins of the thread's own arena. */
static void *leave_large_gap(void *data)
{
    kept[2] = malloc(1); /* parts it from the thread's cache, which is freed on the way out */
    kept[0] = malloc(100000);
    for (int i = 0; i < 1000; i++)
        kept[1] = malloc(sizeof(struct patient));
    free(kept[0]);
    kept[0] = malloc(110000);
    return data;
}

static void *free_from_both_arenas(void *block)
{
    kept[0] = malloc(400);
    free(block);
    free(kept[0]);
    abort();
}

int main(int argc, char **argv)
{
    static struct patient *patients[5000];
    struct ward *ward = calloc(1, sizeof *ward);
    pthread_t thread;
    switch (argv[1][0]) {
    case 'o':
        overrun(ward);
        break;
    case 't':
        pthread_create(&thread, NULL, overrun, ward);
        pthread_join(thread, NULL);
        break;
    case 's':
        ward->patient = malloc(sizeof ward->patient);
        memset(ward->patient, 0, little * 2);
        break;
    case 'w':
        ward->patient = malloc(sizeof *ward->patient);
        free(kept[0] = malloc(sizeof *ward->patient));
        free(ward->patient);
        ward->patient->references--;
        abort();
    case 'u':
        kept[0] = calloc(1, sizeof *ward->patient);
        ward->patient = calloc(1, sizeof *ward->patient);
        kept[1] = calloc(1, sizeof *ward->patient);
        free(ward->patient);
        return read_chart(ward->patient) + argc;
    case 'f':
        for (int i = 0; i < 5000; i++)
            patients[i] = calloc(1, sizeof *patients[i]);
        kept[0] = malloc(1 << 20);
        abort();
    case 'g':
        pthread_create(&thread, NULL, leave_large_gap, NULL);
        pthread_join(thread, NULL);
        free(kept[1]);
        abort();
    case 'b':
        /* With the break unable to grow, the main arena goes on in mappings of its own. */
        (void)mmap(sbrk(0), 1, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (int i = 0; i < 5000; i++)
            patients[i] = calloc(1, 400);
        (void)mmap(NULL, 4 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        pthread_create(&thread, NULL, free_from_both_arenas, patients[0]);
        pthread_join(thread, NULL);
        break;
    case 'c':
        for (size_t i = 0; i < 4; i++)
            pthread_create(&thread, NULL, churn, (void *)i);
        usleep((useconds_t)atoi(argv[2]));
        abort();
    }
    take_more();
    return patients[argc] != NULL;
}
