#include "locate/packages.h"

#include <errno.h>

struct package {
    struct archive_tree *tree; /* NULL for a file that is no archive */
};

struct packages *packages_open(struct arena *arena)
{
    struct packages *packages = ARENA_NEW(arena, struct packages);
    packages->arena = packages->wanted.arena = arena;
    return packages;
}

void packages_close(struct packages *packages)
{
    for (size_t i = 0; i < packages->by_path.capacity; i++) {
        const struct package *package = packages->by_path.slots[i].value;
        if (package && package->tree)
            tree_close(package->tree);
    }
}

struct wanted *packages_wanted(struct packages *packages)
{
    if (packages->expected)
        wanted_add_dump(&packages->wanted, packages->expected);
    packages->expected = NULL;
    return &packages->wanted;
}

static bool open_archive(const char *path, struct source *source)
{
    struct error ignored;
    SCOPED(file_span_close) const struct file_span file = file_open_span(path);
    return file.fd >= 0 && source_open_span(source, file, path, &ignored) &&
           (kind_is_archive(source) || kind_unread_format(source_head(source)) ||
            kind_is_named_as_archive(path));
}

bool packages_is_archive(const char *path)
{
    SCOPED(source_close) struct source source = {.fd = -1};
    return open_archive(path, &source);
}

struct archive_tree *packages_add(struct packages *packages, const char *path)
{
    struct package *package = map_get_named(&packages->by_path, path);
    if (package)
        return package->tree;
    package = ARENA_NEW(packages->arena, struct package);
    map_put_named(&packages->by_path, arena_string(packages->arena, path), package,
                  packages->arena);
    SCOPED(source_close) struct source source = {.fd = -1};
    if (open_archive(path, &source))
        package->tree =
            tree_open(&source, &(struct tree_request){.wanted = &packages_wanted(packages)->keys});
    return package->tree;
}

struct archive_member *packages_member(struct packages *packages, const char *path)
{
    const char *mark = strchr(path, '!');
    struct archive_member *member =
        mark && packages->input ? tree_find(packages->input, path) : NULL;
    SCOPED(arena_close) struct arena *arena = mark ? arena_open() : NULL;
    for (; mark && !member; mark = strchr(mark + 1, '!')) {
        const struct package *package =
            map_get_named(&packages->by_path, arena_substring(arena, path, (size_t)(mark - path)));
        member = package && package->tree ? tree_find(package->tree, path) : NULL;
    }
    if (member)
        packages_wanted(packages); /* so that fetching it fetches the others too */
    return member;
}

/* The cause of a failure stays with the member's tree. */
static struct file_span open_member(struct archive_member *member)
{
    struct file_span file;
    struct error ignored;
    if (!tree_open_member(member, &file, &ignored))
        errno = EIO;
    return file;
}

struct file_span packages_open_file(struct packages *packages, const char *path)
{
    struct archive_member *member = packages_member(packages, path);
    return member ? open_member(member) : file_open_span(path);
}

struct image *packages_open_image(struct packages *packages, const char *path)
{
    struct archive_member *member = packages_member(packages, path);
    if (!member)
        return image_open(path);
    errno = ENOEXEC;
    if (member->kind != KIND_BINARY)
        return NULL;
    SCOPED(file_span_close) struct file_span file = open_member(member);
    return file.fd < 0 ? NULL : image_map(file, member->path);
}
