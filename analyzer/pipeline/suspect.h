/* Tells a file that is no crash from one that may be a crash which we cannot read. A gate may pass
 * over the first kind only. */
#ifndef COREWISE_PIPELINE_SUSPECT_H
#define COREWISE_PIPELINE_SUSPECT_H

#include "base/source.h"

/* Refuses a format that can hold a crash, and that we do not read. */
bool suspect_check_format(const struct source *source, struct error *err);

/* Whether a file in a folder, which failed with `failure`, may be or have been a crash. The failure
 * may be reworded to say so. */
bool suspect_lost_crash(const char *path, struct error *failure);

bool suspect_is_named_as_core(const char *path);

/* A log may hold a stray NUL, and UTF-16 is half NULs but says so in its first two bytes. */
bool suspect_is_binary(struct bytes head);

#endif
