#include "archive/reader.h"

#include <inttypes.h>

#include "archive/kind.h"
#include "archive/library.h"
#include "base/heap.h"
#include "base/sparse_copy.h"
#include "dump/packing/stream.h"

enum { BUFFER_SIZE = 128 << 10, SHORT_READ_SIZE = 8 << 10, LONGEST_PADDING = 8 << 20 };

struct member_reader {
    struct libarchive api;
    struct archive *archive;
    struct arena *arena;
    struct source source;
    /* Our own codecs unpack what they can, because libarchive's do not verify gzip's checksum. */
    bool is_packed;
    struct stream stream;
    bool has_moved;       /* so that a header is likelier to come next than bulk */
    struct error failure; /* of a callback */

    /* The member at hand. */
    struct member_header header;
    struct bytes block; /* what is left of the one last given */
    uint64_t block_offset;
    bool is_exhausted;
    size_t head_size;
    uint8_t head[SOURCE_HEAD_SIZE];

    uint8_t buffer[BUFFER_SIZE];
};

static la_ssize_t read_bytes(struct archive *archive, void *data, const void **buffer)
{
    (void)archive;
    struct member_reader *reader = data;
    size_t wanted = reader->has_moved ? SHORT_READ_SIZE : BUFFER_SIZE;
    size_t got = 0;
    reader->has_moved = false;
    *buffer = reader->buffer;
    bool ok = reader->is_packed
                  ? stream_read(&reader->stream, reader->buffer, wanted, &got, &reader->failure)
                  : source_read(&reader->source, reader->buffer, wanted, &got, &reader->failure);
    return ok ? (la_ssize_t)got : -1;
}

static la_int64_t skip_bytes(struct archive *archive, void *data, la_int64_t count)
{
    (void)archive;
    struct member_reader *reader = data;
    uint64_t skipped = smaller_of((uint64_t)count, reader->source.size - reader->source.position);
    reader->source.position += skipped;
    reader->has_moved = true;
    return (la_int64_t)skipped;
}

static la_int64_t seek_bytes(struct archive *archive, void *data, la_int64_t offset, int whence)
{
    (void)archive;
    struct member_reader *reader = data;
    struct source *source = &reader->source;
    uint64_t base = whence == SEEK_END ? source->size : whence == SEEK_CUR ? source->position : 0;
    if (base + (uint64_t)offset > source->size)
        return ARCHIVE_FATAL;
    source->position = base + (uint64_t)offset;
    reader->has_moved = true;
    return (la_int64_t)source->position;
}

static bool refuse_packing(const struct member_reader *reader, struct error *err)
{
    return error_set(err, ERROR_DAMAGED, "%s: damaged archive: its %s data is %s",
                     reader->source.path, reader->stream.decoder.codec->name,
                     reader->stream.state == STREAM_CUT ? "cut short; copy it again"
                                                        : "corrupt, or fails its checksum");
}

static bool refuse_encrypted(const struct member_reader *reader, struct error *err)
{
    return error_set(err, ERROR_UNSUPPORTED,
                     "%s: the archive is encrypted; unpack it with its password first",
                     reader->source.path);
}

/* libarchive tells its failures apart only in words. */
static bool refuse(const struct member_reader *reader, struct error *err)
{
    const char *path = reader->source.path;
    const char *words = reader->api.archive_error_string(reader->archive);
    if (reader->failure.kind) {
        *err = reader->failure;
        return false;
    }
    if (reader->stream.state == STREAM_CUT || reader->stream.state == STREAM_DAMAGED)
        return refuse_packing(reader, err);
    words = words ? words : "it cannot be read";
    int length = (int)strcspn(words, "\n");
    if (strcasestr(words, "encrypted") || strcasestr(words, "passphrase"))
        return refuse_encrypted(reader, err);
    if (strcasestr(words, "unsupported"))
        return error_set(err, ERROR_UNSUPPORTED, "%s: unsupported archive: %.*s; unpack it first",
                         path, length, words);
    if (strcasestr(words, "truncated"))
        return error_set(err, ERROR_DAMAGED, "%s: damaged archive: it is cut short; copy it again",
                         path);
    return error_set(err, ERROR_DAMAGED, "%s: damaged archive: %.*s", path, length, words);
}

/* Each is named, since some of the others would start another program. */
static void choose_formats(struct member_reader *reader)
{
    const struct libarchive *api = &reader->api;
    int (*const supports[])(struct archive *) = {
        api->archive_read_support_format_tar,  api->archive_read_support_format_zip,
        api->archive_read_support_format_ar,   api->archive_read_support_filter_lzma,
        api->archive_read_support_filter_lzip, api->archive_read_support_filter_compress,
    };
    int (*const for_rpm[])(struct archive *) = {
        api->archive_read_support_filter_rpm,   api->archive_read_support_format_cpio,
        api->archive_read_support_filter_gzip,  api->archive_read_support_filter_xz,
        api->archive_read_support_filter_bzip2, api->archive_read_support_filter_zstd,
    };
    for (size_t i = 0; i < COUNT_OF(supports); i++)
        supports[i](reader->archive);
    bool is_rpm = bytes_start_with(source_head(&reader->source), "\xed\xab\xee\xdb", 4);
    for (size_t i = 0; is_rpm && i < COUNT_OF(for_rpm); i++)
        for_rpm[i](reader->archive);
}

static bool start(struct member_reader *reader, struct file_span file, const char *path,
                  struct error *err)
{
    const struct libarchive *api = &reader->api;
    if (!source_open_span(&reader->source, file, path, err) ||
        !libarchive_open(&reader->api, path, err))
        return false;
    const char *unread = kind_of_head(source_head(&reader->source)) == KIND_PACKED
                             ? NULL
                             : kind_unread_format(source_head(&reader->source));
    if (unread)
        return error_set(err, ERROR_UNSUPPORTED, "%s: %s", path, unread);
    reader->is_packed = codec_recognise(source_head(&reader->source));
    if (reader->is_packed && !stream_open(&reader->stream, &reader->source, reader->arena, err))
        return false;
    reader->archive = api->archive_read_new();
    if (!reader->archive)
        heap_exhausted();
    choose_formats(reader);
    if (!reader->is_packed)
        api->archive_read_set_seek_callback(reader->archive, seek_bytes);
    return api->archive_read_open2(reader->archive, reader, NULL, read_bytes,
                                   reader->is_packed ? NULL : skip_bytes, NULL) == ARCHIVE_OK ||
           refuse(reader, err);
}

struct member_reader *member_reader_open(struct file_span file, const char *path, struct error *err)
{
    struct member_reader *reader = heap_zeroed(1, sizeof *reader);
    reader->arena = arena_open();
    if (start(reader, file, path, err))
        return reader;
    member_reader_close(reader);
    return NULL;
}

void member_reader_close(struct member_reader *reader)
{
    if (reader->archive)
        reader->api.archive_free(reader->archive);
    if (reader->is_packed)
        stream_close(&reader->stream);
    libarchive_close(&reader->api);
    source_close(&reader->source);
    arena_close(reader->arena);
    free(reader);
}

bool member_reader_is_sequential(const struct member_reader *reader)
{
    return reader->is_packed || reader->api.archive_filter_count(reader->archive) > 1;
}

static int format_of(const struct member_reader *reader)
{
    return reader->api.archive_format(reader->archive) & ARCHIVE_FORMAT_BASE_MASK;
}

/* The checksum of compressed data comes after the last member. A plain tar has only its two blank
 * blocks to show that it is whole, and libarchive does not ask for them. */
static bool check_end(struct member_reader *reader, struct error *err)
{
    const struct libarchive *api = &reader->api;
    uint64_t end = reader->stream.position + LONGEST_PADDING;
    while (reader->is_packed && reader->stream.state == STREAM_GOES_ON &&
           reader->stream.position < end) {
        size_t got;
        if (!stream_read(&reader->stream, reader->buffer, BUFFER_SIZE, &got, err))
            return false;
    }
    if (reader->stream.state == STREAM_CUT || reader->stream.state == STREAM_DAMAGED)
        return refuse_packing(reader, err);
    if (format_of(reader) == ARCHIVE_FORMAT_TAR && !member_reader_is_sequential(reader) &&
        !reader->source.is_part &&
        api->archive_read_header_position(reader->archive) ==
            api->archive_filter_bytes(reader->archive, 0))
        return error_set(err, ERROR_DAMAGED, "%s: damaged archive: it is cut short; copy it again",
                         reader->source.path);
    return true;
}

static void describe(struct member_reader *reader, struct archive_entry *entry)
{
    const struct libarchive *api = &reader->api;
    struct member_header *header = &reader->header;
    const char *name = api->archive_entry_pathname(entry);
    *header = (struct member_header){
        .name = name ? name : "(unreadable name)",
        .type = api->archive_entry_filetype(entry),
        .symbolic_link = api->archive_entry_symlink(entry),
        .hard_link = api->archive_entry_hardlink(entry),
        .size = (uint64_t)api->archive_entry_size(entry),
    };
    bool is_sparse = api->archive_entry_sparse_reset(entry) > 0;
    for (la_int64_t offset, size;
         is_sparse && api->archive_entry_sparse_next(entry, &offset, &size) == ARCHIVE_OK;)
        header->data_size += (uint64_t)size;
    if (!is_sparse)
        header->data_size = header->size;
    int format = format_of(reader);
    if (!is_sparse && !member_reader_is_sequential(reader) &&
        (format == ARCHIVE_FORMAT_TAR || format == ARCHIVE_FORMAT_AR))
        header->offset = (uint64_t)api->archive_filter_bytes(reader->archive, 0);
}

bool member_reader_next(struct member_reader *reader, struct member_header *header,
                        struct error *err)
{
    struct archive_entry *entry;
    locale_t usual = uselocale(reader->api.utf8);
    int status = reader->api.archive_read_next_header(reader->archive, &entry);
    reader->header = (struct member_header){0};
    if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
        describe(reader, entry);
    uselocale(usual);
    *header = reader->header;
    reader->block.size = reader->head_size = 0;
    reader->block_offset = 0;
    reader->is_exhausted = false;
    if (status == ARCHIVE_EOF)
        return check_end(reader, err);
    if (!header->name)
        return refuse(reader, err);
    return !reader->api.archive_entry_is_encrypted(entry) || refuse_encrypted(reader, err);
}

/* Leaves `block` empty only at the member's end. */
static bool next_block(struct member_reader *reader, struct error *err)
{
    while (!reader->block.size && !reader->is_exhausted) {
        const void *data = NULL;
        la_int64_t offset = 0;
        size_t size = 0;
        int status = reader->api.archive_read_data_block(reader->archive, &data, &size, &offset);
        reader->is_exhausted = status == ARCHIVE_EOF;
        if (status != ARCHIVE_OK && status != ARCHIVE_EOF)
            return refuse(reader, err);
        if (status == ARCHIVE_OK && size) {
            reader->block = (struct bytes){data, size};
            reader->block_offset = (uint64_t)offset;
        }
    }
    return true;
}

static void consume(struct member_reader *reader, size_t size)
{
    reader->block = bytes_from(reader->block, size);
    reader->block_offset += size;
}

bool member_reader_head(struct member_reader *reader, struct bytes *head, struct error *err)
{
    memset(reader->head, 0, sizeof reader->head);
    while (reader->block_offset < sizeof reader->head && !reader->is_exhausted) {
        if (!next_block(reader, err))
            return false;
        if (reader->block.size && reader->block_offset < sizeof reader->head) {
            size_t size =
                smaller_of(reader->block.size, sizeof reader->head - reader->block_offset);
            memcpy(reader->head + reader->block_offset, reader->block.data, size);
            consume(reader, size);
        }
    }
    reader->head_size =
        smaller_of(larger_of(reader->block_offset, reader->header.size), sizeof reader->head);
    *head = (struct bytes){reader->head, reader->head_size};
    return true;
}

static bool cannot_write(const struct member_reader *reader, struct error *err)
{
    return error_set(
        err, ERROR_UNREADABLE,
        "%s: cannot unpack %s into the temporary folder: %s; set TMPDIR to a folder with room",
        reader->source.path, reader->header.name, strerror(errno));
}

bool member_reader_copy(struct member_reader *reader, uint64_t from, struct file_span *to,
                        struct error *err)
{
    to->size = reader->head_size;
    if (!sparse_write(to->fd, to->start, (struct bytes){reader->head, reader->head_size}))
        return cannot_write(reader, err);
    for (uint64_t total = 0; !reader->is_exhausted; consume(reader, reader->block.size)) {
        if (!next_block(reader, err))
            return false;
        /* A zip need not say how large a member is. */
        total += reader->block.size;
        if (total > LIMIT_UNPACKED_SIZE)
            return error_set(err, ERROR_LIMIT,
                             "%s: unpacks to more than %" PRIu64 " GiB (LIMIT_UNPACKED_SIZE)",
                             reader->source.path, LIMIT_UNPACKED_SIZE / GIB(1));
        uint64_t end = reader->block_offset + reader->block.size;
        if (end > from && !sparse_write(to->fd, to->start + reader->block_offset, reader->block))
            return cannot_write(reader, err);
        to->size = larger_of(to->size, end);
    }
    to->size = larger_of(to->size, reader->header.size);
    return true;
}
