/* The brackets, operators and tags of a readable name, whichever tool spelled it. */
#ifndef COREWISE_NAMES_SYNTAX_H
#define COREWISE_NAMES_SYNTAX_H

#include <stdbool.h>

/* Just past the piece of `name` at `at`: "operator<<" or its kin, whose brackets do not nest; all
 * that a bracket encloses; or one character. NULL if the bracket is never closed. */
const char *name_past_piece(const char *name, const char *at);

/* Removes ABI tags such as [abi:cxx11] and Rust's hash, which belong to a build and not to the
 * name. Returns `name`, which may be NULL. */
char *name_without_tags(char *name);

#endif
