#include "unwind/reader.h"

#include "base/cursor.h"
#include "process/memory.h"

/* A frame's saved registers lie just below its return address, which is read first. */
enum { FIRST_WINDOW_SIZE = 1024, LOOK_BEHIND = 128 };

void reader_start(struct reader *reader, struct process *process)
{
    const uint16_t one = 1;
    bool host_is_big_endian = *(const uint8_t *)&one == 0;
    const struct arch *arch = process->arch;
    reader->process = process;
    reader->word_size = arch->word_size;
    reader->word_mask = UINT64_MAX >> (64 - 8 * arch->word_size);
    reader->native = arch->word_size == sizeof(uint64_t) && arch->big_endian == host_is_big_endian;
    reader->start = 0;
    reader->starts = 0;
    reader->wanted = FIRST_WINDOW_SIZE;
}

static bool holds(const struct reader *reader, uint64_t address)
{
    return address - reader->start < reader->starts;
}

static void fill(struct reader *reader, uint64_t start)
{
    size_t size = memory_read(reader->process, start, reader->window, reader->wanted);
    reader->start = start;
    reader->starts = size < reader->word_size ? 0 : size - reader->word_size + 1;
}

static void move_window(struct reader *reader, uint64_t address)
{
    bool climbing = address - reader->start < 2 * reader->wanted;
    reader->wanted =
        climbing ? (size_t)smaller_of(2 * reader->wanted, READER_WINDOW_SIZE) : FIRST_WINDOW_SIZE;
    fill(reader, address - smaller_of(address, LOOK_BEHIND));
    if (!holds(reader, address))
        fill(reader, address);
}

bool reader_word_slowly(struct reader *reader, uint64_t address, uint64_t *value)
{
    if (!holds(reader, address))
        move_window(reader, address);
    if (!holds(reader, address))
        return false;
    struct bytes word = {reader->window + (address - reader->start), reader->word_size};
    struct cursor cursor = cursor_over(word, reader->process->arch->big_endian);
    *value = cursor_uint(&cursor, reader->word_size);
    return true;
}
