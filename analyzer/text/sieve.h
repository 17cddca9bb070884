/* Keeps the lines of a long log that may tell of a crash, with those around them. */
#ifndef COREWISE_TEXT_SIEVE_H
#define COREWISE_TEXT_SIEVE_H

#include "base/text.h"
#include "model/knowledge.h"

struct sieve;

struct sieve *sieve_open(const struct knowledge *knowledge);
void sieve_close(struct sieve *sieve);
SCOPED_POINTER(sieve_close, struct sieve)

/* `lines` is whole lines. It is written to, and left as it was. */
void sieve_pass(struct sieve *sieve, char *lines, struct text *kept);
/* Adds the end of the log, which rules may read. */
void sieve_finish(struct sieve *sieve, struct text *kept);

#endif
