#include "base/sparse_copy.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/heap.h"

enum { BLOCK_SIZE = 64 * 1024 };

/* File systems that know nothing of holes say that it is all data. */
static off_t next_data(int fd, off_t offset, off_t size)
{
    off_t data = lseek(fd, offset, SEEK_DATA);
    if (data >= offset)
        return data;
    return errno == ENXIO ? size : offset;
}

bool sparse_copy(int from, int to)
{
    struct stat status;
    if (fstat(from, &status) != 0)
        return false;
    off_t size = status.st_size;
    SCOPED(free) uint8_t *block = heap_zeroed(BLOCK_SIZE, 1);
    for (off_t at = next_data(from, 0, size); at < size;) {
        size_t wanted = (size_t)smaller_of(BLOCK_SIZE, (uint64_t)(size - at));
        errno = EIO; /* for a file that has shrunk */
        if (file_read_at(from, (uint64_t)at, block, wanted) < wanted)
            return false;
        bool is_blank = block[0] == 0 && memcmp(block, block + 1, wanted - 1) == 0;
        if (!is_blank && (lseek(to, at, SEEK_SET) < 0 || !file_write_all(to, block, wanted)))
            return false;
        at = next_data(from, at + (off_t)wanted, size);
    }
    /* What is cut off a file looks like a hole. */
    errno = EIO;
    return fstat(from, &status) == 0 && status.st_size >= size && ftruncate(to, size) == 0;
}
