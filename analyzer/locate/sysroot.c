/* An image is laid out as the OCI image specification's "Image Layout" says, or as `docker save`
 * did before it took that up. */
#include "locate/sysroot.h"

#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <unistd.h>

#include "archive/layers.h"
#include "base/rooted_path.h"

enum { MOST_DOCUMENTS = 256, DOCUMENT_SIZE = 4 << 20 };

SCOPED_POINTER(json_decref, json_t)

struct sysroot {
    const char *path;
    struct packages *packages;
    struct arena *arena;
    struct archive_tree *tree; /* NULL for a folder */
    struct layers *images;     /* one file may hold several, as for several CPUs */
    size_t image_count;
    struct archive_tree **trees;
    size_t tree_count;
    struct error failure;

    struct map resolved; /* in a folder, by recorded path; "" where nothing is there */
    struct map tangled;
};

static const char *read_link(void *arena, const char *path)
{
    char target[PATH_MAX];
    ssize_t size = readlink(path, target, sizeof target);
    if (size < 0 && errno == EINVAL)
        return "";
    return size > 0 ? arena_substring(arena, target, (size_t)size) : NULL;
}

static const char *resolve_in_folder(struct sysroot *sysroot, const char *path)
{
    const char *found = map_get_named(&sysroot->resolved, path);
    if (!found) {
        struct arena *arena = sysroot->arena;
        struct link_reader links = {.read = read_link, .data = arena};
        found = rooted_path_resolve(sysroot->path, path, &links, arena);
        found = found ? found : "";
        path = arena_string(arena, path);
        map_put_named(&sysroot->resolved, path, (void *)found, arena);
        if (links.too_many)
            map_put_named(&sysroot->tangled, path, sysroot, arena);
    }
    return *found ? found : NULL;
}

/* The path of one of the image's own files, or NULL. */
static const char *part_named(struct sysroot *sysroot, const char *name)
{
    if (!name || !sysroot->tree)
        return name ? resolve_in_folder(sysroot, name) : NULL;
    const struct archive_member *member =
        layers_find((struct layers){sysroot->tree->listings, 1}, name);
    return member ? member->path : NULL;
}

static const char *blob_name(const json_t *descriptor, struct arena *arena)
{
    const char *digest = json_string_value(json_object_get(descriptor, "digest"));
    const char *colon = digest ? strchr(digest, ':') : NULL;
    return colon ? arena_format(arena, "blobs/%.*s/%s", (int)(colon - digest), digest, colon + 1)
                 : NULL;
}

static json_t *read_document(struct sysroot *sysroot, const char *name)
{
    const char *path = part_named(sysroot, name);
    if (!path)
        return NULL;
    SCOPED(file_span_close) struct file_span file = packages_open_file(sysroot->packages, path);
    if (file.fd < 0 || file.size > DOCUMENT_SIZE)
        return NULL;
    SCOPED(arena_close) struct arena *arena = arena_open();
    char *text = ARENA_ARRAY(arena, char, (size_t)file.size);
    return json_loadb(text, file_read_at(file.fd, file.start, text, (size_t)file.size), 0, NULL);
}

static struct archive_tree *add_tree(struct sysroot *sysroot, const char *path)
{
    struct archive_tree *tree = packages_add(sysroot->packages, path);
    if (tree)
        *ARENA_PUSH(sysroot->arena, sysroot->trees, sysroot->tree_count) = tree;
    return tree;
}

static void add_layer(struct sysroot *sysroot, struct layers *image, const char *name)
{
    const char *path = part_named(sysroot, name);
    struct member_list *listing = NULL;
    if (path && sysroot->tree) {
        listing = packages_member(sysroot->packages, path)->original->inner;
    } else if (path) {
        const struct archive_tree *tree = add_tree(sysroot, path);
        listing = tree ? tree->listings[0] : NULL;
    }
    /* A layer that changes nothing is a tar of two blank blocks, and so is listed as no archive. */
    if (listing)
        *ARENA_PUSH(sysroot->arena, image->items, image->count) = listing;
    else if (!path && !sysroot->failure.kind)
        error_set(&sysroot->failure, ERROR_DAMAGED, "%s: damaged image: its layer %s is missing",
                  sysroot->path, name ? name : "?");
}

static void add_image(struct sysroot *sysroot, const json_t *layers)
{
    struct layers image = {0};
    for (size_t i = 0; i < json_array_size(layers); i++) {
        const json_t *layer = json_array_get(layers, i);
        const char *type = json_string_value(json_object_get(layer, "mediaType"));
        if (type && strstr(type, "encrypted") && !sysroot->failure.kind)
            error_set(&sysroot->failure, ERROR_UNSUPPORTED, "%s: the image is encrypted",
                      sysroot->path);
        if (!type || strstr(type, "tar"))
            add_layer(sysroot, &image,
                      json_is_string(layer) ? json_string_value(layer)
                                            : blob_name(layer, sysroot->arena));
    }
    if (image.count && sysroot->image_count < MOST_DOCUMENTS)
        *ARENA_PUSH(sysroot->arena, sysroot->images, sysroot->image_count) = image;
}

/* An index may list further indexes, and the images of CPUs that were not saved. */
static void read_oci_layout(struct sysroot *sysroot)
{
    struct string_list names = {0};
    string_list_add(&names, "index.json", sysroot->arena);
    for (size_t i = 0; i < names.count; i++) {
        SCOPED(json_decref) json_t *document = read_document(sysroot, names.items[i]);
        const json_t *manifests = json_object_get(document, "manifests");
        for (size_t m = 0; m < json_array_size(manifests) && names.count < MOST_DOCUMENTS; m++)
            string_list_add(&names, blob_name(json_array_get(manifests, m), sysroot->arena),
                            sysroot->arena);
        add_image(sysroot, json_object_get(document, "layers"));
    }
}

/* Gives whether it is one. */
static bool read_docker_layout(struct sysroot *sysroot)
{
    SCOPED(json_decref) json_t *images = read_document(sysroot, "manifest.json");
    for (size_t i = 0; i < json_array_size(images); i++)
        add_image(sysroot, json_object_get(json_array_get(images, i), "Layers"));
    return json_object_get(json_array_get(images, 0), "Layers");
}

static const char *only_top_folder(const struct member_list *listing, struct arena *arena)
{
    const char *top = NULL;
    size_t length = 0;
    for (size_t i = 0; i < listing->count; i++) {
        const char *name = listing->members[i]->name;
        if (!top && *name) {
            top = name;
            length = strcspn(top, "/");
        }
        if (*name && (strcspn(name, "/") != length || strncmp(name, top, length) != 0))
            return NULL;
    }
    return top ? arena_substring(arena, top, length) : NULL;
}

/* As after `tar -cf rootfs.tar rootfs`: the same members, by their names inside that folder. */
static void add_top_folder(struct sysroot *sysroot, const struct member_list *listing)
{
    struct arena *arena = sysroot->arena;
    const char *top = only_top_folder(listing, arena);
    if (!top)
        return;
    struct member_list *inside = ARENA_NEW(arena, struct member_list);
    for (size_t i = 0; i < listing->count; i++) {
        const char *slash = strchr(listing->members[i]->name, '/');
        if (slash)
            map_put_named(&inside->by_name, slash + 1, listing->members[i], arena);
    }
    struct layers *image = ARENA_PUSH(arena, sysroot->images, sysroot->image_count);
    *ARENA_PUSH(arena, image->items, image->count) = inside;
}

struct sysroot *sysroot_open(const char *path, struct packages *packages, struct arena *arena)
{
    struct sysroot *sysroot = ARENA_NEW(arena, struct sysroot);
    *sysroot = (struct sysroot){.path = path, .packages = packages, .arena = arena};
    sysroot->tree = add_tree(sysroot, path);
    bool is_image = read_docker_layout(sysroot);
    if (!is_image && part_named(sysroot, "oci-layout")) {
        is_image = true;
        read_oci_layout(sysroot);
    }
    if (is_image && !sysroot->image_count && !sysroot->failure.kind)
        error_set(&sysroot->failure, ERROR_DAMAGED, "%s: damaged image: it has no layer to read",
                  path);
    if (!is_image && sysroot->tree) {
        /* The last listing of a deb is what it installs. */
        struct member_list **listings = sysroot->tree->listings;
        listings += listings[0]->is_software ? sysroot->tree->listing_count - 1 : 0;
        *ARENA_PUSH(arena, sysroot->images, sysroot->image_count) = (struct layers){listings, 1};
        add_top_folder(sysroot, *listings);
    }
    return sysroot;
}

bool sysroot_check(const struct sysroot *sysroot, struct error *err)
{
    const struct error *failure = &sysroot->failure;
    for (size_t i = sysroot->tree_count; i-- > 0;)
        failure = sysroot->trees[i]->failure.kind ? &sysroot->trees[i]->failure : failure;
    if (failure->kind)
        *err = *failure;
    return !failure->kind;
}

/* Of several images, the one that has a build which is expected. */
const char *sysroot_resolve(struct sysroot *sysroot, const char *path)
{
    if (!sysroot->image_count)
        return resolve_in_folder(sysroot, path);
    const char *first = NULL;
    for (size_t i = 0; i < sysroot->image_count; i++) {
        const struct archive_member *member = layers_find(sysroot->images[i], path);
        if (member && member->build_id &&
            map_get_named(&packages_wanted(sysroot->packages)->keys, member->build_id))
            return member->path;
        first = !first && member ? member->path : first;
    }
    return first;
}

bool sysroot_is_tangled(const struct sysroot *sysroot, const char *path)
{
    return map_get_named(&sysroot->tangled, path);
}
