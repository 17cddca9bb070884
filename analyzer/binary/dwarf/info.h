/* The DWARF in one file. Nothing is inflated until it is needed. All of it lives as long as the
 * image, and its addresses are the file's own. */
#ifndef COREWISE_BINARY_DWARF_INFO_H
#define COREWISE_BINARY_DWARF_INFO_H

#include <elfutils/libdw.h>

#include "base/map.h"
#include "base/strings.h"
#include "binary/dwarf/section.h"
#include "binary/dwarf/wrapper.h"
#include "model/value.h"

enum debug_section_id {
    DEBUG_INFO,
    DEBUG_TYPES,
    DEBUG_ABBREV,
    DEBUG_STR,
    DEBUG_STR_OFFSETS,
    DEBUG_LINE_STR,
    DEBUG_ADDR,
    DEBUG_RANGES,
    DEBUG_RNGLISTS,
    DEBUG_LOC,
    DEBUG_LOCLISTS,
    DEBUG_LINE,
    DEBUG_ARANGES,
    DEBUG_SECTION_COUNT
};

struct debug_info;

/* A compilation unit. Every entry that can be reached from `root` is ready for libdw, but a list
 * of locations is not: see debug_unit_location(). */
struct debug_unit {
    struct debug_info *info;
    struct arena *arena;
    bool big_endian;
    Dwarf_Die root;         /* in the .dwo file, for a split unit whose file was found */
    Dwarf_Die head;         /* in the main file; it names the line table */
    const char *split_path; /* of the .dwo file; or NULL */
    uint64_t lowest_code;   /* anything lower is what the linker left of a discarded function */

    bool split_sought;
    struct debug_wrapper split; /* holds `root`, once that is joined */

    /* For later stages to keep their work in. */
    struct line_table *lines;
    struct function_index *functions;
};

/* `shared`, which may be NULL, is the file that its dwz link names. Only the first call heeds it.
 */
struct debug_info *debug_info_of(struct image *image, struct image *shared);
/* The unit whose code covers `address`, or NULL. A split one is not yet joined to its file. */
struct debug_unit *debug_info_unit_at(struct debug_info *info, uint64_t address);
/* Each unit in turn, from an `offset` of 0, which it moves on; then NULL. */
struct debug_unit *debug_info_next_unit(struct debug_info *info, uint64_t *offset);
/* Says that `address` will be asked for, so that a packed section is inflated in one go. */
void debug_info_expect(struct debug_info *info, uint64_t address);
/* The units that may be split, in `arena`, some of them more than once. */
struct debug_unit **debug_info_skeletons(struct debug_info *info, struct arena *arena,
                                         size_t *count);
/* Its .debug_frame, without the cost of the other sections; NULL if there is none. */
Dwarf_CFI *debug_info_frames(struct image *image);

struct debug_section *debug_unit_section(const struct debug_unit *unit, enum debug_section_id id);
/* The expression that a location attribute gives at `address`; false if there is none. */
bool debug_unit_location(const struct debug_unit *unit, Dwarf_Attribute *attribute,
                         uint64_t address, Dwarf_Op **ops, size_t *count);

#endif
