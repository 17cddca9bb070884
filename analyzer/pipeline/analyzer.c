#include "pipeline/analyzer.h"

#include <inttypes.h>
#include <sys/utsname.h>

#include "base/decode.h"
#include "base/heap.h"
#include "base/limits.h"
#include "base/map.h"
#include "bucket/signature.h"
#include "dump/packing/plain.h"
#include "model/task_group.h"
#include "pipeline/bundle.h"
#include "pipeline/core_crash.h"
#include "pipeline/log.h"
#include "pipeline/saved.h"
#include "pipeline/suspect.h"
#include "pipeline/text_names.h"
#include "pipeline/text_stream.h"

struct analyzer {
    const struct analysis_options *options;
    struct rules *rules;
    struct knowledge knowledge;
    struct core_stages stages;
    struct utsname machine;
    struct arena *lasting;
    struct map *runtimes; /* whether each module name seen is a runtime library's */
    struct log log;       /* --log, read once */
    struct arena *arena;  /* of the crash at hand */

    const struct source *source; /* the file at hand */
    struct bundle *bundle;       /* if the input at hand is an archive */

    /* Where the input at hand goes. */
    void (*each)(void *data, struct report *report);
    void *data;
};

static bool is_runtime(const void *data, const char *module)
{
    const struct analyzer *analyzer = data;
    bool *answer = map_get_named(analyzer->runtimes, module);
    if (!answer) {
        struct arena *arena = analyzer->lasting;
        const struct crash nothing = {.arena = analyzer->arena};
        const struct frame frame = {.module = module};
        answer = ARENA_NEW(arena, bool);
        *answer = rules_frame_in_set(analyzer->rules, "runtime.library", &nothing, &frame);
        map_put_named(analyzer->runtimes, arena_string(arena, module), answer, arena);
    }
    return *answer;
}

struct analyzer *analyzer_open(const struct analysis_options *options, struct rules *rules)
{
    struct analyzer *analyzer = heap_zeroed(1, sizeof *analyzer);
    analyzer->options = options;
    analyzer->rules = rules;
    analyzer->knowledge = rules_knowledge(rules);
    analyzer->stages = (struct core_stages){
        .finder = finder_open(&options->search),
        .unwinder = options->unwinder,
        .symbols = {.knowledge = &analyzer->knowledge,
                    .full = options->full,
                    .show_data = options->show_data,
                    .source_maps = options->source_maps,
                    .is_runtime = is_runtime,
                    .data = analyzer},
        .skips_heap = options->examine != NULL,
        .scratch = arena_open(),
    };
    uname(&analyzer->machine);
    analyzer->lasting = arena_open();
    analyzer->runtimes = ARENA_NEW(analyzer->lasting, struct map);
    analyzer->arena = arena_open();
    return analyzer;
}

void analyzer_close(struct analyzer *analyzer)
{
    finder_close(analyzer->stages.finder);
    arena_close(analyzer->stages.scratch);
    arena_close(analyzer->lasting);
    arena_close(analyzer->arena);
    free(analyzer);
}

/* Whether the rule that would name the bucket now is one that did not match before. */
static bool is_named_anew(const struct verdict *before, const struct verdict *now)
{
    size_t naming = 0;
    while (naming < now->diagnosis_count && now->diagnoses[naming].bucket.count == 0)
        naming++;
    if (naming == now->diagnosis_count)
        return false;
    for (size_t i = 0; i < before->diagnosis_count; i++) {
        if (string_equal(before->diagnoses[i].rule, now->diagnoses[naming].rule))
            return false;
    }
    return true;
}

/* Rules that test the bucket can match only in a second round. The bucket then stays as it is,
 * whatever they supersede, unless one of them names another. */
void analyzer_judge(struct rules *rules, struct report *report)
{
    struct value *signature = &report->crash->facts[FACT_BUCKET_SIGNATURE];
    *signature = (struct value){.state = VALUE_UNKNOWN};
    report->verdict = (struct verdict){0};
    crash_list_module_paths(report->crash);
    rules_judge(rules, report->crash, &report->verdict);
    signature_assign(rules, report);
    *signature = value_of_text(TYPE_TEXT, report->verdict.bucket.signature);
    if (!rules_test_bucket(rules))
        return;
    const struct verdict first = report->verdict;
    rules_judge(rules, report->crash, &report->verdict);
    if (is_named_anew(&first, &report->verdict))
        signature_assign(rules, report);
}

/* A log can hold anything, so only the lines that are evidence stay in the report. */
static void attach_log(const struct analyzer *analyzer, struct crash *crash, struct log log)
{
    if (log.is_cut)
        crash_warn(crash, "limit",
                   "rules were given only the last %" PRIu64 " MiB of the log (LIMIT_LOG_SIZE)",
                   LIMIT_LOG_SIZE >> 20);
    if (log.text)
        log.text = trace_own_lines(log.text, crash->pid, crash->arena);
    if (log.text && !analyzer->options->show_data)
        log.text = rules_relevant_log(analyzer->rules, log.text, crash->arena);
    crash_set_text(crash, FACT_LOG_TEXT, log.text);
}

static void drop_data_of_frame(struct frame *frame)
{
    for (size_t i = 0; i < frame->arg_count; i++)
        frame->args[i].data = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < frame->local_count; i++) {
        struct local local = frame->locals[i];
        local.shown.text = local.without_data ? local.without_data : local.shown.text;
        local.without_data = NULL;
        if (!strchr(local.shown.name, '['))
            frame->locals[kept++] = local;
    }
    frame->local_count = kept;
}

/* For a report that was saved with --show-data and is read without. */
static void drop_private_data(struct crash *crash)
{
    crash->command_line = NULL;
    crash->annotations = (struct string_list){0};
    for (size_t t = 0; t < crash->thread_count; t++)
        for (size_t f = 0; f < crash->threads[t].frame_count; f++)
            drop_data_of_frame(&crash->threads[t].frames[f]);
}

static void quote_culprit(const struct analyzer *analyzer, const struct report *report)
{
    struct crash *crash = report->crash;
    if (report_culprit(report) && !analyzer->options->skip_source) {
        struct frame *culprit = &crash_thread(crash)->frames[report->verdict.culprit.frame];
        symbolize_quote_line(crash, culprit, &analyzer->stages.symbols);
    }
    if (crash->task_count && !analyzer->options->skip_source) {
        struct task_groups groups = task_groups_of(crash, crash->arena);
        for (size_t i = 0; i < groups.count && i < TASK_GROUPS_TOLD; i++)
            if (groups.items[i].first->stack->own_frame)
                symbolize_quote_line(crash, groups.items[i].first->stack->own_frame,
                                     &analyzer->stages.symbols);
    }
}

static struct crash *begin_crash(const struct analyzer *analyzer)
{
    struct crash *crash = crash_new(analyzer->arena);
    crash->path = analyzer->source->path;
    crash->host = analyzer->machine.nodename;
    return crash;
}

static void give(const struct analyzer *analyzer, struct report *report)
{
    if ((!analyzer->bundle || bundle_admits(analyzer->bundle, report)) && analyzer->each)
        analyzer->each(analyzer->data, report);
}

static struct log log_of(const struct analyzer *analyzer, const struct dump *dump)
{
    const struct log own = analyzer->bundle ? bundle_log(analyzer->bundle, dump, analyzer->arena)
                           : analyzer->log.text ? analyzer->log
                                                : log_beside(dump->path, analyzer->arena);
    return analyzer->log.text ? analyzer->log : own;
}

static bool read_core(struct analyzer *analyzer, struct source *source, struct error *err)
{
    SCOPED(dump_close) const struct dump *dump = dump_open(source, analyzer->arena, err);
    if (!dump)
        return false;
    struct report report = {.crash = begin_crash(analyzer)};
    struct log log = log_of(analyzer, dump);
    const char *printed = log.text ? trace_own_lines(log.text, dump->pid, analyzer->arena) : NULL;
    struct subject subject;
    if (!core_crash_fill(&analyzer->stages, dump, printed, report.crash, &subject, err))
        return false;
    SCOPED(process_close) struct process *process = subject.process;
    attach_log(analyzer, report.crash, log);
    analyzer_judge(analyzer->rules, &report);
    if (report.verdict.bucket.quality != QUALITY_GOOD &&
        core_crash_add_shapes(&subject, &report.verdict.culprit))
        analyzer_judge(analyzer->rules, &report);
    const struct analysis_options *options = analyzer->options;
    quote_culprit(analyzer, &report);
    if (!options->skip_source)
        core_crash_add_values(&subject, &report.verdict.culprit);
    bool is_done = !options->examine || options->examine(analyzer->data, &subject, &report, err);
    if (!dump_check_reads(dump, err) || !finder_check(analyzer->stages.finder, err) || !is_done)
        return false;
    give(analyzer, &report);
    return true;
}

static void take_saved(void *data, struct report *report)
{
    const struct analyzer *analyzer = data;
    struct crash *crash = report->crash;
    if (!analyzer->options->show_data)
        drop_private_data(crash);
    struct log log = analyzer->log;
    if (!log.text)
        log.text = crash_text(crash, FACT_LOG_TEXT);
    if (log.text)
        attach_log(analyzer, crash, log);
    analyzer_judge(analyzer->rules, report);
    give(analyzer, report);
}

static bool refuse(const struct source *source, struct error *err)
{
    return error_set(err, ERROR_NOT_A_CRASH, "%s: not a core file, a backtrace or a saved report",
                     source->path);
}

static bool refuse_log(const struct source *source, struct log log, struct error *err)
{
    refuse(source, err);
    if (log.is_cut)
        error_set(err, err->kind, "%s, and its last %" PRIu64 " MiB show no crash (LIMIT_LOG_SIZE)",
                  err->message, LIMIT_LOG_SIZE >> 20);
    return false;
}

static struct log joined_logs(struct log first, struct log second, struct arena *arena)
{
    if (!first.text)
        return second;
    return (struct log){arena_format(arena, "%s\n%s", first.text, second.text),
                        first.is_cut || second.is_cut};
}

static bool read_part(void *data, const struct trace_part *part, size_t index, size_t count,
                      struct error *err)
{
    struct analyzer *analyzer = data;
    struct arena *arena = analyzer->arena;
    if (index > 0 && !analyzer->options->every_crash)
        return true;
    arena_reset(arena);
    struct crash *crash = begin_crash(analyzer);
    crash->executable = analyzer->options->search.exe;
    crash->identity = part->identity;
    if (count > 1 && !analyzer->options->every_crash)
        crash_warn(
            crash, "several-backtraces",
            "the text holds %zu crashes, and this is the first; `corewise bucket` reads them all",
            count);

    struct trace_placements placements = {0};
    bool is_crash = trace_read(part, analyzer->log.text, &analyzer->knowledge, crash, &placements);
    text_names_fill(&analyzer->stages, &placements, crash);
    if (is_crash && !finder_check(analyzer->stages.finder, err))
        return false;
    /* In a long log, the end of the crash matters more than the end of the file. */
    const size_t length = is_crash && part->end
                              ? larger_of(part->end + LIMIT_LOG_SIZE / 4, LIMIT_LOG_SIZE)
                              : SIZE_MAX;
    struct log log =
        log_tail(arena_substring(arena, part->text, strnlen(part->text, length)), arena);
    if (!is_crash)
        crash_set_text(crash, FACT_INPUT_KIND, "log");
    attach_log(analyzer, crash, joined_logs(analyzer->log, log, arena));
    struct report report = {.crash = crash};
    analyzer_judge(analyzer->rules, &report);
    /* Any other text is a crash only if some rule makes something of it. */
    if (!is_crash &&
        (!verdict_cause(&report.verdict) || rules_match_only_quotations(analyzer->rules, log.text)))
        return refuse_log(analyzer->source, log, err);
    quote_culprit(analyzer, &report);
    give(analyzer, &report);
    return true;
}

/* Anything but a dump. */
static bool read_plain(struct analyzer *analyzer, struct source *source, struct error *err)
{
    struct bytes head = source_head(source);
    if (!suspect_check_format(source, err))
        return false;
    if (suspect_is_binary(head))
        return refuse(source, err);
    const struct saved_visitor saved = {take_saved, analyzer, analyzer->arena};
    if (!decode_is_utf16(head) &&
        saved_recognises(decode_text(head, DECODE_AS_SAVED, analyzer->arena)))
        return saved_read(source, &saved, err);
    return text_stream_read(
        source, &(struct text_visitor){&analyzer->knowledge, &saved, read_part, analyzer}, err);
}

static bool is_text(struct bytes head)
{
    return !suspect_is_binary(head) && !dump_recognises(head);
}

/* For a compressed file in which no core was found. That refusal is in `err`, and stands unless
 * there is more to say. */
static bool read_packed(struct analyzer *analyzer, struct source *source, struct error *err)
{
    struct error refusal = *err;
    bool is_whole;
    if (!plain_unpack(source, is_text, &is_whole, err))
        return false;
    if (plain_is_packed(source))
        return error_set(err, ERROR_UNSUPPORTED, "%s: is compressed twice; unpack it first",
                         source->path);
    bool ok = read_plain(analyzer, source, err);
    if (!is_whole)
        return error_set(err, ERROR_DAMAGED, "%s: its compressed data is cut short or damaged",
                         source->path);
    if (!ok && err->kind == ERROR_NOT_A_CRASH)
        *err = refusal;
    return ok;
}

static bool read_file(void *data, struct source *source, struct error *err)
{
    struct analyzer *analyzer = data;
    analyzer->source = source;
    arena_reset(analyzer->arena);
    if (!dump_recognises(source_head(source)))
        return analyzer->options->examine
                   ? error_set(err, ERROR_NOT_A_CRASH,
                               "%s: not a core file, which this command needs", source->path)
                   : read_plain(analyzer, source, err);
    return read_core(analyzer, source, err) ||
           (err->kind == ERROR_NOT_A_CRASH && !analyzer->options->examine &&
            plain_is_packed(source) && read_packed(analyzer, source, err));
}

static void pass_over(void *data, const char *path, const struct error *failure)
{
    const struct analyzer *analyzer = data;
    analyzer->options->passes_over(analyzer->data, path, failure);
}

bool analyzer_read(struct analyzer *analyzer, const char *path,
                   void (*each)(void *data, struct report *report), void *data, struct error *err)
{
    const char *log_path = analyzer->options->log;
    if (log_path && !analyzer->log.text)
        analyzer->log = log_read(log_path, analyzer->lasting, err);
    if (log_path && !analyzer->log.text)
        return false;

    analyzer->each = each;
    analyzer->data = data;
    SCOPED(source_close) struct source source;
    if (!source_open(&source, path, err))
        return false;
    const struct analysis_options *options = analyzer->options;
    SCOPED(bundle_close)
    struct bundle *bundle = bundle_open(&source, analyzer->stages.finder, !options->every_crash);
    analyzer->bundle = bundle;
    const struct bundle_visitor visitor = {read_file, options->passes_over ? pass_over : NULL,
                                           options->examine != NULL, analyzer};
    return bundle ? bundle_read(bundle, &visitor, err) : read_file(analyzer, &source, err);
}
