/* What decoding a whole function, from its binary, says about one address in it. */
#ifndef COREWISE_CODE_FUNCTION_SCAN_H
#define COREWISE_CODE_FUNCTION_SCAN_H

#include "process/process.h"

enum { LEAD_IN_LENGTH = 16 };

struct function_scan {
    enum truth on_boundary;
    unsigned enclosing_offset; /* of the address in its instruction, when not on a boundary */
    enum truth in_loop;
    /* Whether nothing stops its last instruction from running on. After a call that is normal, for
     * the callee may never return; so that counts only if no jump leaves the function either. */
    enum { END_CLOSED, END_AFTER_CALL, END_OPEN } end;
    bool has_return;
    bool stays_inside; /* no jump leaves it, so it makes no tail call */
    /* When not on a boundary: what seems to enclose the address may be data after an indirect jump.
     */
    bool may_follow_data;
    uint64_t untouched; /* the slots that still hold what the function was entered with */
    /* The instructions that must have run just before, nearest first, in bytes back from the
     * address. They hold no call, and no jump enters among them. */
    uint8_t lead_in[LEAD_IN_LENGTH];
    size_t lead_in_count;
    bool leads_from_entry; /* they are all that the function has run */
    int64_t entered_from;  /* the only jump to where they begin, from the address; or 0 */
    bool is_too_long;      /* to be decoded whole */
};

/* Says nothing where the function's extent or its code is not known. Cached with the binary. */
struct function_scan function_scan_at(struct process *process, uint64_t address, bool thumb);

#endif
