/* Values of Rust's. It fixes no layout, so each is recognised by its shape. */
#ifndef COREWISE_RUNTIMES_RUST_VALUE_H
#define COREWISE_RUNTIMES_RUST_VALUE_H

#include "runtimes/backtrace.h"

/* Whether the address is aligned, and in a binary. */
bool rust_is_static(const struct backtrace *bt, uint64_t address);
bool rust_is_vtable(const struct backtrace *bt, uint64_t address);
/* The text in a `dyn Any` that is a &str or a String; NULL for anything else. */
const char *rust_payload_text(const struct backtrace *bt, uint64_t data, uint64_t vtable);

#endif
