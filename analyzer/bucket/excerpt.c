#include "bucket/excerpt.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/map.h"

static struct crash *copy_without_threads(const struct crash *crash)
{
    struct crash *copy = arena_copy(crash->arena, crash, sizeof *crash);
    copy->threads = NULL;
    copy->thread_count = 0;
    return copy;
}

/* Without source text, which only the machine that read the core may have. */
static struct thread copy_thread(const struct thread *thread, struct arena *arena)
{
    struct thread copy = *thread;
    copy.frames = arena_copy(arena, thread->frames, thread->frame_count * sizeof *thread->frames);
    for (size_t i = 0; i < copy.frame_count; i++)
        copy.frames[i].source = NULL;
    return copy;
}

static void keep_modules_of_frames(struct crash *copy)
{
    struct map used = {0};
    for (size_t i = 0; i < copy->thread_count; i++) {
        for (size_t j = 0; j < copy->threads[i].frame_count; j++) {
            const char *module = copy->threads[i].frames[j].module;
            if (module)
                map_mark_named(&used, module, copy->arena);
        }
    }
    const struct module_record *all = copy->modules;
    size_t count = copy->module_count;
    copy->modules = NULL;
    copy->module_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (all[i].name && map_get_named(&used, all[i].name))
            *ARENA_PUSH(copy->arena, copy->modules, copy->module_count) = all[i];
    }
}

struct report excerpt_for_sample(const struct report *report)
{
    struct crash *copy = copy_without_threads(report->crash);
    const struct thread *crashed = crash_thread(report->crash);
    if (crashed)
        *ARENA_PUSH(copy->arena, copy->threads, copy->thread_count) =
            copy_thread(crashed, copy->arena);
    keep_modules_of_frames(copy);
    return (struct report){.crash = copy, .verdict = report->verdict};
}

static void scrub_frame(struct frame *frame, const struct rules *rules, struct arena *arena)
{
    const struct argument *all = frame->args;
    size_t count = frame->extra_args ? 0 : frame->arg_count;
    frame->locals = NULL;
    frame->local_count = 0;
    frame->args = NULL;
    frame->arg_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (rules_read_argument(rules, all[i].name))
            *ARENA_PUSH(arena, frame->args, frame->arg_count) =
                (struct argument){.name = all[i].name, .value = all[i].value};
    }
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return text ? XXH64(text, strlen(text), seed) : seed;
}

/* Equal for threads that rules cannot tell apart. */
static uint64_t stack_hash(const struct thread *thread)
{
    uint64_t hash = hash_text(thread->blocked_in, 0);
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct frame *frame = &thread->frames[i];
        hash = hash_text(frame->function, XXH64(&frame->pc, sizeof frame->pc, hash));
        for (size_t j = 0; j < frame->arg_count; j++)
            hash = XXH64(&frame->args[j].value.number, sizeof(uint64_t), hash);
    }
    return hash;
}

struct report excerpt_for_history(const struct report *report, struct rules *rules)
{
    const struct crash *crash = report->crash;
    struct arena *arena = crash->arena;
    struct crash *copy = copy_without_threads(crash);
    copy->command_line = NULL;
    copy->annotations = (struct string_list){0};
    copy->registers = copy->instructions = (struct string_list){0};
    const char *log = crash_text(crash, FACT_LOG_TEXT);
    if (log)
        crash_set_text(copy, FACT_LOG_TEXT, rules_relevant_log(rules, log, arena));

    struct map kept = {0};
    for (size_t i = 0; i < crash->thread_count; i++) {
        struct thread thread = copy_thread(&crash->threads[i], arena);
        for (size_t j = 0; j < thread.frame_count; j++)
            scrub_frame(&thread.frames[j], rules, arena);
        if (!thread.crashed && !thread.waits_for_tid &&
            !map_mark(&kept, stack_hash(&thread), arena))
            continue;
        *ARENA_PUSH(arena, copy->threads, copy->thread_count) = thread;
    }
    keep_modules_of_frames(copy);
    return (struct report){.crash = copy, .verdict = report->verdict};
}
