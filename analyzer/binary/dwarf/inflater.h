/* Unpacks a section piece by piece, and can be copied to come back to a place. */
#ifndef COREWISE_BINARY_DWARF_INFLATER_H
#define COREWISE_BINARY_DWARF_INFLATER_H

#include "binary/dwarf/section.h"

struct inflater;

struct inflater *inflater_open(const struct debug_section *section);
/* Only for zlib's packing. */
struct inflater *inflater_copy(const struct inflater *inflater);
void inflater_close(struct inflater *inflater);
SCOPED_POINTER(inflater_close, struct inflater)

/* False unless there were that many bytes and, with the last of them, the checksum is right. */
bool inflater_read(struct inflater *inflater, uint8_t *out, size_t size);

#endif
