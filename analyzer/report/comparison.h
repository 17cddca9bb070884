/* The output of `corewise compare`. */
#ifndef COREWISE_REPORT_COMPARISON_H
#define COREWISE_REPORT_COMPARISON_H

#include "base/text.h"
#include "model/comparison.h"

void render_comparison_text(const struct snapshots *comparison, struct arena *arena,
                            struct text *out);
void render_comparison_json(const struct snapshots *comparison, struct text *out);

#endif
