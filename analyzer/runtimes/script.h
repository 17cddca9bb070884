/* What the reader of an interpreter or a virtual machine is given, and hands back, for a thread. */
#ifndef COREWISE_RUNTIMES_SCRIPT_H
#define COREWISE_RUNTIMES_SCRIPT_H

#include "base/limits.h"
#include "frames/subject.h"

struct runtime;

/* For a host that is among the frames that a deep stack left out. */
#define HOST_ELIDED SIZE_MAX

struct script_frame {
    struct frame frame;
    size_t host;
};

struct script {
    struct process *process;
    const struct stack *stack;
    const struct thread *thread; /* its native frames, with their names */
    const struct symbol_options *options;
    struct arena *scratch; /* lasts until the hook returns */
    /* One for each physical frame: whether it is the interpreter's own code, which reports fold and
     * the culprit passes over. Set already for the modules that `detect` accepts, and by
     * script_add() for a host. The reader may set more. */
    bool *is_interpreter;

    /* Private. The two ends of a deep stack are kept, the outer one in a ring. */
    struct script_frame *frames;
    uint64_t count, elided_count;
    const char *failure;
};

/* Adds the next frame outwards. Fill its `language`, `function`, `path` and `line`, with strings
 * from the crash's arena. `host` is the index of the physical frame that runs it, and never
 * decreases; it is the stack's `frame_count` if unwinding stopped short of that frame. */
void script_add(struct script *script, size_t host, struct frame frame);

/* For an interpreter that runs its frames in runs, each in one call of a native `function`. */
struct script_runs {
    struct script *script;
    const struct script_hosts *hosts; /* NULL while they are only counted */
    uint64_t total, done, frames;
    bool is_open;
};

/* Calls `walk` twice. It goes through the frames, innermost first, and says where each run ends. */
void script_add_runs(struct script *script, const char *function, void *data,
                     void (*walk)(void *data, struct script_runs *runs));
/* False once there are too many to be true. */
bool script_runs_add(struct script_runs *runs, struct frame frame);
void script_runs_end_one(struct script_runs *runs);

/* Drops all the thread's frames of this script, and warns. The text names the interpreter and its
 * version, such as "CPython 3.8 is not a version that corewise can read". */
void script_give_up(struct script *script, const char *format, ...) PRINTF_LIKE(2, 3);

/* What `open_interpreter` has given for this process, or NULL. */
void *script_interpreter(struct process *process, const struct runtime *runtime);

/* The same before any stack has been woven, for a runtime that `detect` finds. */
void *script_open(struct process *process, const struct runtime *runtime);

/* Puts the frames of every script that the thread runs among its native ones. */
void script_weave(const struct subject *subject, const struct stack *stack, struct thread *thread);

#endif
