/* What each CPU's ABI says about linking: the PLT, the reach of symbols, and plain relocations. */
#ifndef COREWISE_ARCH_LINKAGE_H
#define COREWISE_ARCH_LINKAGE_H

#include "arch/arch.h"

struct plt_layout {
    unsigned header_size;
    unsigned stub_size; /* 0 when unknown */
    bool in_slot_order; /* stub N jumps through the Nth lazily bound slot */
};

/* What the lazily bound relocations say. TLS descriptors are among them, but have no stubs. */
struct plt_slots {
    uint64_t count, lowest;
    bool has_tls_descriptors;
};

/* For a section called .plt, .plt.sec or .plt.got. */
struct plt_layout plt_layout_of(const struct arch *arch, const char *section, struct bytes code,
                                const struct plt_slots *slots);
/* The slot of the global offset table that a stub jumps through, where its code says. */
bool plt_slot_of(const struct arch *arch, uint64_t address, uint64_t size, struct bytes code,
                 uint64_t *slot);

/* Whether the code at a symbol with no size returns or jumps away for good before `address`. This
 * bounds a function, and so comes before function_at(). */
bool unsized_ends_before(const struct arch *arch, struct code code, uint64_t address);

bool relocation_is_tls_descriptor(uint16_t elf_machine, uint64_t type);

/* The bytes that a relocation of this type fills with a symbol's address; 0 for any other type. */
size_t relocation_width(uint16_t elf_machine, uint64_t type);

#endif
