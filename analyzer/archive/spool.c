#include "archive/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/strings.h"

/* The largest page size, so that one member's space can be freed without touching another's. */
enum { ALIGNMENT = 64 << 10 };

static uint64_t aligned(uint64_t size)
{
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

bool spool_fail(struct archive_tree *tree, const struct error *failure)
{
    if (!tree->failure.kind)
        tree->failure = *failure;
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by LIMIT_ARCHIVE_DEPTH. */
static bool open_archive(const struct member_list *listing, struct file_span *file,
                         struct error *err)
{
    if (listing->holder)
        return tree_open_member(listing->holder, file, err);
    *file = listing->tree->file;
    file->fd = file->fd < 0 ? file_open_regular(listing->path, NULL) : file_duplicate(file->fd);
    return file->fd >= 0 || error_from_errno(err, ERROR_UNREADABLE, listing->path);
}

/* NOLINTNEXTLINE(misc-no-recursion): likewise. */
struct member_reader *spool_start_pass(const struct member_list *listing, struct error *err)
{
    SCOPED(file_span_close) struct file_span file = {.fd = -1};
    return open_archive(listing, &file, err) ? member_reader_open(file, listing->path, err) : NULL;
}

void spool_end_pass(struct archive_tree *tree)
{
    if (tree->reader)
        member_reader_close(tree->reader);
    tree->reader = NULL;
    tree->reading = NULL;
}

bool spool_member(struct archive_member *member, struct member_reader *reader,
                  enum member_place place, struct error *err)
{
    struct archive_tree *tree = member->listing->tree;
    struct error cause;
    if (tree->spool < 0)
        tree->spool = file_open_temporary(&cause);
    if (tree->spool < 0)
        return error_set(err, cause.kind, "%s: cannot unpack it: %s", member->path, cause.message);
    uint64_t tail_size = smaller_of(member->size, LIMIT_LOG_SIZE + ALIGNMENT);
    uint64_t from = place == PLACE_SPOOL_TAIL ? member->size - tail_size : 0;
    struct file_span file = {.fd = tree->spool, .start = tree->spool_size};
    bool ok = member_reader_copy(reader, from, &file, err);
    /* A dump that is cut short still says much, and knows what it lacks. */
    bool is_kept = ok || (member->kind == KIND_DUMP && err->kind == ERROR_DAMAGED);
    uint64_t end = file.start + (is_kept ? aligned(file.size) : 0);
    if (ftruncate(tree->spool, (off_t)end) != 0)
        return ok && error_set(err, ERROR_UNREADABLE,
                               "%s: cannot unpack it into the temporary folder: %s", member->path,
                               strerror(errno));
    tree->spool_size = end;
    if (is_kept) {
        member->place = place;
        member->offset = file.start;
        member->size = file.size;
    }
    return ok;
}

bool spool_is_wanted(const struct archive_member *member)
{
    const struct map *wanted = member->listing->tree->request.wanted;
    if (member->kind != KIND_BINARY || !wanted)
        return false;
    if (member->build_id && map_get_named(wanted, member->build_id))
        return true;
    /* A dwz file is named only by the debug files beside it, which is too late for this pass. */
    return map_get_named(wanted, path_basename(member->name)) || strstr(member->name, "/.dwz/");
}

static bool is_awaited(const struct archive_member *member)
{
    return member->place == PLACE_NONE && member->original == member && spool_is_wanted(member);
}

/* Goes on to the last member that is wanted too, so that one pass serves a whole core. */
/* NOLINTNEXTLINE(misc-no-recursion): likewise. */
static bool fetch(struct archive_member *member, struct error *err)
{
    const struct member_list *listing = member->listing;
    struct archive_tree *tree = listing->tree;
    if (tree->reading != listing || tree->next_number > member->number) {
        struct member_reader *reader = spool_start_pass(listing, err);
        spool_end_pass(tree);
        if (!reader)
            return false;
        tree->reader = reader;
        tree->reading = listing;
        tree->next_number = 0;
    }
    size_t last = member->number;
    for (size_t i = last; member->kind == KIND_BINARY && i < listing->count; i++)
        last = is_awaited(listing->members[i]) ? i : last;
    while (tree->next_number <= last) {
        struct archive_member *next = listing->members[tree->next_number++];
        struct member_header header;
        if (!member_reader_next(tree->reader, &header, err))
            return false;
        if (!header.name)
            return error_set(err, ERROR_UNREADABLE, "%s: changed while it was being read",
                             listing->path);
        if ((next == member || is_awaited(next)) &&
            !spool_member(next, tree->reader, PLACE_SPOOL, err))
            return false;
    }
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): likewise. */
static bool open_member(struct archive_member *member, bool whole, struct file_span *file,
                        struct error *err)
{
    struct archive_tree *tree = member->listing->tree;
    file->fd = -1;
    if (member->place == PLACE_NONE || (whole && member->place == PLACE_SPOOL_TAIL)) {
        bool ok = fetch(member, err);
        if (!ok || !tree->request.wants_crashes)
            spool_end_pass(tree);
        if (!ok)
            spool_fail(tree, err);
        if (!ok && member->place != PLACE_SPOOL)
            return false;
    }
    if (member->place != PLACE_ARCHIVE) {
        *file = (struct file_span){file_duplicate(tree->spool), member->offset, member->size};
        return file->fd >= 0 || error_from_errno(err, ERROR_UNREADABLE, member->path);
    }
    if (!open_archive(member->listing, file, err))
        return spool_fail(tree, err);
    uint64_t offset = smaller_of(member->offset, file->size);
    file->start += offset;
    file->size = smaller_of(member->size, file->size - offset);
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): likewise. */
bool tree_open_member(struct archive_member *member, struct file_span *file, struct error *err)
{
    return open_member(member->original, true, file, err);
}

bool tree_open_log(struct archive_member *member, struct file_span *file, struct error *err)
{
    return open_member(member->original, false, file, err);
}

void tree_release(struct archive_member *member)
{
    if (member->place != PLACE_SPOOL)
        return;
    fallocate(member->listing->tree->spool, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
              (off_t)member->offset, (off_t)aligned(member->size));
    member->place = PLACE_NONE;
}
