/* Layouts: struct pthread in glibc's nptl/descr.h and in musl's pthread_impl.h. */
#include "runtimes/libc/descriptor.h"

#include "base/cursor.h"
#include "process/memory.h"

enum {
    GLIBC_REACH = 1024, /* from the start to the ID, and from the ID to the state for joining */
    GLIBC_OFFSET_AFTER_ID = 3, /* words, at most */
    GLIBC_CLEANUPS_AT = 2,     /* words after that offset */
    GLIBC_LARGEST = 3072,
    MUSL_ID_BEFORE_STATE = 8,
    MUSL_FEWEST_WORDS = 4, /* before the ID */
    MUSL_MOST_WORDS = 7,
};

struct glibc_mark {
    uint64_t address;
    uint32_t tid; /* 0 if there is no mark */
};

static uint32_t live_tid_at(const struct roster *roster, uint64_t address)
{
    uint32_t tid = memory_peek32(roster->process, address);
    return map_get(&roster->by_tid, tid) ? tid : 0;
}

/* Just after the ID comes the head of the robust list, which tells the kernel how far a mutex's
 * futex lies before its link. That constant marks the place. */
static struct glibc_mark glibc_mark_within(const struct roster *roster, uint64_t start, size_t size)
{
    const struct dump *dump = roster->process->dump;
    size_t word = dump->word_size;
    uint64_t mark = word == 8 ? (uint64_t)-32 : (uint32_t)-20;
    uint8_t bytes[GLIBC_REACH];
    start -= start % word;
    struct cursor cursor = cursor_over(
        (struct bytes){bytes, memory_read(roster->process, start, bytes, size)}, dump->big_endian);
    for (uint64_t at = start; cursor_left(&cursor) >= word; at += word) {
        if (cursor_uint(&cursor, word) != mark)
            continue;
        /* On 32-bit CPUs the list has no back link, and old releases have a spare word there. */
        uint32_t tid = word == 4 ? live_tid_at(roster, at - 2 * word) : 0;
        if (!tid)
            tid = live_tid_at(roster, at - GLIBC_OFFSET_AFTER_ID * word);
        if (tid)
            return (struct glibc_mark){at, tid};
    }
    return (struct glibc_mark){0};
}

uint32_t descriptor_glibc_at(const struct roster *roster, uint64_t descriptor)
{
    return glibc_mark_within(roster, descriptor, GLIBC_REACH).tid;
}

/* Up to 2.42 the word is the ID itself. Since then it is a small state, further on, which in a
 * container may well equal some other thread's ID. */
uint32_t descriptor_glibc_joined(const struct roster *roster, uint64_t word)
{
    size_t head = (GLIBC_OFFSET_AFTER_ID + 1) * roster->process->dump->word_size;
    uint32_t tid = glibc_mark_within(roster, word, head).tid;
    return tid ? tid : glibc_mark_within(roster, word - GLIBC_REACH, GLIBC_REACH).tid;
}

/* The descriptor begins at the thread pointer, or ends there. */
static uint64_t innermost_cleanup(const struct roster *roster, const struct dump_thread *thread)
{
    struct process *process = roster->process;
    uint64_t pointer = thread->thread_pointer - process->arch->thread_pointer_bias, first;
    for (uint64_t back = 0; back < GLIBC_LARGEST + GLIBC_REACH; back += GLIBC_REACH) {
        struct glibc_mark mark = glibc_mark_within(roster, pointer - back, GLIBC_REACH);
        if (mark.tid == thread->tid &&
            memory_word(process, mark.address + GLIBC_CLEANUPS_AT * process->dump->word_size,
                        &first))
            return first;
    }
    return 0;
}

/* The flag records no owner, but the thread that runs the routine has a cleanup handler to reset
 * it. Layout: __pthread_cleanup_combined_frame in glibc's pthreadP.h. */
static void add_once_flags(struct roster *roster, size_t index)
{
    /* In words. A frame is a routine, its argument, a flag and a buffer. The buffer is on the
     * thread's list: a routine, the frame, a type and the next buffer out. */
    enum { ARGUMENT_AT = 1, BUFFER_AT = 3, NEXT_AT = 3, MOST_NESTED = 64 };
    struct process *process = roster->process;
    size_t word = process->dump->word_size;
    uint64_t buffer = innermost_cleanup(roster, roster->threads[index]), frame, flag;
    for (size_t i = 0; buffer && i < MOST_NESTED; i++) {
        if (memory_word(process, buffer + ARGUMENT_AT * word, &frame) &&
            frame + BUFFER_AT * word == buffer &&
            memory_word(process, frame + ARGUMENT_AT * word, &flag))
            map_put(roster->once_runners, dump_data_address(process->dump, flag),
                    &process->crash->threads[index], process->arena);
        buffer = memory_peek(process, buffer + NEXT_AT * word);
    }
}

const struct thread *descriptor_once_runner(struct roster *roster, uint64_t flag)
{
    if (!roster->once_runners) {
        roster->once_runners = ARENA_NEW(roster->process->arena, struct map);
        for (size_t i = 0; i < roster->process->dump->thread_count; i++)
            add_once_flags(roster, i);
    }
    return map_get(roster->once_runners, flag);
}

/* The descriptor begins with a pointer to itself. */
uint32_t descriptor_musl_joined(const struct roster *roster, uint64_t word)
{
    uint64_t id = word - MUSL_ID_BEFORE_STATE;
    uint32_t tid = live_tid_at(roster, id);
    for (uint64_t words = MUSL_FEWEST_WORDS; tid && words <= MUSL_MOST_WORDS; words++) {
        uint64_t start = id - words * roster->process->dump->word_size;
        if (memory_peek(roster->process, start) == start)
            return tid;
    }
    return 0;
}
