/* The template after a `call` block's `says`. */
#ifndef COREWISE_MODEL_SAYING_H
#define COREWISE_MODEL_SAYING_H

#include "model/knowledge.h"

enum saying_kind {
    SAYING_LITERAL,
    SAYING_TEXT,    /* {1} */
    SAYING_FORMAT,  /* {1:format}, with the arguments after it */
    SAYING_NUMBER,  /* {1:int} */
    SAYING_STRING,  /* {1:string}, a reference to a std::string */
    SAYING_BUFFER,  /* {name}, a global array */
    SAYING_POINTER, /* {*name}, a global pointer */
    SAYING_MISTAKE,
};

struct saying_part {
    enum saying_kind kind;
    const char *text; /* the literal, the variable's name or the mistake; not terminated */
    size_t length;
    size_t argument; /* counted from 0 */
};

/* Takes the next part from `*at`. False at the end. */
bool saying_next(const char **at, struct saying_part *part);

#endif
