#include "report/wording.h"

#include <inttypes.h>

const char *wording_count(uint64_t count, const char *one, const char *many, struct arena *arena)
{
    SCOPED(text_free) struct text phrase = {0};
    text_add_grouped(&phrase, count);
    text_format(&phrase, " %s", count == 1 ? one : many);
    return text_copy(&phrase, arena);
}

static void add_death(const struct crash *crash, struct text *out)
{
    const char *first = crash_text(crash, FACT_SIGNAL_NAME);
    const char *final = crash_text(crash, FACT_SIGNAL_FINAL);
    bool from_elsewhere = crash->facts[FACT_SIGNAL_FINAL_THREAD].state == VALUE_PRESENT;
    if (first && crash->facts[FACT_SIGNAL_FINAL].state == VALUE_ABSENT)
        text_format(out, " was dumped while it handled %s", first);
    else if (first || final)
        text_format(out, " died of %s", first ? first : final);
    else if (crash->facts[FACT_SIGNAL_NAME].state == VALUE_ABSENT)
        text_add(out, " was dumped while it ran");
    else
        text_add(out, " stopped, and the input does not say by which signal");
    if (first && final && !string_equal(first, final))
        text_format(out, ", %s %s", from_elsewhere ? "followed by" : "which a handler turned into",
                    final);
}

const char *wording_headline(const struct crash *crash, struct arena *arena)
{
    SCOPED(text_free) struct text line = {0};
    const char *name = crash_text(crash, FACT_PROCESS_NAME);
    if (!name && is_present(crash->executable))
        name = path_basename(crash->executable);
    text_add(&line, name ? name : "The process");

    struct string_list details = {0};
    const char *arch = crash_text(crash, FACT_PROCESS_ARCH);
    if (crash->pid)
        string_list_format(&details, arena, "pid %" PRId64, crash->pid);
    if (arch)
        string_list_add(&details, string_equal(arch, "x86_64") ? "x86-64" : arch, arena);
    if (crash_text_is(crash, FACT_INPUT_KIND, "backtrace"))
        string_list_add(&details, "from a text backtrace", arena);
    if (crash_text_is(crash, FACT_INPUT_KIND, "log"))
        string_list_add(&details, "from its log", arena);
    if (details.count)
        text_format(&line, " (%s)", string_list_join(details, ", ", arena));
    add_death(crash, &line);
    return text_copy(&line, arena);
}

const char *wording_attribution(const struct diagnosis *diagnosis, struct arena *arena)
{
    return arena_format(arena, "%s, confidence %s", diagnosis->rule,
                        confidence_name(diagnosis->confidence));
}

const char *wording_place(const struct frame *frame, struct arena *arena)
{
    if (is_present(frame->path) && frame->line)
        return arena_format(arena, "%s:%" PRIu32, path_basename(frame->path), frame->line);
    if (is_present(frame->module) && frame->has_offset)
        return arena_format(arena, "%s+0x%" PRIx64, frame->module, frame->offset);
    if (is_present(frame->module))
        return frame->module;
    const char *kind = frame->generated == TRUTH_TRUE ? "generated code" : frame->mapping_kind;
    if (is_present(kind) && is_present(frame->mapping_perms))
        return arena_format(arena, "%s %s", kind, frame->mapping_perms);
    return kind ? kind : "";
}

struct diagnosis wording_lead(const struct report *report, struct arena *arena)
{
    static const enum fact_id shown[] = {FACT_SIGNAL_NAME, FACT_SIGNAL_CODE, FACT_FAULT_ADDRESS,
                                         FACT_FAULT_ACCESS};
    if (verdict_cause(&report->verdict))
        return *verdict_cause(&report->verdict);
    struct diagnosis known = {
        .title = "No rule matched this crash",
        .advice =
            "Once you know the cause, `corewise rules draft` writes a rule that recognises it.",
    };
    for (size_t i = 0; i < COUNT_OF(shown); i++) {
        SCOPED(text_free) struct text line = {0};
        if (report->crash->facts[shown[i]].state != VALUE_PRESENT)
            continue;
        text_format(&line, "%s is ", fact_declaration(shown[i])->label);
        value_format(report->crash->facts[shown[i]], &line);
        string_list_add(&known.evidence, text_copy(&line, arena), arena);
    }
    const struct frame *culprit = report_culprit(report);
    if (culprit) {
        const char *place = is_present(culprit->function) ? wording_place(culprit, arena) : "";
        const char *line = arena_format(arena, "the likely culprit is %s%s%s",
                                        frame_label(culprit, arena), *place ? ", at " : "", place);
        string_list_add(&known.evidence, line, arena);
    }
    return known;
}

const char *wording_quality(enum quality quality)
{
    static const char *const caveats[] = {
        [QUALITY_WEAK] = "weak: the stack is incomplete or guessed, evidence was lost, or the "
                         "damage was done elsewhere",
        [QUALITY_BUILD_SPECIFIC] = "build-specific: without symbols it holds only while that "
                                   "function's code stays the same",
        [QUALITY_GOOD] = NULL,
    };
    return caveats[quality];
}

static bool warns_of(const struct crash *crash, const char *code)
{
    for (size_t i = 0; i < crash->warning_count; i++) {
        if (string_starts_with(crash->warnings[i].code, code))
            return true;
    }
    return false;
}

const char *wording_cure(const struct bucket *bucket)
{
    if (bucket->quality != QUALITY_WEAK)
        return NULL;
    if (string_ends_with(bucket->signature, "uncertain cause"))
        return "The crash does not show what did the damage: run the test under AddressSanitizer.";
    SCOPED(arena_close) struct arena *arena = arena_open();
    const struct crash *crash = sample_open(&bucket->sample, arena).crash;
    const struct thread *thread = crash_thread(crash);
    if (!crash_text_is(crash, FACT_INPUT_KIND, "core"))
        return "Give the core, or a whole backtrace with symbols.";
    if (crash_holds(crash, FACT_INPUT_MINIDUMP) && thread && thread->stop == STOP_MEMORY_MISSING)
        return "Get a core: the minidump lacks most of this stack.";
    if (warns_of(crash, "core-truncated") || (thread && thread->stop == STOP_MEMORY_MISSING))
        return "Get whole cores: raise `ulimit -c`, free disk space, and see `corewise doctor`.";
    if (warns_of(crash, "module-"))
        return "Give the exact binaries that crashed, with --search or --sysroot.";
    if (crash->warning_count)
        return "Mend what the warnings name.";
    return "The stack is overwritten or has no unwind tables: run the test under "
           "AddressSanitizer, or build with -fasynchronous-unwind-tables.";
}

struct string_list wording_changes(const struct bucket *bucket, struct arena *arena)
{
    struct string_list changes = {0};
    if (bucket->renamed_from)
        string_list_format(&changes, arena, "renamed from %s (%s)",
                           bucket_id_of(bucket->renamed_from, arena), bucket->renamed_from);
    if (bucket->trend.kind == TREND_RISING)
        string_list_format(&changes, arena, "rising, from about %" PRIu64 " a run",
                           bucket->trend.usual);
    if (bucket->new_sites.count)
        string_list_format(&changes, arena, "new site %s",
                           string_list_join(bucket->new_sites, ", ", arena));
    if (bucket->new_callers.count)
        string_list_format(&changes, arena, "new caller %s",
                           string_list_join(bucket->new_callers, ", ", arena));
    return changes;
}

const char *wording_summary(const struct batch *batch, struct arena *arena)
{
    SCOPED(text_free) struct text line = {0};
    if (batch->crash_count == 0)
        text_add(&line, "No crashes");
    else
        text_format(&line, "%s in %s", wording_count(batch->crash_count, "crash", "crashes", arena),
                    wording_count(batch->bucket_count, "bucket", "buckets", arena));

    struct string_list statuses = {0};
    for (enum bucket_status status = BUCKET_NEW; status <= BUCKET_IGNORED; status++) {
        const char *name = bucket_status_name(status);
        uint64_t count = 0;
        for (size_t i = 0; i < batch->bucket_count; i++)
            count += batch->buckets[i].status == status;
        if (count)
            string_list_add(&statuses, wording_count(count, name, name, arena), arena);
    }
    if (statuses.count)
        text_format(&line, " (%s)", string_list_join(statuses, ", ", arena));
    uint64_t old = 0;
    uint64_t unmarked = 0;
    for (size_t i = 0; i < batch->bucket_count; i++) {
        old += bucket_old_count(&batch->buckets[i]);
        unmarked += batch->gate == GATE_UNMARKED && !batch->buckets[i].is_marked;
    }
    uint64_t changed = 0;
    for (size_t i = 0; i < batch->bucket_count; i++)
        changed += wording_changes(&batch->buckets[i], arena).count > 0;
    if (changed)
        text_format(&line, "; %" PRIu64 " changed", changed);
    if (unmarked)
        text_format(&line, "; %s unmarked", wording_count(unmarked, "bucket", "buckets", arena));
    if (old)
        text_format(&line, "; %s recorded before", wording_count(old, "crash", "crashes", arena));
    if (batch->error_count)
        text_format(&line, "; %s could not be read",
                    wording_count(batch->error_count, "input", "inputs", arena));
    if (batch->skipped.count)
        text_format(&line, "; %s skipped",
                    wording_count(batch->skipped.count, "other file", "other files", arena));
    return text_copy(&line, arena);
}

bool batch_has_several_hosts(const struct batch *batch)
{
    const char *first = NULL;
    for (size_t b = 0; b < batch->bucket_count; b++) {
        for (size_t c = 0; c < batch->buckets[b].core_count; c++) {
            const char *host = batch->buckets[b].cores[c].host;
            first = first ? first : host;
            if (host && !string_equal(host, first))
                return true;
        }
    }
    return false;
}
