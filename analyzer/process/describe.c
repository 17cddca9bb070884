/* Records a process's modules in its crash, with a few warnings that say what to bring. */
#include <jansson.h>

#include "locate/image_cache.h"
#include "process/module_state.h"

enum { NAMES_IN_A_WARNING = 5, SINGLED_OUT_ANYWAY = 3 };

static const char *package_of(const struct module *module)
{
    static const char *const keys[] = {"type", "name", "version", "architecture"};
    const struct module_state *state = module->state;
    struct bytes note = state->package;
    if (!note.size && state->file)
        note = state->image->notes.package;
    if (!note.size)
        return NULL;
    const char *json = (const char *)note.data;
    json_t *root = json_loadb(json, strnlen(json, note.size), 0, NULL);
    struct arena *arena = module->process->arena;
    struct string_list words = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *word = json_string_value(json_object_get(root, keys[i]));
        if (word)
            string_list_add(&words, word, arena);
    }
    const char *package = words.count ? string_list_join(words, " ", arena) : NULL;
    json_decref(root);
    return package;
}

static struct module_record record_of(struct module *module)
{
    struct arena *arena = module->process->arena;
    enum module_status status = module_status(module);
    return (struct module_record){.name = module->name,
                                  .path = module->path,
                                  .base = module->start,
                                  .end = module->end,
                                  .build_id = arena_hex(arena, module->build_id),
                                  .status = status,
                                  .file = arena_string(arena, module->state->file),
                                  .package = package_of(module)};
}

/* Such as "/srv/app with build ID 1f2e (deb app 1.2 amd64)". */
static const char *needed(const struct module_record *record, struct arena *arena)
{
    const char *text = record->path ? record->path : "the binary";
    if (record->build_id)
        text = arena_format(arena, "%s with build ID %s", text, record->build_id);
    return record->package ? arena_format(arena, "%s (%s)", text, record->package) : text;
}

static void warn_of_rejection(const struct module *module, const struct module_record *record,
                              const struct rejection *rejection)
{
    struct process *process = module->process;
    if (record->build_id)
        crash_warn(process->crash, "module-mismatch",
                   "%s is not used: it %s, and the core needs %s", rejection->file,
                   rejection->reason, needed(record, process->arena));
    else
        crash_warn(process->crash, "module-mismatch",
                   "%s is not used: it %s, so it is not the %s that ran", rejection->file,
                   rejection->reason, module->name);
}

static void warn_of_absence(const struct module *module, const struct module_record *record)
{
    struct process *process = module->process;
    const struct module_state *state = module->state;
    if (state->unreadable.file) {
        (state->use ? crash_warn_of_loss
                    : crash_warn)(process->crash, "module-missing", "%s could not be read: %s",
                                  state->unreadable.file, state->unreadable.reason);
        return;
    }
    if (record->status == MODULE_MISMATCH) {
        if (!state->given_rejected.file)
            warn_of_rejection(module, record, &state->rejected);
        return;
    }
    const char *advice = module->is_executable ? "pass --exe FILE or --search DIR"
                         : module->path        ? "pass --search DIR or --sysroot DIR"
                                               : "pass --search DIR or --module FILE@ADDRESS";
    crash_warn(process->crash, "module-missing", "%s was not found; %s",
               needed(record, process->arena), advice);
}

static void warn_of_several(struct process *process, const char *code, struct string_list names,
                            const char *what)
{
    if (!names.count)
        return;
    size_t more = names.count - (size_t)smaller_of(names.count, NAMES_IN_A_WARNING);
    names.count -= more;
    crash_warn(process->crash, code, "%s: %s%s", what,
               string_list_join(names, ", ", process->arena),
               more ? arena_format(process->arena, " and %zu more", more) : "");
}

static bool is_absent(const struct module *module)
{
    return module->state->status < MODULE_UNVERIFIED && !module->is_vdso;
}

/* Under a launcher such as Pin, the program that the user means is one module among the others. */
static bool serves_another_module(struct process *process, const char *file)
{
    struct image *image = image_cache_file(process->finder->cache, file);
    for (size_t i = 0; image && image->notes.build_id.size && i < process->module_count; i++)
        if (bytes_equal(process->modules[i].build_id, image->notes.build_id) &&
            module_file(&process->modules[i]))
            return true;
    return false;
}

static void warn_of_one(const struct module *module, const struct module_record *record,
                        bool singled_out)
{
    const char *given = module->state->given_rejected.file;
    if (given && (is_absent(module) || !module->is_executable ||
                  !serves_another_module(module->process, given)))
        warn_of_rejection(module, record, &module->state->given_rejected);
    if (singled_out && is_absent(module))
        warn_of_absence(module, record);
}

static void warn_of_modules(struct process *process, const struct module_record *records)
{
    size_t absent = 0;
    for (size_t i = 0; i < process->module_count; i++)
        absent += is_absent(&process->modules[i]);
    struct string_list by_status[MODULE_VERIFIED] = {0};
    for (size_t i = 0; i < process->module_count; i++) {
        const struct module *module = &process->modules[i];
        const struct module_state *state = module->state;
        bool matters = module->is_executable || state->consulted || state->given;
        /* A header page that agrees with the file is nearly as good as a build ID. */
        bool doubtful = state->status == MODULE_UNVERIFIED && !state->layout.count && matters;
        bool singled_out = matters || state->unreadable.file || absent <= SINGLED_OUT_ANYWAY;
        warn_of_one(module, &records[i], singled_out);
        if ((is_absent(module) && !singled_out) || doubtful)
            string_list_add(&by_status[state->status], module->name, process->arena);
    }
    warn_of_several(process, "module-missing", by_status[MODULE_MISSING], "also not found");
    warn_of_several(process, "module-mismatch", by_status[MODULE_MISMATCH],
                    "also found only in another build");
    warn_of_several(process, "module-unverified", by_status[MODULE_UNVERIFIED],
                    "checked only by layout, as the core has no build ID for them");
}

void process_describe(struct process *process)
{
    struct crash *crash = process->crash;
    if (process->executable)
        crash->executable = process->executable->path;
    crash->modules = NULL;
    crash->module_count = 0;
    for (size_t i = 0; i < process->module_count; i++)
        *ARENA_PUSH(crash->arena, crash->modules, crash->module_count) =
            record_of(&process->modules[i]);
    warn_of_modules(process, crash->modules);
    losses_warn(process);
    for (size_t i = 0; i < process->module_count; i++)
        losses_warn_of_headers(&process->modules[i]);
}

void process_warn_of_consulted(struct process *process)
{
    for (size_t i = 0; i < process->module_count; i++) {
        struct module *module = &process->modules[i];
        if (!module->state->consulted && !module->state->given)
            continue;
        struct module_record record = record_of(module);
        warn_of_one(module, &record, true);
        losses_warn_of_headers(module);
    }
    losses_warn(process);
}
