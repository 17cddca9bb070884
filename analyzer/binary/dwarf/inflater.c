#include "binary/dwarf/inflater.h"

#include <pthread.h>
#include <zlib.h>
#include <zstd.h>
#ifdef HAVE_ISA_L_IGZIP_LIB_H
#include <isa-l/igzip_lib.h>
#endif

#include "base/heap.h"
#include "base/library.h"

enum { MOST_INPUT = 1 << 30, RELEASED_AT_ONCE = 1 << 20 };

struct inflater {
    const struct debug_section *section;
    size_t used, released; /* of the packed bytes */
    size_t given;
    z_stream zlib;
    ZSTD_DCtx *zstd;
    struct inflate_state *fast;
};

enum step { STEP_FAILED, STEP_GOES_ON, STEP_ENDED };

#ifdef HAVE_ISA_L_IGZIP_LIB_H
#define ISAL(EACH) EACH(isal_inflate_init) EACH(isal_inflate)

/* ISA-L is three times as fast as zlib, but not every CPU or distribution has it. */
static struct isal {
    ISAL(LIBRARY_POINTER)
} isal;

static void load_isal(void)
{
    struct error ignored;
    library_load("libisal.so.2", LIBRARY_SYMBOLS_IF_SHARED(ISAL), &isal, &ignored);
}

static struct inflate_state *open_fast(const struct inflate_state *like)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_isal);
    if (!isal.isal_inflate)
        return NULL;
    struct inflate_state *state = heap_resize(NULL, 1, sizeof *state);
    if (like)
        return memcpy(state, like, sizeof *state);
    isal.isal_inflate_init(state);
    state->crc_flag = ISAL_ZLIB;
    return state;
}

static enum step step_fast(struct inflate_state *state, ZSTD_inBuffer *in, ZSTD_outBuffer *out)
{
    state->next_in = (uint8_t *)in->src;
    state->avail_in = (uint32_t)in->size;
    state->next_out = (uint8_t *)out->dst + out->pos;
    state->avail_out = (uint32_t)(out->size - out->pos);
    const int status = isal.isal_inflate(state);
    in->pos = in->size - state->avail_in;
    out->pos = out->size - state->avail_out;
    return status != ISAL_DECOMP_OK                  ? STEP_FAILED
           : state->block_state == ISAL_BLOCK_FINISH ? STEP_ENDED
                                                     : STEP_GOES_ON;
}
#else
#define open_fast(like) NULL
#define step_fast(state, in, out) STEP_FAILED
#endif

static enum step step_zlib(z_stream *stream, ZSTD_inBuffer *in, ZSTD_outBuffer *out)
{
    stream->next_in = (uint8_t *)in->src;
    stream->avail_in = (uInt)in->size;
    stream->next_out = (uint8_t *)out->dst + out->pos;
    stream->avail_out = (uInt)(out->size - out->pos);
    const int status = inflate(stream, Z_NO_FLUSH);
    in->pos = in->size - stream->avail_in;
    out->pos = out->size - stream->avail_out;
    return status == Z_STREAM_END ? STEP_ENDED : status == Z_OK ? STEP_GOES_ON : STEP_FAILED;
}

struct inflater *inflater_open(const struct debug_section *section)
{
    struct inflater *inflater = heap_zeroed(1, sizeof *inflater);
    inflater->section = section;
    if (section->packing == PACKING_ZSTD)
        inflater->zstd = ZSTD_createDCtx();
    else
        inflater->fast = open_fast(NULL);
    if (section->packing == PACKING_ZSTD ? !inflater->zstd
                                         : !inflater->fast && inflateInit(&inflater->zlib) != Z_OK)
        heap_exhausted();
    return inflater;
}

struct inflater *inflater_copy(const struct inflater *inflater)
{
    struct inflater *copy = memcpy(heap_resize(NULL, 1, sizeof *copy), inflater, sizeof *copy);
    if (inflater->fast)
        copy->fast = open_fast(inflater->fast);
    else if (inflateCopy(&copy->zlib, (z_stream *)&inflater->zlib) != Z_OK)
        heap_exhausted();
    return copy;
}

void inflater_close(struct inflater *inflater)
{
    if (!inflater)
        return;
    inflateEnd(&inflater->zlib);
    ZSTD_freeDCtx(inflater->zstd);
    free(inflater->fast);
    free(inflater);
}

static enum step step(struct inflater *inflater, ZSTD_outBuffer *out)
{
    const struct bytes packed = inflater->section->packed;
    ZSTD_inBuffer in = {packed.data + inflater->used,
                        smaller_of(packed.size - inflater->used, MOST_INPUT), 0};
    const size_t before = out->pos;
    enum step result;
    if (inflater->zstd) {
        const size_t left = ZSTD_decompressStream(inflater->zstd, out, &in);
        result = ZSTD_isError(left)                              ? STEP_FAILED
                 : left || inflater->used + in.pos < packed.size ? STEP_GOES_ON
                                                                 : STEP_ENDED;
    } else {
        result = inflater->fast ? step_fast(inflater->fast, &in, out)
                                : step_zlib(&inflater->zlib, &in, out);
    }
    inflater->used += in.pos;
    return result == STEP_GOES_ON && in.pos == 0 && out->pos == before ? STEP_FAILED : result;
}

bool inflater_read(struct inflater *inflater, uint8_t *out, size_t size)
{
    const struct debug_section *section = inflater->section;
    ZSTD_outBuffer room = {out, size, 0};
    enum step result = STEP_GOES_ON;
    while (result == STEP_GOES_ON && room.pos < size)
        result = step(inflater, &room);
    inflater->given += room.pos;
    const bool is_last = inflater->given == section->bytes.size;
    uint8_t spare;
    for (ZSTD_outBuffer beyond = {&spare, 1, 0}; is_last && result == STEP_GOES_ON;
         result = beyond.pos ? STEP_FAILED : result)
        result = step(inflater, &beyond);
    if (is_last || inflater->used - inflater->released >= RELEASED_AT_ONCE) {
        image_release(section->image, bytes_slice(section->packed, inflater->released,
                                                  inflater->used - inflater->released));
        inflater->released = inflater->used;
    }
    return room.pos == size && result != STEP_FAILED;
}
