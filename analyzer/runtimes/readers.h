/* One reader for each runtime. None reports what it cannot tie to this very abort. */
#ifndef COREWISE_RUNTIMES_READERS_H
#define COREWISE_RUNTIMES_READERS_H

#include "runtimes/backtrace.h"

/* These give the message, or NULL. */
char *glibc_message(const struct backtrace *bt);
const char *c_library_message(const struct backtrace *bt);
const char *cxx_library_message(const struct backtrace *bt);
const char *glib_log_message(const struct backtrace *bt);
const char *interpreter_message(const struct backtrace *bt);

/* These set their own facts. */
void read_cxx_terminate(const struct backtrace *bt);
void read_rust_panic(const struct backtrace *bt);
void read_go_panic(const struct backtrace *bt);
void read_sanitizer_report(const struct backtrace *bt);

#endif
