/* The few Thumb-2 encodings that are read without a disassembler. */
#ifndef COREWISE_ARCH_THUMB_H
#define COREWISE_ARCH_THUMB_H

#include <stdbool.h>
#include <stdint.h>

/* Whether this halfword starts a 4-byte instruction. */
static inline bool thumb_is_wide(uint16_t first)
{
    return first >= 0xe800;
}

/* Linux's breakpoint, which is an undefined instruction, or BKPT. */
static inline bool thumb_is_breakpoint(uint16_t halfword)
{
    return halfword == 0xde01 || halfword >> 8 == 0xbe;
}

/* How many instructions this one makes conditional; 0 unless it is an IT. */
static inline unsigned thumb_it_length(uint16_t halfword)
{
    unsigned length = halfword >> 8 == 0xbf ? 4 : 0;
    for (unsigned mask = halfword; length > 0 && !(mask & 1); mask >>= 1)
        length--;
    return length;
}

#endif
