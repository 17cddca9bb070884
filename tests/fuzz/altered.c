/* Real cores with their binaries, and with some words changed: this reaches the readers of stacks,
 * heaps and runtimes, which made-up cores do not. COREWISE_FUZZ_CORES names a folder of folders,
 * each with a program and its *.core files. The input's first two bytes choose a core, and each
 * eight after them are one change. */
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/limits.h"
#include "base/source.h"
#include "pipeline/analyzer.h"
#include "support/synthetic_core.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { WORD = 8, CHANGE_SIZE = 8 };

struct original {
    struct bytes bytes;
    uint32_t *places; /* the offsets of its words that are not zero */
    size_t place_count;
    struct opened_core copy;
};

static struct {
    struct arena *arena;
    struct analysis_options options;
    struct analyzer *analyzer;
    struct original *originals;
    size_t count;
} cores;

static uint64_t word_at(const struct original *original, uint32_t offset)
{
    uint64_t word;
    memcpy(&word, original->bytes.data + offset, sizeof word);
    return word;
}

static void load(struct original *original, const char *path)
{
    SCOPED(source_close) struct source source;
    struct error err;
    if (!source_open_any(&source, path, &err) ||
        !source_read_rest(&source, NAMED(LIMIT_TEXT_SIZE), cores.arena, &original->bytes, &err))
        abort();
    for (uint32_t at = 0; at + WORD <= original->bytes.size; at += WORD)
        if (word_at(original, at) != 0)
            *ARENA_PUSH(cores.arena, original->places, original->place_count) = at;
    opened_core_create(&original->copy, original->bytes);
}

static void load_all(void)
{
    const char *folder = getenv("COREWISE_FUZZ_CORES");
    glob_t found;
    struct error err;
    cores.arena = arena_open();
    if (!folder || glob(arena_format(cores.arena, "%s/*/*.core", folder), 0, NULL, &found) != 0)
        abort();
    cores.count = found.gl_pathc;
    cores.originals = ARENA_ARRAY(cores.arena, struct original, cores.count);
    for (size_t i = 0; i < cores.count; i++)
        load(&cores.originals[i], found.gl_pathv[i]);
    globfree(&found);

    cores.options.show_data = true;
    string_list_add(&cores.options.search.folders, folder, cores.arena);
    struct rules *rules = rules_open(&(struct rule_options){.no_user_rules = true}, &err);
    if (!rules)
        abort();
    cores.analyzer = analyzer_open(&cores.options, rules);
}

static uint64_t changed(const struct original *original, uint64_t word, struct cursor *change)
{
    uint64_t kind = cursor_uint(change, 1), operand = cursor_uint(change, 4);
    switch (kind % 6) {
    case 0:
        return word + (uint64_t)sign_extend(operand, 12);
    case 1:
        return word ^ UINT64_C(1) << operand % 64;
    case 2:
        return (uint64_t)sign_extend(operand, (unsigned)kind % 32 + 1);
    case 3:
        return (word & UINT32_MAX) | operand << 32;
    default:
        return word_at(original, original->places[operand % original->place_count]);
    }
}

static void write_changes(const struct original *original, struct cursor changes, bool undo)
{
    while (changes.size - changes.offset >= CHANGE_SIZE) {
        uint32_t at = original->places[cursor_uint(&changes, 3) % original->place_count];
        uint64_t old = word_at(original, at), word = changed(original, old, &changes);
        if (pwrite(original->copy.file, undo ? &old : &word, WORD, at) != WORD)
            abort();
    }
}

static void ignore_report(void *data, struct report *report)
{
    (void)data;
    (void)report;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!cores.analyzer)
        load_all();
    struct cursor input = cursor_over((struct bytes){data, size}, false);
    struct original *original = &cores.originals[cursor_uint(&input, 2) % cores.count];
    write_changes(original, input, false);
    analyzer_read(cores.analyzer, original->copy.path, ignore_report, NULL, &original->copy.error);
    write_changes(original, input, true);
    return 0;
}
