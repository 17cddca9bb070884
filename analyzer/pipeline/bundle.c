#include "pipeline/bundle.h"

#include <inttypes.h>

#include "archive/wanted.h"
#include "locate/packages.h"
#include "pipeline/suspect.h"

struct bundle {
    struct arena *arena;
    const char *path;
    struct packages *packages;
    struct archive_tree *tree; /* NULL if a pipe could not be copied */
    struct error failure;
    bool wants_one;
    size_t dumps_seen;

    struct archive_member **dumps, **others;
    size_t dump_count, other_count;
    struct map paired; /* the paths of logs */
    const char *first_culprit;
    size_t crash_count;
    size_t found; /* members that are crashes, or may have been */
};

static bool sees_dump(void *data, struct archive_member *member)
{
    struct bundle *bundle = data;
    if (bundle->dumps_seen++)
        return !bundle->wants_one;
    struct error ignored;
    SCOPED(arena_close) struct arena *arena = arena_open();
    SCOPED(source_close) struct source source;
    SCOPED(dump_close)
    const struct dump *dump =
        tree_open_source(member, &source, &ignored) ? dump_open(&source, arena, &ignored) : NULL;
    if (dump)
        wanted_add_dump(packages_wanted(bundle->packages), dump);
    return true;
}

static void sort_members(struct bundle *bundle, const struct member_list *listing)
{
    for (size_t i = 0; i < listing->count; i++) {
        struct archive_member *member = listing->members[i];
        if (member->original->content == KIND_DUMP)
            *ARENA_PUSH(bundle->arena, bundle->dumps, bundle->dump_count) = member;
        else if (!listing->is_software && !member->original->inner && member->kind != KIND_FOLDER)
            *ARENA_PUSH(bundle->arena, bundle->others, bundle->other_count) = member;
    }
}

struct bundle *bundle_open(struct source *source, struct finder *finder, bool wants_one)
{
    if (!kind_is_archive(source) || kind_is_document(source->path))
        return NULL;
    struct arena *arena = arena_open();
    struct bundle *bundle = ARENA_NEW(arena, struct bundle);
    *bundle = (struct bundle){arena, source->path, finder->packages, .wants_one = wants_one};
    if (!source_make_seekable(source, NAMED(LIMIT_UNPACKED_SIZE), &bundle->failure))
        return bundle;
    bundle->tree =
        tree_open(source, &(struct tree_request){&packages_wanted(bundle->packages)->keys,
                                                 .wants_crashes = true, sees_dump, bundle});
    bundle->packages->input = bundle->tree;
    for (size_t i = 0; i < bundle->tree->listing_count; i++)
        sort_members(bundle, bundle->tree->listings[i]);
    return bundle;
}

void bundle_close(struct bundle *bundle)
{
    bundle->packages->input = NULL;
    if (bundle->tree)
        tree_close(bundle->tree);
    arena_close(bundle->arena);
}

static struct log log_of(struct archive_member *member, struct arena *arena)
{
    struct error ignored;
    SCOPED(file_span_close) struct file_span file;
    return tree_open_log(member, &file, &ignored) ? log_of_file(file, member->path, arena)
                                                  : (struct log){0};
}

static size_t shared_folders(const char *a, const char *b)
{
    size_t count = 0;
    for (; *a && *a == *b; a++, b++)
        count += *a == '/' || *a == '!';
    return count;
}

/* Named like a log, and nearer to this dump than to any other. */
static bool may_be_log_of(const struct bundle *bundle, const struct archive_member *member,
                          const char *dump)
{
    if (member->original->content != KIND_TEXT ||
        !path_is_named(
            member->name,
            "(\\.(err|out)|(^|[._-])(std(err|out)|log|output))(\\.txt)?(\\.(gz|xz|zst|bz2|lz4))?$"))
        return false;
    for (size_t i = 0; i < bundle->dump_count; i++)
        if (!string_equal(bundle->dumps[i]->path, dump) &&
            shared_folders(member->path, bundle->dumps[i]->path) >=
                shared_folders(member->path, dump))
            return false;
    return true;
}

static bool has_number(const char *text, const char *number)
{
    for (const char *at = text; (at = strstr(at, number)); at++)
        if ((at == text || strchr(" [(=#-", at[-1])) && strchr(" ]):=#,", at[strlen(number)]))
            return true;
    return false;
}

/* Of several logs, the only one that has the process's ID, or else its name. A wrong one is worse
 * than none. */
static struct archive_member *likeliest_log(const struct bundle *bundle, const struct dump *dump)
{
    struct archive_member *best = NULL;
    int best_score = -1;
    for (size_t i = 0; i < bundle->other_count; i++) {
        struct archive_member *member = bundle->others[i];
        if (!may_be_log_of(bundle, member, dump->path))
            continue;
        SCOPED(arena_close) struct arena *arena = arena_open();
        const char *text = log_of(member, arena).text, *name = path_basename(member->name);
        const int score =
            2 * (text && has_number(text, arena_format(arena, "%" PRId64, dump->pid))) +
            (strstr(name, "stderr") || (is_present(dump->name) && strstr(name, dump->name)));
        best = score > best_score ? member : score == best_score ? NULL : best;
        best_score = score > best_score ? score : best_score;
    }
    return best;
}

struct log bundle_log(struct bundle *bundle, const struct dump *dump, struct arena *arena)
{
    struct archive_member *log = tree_find(bundle->tree, arena_format(arena, "%s.log", dump->path));
    log = log && log->original->content != KIND_DUMP ? log : likeliest_log(bundle, dump);
    if (!log)
        return (struct log){0};
    map_put_named(&bundle->paired, log->path, log, bundle->arena);
    return log_of(log, arena);
}

/* A ticket often has the backtrace or the last words of its core as well. */
bool bundle_admits(struct bundle *bundle, const struct report *report)
{
    if (!bundle->wants_one)
        return true;
    const struct frame *culprit = report_culprit(report);
    const char *id =
        culprit && is_present(culprit->function) ? culprit->function : report->verdict.bucket.id;
    if (!bundle->first_culprit)
        bundle->first_culprit = arena_string(bundle->arena, id);
    else if (bundle->dump_count && (string_equal(id, bundle->first_culprit) ||
                                    crash_text_is(report->crash, FACT_INPUT_KIND, "log")))
        return false;
    return ++bundle->crash_count == 1;
}

static bool refuse_member(const struct bundle *bundle, const struct archive_member *member,
                          struct error *err)
{
    if (member->unread_format && !kind_is_document(member->name))
        return error_set(err, ERROR_UNSUPPORTED, "%s: %s", member->path, member->unread_format);
    const bool dangles = member->kind == KIND_LINK && !tree_find(bundle->tree, member->path);
    if ((dangles || member->original->content == KIND_OTHER) &&
        suspect_is_named_as_core(member->name))
        return error_set(err, ERROR_DAMAGED, "%s: is named like a core, but %s", member->path,
                         dangles        ? "is a link to a file that the archive lacks"
                         : member->size ? "does not begin like one"
                                        : "is empty, as when the disk was full");
    return error_set(err, ERROR_NOT_A_CRASH, "%s: not a crash", member->path);
}

static void visit(struct bundle *bundle, struct archive_member *member, bool is_read,
                  const struct bundle_visitor *visitor)
{
    struct error err;
    SCOPED(source_close) struct source source = {.fd = -1};
    const bool ok = is_read ? tree_open_source(member, &source, &err) &&
                                  visitor->read(visitor->data, &source, &err)
                            : refuse_member(bundle, member, &err);
    tree_release(member);
    if (!ok && visitor->passes_over)
        visitor->passes_over(visitor->data, member->path, &err);
    else if (!ok && err.kind != ERROR_NOT_A_CRASH && !bundle->failure.kind)
        bundle->failure = err;
    bundle->found += ok || err.kind != ERROR_NOT_A_CRASH;
}

static bool holds_several(const struct bundle *bundle)
{
    return bundle->wants_one && (bundle->dump_count > 1 || bundle->crash_count > 1);
}

bool bundle_read(struct bundle *bundle, const struct bundle_visitor *visitor, struct error *err)
{
    for (size_t i = 0; i < bundle->dump_count && !holds_several(bundle); i++)
        visit(bundle, bundle->dumps[i], true, visitor);
    for (size_t i = 0; i < bundle->other_count && !holds_several(bundle) && !visitor->only_dumps;
         i++) {
        struct archive_member *member = bundle->others[i];
        /* To read a long text whole would take a second pass. */
        const bool is_spared =
            bundle->wants_one && bundle->dump_count && member->place == PLACE_SPOOL_TAIL;
        visit(bundle, member,
              member->original->content == KIND_TEXT && !is_spared &&
                  !map_get_named(&bundle->paired, member->path),
              visitor);
    }
    if (holds_several(bundle))
        return error_set(err, ERROR_SEVERAL,
                         "%s: holds several crashes; `corewise bucket` reads them all",
                         bundle->path);
    *err = bundle->tree && bundle->tree->failure.kind ? bundle->tree->failure : bundle->failure;
    if (!err->kind && !bundle->found)
        error_set(err, ERROR_NOT_A_CRASH, "%s: an archive that holds no %s", bundle->path,
                  visitor->only_dumps ? "core, which this command needs"
                                      : "crash; if it has the binaries, give it with --search");
    return !err->kind;
}
