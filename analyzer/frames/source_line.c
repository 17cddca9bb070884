/* A binary may name any path as its source, so a line is quoted only from a file that is plainly
 * program text, and that nothing shows to have changed since it was compiled. */
#include <ctype.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/heap.h"
#include "base/limits.h"
#include "binary/dwarf/lines.h"
#include "frames/symbolize.h"

/* libiberty has it, but installs no header for it. */
void *md5_buffer(const char *buffer, size_t size, void *digest);

enum { LONGEST_QUOTED_LINE = 400 };

static const char *const source_suffixes[] = {
    ".c",  ".h",   ".cc",  ".cpp", ".cxx", ".c++", ".C",   ".hh",    ".hpp",  ".hxx", ".h++",
    ".H",  ".tcc", ".ipp", ".inl", ".tpp", ".cu",  ".cuh", ".m",     ".mm",   ".rs",  ".go",
    ".f",  ".F",   ".for", ".f90", ".F90", ".f95", ".f03", ".f08",   ".s",    ".S",   ".asm",
    ".y",  ".l",   ".d",   ".zig", ".adb", ".ads", ".pas", ".swift", ".cppm", ".py",  ".rb",
    ".pl", ".pm",  ".php", ".lua", ".js",  ".mjs", ".cjs", ".java",
};

static bool is_named_as_source(const char *path)
{
    const char *name = path_basename(path);
    const char *suffix = strrchr(name, '.');
    for (size_t i = 0; suffix && name[0] != '.' && i < COUNT_OF(source_suffixes); i++) {
        if (strcmp(suffix, source_suffixes[i]) == 0)
            return true;
    }
    return false;
}

/* The first map whose OLD is a leading part of the path, in whole components. */
static const char *mapped_path(const char *path, struct string_list maps, struct arena *arena)
{
    for (size_t i = 0; i < maps.count; i++) {
        const char *map = maps.items[i];
        const char *equals = strchr(map, '=');
        if (!equals)
            continue;
        size_t length = (size_t)(equals - map);
        while (length > 0 && map[length - 1] == '/')
            length--;
        if (strncmp(path, map, length) == 0 && path[length] == '/')
            return path_join(equals[1] ? equals + 1 : ".", path + length + 1, arena);
        if (path[0] != '/' && (equals == map || (length == 1 && map[0] == '.')))
            return path_join(equals + 1, path, arena);
    }
    return NULL;
}

/* A link could lead from a harmless name to any file, so the real name must pass too. */
static char *read_source(const char *path, struct crash *crash, struct stat *status)
{
    SCOPED(free) char *real = realpath(path, NULL);
    heap_unless_exhausted(real);
    if (!real || !is_named_as_source(real))
        return NULL;
    SCOPED(file_close) const int fd = file_open_regular(real, status);
    if (fd < 0)
        return NULL;
    if ((uint64_t)status->st_size > LIMIT_SOURCE_SIZE) {
        crash_warn(crash, "limit", "%s is too large to quote from (LIMIT_SOURCE_SIZE)", path);
        return NULL;
    }
    size_t size = (size_t)status->st_size;
    char *text = heap_zeroed(size + 1, 1);
    if (file_read_at(fd, 0, text, size) == size && strlen(text) == size)
        return text;
    free(text);
    return NULL;
}

/* The word of a function's name that its definition spells. A lambda or a closure has none, so
 * this is then that of the function around it, and `*is_own` is false. */
static const char *spelled_name(const char *function, bool *is_own, struct arena *arena)
{
    const char *word = "";
    size_t word_length = 0;
    int depth = 0;
    for (const char *at = function; *at && !string_starts_with(at, "operator()");) {
        size_t length = 0;
        while (is_identifier_char(at[length]))
            length++;
        if (length == 0)
            depth += (strchr("<({[", *at) != NULL) - (strchr(">)}]", *at) != NULL);
        bool is_made_up = isdigit((unsigned char)*at) || (at > function && at[-1] == '$') ||
                          (string_starts_with(at, "func") && isdigit((unsigned char)at[4]));
        if (length > 0 && depth == 0 && !is_made_up) {
            word = at;
            word_length = length;
            if (length == strlen("operator") && string_starts_with(at, "operator"))
                break;
        }
        at += length > 0 ? length : 1;
    }
    *is_own = word[word_length] == '\0' || word[word_length] == '<';
    /* Fortran adds underscores. */
    while (word_length > 1 && word[word_length - 1] == '_')
        word_length--;
    return arena_substring(arena, word, word_length);
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; *word && (at = strcasestr(at, word)) != NULL; at++) {
        if ((at == text || !isalnum((unsigned char)at[-1])) &&
            !isalnum((unsigned char)at[strlen(word)]))
            return true;
    }
    return false;
}

/* As with a test framework's TEST(suite, name), which makes up the function's name. */
static bool is_macro_call(const char *line)
{
    line += strspn(line, " \t");
    size_t length = strspn(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
    return length > 1 && line[length] == '(';
}

static bool has_checksum(const char *text, const uint8_t *expected)
{
    uint32_t digest[MD5_SIZE / sizeof(uint32_t)];
    md5_buffer(text, strlen(text), digest);
    return memcmp(digest, expected, MD5_SIZE) == 0;
}

/* "" past the end. */
static char *copy_line(const char *text, uint32_t number, struct arena *arena)
{
    for (; *text && number > 1; number--) {
        text = strchrnul(text, '\n');
        text += *text != '\0';
    }
    return arena_substring(arena, text, strcspn(text, "\r\n"));
}

/* Without a checksum, the file must bear out what DWARF says of it. */
static bool bears_out(const struct frame *frame, const char *text, const char *line,
                      struct arena *arena)
{
    size_t indent = strspn(line, " \t");
    if (!is_present(frame->function) || string_starts_with(line + indent, "//") ||
        (frame->column > 1 && (frame->column <= indent || frame->column > strlen(line) + 1)))
        return false;
    bool is_own;
    const char *name = spelled_name(frame->function, &is_own, arena);
    if (frame->function_line == 0)
        return has_word(text, name);
    const char *heading = copy_line(text, frame->function_line, arena);
    return has_word(is_own ? heading : text, name) || is_macro_call(heading);
}

static bool is_newer(const struct stat *a, const struct stat *b)
{
    return a->st_mtim.tv_sec != b->st_mtim.tv_sec ? a->st_mtim.tv_sec > b->st_mtim.tv_sec
                                                  : a->st_mtim.tv_nsec > b->st_mtim.tv_nsec;
}

static bool is_newer_than_module(const struct stat *source, const struct crash *crash,
                                 const struct frame *frame)
{
    const struct module_record *module =
        frame->module ? crash_module_named(crash, frame->module) : NULL;
    struct stat binary;
    return module && module->file && stat(module->file, &binary) == 0 && is_newer(source, &binary);
}

/* A script is read as it runs, so one that has changed since the core was written is another. */
static bool is_script_that_ran(const struct stat *source, const struct crash *crash,
                               const struct frame *frame, const char *text)
{
    struct stat core;
    if (!is_present(frame->function) || stat(crash->path, &core) != 0 || is_newer(source, &core))
        return false;
    const char *name = frame->function + strlen(frame->function);
    while (name > frame->function &&
           (is_identifier_char(name[-1]) || (unsigned char)name[-1] > '~'))
        name--;
    return !*name || strchr(frame->function, ' ') || string_equal(name, "main") ||
           strstr(text, name);
}

void symbolize_quote_line(struct crash *crash, struct frame *frame,
                          const struct symbol_options *options)
{
    if (!is_present(frame->path) || frame->line == 0 || !is_named_as_source(frame->path))
        return;
    struct arena *arena = crash->arena;
    const char *mapped = mapped_path(frame->path, options->source_maps, arena);
    struct stat status;
    SCOPED(free) char *text = read_source(mapped ? mapped : frame->path, crash, &status);
    if (!text)
        return;
    char *line = copy_line(text, frame->line, arena);
    /* A copy that the user points to is as new as its checkout, so its date says nothing. */
    bool is_same = frame->language ? is_script_that_ran(&status, crash, frame, text)
                   : frame->source_md5
                       ? has_checksum(text, frame->source_md5)
                       : bears_out(frame, text, line, arena) &&
                             (mapped || !is_newer_than_module(&status, crash, frame));
    line += strspn(line, " \t");
    size_t length = strlen(line);
    while (length > 0 && isblank((unsigned char)line[length - 1]))
        line[--length] = '\0';
    if (is_same && length > 0 && length <= LONGEST_QUOTED_LINE)
        frame->source = utf8_repaired(line, arena);
}
