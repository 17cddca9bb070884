/* Finds a crash that was still in its handler when another thread, or another process, ended the
 * program. The core's first thread is then a bystander. */
#ifndef COREWISE_FACTS_SIGNAL_WAITING_HANDLER_H
#define COREWISE_FACTS_SIGNAL_WAITING_HANDLER_H

#include "facts/facts.h"

struct waiting_handler {
    size_t index; /* of its thread in the core; 0 when there is none */
    int64_t tid, first_tid;
    int signal;
    bool is_cause; /* so its thread is to be the crashed one */
};

/* `first` is the core's first thread. Sets no fact. */
struct waiting_handler waiting_handler_find(const struct subject *first);

void waiting_handler_describe(const struct waiting_handler *handler, struct crash *crash);

#endif
