/* The text report on one crash: the answer first, and an ordinary crash on one screen. */
#include <inttypes.h>

#include "base/escape.h"
#include "report/formats.h"
#include "report/stack_text.h"
#include "report/wording.h"

enum { MOST_WARNINGS = 8 };

static void blank_line(const struct page *page)
{
    text_add_char(page->out, '\n');
}

static void add_field_if(const struct page *page, const char *label, const char *text)
{
    if (is_present(text))
        page_field(page, 2, label, text);
}

static void add_diagnosis(const struct diagnosis *diagnosis, const struct page *page)
{
    page_wrap(page, 0, STYLE_ALARM, diagnosis->title);
    page_line(page, STYLE_DIM, wording_attribution(diagnosis, page->arena));
    if (is_present(diagnosis->explanation)) {
        blank_line(page);
        page_wrap(page, 2, STYLE_PLAIN, diagnosis->explanation);
    }
    if (diagnosis->evidence.count || is_present(diagnosis->advice))
        blank_line(page);
    for (size_t i = 0; i < diagnosis->evidence.count; i++)
        page_field(page, 2, i ? "" : "Evidence", diagnosis->evidence.items[i]);
    add_field_if(page, "Next", diagnosis->advice);
    add_field_if(page, "Link", diagnosis->link);
    add_field_if(page, "Owner", diagnosis->owner);
}

static void add_lesser_diagnoses(const struct verdict *verdict, const struct page *page)
{
    for (size_t i = verdict_cause(verdict) ? 1 : 0; i < verdict->diagnosis_count; i++) {
        const struct diagnosis *diagnosis = &verdict->diagnoses[i];
        if (page->full) {
            blank_line(page);
            page_add(page, STYLE_BOLD, diagnosis->note ? "Note: " : "Also: ");
            add_diagnosis(diagnosis, page);
            continue;
        }
        bool advises = diagnosis->note && is_present(diagnosis->advice);
        page_field(page, 2, diagnosis->note ? "Note" : "Also",
                   arena_format(page->arena, "%s (%s)%s%s", diagnosis->title,
                                diagnosis->note ? diagnosis->rule
                                                : wording_attribution(diagnosis, page->arena),
                                advises ? ". " : "", advises ? diagnosis->advice : ""));
    }
}

static bool is_on_stack(const struct thread *thread, const struct module_record *module)
{
    for (size_t i = 0; thread && i < thread->frame_count; i++)
        if (string_equal(thread->frames[i].module, module->name))
            return true;
    return false;
}

static void add_modules(const struct crash *crash, const struct page *page)
{
    blank_line(page);
    page_line(page, STYLE_BOLD, "Modules");
    for (size_t i = 0; i < crash->module_count; i++) {
        const struct module_record *module = &crash->modules[i];
        page_line(page, STYLE_PLAIN,
                  arena_format(page->arena, "  0x%012" PRIx64 "  %-10s  %-40s  %s", module->base,
                               module_status_name(module->status),
                               is_present(module->build_id) ? module->build_id : "no build ID",
                               is_present(module->path) ? module->path : module->name));
    }
}

static void add_footnotes(const struct crash *crash, const struct page *page)
{
    size_t start = page->out->length;
    blank_line(page);
    if (crash->command_line)
        page_field(page, 0, "Command", crash->command_line);
    for (size_t i = 0; i < crash->module_count; i++) {
        const struct module_record *module = &crash->modules[i];
        if (is_present(module->package) && (page->full || is_on_stack(crash_thread(crash), module)))
            page_field(page, 0, "Package",
                       arena_format(page->arena, "%s: %s", module->name, module->package));
    }
    size_t shown =
        page->full ? crash->warning_count : (size_t)smaller_of(crash->warning_count, MOST_WARNINGS);
    for (size_t i = 0; i < shown; i++)
        page_field(page, 0, "Warning", crash->warnings[i].message);
    if (shown < crash->warning_count)
        page_field(page, 0, "",
                   arena_format(page->arena, "and %zu more, which --full shows",
                                crash->warning_count - shown));
    if (page->out->length == start + 1)
        text_truncate(page->out, start);
}

static void add_bucket(const struct bucket_key *bucket, const struct page *page)
{
    if (!is_present(bucket->id))
        return;
    blank_line(page);
    page_add(page, STYLE_BOLD, "Bucket ");
    page_line(page, STYLE_PLAIN,
              arena_format(page->arena, "%s  %s", bucket->id, bucket->signature));
    if (wording_quality(bucket->quality))
        page_wrap(page, sizeof "Bucket", STYLE_CAUTION, wording_quality(bucket->quality));
}

void text_report(const struct report *report, const struct page *page)
{
    const struct crash *crash = report->crash;
    page_line(page, STYLE_BOLD, wording_headline(crash, page->arena));
    blank_line(page);
    const struct diagnosis lead = wording_lead(report, page->arena);
    add_diagnosis(&lead, page);
    add_lesser_diagnoses(&report->verdict, page);
    if (crash->thread_count)
        blank_line(page);
    crashed_thread_text(report, page);
    other_threads_text(crash, page);
    if (page->full && crash->module_count)
        add_modules(crash, page);
    add_footnotes(crash, page);
    add_bucket(&report->verdict.bucket, page);
    if (report->why) {
        blank_line(page);
        escape_terminal_lines(page->out, report->why);
    }
}
