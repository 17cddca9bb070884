/* What the service that caught a core recorded with it: apport's fields, or the extended
 * attributes that systemd-coredump(8) sets. */
#include <sys/xattr.h>

#include "base/limits.h"
#include "base/strings.h"
#include "core/reader.h"

static const char *attribute(struct core *core, const char *name)
{
    char value[LIMIT_MESSAGE_SIZE];
    ssize_t size = fgetxattr(core->reader->store.source->fd, name, value, sizeof value);
    if (size <= 0)
        return NULL;
    core->reader->by_systemd = true;
    return arena_substring(core->reader->arena, value, (size_t)size);
}

/* 0 where it is missing or no such number. */
static int number_attribute(struct core *core, const char *name, int largest)
{
    const char *text = attribute(core, name);
    uint64_t number;
    return text && string_to_number(text, &number) && number <= (uint64_t)largest ? (int)number : 0;
}

void origin_read(struct core *core)
{
    const struct store *store = &core->reader->store;
    if (store->unpacker && store->unpacker->stream.apport)
        core->executable = apport_executable(store->unpacker->stream.apport);
    if (core->executable || !store->source->seekable || flistxattr(store->source->fd, NULL, 0) <= 0)
        return;
    core->executable = attribute(core, "user.coredump.exe");
    core->host = attribute(core, "user.coredump.hostname");
    if (!core->name)
        core->name = attribute(core, "user.coredump.comm");
    if (!core->pid)
        core->pid = number_attribute(core, "user.coredump.pid", INT32_MAX);
    if (!core->signal.number && core->arch)
        core->signal.number = number_attribute(core, "user.coredump.signal", 64);
}
