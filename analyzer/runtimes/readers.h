/* One reader for each runtime. None reports what it cannot tie to this very abort. */
#ifndef COREWISE_RUNTIMES_READERS_H
#define COREWISE_RUNTIMES_READERS_H

#include "runtimes/scene.h"

/* These give the message, or NULL. */
char *glibc_message(const struct scene *scene);
const char *c_library_message(const struct scene *scene);
const char *cxx_library_message(const struct scene *scene);
const char *glib_log_message(const struct scene *scene);
const char *interpreter_message(const struct scene *scene);

/* These set their own facts. */
void read_cxx_terminate(const struct scene *scene);
void read_rust_panic(const struct scene *scene);
void read_go_panic(const struct scene *scene);
void read_sanitizer_report(const struct scene *scene);

#endif
