/* Keeps binaries open from one core to the next, and with them all the work kept on them.
 *
 * It answers only "what is at this path?", never "where is this build?". So which files a core
 * finds does not depend on the cores that came before it, and yet costs no system call. */
#ifndef COREWISE_LOCATE_IMAGE_CACHE_H
#define COREWISE_LOCATE_IMAGE_CACHE_H

#include "locate/packages.h"

struct image_cache;

struct image_cache *image_cache_open(struct packages *packages);
void image_cache_close(struct image_cache *cache);

/* Closes the images longest unused, if there are too many. Nothing else ever closes one. */
void image_cache_trim(struct image_cache *cache);

/* The ELF file at `path`, or NULL with errno set. Copies of one build share an image. */
struct image *image_cache_file(struct image_cache *cache, const char *path);

/* Another image of the same file for each `kind`, whose kept work is its own; or NULL. */
struct image *image_cache_twin(struct image_cache *cache, const char *path, const char *kind);

/* For images that are not files. `key` must determine the content. The cache takes the image. */
struct image *image_cache_get(struct image_cache *cache, const char *key);
void image_cache_put(struct image_cache *cache, const char *key, struct image *image);

/* For an image whose debug information is large: others like it are closed, unless this core uses
 * them. */
void image_cache_note_heavy(struct image_cache *cache, struct image *image);

#endif
