/* Finds and loads the rule files. */
#include "rules/rules.h"

#include <dirent.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/limits.h"
#include "rules/digest.h"
#include "rules/link.h"
#include "rules/parser.h"
#include "rules/path.h"
#include "rules/shipped.h"

struct loader {
    struct rules *rules;
    struct map texts;   /* of the users' files, so that one named twice is read once */
    struct map folders; /* by inode, against symbolic links that loop */
    struct error *err;
};

/* From the text, since most shipped rules are never parsed. One too many does no harm. */
static void note_variables(struct rules *rules, const char *text, const char *prefix)
{
    bool keeps_prefix = string_equal(prefix, LOCAL_PREFIX);
    for (const char *at = text; (at = strstr(at, prefix));) {
        const char *name = keeps_prefix ? at : at + strlen(prefix);
        at += strlen(prefix);
        while (is_word_character(*at))
            at++;
        map_put_named(&rules->arguments, arena_substring(rules->arena, name, (size_t)(at - name)),
                      rules, rules->arena);
        if (keeps_prefix)
            map_put_named(&rules->arguments, LOCAL_PREFIX, rules, rules->arena);
    }
}

static bool load_text(struct loader *loader, const char *name, const char *text, bool shipped)
{
    struct rules *rules = loader->rules;
    if (!shipped && !map_mark_named(&loader->texts, text, rules->arena))
        return true;
    rules->has_user_files |= !shipped;
    note_variables(rules, text, "arg.");
    if (!shipped)
        note_variables(rules, text, LOCAL_PREFIX);
    struct rule_file *file = ARENA_NEW(rules->arena, struct rule_file);
    *file = (struct rule_file){name, text, shipped};
    return parse_file(rules, file, loader->err);
}

static bool load_file(struct loader *loader, const char *path)
{
    struct arena *arena = loader->rules->arena;
    const char *text = file_read_text(path, NAMED(LIMIT_RULE_FILE_SIZE), arena, loader->err);
    return text && load_text(loader, arena_string(arena, path), text, false);
}

static bool list_folder(const char *path, struct arena *arena, struct string_list *paths,
                        struct error *err)
{
    SCOPED(closedir) DIR *folder = opendir(path);
    if (!folder)
        return error_from_errno(err, ERROR_RULES, path);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            string_list_add(paths, path_join(path, entry->d_name, arena), arena);
    string_list_sort_unique(paths);
    return true;
}

static bool load_folder(struct loader *loader, const char *path, const struct stat *status,
                        size_t depth)
{
    struct arena *arena = loader->rules->arena;
    uint64_t key = (uint64_t)status->st_ino ^ (uint64_t)status->st_dev << 40;
    if (!map_mark(&loader->folders, key, arena))
        return true;
    if (depth > LIMIT_FOLDER_DEPTH)
        return error_set(loader->err, ERROR_RULES,
                         "%s: more than %d folders deep (LIMIT_FOLDER_DEPTH)", path,
                         LIMIT_FOLDER_DEPTH);

    struct string_list paths = {0};
    bool loaded = list_folder(path, arena, &paths, loader->err);
    for (size_t i = 0; loaded && i < paths.count; i++) {
        const char *entry = paths.items[i];
        struct stat entry_status;
        bool exists = stat(entry, &entry_status) == 0;
        /* In `rules draft core > FOLDER/new.rules`, the shell has already made the file. */
        bool has_text = exists && S_ISREG(entry_status.st_mode) && entry_status.st_size > 0;
        if (exists && S_ISDIR(entry_status.st_mode))
            loaded = load_folder(loader, entry, &entry_status, depth + 1);
        else if (string_ends_with(entry, ".rules") && (!exists || has_text))
            loaded = load_file(loader, entry);
    }
    return loaded;
}

static bool load_path(struct loader *loader, const char *path, bool optional)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return optional || load_file(loader, path);
    return S_ISDIR(status.st_mode) ? load_folder(loader, path, &status, 0)
                                   : load_file(loader, path);
}

/* NULL for a user without a home. */
static const char *user_folder(struct arena *arena)
{
    const char *configuration = getenv("XDG_CONFIG_HOME");
    if (is_present(configuration))
        return path_join(configuration, "corewise/rules", arena);
    const char *home = getenv("HOME");
    return is_present(home) ? path_join(home, ".config/corewise/rules", arena) : NULL;
}

static bool load_all(struct rules *rules, const struct rule_options *options, struct error *err)
{
    struct loader loader = {.rules = rules, .err = err};
    for (size_t i = 0; i < shipped_file_count; i++)
        if (!load_text(&loader, shipped_files[i].name, shipped_files[i].text, true))
            return false;
    const char *folder = options->no_user_rules ? NULL : user_folder(rules->arena);
    if (folder && !load_path(&loader, folder, true))
        return false;
    for (size_t i = 0; i < options->paths.count; i++)
        if (!load_path(&loader, options->paths.items[i], false))
            return false;
    return !options->text ||
           load_text(&loader, "(text)", arena_string(rules->arena, options->text), false);
}

static bool disable(struct rules *rules, struct string_list ids, struct error *err)
{
    for (size_t i = 0; i < ids.count; i++) {
        if (!rules_have(rules, ids.items[i], err))
            return false;
        ((struct rule *)map_get_named(&rules->rules_by_id, ids.items[i]))->disabled = true;
    }
    return true;
}

struct rules *rules_open(const struct rule_options *options, struct error *err)
{
    struct arena *arena = arena_open();
    struct rules *rules = ARENA_NEW(arena, struct rules);
    rules->arena = arena;
    rules->regexes = regexes_open(arena);
    rules->thorough = options->thorough;
    paths_index_facts(rules);
    if (!load_all(rules, options, err) || !rules_link(rules, err) ||
        !disable(rules, options->disabled, err)) {
        if (error_is_about_input(err->kind))
            err->kind = ERROR_RULES;
        rules_close(rules);
        return NULL;
    }
    rules->digest = digest_rules(rules);
    return rules;
}

void rules_close(struct rules *rules)
{
    regexes_close(rules->regexes);
    arena_close(rules->arena);
}

bool rules_have(const struct rules *rules, const char *id, struct error *err)
{
    return map_get_named(&rules->rules_by_id, id) ||
           error_set(err, ERROR_USAGE, "there is no rule `%s`; %s", id,
                     rules_suggest_id(rules, id));
}

bool rules_test_bucket(const struct rules *rules)
{
    return rules->tests_bucket;
}

bool rules_read_argument(const struct rules *rules, const char *name)
{
    return map_get_named(&rules->arguments, name) != NULL;
}
