#include "cli/output.h"

#include <errno.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/heap.h"
#include "base/staged_file.h"
#include "cli/commands.h"

struct output {
    const char *name;
    struct staged_file *file; /* NULL for standard output */
    int failure;              /* the first errno */
};

struct output *output_open(const char *path, struct error *err)
{
    struct output output = {.name = "standard output"};
    if (path && strcmp(path, "-") != 0) {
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

int output_deliver(const struct options *options, const struct text *result)
{
    struct error err;
    SCOPED(output_close) struct output *output = output_open(options->output, &err);
    if (!output)
        return output_failure(&err);
    output_write(output, result->data, result->length);
    return output_commit(output, &err) ? STATUS_OK : output_failure(&err);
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
