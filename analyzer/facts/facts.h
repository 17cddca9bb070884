/* Works out the facts about a crash, one provider for each topic. */
#ifndef COREWISE_FACTS_FACTS_H
#define COREWISE_FACTS_FACTS_H

#include "frames/subject.h"

void facts_gather(const struct subject *subject);

/* The providers, in the order that they run. Each may read the facts of those before it. */
void provide_process(const struct subject *subject);
void provide_signal(const struct subject *subject);
void provide_instruction(const struct subject *subject);
void provide_thumb(const struct subject *subject);
void provide_address(const struct subject *subject);
void provide_stack(const struct subject *subject);
void provide_recursion(const struct subject *subject); /* once tail calls are recovered */
void provide_loader(const struct subject *subject);
void provide_sender(const struct subject *subject);
void provide_last_words(const struct subject *subject);
void provide_last_words_cut_short(const struct subject *subject);
void provide_fatal(const struct subject *subject); /* once the frames have their traits */
void provide_crossings(const struct subject *subject);
void provide_origin(const struct subject *subject);
void provide_heap(const struct subject *subject);
void provide_halts(const struct subject *subject);
void provide_waits(const struct subject *subject);

#endif
