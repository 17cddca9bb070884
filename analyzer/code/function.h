/* Reads what a function's machine code does, for telling helpers from ordinary functions. */
#ifndef COREWISE_CODE_FUNCTION_H
#define COREWISE_CODE_FUNCTION_H

#include <elfutils/libdw.h>

#include "base/limits.h"
#include "base/map.h"
#include "unwind/unwind.h"

enum { MOST_SCOPES = 32 }; /* functions at one address */

#define LARGEST_HOST KIB(64) /* a function that a helper is inlined into */

/* What is kept with an image. The keys are the file's own addresses. */
struct traits_cache {
    const char *module; /* the name that `is_runtime` was asked of */
    bool is_runtime;
    struct map roles[2]; /* by a frame's address; the second for crashes inside the runtime */
    struct map calls, wordings, paths; /* by a call's last byte */
    struct map bodies, exits;          /* by a function's start */
    size_t operations_kept;
};

/* The module must have an image. */
struct traits_cache *traits_cache_of(struct module *module);

/* A place in a module's code. */
struct code_point {
    struct module *module;
    uint64_t address; /* live */
    bool thumb;
};

struct operation {
    uint64_t address;
    unsigned size;
    enum instruction_kind kind;
    bool has_target;
    uint64_t target;
    uint64_t slot; /* the fixed address that an indirect jump reads; or 0 */
    size_t next;   /* the index of `target`; the count where that is outside the function */
    bool follows_pointer, reads_global, writes_global;
    bool has_constant;
    uint64_t constant;

    /* As the last body_trace() found. */
    bool is_final;           /* a call like the one that crashed */
    bool reachable, escapes; /* from the entry, and to a way out */
};

struct body {
    struct operation *operations; /* by address */
    size_t count;                 /* 0 when the code could not be read */
    uint64_t entry;
};

/* The physical function at `point`, from its symbol or its unwind tables. */
bool function_extent(struct code_point point, uint64_t *start, uint64_t *end);
/* Decodes the function at `point`, unless it has more than `most_bytes`. With its entry in DWARF,
 * which may be NULL, the parts that the compiler moved away are included. The result lives at least
 * as long as `arena`. */
struct body body_read(struct code_point point, Dwarf_Die *function, uint64_t most_bytes,
                      struct arena *arena);
/* The operation that holds `address`, or the count. */
size_t body_index(const struct body *body, uint64_t address);
/* Lists the operations that may run after the one at `index`, and returns how many there are. */
size_t body_successors(const struct body *body, size_t index, size_t successors[2]);
/* A return, or a jump out of the function. */
bool operation_leaves(const struct body *body, const struct operation *operation);

/* What one function, physical or inlined, does. Its usual path is all that can run without
 * reaching the place where it crashed. */
struct conduct {
    bool known;
    bool never_returns; /* the physical function has no way out at all */
    size_t operations, calls, branches;
    bool has_usual_path;
    size_t usual_calls, usual_branches;
    bool follows_pointer, reads_global, writes_global;
    bool passes_global; /* it reads one before the crash */
};

/* Marks the usual path of a body that crashed at `address`. */
void body_trace(struct body *body, uint64_t address);
/* Of a traced body; or, with an inlined call's entry, of that part of it. */
struct conduct body_conduct(const struct body *body, struct code_point crash, Dwarf_Die *inlined);

/* The printable start of the read-only data at a live address; empty if that is no text. */
struct bytes constant_text(struct module *module, uint64_t address);

/* How much a text looks like a message, least first. */
enum wording { WORDING_NONE, WORDING_SENTENCE, WORDING_FORMAT };

/* Of the constant texts that the call at `point` is given. */
enum wording call_wording(struct code_point point);

#endif
