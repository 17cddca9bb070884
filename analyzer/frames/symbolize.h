/* From physical frames to the model's: names, lines, inlined calls and arguments. */
#ifndef COREWISE_FRAMES_SYMBOLIZE_H
#define COREWISE_FRAMES_SYMBOLIZE_H

#include <elfutils/libdw.h>

#include "unwind/unwind.h"
#include "values/options.h"

/* Fills everything in `thread` that a stack can tell; `thread->crashed` is already set. All that
 * it stores outlives the stack and the images: it is in the crash's arena. */
void symbolize_stack(struct process *process, const struct stack *stack,
                     const struct symbol_options *options, struct thread *thread);

/* The frames for one address of code, inlined ones first, without arguments. At least one. */
struct frame *symbolize_address(struct process *process, uint64_t address,
                                const struct symbol_options *options, size_t *count);

/* The entries of the inlined calls at `address`, innermost first, and then of the function: one
 * for each frame that symbolize_address() gives. Returns how many it stored; 0 without DWARF. */
size_t symbolize_scopes(struct module *module, uint64_t address, Dwarf_Die *scopes,
                        size_t capacity);

/* The name of the function there, or else MODULE+OFFSET. */
const char *symbolize_label(struct module *module, uint64_t address, bool is_return_address);

/* Gives a frame its `source`, if a file that looks like the one compiled is at hand. */
void symbolize_quote_line(struct crash *crash, struct frame *frame,
                          const struct symbol_options *options);

#endif
