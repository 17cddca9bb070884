#include "cli/output.h"

#include <errno.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/heap.h"
#include "base/staged_file.h"
#include "cli/commands.h"
#include "dump/dump.h"

struct output {
    const char *name;
    struct staged_file *file; /* NULL for standard output */
    int failure;              /* the first errno */
};

static bool is_standard_output(const char *path)
{
    return !path || string_equal(path, "-");
}

struct output *output_open(const char *path, struct error *err)
{
    struct output output = {.name = "standard output"};
    if (!is_standard_output(path)) {
        output = (struct output){.name = path, .file = staged_file_open(path)};
        if (!output.file) {
            error_set(err, ERROR_OUTPUT, "cannot write %s: %s", path, strerror(errno));
            return NULL;
        }
    }
    return memcpy(heap_zeroed(1, sizeof output), &output, sizeof output);
}

void output_write(struct output *output, const void *data, size_t size)
{
    int fd = output->file ? staged_file_descriptor(output->file) : STDOUT_FILENO;
    if (!output->failure && !file_write_all(fd, data, size))
        output->failure = errno;
}

bool output_commit(struct output *output, struct error *err)
{
    if (!output->failure && output->file && !staged_file_commit(output->file))
        output->failure = errno;
    if (output->failure)
        return error_set(err, ERROR_OUTPUT, "cannot write %s: %s", output->name,
                         strerror(output->failure));
    return true;
}

void output_close(struct output *output)
{
    if (output->file)
        staged_file_close(output->file);
    free(output);
}

/* Equal for every path to one file, whether it exists or is yet to be made. */
static const char *file_key(const char *path, struct arena *arena)
{
    struct stat status;
    const char *name = "";
    if (stat(path, &status) != 0) {
        name = path_basename(path);
        if (stat(path_folder(path, arena), &status) != 0)
            return path;
    } else if (!S_ISREG(status.st_mode)) {
        return NULL;
    }
    return arena_format(arena, "%jx:%jx/%s", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
                        name);
}

/* An operand may be @LIST. */
static bool is_among(const char *key, struct string_list paths, struct arena *arena)
{
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        if (path && (string_equal(key, file_key(path, arena)) ||
                     (*path == '@' && string_equal(key, file_key(path + 1, arena)))))
            return true;
    }
    return false;
}

/* It may be an input by way of a folder or a list, and is never an earlier report. */
static bool is_core_or_binary(const char *path)
{
    SCOPED(file_close) const int fd = file_open_regular(path, NULL);
    uint8_t head[SOURCE_HEAD_SIZE];
    return fd >= 0 && dump_recognises((struct bytes){head, file_read_at(fd, 0, head, sizeof head)});
}

static bool would_overwrite_input(const struct options *options, const char *path, const char *key)
{
    const char *named[] = {options->analysis.log, options->analysis.search.exe};
    struct arena *arena = options->arena;
    return access(path, F_OK) == 0 &&
           (is_among(key, (struct string_list){named, COUNT_OF(named)}, arena) ||
            is_among(key, options->operands, arena) || is_among(key, options->rules.paths, arena));
}

bool output_check_clashes(const struct options *options, struct error *err)
{
    struct arena *arena = options->arena;
    const char *db = options->db ? file_key(options->db, arena) : NULL;
    struct string_list taken = {0};
    for (size_t i = 0; i < options->destination_count; i++) {
        const char *path = options->destinations[i].path;
        const char *flag = i ? "--also" : "-o";
        const char *key = is_standard_output(path) ? "-" : file_key(path, arena);
        if (!key)
            continue;
        if (string_list_has(taken, key))
            return error_set(err, ERROR_USAGE, "two reports would both go to %s",
                             is_standard_output(path) ? "standard output" : path);
        string_list_add(&taken, key, arena);
        if (is_standard_output(path))
            continue;
        if (string_equal(key, db) || would_overwrite_input(options, path, key))
            return error_set(err, ERROR_USAGE, "%s %s would overwrite an input", flag, path);
        if (is_core_or_binary(path))
            return error_set(err, ERROR_USAGE, "%s %s would overwrite a core or a binary", flag,
                             path);
    }
    return true;
}

bool output_check(const struct options *options, struct error *err)
{
    for (size_t i = 0; i < options->destination_count; i++) {
        const char *path = options->destinations[i].path;
        struct stat status;
        /* To open and close a named pipe would end the program that reads it. */
        if (path && stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
            continue;
        SCOPED(output_close) struct output *output = output_open(path, err);
        if (!output)
            return false;
    }
    return true;
}

int output_deliver_to(const char *path, const struct text *result)
{
    struct error err;
    SCOPED(output_close) struct output *output = output_open(path, &err);
    if (!output)
        return output_failure(&err);
    output_write(output, result->data, result->length);
    return output_commit(output, &err) ? STATUS_OK : output_failure(&err);
}

int output_deliver(const struct options *options, const struct text *result)
{
    return output_deliver_to(options->output, result);
}

static void say(const char *message, void (*escape)(struct text *, const char *))
{
    SCOPED(text_free) struct text line = {0};
    text_add(&line, "corewise: ");
    escape(&line, message);
    if (line.data[line.length - 1] != '\n')
        text_add_char(&line, '\n');
    file_write_all(STDERR_FILENO, line.data, line.length);
}

int output_failure(const struct error *err)
{
    /* Only a mistake in a rule is shown on several lines. */
    say(err->message, err->kind == ERROR_RULES ? escape_terminal_lines : escape_terminal);
    return error_is_about_input(err->kind) ? STATUS_INPUT : STATUS_USAGE;
}

PRINTF_LIKE(1, 0) static void say_formatted(const char *format, va_list arguments)
{
    SCOPED(text_free) struct text message = {0};
    text_vformat(&message, format, arguments);
    say(text_string(&message), escape_terminal);
}

int output_usage(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_formatted(format, arguments);
    va_end(arguments);
    return STATUS_USAGE;
}

void output_notice(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_formatted(format, arguments);
    va_end(arguments);
}
