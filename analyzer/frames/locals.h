/* Gives the crashed thread's frames their local variables. */
#ifndef COREWISE_FRAMES_LOCALS_H
#define COREWISE_FRAMES_LOCALS_H

#include "frames/subject.h"

/* Those that a rule tests. */
void provide_tested_locals(const struct subject *subject);
/* All of one frame's, and the expressions on its line if that has been quoted. */
void locals_fill(const struct subject *subject, size_t index, bool is_culprit);

#endif
