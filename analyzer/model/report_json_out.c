/* Writes a report as JSON. docs/json.md describes the keys. */
#include "model/report_json.h"

#include "base/map.h"

/* Deep enough to give each thread's frames a line apiece. */
enum { BROKEN_DEPTH = 4 };

static void put_known_int(struct json_writer *json, const char *key, int64_t number)
{
    if (number)
        json_put_int(json, key, number);
}

static void put_mark(struct json_writer *json, const char *key, bool holds)
{
    if (holds)
        json_put_bool(json, key, true);
}

static void put_origin(struct json_writer *json, const struct report *report)
{
    const struct crash *crash = report->crash;
    json_open_object(json, "tool");
    json_put_text(json, "version", PACKAGE_VERSION);
    json_put_text(json, "unwinder", crash->unwinder);
    json_put_text(json, "rules_digest", report->verdict.rules_digest);
    json_put_int(json, "bucket_algorithm", report->verdict.bucket_algorithm);
    json_close_object(json);

    json_open_object(json, "input");
    json_put_text(json, "path", crash->path);
    json_put_text(json, "kind", crash_text(crash, FACT_INPUT_KIND));
    json_put_text(json, "host", crash->host);
    json_put_text(json, "identity", crash->identity);
    json_close_object(json);

    json_open_object(json, "process");
    put_known_int(json, "pid", crash->pid);
    json_put_text(json, "arch", crash_text(crash, FACT_PROCESS_ARCH));
    json_put_text(json, "executable", crash->executable);
    json_put_text(json, "command_line", crash->command_line);
    if (crash->annotations.count)
        json_put_list(json, "annotations", crash->annotations);
    json_close_object(json);
}

static void put_diagnosis(struct json_writer *json, const struct diagnosis *diagnosis)
{
    json_open_object(json, NULL);
    json_put_string(json, "rule", diagnosis->rule);
    json_put_string(json, "confidence", confidence_name(diagnosis->confidence));
    put_mark(json, "note", diagnosis->note);
    json_put_string(json, "title", diagnosis->title);
    json_put_string(json, "explanation", diagnosis->explanation);
    json_put_string(json, "advice", diagnosis->advice);
    json_put_list(json, "evidence", diagnosis->evidence);
    json_put_text(json, "link", diagnosis->link);
    json_put_text(json, "owner", diagnosis->owner);
    json_close_object(json);
}

static void put_verdict(struct json_writer *json, const struct report *report)
{
    const struct verdict *verdict = &report->verdict;
    json_open_array(json, "diagnoses");
    for (size_t i = 0; i < verdict->diagnosis_count; i++)
        put_diagnosis(json, &verdict->diagnoses[i]);
    json_close_array(json);

    const struct frame *culprit = report_culprit(report);
    if (culprit) {
        json_open_object(json, "culprit");
        json_put_int(json, "frame", (int64_t)verdict->culprit.frame);
        json_put_text(json, "function", culprit->function);
        json_put_text(json, "module", culprit->module);
        json_close_object(json);
    }

    json_open_object(json, "bucket");
    json_put_text(json, "id", verdict->bucket.id);
    json_put_text(json, "signature", verdict->bucket.signature);
    json_put_text(json, "quality", quality_name(verdict->bucket.quality));
    json_put_text(json, "site", verdict->bucket.site);
    json_put_list(json, "callers", verdict->bucket.callers);
    json_close_object(json);
}

/* Members of a parameter pack share a name, and rules read the first. */
static bool is_first_of_its_name(const struct frame *frame, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (string_equal(frame->args[i].name, frame->args[index].name))
            return false;
    return frame->args[index].name != NULL;
}

static bool is_local(const struct argument *argument)
{
    return string_starts_with(argument->name, LOCAL_PREFIX);
}

static bool has_own_local(const struct frame *frame)
{
    for (size_t i = 0; i < frame->local_count; i++)
        if (!frame->locals[i].is_argument)
            return true;
    return false;
}

static void put_locals(struct json_writer *json, const struct frame *frame)
{
    struct string_list on_line = {0};
    SCOPED(arena_close) struct arena *arena = arena_open();
    bool has_data = false;
    json_open_object(json, "locals");
    for (const struct local *local = frame->locals; local < frame->locals + frame->local_count;
         local++) {
        if (local->is_argument)
            continue;
        json_put_string(json, local->shown.name, local->shown.text);
        has_data |= local->without_data != NULL;
        if (local->is_on_line)
            string_list_add(&on_line, local->shown.name, arena);
    }
    json_close_object(json);
    if (on_line.count)
        json_put_list(json, "locals_on_line", on_line);
    if (!has_data)
        return;
    json_open_object(json, "locals_without_data");
    for (size_t i = 0; i < frame->local_count; i++)
        if (!frame->locals[i].is_argument)
            json_put_text(json, frame->locals[i].shown.name, frame->locals[i].without_data);
    json_close_object(json);
}

/* With `locals`, those that are kept for a rule; otherwise the true ones. */
static void put_argument_values(struct json_writer *json, const char *key,
                                const struct frame *frame, bool locals)
{
    SCOPED(text_free) struct text value = {0};
    json_open_object(json, key);
    for (size_t i = 0; i < frame->arg_count; i++) {
        const struct argument *argument = &frame->args[i];
        if (argument->value.state != VALUE_PRESENT || is_local(argument) != locals ||
            !is_first_of_its_name(frame, i))
            continue;
        text_truncate(&value, 0);
        value_format(argument->value, &value);
        json_put_string(json, argument->name + (locals ? strlen(LOCAL_PREFIX) : 0),
                        text_string(&value));
    }
    json_close_object(json);
}

static void put_arguments(struct json_writer *json, const struct frame *frame)
{
    bool has_value = false, has_data = false;
    for (size_t i = 0; i < frame->arg_count; i++) {
        has_value |= frame->args[i].value.state == VALUE_PRESENT;
        has_data |= frame->args[i].data != NULL;
    }
    if (has_value)
        put_argument_values(json, "args", frame, false);
    if (!has_value || !has_data)
        return;
    json_open_object(json, "arg_data");
    for (size_t i = 0; i < frame->arg_count; i++)
        if (frame->args[i].data && is_first_of_its_name(frame, i))
            json_put_string(json, frame->args[i].name, frame->args[i].data);
    json_close_object(json);
}

void json_put_frame(struct json_writer *json, const struct frame *frame)
{
    json_open_object(json, NULL);
    for (enum attribute_id id = 0; id < ATTRIBUTE_COUNT; id++) {
        if (id == ATTRIBUTE_MODULE_PATH && frame->has_listed_path)
            continue;
        struct value value = frame_stored_attribute(frame, id);
        bool is_mark = id == ATTRIBUTE_GUESSED || id == ATTRIBUTE_SIGNAL_FRAME ||
                       id == ATTRIBUTE_TAIL_CALL || id == ATTRIBUTE_LINKED_RUNTIME ||
                       id == ATTRIBUTE_INTERPRETER || id == ATTRIBUTE_PLUGIN;
        if (id == ATTRIBUTE_LANGUAGE ? frame->language != NULL : !is_mark || value.number)
            json_put_value(json, attribute_declaration(id)->name, value);
    }
    put_known_int(json, "column", frame->column);
    json_put_text(json, "source", frame->source);
    put_arguments(json, frame);
    if (has_own_local(frame))
        put_locals(json, frame);
    if (frame->arg_count && is_local(&frame->args[frame->arg_count - 1]))
        put_argument_values(json, "locals_tested", frame, true);
    put_mark(json, "extra_source", frame->extra_source);
    put_mark(json, "extra_args", frame->extra_args);
    json_close_object(json);
}

static void put_stack(struct json_writer *json, const struct thread *thread)
{
    if (thread->own_frame)
        json_put_int(json, "own_frame", thread->own_frame - thread->frames);
    if (thread->elided_count) {
        json_open_object(json, "elided");
        json_put_int(json, "at", (int64_t)thread->elided_at);
        json_put_int(json, "count", (int64_t)thread->elided_count);
        json_close_object(json);
    }
    json_open_array(json, "frames");
    for (size_t i = 0; i < thread->frame_count; i++)
        json_put_frame(json, &thread->frames[i]);
    json_close_array(json);
}

static void put_thread(struct json_writer *json, const struct thread *thread)
{
    json_open_object(json, NULL);
    put_known_int(json, "tid", thread->tid);
    json_put_bool(json, "crashed", thread->crashed);
    json_put_int(json, "fault_frame", (int64_t)thread->fault_frame);
    json_put_text(json, "stop", stop_name(thread->stop));
    json_put_text(json, "blocked_in", thread->blocked_in);
    json_put_text(json, "waits_for", thread->waits_for);
    put_known_int(json, "waits_for_tid", thread->waits_for_tid);
    put_stack(json, thread);
    json_close_object(json);
}

static void put_brief_frames(struct json_writer *json, const struct thread *stack)
{
    json_open_array(json, "frames");
    for (size_t i = 0; i < stack->frame_count; i++) {
        const struct frame *frame = &stack->frames[i];
        json_open_object(json, NULL);
        json_put_text(json, "function", frame->function);
        json_put_value(json, "file", frame_stored_attribute(frame, ATTRIBUTE_FILE));
        put_known_int(json, "line", frame->line);
        json_close_object(json);
    }
    json_close_array(json);
}

/* Only the first task with a given stack has it in full. A report on one line is made to be read
 * back, at many times its size in memory, so there only a few of the others have frames at all. */
static void put_tasks(struct json_writer *json, const struct crash *crash)
{
    enum { MOST_REPEATS_ON_ONE_LINE = 1000 };
    SCOPED(arena_close) struct arena *arena = arena_open();
    struct map first_with = {0};
    unsigned broken_depth = json->broken_depth;
    size_t repeats = 0;
    json_open_array(json, "tasks");
    for (size_t i = 0; i < crash->task_count; i++) {
        struct task *task = &crash->tasks[i];
        const struct task *first = map_get(&first_with, (uintptr_t)task->stack);
        json_open_object(json, NULL);
        json->broken_depth = first ? 0 : broken_depth;
        json_put_int(json, "id", task->id);
        json_put_string(json, "kind", task->kind);
        json_put_string(json, "state", task->state);
        json_put_text(json, "waits_for", task->waits_for);
        json_put_text(json, "created_by", task->created_by);
        if (first) {
            json_put_int(json, "same_stack_as", first - crash->tasks);
            if (broken_depth || repeats++ < MOST_REPEATS_ON_ONE_LINE)
                put_brief_frames(json, task->stack);
        } else {
            map_put(&first_with, (uintptr_t)task->stack, task, arena);
            json_put_text(json, "stop", stop_name(task->stack->stop));
            put_stack(json, task->stack);
        }
        json_close_object(json);
        json->broken_depth = broken_depth;
    }
    json_close_array(json);
}

static void put_module(struct json_writer *json, const struct module_record *module)
{
    json_open_object(json, NULL);
    json_put_text(json, "name", module->name);
    json_put_text(json, "path", module->path);
    json_put_address(json, "base", module->base);
    json_put_address(json, "end", module->end);
    json_put_text(json, "build_id", module->build_id);
    json_put_text(json, "status", module_status_name(module->status));
    json_put_text(json, "file", module->file);
    json_put_text(json, "package", module->package);
    json_close_object(json);
}

void json_put_warnings(struct json_writer *json, const struct crash *crash)
{
    json_open_array(json, "warnings");
    for (size_t i = 0; i < crash->warning_count; i++) {
        json_open_object(json, NULL);
        json_put_string(json, "code", crash->warnings[i].code);
        json_put_string(json, "message", crash->warnings[i].message);
        put_mark(json, "loss", crash->warnings[i].is_loss);
        json_close_object(json);
    }
    json_close_array(json);
}

struct json_writer json_open_document(struct text *out, unsigned broken_depth)
{
    struct json_writer json = {.out = out, .broken_depth = broken_depth};
    json_open_object(&json, NULL);
    json_put_int(&json, "schema", REPORT_SCHEMA);
    return json;
}

void report_to_json(const struct report *report, enum json_layout layout, struct text *out)
{
    const struct crash *crash = report->crash;
    struct json_writer json = json_open_document(out, layout == JSON_INDENTED ? BROKEN_DEPTH : 0);
    put_origin(&json, report);
    put_verdict(&json, report);
    json_put_text(&json, "why", report->why);

    json_open_object(&json, "facts");
    for (enum fact_id id = 0; id < FACT_COUNT; id++)
        if (id != FACT_BUCKET_SIGNATURE)
            json_put_value(&json, fact_declaration(id)->name, crash->facts[id]);
    json_close_object(&json);

    json_open_array(&json, "threads");
    for (size_t i = 0; i < crash->thread_count; i++)
        put_thread(&json, &crash->threads[i]);
    json_close_array(&json);

    if (crash->task_count)
        put_tasks(&json, crash);
    if (crash->registers.count)
        json_put_list(&json, "registers", crash->registers);
    if (crash->instructions.count)
        json_put_list(&json, "instructions", crash->instructions);

    json_open_array(&json, "modules");
    for (size_t i = 0; i < crash->module_count; i++)
        put_module(&json, &crash->modules[i]);
    json_close_array(&json);

    json_put_warnings(&json, crash);
    json_close_object(&json);
}
