/* The registers at the fault, and the instructions around it. */
#ifndef COREWISE_FRAMES_MACHINE_H
#define COREWISE_FRAMES_MACHINE_H

#include "frames/subject.h"

void machine_describe(const struct subject *subject);

#endif
