/* Once a command has ended: picks out its cores, gives each a file, and accounts for the crashes
 * that left none. */
#ifndef COREWISE_CAPTURE_CORE_GATHERING_H
#define COREWISE_CAPTURE_CORE_GATHERING_H

#include "capture/core_search.h"

/* No core is left at any of the `reserved` paths. */
struct core_findings core_gathering_run(struct core_search *search, bool failed,
                                        struct string_list reserved);

#endif
