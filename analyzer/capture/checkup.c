#include "capture/checkup.h"

#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/heap.h"
#include "base/limits.h"
#include "base/strings.h"
#include "base/text.h"
#include "capture/coredumpctl.h"
#include "model/value.h"

/* Bits of coredump_filter. */
enum { DUMPS_PRIVATE_MEMORY = 1 << 0, DUMPS_ELF_HEADERS = 1 << 4, USUAL_FILTER = 0x33 };

#define LITTLE_SPACE GIB(1)
#define NO_SPACE MIB(1)

static const char plain_pattern_fix[] = "sudo sysctl -w kernel.core_pattern=core.%e.%p";

struct examiner {
    struct checkup *checkup;
    const struct core_settings *settings;
    struct arena *arena;
    const char *name; /* of the check at hand */
};

/* The latest finding keeps cores from `run`, even if they are written somewhere. */
static void mark_blind(const struct examiner *examiner)
{
    struct checkup *checkup = examiner->checkup;
    const struct check *check = &checkup->checks[checkup->check_count - 1];
    if (!checkup->blindness)
        checkup->blindness = arena_format(examiner->arena, "%s: %s", check->name, check->finding);
}

PRINTF_LIKE(4, 5)
static void find(const struct examiner *examiner, enum health health, const char *fix,
                 const char *format, ...)
{
    struct checkup *checkup = examiner->checkup;
    va_list arguments;
    va_start(arguments, format);
    *ARENA_PUSH(examiner->arena, checkup->checks, checkup->check_count) = (struct check){
        examiner->name, health, arena_vformat(examiner->arena, format, arguments), fix};
    va_end(arguments);
    if (health > checkup->health)
        checkup->health = health;
    if (health == HEALTH_PROBLEM)
        mark_blind(examiner);
}

static const char *shell_word(const char *word, struct arena *arena)
{
    if (!strpbrk(word, " \t\n'\"\\$`&|;<>()*?[]{}#~!"))
        return word;
    SCOPED(text_free) struct text quoted = {0};
    for (; *word; word++)
        text_format(&quoted, *word == '\'' ? "'\\'%c" : "%c", *word);
    return arena_format(arena, "'%s'", text_string(&quoted));
}

static const char *pattern_fix(const struct examiner *examiner)
{
    return arena_format(examiner->arena, "%s%s", plain_pattern_fix,
                        examiner->settings->in_container ? "   # on the container's host" : "");
}

static void check_core_limit(const struct examiner *examiner)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_CORE, &limit);
    const char *fix = "ulimit -c unlimited";
    if (limit.rlim_max != RLIM_INFINITY && examiner->settings->in_container)
        fix =
            "docker run --ulimit core=-1 ...   # start the container so; its hard limit is too low";
    else if (limit.rlim_max != RLIM_INFINITY)
        fix = "sudo prlimit --pid $$ --core=unlimited   # the hard limit is too low for `ulimit -c "
              "unlimited`";

    enum core_route route = examiner->settings->route;
    const char *size = size_in_words(limit.rlim_cur, examiner->arena);
    if (limit.rlim_cur == RLIM_INFINITY)
        find(examiner, HEALTH_OK, NULL, "unlimited");
    else if (route == ROUTE_OTHER_HANDLER || route == ROUTE_APPORT ||
             (route == ROUTE_SYSTEMD && !strstr(examiner->settings->pattern, "%c")))
        find(examiner, route == ROUTE_SYSTEMD ? HEALTH_OK : HEALTH_WARNING,
             route == ROUTE_SYSTEMD ? NULL : fix,
             "%s; the kernel pipes cores all the same, and the handler decides what to keep", size);
    else if (limit.rlim_cur < (rlim_t)sysconf(_SC_PAGESIZE))
        find(examiner, HEALTH_PROBLEM, fix, "%s, so no core is written",
             limit.rlim_cur ? size : "0");
    else
        find(examiner, HEALTH_WARNING, fix, "%s, so a larger core is cut short", size);
    if (route == ROUTE_APPORT && limit.rlim_cur < (rlim_t)sysconf(_SC_PAGESIZE))
        mark_blind(examiner);
}

static void check_file_limit(const struct examiner *examiner)
{
    struct rlimit limit = {0};
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        find(examiner, limit.rlim_cur ? HEALTH_WARNING : HEALTH_PROBLEM, "ulimit -f unlimited",
             "%s, and it cuts cores short too", size_in_words(limit.rlim_cur, examiner->arena));
}

static void check_space(struct examiner *examiner, const char *folder)
{
    struct statvfs disk;
    if (statvfs(folder, &disk) != 0 || disk.f_blocks == 0)
        return;
    uint64_t space = (uint64_t)disk.f_bavail * disk.f_frsize;
    const char *size = size_in_words(space, examiner->arena);
    const char *fix = arena_format(examiner->arena, "df -h %s   # then free some",
                                   shell_word(folder, examiner->arena));
    examiner->name = "space";
    if (disk.f_files && disk.f_favail == 0)
        find(examiner, HEALTH_PROBLEM, fix, "the file system has no inodes left");
    else if (space < LITTLE_SPACE)
        find(examiner, space < NO_SPACE ? HEALTH_PROBLEM : HEALTH_WARNING, fix,
             "only %s free, and a core can be as large as its process", size);
    else
        find(examiner, HEALTH_OK, NULL, "%s free", size);
}

/* The kernel replaces an old core, but only a plain file. */
static void check_name(struct examiner *examiner, const char *folder)
{
    const struct core_settings *settings = examiner->settings;
    const char *path = path_join(folder, settings->name_glob, examiner->arena);
    struct stat status;
    examiner->name = "name";
    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
        find(examiner, HEALTH_PROBLEM, pattern_fix(examiner),
             "%s is a folder, so no core can take that name", path);
    else if (!settings->names_differ)
        find(examiner, HEALTH_WARNING, pattern_fix(examiner),
             "it holds no pid, so each core replaces the last (`corewise run` keeps those that it "
             "can, and reports the rest)");
}

static void check_folder(struct examiner *examiner)
{
    const struct core_settings *settings = examiner->settings;
    struct arena *arena = examiner->arena;
    SCOPED(free) char *here = settings->is_relative ? getcwd(NULL, 0) : NULL;
    const char *folder = settings->folder;
    if (here)
        folder = string_equal(folder, ".") ? here : path_join(here, folder, arena);
    const char *word = shell_word(folder, arena);
    struct stat status;
    examiner->name = "folder";
    if (stat(folder, &status) != 0 || !S_ISDIR(status.st_mode)) {
        find(examiner, HEALTH_PROBLEM,
             arena_format(arena, here ? "mkdir -p %s" : "sudo install -d -m 1777 %s", word),
             "%s does not exist%s, and the kernel does not create it", folder,
             settings->in_container ? " in this container" : "");
        return;
    }
    if (settings->folder_varies)
        find(examiner, HEALTH_WARNING, NULL,
             "the pattern's folders below %s must exist: the kernel does not create them", folder);
    else if (access(folder, W_OK | X_OK) != 0)
        find(examiner, HEALTH_PROBLEM,
             here ? "cd \"$(mktemp -d)\"   # or any folder that you can write"
                  : arena_format(arena, "sudo chmod 1777 %s", word),
             "%s is not writable by this user", folder);
    else
        find(examiner, HEALTH_OK, NULL, "%s is writable", folder);
    check_space(examiner, folder);
    check_name(examiner, folder);
}

/* The last file to set the key wins. */
static const char *systemd_setting(const char *key, struct arena *arena)
{
    glob_t files = {0};
    glob("/etc/systemd/coredump.conf", 0, NULL, &files);
    glob("/etc/systemd/coredump.conf.d/*.conf", GLOB_APPEND, NULL, &files);
    const char *prefix = arena_format(arena, "\n%s=", key);
    const char *value = NULL;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        struct error ignored;
        const char *at = file_read_text(files.gl_pathv[i], NAMED(LIMIT_TEXT_SIZE), arena, &ignored);
        while (at && (at = strstr(at, prefix))) {
            at += strlen(prefix);
            value = arena_substring(arena, at, strcspn(at, " \n"));
        }
    }
    globfree(&files);
    return value;
}

static void check_systemd(struct examiner *examiner)
{
    struct arena *arena = examiner->arena;
    bool has_client = program_on_path("coredumpctl", arena) != NULL;
    bool is_readable = has_client && coredumpctl_has_journal(arena);
    if (!is_readable && examiner->settings->in_container)
        find(examiner, HEALTH_WARNING, pattern_fix(examiner),
             "systemd-coredump runs on the container's host, so use coredumpctl there");
    else if (!has_client)
        find(examiner, HEALTH_WARNING, "sudo apt install systemd-coredump",
             "coredumpctl, which fetches the cores, is not installed");
    else if (!is_readable)
        find(examiner, HEALTH_WARNING, "sudo usermod -aG systemd-journal \"$USER\"",
             "coredumpctl finds no journal that this user may read");
    else if (string_equal(systemd_setting("Storage", arena), "none") ||
             string_equal(systemd_setting("ProcessSizeMax", arena), "0"))
        find(examiner, HEALTH_PROBLEM, "sudoedit /etc/systemd/coredump.conf   # Storage=external",
             "coredump.conf tells systemd to keep no cores");
    else
        find(examiner, HEALTH_OK, NULL, "read one with `coredumpctl dump PID | corewise -`");
    if (!is_readable)
        mark_blind(examiner);
    check_space(examiner, "/var/lib/systemd/coredump");
}

static void check_apport(struct examiner *examiner)
{
    const struct core_settings *settings = examiner->settings;
    if (settings->in_container && access(settings->handler, F_OK) != 0)
        find(examiner, HEALTH_PROBLEM, pattern_fix(examiner),
             "apport runs on the container's host, and drops a container's cores");
    else
        find(examiner, HEALTH_WARNING, pattern_fix(examiner),
             "apport reports only on packaged programs; for others it keeps a core only if the "
             "core limit allows");
    check_space(examiner, settings->apport_reports);
}

static void check_other_handler(const struct examiner *examiner)
{
    const struct core_settings *settings = examiner->settings;
    if (settings->in_container)
        find(examiner, HEALTH_WARNING, pattern_fix(examiner),
             "%s runs on the container's host, so the cores end up there", settings->handler);
    else if (access(settings->handler, F_OK) != 0)
        find(examiner, HEALTH_PROBLEM, pattern_fix(examiner), "%s does not exist",
             settings->handler);
    else
        find(examiner, HEALTH_WARNING, pattern_fix(examiner),
             "only %s knows where the cores end up", settings->handler);
    mark_blind(examiner);
}

static void check_route(struct examiner *examiner)
{
    const struct core_settings *settings = examiner->settings;
    examiner->name = "core_pattern";
    if (settings->route == ROUTE_UNKNOWN)
        find(examiner, HEALTH_WARNING, "sudo mount -t proc proc /proc",
             "/proc/sys/kernel/core_pattern cannot be read");
    else if (settings->route == ROUTE_NOWHERE)
        find(examiner, HEALTH_PROBLEM, pattern_fix(examiner), "\"%s\", which discards every core",
             settings->pattern);
    else
        find(examiner, HEALTH_OK, NULL, "%s%s", settings->pattern,
             settings->in_container ? " (the container's host sets it)" : "");
    if (settings->route == ROUTE_UNKNOWN)
        mark_blind(examiner);

    examiner->name = "handler";
    if (settings->route == ROUTE_FILE)
        check_folder(examiner);
    else if (settings->route == ROUTE_SYSTEMD)
        check_systemd(examiner);
    else if (settings->route == ROUTE_APPORT)
        check_apport(examiner);
    else if (settings->route == ROUTE_OTHER_HANDLER)
        check_other_handler(examiner);
}

static void check_filter(const struct examiner *examiner)
{
    const char *line = core_settings_line("self/coredump_filter", examiner->arena);
    if (!is_present(line))
        return;
    unsigned long filter = strtoul(line, NULL, 16);
    const char *fix = arena_format(examiner->arena, "echo 0x%lx > /proc/$$/coredump_filter",
                                   filter | USUAL_FILTER);
    if (!(filter & DUMPS_PRIVATE_MEMORY))
        find(examiner, HEALTH_WARNING, fix,
             "0x%lx leaves out the stacks and the heap, so a core cannot be unwound", filter);
    else if (!(filter & DUMPS_ELF_HEADERS))
        find(examiner, HEALTH_WARNING, fix,
             "0x%lx leaves out the ELF headers, so a core has no build IDs", filter);
    else
        find(examiner, HEALTH_OK, NULL, "0x%lx keeps the stacks, the heap and the build IDs",
             filter);
}

static const char *destination_of(const struct core_settings *settings, struct arena *arena)
{
    switch (settings->route) {
    case ROUTE_FILE:
        return arena_format(arena, "to the file %s%s%s", settings->pattern,
                            settings->names_differ && !strchr(settings->pattern, '%') ? ".PID" : "",
                            settings->is_relative ? ", in the crashing process's working folder"
                                                  : "");
    case ROUTE_SYSTEMD:
        return "to systemd-coredump, which keeps them in /var/lib/systemd/coredump";
    case ROUTE_APPORT:
        return arena_format(arena, "to apport, which keeps reports in %s and cores in %s",
                            settings->apport_reports, settings->apport_cores);
    case ROUTE_OTHER_HANDLER:
        return arena_format(arena, "to %s", settings->handler);
    default:
        return settings->route == ROUTE_NOWHERE ? "nowhere" : "to a place that is not known";
    }
}

struct checkup checkup_run(struct arena *arena)
{
    struct checkup checkup = {.settings = core_settings_read(arena)};
    checkup.destination = destination_of(&checkup.settings, arena);
    struct examiner examiner = {&checkup, &checkup.settings, arena, "core limit"};
    check_core_limit(&examiner);
    examiner.name = "file size limit";
    if (checkup.settings.route == ROUTE_FILE)
        check_file_limit(&examiner);
    check_route(&examiner);
    examiner.name = "coredump_filter";
    check_filter(&examiner);
    examiner.name = "suid_dumpable";
    if (string_equal(core_settings_line("sys/fs/suid_dumpable", arena), "0"))
        find(&examiner, HEALTH_OK, NULL,
             "0, as usual: a program that is setuid or changes its user leaves no core");
    return checkup;
}
