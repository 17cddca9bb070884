#include "runtimes/rust/value.h"

enum { SPARE_CAPACITY = 4096 };

bool rust_is_static(const struct backtrace *bt, uint64_t address)
{
    return address % bt->word == 0 && process_module_at(bt->process, address);
}

/* A vtable begins with the drop function, the size and the alignment. */
bool rust_is_vtable(const struct backtrace *bt, uint64_t address)
{
    if (!rust_is_static(bt, address))
        return false;
    uint64_t alignment = memory_field(bt->process, address, 2);
    return alignment > 0 && alignment <= 16 && (alignment & (alignment - 1)) == 0 &&
           memory_field(bt->process, address, 1) % alignment == 0 &&
           rust_is_static(bt, memory_field(bt->process, address, 3) & ~UINT64_C(7));
}

/* The order of a String's pointer and capacity differs between releases; the length is last. */
static const char *string_text(const struct backtrace *bt, uint64_t string)
{
    uint64_t first = memory_peek(bt->process, string),
             second = memory_field(bt->process, string, 1);
    uint64_t length = memory_field(bt->process, string, 2);
    uint64_t capacity = smaller_of(first, second);
    if (length > capacity || capacity > larger_of(4 * length, SPARE_CAPACITY))
        return NULL;
    return memory_counted_text(bt->process, larger_of(first, second), length);
}

static const char *literal_text(const struct backtrace *bt, uint64_t slice)
{
    uint64_t text = memory_peek(bt->process, slice);
    return memory_is_constant(bt->process, text)
               ? memory_counted_text(bt->process, text, memory_field(bt->process, slice, 1))
               : NULL;
}

const char *rust_payload_text(const struct backtrace *bt, uint64_t data, uint64_t vtable)
{
    uint64_t size = memory_field(bt->process, vtable, 1);
    if (size == 2 * bt->word)
        return literal_text(bt, data);
    if (size == 3 * bt->word)
        return string_text(bt, data);
    /* Not yet a `dyn Any`: the arguments to format, and before or after them the result. */
    const char *text = size == 4 * bt->word ? string_text(bt, data) : NULL;
    return text || size != 4 * bt->word ? text : string_text(bt, data + bt->word);
}
