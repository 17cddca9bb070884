/* The plain bytes of a compressed, wrapped or piped core, in order. */
#ifndef COREWISE_DUMP_PACKING_STREAM_H
#define COREWISE_DUMP_PACKING_STREAM_H

#include "dump/packing/apport.h"
#include "dump/packing/codec.h"

enum stream_state { STREAM_GOES_ON, STREAM_COMPLETE, STREAM_CUT, STREAM_DAMAGED };

struct stream {
    struct source *source;
    struct apport *apport; /* or NULL */
    struct decoder decoder;
    enum stream_state state;
    uint64_t position; /* in the plain bytes */
    bool between_frames;
    uint8_t *buffer;
    struct bytes input; /* the part of `buffer` that is not yet decoded */

    struct checkpoint *checkpoints;
    size_t checkpoint_count;
    int checkpoint_file;
    uint64_t checkpoint_file_size;
};

/* `stream` must not move. Close it even after a failure. */
bool stream_open(struct stream *stream, struct source *source, struct arena *arena,
                 struct error *err);
void stream_close(struct stream *stream);
SCOPED_VALUE(stream_close, struct stream)

/* `*got` is short only where the stream ends, and `state` then says how. */
bool stream_read(struct stream *stream, uint8_t *out, size_t size, size_t *got, struct error *err);

/* Whether the two functions below can be used. */
bool stream_can_go_back(const struct stream *stream);
/* Saves the decoder's state, if the last save is far enough behind for it to pay. */
void stream_offer_checkpoint(struct stream *stream);
/* Moves to `position`, or to the nearest place before it from which reading can go on. */
bool stream_seek_before(struct stream *stream, uint64_t position, struct error *err);

#endif
