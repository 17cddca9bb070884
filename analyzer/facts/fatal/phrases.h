/* What a program may have said as it gave up, going by the calls that it made. */
#ifndef COREWISE_FACTS_FATAL_PHRASES_H
#define COREWISE_FACTS_FATAL_PHRASES_H

#include "frames/fatal_chain.h"

struct phrase {
    const char *wording; /* see names/wording.h */
    const char *whole;   /* with the other texts of its call */
    const char *fixed;   /* what is the same at every stop here */
    bool is_certain;     /* it was said; any other counts only if it is found printed */
    bool goes_on;        /* more may have been added to its line */
    bool is_format;
    bool is_told; /* a `call` block gave it */
};

struct phrases {
    struct phrase *items; /* the likeliest first */
    size_t count;
    size_t spoken;    /* how many of the first are the speaker's own, and not a helper's */
    const char *file; /* the place that was passed with them; or NULL */
    uint64_t line;
};

struct phrases phrases_of(const struct subject *subject, const struct fatal_chain *chain);

#endif
