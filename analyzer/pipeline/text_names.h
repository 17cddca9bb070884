/* Names the frames of a text from the binaries that the user gave. */
#ifndef COREWISE_PIPELINE_TEXT_NAMES_H
#define COREWISE_PIPELINE_TEXT_NAMES_H

#include "pipeline/core_crash.h"
#include "text/trace.h"

void text_names_fill(const struct core_stages *stages, const struct trace_placements *placements,
                     struct crash *crash);

#endif
