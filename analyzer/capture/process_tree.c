#include "capture/process_tree.h"

#include <dirent.h>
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

static struct relative *relative_of(struct process_tree *tree, int64_t pid)
{
    return map_entry(&tree->seen, (uint64_t)pid, sizeof(struct relative), tree->arena);
}

void process_tree_add(struct process_tree *tree, int64_t pid)
{
    relative_of(tree, pid)->descends = true;
}

enum truth process_tree_has(const struct process_tree *tree, int64_t pid)
{
    const struct relative *relative = map_get(&tree->seen, (uint64_t)pid);
    return !relative ? TRUTH_UNKNOWN : truth_of(relative->descends);
}

static int64_t parent_in(const char *status)
{
    const char *field = strstr(status, "\nPPid:");
    return field ? strtoll(field + strlen("\nPPid:"), NULL, 10) : 0;
}

/* NULL if the process has gone. */
static struct relative *meet(struct process_tree *tree, int64_t pid, size_t depth)
{
    char status[STATUS_SIZE];
    if (!read_status(pid, status))
        return NULL;
    int64_t parent_pid = parent_in(status);
    const struct relative *parent = map_get(&tree->seen, (uint64_t)parent_pid);
    if (!parent && parent_pid > 0 && depth < ANCESTORS_FOLLOWED)
        parent = meet(tree, parent_pid, depth + 1);
    struct relative *relative = relative_of(tree, pid);
    relative->descends = pid == getpid() || (parent && parent->descends);
    relative->is_handler = string_starts_with(status, "Name:\tsystemd-coredum") ||
                           string_starts_with(status, "Name:\tapport");
    return relative;
}

/* The last of the pids that it has in its nested namespaces. */
static int64_t own_pid_in(const char *status, int64_t pid)
{
    const char *field = strstr(status, "\nNSpid:");
    const char *last = field ? memrchr(field, '\t', 1 + strcspn(field + 1, "\n")) : NULL;
    return last ? strtoll(last, NULL, 10) : pid;
}

static struct descendant look_at(int64_t pid, char folder[PATH_MAX])
{
    char link[64];
    snprintf(link, sizeof link, "/proc/%" PRId64 "/cwd", pid);
    ssize_t length = readlink(link, folder, PATH_MAX - 1);
    folder[length > 0 ? length : 0] = '\0';
    char status[STATUS_SIZE];
    read_status(pid, status);
    return (struct descendant){
        .pid = own_pid_in(status, pid),
        .folder = length > 0 ? folder : NULL,
        .dumping = strstr(status, "\nCoreDumping:\t1") != NULL,
        .is_child = parent_in(status) == getpid(),
    };
}

struct census process_tree_look(struct process_tree *tree,
                                void (*each)(void *data, const struct descendant *descendant),
                                void *data)
{
    struct census census = {0};
    process_tree_add(tree, getpid());
    SCOPED(closedir) DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        int64_t pid = strtoll(entry->d_name, NULL, 10);
        struct relative *relative = pid > 0 ? map_get(&tree->seen, (uint64_t)pid) : NULL;
        if (pid > 0 && (!relative || relative->inode != entry->d_ino))
            relative = meet(tree, pid, 0);
        if (!relative || pid == getpid())
            continue;
        relative->inode = entry->d_ino;
        census.handler_busy |= relative->is_handler;
        if (relative->descends) {
            char folder[PATH_MAX];
            struct descendant descendant = look_at(pid, folder);
            census.dumping |= descendant.dumping;
            each(data, &descendant);
        }
    }
    return census;
}

/* The environment's strings lie just below the executable's name, at the top of the stack. */
static bool find_token(const struct dump *dump, const char *token, bool *is_ours)
{
    static const char setting[] = PROCESS_TREE_VARIABLE "=";
    uint64_t end = dump->start.path;
    const struct mapping *stack = end ? dump_mapping_at(dump, end) : NULL;
    if (!stack)
        return false;
    size_t size = (size_t)smaller_of(end - stack->start, ENVIRONMENT_REACH);
    SCOPED(free) char *strings = heap_zeroed(size + 1, 1);
    dump_read(dump, end - size, strings, size);
    bool found = false;
    for (const char *at = strings;
         (at = memmem(at, size - (size_t)(at - strings), setting, strlen(setting))); at++) {
        found = true;
        *is_ours |= strstr(at, token) != NULL;
    }
    return found;
}

enum truth process_tree_owns(const struct process_tree *tree, const struct dump *dump)
{
    bool is_ours = false;
    if (find_token(dump, tree->token, &is_ours))
        return truth_of(is_ours);
    enum truth known = process_tree_has(tree, dump->pid);
    if (known == TRUTH_UNKNOWN)
        known = process_tree_has(tree, dump->parent_pid);
    /* With a cleared environment, and gone between two looks. A lower pid is an earlier one. */
    return known == TRUTH_UNKNOWN && dump->pid < getpid() ? TRUTH_FALSE : known;
}
