/* The user's cache folder. Whatever goes wrong with it costs only time, so nothing here reports
 * errors. */
#ifndef COREWISE_BASE_DISK_CACHE_H
#define COREWISE_BASE_DISK_CACHE_H

#include "base/text.h"

/* Until this is called there is no cache. */
void disk_cache_enable(void);
/* NULL when there is none. */
const char *disk_cache_folder(void);

/* A descriptor to read, or -1. The entry counts as used now. */
int disk_cache_open(const char *name);
void disk_cache_remove(const char *name);

/* Has `write` fill an entry of about `size` bytes, unless another process does so meanwhile. The
 * oldest entries make room. Gives what disk_cache_open() then does. */
int disk_cache_make(const char *name, uint64_t size, bool (*write)(void *data, int fd), void *data);

struct cache_usage {
    size_t entries;
    uint64_t size;
};

/* Removes the oldest entries until the rest take at most `most`, and says what is left. */
struct cache_usage disk_cache_trim(uint64_t most);

#endif
