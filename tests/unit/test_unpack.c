/* Random reads from compressed cores whose heap is too large to be kept as it is unpacked. */
#include <elf.h>
#include <lz4frame.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "base/file.h"
#include "base/heap.h"
#include "support/synthetic_core.h"
#include "support/unit.h"

enum { HEAP_AT = 1 << 28, HEAP_SIZE = 36 << 20, PAGE = 4096, ROOM = 16 << 20 };

typedef size_t packer(struct bytes plain, uint8_t *out, size_t room);

static size_t pack_zstd(struct bytes plain, uint8_t *out, size_t room)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, 17); /* so that checkpoints come often */
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(context, out, room, plain.data, plain.size);
    ZSTD_freeCCtx(context);
    return size;
}

static size_t pack_lz4(struct bytes plain, uint8_t *out, size_t room)
{
    size_t bound = LZ4F_compressFrameBound(plain.size, NULL);
    SCOPED(free) uint8_t *spacious = heap_resize(NULL, bound, 1);
    size_t size = LZ4F_compressFrame(spacious, bound, plain.data, plain.size, NULL);
    assert_in_range(size, 1, room);
    memcpy(out, spacious, size);
    return size;
}

static size_t pack_xz(struct bytes plain, uint8_t *out, size_t room)
{
    size_t size = 0;
    assert_int_equal(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, plain.data, plain.size, out,
                                             &size, room),
                     LZMA_OK);
    return size;
}

static size_t pack_gzip(struct bytes plain, uint8_t *out, size_t room)
{
    z_stream stream = {
        .next_in = (uint8_t *)plain.data, .avail_in = (uInt)plain.size, .avail_out = (uInt)room};
    stream.next_out = out;
    deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    return stream.total_out;
}

/* Each page of the heap starts with its own number, counted from 1. */
static int make_core(void **state)
{
    SCOPED(free) uint32_t *heap = heap_zeroed(HEAP_SIZE, 1);
    for (size_t page = 0; page < HEAP_SIZE / PAGE; page++)
        heap[page * PAGE / sizeof *heap] = (uint32_t)page + 1;
    SCOPED(synthetic_free) struct synthetic_core made = {.elf_machine = EM_X86_64, .word_size = 8};
    synthetic_thread(&made, 1, 11, NULL, 0);
    synthetic_segment(&made, (struct synthetic_segment){
                                 HEAP_AT, HEAP_SIZE, PERMIT_READ, {(uint8_t *)heap, HEAP_SIZE}});
    *state = heap_zeroed(1, sizeof(struct text));
    synthetic_write(&made, *state);
    return 0;
}

static int free_core(void **state)
{
    text_free(*state);
    free(*state);
    return 0;
}

static void check_reads(const struct text *file, packer *pack, size_t frame_count)
{
    struct bytes plain = {(uint8_t *)file->data, file->length};
    SCOPED(free) uint8_t *packed = heap_resize(NULL, ROOM, 1);
    size_t size = 0, frame_size = plain.size / frame_count + 1;
    for (size_t at = 0; at < plain.size; at += frame_size)
        size += pack(bytes_slice(plain, at, smaller_of(frame_size, plain.size - at)), packed + size,
                     ROOM - size);
    SCOPED(opened_core_close) struct opened_core opened;
    const struct dump *dump = opened_core_open(&opened, (struct bytes){packed, size});
    assert_non_null(dump);
    assert_int_equal(dump->gap_count, 0);

    /* Backwards, which is the worst order for a stream. */
    for (int page = HEAP_SIZE / PAGE - 1; page >= 0; page -= 701) {
        uint32_t found = 0;
        dump_read(dump, HEAP_AT + (uint64_t)page * PAGE, &found, sizeof found);
        assert_int_equal(found, page + 1);
    }
    SCOPED(free) uint8_t *whole = heap_resize(NULL, plain.size + 1, 1);
    assert_int_equal(file_read_at(dump_file(dump).fd, 0, whole, plain.size + 1), plain.size);
    assert_true(memcmp(whole, plain.data, plain.size) == 0);
    assert_true(dump_check_reads(dump, &opened.error));
}

static void zstd_is_read_in_any_order(void **state)
{
    check_reads(*state, pack_zstd, 1);
    check_reads(*state, pack_zstd, 7);
}

static void lz4_is_read_in_any_order(void **state)
{
    check_reads(*state, pack_lz4, 3);
}

static void xz_is_read_in_any_order(void **state)
{
    check_reads(*state, pack_xz, 3);
}

static void gzip_is_read_in_any_order(void **state)
{
    check_reads(*state, pack_gzip, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zstd_is_read_in_any_order),
        cmocka_unit_test(lz4_is_read_in_any_order),
        cmocka_unit_test(xz_is_read_in_any_order),
        cmocka_unit_test(gzip_is_read_in_any_order),
    };
    return cmocka_run_group_tests(tests, make_core, free_core);
}
