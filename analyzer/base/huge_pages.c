#include "base/huge_pages.h"

#include <malloc.h>
#include <sys/mman.h>

#include "base/heap.h"

enum {
    HUGE_PAGE_SIZE = 2 << 20,
    HEAP_RESERVE = 24 << 20,
    /* Below this, clearing a huge page costs more than the small ones would. */
    WORTH_A_HUGE_PAGE = 256 << 10,
};

static size_t padding_after(uintptr_t address)
{
    return -address % HUGE_PAGE_SIZE;
}

void huge_pages_back_heap(void)
{
#ifdef M_TRIM_THRESHOLD
    /* Grow the heap by the reserve, and keep malloc() from going elsewhere or giving it back. */
    if (ADDRESS_SANITIZER || !mallopt(M_MMAP_THRESHOLD, HEAP_RESERVE + HUGE_PAGE_SIZE) ||
        !mallopt(M_TRIM_THRESHOLD, 2 * HEAP_RESERVE))
        return;
    char *reserve = malloc(HEAP_RESERVE);
    if (!reserve)
        return;
    size_t padding = padding_after((uintptr_t)reserve);
    madvise(reserve + padding, HEAP_RESERVE - padding, MADV_HUGEPAGE);
    /* What lies before the first boundary stays allocated and untouched, so that it is skipped. */
    static void *volatile skipped;
    skipped = realloc(reserve, padding + 1);
    (void)skipped;
#endif
}

static size_t mapped_size(size_t size)
{
    return size + padding_after(size);
}

void *huge_pages_map(size_t size)
{
    if (size < HUGE_PAGES_MAPPED_FROM)
        return calloc(size, 1);
    if (size > SIZE_MAX / 2)
        return NULL;
    const int advice = size < WORTH_A_HUGE_PAGE ? MADV_NOHUGEPAGE : MADV_HUGEPAGE;
    size = mapped_size(size);
    char *area = mmap(NULL, size + HUGE_PAGE_SIZE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED)
        return NULL;
    size_t padding = padding_after((uintptr_t)area);
    if (padding > 0)
        munmap(area, padding);
    munmap(area + padding + size, HUGE_PAGE_SIZE - padding);
    madvise(area + padding, size, advice);
    return area + padding;
}

void huge_pages_unmap(void *memory, size_t size)
{
    if (size < HUGE_PAGES_MAPPED_FROM)
        free(memory);
    else if (memory)
        munmap(memory, mapped_size(size));
}

void huge_pages_decline(void *memory, size_t size)
{
    if (size >= WORTH_A_HUGE_PAGE)
        madvise(memory, mapped_size(size), MADV_NOHUGEPAGE);
}
