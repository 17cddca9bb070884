/* Follows a value back, through the callers, to where it entered the program's hands. */
#ifndef COREWISE_VALUES_PROVENANCE_H
#define COREWISE_VALUES_PROVENANCE_H

#include "code/definition.h"
#include "values/frame_view.h"

enum provenance_kind {
    PROVENANCE_LOST, /* where paths merge, or the code is not known */
    PROVENANCE_RESULT,
    PROVENANCE_MEMORY,
    PROVENANCE_CONSTANT,
    PROVENANCE_COMPUTED,
    PROVENANCE_RULED_OUT, /* this way would have given another value */
};

/* Where the value is: in `holder`, just before the instruction at `at` in the view's frame. */
struct provenance {
    struct frame_view view;
    struct code_address at;
    struct holder holder;
    uint64_t value;
    bool is_pointer; /* so an offset that was added to it does not end the search */

    /* Of where the search ended, which the fields above then describe. */
    enum provenance_kind kind;
    bool is_inexact;            /* an unknown amount was added to it since */
    bool has_several_places;    /* that all read the same thing */
    bool was_tested;            /* or may have been: some branch lies on its way */
    struct code_address callee; /* of a result; 0 when unknown */
    const char *name;           /* of the memory; may be NULL */
    bool has_address;
    uint64_t address;
};

void provenance_follow(struct provenance *provenance);

#endif
