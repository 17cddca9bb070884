/* An entry is the unpacked section, then a checksum of each block, then one of all the units'
 * headers and one of those checksums. */
#include "binary/dwarf/blocks.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/disk_cache.h"
#include "base/file.h"
#include "base/heap.h"
#include "binary/dwarf/inflater.h"

enum {
    SAMPLES = 32,
    SAMPLE_SIZE = 256,
    MOST_ID_BYTES = 20,
    EXTRA_SUMS = 2,
    WORTH_READING = 16 << 20
};

/* A stripped file and its debug file share a build ID, and dwz rewrites one without changing it.
 * So the packed bytes count too: samples of them, and their end with zlib's checksum. */
static void name_entry(const struct debug_section *section, char *name, size_t size)
{
    const struct bytes packed = section->packed, id = section->image->notes.build_id;
    uint64_t hash = packed.size;
    for (size_t i = 0; i <= SAMPLES && packed.size >= SAMPLE_SIZE; i++)
        hash = XXH3_64bits_withSeed(
            packed.data + (uint64_t)(packed.size - SAMPLE_SIZE) * i / SAMPLES, SAMPLE_SIZE, hash);
    if (packed.size >= WORTH_READING / 4)
        image_release(section->image, packed);
    size_t length = 0;
    for (size_t i = 0; i < smaller_of(id.size, MOST_ID_BYTES); i++)
        length += (size_t)snprintf(name + length, size - length, "%02x", id.data[i]);
    snprintf(name + length, size - length, "%s-%zx-%016" PRIx64, section->name, section->bytes.size,
             hash);
}

/* A large section is checked through `room`, as libdw touches little of it and mapped pages count
 * as memory. */
static struct bytes stored_at(const struct debug_section *section, int fd, uint64_t offset,
                              uint8_t *room, size_t size)
{
    if (fd == section->blocks->fd && section->bytes.size < WORTH_READING)
        return bytes_slice(section->bytes, offset, size);
    return (struct bytes){room, file_read_at(fd, offset, room, size)};
}

static uint64_t sum_of_heads(const struct debug_section *section, int fd)
{
    uint64_t sum = 0;
    uint8_t room[UNIT_HEAD_SIZE];
    for (uint64_t offset = 0; section->has_loose_heads && offset < section->bytes.size;) {
        const struct bytes head = stored_at(section, fd, offset, room,
                                            smaller_of(sizeof room, section->bytes.size - offset));
        sum = sum * 31 + XXH3_64bits(head.data, head.size);
        offset = unit_after(head, offset, section->image->big_endian);
    }
    return sum;
}

static size_t sums_size(const struct blocks *blocks)
{
    return (blocks->count + EXTRA_SUMS) * sizeof *blocks->sums;
}

static uint64_t sum_of_sums(const struct blocks *blocks)
{
    return XXH3_64bits_withSeed(blocks->sums, sums_size(blocks) - sizeof *blocks->sums,
                                XXH3_64bits(blocks->name, strlen(blocks->name)));
}

static bool write_entry(void *data, int fd)
{
    const struct debug_section *section = data;
    const struct blocks *blocks = section->blocks;
    SCOPED(inflater_close) struct inflater *inflater = inflater_open(section);
    SCOPED(free) uint8_t *block = heap_resize(NULL, BLOCK_SIZE, 1);
    for (size_t i = 0; i < blocks->count; i++) {
        const size_t size = block_size(section, i);
        if (!inflater_read(inflater, block, size) || !file_write_all(fd, block, size))
            return false;
        blocks->sums[i] = XXH3_64bits(block, size);
    }
    blocks->sums[blocks->count] = sum_of_heads(section, fd);
    blocks->sums[blocks->count + 1] = sum_of_sums(blocks);
    return file_write_all(fd, blocks->sums, sums_size(blocks));
}

static void map_over(const struct debug_section *section, int fd)
{
    if (mmap(section->buffer, section->bytes.size, fd < 0 ? PROT_READ | PROT_WRITE : PROT_READ,
             MAP_PRIVATE | MAP_FIXED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0) == MAP_FAILED)
        heap_exhausted();
    section->blocks->fd = fd;
}

static bool discard(const struct debug_section *section)
{
    disk_cache_remove(section->blocks->name);
    file_close(&section->blocks->fd);
    map_over(section, -1);
    return false;
}

static bool take(const struct debug_section *section, int fd)
{
    const struct blocks *blocks = section->blocks;
    if (fd < 0)
        return false;
    map_over(section, fd);
    return (file_read_at(fd, section->bytes.size, blocks->sums, sums_size(blocks)) ==
                sums_size(blocks) &&
            blocks->sums[blocks->count + 1] == sum_of_sums(blocks) &&
            blocks->sums[blocks->count] == sum_of_heads(section, fd)) ||
           discard(section);
}

bool section_cache_map(struct debug_section *section)
{
    struct blocks *blocks = section->blocks;
    if (!disk_cache_folder())
        return false;
    name_entry(section, blocks->name, sizeof blocks->name);
    blocks->sums = heap_zeroed(sums_size(blocks), 1);
    return take(section, disk_cache_open(blocks->name)) ||
           take(section, disk_cache_make(blocks->name, section->bytes.size, write_entry, section));
}

bool section_cache_check(struct debug_section *section, size_t first, size_t end)
{
    struct blocks *blocks = section->blocks;
    SCOPED(free) uint8_t *room = NULL;
    for (; first < end; blocks->is_there[first++] = true) {
        if (blocks->is_there[first])
            continue;
        room = room ? room : heap_resize(NULL, BLOCK_SIZE, 1);
        const struct bytes block =
            stored_at(section, blocks->fd, first * BLOCK_SIZE, room, block_size(section, first));
        if (XXH3_64bits(block.data, block.size) != blocks->sums[first]) {
            memset(blocks->is_there, 0, blocks->count);
            return discard(section);
        }
    }
    return true;
}
