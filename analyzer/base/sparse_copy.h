/* Writes files so that they have holes wherever there are zeros. */
#ifndef COREWISE_BASE_SPARSE_COPY_H
#define COREWISE_BASE_SPARSE_COPY_H

#include "base/file.h"

/* The first offset in `file`, from `offset` on, that is or is not in a hole; or else its size. */
uint64_t sparse_next_data(struct file_span file, uint64_t offset);
uint64_t sparse_next_hole(struct file_span file, uint64_t offset);

/* Leaves out the blank pages, so the file may end short. False with errno set. */
bool sparse_write(int fd, uint64_t offset, struct bytes bytes);
/* `to` must be empty. False with errno set. */
bool sparse_copy(struct file_span from, int to);

#endif
