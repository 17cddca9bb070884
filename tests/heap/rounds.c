/* Mistakes with a list of beds, one for each letter. test_stale.py says what each must give. */
#include <assert.h>
#include <stdlib.h>

#ifndef SPARE
#define SPARE 8
#endif
#define KEEP __attribute__((noinline))

struct bed {
    struct bed *next;
    int *chart;
    long is_made;
    char *notes;
    char spare[SPARE];
};

static void *volatile kept[8];
static volatile int one = 1;

KEEP static struct bed *make_beds(int count)
{
    struct bed *first = NULL;
    for (int i = 0; i < count; i++) {
        struct bed *bed = calloc(1, sizeof *bed);
        kept[i] = malloc(24);
        bed->next = first;
        bed->is_made = 1;
        first = bed;
    }
    return first;
}

KEEP static void clear_beds(struct bed *bed)
{
    while (bed) {
        struct bed *next = bed->next;
        free(bed);
        bed = next;
    }
}

KEEP static void clear_too_early(struct bed *bed)
{
    for (; bed; bed = ((volatile struct bed *)bed)->next)
        free(bed);
}

KEEP static void drop_bed(struct bed *bed)
{
    for (int i = 0; i <= one; i++)
        free(bed);
}

KEEP static void drop_with_notes(struct bed *bed)
{
    free(bed->notes);
    free(bed);
}

KEEP static void check_bed(const struct bed *bed, int beds)
{
    assert(beds > 0);
    assert(bed->next == NULL);
}

KEEP static int read_charts(struct bed **beds, int count)
{
    int sum = 0;
    for (int i = 0; i <= count; i++)
        sum += (int)beds[i]->is_made;
    return sum;
}

struct cursor {
    struct bed *at;
    long step;
};

KEEP static int follow(struct cursor cursor)
{
    return ((char *)kept[0])[(long)cursor.at->next * cursor.step];
}

int main(int argc, char **argv)
{
    struct bed *beds = make_beds(argv[1][0] == 'a' ? 1 : 3), **row = calloc(2, sizeof(void *));
    switch (argv[1][0]) {
    case 'l':
        free(beds);
        clear_beds(beds);
        break;
    case 'e':
        clear_too_early(beds);
        break;
    case 'd':
        drop_bed(beds);
        break;
    case 'o':
        beds->notes = malloc(100);
        drop_with_notes(beds);
        drop_with_notes(beds);
        break;
    case 'w':
        free(beds->next);
        free(beds);
        ((volatile struct bed *)beds)->next = beds; /* the key stays, so free() still objects */
        free(beds);
        break;
    case 'a':
        free(beds);
        check_bed(beds, argc - 2);
        break;
    case 'n':
        free(beds);
        beds = malloc(sizeof *beds);
        return (int)beds->next->is_made;
    case 'r':
        row[0] = row[1] = beds;
        return read_charts(row, 2 * one);
    case 'h':
        kept[0] = malloc(100);
        row[0] = row[1] = row[2] = beds;
        return read_charts(row, 3 * one);
    case 'c':
        free(beds);
        return follow((struct cursor){beds, 1});
    case 'm':
        free(beds->next);
        free(beds);
        ((volatile int *)beds)[1] ^= 0x3000;
        kept[0] = malloc(sizeof *beds);
        kept[1] = malloc(sizeof *beds);
        break;
    case 'p':
        kept[0] = calloc(1, 24);
        kept[1] = calloc(1, 24);
        ((void **)kept[0])[2 + one] = (void *)0x555555555541;
        free(kept[1]);
        break;
    }
    return 0;
}
