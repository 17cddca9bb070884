#include "base/heap.h"

_Noreturn void heap_exhausted(void)
{
    quick_exit(HEAP_EXHAUSTED_STATUS);
}

bool heap_unless_exhausted(bool succeeded)
{
    if (!succeeded && errno == ENOMEM)
        heap_exhausted();
    return succeeded;
}

static void *checked(void *memory)
{
    if (!memory)
        heap_exhausted();
    return memory;
}

void *heap_zeroed(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *heap_resize(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, count ? count : 1, size ? size : 1));
}
