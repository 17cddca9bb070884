/* Shows what a history holds, as text or JSON. */
#ifndef COREWISE_REPORT_HISTORY_H
#define COREWISE_REPORT_HISTORY_H

#include "model/history.h"
#include "report/render.h"

void render_history(const struct history_listing *listing, const struct render_options *options,
                    struct text *out);
void render_history_entry(const struct history_entry *entry, const struct render_options *options,
                          struct text *out);
void render_rebucketing(const struct rebucketing *result, const struct render_options *options,
                        struct text *out);

#endif
