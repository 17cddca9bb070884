/* An entry is a checksum, and then a stamp and a string for each file. */
#include "locate/id_memo.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/disk_cache.h"
#include "base/file.h"
#include "base/heap.h"

enum { WORTH_SAVING = 500 };

void id_memo_load(struct id_memo *memo, const char *kind, struct string_list folders,
                  struct arena *arena)
{
    uint64_t hash = 0, stamp;
    for (size_t i = 0; i < folders.count; i++) {
        SCOPED(free) char *real = realpath(folders.items[i], NULL);
        hash = real ? XXH3_64bits_withSeed(real, strlen(real), hash) : hash;
    }
    snprintf(memo->name, sizeof memo->name, "%s-%016" PRIx64, kind, hash);
    SCOPED(file_close) const int fd = disk_cache_open(memo->name);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || (size_t)status.st_size <= sizeof hash ||
        (uint64_t)status.st_size > LIMIT_TEXT_SIZE)
        return;
    char *records = ARENA_ARRAY(arena, char, (size_t)status.st_size);
    const size_t size =
        file_read_at(fd, sizeof hash, records, (size_t)status.st_size - sizeof hash);
    if (file_read_at(fd, 0, &hash, sizeof hash) != sizeof hash ||
        hash != XXH3_64bits(records, size))
        return;
    for (char *at = records; at + sizeof stamp < records + size; at += strlen(at) + 1) {
        memcpy(&stamp, at, sizeof stamp);
        at += sizeof stamp;
        map_put(&memo->known, stamp, at, arena);
    }
}

uint64_t id_memo_stamp(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    const uint64_t traits[] = {status.st_dev, status.st_ino, (uint64_t)status.st_size,
                               (uint64_t)status.st_ctim.tv_sec, (uint64_t)status.st_ctim.tv_nsec};
    return XXH3_64bits(traits, sizeof traits);
}

void id_memo_note(struct id_memo *memo, uint64_t stamp, const char *id)
{
    memo->learned += !map_get(&memo->known, stamp);
    text_add_bytes(&memo->latest, &stamp, sizeof stamp);
    text_add_bytes(&memo->latest, id, strlen(id) + 1);
}

static bool write_entry(void *data, int fd)
{
    const struct text *records = data;
    const uint64_t hash = XXH3_64bits(records->data, records->length);
    return file_write_all(fd, &hash, sizeof hash) &&
           file_write_all(fd, records->data, records->length);
}

void id_memo_close(struct id_memo *memo)
{
    if (memo->learned >= WORTH_SAVING && disk_cache_folder()) {
        disk_cache_remove(memo->name);
        file_close(
            &(int){disk_cache_make(memo->name, memo->latest.length, write_entry, &memo->latest)});
    }
    text_free(&memo->latest);
}
