#include "support/synthetic_core.h"

#include <elf.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/heap.h"

static struct bytes bytes_of(const struct text *text)
{
    return (struct bytes){(const uint8_t *)text_string(text), text->length};
}

static void put(const struct synthetic_core *core, struct text *out, uint64_t value, size_t width)
{
    for (size_t i = 0; i < width; i++)
        text_add_char(out, (char)(value >> 8 * (core->big_endian ? width - 1 - i : i)));
}

static void pad_to(struct text *out, size_t length)
{
    text_add_repeated(out, 0, length - out->length);
}

static void add_padded(struct text *out, const void *data, size_t size)
{
    text_add_bytes(out, data, size);
    text_add_repeated(out, 0, -size % 4);
}

void synthetic_free(struct synthetic_core *core)
{
    text_free(&core->notes);
    free(core->segments);
}

void synthetic_note(struct synthetic_core *core, const char *owner, uint32_t type,
                    struct bytes contents)
{
    put(core, &core->notes, strlen(owner) + 1, 4);
    put(core, &core->notes, contents.size, 4);
    put(core, &core->notes, type, 4);
    add_padded(&core->notes, owner, strlen(owner) + 1);
    add_padded(&core->notes, contents.data, contents.size);
}

void synthetic_words(struct synthetic_core *core, const char *owner, uint32_t type,
                     const uint64_t *words, size_t count)
{
    SCOPED(text_free) struct text note = {0};
    for (size_t i = 0; i < count; i++)
        put(core, &note, words[i], core->word_size);
    synthetic_note(core, owner, type, bytes_of(&note));
}

void synthetic_thread(struct synthetic_core *core, int tid, int signal, const uint64_t *words,
                      size_t count)
{
    bool wide = core->word_size == 8;
    SCOPED(text_free) struct text note = {0};
    pad_to(&note, 12);
    put(core, &note, (uint64_t)signal, 2);
    pad_to(&note, wide ? 32 : 24);
    put(core, &note, (uint64_t)tid, 4);
    pad_to(&note, wide ? 112 : 72);
    for (size_t i = 0; i < count; i++)
        put(core, &note, words[i], core->word_size);
    synthetic_note(core, "CORE", NT_PRSTATUS, bytes_of(&note));
}

void synthetic_siginfo(struct synthetic_core *core, int signal, int code, uint64_t address)
{
    SCOPED(text_free) struct text note = {0};
    put(core, &note, (uint64_t)signal, 4);
    pad_to(&note, 8);
    put(core, &note, (uint64_t)code, 4);
    pad_to(&note, core->word_size == 8 ? 16 : 12);
    put(core, &note, address, core->word_size);
    pad_to(&note, 128);
    synthetic_note(core, "CORE", NT_SIGINFO, bytes_of(&note));
}

void synthetic_files(struct synthetic_core *core, uint64_t page_size,
                     const struct synthetic_file *files, size_t count)
{
    SCOPED(text_free) struct text note = {0};
    put(core, &note, count, core->word_size);
    put(core, &note, page_size, core->word_size);
    for (size_t i = 0; i < count; i++) {
        put(core, &note, files[i].start, core->word_size);
        put(core, &note, files[i].end, core->word_size);
        put(core, &note, files[i].page, core->word_size);
    }
    for (size_t i = 0; i < count; i++)
        text_add_bytes(&note, files[i].path, strlen(files[i].path) + 1);
    synthetic_note(core, "CORE", NT_FILE, bytes_of(&note));
}

void synthetic_segment(struct synthetic_core *core, struct synthetic_segment segment)
{
    size_t count = core->segment_count++;
    if ((count & (count - 1)) == 0)
        core->segments = heap_resize(core->segments, 2 * count + 1, sizeof segment);
    core->segments[count] = segment;
}

static void put_program_header(const struct synthetic_core *core, struct text *out, uint32_t type,
                               uint64_t offset, const struct synthetic_segment *segment)
{
    size_t word = core->word_size;
    put(core, out, type, 4);
    put(core, out, segment->permits, word == 8 ? 4 : 0);
    put(core, out, offset, word);
    put(core, out, segment->start, word);
    put(core, out, 0, word);
    put(core, out, segment->contents.size, word);
    put(core, out, segment->size, word);
    put(core, out, segment->permits, word == 4 ? 4 : 0);
    put(core, out, 4, word);
}

void synthetic_write(const struct synthetic_core *core, struct text *out)
{
    size_t word = core->word_size, count = core->segment_count + 1;
    bool wide = word == 8, extended = count >= PN_XNUM;
    size_t header_size = wide ? 64 : 52, entry_size = wide ? 56 : 32, section_size = wide ? 64 : 40;
    uint64_t offset = header_size + count * entry_size, end = offset + core->notes.length;
    for (size_t i = 0; i < core->segment_count; i++)
        end += core->segments[i].contents.size;

    const uint8_t ident[EI_NIDENT] = {0x7f,
                                      'E',
                                      'L',
                                      'F',
                                      wide ? ELFCLASS64 : ELFCLASS32,
                                      core->big_endian ? ELFDATA2MSB : ELFDATA2LSB,
                                      EV_CURRENT,
                                      core->os_abi};
    const uint64_t fields[][2] = {
        {ET_CORE, 2},
        {core->elf_machine, 2},
        {EV_CURRENT, 4},
        {0, word},
        {header_size, word},
        {extended ? end : 0, word},
        {0, 4},
        {header_size, 2},
        {entry_size, 2},
        {extended ? PN_XNUM : count, 2},
        {section_size, 2},
        {extended, 2},
        {0, 2},
    };
    text_add_bytes(out, ident, sizeof ident);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        put(core, out, fields[i][0], fields[i][1]);

    put_program_header(core, out, PT_NOTE, offset,
                       &(struct synthetic_segment){.contents = bytes_of(&core->notes)});
    offset += core->notes.length;
    for (size_t i = 0; i < core->segment_count; i++) {
        put_program_header(core, out, PT_LOAD, offset, &core->segments[i]);
        offset += core->segments[i].contents.size;
    }
    text_add_bytes(out, text_string(&core->notes), core->notes.length);
    for (size_t i = 0; i < core->segment_count; i++)
        if (core->segments[i].contents.size)
            text_add_bytes(out, core->segments[i].contents.data, core->segments[i].contents.size);
    if (extended) {
        pad_to(out, end + (wide ? 44 : 28));
        put(core, out, count, 4);
        pad_to(out, end + section_size);
    }
}

void opened_core_create(struct opened_core *opened, struct bytes bytes)
{
    *opened = (struct opened_core){
        .file = memfd_create("core", MFD_CLOEXEC), .source.fd = -1, .arena = arena_open()};
    if (!file_write_all(opened->file, bytes.data, bytes.size))
        abort();
    snprintf(opened->path, sizeof opened->path, "/proc/self/fd/%d", opened->file);
}

struct core *opened_core_open(struct opened_core *opened, struct bytes bytes)
{
    opened_core_create(opened, bytes);
    if (source_open(&opened->source, opened->path, &opened->error))
        opened->core = core_open(&opened->source, opened->arena, &opened->error);
    return opened->core;
}

struct core *opened_core_synthesise(struct opened_core *opened, const struct synthetic_core *core)
{
    SCOPED(text_free) struct text file = {0};
    synthetic_write(core, &file);
    return opened_core_open(opened, bytes_of(&file));
}

void opened_core_close(struct opened_core *opened)
{
    if (opened->core)
        core_close(opened->core);
    source_close(&opened->source);
    file_close(&opened->file);
    arena_close(opened->arena);
}
