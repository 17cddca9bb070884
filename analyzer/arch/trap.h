/* What a CPU's own record of an exception means. A signal frame holds that record even when the
 * handler did not ask for a siginfo; but it is the thread's latest one, which may be long past. */
#ifndef COREWISE_ARCH_TRAP_H
#define COREWISE_ARCH_TRAP_H

#include "arch/arch.h"

struct trap_record {
    bool has_number, has_error;
    uint64_t number, error;
    uint64_t before_error; /* on AArch64, the header that says whether `error` is one */
};

enum trap_kind {
    TRAP_KIND_UNKNOWN,
    TRAP_KIND_PAGE_FAULT,
    TRAP_KIND_PROTECTION,
    TRAP_KIND_BUS,
    TRAP_KIND_DIVISION,
    TRAP_KIND_FLOATING_POINT,
    TRAP_KIND_UNDEFINED,
    TRAP_KIND_BREAKPOINT,
};

struct trap {
    enum trap_kind kind;
    const char *access; /* of a page fault: "read", "write" or "execute" */
    bool is_current;    /* this CPU records every entry to the kernel, so it cannot be an old one */
};

struct trap trap_decode(const struct arch *arch, const struct trap_record *record);

/* Whether the CPU marks the flags that it saves when an instruction faults, and whether these
 * flags have that mark. */
bool trap_marks_faults(const struct arch *arch);
bool trap_is_marked(const struct arch *arch, const struct registers *registers);

/* After a failed division whose instruction cannot be read: whether the registers that the CPU
 * always divides hold the most negative integer of some size. */
bool trap_dividend_is_minimum(const struct arch *arch, const struct registers *registers,
                              int64_t *dividend);

#endif
