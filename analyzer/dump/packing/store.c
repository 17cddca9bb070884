#include "dump/packing/store.h"

#include <errno.h>

#include "base/file.h"
#include "base/heap.h"
#include "base/limits.h"

/* A debugger's section headers follow the last segment, 64 bytes for each. */
enum { TRAILER_SIZE = 8 << 20 };

bool store_recognises_packing(struct bytes head)
{
    return codec_recognise(head) || apport_recognises(head);
}

bool store_open(struct store *store, struct source *source, struct arena *arena, struct error *err)
{
    store->source = source;
    store->arena = arena;
    if (source->seekable && !store_recognises_packing(source_head(source))) {
        store->size = source->size;
        return true;
    }
    store->unpacker = ARENA_NEW(arena, struct unpacker);
    return unpack_open(store->unpacker, source, arena, err);
}

void store_close(struct store *store)
{
    if (store->unpacker)
        unpack_close(store->unpacker);
    free(store->pages);
    *store = (struct store){0};
}

static void record_failure(struct store *store, const struct error *failure)
{
    store->failure = arena_copy(store->arena, failure, sizeof *failure);
}

bool store_check(const struct store *store, struct error *err)
{
    if (store->failure)
        *err = *store->failure;
    return !store->failure;
}

uint64_t store_reach(struct store *store, uint64_t end)
{
    if (end > store->size && store->unpacker && !store->is_sealed && !store->failure) {
        struct error failure;
        if (unpack_reach(store->unpacker, end, &failure))
            store->size = store->unpacker->size;
        else
            record_failure(store, &failure);
    }
    return smaller_of(end, store->size);
}

void store_mark_bulk(struct store *store, uint64_t offset, uint64_t size)
{
    if (store->unpacker)
        unpack_mark_bulk(store->unpacker, offset, size);
}

void store_seal(struct store *store, uint64_t expected_size)
{
    if (store_reach(store, expected_size) == expected_size)
        store_reach(store, smaller_of(expected_size + TRAILER_SIZE, LIMIT_UNPACKED_SIZE));
    store->is_sealed = true;
}

/* A file that holds the range; it has no descriptor after a failure. */
static struct file_span file_holding(struct store *store, uint64_t offset, uint64_t size)
{
    struct error failure;
    if (!store->failure && store->unpacker &&
        !unpack_fetch(store->unpacker, offset, size, &failure))
        record_failure(store, &failure);
    if (store->failure)
        return (struct file_span){.fd = -1};
    return store->unpacker ? (struct file_span){store->unpacker->file, 0, store->size}
                           : source_span(store->source);
}

size_t store_read(struct store *store, uint64_t offset, void *out, size_t size)
{
    uint64_t end;
    if (!checked_add(offset, size, &end) || (end = store_reach(store, end)) <= offset)
        return 0;
    size = (size_t)(end - offset);
    if (!store->unpacker && end <= store->source->head_size) {
        memcpy(out, store->source->head + offset, size);
        return size;
    }
    const struct file_span file = file_holding(store, offset, size);
    if (file.fd < 0)
        return 0;
    errno = 0;
    size_t got = file_read_at(file.fd, file.start + offset, out, size);
    if (got < size) {
        struct error failure;
        error_set(&failure, ERROR_UNREADABLE, "%s: %s", store->source->path,
                  errno ? strerror(errno) : "shrank while it was being read");
        record_failure(store, &failure);
    }
    return got;
}

static struct bytes cached_page(struct store *store, uint64_t number)
{
    if (!store->pages)
        store->pages = heap_resize(NULL, STORE_CACHED_PAGES, STORE_PAGE_SIZE);
    size_t slot = number % STORE_CACHED_PAGES;
    struct cached_page *page = &store->cached[slot];
    uint8_t *data = store->pages + slot * STORE_PAGE_SIZE;
    if (page->number != number + 1) {
        page->number = number + 1;
        page->size = store_read(store, number * STORE_PAGE_SIZE, data, STORE_PAGE_SIZE);
    }
    return (struct bytes){data, page->size};
}

size_t store_read_cached(struct store *store, uint64_t offset, void *out, size_t size)
{
    if (size >= STORE_PAGE_SIZE)
        return store_read(store, offset, out, size);
    size_t done = 0;
    while (done < size && offset < store->size) {
        struct bytes page = cached_page(store, offset / STORE_PAGE_SIZE);
        size_t within = offset % STORE_PAGE_SIZE;
        if (within >= page.size)
            break;
        size_t count = (size_t)smaller_of(size - done, page.size - within);
        memcpy((uint8_t *)out + done, page.data + within, count);
        done += count;
        offset += count;
    }
    return done;
}

struct file_span store_file(struct store *store)
{
    return file_holding(store, 0, store->size);
}
