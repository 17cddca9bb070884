#include "cli/options.h"

#include <getopt.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/limits.h"
#include "cli/output.h"
#include "cli/syntax.h"

enum { FIRST_FLAG = 256, OPERAND = 1, MOST_JOBS = 512 };

static bool choose(enum flag_id id, const char *word, struct string_list words, size_t *index,
                   struct arena *arena, struct error *err)
{
    for (*index = 0; *index < words.count; ++*index)
        if (strcmp(words.items[*index], word) == 0)
            return true;
    return error_set(err, ERROR_USAGE, "--%s takes one of %s; not '%s'", flags[id].name,
                     string_list_join(words, ", ", arena), word);
}

static bool set_choice(struct options *options, enum flag_id id, const char *word,
                       struct error *err)
{
    const char *unwinders[] = {
        [UNWINDER_NATIVE] = "native", [UNWINDER_LIBUNWIND] = "libunwind", [UNWINDER_BOTH] = "both"};
    const char *gates[] = {"any", "new", "unmarked"};
    struct string_list words = id == FLAG_UNWINDER
                                   ? (struct string_list){unwinders, COUNT_OF(unwinders)}
                               : id == FLAG_FAIL_ON ? (struct string_list){gates, COUNT_OF(gates)}
                                                    : format_names(options->arena);
    size_t index;
    if (!choose(id, word, words, &index, options->arena, err))
        return false;
    if (id == FLAG_UNWINDER)
        options->analysis.unwinder = (enum unwinder)index;
    else if (id == FLAG_FAIL_ON)
        options->fail_on = (enum gate)(GATE_ANY + index);
    else
        options->render.format = (enum report_format)index;
    return true;
}

static bool add_destination(struct options *options, const char *value, struct error *err)
{
    struct arena *arena = options->arena;
    const char *equals = strchr(value, '=');
    if (!equals || !equals[1])
        return error_set(err, ERROR_USAGE, "--also takes FORMAT=FILE, not '%s'", value);
    const char *name = arena_substring(arena, value, (size_t)(equals - value));
    size_t format;
    if (!choose(FLAG_ALSO, name, format_names(arena), &format, arena, err))
        return false;
    *ARENA_PUSH(arena, options->destinations, options->destination_count) =
        (struct destination){equals + 1, {.format = (enum report_format)format}};
    return true;
}

bool options_want_format(const struct options *options, enum report_format format)
{
    for (size_t i = 0; i < options->destination_count; i++) {
        if (options->destinations[i].render.format == format)
            return true;
    }
    return false;
}

static bool set_jobs(struct options *options, const char *value, struct error *err)
{
    uint64_t jobs;
    if (!string_to_number(value, &jobs) || jobs < 1 || jobs > INT32_MAX)
        return error_set(err, ERROR_USAGE, "--jobs takes a number above 0, not '%s'", value);
    options->jobs = (size_t)smaller_of(jobs, MOST_JOBS);
    return true;
}

static bool set_timeout(struct options *options, const char *value, struct error *err)
{
    char *end;
    options->timeout = strtod(value, &end);
    if (*end || !(options->timeout > 0))
        return error_set(err, ERROR_USAGE, "--timeout takes seconds above 0, not '%s'", value);
    return true;
}

static bool set_flag(struct options *options, struct request *request, enum flag_id id,
                     const char *value, struct error *err)
{
    struct analysis_options *analysis = &options->analysis;
    const char **const texts[FLAG_COUNT] = {
        [FLAG_EXE] = &analysis->search.exe, [FLAG_SYSROOT] = &analysis->search.sysroot,
        [FLAG_LOG] = &analysis->log,        [FLAG_WHY] = &options->why,
        [FLAG_OUTPUT] = &options->output,   [FLAG_DB] = &options->db,
        [FLAG_RUN] = &options->run,         [FLAG_NOTE] = &options->note,
        [FLAG_TICKET] = &options->ticket,   [FLAG_THREAD] = &options->thread,
        [FLAG_FRAME] = &options->frame,     [FLAG_BY] = &options->by,
    };
    struct string_list *const lists[FLAG_COUNT] = {
        [FLAG_SEARCH] = &analysis->search.folders,  [FLAG_MODULE] = &analysis->search.modules,
        [FLAG_SOURCE_MAP] = &analysis->source_maps, [FLAG_RULES] = &options->rules.paths,
        [FLAG_DISABLE] = &options->rules.disabled,
    };
    bool *const switches[FLAG_COUNT] = {
        [FLAG_DEBUGINFOD] = &analysis->search.debuginfod,
        [FLAG_NO_USER_RULES] = &options->rules.no_user_rules,
        [FLAG_NO_CACHE] = &options->no_cache,
        [FLAG_FULL] = &analysis->full,
        [FLAG_SHOW_DATA] = &analysis->show_data,
        [FLAG_DRY_RUN] = &options->dry_run,
        [FLAG_PRINT] = &options->print,
        [FLAG_HELP] = &request->help,
        [FLAG_VERSION] = &request->version,
    };
    if (switches[id]) {
        *switches[id] = true;
        return true;
    }
    if (!*value && flags[id].group != GROUP_HISTORY)
        return error_set(err, ERROR_USAGE, "--%s was given an empty %s", flags[id].name,
                         flags[id].value);
    if (id == FLAG_SOURCE_MAP && !strchr(value, '='))
        return error_set(err, ERROR_USAGE, "--source-map takes OLD=NEW, not '%s'", value);
    if (texts[id])
        *texts[id] = value;
    else if (lists[id])
        string_list_add(lists[id], value, options->arena);
    else if (id == FLAG_ALSO)
        return add_destination(options, value, err);
    else if (id == FLAG_JOBS)
        return set_jobs(options, value, err);
    else if (id == FLAG_TIMEOUT)
        return set_timeout(options, value, err);
    else
        return set_choice(options, id, value, err);
    return true;
}

static bool refuse_unknown(const char *word, struct arena *arena, struct error *err)
{
    struct string_list names = {0};
    for (size_t i = 0; i < FLAG_COUNT; i++)
        string_list_add(&names, flags[i].name, arena);
    const char *name = word + strspn(word, "-");
    name = arena_substring(arena, name, strcspn(name, "="));
    const char *nearest = string_list_nearest(names, name);
    if (word[1] == '-' && string_equal(nearest, name))
        return error_set(err, ERROR_USAGE, "--%s takes no value", name);
    if (nearest)
        return error_set(err, ERROR_USAGE, "unknown option %s; did you mean --%s?", word, nearest);
    return error_set(err, ERROR_USAGE, "unknown option %s; see corewise --help", word);
}

/* getopt_long() takes any unique prefix, which a later flag could make ambiguous. */
static bool is_spelt_out(const char *word, const struct flag *flag)
{
    return word[1] != '-' || strcspn(word + 2, "=") == strlen(flag->name);
}

/* Returns whether the rest of the command line belongs to another program. */
static bool add_operand(struct options *options, struct request *request, const char *word)
{
    bool first = !request->command_named && options->operands.count == 0;
    if (first && command_named(word)) {
        request->command = command_named(word);
        request->command_named = true;
    } else if (first && !request->help && strcmp(word, "help") == 0) {
        request->help = true;
    } else {
        string_list_add(&options->operands, word, options->arena);
        return request->command->takes_command_line;
    }
    return false;
}

static bool parse_words(int argc, char **argv, struct options *options, struct request *request,
                        struct error *err)
{
    struct option table[FLAG_COUNT + 1] = {0};
    for (int i = 0; i < FLAG_COUNT; i++)
        table[i] = (struct option){flags[i].name, flags[i].value ? required_argument : no_argument,
                                   NULL, FIRST_FLAG + i};
    for (;;) {
        const char *word = argv[optind];
        int found = getopt_long(argc, argv, "-:o:j:hV", table, NULL);
        if (found == -1 || (found == OPERAND && add_operand(options, request, optarg)))
            break;
        if (found == OPERAND)
            continue;
        if (found == ':')
            return error_set(err, ERROR_USAGE, "%s needs a value", word);
        enum flag_id id = 0;
        while (id < FLAG_COUNT && found != FIRST_FLAG + (int)id && found != flags[id].letter)
            id++;
        if (id == FLAG_COUNT || !is_spelt_out(word, &flags[id]))
            return refuse_unknown(word, options->arena, err);
        if (!set_flag(options, request, id, optarg, err))
            return false;
    }
    for (int i = optind; i < argc; i++)
        string_list_add(&options->operands, argv[i], options->arena);
    return true;
}

/* A flag that changes nothing is let through, unless someone might be relying on it. */
static bool check_combination(const struct options *options, const struct command *command,
                              struct error *err)
{
    const char *misplaced = NULL;
    if (options->fail_on && !(command->groups & GROUP_BATCH))
        misplaced = "--fail-on is for `bucket` and `run`";
    else if (options->db && !(command->groups & GROUP_DB))
        misplaced = "--db is for `bucket`, `run` and `history`";
    else if (options->why && !(command->groups & GROUP_WHY))
        misplaced = "--why is for one crash: corewise INPUT --why RULE";
    else if (options->destination_count > 1 && !(command->groups & GROUP_ALSO))
        misplaced = "--also is for `analyze`, `bucket` and `run`";
    else if (options->dry_run && !(command->groups & GROUP_HISTORY))
        misplaced = "--dry-run is for `history rebucket`";
    else if (options->fail_on == GATE_NEW && !options->db)
        misplaced = "--fail-on new needs --db, to know what is new";
    else if (options->fail_on == GATE_UNMARKED && !options->db)
        misplaced = "--fail-on unmarked needs --db, where the marks are";
    else if (options->run && !options->db)
        misplaced = "--run names a run in a history, and needs --db";
    return misplaced ? error_set(err, ERROR_USAGE, "%s", misplaced)
                     : output_check_clashes(options, err);
}

static bool wants_colour(const struct options *options)
{
    return !options->output && !is_present(getenv("NO_COLOR")) &&
           !string_equal(getenv("TERM"), "dumb") && isatty(STDOUT_FILENO);
}

static size_t processor_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

bool options_parse(int argc, char **argv, struct options *options, struct request *request,
                   struct error *err)
{
    *request = (struct request){.command = &commands[0]};
    options->timeout = LIMIT_SECONDS;
    options->jobs = processor_count();
    ARENA_PUSH(options->arena, options->destinations, options->destination_count);
    if (!parse_words(argc, argv, options, request, err))
        return false;
    options->analysis.search.download_seconds = options->timeout / 2;
    options->render.full = options->analysis.full;
    options->render.colour = wants_colour(options);
    options->destinations[0] = (struct destination){options->output, options->render};
    for (size_t i = 0; i < options->destination_count; i++)
        options->destinations[i].render.full = options->render.full;
    return request->help || check_combination(options, request->command, err);
}
