/* CPython 3.9 and later, on 64-bit CPUs. */
#ifndef COREWISE_RUNTIMES_PYTHON_PYTHON_H
#define COREWISE_RUNTIMES_PYTHON_PYTHON_H

#include "base/map.h"
#include "model/frame.h"
#include "process/process.h"

/* Offsets in bytes; 0 for a member that this release lacks. */
struct python_layout {
    uint64_t first_interpreter, gil_in_runtime;
    uint64_t next_interpreter, first_thread, gil_pointer;
    uint64_t next_thread, pthread, current;
    uint64_t code, caller, position, locals, owner;
    uint64_t file, name, first_line, lines, bytecode, local_names;
    uint64_t type, type_name, length, bytes, items, text_state, ascii_text, number;
};

struct python {
    struct process *process;
    unsigned minor;
    const char *problem; /* why it cannot be read, or NULL */
    uint64_t runtime, code_type;
    struct python_layout at;
    struct map states; /* of struct python_thread, by the kernel's thread ID */
    struct map places; /* of struct frame, by code object and position */
    bool has_states;
};

/* A struct python; NULL unless the module is CPython. */
void *python_open(struct module *module);

/* A str as UTF-8, cut short if it is long; or NULL. */
const char *python_text(const struct python *python, uint64_t object);
/* 0 when the table has none. `unit` counts the code's two-byte units. */
uint32_t python_line(const struct python *python, uint64_t code, int64_t unit);
void python_add_locals(const struct python *python, uint64_t address, uint64_t code,
                       struct frame *frame);

#endif
