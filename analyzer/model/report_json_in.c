/* Reads a saved report. Keys that we do not know are passed over, since later versions add keys;
 * a known key with a value of the wrong type is damage. */
#include "model/report_json.h"

#include <jansson.h>

#include "base/limits.h"

SCOPED_POINTER(json_decref, json_t)

struct reader {
    struct arena *arena;
    bool has_further_arguments;
    const char *bad_key; /* the first one that was wrong; borrowed from the JSON or static */
};

static void complain(struct reader *reader, const char *key)
{
    if (!reader->bad_key)
        reader->bad_key = key;
}

/* NULL when it is left out, null or wrong. */
static json_t *member(struct reader *reader, const json_t *object, const char *key, json_type type)
{
    json_t *value = json_object_get(object, key);
    if (!value || json_is_null(value))
        return NULL;
    if (json_typeof(value) == type)
        return value;
    complain(reader, key);
    return NULL;
}

/* An array of objects, or of strings. */
static json_t *array_member(struct reader *reader, const json_t *object, const char *key,
                            json_type element_type)
{
    json_t *array = member(reader, object, key, JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (json_typeof(json_array_get(array, i)) != element_type) {
            complain(reader, key);
            return NULL;
        }
    }
    return array;
}

static const char *read_text(struct reader *reader, const json_t *object, const char *key)
{
    if (json_is_null(json_object_get(object, key)))
        return "";
    return arena_string(reader->arena, json_string_value(member(reader, object, key, JSON_STRING)));
}

static const char *read_text_or(struct reader *reader, const json_t *object, const char *key,
                                const char *fallback)
{
    const char *text = read_text(reader, object, key);
    return is_present(text) ? text : fallback;
}

static int64_t read_int(struct reader *reader, const json_t *object, const char *key)
{
    return json_integer_value(member(reader, object, key, JSON_INTEGER));
}

/* A count or an index; `most` is the largest that makes sense. */
static uint64_t read_count(struct reader *reader, const json_t *object, const char *key,
                           uint64_t most)
{
    int64_t number = read_int(reader, object, key);
    if (number >= 0 && (uint64_t)number <= most)
        return (uint64_t)number;
    complain(reader, key);
    return 0;
}

static struct string_list read_list(struct reader *reader, const json_t *object, const char *key)
{
    const json_t *array = array_member(reader, object, key, JSON_STRING);
    struct string_list list = {0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *item = json_string_value(json_array_get(array, i));
        string_list_add(&list, arena_string(reader->arena, item), reader->arena);
    }
    return list;
}

static struct value read_value(struct reader *reader, const json_t *object, const char *key,
                               enum value_type type)
{
    const json_t *json = json_object_get(object, key);
    if (!json || json_is_null(json))
        return (struct value){.state = json ? VALUE_ABSENT : VALUE_UNKNOWN, .type = type};
    uint64_t number = 0;
    switch (type) {
    case TYPE_BOOL:
        if (!json_is_boolean(json))
            complain(reader, key);
        return value_of_number(type, json_is_true(json));
    case TYPE_INT:
        return value_of_number(type, (uint64_t)read_int(reader, object, key));
    case TYPE_ADDRESS:
        if (!json_is_string(json) || !string_to_number(json_string_value(json), &number))
            complain(reader, key);
        return value_of_number(type, number);
    case TYPE_LIST: {
        struct string_list list = read_list(reader, object, key);
        return (struct value){list.count ? VALUE_PRESENT : VALUE_ABSENT, type, .list = list};
    }
    default:
        return value_of_text(type, read_text(reader, object, key));
    }
}

static bool read_bool(struct reader *reader, const json_t *object, const char *key)
{
    return read_value(reader, object, key, TYPE_BOOL).number;
}

static bool names(const json_t *object, const char *key, const char *word)
{
    return word && string_equal(json_string_value(json_object_get(object, key)), word);
}

static struct value argument_value(const char *text)
{
    uint64_t number;
    if (string_equal(text, "true") || string_equal(text, "false"))
        return value_of_number(TYPE_BOOL, *text == 't');
    if (!text || !string_to_number(text, &number))
        return (struct value){.type = TYPE_INT};
    return value_of_number(string_starts_with(text, "0x") ? TYPE_ADDRESS : TYPE_INT, number);
}

static void read_locals(struct reader *reader, const json_t *json, struct frame *frame)
{
    struct arena *arena = reader->arena;
    json_t *locals = member(reader, json, "locals", JSON_OBJECT);
    const json_t *without_data = member(reader, json, "locals_without_data", JSON_OBJECT);
    const struct string_list on_line = read_list(reader, json, "locals_on_line");
    for (void *at = json_object_iter(locals); at && frame->local_count < 2 * LIMIT_ARGUMENTS;
         at = json_object_iter_next(locals, at)) {
        const char *name = json_object_iter_key(at), *text = read_text_or(reader, locals, name, "");
        *ARENA_PUSH(arena, frame->locals, frame->local_count) = (struct local){
            .shown = {.name = arena_string(arena, name), .text = text},
            .without_data = read_text(reader, without_data, name),
            .value = argument_value(arena_substring(arena, text, strcspn(text, " "))),
            .is_on_line = string_list_has(on_line, name),
        };
    }
    json_t *tested = member(reader, json, "locals_tested", JSON_OBJECT);
    for (void *at = json_object_iter(tested); at && frame->arg_count < 2 * LIMIT_ARGUMENTS;
         at = json_object_iter_next(tested, at))
        *ARENA_PUSH(arena, frame->args, frame->arg_count) = (struct argument){
            .name = arena_format(arena, LOCAL_PREFIX "%s", json_object_iter_key(at)),
            .value = argument_value(json_string_value(json_object_iter_value(at)))};
}

static void read_frame(struct reader *reader, const json_t *json, struct frame *frame)
{
    for (enum attribute_id id = 0; id < ATTRIBUTE_COUNT; id++) {
        const struct declaration *attribute = attribute_declaration(id);
        struct value value = read_value(reader, json, attribute->name, attribute->type);
        if (value.state != VALUE_UNKNOWN)
            frame_set_attribute(frame, id, value);
    }
    frame->column = (uint32_t)read_count(reader, json, "column", UINT32_MAX);
    frame->source = read_text_or(reader, json, "source", NULL);
    frame->extra_source = read_bool(reader, json, "extra_source");
    frame->extra_args = read_bool(reader, json, "extra_args");

    json_t *args = member(reader, json, "args", JSON_OBJECT);
    const json_t *data = member(reader, json, "arg_data", JSON_OBJECT);
    reader->has_further_arguments |= json_object_size(args) > LIMIT_ARGUMENTS;
    for (void *at = json_object_iter(args); at && frame->arg_count < LIMIT_ARGUMENTS;
         at = json_object_iter_next(args, at)) {
        const char *name = json_object_iter_key(at);
        *ARENA_PUSH(reader->arena, frame->args, frame->arg_count) = (struct argument){
            .name = arena_string(reader->arena, name),
            .value = argument_value(json_string_value(json_object_iter_value(at))),
            .data = read_text(reader, data, name),
        };
    }
    read_locals(reader, json, frame);
}

static void read_thread(struct reader *reader, const json_t *json, struct thread *thread)
{
    const json_t *frames = array_member(reader, json, "frames", JSON_OBJECT);
    size_t count = json_array_size(frames);
    const json_t *elided = member(reader, json, "elided", JSON_OBJECT);
    *thread = (struct thread){
        .tid = read_int(reader, json, "tid"),
        .crashed = read_bool(reader, json, "crashed"),
        .frames = ARENA_ARRAY(reader->arena, struct frame, count),
        .frame_count = count,
        .fault_frame = (size_t)read_count(reader, json, "fault_frame", count ? count - 1 : 0),
        .elided_at = (size_t)read_count(reader, elided, "at", count),
        .elided_count = read_count(reader, elided, "count", INT64_MAX / 2),
        .blocked_in = read_text(reader, json, "blocked_in"),
        .waits_for = read_text(reader, json, "waits_for"),
        .waits_for_tid = read_int(reader, json, "waits_for_tid"),
    };
    for (enum stop stop = 0; stop < STOP_COUNT; stop++)
        if (names(json, "stop", stop_name(stop)))
            thread->stop = stop;
    for (size_t i = 0; i < count; i++)
        read_frame(reader, json_array_get(frames, i), &thread->frames[i]);
    if (count && json_object_get(json, "own_frame"))
        thread->own_frame = &thread->frames[read_count(reader, json, "own_frame", count - 1)];
}

static void read_task(struct reader *reader, const json_t *json, struct crash *crash)
{
    struct task task = {
        .id = read_int(reader, json, "id"),
        .kind = read_text_or(reader, json, "kind", "task"),
        .state = read_text_or(reader, json, "state", ""),
        .waits_for = read_text_or(reader, json, "waits_for", NULL),
        .created_by = read_text_or(reader, json, "created_by", NULL),
    };
    if (crash->task_count && json_object_get(json, "same_stack_as")) {
        uint64_t first = read_count(reader, json, "same_stack_as", crash->task_count - 1);
        task.stack = crash->tasks[first].stack;
    } else {
        task.stack = ARENA_NEW(reader->arena, struct thread);
        read_thread(reader, json, task.stack);
    }
    *ARENA_PUSH(reader->arena, crash->tasks, crash->task_count) = task;
}

static void read_module(struct reader *reader, const json_t *json, struct module_record *module)
{
    *module = (struct module_record){
        .name = read_text_or(reader, json, "name", "?"),
        .path = read_text(reader, json, "path"),
        .base = read_value(reader, json, "base", TYPE_ADDRESS).number,
        .end = read_value(reader, json, "end", TYPE_ADDRESS).number,
        .build_id = read_text(reader, json, "build_id"),
        .file = read_text(reader, json, "file"),
        .package = read_text(reader, json, "package"),
    };
    for (enum module_status status = MODULE_MISSING; status <= MODULE_VERIFIED; status++)
        if (names(json, "status", module_status_name(status)))
            module->status = status;
}

static void read_origin(struct reader *reader, const json_t *root, struct crash *crash)
{
    const json_t *input = member(reader, root, "input", JSON_OBJECT);
    const json_t *process = member(reader, root, "process", JSON_OBJECT);
    crash->unwinder = read_text(reader, member(reader, root, "tool", JSON_OBJECT), "unwinder");
    crash->path = read_text_or(reader, input, "path", crash->path);
    crash->host = read_text_or(reader, input, "host", NULL);
    crash->identity = read_text_or(reader, input, "identity", NULL);
    crash->pid = read_int(reader, process, "pid");
    crash->executable = read_text_or(reader, process, "executable", NULL);
    crash->command_line = read_text_or(reader, process, "command_line", NULL);
    crash->annotations = read_list(reader, process, "annotations");
    crash_set_text(crash, FACT_INPUT_KIND, read_text(reader, input, "kind"));
    crash_set_text(crash, FACT_PROCESS_ARCH, read_text(reader, process, "arch"));
}

static void read_crash(struct reader *reader, const json_t *root, struct crash *crash)
{
    struct arena *arena = reader->arena;
    read_origin(reader, root, crash);

    const json_t *facts = member(reader, root, "facts", JSON_OBJECT);
    for (enum fact_id id = 0; id < FACT_COUNT; id++) {
        const struct declaration *fact = fact_declaration(id);
        if (json_object_get(facts, fact->name))
            crash->facts[id] = read_value(reader, facts, fact->name, fact->type);
    }

    const json_t *threads = array_member(reader, root, "threads", JSON_OBJECT);
    for (size_t i = 0; i < json_array_size(threads); i++)
        read_thread(reader, json_array_get(threads, i),
                    ARENA_PUSH(arena, crash->threads, crash->thread_count));

    const json_t *tasks = array_member(reader, root, "tasks", JSON_OBJECT);
    for (size_t i = 0; i < json_array_size(tasks); i++)
        read_task(reader, json_array_get(tasks, i), crash);

    crash->registers = read_list(reader, root, "registers");
    crash->instructions = read_list(reader, root, "instructions");
    const json_t *modules = array_member(reader, root, "modules", JSON_OBJECT);
    for (size_t i = 0; i < json_array_size(modules); i++)
        read_module(reader, json_array_get(modules, i),
                    ARENA_PUSH(arena, crash->modules, crash->module_count));

    const json_t *warnings = array_member(reader, root, "warnings", JSON_OBJECT);
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const json_t *warning = json_array_get(warnings, i);
        crash_add_warning(crash, (struct warning){read_text_or(reader, warning, "code", "unknown"),
                                                  read_text_or(reader, warning, "message", ""),
                                                  read_bool(reader, warning, "loss")});
    }
    if (reader->has_further_arguments)
        crash_warn(crash, "limit", "a frame's further arguments are left out (LIMIT_ARGUMENTS)");
}

static void read_diagnosis(struct reader *reader, const json_t *json, struct diagnosis *diagnosis)
{
    *diagnosis = (struct diagnosis){
        .rule = read_text_or(reader, json, "rule", "?"),
        .note = read_bool(reader, json, "note"),
        .title = read_text_or(reader, json, "title", ""),
        .explanation = read_text_or(reader, json, "explanation", NULL),
        .advice = read_text_or(reader, json, "advice", NULL),
        .link = read_text_or(reader, json, "link", NULL),
        .owner = read_text_or(reader, json, "owner", NULL),
        .evidence = read_list(reader, json, "evidence"),
    };
    for (enum confidence level = CONFIDENCE_LOW; level <= CONFIDENCE_HIGH; level++)
        if (names(json, "confidence", confidence_name(level)))
            diagnosis->confidence = level;
}

static void read_verdict(struct reader *reader, const json_t *root, struct verdict *verdict)
{
    const json_t *tool = member(reader, root, "tool", JSON_OBJECT);
    verdict->rules_digest = read_text(reader, tool, "rules_digest");
    verdict->bucket_algorithm = (int)read_count(reader, tool, "bucket_algorithm", INT32_MAX);

    const json_t *diagnoses = array_member(reader, root, "diagnoses", JSON_OBJECT);
    for (size_t i = 0; i < json_array_size(diagnoses); i++)
        read_diagnosis(reader, json_array_get(diagnoses, i),
                       ARENA_PUSH(reader->arena, verdict->diagnoses, verdict->diagnosis_count));

    const json_t *culprit = member(reader, root, "culprit", JSON_OBJECT);
    verdict->culprit.found = culprit != NULL;
    verdict->culprit.frame = (size_t)read_count(reader, culprit, "frame", INT32_MAX);

    const json_t *bucket = member(reader, root, "bucket", JSON_OBJECT);
    verdict->bucket = (struct bucket_key){
        .id = read_text_or(reader, bucket, "id", ""),
        .signature = read_text_or(reader, bucket, "signature", ""),
        .site = read_text_or(reader, bucket, "site", NULL),
        .callers = read_list(reader, bucket, "callers"),
        .quality = quality_named(json_string_value(json_object_get(bucket, "quality"))),
    };
}

static bool check_kind(const json_t *root, const char *name, struct error *err)
{
    json_int_t schema = json_integer_value(json_object_get(root, "schema"));
    if (schema > 0 && json_object_get(root, "buckets"))
        return error_set(err, ERROR_NOT_A_CRASH,
                         "%s: a summary of buckets, not a crash report; "
                         "to merge runs, save them with --format jsonl",
                         name);
    const json_t *error = json_array_get(json_object_get(root, "errors"), 0);
    const char *message = json_string_value(json_object_get(error, "message"));
    const char *host = json_string_value(json_object_get(error, "host"));
    if (schema > 0 && message)
        return error_set(err, ERROR_ELSEWHERE, "%s: %s could not read %s", name,
                         host ? host : "its maker", message);
    if (schema <= 0 || !json_object_get(root, "threads"))
        return error_set(err, ERROR_NOT_A_CRASH, "%s: JSON, but not a corewise crash report", name);
    if (schema > REPORT_SCHEMA)
        return error_set(
            err, ERROR_UNSUPPORTED,
            "%s: a report of schema %lld, and this corewise reads up to %d; upgrade it", name,
            (long long)schema, REPORT_SCHEMA);
    return true;
}

/* Jansson goes on to quote the text, which may be private. */
static bool refuse_syntax(const json_error_t *problem, const char *name, struct error *err)
{
    const char *quotation = strstr(problem->text, " near '");
    int length = (int)(quotation ? (size_t)(quotation - problem->text) : strlen(problem->text));
    return error_set(err, ERROR_DAMAGED, "%s: not valid JSON: %.*s, at byte %d of the report", name,
                     length, problem->text, problem->position);
}

bool report_from_json(struct bytes *json, const char *name, struct arena *arena,
                      struct report *report, struct error *err)
{
    json_error_t problem;
    SCOPED(json_decref)
    json_t *root =
        json_loadb((const char *)json->data, json->size, JSON_DISABLE_EOF_CHECK, &problem);
    if (!root)
        return refuse_syntax(&problem, name, err);
    size_t end = (size_t)problem.position;
    while (end < json->size && json->data[end] && strchr(" \t\r\n", json->data[end]))
        end++;
    *json = bytes_slice(*json, end, json->size - end);
    if (!check_kind(root, name, err))
        return false;

    struct reader reader = {.arena = arena};
    *report = (struct report){.crash = crash_new(arena)};
    report->crash->path = arena_string(arena, name);
    read_crash(&reader, root, report->crash);
    read_verdict(&reader, root, &report->verdict);
    if (reader.bad_key)
        return error_set(err, ERROR_DAMAGED,
                         "%s: the report's \"%s\" has a value that it cannot have", name,
                         reader.bad_key);
    return true;
}
