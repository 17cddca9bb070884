/* Reads the words of a stack through a window, which grows while the walk keeps climbing. */
#ifndef COREWISE_UNWIND_READER_H
#define COREWISE_UNWIND_READER_H

#include "process/process.h"

enum { READER_WINDOW_SIZE = 64 * 1024 };

struct reader {
    struct process *process;
    size_t word_size;
    uint64_t word_mask;
    bool native; /* the core's words are laid out as this host's uint64_t */
    uint64_t start;
    size_t starts; /* how many offsets in the window begin a whole word */
    size_t wanted;
    uint8_t window[READER_WINDOW_SIZE];
};

void reader_start(struct reader *reader, struct process *process);
bool reader_word_slowly(struct reader *reader, uint64_t address, uint64_t *value);

static inline bool reader_word(struct reader *reader, uint64_t address, uint64_t *value)
{
    uint64_t offset = address - reader->start;
    if (!reader->native || offset >= reader->starts)
        return reader_word_slowly(reader, address, value);
    memcpy(value, reader->window + offset, sizeof *value);
    return true;
}

#endif
