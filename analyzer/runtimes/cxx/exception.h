/* C++ exceptions as libstdc++ and libc++abi lay them out under the Itanium ABI and ARM's EHABI. */
#ifndef COREWISE_RUNTIMES_CXX_EXCEPTION_H
#define COREWISE_RUNTIMES_CXX_EXCEPTION_H

#include "runtimes/backtrace.h"

struct exception {
    uint64_t object; /* what was thrown */
    uint64_t type;   /* its std::type_info */
    uint64_t unwind_header;
    uint64_t terminate_handler; /* as it was at the throw */
    bool caught;                /* a handler has begun; std::terminate counts as one */
    bool found_handler;         /* the search for a handler, or a noexcept function, succeeded */
    uint64_t landing_pad;       /* of the last handler found */
};

enum exception_search { EXCEPTION_NONE, EXCEPTION_CURRENT, EXCEPTION_GUESSED };

/* The exception that the thread is handling. Without a thread pointer it is a guess, from the
 * frames' registers, and may have been handled already. */
enum exception_search exception_find_caught(const struct backtrace *bt,
                                            struct exception *exception);
/* One that has been thrown and not yet caught. */
bool exception_find_unwinding(const struct backtrace *bt, struct exception *exception);
/* The exception that an exception_ptr refers to. */
bool exception_of_object(const struct backtrace *bt, uint64_t object, struct exception *exception);

#endif
