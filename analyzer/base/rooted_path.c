#include "base/rooted_path.h"

#include "base/limits.h"
#include "base/text.h"

static void drop_last_part(struct text *path, size_t root_length)
{
    const char *slash = strrchr(text_string(path) + root_length, '/');
    if (slash)
        text_truncate(path, (size_t)(slash - path->data));
}

const char *rooted_path_resolve(const char *root, const char *path, struct link_reader *links,
                                struct arena *arena)
{
    SCOPED(text_free) struct text here = {0};
    text_add(&here, root);
    while (here.length && here.data[here.length - 1] == '/')
        text_truncate(&here, here.length - 1);
    const size_t root_length = here.length;
    size_t followed = 0;
    for (const char *rest = path + strspn(path, "/"); *rest; rest += strspn(rest, "/")) {
        const char *part = rest;
        const size_t length = strcspn(part, "/");
        rest += length;
        if (length <= 2 && strspn(part, ".") == length) {
            if (length == 2)
                drop_last_part(&here, root_length);
            continue;
        }
        text_add_char(&here, '/');
        text_add_bytes(&here, part, length);
        const char *target = links->read ? links->read(links->data, here.data) : "";
        if (target && !*target)
            continue;
        links->too_many = target && ++followed > LIMIT_SYMBOLIC_LINKS;
        if (!target || links->too_many)
            return NULL;
        if (target[0] == '/')
            text_truncate(&here, root_length);
        else
            drop_last_part(&here, root_length);
        rest = arena_format(arena, "%s/%s", target, rest);
    }
    return text_copy(&here, arena);
}
