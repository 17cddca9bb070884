/* Split DWARF. The input is a unit's ID in eight bytes and its version in one, and then a .dwp or
 * .dwo file to take it from. */
#include <unistd.h>

#include "base/cursor.h"
#include "base/heap.h"
#include "binary/dwarf/package.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { IS_64_BIT = 0x80 };
    struct cursor input = cursor_over((struct bytes){data, size}, false);
    uint64_t id = cursor_uint(&input, 8), version = cursor_uint(&input, 1);
    size_t left = size - input.offset;
    if (input.failed || left == 0)
        return -1;
    uint8_t *file = memcpy(heap_resize(NULL, left, 1), data + input.offset, left);
    SCOPED(image_close) struct image *holder = image_from_memory(file, left, "app.dwp");
    if (!holder)
        return 0;
    const struct split_identity unit = {id, version % 8, version & IS_64_BIT ? 8 : 4};
    debug_package_lists(holder, id);
    int extracted = debug_package_extract(holder, &unit);
    if (extracted >= 0)
        close(extracted);
    return 0;
}
