#include "capture/core_settings.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "model/value.h"

enum { LINE_SIZE = 4096 };

static const char *variable_or(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return is_present(value) ? value : otherwise;
}

const char *core_settings_line(const char *name, struct arena *arena)
{
    const char *path = path_join(variable_or("COREWISE_PROC", "/proc"), name, arena);
    SCOPED(file_close) const int fd = file_open_regular(path, NULL);
    char *line = ARENA_ARRAY(arena, char, LINE_SIZE);
    if (fd < 0 || read(fd, line, LINE_SIZE - 1) < 0)
        return NULL;
    line[strcspn(line, "\n")] = '\0';
    return line;
}

const char *program_on_path(const char *name, struct arena *arena)
{
    for (const char *at = variable_or("PATH", "/usr/bin:/bin"); *at;) {
        size_t length = strcspn(at, ":");
        const char *path =
            path_join(length ? arena_substring(arena, at, length) : ".", name, arena);
        if (access(path, X_OK) == 0)
            return path;
        at += length + (at[length] == ':');
    }
    return NULL;
}

/* The kernel drops a specifier that it does not know, and a % at the end. */
static void add_glob(struct text *glob, const char *name)
{
    for (const char *at = name; *at; at++) {
        if (*at != '%')
            text_format(glob, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
        else if (!*++at)
            return;
        else if (*at == '%')
            text_add_char(glob, '%');
        else if (strchr("cCdgiIpPstu", *at))
            text_add(glob, "[0-9]*");
        else if (strchr("eEfh", *at))
            text_add_char(glob, '*');
    }
}

static bool has_specifier(const char *pattern, const char *letters)
{
    for (const char *at = pattern; (at = strchr(at, '%')) && at[1]; at += 2)
        if (strchr(letters, at[1]))
            return true;
    return false;
}

static void read_file_pattern(struct core_settings *settings, struct arena *arena)
{
    const char *pattern = settings->pattern;
    const char *uses_pid = core_settings_line("sys/kernel/core_uses_pid", arena);
    bool adds_pid = uses_pid && !string_equal(uses_pid, "0") && !has_specifier(pattern, "p");
    const char *slash = strrchr(pattern, '/');
    SCOPED(text_free) struct text glob = {0};
    add_glob(&glob, slash ? slash + 1 : pattern);
    text_add(&glob, adds_pid ? ".[0-9]*" : "");

    settings->route = glob.length ? ROUTE_FILE : ROUTE_NOWHERE;
    settings->name_glob = text_copy(&glob, arena);
    settings->is_relative = *pattern != '/';
    settings->names_differ = adds_pid || has_specifier(pattern, "pPiI");
    const char *fixed = arena_substring(arena, pattern, strcspn(pattern, "%"));
    settings->folder = path_folder(fixed, arena);
    settings->folder_varies = strchr(pattern + strlen(fixed), '/') != NULL;
}

/* "|" begins a program. "@" begins a socket, and "@@" one whose server answers the kernel. */
static void read_handler(struct core_settings *settings, struct arena *arena)
{
    const char *command = settings->pattern + strspn(settings->pattern, "|@ ");
    settings->handler = arena_substring(arena, command, strcspn(command, " "));
    const char *name = path_basename(settings->handler);
    if (strstr(settings->handler, "systemd") && strstr(settings->handler, "coredump"))
        settings->route = ROUTE_SYSTEMD;
    else if (string_equal(name, "apport"))
        settings->route = ROUTE_APPORT;
    else if (!*name || string_equal(name, "false") || string_equal(name, "true"))
        settings->route = ROUTE_NOWHERE;
    else
        settings->route = ROUTE_OTHER_HANDLER;
}

static bool is_in_container(struct arena *arena)
{
    const char *group = core_settings_line("1/cgroup", arena);
    return getenv("container") || getenv("KUBERNETES_SERVICE_HOST") ||
           access("/.dockerenv", F_OK) == 0 || access("/run/.containerenv", F_OK) == 0 ||
           (group &&
            (strstr(group, "docker") || strstr(group, "kubepods") || strstr(group, "lxc")));
}

struct core_settings core_settings_read(struct arena *arena)
{
    struct core_settings settings = {
        .pattern = core_settings_line("sys/kernel/core_pattern", arena),
        .apport_reports = variable_or("APPORT_REPORT_DIR", "/var/crash"),
        .apport_cores = variable_or("APPORT_COREDUMP_DIR", "/var/lib/apport/coredump"),
        .in_container = is_in_container(arena),
    };
    if (!settings.pattern)
        return settings;
    if (*settings.pattern == '|' || *settings.pattern == '@')
        read_handler(&settings, arena);
    else if (string_equal(settings.pattern, "/dev/null"))
        settings.route = ROUTE_NOWHERE;
    else
        read_file_pattern(&settings, arena);
    return settings;
}
