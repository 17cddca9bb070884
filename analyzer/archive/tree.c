#include "archive/tree.h"

#include <inttypes.h>

#include "archive/layers.h"
#include "archive/spool.h"
#include "archive/wanted.h"
#include "base/rooted_path.h"
#include "base/strings.h"
#include "binary/image.h"

/* A sequential archive may have the binaries before the core that tells which are needed. This
 * much of them is unpacked on a guess, which saves most tickets a second pass. */
#define GUESSED_SIZE MIB(128)
/* Past this, further crashes wait for their turn, so that a night's cores need not fit at once. */
#define CRASHES_SIZE GIB(1)
/* A longer text is most likely a log, of which only the end will be read. */
#define LONG_TEXT_SIZE MIB(16)

/* The same path, had it been unpacked with neither "/" nor ".." leading out. */
static const char *clean_name(const char *name, struct arena *arena)
{
    const char *clean = rooted_path_resolve("", name, &(struct link_reader){0}, arena);
    return clean + (*clean == '/');
}

/* Tools such as patchelf move the notes to the end. */
static void read_distant_build_id(struct archive_member *member)
{
    struct error ignored;
    SCOPED(file_span_close) struct file_span file;
    SCOPED(image_close)
    struct image *image =
        tree_open_member(member, &file, &ignored) ? image_map(file, member->path) : NULL;
    if (image)
        member->build_id = arena_hex(member->listing->tree->arena, image->notes.build_id);
}

static bool is_image_blob(const char *path)
{
    return strstr(path, "blobs/sha256/") != NULL;
}

static bool is_layer(const struct archive_member *member)
{
    return is_image_blob(member->path) || string_ends_with(member->name, "/layer.tar");
}

/* What a package or a layer installs is not opened: its archives are data, and are many. */
static bool may_be_nested(const struct archive_member *member)
{
    const struct member_list *listing = member->listing;
    bool is_archive = member->kind == KIND_ARCHIVE || member->kind == KIND_PACKAGE;
    if ((!is_archive && member->kind != KIND_PACKED) || member->original != member)
        return false;
    if (listing->is_software)
        return string_starts_with(member->name, "data.tar");
    if (listing->tree->request.wants_crashes)
        return !kind_is_document(member->name);
    return kind_is_named_as_archive(member->name) || is_layer(member);
}

static bool is_within(uint64_t *used, uint64_t size, uint64_t allowance)
{
    if (size > allowance - smaller_of(*used, allowance))
        return false;
    *used += size;
    return true;
}

/* How much of a member to unpack now, while the reader is at it. */
static enum member_place place_for(const struct archive_member *member, uint64_t data_size,
                                   bool is_sequential)
{
    struct archive_tree *tree = member->listing->tree;
    bool is_input = tree->request.wants_crashes;
    if (spool_is_wanted(member) || member->has_distant_notes ||
        (member->kind != KIND_PACKED && may_be_nested(member)))
        return PLACE_SPOOL;
    if (member->kind == KIND_BINARY)
        return is_input && is_sequential && is_within(&tree->guessed_size, data_size, GUESSED_SIZE)
                   ? PLACE_SPOOL
                   : PLACE_NONE;
    if (!is_input)
        return may_be_nested(member) || layers_is_index(member) ? PLACE_SPOOL : PLACE_NONE;
    if (member->kind != KIND_DUMP && member->listing->is_software)
        return may_be_nested(member) ? PLACE_SPOOL : PLACE_NONE;
    if (member->kind == KIND_TEXT && member->size > LONG_TEXT_SIZE)
        return PLACE_SPOOL_TAIL;
    if (member->kind == KIND_OTHER || tree->crashes_size > CRASHES_SIZE)
        return PLACE_NONE;
    tree->crashes_size += data_size;
    return PLACE_SPOOL;
}

static bool read_file(struct archive_member *member, const struct member_header *header,
                      struct member_reader *reader, struct arena *scratch, struct error *err)
{
    struct archive_tree *tree = member->listing->tree;
    struct bytes head;
    if (!member_reader_head(reader, &head, err))
        return false;
    member->kind = kind_of_head(head);
    member->size = larger_of(member->size, head.size);
    member->content = member->kind;
    member->unread_format = kind_unread_format(head);
    if (member->kind == KIND_BINARY)
        member->build_id =
            arena_string(tree->arena, wanted_id_in(head, &member->has_distant_notes, scratch));
    member->has_distant_notes &= !member->build_id;
    member->offset = header->offset;
    member->place = header->offset ? PLACE_ARCHIVE : PLACE_NONE;
    enum member_place place =
        header->offset ? PLACE_NONE
                       : place_for(member, header->data_size, member_reader_is_sequential(reader));
    if (place != PLACE_NONE && !spool_member(member, reader, place, err))
        return false;
    if (member->has_distant_notes)
        read_distant_build_id(member);
    if (member->kind == KIND_DUMP && member->place != PLACE_NONE && tree->request.sees_dump)
        tree->is_stopped = !tree->request.sees_dump(tree->request.data, member);
    return true;
}

static struct archive_member *add_member(struct member_list *listing,
                                         const struct member_header *header, struct arena *scratch)
{
    struct arena *arena = listing->tree->arena;
    struct archive_member *member = ARENA_NEW(arena, struct archive_member);
    const struct archive_member *same =
        header->hard_link ? map_get_named(&listing->by_name, clean_name(header->hard_link, scratch))
                          : NULL;
    if (same)
        *member = *same;
    else
        *member = (struct archive_member){.size = header->size, .original = member};
    member->listing = listing;
    member->number = listing->count;
    member->path = arena_format(arena, "%s!%s", listing->path, clean_name(header->name, scratch));
    member->name = member->path + strlen(listing->path) + 1;
    if (header->type == S_IFDIR)
        member->kind = KIND_FOLDER;
    if (header->type == S_IFLNK && header->symbolic_link) {
        member->kind = member->content = KIND_LINK;
        member->link = arena_string(arena, header->symbolic_link);
    }
    *ARENA_PUSH(arena, listing->members, listing->count) = member;
    map_put_named(&listing->by_name, member->name, member, arena);
    return member;
}

static void index_member(const struct archive_member *member)
{
    struct archive_tree *tree = member->listing->tree;
    if (member->kind == KIND_BINARY || member->kind == KIND_LINK)
        string_lists_add(&tree->binaries, path_basename(member->name), member->path, tree->arena);
    if (member->build_id)
        string_lists_add(&tree->binaries, member->build_id, member->path, tree->arena);
}

static bool check_limits(struct member_list *listing, const struct member_header *header,
                         struct error *err)
{
    struct archive_tree *tree = listing->tree;
    const char *path = tree->listings[0]->path;
    size_t names_size = strlen(header->name) + strlen(listing->path) +
                        (header->symbolic_link ? strlen(header->symbolic_link) : 0);
    tree->is_stopped = true;
    if (++tree->member_count > LIMIT_ARCHIVE_MEMBERS)
        return error_set(err, ERROR_LIMIT, "%s: holds more than %d members (LIMIT_ARCHIVE_MEMBERS)",
                         path, LIMIT_ARCHIVE_MEMBERS);
    if (!is_within(&tree->names_size, names_size, LIMIT_ARCHIVE_NAMES_SIZE))
        return error_set(err, ERROR_LIMIT,
                         "%s: its members' names are too long (LIMIT_ARCHIVE_NAMES_SIZE)", path);
    if (!header->offset && !is_within(&tree->data_size, header->data_size, LIMIT_UNPACKED_SIZE))
        return error_set(err, ERROR_LIMIT,
                         "%s: would unpack to more than %" PRIu64 " GiB (LIMIT_UNPACKED_SIZE)",
                         path, LIMIT_UNPACKED_SIZE / GIB(1));
    tree->is_stopped = false;
    return true;
}

static bool list_members(struct member_list *listing, struct error *err)
{
    SCOPED(member_reader_close) struct member_reader *reader = spool_start_pass(listing, err);
    SCOPED(arena_close) struct arena *scratch = arena_open();
    for (struct member_header header; reader && !listing->tree->is_stopped; arena_reset(scratch)) {
        if (!member_reader_next(reader, &header, err))
            return false;
        if (!header.name)
            break;
        if (!check_limits(listing, &header, err))
            return false;
        struct archive_member *member = add_member(listing, &header, scratch);
        if (header.type == S_IFREG && member->original == member &&
            !read_file(member, &header, reader, scratch, err))
            return false;
        index_member(member);
    }
    return reader;
}

static struct member_list *add_listing(struct archive_tree *tree, const char *path)
{
    struct member_list *listing = ARENA_NEW(tree->arena, struct member_list);
    *listing = (struct member_list){.tree = tree, .path = path};
    *ARENA_PUSH(tree->arena, tree->listings, tree->listing_count) = listing;
    map_put_named(&tree->by_path, path, listing, tree->arena);
    return listing;
}

static bool add_nested(struct archive_member *member, struct error *err)
{
    struct archive_tree *tree = member->listing->tree;
    SCOPED(source_close) struct source source;
    if (!tree_open_source(member, &source, err))
        return false;
    member->content = kind_of_content(&source);
    if (member->content != KIND_ARCHIVE && member->content != KIND_PACKAGE)
        return true;
    size_t depth = 1;
    for (const struct archive_member *above = member; above; above = above->listing->holder)
        depth++;
    if (depth > LIMIT_ARCHIVE_DEPTH) {
        tree->is_stopped = true;
        return error_set(err, ERROR_LIMIT,
                         "%s: archives are nested more than %d deep (LIMIT_ARCHIVE_DEPTH)",
                         tree->listings[0]->path, LIMIT_ARCHIVE_DEPTH);
    }
    member->inner = add_listing(tree, member->path);
    member->inner->holder = member;
    member->inner->is_software =
        member->listing->is_software || member->kind == KIND_PACKAGE || is_layer(member);
    return true;
}

struct archive_tree *tree_open(const struct source *source, const struct tree_request *request)
{
    struct arena *arena = arena_open();
    struct archive_tree *tree = ARENA_NEW(arena, struct archive_tree);
    *tree = (struct archive_tree){
        .arena = arena, .request = *request, .file = source_span(source), .spool = -1};
    /* An input may be a pipe's copy, and the packages of a folder are too many to keep open. */
    tree->file.fd = request->wants_crashes ? file_duplicate(source->fd) : -1;
    add_listing(tree, arena_string(arena, source->path))->is_software =
        kind_of_head(source_head(source)) == KIND_PACKAGE || is_image_blob(source->path);
    struct error err;
    for (size_t i = 0; i < tree->listing_count && !tree->is_stopped; i++) {
        struct member_list *listing = tree->listings[i];
        if (!list_members(listing, &err))
            spool_fail(tree, &err);
        for (size_t m = 0; m < listing->count && !tree->is_stopped; m++)
            if (may_be_nested(listing->members[m]) && !add_nested(listing->members[m], &err))
                spool_fail(tree, &err);
        /* What was needed of it has been unpacked, unless that is read where it lies. */
        if (listing->holder && listing->holder->kind == KIND_PACKED && !request->wants_crashes)
            tree_release(listing->holder);
    }
    return tree;
}

void tree_close(struct archive_tree *tree)
{
    spool_end_pass(tree);
    file_close(&tree->spool);
    file_span_close(&tree->file);
    arena_close(tree->arena);
}

struct archive_member *tree_find(const struct archive_tree *tree, const char *path)
{
    if (!string_starts_with(path, tree->listings[0]->path))
        return NULL;
    SCOPED(arena_close) struct arena *arena = arena_open();
    char *prefix = arena_string(arena, path);
    for (char *mark; (mark = strrchr(prefix, '!'));) {
        *mark = '\0';
        struct member_list *listing = map_get_named(&tree->by_path, prefix);
        struct archive_member *member =
            listing ? layers_find((struct layers){&listing, 1}, path + (mark - prefix) + 1) : NULL;
        if (member)
            return member;
    }
    return NULL;
}

void tree_add_binaries(const struct archive_tree *tree, const char *key, struct string_list *paths,
                       struct arena *arena)
{
    if (tree)
        string_list_add_all(paths, string_lists_get(&tree->binaries, key), arena);
}

bool tree_open_source(struct archive_member *member, struct source *source, struct error *err)
{
    SCOPED(file_span_close) struct file_span file;
    *source = (struct source){.fd = -1};
    return tree_open_member(member, &file, err) &&
           source_open_span(source, file, member->path, err);
}
