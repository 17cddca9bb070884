#include "archive/kind.h"

#include <elf.h>

#include "archive/reader.h"
#include "base/cursor.h"
#include "base/decode.h"
#include "base/strings.h"
#include "dump/dump.h"
#include "dump/packing/stream.h"

#define STARTS_WITH(head, literal) bytes_start_with(head, literal, sizeof(literal) - 1)

/* By its checksum, since the oldest tar has no magic number. */
static bool is_tar(struct bytes head)
{
    enum { BLOCK = 512, SUM_AT = 148, SUM_SIZE = 8, MAGIC_AT = 257 };
    if (head.size < BLOCK)
        return STARTS_WITH(bytes_slice(head, MAGIC_AT, 5), "ustar");
    uint64_t sum = 0;
    uint64_t stated = 0;
    for (size_t i = 0; i < BLOCK; i++) {
        bool is_in_sum = i >= SUM_AT && i < SUM_AT + SUM_SIZE;
        sum += is_in_sum ? ' ' : head.data[i];
        if (is_in_sum && head.data[i] >= '0' && head.data[i] <= '7')
            stated = stated * 8 + (uint64_t)(head.data[i] - '0');
    }
    return (sum == stated && memchr(head.data, 0, BLOCK)) ||
           STARTS_WITH(bytes_slice(head, MAGIC_AT, 6), "ustar\0") ||
           STARTS_WITH(bytes_slice(head, MAGIC_AT, 8), "ustar  \0");
}

/* lzma, lzip and compress, which libarchive unpacks and our own codecs do not. */
static bool has_rare_compression(struct bytes head)
{
    return STARTS_WITH(head, "\x5d\0\0") || STARTS_WITH(head, "LZIP\1") ||
           STARTS_WITH(head, "\x1f\x9d");
}

static bool is_text(struct bytes head)
{
    size_t controls = 0;
    for (size_t i = 0; i < head.size; i++)
        controls +=
            head.data[i] < ' ' && (!head.data[i] || !strchr("\t\n\r\f\b\033", head.data[i]));
    return head.size > 0 && (controls <= head.size / 16 || decode_is_utf16(head));
}

enum file_kind kind_of_head(struct bytes head)
{
    if (head.size > EI_NIDENT && STARTS_WITH(head, ELFMAG)) {
        const struct cursor header = cursor_over(head, head.data[EI_DATA] == ELFDATA2MSB);
        return cursor_uint_at(header, EI_NIDENT, sizeof(Elf32_Half)) == ET_CORE ? KIND_DUMP
                                                                                : KIND_BINARY;
    }
    if (STARTS_WITH(head, "!<arch>\ndebian-binary") || STARTS_WITH(head, "\xed\xab\xee\xdb"))
        return KIND_PACKAGE;
    if (is_tar(head) || STARTS_WITH(head, "PK\3\4") || STARTS_WITH(head, "PK\7\10"))
        return KIND_ARCHIVE;
    if (codec_recognise(head) || has_rare_compression(head))
        return KIND_PACKED;
    if (dump_recognises(head))
        return KIND_DUMP;
    return is_text(head) ? KIND_TEXT : KIND_OTHER;
}

const char *kind_unread_format(struct bytes head)
{
    static const struct {
        const char *magic;
        size_t size;
        const char *what;
    } formats[] = {
#define FORMAT(magic, what) {magic, sizeof(magic) - 1, what}
        FORMAT("7z\xbc\xaf\x27\x1c", "a 7-Zip archive; unpack it first"),
        FORMAT("Rar!\x1a\7", "a RAR archive; unpack it first"),
        FORMAT("070701", "a cpio archive; unpack it first"),
        FORMAT("\x89LZO", "lzop data; unpack it first"),
        FORMAT("LZIP\1", "lzip data; unpack it first"),
        FORMAT("\x5d\0\0", "lzma data; unpack it first"),
        FORMAT("\x1f\x9d", "data from compress; unpack it first"),
        FORMAT("KDUMP   ", "a dump of a kernel, which corewise does not read"),
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (bytes_start_with(head, formats[i].magic, formats[i].size))
            return formats[i].what;
    return NULL;
}

enum file_kind kind_of_content(struct source *source)
{
    enum { LARGEST_BLOCK = 1 << 20 }; /* bzip2's, before which it gives nothing */
    struct error ignored;
    const enum file_kind outer = kind_of_head(source_head(source));
    if (outer != KIND_PACKED)
        return outer;
    if (has_rare_compression(source_head(source))) {
        SCOPED(member_reader_close)
        struct member_reader *reader =
            source->seekable ? member_reader_open(source_span(source), "", &ignored) : NULL;
        return reader ? KIND_ARCHIVE : KIND_OTHER;
    }
    struct source view = source_preview(source, LARGEST_BLOCK);
    SCOPED(arena_close) struct arena *arena = arena_open();
    SCOPED(stream_close) struct stream stream;
    uint8_t head[SOURCE_HEAD_SIZE];
    size_t size = 0;
    /* Whoever reads it as a dump says what is wrong with it. */
    if (!stream_open(&stream, &view, arena, &ignored) ||
        !stream_read(&stream, head, sizeof head, &size, &ignored) ||
        (!size && stream.state != STREAM_COMPLETE))
        return KIND_DUMP;
    return kind_of_head((struct bytes){head, size});
}

bool kind_is_archive(struct source *source)
{
    const enum file_kind kind = kind_of_content(source);
    return kind == KIND_ARCHIVE || kind == KIND_PACKAGE;
}

bool kind_is_document(const char *path)
{
    return path_is_named(path, "\\.([jw]ar|whl|docx|xlsx|pptx|od.)$");
}

bool kind_is_named_as_archive(const char *path)
{
    return path_is_named(
        path,
        "\\.(tar(\\.(gz|xz|bz2|zst|lz4|lz|lzma|Z))?|t[gx]z|tbz2?|tzst|zip|[du]?deb|ipk|rpm)$");
}
