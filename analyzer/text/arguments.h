/* The argument lists that gdb and lldb print: (p=0x0, s=0x4006 "text", n=<optimized out>). */
#ifndef COREWISE_TEXT_ARGUMENTS_H
#define COREWISE_TEXT_ARGUMENTS_H

#include "model/frame.h"

/* Whether `at` is a `(` that `name=` follows. */
bool arguments_begin(const char *at);
/* Just past the `)` that closes the list at `at`, or NULL. */
const char *arguments_end(const char *at);

/* Keeps numbers and pointers. An argument's `data` gets its string, which the caller must drop. */
void arguments_read(const char *at, struct frame *frame, struct arena *arena);

#endif
