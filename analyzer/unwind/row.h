/* How to recover a caller's registers at one address. CFI, EXIDX and the analysis of code all
 * give their answers in this form. */
#ifndef COREWISE_UNWIND_ROW_H
#define COREWISE_UNWIND_ROW_H

#include <elfutils/libdw.h>

#include "unwind/reader.h"

enum register_rule_kind {
    REGISTER_LOST,
    REGISTER_SUM,    /* base + offset */
    REGISTER_STORED, /* the word at base + offset */
    REGISTER_EXPRESSION,
};

enum { BASE_CFA = -2 };

struct register_rule {
    enum register_rule_kind kind;
    int slot; /* that it recovers */
    int base; /* a slot of the callee, or BASE_CFA */
    int64_t offset;
    const Dwarf_Op *ops;
    size_t op_count;
};

struct row {
    struct register_rule cfa;
    struct register_rule return_address; /* lost in the outermost frame */
    bool signal_frame;
    size_t count;
    struct register_rule *saved; /* a callee-saved register that is not here keeps its value */
};

enum row_result {
    ROW_APPLIED,
    ROW_OUTERMOST,
    ROW_NEEDS_REGISTER, /* or an expression could not be evaluated */
    ROW_NEEDS_MEMORY,
};

struct row_outcome {
    bool has_cfa;
    uint64_t cfa;
    uint64_t return_address_at; /* 0 unless it is in memory */
};

/* The caller's `pc` is the return address as stored, with its signature or Thumb bit. */
enum row_result row_apply(const struct row *row, uint64_t bias, struct reader *reader,
                          const struct registers *callee, struct registers *caller,
                          struct row_outcome *outcome);

/* Of a function that has moved the stack pointer by `size`, and saved no register. Where calls use
 * a link register, one that has a frame keeps that at the frame's bottom. */
struct row row_of_plain_frame(const struct arch *arch, int64_t size);

/* `row` and its rules, but not their expressions. */
const struct row *row_copy(const struct row *row, struct arena *arena);

#endif
