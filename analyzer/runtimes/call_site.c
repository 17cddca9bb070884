#include "runtimes/call_site.h"

#include "code/origin.h"

bool call_site_constants(const struct backtrace *bt, size_t frame, size_t count,
                         uint64_t *arguments)
{
    if (frame >= bt->frame_count || bt->frames[frame].guessed || bt->frames[frame].interrupted)
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct origin *origin = origin_at_call(bt->process, &bt->frames[frame].registers,
                                                     bt->process->arch->argument_registers[i]);
        arguments[i] = origin->may_be_stale ? 0 : origin->value;
    }
    return true;
}
