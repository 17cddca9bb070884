/* The constants that a frame passed to its callee, read from the code before the call. */
#ifndef COREWISE_FACTS_LAST_WORDS_CALL_SITE_H
#define COREWISE_FACTS_LAST_WORDS_CALL_SITE_H

#include "facts/last_words/scene.h"

enum { CALL_SITE_ARGUMENTS = 4 };

/* False unless all of the first arguments are set on the one path that leads to the call. */
bool call_site_constants(const struct scene *scene, size_t frame,
                         uint64_t arguments[CALL_SITE_ARGUMENTS]);

#endif
