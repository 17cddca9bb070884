/* What a function's machine code does, for telling helpers from ordinary functions. */
#ifndef COREWISE_FRAMES_CONDUCT_H
#define COREWISE_FRAMES_CONDUCT_H

#include "base/limits.h"
#include "code/function.h"

enum { MOST_SCOPES = 32 }; /* functions at one address */

#define LARGEST_HOST KIB(64) /* a function that a helper is inlined into */

/* A function's usual path is all that can run without reaching the place where it crashed. */
struct usual_path {
    const struct function *function;
    const struct operation *crash; /* NULL when the code is not known */
    bool *reachable, *escapes;     /* by operation: from the entry, and to a way out */
    bool *ends;                    /* by operation: no way from it goes round for ever */
};

struct usual_path usual_path_of(const struct function *function, struct code_address crash,
                                struct arena *arena);
/* Lists the operations that may run next, and returns how many there are. */
size_t usual_path_successors(const struct usual_path *path, const struct operation *operation,
                             const struct operation *successors[2]);

struct conduct {
    bool known;
    bool never_returns; /* the physical function has no way out at all */
    size_t operations, calls, branches;
    bool has_usual_path;
    bool calls_in_loop;
    size_t usual_calls, usual_branches;
    bool follows_pointer, reads_global, writes_global;
    bool passes_global; /* it reads one before the crash */
};

/* Of the physical function; or, with an inlined call's entry, of that part of it. */
struct conduct conduct_of(const struct usual_path *path, Dwarf_Die *inlined);

/* The printable start of the read-only data at a file's own address; empty if that is no text. */
struct bytes constant_text(struct module *module, uint64_t address);

/* How much a text looks like a message, least first. */
enum wording { WORDING_NONE, WORDING_SENTENCE, WORDING_FORMAT };

/* Of the constant texts that the call at `at` is given. */
enum wording call_wording(struct code_address at);

#endif
