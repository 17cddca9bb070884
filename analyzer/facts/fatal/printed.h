/* Finds a phrase as it was printed: in the process's buffers, or in its log. */
#ifndef COREWISE_FACTS_FATAL_PRINTED_H
#define COREWISE_FACTS_FATAL_PRINTED_H

#include "facts/fatal/phrases.h"

/* These give NULL unless one line can be tied to this stop. A phrase without a wording stands for
 * whatever was printed after the place. */
const char *printed_in_memory(const struct subject *subject, const struct phrases *phrases,
                              const struct phrase *phrase, uint64_t *budget);
const char *printed_in_log(const struct subject *subject, const struct phrases *phrases,
                           const struct phrase *phrase);

#endif
