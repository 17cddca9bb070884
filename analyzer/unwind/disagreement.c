#include "unwind/disagreement.h"

#include <inttypes.h>

#include "base/text.h"
#include "process/function_range.h"
#include "process/memory.h"
#include "process/symtab.h"

static void add_frame(struct text *text, const struct physical_frame *frame)
{
    struct module *module = frame->module;
    struct symbol symbol;
    if (module && symtab_at(module, physical_frame_address(frame), &symbol))
        text_add(text, symbol.name);
    else if (module)
        text_format(text, "%s+0x%" PRIx64, module->name, frame->registers.pc - module->bias);
    else
        text_add_hex(text, frame->registers.pc);
}

/* Why a step from `last`, the last frame that they share, is beyond libunwind. NULL if unknown. */
static const char *difficulty(struct process *process, const struct physical_frame *last)
{
    uint64_t address = physical_frame_address(last), fde;
    if (memory_is_code(process, address) == TRUTH_FALSE)
        return "whose PC is not in code";
    if (last->has_cfi == TRUTH_UNKNOWN && last->module && module_file(last->module))
        return "a stub that has no unwind tables";
    if (last->has_cfi == TRUTH_UNKNOWN)
        return "whose binary is missing";
    if (last->has_cfi == TRUTH_FALSE)
        return last->module ? "which has no unwind tables" : "generated code with no unwind tables";
    if (last->module && !last->signal_frame && !function_fde_at(last->module, address, &fde))
        return "which is not in .eh_frame";
    return NULL;
}

static void add_outcome(struct text *text, const char *engine, const struct stack *stack,
                        size_t index)
{
    if (index == stack->frame_count) {
        text_format(text, "%s stops (%s)", engine, stop_name(stack->stop));
        return;
    }
    text_format(text, "%s goes on to ", engine);
    add_frame(text, &stack->frames[index]);
    text_format(text, " (%s)", trust_name(stack->frames[index].trust));
}

void disagreement_warn(struct process *process, const struct stack *native,
                       const struct stack *other)
{
    size_t shared = 1;
    size_t shorter = (size_t)smaller_of(native->frame_count, other->frame_count);
    while (shared < shorter &&
           native->frames[shared].registers.pc == other->frames[shared].registers.pc)
        shared++;
    uint64_t native_depth = native->frame_count + native->elided_count;
    uint64_t other_depth = other->frame_count + other->elided_count;
    if (shared == shorter && native_depth == other_depth)
        return;

    SCOPED(text_free) struct text text = {0};
    const struct physical_frame *last = &native->frames[shared - 1];
    if (native->elided_count && other->elided_count && shared >= native->elided_at) {
        text_format(&text,
                    "far down the stack: the native unwinder finds %" PRIu64
                    " frames and libunwind %" PRIu64,
                    native_depth, other_depth);
    } else {
        const char *why = difficulty(process, last);
        text_format(&text, "after physical frame %zu, ", shared - 1);
        add_frame(&text, last);
        text_format(&text, "%s%s: ", why ? ", " : "", why ? why : "");
        add_outcome(&text, "the native unwinder", native, shared);
        add_outcome(&text, ", and libunwind", other, shared);
    }
    crash_warn(process->crash, "unwinders-disagree", "in thread %" PRId64 " the unwinders part %s",
               native->thread->tid, text_string(&text));
}
