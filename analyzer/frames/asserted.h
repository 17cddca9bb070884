/* Where an inlined function's assertion was copied to several places, clang merges the copies and
 * gives the result to none of them. The message still says whose it is. */
#ifndef COREWISE_FRAMES_ASSERTED_H
#define COREWISE_FRAMES_ASSERTED_H

#include "frames/subject.h"

/* Puts that function's frame back, as inlined into the caller of __assert_fail(). */
void provide_asserting_frame(const struct subject *subject);

#endif
