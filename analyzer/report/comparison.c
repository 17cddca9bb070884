#include "report/comparison.h"

#include <inttypes.h>

#include "model/report_json.h"
#include "report/stack_text.h"

static const char *heading_of(const struct compared_thread *thread, size_t snapshots,
                              struct arena *arena)
{
    const struct thread *shared = &thread->shared;
    if (thread->seen < snapshots)
        return arena_format(arena, "began or ended: it is in %zu of the snapshots", thread->seen);
    if (!thread->is_stuck)
        return shared->frame_count ? "is moving, but always within these frames" : "is moving";
    if (is_present(shared->waits_for))
        return arena_format(arena, "is stuck, waiting for %s", shared->waits_for);
    return is_present(shared->blocked_in)
               ? arena_format(arena, "is stuck in %s", shared->blocked_in)
               : "is stuck, spinning in one place";
}

void render_comparison_text(const struct snapshots *comparison, struct arena *arena,
                            struct text *out)
{
    const struct page page = {.out = out, .arena = arena};
    size_t stuck = 0;
    for (size_t i = 0; i < comparison->thread_count; i++)
        stuck += comparison->threads[i].is_stuck;
    page_line(&page, STYLE_BOLD, "%s (pid %" PRId64 ") in %zu snapshots: %zu stuck, %zu moving",
              comparison->program ? comparison->program : "The process", comparison->pid,
              comparison->snapshots, stuck, comparison->thread_count - stuck);
    for (int wanted = 1; wanted >= 0; wanted--) {
        for (size_t i = 0; i < comparison->thread_count; i++) {
            const struct compared_thread *thread = &comparison->threads[i];
            if (thread->is_stuck != wanted)
                continue;
            text_add_char(out, '\n');
            page_line(&page, STYLE_BOLD, "Thread %" PRId64 " %s", thread->shared.tid,
                      heading_of(thread, comparison->snapshots, arena));
            if (thread->shared.frame_count)
                stack_text(&thread->shared, NULL, &page);
        }
    }
}

void render_comparison_json(const struct snapshots *comparison, struct text *out)
{
    struct json_writer json = json_open_document(out, 4);
    json_put_int(&json, "pid", comparison->pid);
    json_put_int(&json, "snapshots", (int64_t)comparison->snapshots);
    json_open_array(&json, "threads");
    for (size_t i = 0; i < comparison->thread_count; i++) {
        const struct compared_thread *thread = &comparison->threads[i];
        json_open_object(&json, NULL);
        json_put_int(&json, "tid", thread->shared.tid);
        json_put_string(&json, "state", thread->is_stuck ? "stuck" : "moving");
        json_put_int(&json, "seen", (int64_t)thread->seen);
        json_put_text(&json, "blocked_in", thread->is_stuck ? thread->shared.blocked_in : NULL);
        json_open_array(&json, "frames");
        for (size_t f = 0; f < thread->shared.frame_count; f++)
            json_put_frame(&json, &thread->shared.frames[f]);
        json_close_array(&json);
        json_close_object(&json);
    }
    json_close_array(&json);
    json_close_object(&json);
}
