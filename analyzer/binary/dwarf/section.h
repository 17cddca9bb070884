/* One DWARF section, unpacked only as far as it has been needed. */
#ifndef COREWISE_BINARY_DWARF_SECTION_H
#define COREWISE_BINARY_DWARF_SECTION_H

#include "base/map.h"
#include "binary/image.h"

enum packing { PACKING_NONE, PACKING_ZLIB, PACKING_ZSTD };

struct debug_section {
    struct bytes bytes; /* the whole of it; the address never changes */
    size_t ready;       /* how many of them are valid so far */
    enum packing packing;
    struct bytes packed;
    uint8_t *buffer;
    bool has_units;        /* each with a length in front, and only some will be read */
    bool has_loose_heads;  /* libdw reads their headers unasked */
    bool has_chosen;       /* between the two ways to unpack it */
    struct blocks *blocks; /* for the second; see blocks.h */
    struct map expected;   /* units that will be asked for, by offset */
    struct image *image;
    const char *name;
};

/* `name` is a literal such as ".debug_info". A section that is missing is left empty. So is one
 * that cannot be unpacked, and the image records the loss. */
void debug_section_open(struct debug_section *section, struct image *image, const char *name);
void debug_section_close(struct debug_section *section);

/* Gives back the pages of a large section that its file can supply again. Pointers stay good. */
void debug_section_release(const struct debug_section *section);

/* All the valid bytes, which are fewer than its size if the section is damaged. */
struct bytes debug_section_whole(struct debug_section *section);
/* For something at `offset` whose size is not yet known. A margin mostly saves starting again. */
struct bytes debug_section_expect(struct debug_section *section, uint64_t offset);
/* Makes sure of the header of every unit, with its first entry. */
void debug_section_heads(struct debug_section *section);
/* Makes sure of the unit that holds `offset`. */
void debug_section_around(struct debug_section *section, uint64_t offset, bool big_endian);
/* The unit at `offset`, without its length field; empty if there is none. `offset_size` is 4 or 8.
 */
struct bytes debug_section_unit(struct debug_section *section, uint64_t offset, bool big_endian,
                                size_t *offset_size);

#endif
