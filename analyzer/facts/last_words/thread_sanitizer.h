/* What ThreadSanitizer was reporting when it aborted. */
#ifndef COREWISE_FACTS_LAST_WORDS_THREAD_SANITIZER_H
#define COREWISE_FACTS_LAST_WORDS_THREAD_SANITIZER_H

#include "facts/last_words/scene.h"

/* NULL unless it made this abort, and its report is still there. */
const char *thread_sanitizer_finding(const struct scene *scene);

#endif
