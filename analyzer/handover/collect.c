#include "handover/collect.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "archive/writer.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/sparse_copy.h"
#include "base/staged_file.h"
#include "model/json_writer.h"
#include "process/debug_info.h"
#include "process/manifest.h"

#define CORE_NAME "core"
#define LOG_NAME CORE_NAME ".log"

enum { COMPARED_AT_ONCE = 16 * 1024 };

struct collection {
    struct process *process;
    struct arena *arena;
    const char *folder;
    struct member_writer *archive; /* that holds the folder, or NULL */
    struct map sources;            /* by name in the folder */
    struct string_list made;       /* files and folders, in order */
    size_t binaries, debug_files;
    struct text manifest;
    struct json_writer json;
    struct error *err;
};

static bool make_folders_above(struct collection *collection, const char *path)
{
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        const char *folder = arena_substring(collection->arena, path, (size_t)(slash - path));
        if (mkdir(folder, 0777) == 0)
            string_list_add(&collection->made, folder, collection->arena);
        else if (errno != EEXIST)
            return error_from_errno(collection->err, ERROR_OUTPUT, folder);
    }
    return true;
}

/* As after an attempt that was killed. */
static bool holds_already(const char *path, struct file_span from, const struct text *content)
{
    SCOPED(file_close) const int fd = file_open_regular(path, NULL);
    uint8_t found[COMPARED_AT_ONCE];
    uint8_t wanted[COMPARED_AT_ONCE];
    for (uint64_t at = 0; fd >= 0; at += sizeof found) {
        struct bytes piece = {wanted, 0};
        if (content)
            piece = (struct bytes){(const uint8_t *)content->data + at,
                                   smaller_of(content->length - at, sizeof found)};
        else
            piece.size = file_read_at(from.fd, from.start + at, wanted,
                                      smaller_of(from.size - at, sizeof wanted));
        if (!bytes_equal(piece, (struct bytes){found, file_read_at(fd, at, found, sizeof found)}))
            return false;
        if (piece.size < sizeof found)
            return true;
    }
    return false;
}

/* Writes `content`, or else a copy of `from`. */
static bool make_file(struct collection *collection, const char *name, mode_t mode,
                      struct file_span from, const struct text *content)
{
    const char *path = path_join(collection->folder, name, collection->arena);
    if (collection->archive)
        return content
                   ? member_writer_add_bytes(
                         collection->archive, path, mode,
                         (struct bytes){(const uint8_t *)content->data, content->length},
                         collection->err)
                   : member_writer_add_file(collection->archive, path, mode, from, collection->err);
    if (!make_folders_above(collection, path))
        return false;
    if (holds_already(path, from, content))
        return true;
    SCOPED(staged_file_close) struct staged_file *file = staged_file_create(path, mode);
    int fd = file ? staged_file_descriptor(file) : -1;
    if (!file ||
        !(content ? file_write_all(fd, content->data, content->length) : sparse_copy(from, fd)) ||
        !staged_file_commit(file))
        return error_from_errno(collection->err, ERROR_OUTPUT, path);
    string_list_add(&collection->made, path, collection->arena);
    return true;
}

/* A name comes from the core, so it must be seen to stay inside the folder. */
static bool is_free(const struct collection *collection, const char *name, const char *source)
{
    const char *padded = name ? arena_format(collection->arena, "/%s/", name) : "//";
    const char *taken = name ? map_get_named(&collection->sources, name) : NULL;
    return !strstr(padded, "/../") && !strstr(padded, "/./") && !strstr(padded, "//") &&
           (!taken || string_equal(taken, source));
}

/* Copies `source` under the first of `names` that is free, which `*used` becomes. */
static bool add_file(struct collection *collection, const char *source, const char *const *names,
                     size_t name_count, size_t *tally, const char **used)
{
    *used = NULL;
    for (size_t i = 0; i < name_count && !*used; i++)
        *used = is_free(collection, names[i], source) ? names[i] : NULL;
    if (!*used) {
        crash_warn(collection->process->crash, "module-missing",
                   "%s is left out: its name is taken, and it has no build ID", source);
        return true;
    }
    if (map_get_named(&collection->sources, *used))
        return true;
    map_put_named(&collection->sources, *used, (void *)source, collection->arena);
    ++*tally;
    struct stat status = {.st_mode = 0755};
    SCOPED(file_span_close)
    const struct file_span from = packages_open_file(collection->process->finder->packages, source);
    if (from.fd < 0)
        return error_from_errno(collection->err, ERROR_UNREADABLE, source);
    stat(source, &status);
    return make_file(collection, *used, (status.st_mode & 0755) | 0600, from, NULL);
}

/* Not in a hidden folder, which a shell's wildcard or an upload would leave behind. */
static const char *build_id_name(struct bytes build_id, const char *suffix, struct arena *arena)
{
    return build_id.size > 1 ? arena_format(arena, "%s%s", arena_hex(arena, build_id), suffix)
                             : NULL;
}

/* gdb looks only in .build-id/. A file system without links costs nothing else. */
static bool link_for_gdb(struct collection *collection, struct bytes build_id, const char *name)
{
    const char *path =
        finder_build_id_path(collection->folder, build_id, ".debug", collection->arena);
    const char *target = path_join("../..", name, collection->arena);
    if (collection->archive)
        return member_writer_add_link(collection->archive, path, target, collection->err);
    if (!make_folders_above(collection, path))
        return false;
    if (symlink(target, path) == 0)
        string_list_add(&collection->made, path, collection->arena);
    return true;
}

static bool add_binary(struct collection *collection, struct module *module)
{
    const char *path = module->path ? module->path : "";
    const char *names[] = {module->name, build_id_name(module->build_id, "", collection->arena),
                           path + strspn(path, "./")};
    const char *used = NULL;
    if (module_file(module) && !add_file(collection, module_file(module), names, COUNT_OF(names),
                                         &collection->binaries, &used))
        return false;
    json_put_text(&collection->json, MANIFEST_FILE, used);
    if (used && (module->is_executable || module_was_given(module)))
        json_put_text(&collection->json, MANIFEST_GIVEN, module->is_executable ? "exe" : "module");
    return true;
}

static bool add_debug_files(struct collection *collection, struct module *module)
{
    struct string_list sources = debug_files(module, collection->arena);
    struct string_list added = {0};
    for (size_t i = 0; i < sources.count; i++) {
        SCOPED(image_close)
        struct image *image =
            packages_open_image(module->process->finder->packages, sources.items[i]);
        struct bytes build_id = image ? image->notes.build_id : (struct bytes){0};
        const char *name = build_id_name(build_id, ".debug", collection->arena);
        const char *used = NULL;
        /* Two files with one build ID serve equally well. */
        const bool is_there = name && map_get_named(&collection->sources, name);
        if (is_there)
            used = name;
        else if (!add_file(collection, sources.items[i],
                           (const char *[]){name ? name : path_basename(sources.items[i])}, 1,
                           &collection->debug_files, &used))
            return false;
        if (name && !is_there && !link_for_gdb(collection, build_id, name))
            return false;
        if (used)
            string_list_add(&added, used, collection->arena);
    }
    json_put_list(&collection->json, MANIFEST_DEBUG_FILES, added);
    return true;
}

static bool add_modules(struct collection *collection)
{
    struct process *process = collection->process;
    struct json_writer *json = &collection->json;
    json_open_array(json, MANIFEST_MODULES);
    for (size_t i = 0; i < process->module_count; i++) {
        const struct module_record *record = &process->crash->modules[i];
        json_open_object(json, NULL);
        json_put_text(json, "name", record->name);
        json_put_text(json, "path", record->path);
        json_put_address(json, MANIFEST_BASE, record->base);
        json_put_text(json, "build_id", record->build_id);
        json_put_text(json, "status", module_status_name(record->status));
        json_put_text(json, "package", record->package);
        if (!add_binary(collection, &process->modules[i]) ||
            !add_debug_files(collection, &process->modules[i]))
            return false;
        json_close_object(json);
    }
    json_close_array(json);
    return true;
}

static bool add_log(struct collection *collection)
{
    const char *path = arena_format(collection->arena, "%s.log", collection->process->dump->path);
    SCOPED(file_span_close)
    const struct file_span log = packages_open_file(collection->process->finder->packages, path);
    return log.fd < 0 || make_file(collection, LOG_NAME, 0600, log, NULL);
}

static bool add_core(struct collection *collection)
{
    const struct dump *dump = collection->process->dump;
    const struct file_span file = dump_file(dump);
    if (!dump_check_reads(dump, collection->err) ||
        !finder_check(collection->process->finder, collection->err))
        return false;
    return make_file(collection, CORE_NAME, 0600, file, NULL);
}

/* In a folder the core comes last, so one that has it is complete. In an archive it comes first,
 * so that a reader knows at once which binaries it needs. */
static bool fill(struct collection *collection)
{
    static const char *const reserved[] = {CORE_NAME, LOG_NAME, MANIFEST_NAME, ".build-id"};
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        map_put_named(&collection->sources, reserved[i], (void *)"", collection->arena);
    struct json_writer *json = &collection->json;
    *json = (struct json_writer){.out = &collection->manifest, .broken_depth = 3};
    json_open_object(json, NULL);
    json_put_int(json, "schema", 1);
    json_put_string(json, "core", CORE_NAME);
    json_put_address(json, MANIFEST_IDENTITY, collection->process->dump->identity);
    if ((collection->archive && !add_core(collection)) || !add_modules(collection))
        return false;
    json_close_object(json);
    return make_file(collection, MANIFEST_NAME, 0644, (struct file_span){.fd = -1},
                     &collection->manifest) &&
           add_log(collection) &&
           (collection->archive ? member_writer_finish(collection->archive, collection->err)
                                : add_core(collection));
}

static void summarise(const struct collection *collection, const char *place, struct text *out)
{
    const struct crash *crash = collection->process->crash;
    escape_line(out, "Collected the core, %zu binar%s and %zu debug file%s in %s",
                collection->binaries, collection->binaries == 1 ? "y" : "ies",
                collection->debug_files, collection->debug_files == 1 ? "" : "s", place);
    escape_line(out, "On any machine, run: corewise %s",
                collection->archive ? place
                                    : path_join(collection->folder, CORE_NAME, collection->arena));
    for (size_t i = 0; i < crash->warning_count; i++)
        escape_line(out, "Warning: %s", crash->warnings[i].message);
}

bool collect_into(struct process *process, const char *place, struct text *summary,
                  struct error *err)
{
    struct stat status;
    const size_t suffix = member_writer_suffix(place);
    const char *taken = suffix ? place : path_join(place, CORE_NAME, process->arena);
    if (lstat(taken, &status) == 0)
        return error_set(err, ERROR_OUTPUT, "%s exists already; choose another %s", taken,
                         suffix ? "name" : "folder");
    SCOPED(member_writer_close)
    struct member_writer *archive = suffix ? member_writer_open(place, err) : NULL;
    if (suffix && !archive)
        return false;
    const char *name = path_basename(place);
    const char *folder = !suffix ? place
                         : *name == '.'
                             ? "crash"
                             : arena_substring(process->arena, name, strlen(name) - suffix);
    for (size_t i = 0; i < process->module_count; i++) { /* so each gap gets its warning */
        process_module_at(process, process->modules[i].start);
        debug_files(&process->modules[i], process->arena);
    }
    process_describe(process);
    struct collection collection = {.process = process,
                                    .arena = process->arena,
                                    .folder = folder,
                                    .archive = archive,
                                    .err = err};
    bool done = fill(&collection);
    text_free(&collection.manifest);
    if (done)
        summarise(&collection, place, summary);
    for (size_t i = collection.made.count; !done && i-- > 0;)
        remove(collection.made.items[i]);
    return done;
}
