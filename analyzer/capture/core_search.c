#include "capture/core_search.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "model/signal.h"

void core_search_lose(struct core_search *search, const char *subject, const char *format, ...)
{
    struct core_findings *findings = &search->findings;
    va_list arguments;
    va_start(arguments, format);
    const char *reason = arena_vformat(search->arena, format, arguments);
    va_end(arguments);
    *ARENA_PUSH(search->arena, findings->losses, findings->loss_count) =
        (struct input_error){arena_string(search->arena, subject), ERROR_MISSING,
                             arena_format(search->arena, "%s: %s", subject, reason)};
}

/* Older versions of apport, and qemu-user, write into the working folder whatever the pattern. */
static struct string_list core_names(const struct core_settings *settings, struct arena *arena)
{
    struct string_list globs = {0};
    string_list_add(&globs, "qemu_*.core", arena);
    if (settings->route == ROUTE_FILE) {
        string_list_add(&globs, settings->name_glob, arena);
    } else if (settings->route == ROUTE_APPORT) {
        string_list_add(&globs, "core", arena);
        string_list_add(&globs, "core.*", arena);
        string_list_add(&globs, "*.crash", arena);
    }
    return globs;
}

static void watch_working_folder(struct core_search *search, const char *folder)
{
    const struct core_settings *settings = &search->settings;
    core_watch_add(search->watch, folder, WATCH_FOLDER);
    if (settings->route == ROUTE_FILE && settings->is_relative &&
        (settings->folder_varies || !string_equal(settings->folder, "."))) {
        SCOPED(arena_close) struct arena *arena = arena_open();
        core_watch_add(search->watch, path_join(folder, settings->folder, arena),
                       settings->folder_varies ? WATCH_TREE : WATCH_FOLDER);
    }
}

/* A process can change folder and crash between two looks, so any folder that the command names
 * is watched from the start: `make -C DIR`, `sh -c "cd DIR && ..."`. */
static void watch_named_folders(struct core_search *search, const char *word)
{
    static const char separators[] = " \t\n;&|<>()'\"=,";
    watch_working_folder(search, word);
    for (const char *at = word; *(at += strspn(at, separators));) {
        const char *name = arena_substring(search->arena, at, strcspn(at, separators));
        watch_working_folder(search, name);
        if (strchr(name, '/') && access(name, F_OK) == 0)
            watch_working_folder(search, path_folder(name, search->arena));
        at += strlen(name);
    }
}

static void watch_likely_folders(struct core_search *search, struct string_list command)
{
    const struct core_settings *settings = &search->settings;
    if (settings->route == ROUTE_APPORT) {
        core_watch_add(search->watch, settings->apport_cores, WATCH_FOLDER);
        core_watch_add(search->watch, settings->apport_reports, WATCH_FOLDER);
    }
    watch_working_folder(search, ".");
    if (settings->route == ROUTE_FILE && !settings->is_relative) {
        core_watch_add(search->watch, settings->folder,
                       settings->folder_varies ? WATCH_TREE : WATCH_FOLDER);
    } else if (settings->route == ROUTE_FILE) {
        watch_working_folder(search, temporary_folder());
        for (size_t i = 0; i < command.count; i++)
            watch_named_folders(search, command.items[i]);
        core_watch_add(search->watch, ".", WATCH_TREE);
    }
}

struct core_search core_search_open(struct string_list command, struct arena *arena)
{
    struct core_search search = {.arena = arena, .settings = core_settings_read(arena)};
    clock_gettime(CLOCK_REALTIME_COARSE, &search.start);
    const char *token = arena_format(arena, "%d-%" PRIu64 ".", (int)getpid(), clock_milliseconds());
    const char *outer = getenv(PROCESS_TREE_VARIABLE); /* one run may be inside another */
    search.tree = (struct process_tree){.arena = arena, .token = token};
    search.variable = arena_format(arena, "%s%s", outer ? outer : "", token);
    search.watch = core_watch_open(core_names(&search.settings, arena));
    watch_likely_folders(&search, command);
    core_search_look(&search);
    return search;
}

void core_search_close(struct core_search *search)
{
    core_watch_close(search->watch);
}

static void note_death(struct core_search *search, struct death death)
{
    struct death *known = map_get(&search->deaths_by_pid, (uint64_t)death.pid);
    if (!known) {
        known = ARENA_NEW(search->arena, struct death);
        map_put(&search->deaths_by_pid, (uint64_t)death.pid, known, search->arena);
        *ARENA_PUSH(search->arena, search->deaths, search->death_count) = known;
    }
    *known = death;
}

void core_search_note_end(struct core_search *search, int64_t pid, int wait_status)
{
    process_tree_add(&search->tree, pid);
    if (WIFSIGNALED(wait_status) && signal_dumps_core(WTERMSIG(wait_status)))
        note_death(search, (struct death){pid, WTERMSIG(wait_status), WCOREDUMP(wait_status)});
}

static void check_working_folder(struct core_search *search, const char *folder)
{
    const struct core_settings *settings = &search->settings;
    struct stat status;
    if (settings->route != ROUTE_FILE || !settings->is_relative || stat(folder, &status) != 0)
        return;
    const char *place = path_join(folder, settings->folder, search->arena);
    const char *core = path_join(place, settings->name_glob, search->arena);
    const char *cause = lstat(core, &status) == 0 && S_ISDIR(status.st_mode)
                            ? "a folder there has the core's name"
                        : access(place, W_OK | X_OK) != 0 && stat(folder, &status) == 0
                            ? "no core can be written there"
                            : NULL;
    if (cause)
        core_search_lose(
            search, folder,
            "a process worked here, and its crash would not be seen: %s; use an absolute "
            "core_pattern",
            cause);
}

/* A child's folder needs no check, since its end is seen; and daemons move to "/". */
static void follow(void *data, const struct descendant *descendant)
{
    struct core_search *search = data;
    if (descendant->dumping)
        note_death(search, (struct death){.pid = descendant->pid, .dumped = true});
    if (descendant->folder) {
        watch_working_folder(search, descendant->folder);
        bool *checked =
            map_entry_named(&search->visited, descendant->folder, sizeof *checked, search->arena);
        if (!*checked && !descendant->is_child)
            check_working_folder(search, descendant->folder);
        *checked |= !descendant->is_child;
    }
}

struct census core_search_look(struct core_search *search)
{
    search->looked_at = clock_milliseconds();
    return process_tree_look(&search->tree, follow, search);
}
