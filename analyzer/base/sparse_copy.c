#include "base/sparse_copy.h"

#include <errno.h>
#include <unistd.h>

#include "base/heap.h"

enum { BLOCK_SIZE = 64 * 1024, HOLE_SIZE = 4096 };

/* File systems that know nothing of holes say that it is all data. */
uint64_t sparse_next_data(struct file_span file, uint64_t offset)
{
    off_t data = lseek(file.fd, (off_t)(file.start + offset), SEEK_DATA);
    if (data >= (off_t)(file.start + offset))
        return smaller_of((uint64_t)data - file.start, file.size);
    return errno == ENXIO ? file.size : offset;
}

uint64_t sparse_next_hole(struct file_span file, uint64_t offset)
{
    off_t hole = lseek(file.fd, (off_t)(file.start + offset), SEEK_HOLE);
    return hole > (off_t)(file.start + offset) ? smaller_of((uint64_t)hole - file.start, file.size)
                                               : file.size;
}

static bool is_blank(const uint8_t *data, size_t size)
{
    return data[0] == 0 && memcmp(data, data + 1, size - 1) == 0;
}

/* Where the run of the file's pages that starts at `at` ends: all blank, or none of them. */
static size_t run_end(struct bytes bytes, uint64_t offset, size_t at, bool of_holes)
{
    while (at < bytes.size) {
        size_t page = (size_t)smaller_of(HOLE_SIZE - (offset + at) % HOLE_SIZE, bytes.size - at);
        if (is_blank(bytes.data + at, page) != of_holes)
            break;
        at += page;
    }
    return at;
}

bool sparse_write(int fd, uint64_t offset, struct bytes bytes)
{
    for (size_t at = run_end(bytes, offset, 0, true); at < bytes.size;) {
        size_t end = run_end(bytes, offset, at, false);
        if (lseek(fd, (off_t)(offset + at), SEEK_SET) < 0 ||
            !file_write_all(fd, bytes.data + at, end - at))
            return false;
        at = run_end(bytes, offset, end, true);
    }
    return true;
}

bool sparse_copy(struct file_span from, int to)
{
    SCOPED(free) uint8_t *block = heap_zeroed(BLOCK_SIZE, 1);
    for (uint64_t at = sparse_next_data(from, 0); at < from.size;) {
        size_t wanted = (size_t)smaller_of(BLOCK_SIZE, from.size - at);
        errno = EIO; /* for a file that has shrunk */
        if (file_read_at(from.fd, from.start + at, block, wanted) < wanted ||
            !sparse_write(to, at, (struct bytes){block, wanted}))
            return false;
        at = sparse_next_data(from, at + wanted);
    }
    /* What is cut off a file looks like a hole. */
    struct stat status;
    errno = EIO;
    return fstat(from.fd, &status) == 0 && (uint64_t)status.st_size >= from.start + from.size &&
           ftruncate(to, (off_t)from.size) == 0;
}
