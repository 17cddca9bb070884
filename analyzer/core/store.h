/* The plain bytes of a core, by offset, whatever they were packed in. */
#ifndef COREWISE_CORE_STORE_H
#define COREWISE_CORE_STORE_H

#include "base/source.h"

enum { STORE_PAGE_SIZE = 4096, STORE_CACHED_PAGES = 31 };

struct cached_page {
    uint64_t number; /* plus one, so that 0 is an empty slot */
    size_t size;
};

struct store {
    struct source *source;
    uint64_t size;
    struct cached_page cached[STORE_CACHED_PAGES];
    uint8_t *pages;
};

/* `store` starts as {0}. Close it even after a failure. */
bool store_open(struct store *store, struct source *source, struct arena *arena, struct error *err);
void store_close(struct store *store);

/* Both return how many bytes there were. */
size_t store_read(struct store *store, uint64_t offset, void *out, size_t size);
size_t store_read_cached(struct store *store, uint64_t offset, void *out, size_t size);
int store_descriptor(struct store *store);

#endif
