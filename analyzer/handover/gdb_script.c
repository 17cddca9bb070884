#include "handover/gdb_script.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/escape.h"
#include "base/heap.h"
#include "facts/onset.h"
#include "locate/image_cache.h"
#include "process/debug_file.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+,@=:%"

struct script {
    struct process *process;
    struct arena *arena;
    struct text *out;
    const char *sysroot;    /* "" for none */
    struct module *started; /* the one for gdb's `file`; NULL if its binary is missing */
    bool own_search;        /* whether gdb may look for libraries itself */
};

/* What gdb would find by following a path in the core. */
enum sighting { SEES_NOTHING, SEES_THE_BINARY, SEES_ANOTHER_FILE };

/* gdb reads a line at a time, trims it, and joins the next after a backslash. And the script
 * may be printed on a terminal. */
static bool is_expressible(const char *path)
{
    return !utf8_has_control(path) && !string_ends_with(path, "\\") && !string_ends_with(path, " ");
}

/* So that the script works from any folder. NULL if gdb cannot be told of it. */
static const char *absolute(const struct script *script, const char *path)
{
    SCOPED(free) char *real = path ? realpath(path, NULL) : NULL;
    return real && is_expressible(real) ? arena_string(script->arena, real) : NULL;
}

static void add_quoted(struct text *out, const char *path)
{
    const char *quote = path[strspn(path, PLAIN_CHARACTERS)] ? "\"" : "";
    text_add(out, quote);
    for (const char *at = path; *at; at++) {
        if (*at == '"' || *at == '\\')
            text_add_char(out, '\\');
        text_add_char(out, *at);
    }
    text_add(out, quote);
}

/* The stop keeps a final backslash from swallowing the next line. */
static void add_comment(struct text *out, const char *comment)
{
    escape_line(out, "# %s.", comment);
}

static enum sighting sighting_at(const struct script *script, struct module *module,
                                 const char *recorded)
{
    if (!recorded || recorded[0] != '/')
        return SEES_NOTHING;
    const char *path = arena_format(script->arena, "%s%s", script->sysroot, recorded);
    struct stat status;
    if (stat(path, &status) != 0)
        return SEES_NOTHING;
    struct image_cache *cache = script->process->finder->cache;
    const char *file = module_file(module);
    bool same = file && image_cache_file(cache, path) == image_cache_file(cache, file);
    return same ? SEES_THE_BINARY : SEES_ANOTHER_FILE;
}

/* gdb takes whatever is at a recorded path, without checking it. */
static bool can_search_safely(const struct script *script)
{
    const struct process *process = script->process;
    for (size_t i = 0; i < process->module_count; i++) {
        struct module *module = &process->modules[i];
        if (sighting_at(script, module, module->path) == SEES_ANOTHER_FILE ||
            sighting_at(script, module, module_loader_path(module)) == SEES_ANOTHER_FILE)
            return false;
    }
    return script->started && script->started->is_executable;
}

/* gdb would take such a library from whichever folder it happens to run in. */
static bool has_relative_library(const struct process *process)
{
    for (size_t i = 0; i < process->module_count; i++) {
        const char *path = module_loader_path(&process->modules[i]);
        if (path && path[0] != '/' && !process->modules[i].is_vdso)
            return true;
    }
    return false;
}

static bool gdb_loads(const struct script *script, struct module *module)
{
    return module == script->started ||
           (script->own_search &&
            sighting_at(script, module, module_loader_path(module)) == SEES_THE_BINARY);
}

/* gdb places its `file` by the headers in memory and the auxiliary vector, which after
 * `ld.so ./app` is the loader's. */
static struct module *started_module(const struct script *script)
{
    struct process *process = script->process;
    uint64_t entry = process->dump->start.entry;
    struct module *module = entry ? process_module_at(process, entry) : process->executable;
    uint8_t header = 0;
    if (module && module->bias && (!entry || !dump_read(process->dump, module->start, &header, 1)))
        return NULL;
    return module && absolute(script, module_file(module)) ? module : NULL;
}

/* DIR, for a file in DIR/.build-id/. */
static const char *build_id_root(const struct script *script, const struct image *image)
{
    const char *path = image ? image->path : "";
    const char *end = strstr(path, "/.build-id/");
    const char *root =
        end ? absolute(script, arena_substring(script->arena, path, (size_t)(end - path))) : NULL;
    return root && !strchr(root, ':') ? root : NULL;
}

static void add_debug_folders(const struct script *script)
{
    struct string_list folders = {0};
    string_list_add(&folders, SYSTEM_DEBUG_FOLDER, script->arena);
    for (size_t i = 0; i < script->process->module_count; i++) {
        struct module *module = &script->process->modules[i];
        const char *roots[] = {build_id_root(script, debug_separate_image(module)),
                               build_id_root(script, debug_shared_image(module))};
        for (size_t r = 0; r < COUNT_OF(roots); r++)
            if (roots[r] && !string_list_has(folders, roots[r]))
                string_list_add(&folders, roots[r], script->arena);
    }
    if (folders.count > 1)
        text_format(script->out, "set debug-file-directory %s\n",
                    string_list_join(folders, ":", script->arena));
}

/* Older versions of gdb take no quotes after `core-file`, and newer ones need them. */
static void add_core(const struct script *script, const char *path)
{
    if (path[strspn(path, PLAIN_CHARACTERS)]) {
        text_format(script->out, "cd %s/\n", path_folder(path, script->arena));
        path = path_join(".", path_basename(path), script->arena);
    }
    text_format(script->out, "core-file %s\n", path);
}

static void add_symbol_file(const struct script *script, const struct module *module,
                            const char *file)
{
    const char *path = absolute(script, file);
    if (!path) {
        add_comment(script->out, arena_format(script->arena, "gdb cannot be given %s", file));
        return;
    }
    text_add(script->out, "add-symbol-file ");
    add_quoted(script->out, path);
    text_format(script->out, " -o 0x%" PRIx64 "\n", module->bias);
}

static void add_module(const struct script *script, struct module *module)
{
    const char *file = module_file(module);
    if (file && !gdb_loads(script, module))
        add_symbol_file(script, module, file);
    struct image *debug = debug_separate_image(module);
    if (debug && (!file || !build_id_root(script, debug)))
        add_symbol_file(script, module, debug->path);
}

/* No DWARF is needed to choose the thread, and gdb is about to read it itself. */
static bool by_symbols_alone(const void *data, const char *module)
{
    (void)data, (void)module;
    return true;
}

/* gdb opens on the file's first thread. Unwinding adds warnings, so this comes after those. */
static void add_thread(const struct script *script, bool has_core)
{
    if (script->process->dump->thread_count < 2)
        return;
    SCOPED(arena_close) struct arena *scratch = arena_open();
    const struct symbol_options symbols = {.is_runtime = by_symbols_alone};
    size_t number =
        onset_find(script->process, UNWINDER_NATIVE, &symbols, scratch).threads[0]->number;
    if (number != 1)
        text_format(script->out, has_core ? "thread %zu\n" : "echo thread %zu\\n\n", number);
}

bool gdb_script_write(struct process *process, const char *core_path, struct text *out,
                      struct error *err)
{
    if (core_path && !is_expressible(core_path))
        return error_set(err, ERROR_USAGE, "%s: a gdb script cannot name this path", core_path);
    struct script script = {.process = process, .arena = process->arena, .out = out};
    const char *sysroot = absolute(&script, process->finder->options->sysroot);
    script.sysroot = sysroot ? sysroot : "";
    script.started = started_module(&script);
    script.own_search = can_search_safely(&script);

    add_comment(out, "Written by corewise. Run it with: gdb -x FILE");
    process_describe(process);
    for (size_t i = 0; i < process->crash->warning_count; i++)
        add_comment(out, process->crash->warnings[i].message);
    if (!script.own_search)
        text_add(out, "set sysroot /dev/null\n");
    else if (sysroot)
        text_format(out, "set sysroot %s\n", sysroot);
    add_debug_folders(&script);
    bool selective = has_relative_library(process);
    if (selective)
        text_add(out, "set auto-solib-add off\n");
    if (script.started) {
        text_add(out, "file ");
        add_quoted(out, absolute(&script, module_file(script.started)));
        text_add_char(out, '\n');
    }
    for (size_t i = 0; i < process->module_count; i++)
        if (!process->modules[i].is_vdso)
            add_module(&script, &process->modules[i]);
    if (core_path)
        add_core(&script, core_path);
    else
        text_add(out, "echo gdb reads only a plain core. Unpack this one, and then run:\\n\necho "
                      "core-file FILE\\n\n");
    if (selective && script.own_search)
        text_add(out, core_path ? "sharedlibrary ^/\n" : "echo sharedlibrary ^/\\n\n");
    add_thread(&script, core_path != NULL);
    return true;
}

bool gdb_script_needs_unpacking(struct process *process)
{
    for (size_t i = 0; i < process->module_count; i++) {
        const char *file = module_file(&process->modules[i]);
        if (file && packages_member(process->finder->packages, file))
            return true;
    }
    return false;
}
