/* Streaming decompressors behind one interface. */
#ifndef COREWISE_DUMP_PACKING_CODEC_H
#define COREWISE_DUMP_PACKING_CODEC_H

#include "base/arena.h"
#include "base/error.h"

enum { CODEC_MAGIC_SIZE = 6 };

struct memory_block {
    void *data;
    size_t size;
};

/* Nothing in `blocks` moves or is freed before codec_close(). Where `is_in_blocks`, they hold the
 * decoder's whole state, so that writing back a copy of them takes it back to that moment. */
struct decoder {
    const struct codec *codec;
    void *state;
    struct memory_block *blocks;
    size_t block_count;
    uint64_t memory_size;
    bool is_in_blocks;
    bool over_memory_limit;
    struct arena *arena;
};

/* What a step may read and write; it advances both. */
struct codec_buffers {
    struct bytes input;
    uint8_t *output;
    size_t room;
};

enum step_result { STEP_GOES_ON, STEP_ENDED_FRAME, STEP_FAILED };

struct codec {
    const char *name;
    struct bytes magic;
    bool (*open)(struct decoder *decoder, struct error *err); /* may be NULL */
    /* Makes it ready for the start of a frame. */
    bool (*reset)(struct decoder *decoder);
    enum step_result (*step)(struct decoder *decoder, struct codec_buffers *transfer);
    void (*close)(struct decoder *decoder); /* may be NULL */
};

/* Passes its input through. */
extern const struct codec codec_none;

/* NULL for data that is not compressed. */
const struct codec *codec_recognise(struct bytes head);
/* Whether another frame for this decoder starts with `head`. */
bool codec_continues(const struct decoder *decoder, struct bytes head);

/* `decoder` starts as {0} and must not move. Close it even after a failure. */
bool codec_open(struct decoder *decoder, const struct codec *codec, struct arena *arena,
                struct error *err);
void codec_close(struct decoder *decoder);

#endif
