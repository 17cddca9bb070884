/* What a binary says about one address of code. It is kept with the image, so that later frames
 * and later cores get it for the cost of a look-up. */
#ifndef COREWISE_VALUES_CODE_PLACE_H
#define COREWISE_VALUES_CODE_PLACE_H

#include "binary/dwarf/lines.h"
#include "binary/dwarf/scopes.h"
#include "process/process.h"

/* One function that is running at the address: an inlined call, or the physical function. */
struct activation {
    Dwarf_Die *entry;     /* NULL where DWARF has only a line to give */
    const char *function; /* as DWARF has it; may be NULL */
    struct source_position position;
    uint32_t function_line; /* where it is declared in the same file; 0 when unknown */
    bool never_returns;
    struct variable_list *parameters, *locals; /* for variables.c to keep its work in */
};

struct code_place {
    uint64_t address;              /* the file's own, like `start` */
    const char *symbol, *function; /* from the symbol table; may be NULL */
    bool has_start;
    uint64_t start;

    /* Only after code_place_read_source(). */
    bool has_source;
    struct debug_unit *unit; /* may be NULL */
    struct scopes scopes;
    struct activation *activations; /* innermost first; the last is the physical function */
    size_t activation_count;        /* 0 without DWARF */

    /* For other files to keep their work in. */
    struct frame_setup *setup; /* frame_view.c */
    struct call_record *calls; /* entry_value.c */
};

/* `address` is a live one. NULL when the module has no image. */
struct code_place *code_place_at(struct module *module, uint64_t address);
void code_place_read_source(struct module *module, struct code_place *place);

/* With its source read; NULL unless DWARF has a function there. */
struct code_place *code_place_with_scopes(struct module *module, uint64_t address);

#endif
