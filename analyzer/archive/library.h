/* libarchive, which is loaded only when a run meets an archive. */
#ifndef COREWISE_ARCHIVE_LIBRARY_H
#define COREWISE_ARCHIVE_LIBRARY_H

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>

#include "base/library.h"

/* clang-format off */
#define LIBARCHIVE_FUNCTIONS(X) \
    X(archive_entry_filetype) \
    X(archive_entry_free) \
    X(archive_entry_hardlink) \
    X(archive_entry_is_encrypted) \
    X(archive_entry_new) \
    X(archive_entry_pathname) \
    X(archive_entry_set_mode) \
    X(archive_entry_set_mtime) \
    X(archive_entry_set_pathname) \
    X(archive_entry_set_size) \
    X(archive_entry_set_symlink) \
    X(archive_entry_size) \
    X(archive_entry_size_is_set) \
    X(archive_entry_sparse_add_entry) \
    X(archive_entry_sparse_next) \
    X(archive_entry_sparse_reset) \
    X(archive_entry_symlink) \
    X(archive_errno) \
    X(archive_error_string) \
    X(archive_filter_bytes) \
    X(archive_filter_count) \
    X(archive_format) \
    X(archive_free) \
    X(archive_read_data_block) \
    X(archive_read_header_position) \
    X(archive_read_new) \
    X(archive_read_next_header) \
    X(archive_read_open2) \
    X(archive_read_set_seek_callback) \
    X(archive_read_support_filter_bzip2) \
    X(archive_read_support_filter_gzip) \
    X(archive_read_support_filter_lzip) \
    X(archive_read_support_filter_lzma) \
    X(archive_read_support_filter_compress) \
    X(archive_read_support_filter_rpm) \
    X(archive_read_support_filter_xz) \
    X(archive_read_support_filter_zstd) \
    X(archive_read_support_format_ar) \
    X(archive_read_support_format_cpio) \
    X(archive_read_support_format_tar) \
    X(archive_read_support_format_zip) \
    X(archive_write_add_filter_bzip2) \
    X(archive_write_add_filter_gzip) \
    X(archive_write_add_filter_none) \
    X(archive_write_add_filter_xz) \
    X(archive_write_add_filter_zstd) \
    X(archive_write_close) \
    X(archive_write_data) \
    X(archive_write_header) \
    X(archive_write_new) \
    X(archive_write_open_fd) \
    X(archive_write_set_bytes_in_last_block) \
    X(archive_write_set_format_pax_restricted) \
    X(archive_write_set_format_zip)
/* clang-format on */

struct libarchive {
    LIBARCHIVE_FUNCTIONS(LIBRARY_POINTER)
    /* libarchive converts names to the thread's locale, and drops those that it cannot. */
    locale_t utf8;
};

/* `library` starts as {0}. `path` is for the message. Close it even after a failure. */
bool libarchive_open(struct libarchive *library, const char *path, struct error *err);
void libarchive_close(struct libarchive *library);

#endif
