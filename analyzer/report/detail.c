#include "report/detail.h"

#include <inttypes.h>

#include "report/wording.h"

enum { MOST_WARNINGS = 8, MOST_IN_BATCH = 20 };

/* Values added in a row under one label form one detail. */
static void add(struct details *details, const char *label, enum detail_kind kind,
                const char *value, struct arena *arena)
{
    if (!is_present(value))
        return;
    if (!details->count || !string_equal(details->items[details->count - 1].label, label))
        *ARENA_PUSH(arena, details->items, details->count) = (struct detail){label, kind, {0}};
    string_list_add(&details->items[details->count - 1].values, value, arena);
}

static size_t shown_of(size_t count, size_t most, const struct page *page)
{
    return page->full || count <= most + 1 ? count : most;
}

/* Ends the latest detail, of whose `count` values only some were added. */
static void add_remainder(struct details *details, size_t shown, size_t count, struct arena *arena)
{
    if (shown < count && details->count)
        string_list_format(&details->items[details->count - 1].values, arena, "and %s",
                           wording_count(count - shown, "more", "more", arena));
}

static const char *lesser_diagnosis(const struct diagnosis *diagnosis, const struct page *page)
{
    SCOPED(text_free) struct text line = {0};
    text_format(&line, "%s (%s)", diagnosis->title,
                diagnosis->note ? diagnosis->rule : wording_attribution(diagnosis, page->arena));
    const char *separator = ". ";
    if (page->full && is_present(diagnosis->explanation)) {
        text_format(&line, ". %s", diagnosis->explanation);
        separator = " ";
    }
    if ((page->full || diagnosis->note) && is_present(diagnosis->advice))
        text_format(&line, "%s%s", separator, diagnosis->advice);
    return text_copy(&line, page->arena);
}

struct details details_of_verdict(const struct report *report, const struct page *page)
{
    struct arena *arena = page->arena;
    const struct verdict *verdict = &report->verdict;
    const struct diagnosis lead = wording_lead(report, arena);
    struct details details = {0};
    for (size_t i = 0; i < lead.evidence.count; i++)
        add(&details, "Evidence", DETAIL_PROSE, lead.evidence.items[i], arena);
    add(&details, "Next", DETAIL_PROSE, lead.advice, arena);
    add(&details, "Link", DETAIL_LINK, lead.link, arena);
    add(&details, "Owner", DETAIL_PROSE, lead.owner, arena);
    for (size_t i = lead.rule ? 1 : 0; i < verdict->diagnosis_count; i++) {
        const struct diagnosis *other = &verdict->diagnoses[i];
        add(&details, other->note ? "Note" : "Also", DETAIL_PROSE, lesser_diagnosis(other, page),
            arena);
    }
    return details;
}

static bool is_on_stack(const struct thread *thread, const struct module_record *module)
{
    for (size_t i = 0; thread && i < thread->frame_count; i++)
        if (string_equal(thread->frames[i].module, module->name))
            return true;
    return false;
}

struct details details_of_crash(const struct crash *crash, const struct page *page)
{
    struct arena *arena = page->arena;
    struct details details = {0};
    add(&details, "Command", DETAIL_CODE, crash->command_line, arena);
    for (size_t i = 0; i < crash->annotations.count; i++)
        add(&details, "Noted", DETAIL_CODE, crash->annotations.items[i], arena);
    for (size_t i = 0; i < crash->module_count; i++) {
        const struct module_record *module = &crash->modules[i];
        if (is_present(module->package) && (page->full || is_on_stack(crash_thread(crash), module)))
            add(&details, "Package", DETAIL_PROSE,
                arena_format(arena, "%s: %s", module->name, module->package), arena);
    }
    size_t shown = shown_of(crash->warning_count, MOST_WARNINGS, page);
    for (size_t i = 0; i < shown; i++)
        add(&details, "Warning", DETAIL_PROSE, crash->warnings[i].message, arena);
    add_remainder(&details, shown, crash->warning_count, arena);
    return details;
}

static void add_tallies(struct details *details, const char *label, struct tally_list tallies,
                        size_t most, const struct page *page)
{
    size_t shown = shown_of(tallies.count, most, page);
    for (size_t i = 0; i < shown; i++)
        add(details, label, DETAIL_CODE,
            arena_format(page->arena, "%s (%" PRIu64 ")", tallies.items[i].label,
                         tallies.items[i].count),
            page->arena);
    add_remainder(details, shown, tallies.count, page->arena);
}

struct details details_of_bucket(const struct bucket *bucket, bool with_hosts, size_t most,
                                 const struct page *page)
{
    struct arena *arena = page->arena;
    struct details details = {0};
    const struct string_list changes = wording_changes(bucket, arena);
    for (size_t i = 0; i < changes.count; i++)
        add(&details, "Changed", DETAIL_PROSE, changes.items[i], arena);
    add_tallies(&details, "Programs", bucket->programs, larger_of(most, MOST_IN_BATCH), page);
    add_tallies(&details, "Commands", bucket->command_lines, larger_of(most, MOST_IN_BATCH), page);
    add_tallies(&details, "Sites", bucket->sites, most, page);
    add_tallies(&details, "Callers", bucket->paths, most, page);
    size_t shown = shown_of(bucket->core_count, most, page);
    for (size_t i = 0; i < shown; i++) {
        const struct member *core = &bucket->cores[i];
        const char *name = with_hosts && core->host
                               ? arena_format(arena, "%s:%s", core->host, core->path)
                               : core->path;
        if (core->recorded_in)
            name = arena_format(arena, "%s (from run %s)", name, core->recorded_in);
        add(&details, "Cores", DETAIL_CODE, name, arena);
    }
    add_remainder(&details, shown, bucket->core_count, arena);
    add(&details, "Quality", DETAIL_PROSE, wording_quality(bucket->quality), arena);
    add(&details, "Cure", DETAIL_PROSE, wording_cure(bucket), arena);
    if (bucket->quality == QUALITY_WEAK && bucket_is_news(bucket))
        add(&details, "Cure", DETAIL_PROSE,
            "Until then it may hold any bug, and is new in every run unless it is marked ignored.",
            arena);
    add(&details, "Since", DETAIL_PROSE, bucket->status > BUCKET_NEW ? bucket->first_seen : NULL,
        arena);
    add(&details, "Mark", DETAIL_PROSE, bucket->note, arena);
    add(&details, "Ticket", DETAIL_LINK, bucket->ticket, arena);
    for (size_t i = 0; i < bucket->similar.count && (page->full || i < most); i++)
        add(&details, "Similar", DETAIL_BUCKET, bucket->similar.items[i], arena);
    return details;
}

struct details details_of_entry(const struct history_entry *entry, const struct page *page)
{
    struct details details = {0};
    add(&details, "First seen", DETAIL_PROSE, entry->first_seen, page->arena);
    add(&details, "Last seen", DETAIL_PROSE, entry->last_seen, page->arena);
    add(&details, "Marked", DETAIL_PROSE, entry->marked_at, page->arena);
    add(&details, "Note", DETAIL_PROSE, entry->note, page->arena);
    add(&details, "Ticket", DETAIL_LINK, entry->ticket, page->arena);
    return details;
}

struct details details_of_batch(const struct batch *batch, const struct page *page)
{
    struct arena *arena = page->arena;
    struct details details = {0};
    size_t shown = shown_of(batch->warning_count, MOST_IN_BATCH, page);
    for (size_t i = 0; i < shown; i++)
        add(&details, "Warning", DETAIL_PROSE,
            arena_format(arena, "%s: %s",
                         wording_count(batch->warnings[i].count, "crash", "crashes", arena),
                         batch->warnings[i].warning.message),
            arena);
    add_remainder(&details, shown, batch->warning_count, arena);
    shown = shown_of(batch->quiet_count, MOST_IN_BATCH, page);
    for (size_t i = 0; i < shown; i++)
        add(&details, "Quiet", DETAIL_PROSE,
            arena_format(arena, "%s (%s) is probably fixed: not seen in the %zu runs since %s",
                         batch->quiet[i].id, batch->quiet[i].signature, batch->quiet[i].silent_runs,
                         batch->quiet[i].last_seen),
            arena);
    add_remainder(&details, shown, batch->quiet_count, arena);
    shown = shown_of(batch->skipped.count, MOST_IN_BATCH, page);
    for (size_t i = 0; i < shown; i++)
        add(&details, "Skipped", DETAIL_CODE, batch->skipped.items[i], arena);
    add_remainder(&details, shown, batch->skipped.count, arena);
    return details;
}

bool detail_is_web_address(const char *text)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                  "-._~:/?#@!$&*+,;=%";
    return (string_starts_with(text, "https://") || string_starts_with(text, "http://")) &&
           text[strspn(text, allowed)] == '\0';
}

void details_text(struct details details, size_t column, const struct page *page)
{
    for (size_t d = 0; d < details.count; d++) {
        const struct detail *detail = &details.items[d];
        if (detail->kind != DETAIL_PROSE && !page->full) {
            page_field(page, column, detail->label,
                       string_list_join(detail->values, ", ", page->arena));
            continue;
        }
        for (size_t i = 0; i < detail->values.count; i++)
            page_field(page, column, i ? "" : detail->label, detail->values.items[i]);
    }
}
