/* A small C library of the depot's, loaded as a shared object. */
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct crate {
    char *label;
    size_t size;
    unsigned char *bytes;
    struct crate *next;
};

struct crate *crate_new(size_t size);
void crate_dispose(struct crate *crate);
void crate_fill(struct crate *crate, const void *data, size_t size);
size_t crate_count(const struct crate *first, size_t expected);
int crate_relabel(struct crate *crate, int revision);
void crate_seal(struct crate *crate, int seal);
void crate_weigh(struct crate *crate, int grams);
char *text_clone(const char *text);
void heap_return(void *memory, const char *owner);

#ifdef __cplusplus
}
#endif
