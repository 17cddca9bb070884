/* What the service that caught a core recorded with it: apport's fields, or the extended
 * attributes that systemd-coredump(8) sets. */
#include <sys/xattr.h>

#include "base/limits.h"
#include "base/strings.h"
#include "dump/elf/reader.h"

static const char *attribute(struct elf_core *core, const char *name)
{
    struct dump *dump = core->dump;
    char value[LIMIT_MESSAGE_SIZE];
    ssize_t size = fgetxattr(dump->reader->store.source->fd, name, value, sizeof value);
    if (size <= 0)
        return NULL;
    core->by_systemd = true;
    return arena_substring(dump->reader->arena, value, (size_t)size);
}

/* 0 where it is missing or no such number. */
static int number_attribute(struct elf_core *core, const char *name, int largest)
{
    const char *text = attribute(core, name);
    uint64_t number;
    return text && string_to_number(text, &number) && number <= (uint64_t)largest ? (int)number : 0;
}

void origin_read(struct elf_core *core)
{
    struct dump *dump = core->dump;
    const struct store *store = &dump->reader->store;
    if (store->unpacker && store->unpacker->stream.apport)
        dump->executable = apport_executable(store->unpacker->stream.apport);
    if (dump->executable || !store->source->seekable || store->source->is_part ||
        flistxattr(store->source->fd, NULL, 0) <= 0)
        return;
    dump->executable = attribute(core, "user.coredump.exe");
    dump->host = attribute(core, "user.coredump.hostname");
    if (!dump->name)
        dump->name = attribute(core, "user.coredump.comm");
    if (!dump->pid)
        dump->pid = number_attribute(core, "user.coredump.pid", INT32_MAX);
    if (!dump->signal.number && dump->arch)
        dump->signal.number = number_attribute(core, "user.coredump.signal", LINUX_LAST_SIGNAL);
}
