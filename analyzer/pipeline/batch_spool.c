#include "pipeline/batch_spool.h"

#include <assert.h>
#include <errno.h>

#include "base/file.h"
#include "base/heap.h"

struct spool {
    struct arena *arena;
    int fd;
    int failure; /* an errno */
    uint64_t *ends;
    size_t count;
    char *last_read;
};

struct spool *spool_open(struct error *err)
{
    int fd = file_open_temporary(err);
    if (fd < 0) {
        err->kind = ERROR_OUTPUT;
        return NULL;
    }
    struct arena *arena = arena_open();
    struct spool *spool = ARENA_NEW(arena, struct spool);
    spool->arena = arena;
    spool->fd = fd;
    return spool;
}

void spool_close(struct spool *spool)
{
    file_close(&spool->fd);
    free(spool->last_read);
    arena_close(spool->arena);
}

static uint64_t start_of(const struct spool *spool, size_t number)
{
    return number ? spool->ends[number - 1] : 0;
}

void spool_add(struct spool *spool, const char *text)
{
    size_t size = strlen(text);
    if (!spool->failure && !file_write_all(spool->fd, text, size))
        spool->failure = errno;
    uint64_t end = start_of(spool, spool->count) + size;
    *ARENA_PUSH(spool->arena, spool->ends, spool->count) = end;
}

bool spool_check(const struct spool *spool, struct error *err)
{
    if (!spool->failure)
        return true;
    return error_set(err, ERROR_OUTPUT,
                     "cannot write a temporary file: %s; set TMPDIR to a folder with more room",
                     strerror(spool->failure));
}

const char *spool_text(struct spool *spool, size_t number, struct error *err)
{
    assert(number < spool->count);
    uint64_t start = start_of(spool, number);
    size_t size = (size_t)(spool->ends[number] - start);
    spool->last_read = heap_resize(spool->last_read, size + 1, 1);
    if (file_read_at(spool->fd, start, spool->last_read, size) != size) {
        error_set(err, ERROR_OUTPUT, "cannot read a temporary file back");
        return NULL;
    }
    spool->last_read[size] = '\0';
    return spool->last_read;
}
