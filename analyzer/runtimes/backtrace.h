/* The innermost frames of a thread that gave up, and the memory around them. */
#ifndef COREWISE_RUNTIMES_BACKTRACE_H
#define COREWISE_RUNTIMES_BACKTRACE_H

#include "frames/subject.h"
#include "process/memory.h"

enum { BACKTRACE_FRAMES = 48, NO_FRAME = BACKTRACE_FRAMES };

/* Frames are physical ones, counted from the fault frame. */
struct backtrace {
    struct process *process;
    struct crash *crash;
    struct arena *arena;
    const struct dump_thread *thread;
    const struct physical_frame *frames;
    size_t frame_count;                      /* at least 1 */
    const char *functions[BACKTRACE_FRAMES]; /* NULL for a nameless frame */
    bool has_source[BACKTRACE_FRAMES]; /* so that calls inlined into it would have been seen */
    bool plain_c; /* the stack is whole, and every name on it says that it has no C++ */
    uint64_t sp;  /* of frame 0 */
    size_t word;  /* its size */
};

/* False when the thread has no frames. */
bool backtrace_open(struct backtrace *bt, const struct subject *subject);

/* The innermost frame with this name, or with a name that contains `part`; or NO_FRAME. */
size_t backtrace_frame_named(const struct backtrace *bt, const char *name);
size_t backtrace_frame_containing(const struct backtrace *bt, const char *part);
/* The frame that called abort(); NO_FRAME if there is none, or it was guessed. */
size_t backtrace_abort_caller(const struct backtrace *bt);
/* The extent of the function around a code address, which need not be a frame's. */
bool backtrace_range_at(const struct backtrace *bt, uint64_t address, uint64_t *start,
                        uint64_t *end);
/* These take any index, and give NULL, false or 0 past the last frame. */
const char *backtrace_function(const struct backtrace *bt, size_t frame);
bool backtrace_function_range(const struct backtrace *bt, size_t frame, uint64_t *start,
                              uint64_t *end);
/* The first `count` arguments that the frame passed to its callee, read from the code before the
 * call, with 0 for each that cannot be proved. False if the frame is not surely in a call. */
bool backtrace_arguments(const struct backtrace *bt, size_t frame, size_t count,
                         uint64_t *arguments);

/* Where the call that made this frame went; 0 unless it was a direct one. */
uint64_t backtrace_frame_entry(const struct backtrace *bt, size_t frame);
uint64_t backtrace_frame_sp(const struct backtrace *bt, size_t frame);

/* The low end of one frame's part of the stack. */
struct words backtrace_frame_words(const struct backtrace *bt, size_t frame);
/* The values of a frame's callee-saved registers. With `own`, only those that differ from its
 * caller's, and so were set by this function. */
struct words backtrace_frame_registers(const struct backtrace *bt, size_t frame, bool own);
/* Whether the value is among the frame's words or in its callee-saved registers. */
bool backtrace_frame_holds(const struct backtrace *bt, size_t frame, uint64_t value);
/* Where the `size` bytes below the stack pointer begin, cut short at the end of the stack. Calls
 * that have returned left their locals there. */
uint64_t backtrace_dead_stack(const struct backtrace *bt, uint64_t size);

/* Removes the line breaks at its end. NULL gives NULL. */
char *without_line_break(char *text);

#endif
