/* A struct in the heap comes to hold a bad pointer, in one way for each letter. */
#include <stdlib.h>
#include <string.h>

#define KEEP __attribute__((noinline))

struct bed {
    struct bed *next;
    const char *label;
    long number;
    const char *notes;
};

struct visit {
    const char *doctor;
    long minutes, fee, room;
};

struct cot {
    const char *label;
    char initials[8];
    const char *notes;
};

struct ward {
    struct bed *bed;
    struct visit *visit;
    struct cot *cot;
    char *memo;
};

static struct ward *volatile kept;
static const char *volatile memo = "call the night nurse at ten, ok";

KEEP static int read_bed(const struct ward *ward, const struct bed *bed)
{
    return bed->label[0] + bed->notes[0] + (ward->memo != NULL);
}

KEEP static int read_cot(const struct cot *cot)
{
    return cot->notes[0];
}

KEEP static struct bed *new_bed(void)
{
    struct bed *bed = malloc(sizeof *bed);
    bed->next = NULL;
    bed->label = "window";
    bed->number = 1;
    return bed;
}

int main(int argc, char **argv)
{
    struct ward *ward = kept = calloc(1, sizeof *ward);
    const struct bed *bed;
    ward->bed = new_bed();
    ward->bed->notes = "";
    switch (argv[argc - 1][0]) {
    case 't':
        free(ward->bed);
        ward->memo = strdup(memo);
        break;
    case 's':
        free(ward->bed);
        ward->visit = malloc(sizeof *ward->visit);
        *ward->visit = (struct visit){"Lister", 45, 80, 7};
        break;
    case 'u':
        ward->memo = strdup(memo);
        ward->memo[read_bed(ward, ward->bed) % 2] = 'C';
        free(ward->memo);
        ward->memo = NULL;
        ward->bed = new_bed();
        break;
    case 'l':
        free(new_bed());
        free(ward->bed);
        bed = ward->bed->next;
        for (int i = 0; i < 3; i++)
            ward->visit = memset(malloc(sizeof *ward->visit), 0, sizeof *ward->visit);
        return read_bed(ward, bed) + 1;
    case 'a':
        ward->cot = malloc(sizeof *ward->cot);
        ward->cot->label = "door";
        memcpy(ward->cot->initials, memo, (size_t)argc * 8);
        return read_cot(ward->cot);
    }
    return read_bed(ward, ward->bed) + (ward->visit != NULL);
}
