/* The flag records no owner, but the thread that runs the routine has a cleanup handler to reset
 * it. Layout: __pthread_cleanup_combined_frame in glibc's pthreadP.h. */
#include "runtimes/libc/once.h"

#include "process/memory.h"
#include "runtimes/libc/descriptor.h"

/* In words. A frame is a routine, its argument, a flag and a buffer. The buffer is on the thread's
 * list: a routine, the frame, a type and the next buffer out. */
enum { ARGUMENT_AT = 1, BUFFER_AT = 3, NEXT_AT = 3, MOST_NESTED = 64 };

static void add_flags_of(const struct roster *roster, struct dump_thread *thread,
                         struct map *runners, struct arena *arena)
{
    struct process *process = roster->process;
    size_t word = process->dump->word_size;
    uint64_t buffer = descriptor_glibc_cleanups(roster, thread), frame, flag;
    for (size_t i = 0; buffer && i < MOST_NESTED; i++) {
        if (memory_word(process, buffer + ARGUMENT_AT * word, &frame) &&
            frame + BUFFER_AT * word == buffer &&
            memory_word(process, frame + ARGUMENT_AT * word, &flag))
            map_put(runners, dump_data_address(process->dump, flag), thread, arena);
        if (!memory_word(process, buffer + NEXT_AT * word, &buffer))
            return;
    }
}

static struct map list_runners(const struct roster *roster, struct arena *arena)
{
    const struct dump *dump = roster->process->dump;
    struct map runners = {0};
    for (size_t i = 0; i < dump->thread_count; i++)
        add_flags_of(roster, &dump->threads[i], &runners, arena);
    return runners;
}

void once_confirm(const struct roster *roster, struct wait *waits, struct arena *arena)
{
    struct map runners = {0};
    bool listed = false;
    for (size_t i = 0; i < roster->process->dump->thread_count; i++) {
        if (waits[i].kind != WAIT_ONCE)
            continue;
        if (!listed)
            runners = list_runners(roster, arena);
        listed = true;
        const struct dump_thread *runner = map_get(&runners, waits[i].lock);
        if (runner)
            waits[i].owner = runner->tid;
        else
            waits[i] = (struct wait){.kind = WAIT_OTHER};
    }
}
