/* The constants that a frame passed to its callee, read from the code before the call. */
#ifndef COREWISE_FACTS_LAST_WORDS_CALL_SITE_H
#define COREWISE_FACTS_LAST_WORDS_CALL_SITE_H

#include "facts/last_words/scene.h"

/* False unless the first `count` arguments are all set on the one path that leads to the call. */
bool call_site_constants(const struct scene *scene, size_t frame, size_t count,
                         uint64_t *arguments);

#endif
