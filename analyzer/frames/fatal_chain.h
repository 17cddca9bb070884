/* The functions through which a program stopped itself, found from what their callers hand them.
 * It needs no names and no debug information. */
#ifndef COREWISE_FRAMES_FATAL_CHAIN_H
#define COREWISE_FRAMES_FATAL_CHAIN_H

#include "frames/call_words.h"

enum { CHAIN_REACH = 16 }; /* physical frames */

struct link {
    size_t physical;
    struct frame *frame;     /* of the physical function itself */
    struct frame *innermost; /* of those inlined into it */
    struct call_words words;
    const struct known_call *known; /* if a rule file says what it prints */
    bool is_known_itself;           /* and not of a function inlined into it */
    bool is_program;                /* and not the C or C++ library */
    bool is_marked;                 /* as a helper, by its declaration or by a rule file */
    bool is_tail_call;              /* so its code is not read */
    bool only_calls_on;             /* its one call is the one that it is in */
    bool never_returns;             /* every way through it leads to the call that it is in */
    bool has_way_out, has_usual_path, is_straight;
};

struct fatal_chain {
    struct link links[CHAIN_REACH]; /* from the fault outwards */
    size_t count;
    size_t speaker;     /* the first link beyond the helpers; `count` if there is none */
    bool is_by_store;   /* given: it ends in a write to a constant address */
    bool may_be_shared; /* the speaker may be a helper too */
};

void fatal_chain_find(const struct subject *subject, struct fatal_chain *chain);
/* Sets `fatal_helper` on the frames that lie inside the speaker. */
void fatal_chain_mark(const struct fatal_chain *chain);

/* The step by which a link entered the one before it; or NULL. */
const struct call_step *fatal_own_call(const struct link *link);

#endif
