/* The odds and ends that a program gathers over the years. */
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

struct basket {
    char *bytes;
    size_t used;
};

struct tree {
    struct tree *next;
    const char *variety;
    int age;
    void (*on_ripe)(struct tree *);
};

extern volatile int season;
extern int baskets_out;

void sorry(const char *format, ...) __attribute__((noreturn));
void enough(int code);
void insist(int holds, const char *what);
void no_way(void) __attribute__((noreturn));
void toss(void *block);
char *twin(const char *text);
void basket_add(struct basket *basket, const void *bytes, size_t size);
int market(const char *job, int way);

static inline void pour(void *to, const void *from, size_t size)
{
    memcpy(to, from, size);
}

#ifdef __cplusplus
}
#endif
