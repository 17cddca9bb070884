/* What ThreadSanitizer was reporting when it aborted. */
#ifndef COREWISE_RUNTIMES_SANITIZER_THREAD_H
#define COREWISE_RUNTIMES_SANITIZER_THREAD_H

#include "runtimes/backtrace.h"

/* NULL unless it made this abort, and its report is still there. */
const char *thread_sanitizer_finding(const struct backtrace *bt);

#endif
