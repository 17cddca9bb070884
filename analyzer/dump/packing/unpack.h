/* Random access to a core that can only be read in order, through a sparse temporary file.
 *
 * Writing a large heap out costs as much as decompressing it, and little of it is ever read. So
 * what the caller marks as bulk is decompressed and dropped, and a read that does fall there
 * decompresses it again from the nearest checkpoint. */
#ifndef COREWISE_DUMP_PACKING_UNPACK_H
#define COREWISE_DUMP_PACKING_UNPACK_H

#include "dump/packing/stream.h"

struct unpacker {
    struct stream stream;
    int file;
    uint64_t size;         /* as far as it has been unpacked */
    enum stream_state end; /* of the first pass */
    uint64_t *dropped;     /* one bit a chunk: it is bulk, and not in the file */
    size_t dropped_words;
    uint64_t repeated_size; /* decompressed more than once */
    uint8_t *chunk;
};

/* `unpacker` must not move. Close it even after a failure. */
bool unpack_open(struct unpacker *unpacker, struct source *source, struct arena *arena,
                 struct error *err);
void unpack_close(struct unpacker *unpacker);

/* Marks a range that has not been reached yet. */
void unpack_mark_bulk(struct unpacker *unpacker, uint64_t offset, uint64_t size);
/* Goes on until `size` is at least `end`, or the stream ends. */
bool unpack_reach(struct unpacker *unpacker, uint64_t end, struct error *err);
/* Makes sure that `file` holds a range that has been reached. */
bool unpack_fetch(struct unpacker *unpacker, uint64_t offset, uint64_t size, struct error *err);

#endif
