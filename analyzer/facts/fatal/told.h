/* The message that a `call` block says a function prints. */
#ifndef COREWISE_FACTS_FATAL_TOLD_H
#define COREWISE_FACTS_FATAL_TOLD_H

#include "frames/fatal_chain.h"
#include "names/wording.h"

/* A step's arguments, for filling in a format. */
struct passed {
    struct process *process;
    const struct call_step *step; /* may be NULL */
    bool constants_only;
};

struct wording_arguments passed_arguments(const struct passed *passed);

/* Of a link that has a `known` call, as a wording. */
const char *told_wording(const struct link *link, struct module *module,
                         const struct passed *passed);

#endif
