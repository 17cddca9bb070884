/* The descriptors that arch_find() chooses from. */
#ifndef COREWISE_ARCH_DESCRIPTORS_H
#define COREWISE_ARCH_DESCRIPTORS_H

#include "arch/arch.h"

/* In a layout's slots, a word that holds no register that we track. */
enum { SKIP = NO_REGISTER };

/* Consecutive slots, for a layout. */
#define FOUR_FROM(first) (first), (first) + 1, (first) + 2, (first) + 3
#define SIXTEEN_FROM(first)                                                                        \
    FOUR_FROM(first), FOUR_FROM((first) + 4), FOUR_FROM((first) + 8), FOUR_FROM((first) + 12)

/* The bytes of a string literal, without its terminator. */
#define CODE_BYTES(literal)                                                                        \
    {                                                                                              \
        (const uint8_t *)(literal), sizeof(literal) - 1                                            \
    }

#define LAYOUT(words, pc, status)                                                                  \
    {                                                                                              \
        .word_count = COUNT_OF(words), .slots = (words), .pc_word = (pc), .status_word = (status)  \
    }

extern const struct arch arch_x86_64, arch_i386, arch_aarch64, arch_arm, arch_riscv64, arch_ppc64,
    arch_ppc64le, arch_s390x;

static inline uint64_t word_at(struct cursor block, size_t index, size_t word_size)
{
    cursor_seek(&block, index * word_size);
    return cursor_uint(&block, word_size);
}

#endif
