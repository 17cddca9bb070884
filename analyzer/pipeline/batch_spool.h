/* Keeps a text for each crash of a batch in a temporary file, so that memory stays small. */
#ifndef COREWISE_PIPELINE_BATCH_SPOOL_H
#define COREWISE_PIPELINE_BATCH_SPOOL_H

#include "base/error.h"
#include "base/text.h"

struct spool;

/* NULL on failure. */
struct spool *spool_open(struct error *err);
void spool_close(struct spool *spool);
SCOPED_POINTER(spool_close, struct spool)

/* Texts are numbered from 0. A failure is kept for spool_check(). */
void spool_add(struct spool *spool, const char *text);
bool spool_check(const struct spool *spool, struct error *err);
/* Valid until the next call; NULL on failure. */
const char *spool_text(struct spool *spool, size_t number, struct error *err);

#endif
