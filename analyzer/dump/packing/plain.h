/* A compressed file that is no dump, such as a shard of reports, as if it had never been packed. */
#ifndef COREWISE_DUMP_PACKING_PLAIN_H
#define COREWISE_DUMP_PACKING_PLAIN_H

#include "base/source.h"

/* Whether it is compressed, and can be read again from its start. */
bool plain_is_packed(const struct source *source);

/* Makes `source` give its unpacked bytes, from a temporary file. Only its head is unpacked unless
 * `wants_rest` says yes to that. `*is_whole` is false if the packed data is cut or damaged. */
bool plain_unpack(struct source *source, bool (*wants_rest)(struct bytes head), bool *is_whole,
                  struct error *err);

#endif
