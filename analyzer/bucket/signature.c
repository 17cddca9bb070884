#include "bucket/signature.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/limits.h"
#include "base/map.h"
#include "model/recursion.h"
#include "model/task_group.h"
#include "names/stable.h"
#include "rules/culprit.h"

enum {
    CALLERS_KEPT = 4,
    CALLERS_IN_KEY = 2,
    CALLER_REACH = 32,   /* frames searched for them */
    BUILD_ID_DIGITS = 12 /* in the name of a frame that has no other */
};

struct signer {
    struct rules *rules;
    const struct crash *crash;
    const struct thread *thread; /* may be NULL */
    struct culprit culprit;
    struct arena *arena;
    struct string_list parts;
    enum quality quality;
    bool is_uncertain; /* its rule says that unlike bugs may share the key */
};

static void add_part(struct signer *signer, const char *part)
{
    if (is_present(part))
        string_list_add(&signer->parts, part, signer->arena);
}

static void lower_quality(struct signer *signer, enum quality quality)
{
    if (quality < signer->quality)
        signer->quality = quality;
}

static const char *module_of(const struct signer *signer, const struct frame *frame)
{
    if (frame && frame->language)
        return is_present(frame->path) ? path_basename(frame->path) : frame->language;
    const struct crash *crash = signer->crash;
    const char *module = frame ? frame->module : NULL;
    const char *program = crash_text(crash, FACT_PROCESS_NAME);
    bool is_program = program && crash->executable &&
                      crash_text_is(crash, FACT_INPUT_KIND, "core") &&
                      string_equal(module, path_basename(crash->executable));
    if (!frame || is_program)
        module = program;
    return is_present(module) ? stable_module_name(module, signer->arena) : NULL;
}

static enum quality quality_of(const struct frame *frame)
{
    if (frame->guessed)
        return QUALITY_WEAK;
    if (is_present(frame->function))
        return QUALITY_GOOD;
    return is_present(frame->module) && frame->has_start ? QUALITY_BUILD_SPECIFIC : QUALITY_WEAK;
}

/* A frame without a name is known by its shape, or else by where its function starts in this build.
 */
static const char *name_of(const struct signer *signer, const struct frame *frame)
{
    if (frame->language && is_present(frame->function))
        return frame->function;
    if (is_present(frame->function))
        return stable_function_name(frame->function, signer->arena);
    if (is_present(frame->shape))
        return arena_format(signer->arena, "#%s", frame->shape);
    if (!is_present(frame->module) || !(frame->has_start || frame->has_offset))
        return frame->generated == TRUTH_TRUE ? "generated code" : "?";
    uint64_t offset = frame->has_start ? frame->start : frame->offset;
    const struct module_record *module = crash_module_named(signer->crash, frame->module);
    if (!module || !is_present(module->build_id))
        return arena_format(signer->arena, "0x%" PRIx64, offset);
    return arena_format(signer->arena, "0x%" PRIx64 "@%.*s", offset, BUILD_ID_DIGITS,
                        module->build_id);
}

static const char *key_frame(struct signer *signer, const struct frame *frame)
{
    lower_quality(signer, quality_of(frame));
    return name_of(signer, frame);
}

/* With no frame of the program's own, the crash is known by the runtime's library. The names of
 * that library's functions would depend on whether its debug files are installed. */
static void add_missing_culprit(struct signer *signer)
{
    const struct frame *fault = crash_fault_frame(signer->crash);
    if (!fault || signer->thread->stop != STOP_OUTERMOST)
        lower_quality(signer, QUALITY_WEAK);
    const char *library = fault ? module_of(signer, fault) : NULL;
    const char *program = module_of(signer, NULL);
    add_part(signer, library && !string_equal(library, program) ? library : "?");
    add_part(signer, program);
}

/* As in gdb's `bt -20`, which follows the frame 0 that it prints on loading a core. Our own folding
 * begins further out, and hides only more of the same. */
static bool has_gap_before(const struct signer *signer, size_t frame)
{
    const struct thread *thread = signer->thread;
    return thread->elided_count && thread->elided_at <= smaller_of(frame, LIMIT_INNER_FRAMES - 1);
}

static const char *key_frame_at(struct signer *signer, size_t index)
{
    const struct frame *frame = &signer->thread->frames[index];
    const struct frame *caller = frame + 1;
    const char *name = key_frame(signer, frame);
    if (!string_equal(name, "operator()") || index + 1 == signer->thread->frame_count ||
        !is_present(caller->function))
        return name;
    const char *lambda = stable_lambda_name(
        caller->function, is_present(frame->path) && string_equal(frame->path, caller->path),
        signer->arena);
    return lambda ? lambda : name;
}

static bool is_accessor(const struct signer *signer, const struct frame *frame)
{
    return rules_frame_in_set(signer->rules, "signature.accessor", signer->crash, frame);
}

static bool is_teardown(const struct signer *signer, const struct frame *frame)
{
    return rules_frame_in_set(signer->rules, "signature.teardown", signer->crash, frame);
}

/* An accessor fails on behalf of whoever called it, so the key goes on to its callers. So does a
 * teardown, which may be many frames deep: the key goes on at the function that began it. A
 * nameless frame stands for all that was inlined into it, so one of those will do. */
static void add_callers(struct signer *signer, const struct thread *thread, size_t at, bool always,
                        struct string_list *names)
{
    const struct frame *last = &thread->frames[at];
    const size_t end = smaller_of(thread->frame_count, at + CALLER_REACH);
    bool in_teardown = is_teardown(signer, last);
    for (size_t added = 0; ++at < end && added < CALLERS_IN_KEY;) {
        const struct frame *frame = &thread->frames[at];
        const bool is_wanted = always && (added == 0 || is_present(last->function));
        if (!is_wanted && !in_teardown && !is_accessor(signer, last))
            return;
        if (culprit_passes_over(signer->rules, signer->crash, frame) ||
            string_equal(name_of(signer, frame), name_of(signer, last)))
            continue;
        if (quality_of(frame) == QUALITY_WEAK ||
            (!is_present(frame->function) && is_present(last->function)))
            return;
        in_teardown = in_teardown && is_teardown(signer, frame);
        if (in_teardown)
            continue;
        string_list_add(names, key_frame(signer, frame), signer->arena);
        last = frame;
        added++;
    }
}

/* Damage is met far from the bug, so the way there is all that tells two bugs apart. */
static void add_culprit(struct signer *signer, bool is_victim)
{
    if (!signer->culprit.found) {
        add_missing_culprit(signer);
        return;
    }
    const struct frame *culprit = &signer->thread->frames[signer->culprit.frame];
    if (signer->culprit.has_wrapper)
        add_part(signer, key_frame_at(signer, signer->culprit.wrapper));
    add_part(signer, key_frame_at(signer, signer->culprit.frame));
    add_callers(signer, signer->thread, signer->culprit.frame, is_victim, &signer->parts);
    add_part(signer, module_of(signer, culprit));
    /* Unknown frames lie between a script's frame and a stack that stopped short of it. */
    bool is_adrift = culprit->language && !culprit->has_pc && signer->thread->stop != STOP_UNKNOWN;
    /* Breakpad keeps only the top 32 KiB of any stack. */
    enum { ENOUGH_CALLERS = 8 };
    const bool has_enough = crash_holds(signer->crash, FACT_INPUT_MINIDUMP) &&
                            signer->thread->frame_count > signer->culprit.frame + ENOUGH_CALLERS;
    if (crash_holds(signer->crash, FACT_ABORT_SHARED) ||
        (signer->thread->stop == STOP_MEMORY_MISSING && !has_enough) || is_adrift ||
        has_gap_before(signer, signer->culprit.frame))
        lower_quality(signer, QUALITY_WEAK);
}

/* An overflow can end anywhere in the cycle, so it is known by the set of functions in it. A
 * recursion with no depth was seen only in samples of the stack, and not in its frames. */
static void add_recursion(struct signer *signer)
{
    const struct value *facts = signer->crash->facts;
    bool has_frames = signer->culprit.found && facts[FACT_RECURSION_DEPTH].state == VALUE_PRESENT;
    struct string_list own = {0};
    const struct frame *first = NULL;
    const char *first_name = NULL;
    for (size_t i = signer->culprit.frame; has_frames && i < signer->thread->frame_count; i++) {
        const struct frame *frame = &signer->thread->frames[i];
        const char *function = recursion_function_of(frame, signer->arena);
        if (!function || !string_list_has(facts[FACT_RECURSION_FUNCTIONS].list, function) ||
            culprit_passes_over(signer->rules, signer->crash, frame))
            continue;
        const char *name = name_of(signer, frame);
        if (string_list_has(own, name))
            continue;
        string_list_add(&own, key_frame(signer, frame), signer->arena);
        if (!first || strcmp(name, first_name) < 0) {
            first = frame;
            first_name = name;
        }
    }
    if (!first) {
        add_culprit(signer, false);
        return;
    }
    string_list_sort_unique(&own);
    add_part(signer, string_list_join(own, ", ", signer->arena));
    add_part(signer, module_of(signer, first));
}

/* The thread as it was before a watchdog's handler interrupted its wait. */
static struct thread without_handlers(const struct thread *thread)
{
    struct thread waiting = *thread;
    for (size_t i = thread->fault_frame; thread->crashed && i < thread->frame_count; i++) {
        if (thread->frames[i].signal_frame)
            waiting.fault_frame = i + 1;
    }
    return waiting;
}

/* In a deadlock the thread that took the signal is a bystander; those in the cycle name it. */
static void add_deadlock(struct signer *signer)
{
    const struct crash *crash = signer->crash;
    struct string_list tids = crash->facts[FACT_DEADLOCK_THREADS].list;
    struct map members = {0};
    for (size_t i = 0; i < tids.count; i++) {
        uint64_t tid;
        if (string_to_number(tids.items[i], &tid))
            map_mark(&members, tid, signer->arena);
    }
    struct string_list waiting = {0};
    for (size_t i = 0; i < crash->thread_count; i++) {
        const struct thread *thread = &crash->threads[i];
        if (!map_get(&members, (uint64_t)thread->tid))
            continue;
        struct thread stuck = without_handlers(thread);
        struct culprit waiter = culprit_in_thread(signer->rules, crash, &stuck);
        if (!waiter.found) {
            lower_quality(signer, QUALITY_WEAK);
            continue;
        }
        struct string_list chain = {0};
        string_list_add(&chain, key_frame(signer, &thread->frames[waiter.frame]), signer->arena);
        add_callers(signer, thread, waiter.frame, false, &chain);
        string_list_add(&waiting, string_list_join(chain, " < ", signer->arena), signer->arena);
    }
    string_list_sort_unique(&waiting);
    add_part(signer, string_list_join(waiting, ", ", signer->arena));
    add_part(signer, module_of(signer, NULL));
}

/* A recursive function is listed once, so that depth makes no new path. */
static struct string_list callers_of(const struct signer *signer)
{
    const struct thread *thread = signer->thread;
    const char *culprit = name_of(signer, &thread->frames[signer->culprit.frame]);
    struct string_list callers = {0};
    size_t looked_at = 0;
    for (size_t i = signer->culprit.frame + 1;
         i < thread->frame_count && callers.count < CALLERS_KEPT && looked_at < CALLER_REACH; i++) {
        const struct frame *frame = &thread->frames[i];
        looked_at += frame_is_seen(frame);
        if (culprit_passes_over(signer->rules, signer->crash, frame))
            continue;
        const char *name = name_of(signer, frame);
        if (!string_equal(name, culprit) && !string_list_has(callers, name))
            string_list_add(&callers, name, signer->arena);
    }
    return callers;
}

/* Those that wait on the program itself name a hang. A sleeper does only where there are none. */
static void add_tasks(struct signer *signer)
{
    const struct crash *crash = signer->crash;
    struct task_groups groups = task_groups_of(crash, signer->arena);
    struct string_list waiting = {0};
    bool any_stuck = groups.count > 0 && task_group_is_stuck(&groups.items[0]);
    for (size_t i = 0; i < groups.count; i++) {
        const struct task_group *group = &groups.items[i];
        if (any_stuck ? task_group_is_stuck(group) : group->first->stack->own_frame != NULL)
            string_list_add(&waiting, key_frame(signer, group->first->stack->own_frame),
                            signer->arena);
    }
    for (size_t i = 0; !any_stuck && i < crash->thread_count; i++)
        if (crash->threads[i].own_frame)
            string_list_add(&waiting, key_frame(signer, crash->threads[i].own_frame),
                            signer->arena);
    string_list_sort_unique(&waiting);
    add_part(signer, string_list_join(waiting, ", ", signer->arena));
    add_part(signer, module_of(signer, NULL));
}

/* A rule without a `bucket` only explains: writing one must not make an old bug look new. */
static const struct diagnosis *naming_diagnosis(const struct verdict *verdict)
{
    for (size_t i = 0; i < verdict->diagnosis_count; i++) {
        if (!verdict->diagnoses[i].note && verdict->diagnoses[i].bucket.count)
            return &verdict->diagnoses[i];
    }
    return NULL;
}

static void add_parts(struct signer *signer, const struct verdict *verdict)
{
    const struct diagnosis *naming = naming_diagnosis(verdict);
    for (size_t i = 0; naming && i < naming->bucket.count; i++) {
        const char *text = naming->bucket.items[i];
        if (string_equal(text, "@culprit"))
            add_culprit(signer, false);
        else if (string_equal(text, "@victim"))
            add_culprit(signer, true);
        else if (string_equal(text, "@uncertain"))
            signer->is_uncertain = true;
        else if (string_equal(text, "@recursion"))
            add_recursion(signer);
        else if (string_equal(text, "@deadlock"))
            add_deadlock(signer);
        else if (string_equal(text, "@callers"))
            add_part(signer, signer->culprit.found
                                 ? string_list_join(callers_of(signer), " < ", signer->arena)
                                 : NULL);
        else if (string_equal(text, "@tasks"))
            add_tasks(signer);
        else if (string_equal(text, "@program"))
            add_part(signer, module_of(signer, NULL));
        else
            add_part(signer, text);
    }
    if (signer->parts.count)
        return;
    const struct diagnosis *cause = verdict_cause(verdict);
    const char *kind = cause ? cause->rule : crash_text(signer->crash, FACT_SIGNAL_NAME);
    add_part(signer, kind ? kind : "crash");
    add_culprit(signer, false);
}

static const char *site_of(const struct frame *frame, struct arena *arena)
{
    struct value file = frame_attribute(frame, ATTRIBUTE_FILE);
    struct value line = frame_attribute(frame, ATTRIBUTE_LINE);
    if (file.state == VALUE_PRESENT && line.state == VALUE_PRESENT)
        return arena_format(arena, "%s:%" PRIu64, file.text, line.number);
    if (is_present(frame->module) && frame->has_offset)
        return arena_format(arena, "%s+0x%" PRIx64, frame->module, frame->offset);
    return NULL;
}

void signature_assign(struct rules *rules, struct report *report)
{
    struct verdict *verdict = &report->verdict;
    struct arena *arena = report->crash->arena;
    struct signer signer = {
        .rules = rules,
        .crash = report->crash,
        .thread = crash_thread(report->crash),
        .culprit = verdict->culprit,
        .arena = arena,
        .quality = crash_has_loss(report->crash) ? QUALITY_WEAK : QUALITY_GOOD,
    };
    add_parts(&signer, verdict);
    if (signer.quality == QUALITY_WEAK)
        add_part(&signer, "uncertain stack");
    else if (signer.is_uncertain)
        add_part(&signer, "uncertain cause");

    const char *signature = utf8_repaired(string_list_join(signer.parts, " | ", arena), arena);
    verdict->bucket_algorithm = BUCKET_ALGORITHM;
    verdict->bucket = (struct bucket_key){
        .id = bucket_id_of(signature, arena),
        .signature = signature,
        .quality = signer.is_uncertain ? QUALITY_WEAK : signer.quality,
    };
    if (signer.culprit.found) {
        verdict->bucket.site = site_of(report_culprit(report), arena);
        verdict->bucket.callers = callers_of(&signer);
    }
}
