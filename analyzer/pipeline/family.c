#include "pipeline/family.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/heap.h"
#include "base/limits.h"
#include "base/strings.h"

#define ENVIRONMENT_REACH KIB(512)

enum { ANCESTORS_FOLLOWED = 64, STATUS_SIZE = 4096 };

struct relative {
    uint64_t inode; /* of its folder in /proc, which tells a pid's next owner from its last */
    bool descends;
    bool is_handler;
};

static bool read_status(int64_t pid, char status[STATUS_SIZE])
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%" PRId64 "/status", pid);
    SCOPED(file_close) const int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, status, STATUS_SIZE - 1);
    status[length > 0 ? length : 0] = '\0';
    return length > 0;
}

static struct relative *relative_of(struct family *family, int64_t pid)
{
    struct relative *relative = map_get(&family->seen, (uint64_t)pid);
    if (!relative) {
        relative = ARENA_NEW(family->arena, struct relative);
        map_put(&family->seen, (uint64_t)pid, relative, family->arena);
    }
    return relative;
}

void family_add(struct family *family, int64_t pid)
{
    relative_of(family, pid)->descends = true;
}

/* NULL if the process has gone. */
static struct relative *meet(struct family *family, int64_t pid, size_t depth)
{
    char status[STATUS_SIZE];
    const char *field = read_status(pid, status) ? strstr(status, "\nPPid:") : NULL;
    if (!field)
        return NULL;
    int64_t parent_pid = strtoll(field + strlen("\nPPid:"), NULL, 10);
    const struct relative *parent = map_get(&family->seen, (uint64_t)parent_pid);
    if (!parent && parent_pid > 0 && depth < ANCESTORS_FOLLOWED)
        parent = meet(family, parent_pid, depth + 1);
    struct relative *relative = relative_of(family, pid);
    relative->descends = pid == getpid() || (parent && parent->descends);
    relative->is_handler = string_starts_with(status, "Name:\tsystemd-coredum") ||
                           string_starts_with(status, "Name:\tapport");
    return relative;
}

static void look_at_descendant(int64_t pid, struct census *census,
                               void (*each)(void *data, const char *folder), void *data)
{
    char link[64];
    char folder[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%" PRId64 "/cwd", pid);
    ssize_t length = readlink(link, folder, sizeof folder - 1);
    if (length > 0) {
        folder[length] = '\0';
        each(data, folder);
    }
    char status[STATUS_SIZE];
    census->dumping |= read_status(pid, status) && strstr(status, "\nCoreDumping:\t1");
}

struct census family_look(struct family *family, void (*each)(void *data, const char *folder),
                          void *data)
{
    struct census census = {0};
    family_add(family, getpid());
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        int64_t pid = strtoll(entry->d_name, NULL, 10);
        struct relative *relative = pid > 0 ? map_get(&family->seen, (uint64_t)pid) : NULL;
        if (pid > 0 && (!relative || relative->inode != entry->d_ino))
            relative = meet(family, pid, 0);
        if (!relative || pid == getpid())
            continue;
        relative->inode = entry->d_ino;
        census.handler_busy |= relative->is_handler;
        if (relative->descends)
            look_at_descendant(pid, &census, each, data);
    }
    if (processes)
        closedir(processes);
    return census;
}

/* The environment's strings lie just below the executable's name, at the top of the stack. */
static bool find_token(const struct core *core, const char *token, bool *is_ours)
{
    static const char setting[] = FAMILY_VARIABLE "=";
    uint64_t end = 0;
    const struct mapping *stack =
        core_auxv(core, AT_EXECFN, &end) ? core_mapping_at(core, end) : NULL;
    if (!stack)
        return false;
    size_t size = (size_t)smaller_of(end - stack->start, ENVIRONMENT_REACH);
    SCOPED(free) char *strings = heap_zeroed(size + 1, 1);
    core_read(core, end - size, strings, size);
    bool found = false;
    for (const char *at = strings;
         (at = memmem(at, size - (size_t)(at - strings), setting, strlen(setting))); at++) {
        found = true;
        *is_ours |= strstr(at, token) != NULL;
    }
    return found;
}

bool family_owns(const struct family *family, const struct core *core, bool nearby)
{
    bool is_ours = false;
    if (find_token(core, family->token, &is_ours))
        return is_ours;
    const struct relative *relative = map_get(&family->seen, (uint64_t)core->pid);
    if (!relative)
        relative = map_get(&family->seen, (uint64_t)core->parent_pid);
    if (relative)
        return relative->descends;
    /* With a cleared environment, and gone between two looks. A lower pid is an earlier process's.
     */
    return nearby && core->process_group == getpgrp() && core->pid > getpid();
}
