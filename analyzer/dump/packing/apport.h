/* The compressed core inside an apport report: "CoreDump: base64", then indented lines that are
 * each encoded on their own. */
#ifndef COREWISE_DUMP_PACKING_APPORT_H
#define COREWISE_DUMP_PACKING_APPORT_H

#include "base/source.h"

struct apport;

bool apport_recognises(struct bytes head);

/* Reads up to the core. NULL if the report holds none. */
struct apport *apport_open(struct source *source, struct arena *arena, struct error *err);
/* NULL if the report names none before its core. */
const char *apport_executable(const struct apport *apport);
/* The next decoded bytes. `*got` is short only at their end. */
bool apport_read(struct apport *apport, uint8_t *out, size_t size, size_t *got, struct error *err);

#endif
