/* Memory for plain data that is freed all at once. Allocations are zeroed and never fail. */
#ifndef COREWISE_BASE_ARENA_H
#define COREWISE_BASE_ARENA_H

#include <stdarg.h>

#include "base/bytes.h"

struct arena;

struct arena *arena_open(void);
void arena_close(struct arena *arena);
SCOPED_POINTER(arena_close, struct arena)

/* Forgets every allocation, but keeps a block for the next ones. */
void arena_reset(struct arena *arena);

void *arena_array(struct arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, type) ((type *)arena_array(arena, 1, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_array(arena, count, sizeof(type)))

/* Makes room for one more element in an array that only this function has grown, from NULL. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t size);

/* Appends a zeroed element and yields its address. Earlier elements may move. */
#define ARENA_PUSH(arena, items, count)                                                            \
    ((items) = arena_grow(arena, (void *)(items), count, sizeof(*(items))), &(items)[(count)++])

void *arena_copy(struct arena *arena, const void *data, size_t size);
/* NULL gives NULL. */
char *arena_string(struct arena *arena, const char *string);
/* Copies exactly `length` bytes and ends them with a NUL. */
char *arena_substring(struct arena *arena, const char *start, size_t length);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vformat(struct arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
/* Lower-case digits; no bytes give NULL. */
char *arena_hex(struct arena *arena, struct bytes bytes);

#endif
