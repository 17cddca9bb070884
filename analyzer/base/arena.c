#include "base/arena.h"

#include <stdalign.h>
#include <stdio.h>

#include "base/heap.h"

enum { BLOCK_SIZE = 64 * 1024, FIRST_CAPACITY = 4 };

struct block {
    struct block *next;
    alignas(max_align_t) uint8_t data[];
};

struct arena {
    struct block *shared; /* of BLOCK_SIZE each; the first is being filled */
    struct block *large;  /* of one allocation each */
    size_t used;          /* of the first shared block */
};

struct arena *arena_open(void)
{
    return heap_zeroed(1, sizeof(struct arena));
}

static void free_blocks(struct block *block)
{
    while (block) {
        struct block *next = block->next;
        free(block);
        block = next;
    }
}

void arena_close(struct arena *arena)
{
    if (!arena)
        return;
    free_blocks(arena->shared);
    free_blocks(arena->large);
    free(arena);
}

void arena_reset(struct arena *arena)
{
    free_blocks(arena->large);
    if (arena->shared) {
        free_blocks(arena->shared->next);
        arena->shared->next = NULL;
    }
    *arena = (struct arena){.shared = arena->shared};
}

static void *link_block(struct block **list, struct block *block)
{
    block->next = *list;
    *list = block;
    return block->data;
}

void *arena_array(struct arena *arena, size_t count, size_t size)
{
    uint64_t wanted;
    if (!checked_multiply(count, size, &wanted) || wanted > SIZE_MAX / 2)
        heap_exhausted();
    size_t bytes = (size_t)wanted;
    /* AddressSanitizer sees an overrun only in an allocation that has a block to itself. */
    if (ADDRESS_SANITIZER || bytes > BLOCK_SIZE / 4)
        return link_block(&arena->large, heap_zeroed(1, sizeof(struct block) + bytes));

    size_t padded = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!arena->shared || padded > BLOCK_SIZE - arena->used) {
        link_block(&arena->shared, heap_resize(NULL, 1, sizeof(struct block) + BLOCK_SIZE));
        arena->used = 0;
    }
    void *memory = arena->shared->data + arena->used;
    arena->used += padded;
    return memset(memory, 0, bytes);
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t size)
{
    /* The capacity is implied: the least power of two that has held `count`. */
    bool full = count >= FIRST_CAPACITY && (count & (count - 1)) == 0;
    if (items && !full) {
        memset((uint8_t *)items + count * size, 0, size);
        return items;
    }
    void *larger = arena_array(arena, full ? 2 * count : FIRST_CAPACITY, size);
    return items ? memcpy(larger, items, count * size) : larger;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    void *copy = arena_array(arena, size, 1);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_string(struct arena *arena, const char *string)
{
    return string ? arena_copy(arena, string, strlen(string) + 1) : NULL;
}

char *arena_substring(struct arena *arena, const char *start, size_t length)
{
    char *copy = arena_array(arena, length + 1, 1);
    return length ? memcpy(copy, start, length) : copy;
}

char *arena_vformat(struct arena *arena, const char *format, va_list arguments)
{
    char first_try[256];
    va_list again;
    va_copy(again, arguments);
    int result = vsnprintf(first_try, sizeof first_try, format, arguments);
    size_t length = result < 0 ? 0 : (size_t)result;
    char *string = arena_array(arena, length + 1, 1);
    if (length < sizeof first_try)
        memcpy(string, first_try, length);
    else
        vsnprintf(string, length + 1, format, again);
    va_end(again);
    return string;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *string = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return string;
}

char *arena_hex(struct arena *arena, struct bytes bytes)
{
    static const char digits[] = "0123456789abcdef";
    if (bytes.size == 0)
        return NULL;
    char *hex = arena_array(arena, 2 * bytes.size + 1, 1);
    for (size_t i = 0; i < bytes.size; i++) {
        hex[2 * i] = digits[bytes.data[i] >> 4];
        hex[2 * i + 1] = digits[bytes.data[i] & 15];
    }
    return hex;
}
