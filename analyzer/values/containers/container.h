/* What the standard containers of C++ and Rust hold, known by their members' reserved names. */
#ifndef COREWISE_VALUES_CONTAINERS_CONTAINER_H
#define COREWISE_VALUES_CONTAINERS_CONTAINER_H

#include "values/object.h"

enum container_kind {
    CONTAINER_TEXT,
    CONTAINER_ROW,      /* its elements follow each other */
    CONTAINER_BITS,     /* likewise, as bits of words */
    CONTAINER_NODES,    /* only the first of them are in `items` */
    CONTAINER_OPTIONAL, /* a row of one or none */
    CONTAINER_POINTER,
};

struct container {
    enum container_kind kind;
    const char *summary; /* such as "std::vector of length 3, capacity 4" */
    const char *damage;  /* why it is corrupt, or NULL */
    uint64_t count;
    struct object first; /* element, character or word; or the pointer */
    struct object *items;
    size_t item_count;
    bool has_keys; /* each item is a pair */
};

/* False for any other object, and for one whose own members cannot be read. */
bool container_open(const struct object *object, struct container *container);
/* False past the end, or past the items that were read. */
bool container_element(const struct container *container, uint64_t index, struct object *element);

/* For the files of this folder. */
bool container_open_cxx(const struct object *object, struct container *container);
bool container_open_linked(const struct object *object, struct container *container);
bool container_open_rust(const struct object *object, struct container *container);
/* The first of several paths, divided by spaces, that the object has. */
bool container_member(const struct object *object, const char *paths, struct object *member);
bool container_number(const struct object *object, const char *paths, uint64_t *number);
/* Whether its class is that template. */
bool container_is(const struct object *object, const char *name);

#endif
