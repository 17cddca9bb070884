#include "dump/packing/codec.h"

#define ZLIB_CONST
#define ZSTD_STATIC_LINKING_ONLY /* for a custom allocator, which the shared library has too */
#include <bzlib.h>
#include <lz4frame.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "base/heap.h"
#include "base/library.h"
#include "base/limits.h"

#define MAGIC(literal)                                                                             \
    {                                                                                              \
        (const uint8_t *)(literal), sizeof(literal) - 1                                            \
    }

static void *allocate(void *owner, size_t size)
{
    enum { OVERHEAD = 256 }; /* so that the limit bounds the number of blocks too */
    struct decoder *decoder = owner;
    if (size > LIMIT_DECODER_MEMORY ||
        decoder->memory_size + size + OVERHEAD > LIMIT_DECODER_MEMORY) {
        decoder->over_memory_limit = true;
        return NULL;
    }
    decoder->memory_size += size + OVERHEAD;
    void *data = heap_zeroed(1, size);
    *ARENA_PUSH(decoder->arena, decoder->blocks, decoder->block_count) =
        (struct memory_block){data, size};
    return data;
}

static void keep(void *owner, void *data)
{
    (void)owner;
    (void)data;
}

static void advance(struct codec_buffers *transfer, size_t consumed, size_t produced)
{
    transfer->input.data += consumed;
    transfer->input.size -= consumed;
    transfer->output += produced;
    transfer->room -= produced;
}

static bool reset_none(struct decoder *decoder)
{
    (void)decoder;
    return true;
}

static enum step_result step_none(struct decoder *decoder, struct codec_buffers *transfer)
{
    (void)decoder;
    size_t count = (size_t)smaller_of(transfer->input.size, transfer->room);
    memcpy(transfer->output, transfer->input.data, count);
    advance(transfer, count, count);
    return count ? STEP_GOES_ON : STEP_ENDED_FRAME;
}

const struct codec codec_none = {"plain", {0}, NULL, reset_none, step_none, NULL};

static bool open_zstd(struct decoder *decoder, struct error *err)
{
    (void)err;
    decoder->state = ZSTD_createDCtx_advanced((ZSTD_customMem){allocate, keep, decoder});
    ZSTD_DCtx_setParameter(decoder->state, ZSTD_d_windowLogMax, ZSTD_WINDOWLOG_MAX);
    decoder->is_in_blocks = true;
    return true;
}

static bool reset_zstd(struct decoder *decoder)
{
    return !ZSTD_isError(ZSTD_DCtx_reset(decoder->state, ZSTD_reset_session_only));
}

static enum step_result step_zstd(struct decoder *decoder, struct codec_buffers *transfer)
{
    ZSTD_inBuffer input = {transfer->input.data, transfer->input.size, 0};
    ZSTD_outBuffer output = {transfer->output, transfer->room, 0};
    size_t result = ZSTD_decompressStream(decoder->state, &output, &input);
    advance(transfer, input.pos, output.pos);
    if (ZSTD_isError(result))
        return STEP_FAILED;
    return result ? STEP_GOES_ON : STEP_ENDED_FRAME;
}

#define LZ4(EACH)                                                                                  \
    EACH(LZ4F_createDecompressionContext)                                                          \
    EACH(LZ4F_freeDecompressionContext) EACH(LZ4F_decompress) EACH(LZ4F_isError)

struct lz4 {
    LZ4(LIBRARY_POINTER)
    LZ4F_dctx *context;
};

/* Not every system's liblz4 takes an allocator, so its state is not in our blocks. */
static bool open_lz4(struct decoder *decoder, struct error *err)
{
    struct lz4 *lz4 = decoder->state = allocate(decoder, sizeof *lz4);
    return library_load("liblz4.so.1", LIBRARY_SYMBOLS(LZ4), lz4, err);
}

static void close_lz4(struct decoder *decoder)
{
    struct lz4 *lz4 = decoder->state;
    if (lz4->context)
        lz4->LZ4F_freeDecompressionContext(lz4->context);
}

/* A new context, because the library's own reset keeps the size left of a half-read frame. */
static bool reset_lz4(struct decoder *decoder)
{
    struct lz4 *lz4 = decoder->state;
    close_lz4(decoder);
    lz4->context = NULL;
    return !lz4->LZ4F_isError(lz4->LZ4F_createDecompressionContext(&lz4->context, LZ4F_VERSION));
}

static enum step_result step_lz4(struct decoder *decoder, struct codec_buffers *transfer)
{
    struct lz4 *lz4 = decoder->state;
    size_t consumed = transfer->input.size, produced = transfer->room;
    size_t result = lz4->LZ4F_decompress(lz4->context, transfer->output, &produced,
                                         transfer->input.data, &consumed, NULL);
    if (lz4->LZ4F_isError(result))
        return STEP_FAILED;
    advance(transfer, consumed, produced);
    return result ? STEP_GOES_ON : STEP_ENDED_FRAME;
}

struct xz {
    lzma_stream stream;
    lzma_allocator allocator;
};

static void *allocate_for_xz(void *owner, size_t count, size_t size)
{
    return allocate(owner, count * size);
}

static bool open_xz(struct decoder *decoder, struct error *err)
{
    (void)err;
    struct xz *xz = decoder->state = allocate(decoder, sizeof *xz);
    xz->allocator = (lzma_allocator){allocate_for_xz, keep, decoder};
    xz->stream.allocator = &xz->allocator;
    decoder->is_in_blocks = true;
    return true;
}

static bool reset_xz(struct decoder *decoder)
{
    struct xz *xz = decoder->state;
    return lzma_stream_decoder(&xz->stream, UINT64_MAX, 0) == LZMA_OK;
}

static enum step_result step_xz(struct decoder *decoder, struct codec_buffers *transfer)
{
    lzma_stream *stream = &((struct xz *)decoder->state)->stream;
    stream->next_in = transfer->input.data;
    stream->avail_in = transfer->input.size;
    stream->next_out = transfer->output;
    stream->avail_out = transfer->room;
    lzma_ret result = lzma_code(stream, LZMA_RUN);
    advance(transfer, transfer->input.size - stream->avail_in, transfer->room - stream->avail_out);
    if (result == LZMA_STREAM_END)
        return STEP_ENDED_FRAME;
    return result == LZMA_OK || result == LZMA_BUF_ERROR ? STEP_GOES_ON : STEP_FAILED;
}

static void *allocate_for_gzip(void *owner, uInt count, uInt size)
{
    return allocate(owner, (size_t)count * size);
}

static bool open_gzip(struct decoder *decoder, struct error *err)
{
    enum { EXPECT_GZIP_HEADER = 16 };
    z_stream *stream = decoder->state = allocate(decoder, sizeof *stream);
    *stream = (z_stream){.zalloc = allocate_for_gzip, .zfree = keep, .opaque = decoder};
    decoder->is_in_blocks = true;
    return inflateInit2(stream, MAX_WBITS + EXPECT_GZIP_HEADER) == Z_OK ||
           error_set(err, ERROR_UNSUPPORTED, "the installed zlib is not compatible");
}

static bool reset_gzip(struct decoder *decoder)
{
    return inflateReset(decoder->state) == Z_OK;
}

static enum step_result step_gzip(struct decoder *decoder, struct codec_buffers *transfer)
{
    z_stream *stream = decoder->state;
    stream->next_in = transfer->input.data;
    stream->avail_in = (uInt)transfer->input.size;
    stream->next_out = transfer->output;
    stream->avail_out = (uInt)transfer->room;
    int result = inflate(stream, Z_NO_FLUSH);
    advance(transfer, transfer->input.size - stream->avail_in, transfer->room - stream->avail_out);
    if (result == Z_STREAM_END)
        return STEP_ENDED_FRAME;
    return result == Z_OK || result == Z_BUF_ERROR ? STEP_GOES_ON : STEP_FAILED;
}

#define BZIP2(EACH) EACH(BZ2_bzDecompressInit) EACH(BZ2_bzDecompress) EACH(BZ2_bzDecompressEnd)

struct bzip2 {
    BZIP2(LIBRARY_POINTER)
    bz_stream stream;
};

/* It cannot be reset, only made anew, so its state is not in our blocks. */
static bool open_bzip2(struct decoder *decoder, struct error *err)
{
    decoder->state = allocate(decoder, sizeof(struct bzip2));
    /* Distributions differ on its name. */
    return library_load("libbz2.so.1.0", LIBRARY_SYMBOLS(BZIP2), decoder->state, err) ||
           library_load("libbz2.so.1", LIBRARY_SYMBOLS(BZIP2), decoder->state, err);
}

static void close_bzip2(struct decoder *decoder)
{
    struct bzip2 *bzip2 = decoder->state;
    if (bzip2->stream.state)
        bzip2->BZ2_bzDecompressEnd(&bzip2->stream);
}

static bool reset_bzip2(struct decoder *decoder)
{
    struct bzip2 *bzip2 = decoder->state;
    close_bzip2(decoder);
    return bzip2->BZ2_bzDecompressInit(&bzip2->stream, 0, 0) == BZ_OK;
}

static enum step_result step_bzip2(struct decoder *decoder, struct codec_buffers *transfer)
{
    struct bzip2 *bzip2 = decoder->state;
    bz_stream *stream = &bzip2->stream;
    stream->next_in = (char *)transfer->input.data;
    stream->avail_in = (unsigned)transfer->input.size;
    stream->next_out = (char *)transfer->output;
    stream->avail_out = (unsigned)transfer->room;
    const int result = bzip2->BZ2_bzDecompress(stream);
    advance(transfer, transfer->input.size - stream->avail_in, transfer->room - stream->avail_out);
    return result == BZ_STREAM_END ? STEP_ENDED_FRAME
           : result == BZ_OK       ? STEP_GOES_ON
                                   : STEP_FAILED;
}

static const struct codec bzip2_codec = {"bzip2",     MAGIC("BZh"), open_bzip2,
                                         reset_bzip2, step_bzip2,   close_bzip2};

static const struct codec codecs[] = {
    {"zstd", MAGIC("\x28\xb5\x2f\xfd"), open_zstd, reset_zstd, step_zstd, NULL},
    {"lz4", MAGIC("\x04\x22\x4d\x18"), open_lz4, reset_lz4, step_lz4, close_lz4},
    {"xz", MAGIC("\xfd\x37\x7a\x58\x5a\x00"), open_xz, reset_xz, step_xz, NULL},
    {"gzip", MAGIC("\x1f\x8b\x08"), open_gzip, reset_gzip, step_gzip, NULL},
};

/* zstd and lz4 both step over such a frame. pzstd starts with one. */
static bool is_skippable_frame(struct bytes head)
{
    return head.size >= 4 && head.data[0] >> 4 == 5 &&
           memcmp(head.data + 1, "\x2a\x4d\x18", 3) == 0;
}

const struct codec *codec_recognise(struct bytes head)
{
    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        if (bytes_start_with(head, codecs[i].magic.data, codecs[i].magic.size))
            return &codecs[i];
    /* A text may begin with its magic, so the start of the first block's counts too. */
    if (bytes_start_with(head, bzip2_codec.magic.data, bzip2_codec.magic.size) &&
        bytes_start_with(bytes_slice(head, 4, 2), "1A", 2))
        return &bzip2_codec;
    return is_skippable_frame(head) ? &codecs[0] : NULL;
}

bool codec_continues(const struct decoder *decoder, struct bytes head)
{
    return codec_recognise(head) == decoder->codec ||
           (decoder->codec->step == step_lz4 && is_skippable_frame(head));
}

bool codec_open(struct decoder *decoder, const struct codec *codec, struct arena *arena,
                struct error *err)
{
    decoder->codec = codec;
    decoder->arena = arena;
    return !codec->open || codec->open(decoder, err);
}

void codec_close(struct decoder *decoder)
{
    if (decoder->codec && decoder->codec->close)
        decoder->codec->close(decoder);
    for (size_t i = 0; i < decoder->block_count; i++)
        free(decoder->blocks[i].data);
    *decoder = (struct decoder){0};
}
