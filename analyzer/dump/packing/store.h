/* The plain bytes of a core, by offset, whatever they were packed in. */
#ifndef COREWISE_DUMP_PACKING_STORE_H
#define COREWISE_DUMP_PACKING_STORE_H

#include "dump/packing/unpack.h"

enum { STORE_PAGE_SIZE = 4096, STORE_CACHED_PAGES = 31 };

struct cached_page {
    uint64_t number; /* plus one, so that 0 is an empty slot */
    size_t size;
};

struct store {
    struct source *source;
    struct arena *arena;
    struct unpacker *unpacker; /* NULL for a plain file */
    uint64_t size;             /* of a packed core, as far as it has been reached */
    bool is_sealed;
    struct error *failure; /* the first; reads are short from then on */
    struct cached_page cached[STORE_CACHED_PAGES];
    uint8_t *pages;
};

bool store_recognises_packing(struct bytes head);

/* `store` starts as {0}. Close it even after a failure. */
bool store_open(struct store *store, struct source *source, struct arena *arena, struct error *err);
void store_close(struct store *store);

/* How many of the first `end` bytes there are. */
uint64_t store_reach(struct store *store, uint64_t end);
/* Says that a range is unlikely to be read. Only of use before store_seal(). */
void store_mark_bulk(struct store *store, uint64_t offset, uint64_t size);
/* Settles `size`. Whatever lies far beyond `expected_size` is never unpacked. */
void store_seal(struct store *store, uint64_t expected_size);

/* Both return how many bytes there were. */
size_t store_read(struct store *store, uint64_t offset, void *out, size_t size);
size_t store_read_cached(struct store *store, uint64_t offset, void *out, size_t size);
/* A file that holds every byte; it has no descriptor after a failure. */
struct file_span store_file(struct store *store);
/* False if a read has failed. */
bool store_check(const struct store *store, struct error *err);

#endif
