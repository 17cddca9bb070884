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

static void put(const struct synthetic_core *dump, struct text *out, uint64_t value, size_t width)
{
    for (size_t i = 0; i < width; i++)
        text_add_char(out, (char)(value >> 8 * (dump->big_endian ? width - 1 - i : i)));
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

void synthetic_free(struct synthetic_core *dump)
{
    text_free(&dump->notes);
    free(dump->segments);
}

void synthetic_note(struct synthetic_core *dump, const char *owner, uint32_t type,
                    struct bytes contents)
{
    put(dump, &dump->notes, strlen(owner) + 1, 4);
    put(dump, &dump->notes, contents.size, 4);
    put(dump, &dump->notes, type, 4);
    add_padded(&dump->notes, owner, strlen(owner) + 1);
    add_padded(&dump->notes, contents.data, contents.size);
}

void synthetic_words(struct synthetic_core *dump, const char *owner, uint32_t type,
                     const uint64_t *words, size_t count)
{
    SCOPED(text_free) struct text note = {0};
    for (size_t i = 0; i < count; i++)
        put(dump, &note, words[i], dump->word_size);
    synthetic_note(dump, owner, type, bytes_of(&note));
}

void synthetic_thread(struct synthetic_core *dump, int tid, int signal, const uint64_t *words,
                      size_t count)
{
    bool wide = dump->word_size == 8;
    SCOPED(text_free) struct text note = {0};
    pad_to(&note, 12);
    put(dump, &note, (uint64_t)signal, 2);
    pad_to(&note, wide ? 32 : 24);
    put(dump, &note, (uint64_t)tid, 4);
    pad_to(&note, wide ? 112 : 72);
    for (size_t i = 0; i < count; i++)
        put(dump, &note, words[i], dump->word_size);
    synthetic_note(dump, "CORE", NT_PRSTATUS, bytes_of(&note));
}

void synthetic_siginfo(struct synthetic_core *dump, int signal, int code, uint64_t address)
{
    SCOPED(text_free) struct text note = {0};
    put(dump, &note, (uint64_t)signal, 4);
    pad_to(&note, 8);
    put(dump, &note, (uint64_t)code, 4);
    pad_to(&note, dump->word_size == 8 ? 16 : 12);
    put(dump, &note, address, dump->word_size);
    pad_to(&note, 128);
    synthetic_note(dump, "CORE", NT_SIGINFO, bytes_of(&note));
}

void synthetic_files(struct synthetic_core *dump, uint64_t page_size,
                     const struct synthetic_file *files, size_t count)
{
    SCOPED(text_free) struct text note = {0};
    put(dump, &note, count, dump->word_size);
    put(dump, &note, page_size, dump->word_size);
    for (size_t i = 0; i < count; i++) {
        put(dump, &note, files[i].start, dump->word_size);
        put(dump, &note, files[i].end, dump->word_size);
        put(dump, &note, files[i].page, dump->word_size);
    }
    for (size_t i = 0; i < count; i++)
        text_add_bytes(&note, files[i].path, strlen(files[i].path) + 1);
    synthetic_note(dump, "CORE", NT_FILE, bytes_of(&note));
}

void synthetic_segment(struct synthetic_core *dump, struct synthetic_segment segment)
{
    size_t count = dump->segment_count++;
    if ((count & (count - 1)) == 0)
        dump->segments = heap_resize(dump->segments, 2 * count + 1, sizeof segment);
    dump->segments[count] = segment;
}

static void put_program_header(const struct synthetic_core *dump, struct text *out, uint32_t type,
                               uint64_t offset, const struct synthetic_segment *segment)
{
    size_t word = dump->word_size;
    put(dump, out, type, 4);
    put(dump, out, segment->permits, word == 8 ? 4 : 0);
    put(dump, out, offset, word);
    put(dump, out, segment->start, word);
    put(dump, out, 0, word);
    put(dump, out, segment->contents.size, word);
    put(dump, out, segment->size, word);
    put(dump, out, segment->permits, word == 4 ? 4 : 0);
    put(dump, out, 4, word);
}

void synthetic_write(const struct synthetic_core *dump, struct text *out)
{
    size_t word = dump->word_size, count = dump->segment_count + 1;
    bool wide = word == 8, extended = count >= PN_XNUM;
    size_t header_size = wide ? 64 : 52, entry_size = wide ? 56 : 32, section_size = wide ? 64 : 40;
    uint64_t offset = header_size + count * entry_size, end = offset + dump->notes.length;
    for (size_t i = 0; i < dump->segment_count; i++)
        end += dump->segments[i].contents.size;

    const uint8_t ident[EI_NIDENT] = {0x7f,
                                      'E',
                                      'L',
                                      'F',
                                      wide ? ELFCLASS64 : ELFCLASS32,
                                      dump->big_endian ? ELFDATA2MSB : ELFDATA2LSB,
                                      EV_CURRENT,
                                      dump->os_abi};
    const uint64_t fields[][2] = {
        {ET_CORE, 2},
        {dump->elf_machine, 2},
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
        put(dump, out, fields[i][0], fields[i][1]);

    put_program_header(dump, out, PT_NOTE, offset,
                       &(struct synthetic_segment){.contents = bytes_of(&dump->notes)});
    offset += dump->notes.length;
    for (size_t i = 0; i < dump->segment_count; i++) {
        put_program_header(dump, out, PT_LOAD, offset, &dump->segments[i]);
        offset += dump->segments[i].contents.size;
    }
    text_add_bytes(out, text_string(&dump->notes), dump->notes.length);
    for (size_t i = 0; i < dump->segment_count; i++)
        if (dump->segments[i].contents.size)
            text_add_bytes(out, dump->segments[i].contents.data, dump->segments[i].contents.size);
    if (extended) {
        pad_to(out, end + (wide ? 44 : 28));
        put(dump, out, count, 4);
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

const struct dump *opened_core_open(struct opened_core *opened, struct bytes bytes)
{
    opened_core_create(opened, bytes);
    if (source_open(&opened->source, opened->path, &opened->error))
        opened->dump = dump_open(&opened->source, opened->arena, &opened->error);
    return opened->dump;
}

const struct dump *opened_core_synthesise(struct opened_core *opened,
                                          const struct synthetic_core *dump)
{
    SCOPED(text_free) struct text file = {0};
    synthetic_write(dump, &file);
    return opened_core_open(opened, bytes_of(&file));
}

void opened_core_close(struct opened_core *opened)
{
    if (opened->dump)
        dump_close(opened->dump);
    source_close(&opened->source);
    file_close(&opened->file);
    arena_close(opened->arena);
}
