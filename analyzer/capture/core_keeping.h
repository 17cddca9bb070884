/* Gives a name to a file that has lost its own, or must give it up. Nothing is ever replaced. */
#ifndef COREWISE_CAPTURE_CORE_KEEPING_H
#define COREWISE_CAPTURE_CORE_KEEPING_H

#include "base/arena.h"

/* Each of these gives the new path, or NULL with errno set. It is `wanted`, with a number added if
 * that is taken. */

/* Copies an open file or symbolic link, with its permissions and times. Where the folder will not
 * have it, the copy goes into the working folder or $TMPDIR. */
const char *core_keeping_copy(int fd, const char *wanted, struct arena *arena);
const char *core_keeping_move(const char *path, const char *wanted, struct arena *arena);

#endif
