/* Rows from DWARF call frame information, which libdw interprets. */
#ifndef COREWISE_UNWIND_CFI_H
#define COREWISE_UNWIND_CFI_H

#include "unwind/row.h"

/* `address` is the file's own. NULL where `cfi` has no row for it. The row's expressions belong to
 * `cfi`. */
const struct row *cfi_row_at(Dwarf_CFI *cfi, const struct arch *arch, uint64_t address,
                             struct arena *arena);

#endif
