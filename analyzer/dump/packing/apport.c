#include "dump/packing/apport.h"

#include <inttypes.h>

#include "base/limits.h"
#include "base/strings.h"

enum { BUFFER_SIZE = 32768, LINE_SIZE = 4200, END = -1 };

struct apport {
    struct source *source;
    const char *executable;
    bool failed, ended, at_line_start;
    uint32_t bits; /* decoded, but not yet a whole byte */
    unsigned bit_count;
    size_t next, filled;
    uint8_t buffer[BUFFER_SIZE];
};

bool apport_recognises(struct bytes head)
{
    static const char first_key[] = "ProblemType: ";
    return bytes_start_with(head, first_key, sizeof first_key - 1);
}

static int next_character(struct apport *apport, struct error *err)
{
    if (apport->next == apport->filled) {
        apport->next = 0;
        apport->failed =
            !source_read(apport->source, apport->buffer, BUFFER_SIZE, &apport->filled, err);
        if (apport->failed || apport->filled == 0) {
            apport->filled = 0;
            return END;
        }
    }
    return apport->buffer[apport->next++];
}

/* Keeps the start of a long line. False at the end of the text, or of what we will read of it. */
static bool read_line(struct apport *apport, char line[LINE_SIZE], struct error *err)
{
    size_t length = 0;
    for (int c; (c = next_character(apport, err)) != '\n';) {
        if (c == END || apport->source->position > LIMIT_TEXT_SIZE)
            return false;
        if (c != '\r' && length < LINE_SIZE - 1)
            line[length++] = (char)c;
    }
    line[length] = '\0';
    return true;
}

struct apport *apport_open(struct source *source, struct arena *arena, struct error *err)
{
    static const char executable_key[] = "ExecutablePath: ";
    struct apport *apport = ARENA_NEW(arena, struct apport);
    apport->source = source;
    apport->at_line_start = true;
    char line[LINE_SIZE];
    while (read_line(apport, line, err)) {
        if (string_equal(line, "CoreDump: base64"))
            return apport;
        if (!apport->executable && string_starts_with(line, executable_key))
            apport->executable = arena_string(arena, line + sizeof executable_key - 1);
    }
    if (apport->failed)
        return NULL;
    if (source->position > LIMIT_TEXT_SIZE)
        error_set(err, ERROR_LIMIT,
                  "%s: an apport report with no core in its first %" PRIu64
                  " MiB (LIMIT_TEXT_SIZE)",
                  source->path, LIMIT_TEXT_SIZE / MIB(1));
    else
        error_set(err, ERROR_NOT_A_CRASH, "%s: an apport report that holds no core dump",
                  source->path);
    return NULL;
}

const char *apport_executable(const struct apport *apport)
{
    return apport->executable;
}

static int base64_digit(int c)
{
    if (c >= 'a' && c <= 'z')
        return c - 'a' + 26;
    if (c >= 'A' && c <= 'Z')
        return c - 'A';
    if (c >= '0' && c <= '9')
        return c - '0' + 52;
    if (c == '+')
        return 62;
    return c == '/' ? 63 : -1;
}

bool apport_read(struct apport *apport, uint8_t *out, size_t size, size_t *got, struct error *err)
{
    for (*got = 0; *got < size && !apport->ended;) {
        int c = next_character(apport, err);
        apport->ended = c == END || (apport->at_line_start && c != ' ');
        apport->at_line_start = c == '\n';
        int digit = base64_digit(c);
        if (c == '=')
            apport->bit_count = 0;
        if (digit < 0 || apport->ended)
            continue;
        apport->bits = apport->bits << 6 | (uint32_t)digit;
        apport->bit_count += 6;
        if (apport->bit_count >= 8) {
            apport->bit_count -= 8;
            out[(*got)++] = (uint8_t)(apport->bits >> apport->bit_count);
        }
    }
    return !apport->failed;
}
