#include "archive/writer.h"

#include <time.h>

#include "archive/library.h"
#include "base/heap.h"
#include "base/sparse_copy.h"
#include "base/staged_file.h"
#include "base/strings.h"

enum { BUFFER_SIZE = 256 << 10 };

#define FILTER(name) offsetof(struct libarchive, archive_write_add_filter_##name)

static const struct packing {
    const char *suffix;
    size_t filter; /* where its function is in the library's table */
} packings[] = {
    {".tar.zst", FILTER(zstd)}, {".tar.gz", FILTER(gzip)},   {".tgz", FILTER(gzip)},
    {".tar.xz", FILTER(xz)},    {".tar.bz2", FILTER(bzip2)}, {".tar", FILTER(none)},
    {".zip", FILTER(none)},
};

struct member_writer {
    struct libarchive api;
    struct archive *archive;
    const char *path;
    struct staged_file *file;
    uint8_t buffer[BUFFER_SIZE];
};

static const struct packing *packing_of(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(packings); i++)
        if (string_ends_with(path, packings[i].suffix))
            return &packings[i];
    return NULL;
}

size_t member_writer_suffix(const char *path)
{
    return packing_of(path) ? strlen(packing_of(path)->suffix) : 0;
}

static bool check(const struct member_writer *writer, bool succeeded, struct error *err)
{
    if (succeeded)
        return true;
    int number = writer->api.archive_errno(writer->archive);
    const char *words = writer->api.archive_error_string(writer->archive);
    return error_set(err, ERROR_OUTPUT, "%s: %s", writer->path,
                     number > 0 || !words ? strerror(number) : words);
}

static bool start(struct member_writer *writer, struct error *err)
{
    const struct libarchive *api = &writer->api;
    if (!libarchive_open(&writer->api, writer->path, err))
        return false;
    writer->file = staged_file_create(writer->path, 0600);
    if (!writer->file)
        return error_from_errno(err, ERROR_OUTPUT, writer->path);
    writer->archive = api->archive_write_new();
    if (!writer->archive)
        heap_exhausted();
    int (*add_filter)(struct archive *);
    memcpy((void *)&add_filter, (const char *)api + packing_of(writer->path)->filter,
           sizeof add_filter);
    const bool is_zip = string_ends_with(writer->path, ".zip");
    return check(
        writer,
        (is_zip ? api->archive_write_set_format_zip
                : api->archive_write_set_format_pax_restricted)(writer->archive) == ARCHIVE_OK &&
            add_filter(writer->archive) == ARCHIVE_OK &&
            api->archive_write_set_bytes_in_last_block(writer->archive, 1) == ARCHIVE_OK &&
            api->archive_write_open_fd(writer->archive, staged_file_descriptor(writer->file)) ==
                ARCHIVE_OK,
        err);
}

struct member_writer *member_writer_open(const char *path, struct error *err)
{
    struct member_writer *writer = heap_zeroed(1, sizeof *writer);
    writer->path = path;
    if (start(writer, err))
        return writer;
    member_writer_close(writer);
    return NULL;
}

void member_writer_close(struct member_writer *writer)
{
    if (writer->archive)
        writer->api.archive_free(writer->archive);
    if (writer->file)
        staged_file_close(writer->file);
    libarchive_close(&writer->api);
    free(writer);
}

/* `from` has the size, and if it has a descriptor, the holes. */
static bool write_header(struct member_writer *writer, const char *name, mode_t mode,
                         struct file_span from, const char *target, struct error *err)
{
    const struct libarchive *api = &writer->api;
    struct archive_entry *entry = api->archive_entry_new();
    if (!entry)
        heap_exhausted();
    locale_t usual = uselocale(api->utf8);
    api->archive_entry_set_pathname(entry, name);
    api->archive_entry_set_mode(entry, mode);
    api->archive_entry_set_size(entry, (la_int64_t)from.size);
    api->archive_entry_set_mtime(entry, time(NULL), 0);
    if (target)
        api->archive_entry_set_symlink(entry, target);
    for (uint64_t at = 0, end = 0; from.fd >= 0 && end < from.size;) {
        at = sparse_next_data(from, end);
        end = sparse_next_hole(from, at);
        api->archive_entry_sparse_add_entry(entry, (la_int64_t)at, (la_int64_t)(end - at));
    }
    int status = api->archive_write_header(writer->archive, entry);
    uselocale(usual);
    api->archive_entry_free(entry);
    return check(writer, status >= ARCHIVE_WARN, err);
}

static bool write_data(struct member_writer *writer, struct bytes data, struct error *err)
{
    return check(writer,
                 !data.size ||
                     writer->api.archive_write_data(writer->archive, data.data, data.size) >= 0,
                 err);
}

bool member_writer_add_file(struct member_writer *writer, const char *name, mode_t mode,
                            struct file_span from, struct error *err)
{
    if (!write_header(writer, name, S_IFREG | mode, from, NULL, err))
        return false;
    /* libarchive wants the holes too, though in a tar it only counts them. */
    for (uint64_t at = 0; at < from.size;) {
        uint64_t data_at = sparse_next_data(from, at);
        if (at < data_at)
            memset(writer->buffer, 0, BUFFER_SIZE);
        for (size_t size; at < data_at; at += size) {
            size = (size_t)smaller_of(BUFFER_SIZE, data_at - at);
            if (!write_data(writer, (struct bytes){writer->buffer, size}, err))
                return false;
        }
        size_t size = (size_t)smaller_of(BUFFER_SIZE, from.size - at);
        if (file_read_at(from.fd, from.start + at, writer->buffer, size) < size)
            return error_set(err, ERROR_UNREADABLE, "%s: shrank while it was being read", name);
        if (!write_data(writer, (struct bytes){writer->buffer, size}, err))
            return false;
        at += size;
    }
    return true;
}

bool member_writer_add_bytes(struct member_writer *writer, const char *name, mode_t mode,
                             struct bytes content, struct error *err)
{
    const struct file_span none = {.fd = -1, .size = content.size};
    return write_header(writer, name, S_IFREG | mode, none, NULL, err) &&
           write_data(writer, content, err);
}

bool member_writer_add_link(struct member_writer *writer, const char *name, const char *target,
                            struct error *err)
{
    return write_header(writer, name, S_IFLNK | 0777, (struct file_span){.fd = -1}, target, err);
}

bool member_writer_finish(struct member_writer *writer, struct error *err)
{
    return check(writer, writer->api.archive_write_close(writer->archive) == ARCHIVE_OK, err) &&
           (staged_file_commit(writer->file) || error_from_errno(err, ERROR_OUTPUT, writer->path));
}
