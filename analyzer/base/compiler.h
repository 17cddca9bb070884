/* The three GNU extensions that the project uses: cleanup, format checks and overflow builtins. */
#ifndef COREWISE_BASE_COMPILER_H
#define COREWISE_BASE_COMPILER_H

#include <stdbool.h>
#include <stdint.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Calls `close` on a variable when it leaves scope. The header that declares `close` enables this
 * with SCOPED_POINTER (a handle, skipped when NULL) or SCOPED_VALUE (a struct held by value). */
#define SCOPED(close) __attribute__((cleanup(close##_scoped)))

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type. */
#define SCOPED_POINTER(close, type)                                                                \
    static inline void close##_scoped(type **held)                                                 \
    {                                                                                              \
        if (*held)                                                                                 \
            close(*held);                                                                          \
    }

#define SCOPED_VALUE(close, type)                                                                  \
    static inline void close##_scoped(type *held)                                                  \
    {                                                                                              \
        close(held);                                                                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#if defined(__SANITIZE_ADDRESS__)
#define ADDRESS_SANITIZER true
#elif defined(__has_feature)
#define ADDRESS_SANITIZER __has_feature(address_sanitizer)
#else
#define ADDRESS_SANITIZER false
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* These return false on overflow. */
static inline bool checked_add(uint64_t a, uint64_t b, uint64_t *sum)
{
    return !__builtin_add_overflow(a, b, sum);
}

static inline bool checked_multiply(uint64_t a, uint64_t b, uint64_t *product)
{
    return !__builtin_mul_overflow(a, b, product);
}

static inline uint64_t smaller_of(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t larger_of(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

#endif
