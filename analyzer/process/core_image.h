/* A binary put together from the core alone: the vDSO, or what was dumped of a missing file. */
#ifndef COREWISE_PROCESS_CORE_IMAGE_H
#define COREWISE_PROCESS_CORE_IMAGE_H

#include "process/process.h"

/* Lives as long as the process. Only the vDSO's has sections; another's segments are cut down to
 * what the core has. NULL where the core lacks the module's header. */
struct image *core_image(struct module *module);

#endif
