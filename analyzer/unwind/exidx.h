/* Rows from 32-bit ARM's own unwind tables, .ARM.exidx and .ARM.extab. */
#ifndef COREWISE_UNWIND_EXIDX_H
#define COREWISE_UNWIND_EXIDX_H

#include "unwind/row.h"

/* `address` is the file's own. NULL where the tables say nothing. */
const struct row *exidx_row_at(const struct image *image, uint64_t address, struct arena *arena);

/* What a function's unwinding instructions come to. NULL if they are not valid. */
const struct row *exidx_row_of(struct bytes instructions, struct arena *arena);

#endif
