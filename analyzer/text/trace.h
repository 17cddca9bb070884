/* Reads a debugger's text backtrace, or a bare log, into a crash. */
#ifndef COREWISE_TEXT_TRACE_H
#define COREWISE_TEXT_TRACE_H

#include "model/crash.h"

/* `text` is decoded already. Sets the threads and every fact that the text shows, `input.kind`
 * among them. Returns false, with the crash untouched, if the text holds no backtrace. `log` is the
 * process's own output, for its dying message, or NULL. */
bool trace_read(const char *text, const char *log, struct crash *crash);

#endif
