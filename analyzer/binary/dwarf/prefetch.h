/* Inflates, ahead of time and side by side, what the packed sections hold for the units in use. */
#ifndef COREWISE_BINARY_DWARF_PREFETCH_H
#define COREWISE_BINARY_DWARF_PREFETCH_H

#include "binary/dwarf/info.h"

/* Whether only the part up to the unit in use is needed; the other sections are needed whole. */
bool debug_is_read_in_part(size_t id);
/* For the units up to the one at `unit_offset`. Only a guess: readers still ask for their bytes. */
void debug_prefetch(struct debug_section sections[DEBUG_SECTION_COUNT], uint64_t unit_offset);

#endif
