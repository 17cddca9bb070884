/* Whiteouts follow "Image Layer Filesystem Changeset" in the OCI image specification. */
#include "archive/layers.h"

#include "base/rooted_path.h"
#include "base/strings.h"

struct lookup {
    struct layers layers;
    struct arena *arena;
};

/* Whether a layer hides what those below it have at `name`: by a whiteout of it or of a folder
 * above it, by an opaque folder, or by putting a file in a folder's place. */
static bool hides(const struct member_list *layer, const char *name, struct arena *arena)
{
    for (const char *part = name;;) {
        int folder = (int)(part - name);
        int length = (int)strcspn(part, "/");
        if (map_get_named(&layer->by_name, arena_format(arena, "%.*s.wh..wh..opq", folder, name)) ||
            map_get_named(&layer->by_name,
                          arena_format(arena, "%.*s.wh.%.*s", folder, name, length, part)))
            return true;
        part += length;
        if (!*part)
            return false;
        const struct archive_member *above =
            map_get_named(&layer->by_name, arena_substring(arena, name, (size_t)(part++ - name)));
        if (above && above->kind != KIND_FOLDER)
            return true;
    }
}

static struct archive_member *member_at(const struct lookup *lookup, const char *path)
{
    const char *name = path + (*path == '/');
    for (size_t i = lookup->layers.count; i-- > 0;) {
        const struct member_list *layer = lookup->layers.items[i];
        struct archive_member *member = map_get_named(&layer->by_name, name);
        if (member || i == 0 || hides(layer, name, lookup->arena))
            return member;
    }
    return NULL;
}

/* An archive need not list its folders, so whatever is no link may be one. */
static const char *read_link(void *data, const char *path)
{
    const struct archive_member *member = member_at(data, path);
    return member && member->link ? member->link : "";
}

struct archive_member *layers_find(struct layers layers, const char *path)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    struct lookup lookup = {layers, arena};
    const char *resolved = rooted_path_resolve(
        "", path, &(struct link_reader){.read = read_link, .data = &lookup}, arena);
    struct archive_member *member = resolved ? member_at(&lookup, resolved) : NULL;
    return member && member->kind != KIND_FOLDER ? member : NULL;
}

bool layers_is_index(const struct archive_member *member)
{
    return member->kind == KIND_TEXT && !member->listing->holder &&
           (string_equal(member->name, "manifest.json") ||
            string_equal(member->name, "index.json") || string_starts_with(member->name, "blobs/"));
}
