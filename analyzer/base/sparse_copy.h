/* Copies a file that may be mostly holes, as cores are. */
#ifndef COREWISE_BASE_SPARSE_COPY_H
#define COREWISE_BASE_SPARSE_COPY_H

#include <stdbool.h>

/* Into an empty file. False with errno set. */
bool sparse_copy(int from, int to);

#endif
