/* Asks the kernel for huge pages, where it has them to give.
 *
 * A short run spends much of its time on first touches of memory. Measured in a virtual machine,
 * 2 MiB cost 1.1 ms in small pages and 0.12 ms as one huge page. */
#ifndef COREWISE_BASE_HUGE_PAGES_H
#define COREWISE_BASE_HUGE_PAGES_H

#include <stddef.h>

enum { HUGE_PAGES_MAPPED_FROM = 64 << 10 }; /* less comes from malloc() */

/* For the next few tens of megabytes that malloc() hands out. Call it after fork(), since a write
 * to a huge page that is still shared breaks it up. */
void huge_pages_back_heap(void);

/* Zeroed memory that costs nothing until it is touched; from 256 KiB, in pages of its own. NULL if
 * there is no room. */
void *huge_pages_map(size_t size);
/* For what huge_pages_map() gave, if only scattered parts of it will be touched. */
void huge_pages_decline(void *memory, size_t size);
/* `memory` may be NULL. */
void huge_pages_unmap(void *memory, size_t size);

#endif
