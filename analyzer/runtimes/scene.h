/* The innermost frames of a thread that gave up, and the memory around them. */
#ifndef COREWISE_RUNTIMES_SCENE_H
#define COREWISE_RUNTIMES_SCENE_H

#include "facts/facts.h"

enum { SCENE_FRAMES = 48, NO_FRAME = SCENE_FRAMES };

/* Frames are physical ones, counted from the fault frame. */
struct scene {
    struct process *process;
    struct crash *crash;
    struct arena *arena;
    const struct physical_frame *frames;
    size_t frame_count;                  /* at least 1 */
    const char *functions[SCENE_FRAMES]; /* NULL for a nameless frame */
    bool has_source[SCENE_FRAMES];       /* so that calls inlined into it would have been seen */
    bool plain_c;            /* the stack is whole, and every name on it says that it has no C++ */
    uint64_t sp;             /* of frame 0 */
    uint64_t thread_pointer; /* 0 when unknown */
    size_t word;             /* its size */
};

struct words {
    uint64_t address; /* of the first */
    uint64_t *values;
    size_t count;
};

/* False when the thread has no frames. */
bool scene_open(struct scene *scene, const struct subject *subject);

/* The innermost frame with this name, or with a name that contains `part`; or NO_FRAME. */
size_t scene_frame_named(const struct scene *scene, const char *name);
size_t scene_frame_containing(const struct scene *scene, const char *part);
/* The frame that called abort(); NO_FRAME if there is none, or it was guessed. */
size_t scene_abort_caller(const struct scene *scene);
/* The extent of the function around a code address, which need not be a frame's. */
bool scene_range_at(const struct scene *scene, uint64_t address, uint64_t *start, uint64_t *end);
/* These take any index, and give NULL, false or 0 past the last frame. */
const char *scene_function(const struct scene *scene, size_t frame);
bool scene_function_range(const struct scene *scene, size_t frame, uint64_t *start, uint64_t *end);
/* Where the call that made this frame went; 0 unless it was a direct one. */
uint64_t scene_frame_entry(const struct scene *scene, size_t frame);
uint64_t scene_frame_sp(const struct scene *scene, size_t frame);

/* The word there, or 0 if it was not captured. */
uint64_t scene_word(const struct scene *scene, uint64_t address);
uint32_t scene_uint32(const struct scene *scene, uint64_t address);
/* As many of the words in [start, end) as were captured. */
struct words scene_words(const struct scene *scene, uint64_t start, uint64_t end);
/* The low end of one frame's part of the stack. */
struct words scene_frame_words(const struct scene *scene, size_t frame);
/* The values of a frame's callee-saved registers. With `own`, only those that differ from its
 * caller's, and so were set by this function. */
struct words scene_frame_registers(const struct scene *scene, size_t frame, bool own);
/* Whether the value is among the frame's words or in its callee-saved registers. */
bool scene_frame_holds(const struct scene *scene, size_t frame, uint64_t value);
/* Where the `size` bytes below the stack pointer begin, cut short at the end of the stack. Calls
 * that have returned left their locals there. */
uint64_t scene_dead_stack(const struct scene *scene, uint64_t size);

/* Whether the address is in a part of a binary that the process could not write to. */
bool scene_is_constant(const struct scene *scene, uint64_t address);
/* These give NULL unless the bytes look like text, and cut it at LIMIT_MESSAGE_SIZE. */
char *scene_text(const struct scene *scene, uint64_t address);
char *scene_counted_text(const struct scene *scene, uint64_t address, uint64_t length);
char *scene_constant_text(const struct scene *scene, uint64_t address);

/* Removes the line breaks at its end. NULL gives NULL. */
char *without_line_break(char *text);

#endif
