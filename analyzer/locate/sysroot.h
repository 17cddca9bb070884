/* The files of the crashed machine: a folder, a tar of one, or a container's image. */
#ifndef COREWISE_LOCATE_SYSROOT_H
#define COREWISE_LOCATE_SYSROOT_H

#include "locate/packages.h"

struct sysroot;

/* Lives in `arena`. Lists an archive's members, so tell `packages` first what to expect. */
struct sysroot *sysroot_open(const char *path, struct packages *packages, struct arena *arena);
/* False if it is an archive or an image that cannot be read whole. */
bool sysroot_check(const struct sysroot *sysroot, struct error *err);

/* Where that machine's file is here, or NULL. Neither ".." nor a symbolic link leads out. */
const char *sysroot_resolve(struct sysroot *sysroot, const char *path);
/* Whether the path was given up for its many links. */
bool sysroot_is_tangled(const struct sysroot *sysroot, const char *path);

#endif
