#include "core/store.h"

#include "base/file.h"
#include "base/heap.h"

bool store_open(struct store *store, struct source *source, struct arena *arena, struct error *err)
{
    (void)arena;
    if (!source->seekable)
        return error_set(err, ERROR_UNSUPPORTED, "%s: not a regular file", source->path);
    store->source = source;
    store->size = source->size;
    return true;
}

void store_close(struct store *store)
{
    free(store->pages);
    store->pages = NULL;
}

size_t store_read(struct store *store, uint64_t offset, void *out, size_t size)
{
    if (offset >= store->size || size == 0)
        return 0;
    size = (size_t)smaller_of(size, store->size - offset);
    struct bytes in_head = bytes_slice(source_head(store->source), offset, size);
    if (!in_head.data)
        return file_read_at(store->source->fd, offset, out, size);
    memcpy(out, in_head.data, size);
    return size;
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

int store_descriptor(struct store *store)
{
    return store->source->fd;
}
