#include "locate/sysroot.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/text.h"

static void drop_last_part(struct text *path, size_t root_length)
{
    const char *slash = strrchr(text_string(path) + root_length, '/');
    if (slash)
        text_truncate(path, (size_t)(slash - path->data));
}

const char *sysroot_resolve(const char *root, const char *path, struct arena *arena,
                            bool *too_many_links)
{
    SCOPED(text_free) struct text here = {0};
    text_add(&here, root);
    while (here.length && here.data[here.length - 1] == '/')
        text_truncate(&here, here.length - 1);
    size_t root_length = here.length;
    size_t links = 0;
    for (const char *rest = path + strspn(path, "/"); *rest; rest += strspn(rest, "/")) {
        const char *part = rest;
        size_t length = strcspn(part, "/");
        rest += length;
        if (length <= 2 && strspn(part, ".") == length) {
            if (length == 2)
                drop_last_part(&here, root_length);
            continue;
        }
        text_add_char(&here, '/');
        text_add_bytes(&here, part, length);
        char target[PATH_MAX];
        ssize_t size = readlink(here.data, target, sizeof target);
        if (size < 0 && errno == EINVAL)
            continue; /* It exists, and is no link. */
        *too_many_links = size > 0 && ++links > LIMIT_SYMBOLIC_LINKS;
        if (size <= 0 || *too_many_links)
            return NULL;
        if (target[0] == '/')
            text_truncate(&here, root_length);
        else
            drop_last_part(&here, root_length);
        rest = arena_format(arena, "%.*s/%s", (int)size, target, rest);
    }
    return text_copy(&here, arena);
}
