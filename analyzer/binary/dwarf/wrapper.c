#include "binary/dwarf/wrapper.h"

#include <elf.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/heap.h"

/* The null section and the table of names come before the wrapped ones. */
enum { NAMES_SECTION = 1, FIRST_WRAPPED = 2 };

struct writer {
    uint8_t *at;
    size_t word_size;
    bool big_endian;
};

static void put(struct writer *writer, size_t width, uint64_t value)
{
    writer->at = store_uint(writer->at, width, value, writer->big_endian);
}

static void put_file_header(struct writer *writer, uint16_t machine, size_t section_count)
{
    const uint8_t identity[EI_NIDENT] = {ELFMAG0,
                                         ELFMAG1,
                                         ELFMAG2,
                                         ELFMAG3,
                                         [EI_CLASS] =
                                             writer->word_size == 8 ? ELFCLASS64 : ELFCLASS32,
                                         [EI_DATA] = writer->big_endian ? ELFDATA2MSB : ELFDATA2LSB,
                                         [EI_VERSION] = EV_CURRENT};
    writer->at = mempcpy(writer->at, identity, sizeof identity);
    put(writer, 2, ET_DYN);
    put(writer, 2, machine);
    put(writer, 4, EV_CURRENT);
    writer->at += 2 * writer->word_size;                                /* e_entry, e_phoff */
    put(writer, writer->word_size, elf_header_size(writer->word_size)); /* e_shoff */
    writer->at += 4;                                                    /* e_flags */
    put(writer, 2, elf_header_size(writer->word_size));
    writer->at += 4; /* e_phentsize, e_phnum */
    put(writer, 2, elf_section_size(writer->word_size));
    put(writer, 2, section_count);
    put(writer, 2, NAMES_SECTION);
}

static void put_section_header(struct writer *writer, size_t name_at, uint32_t type,
                               uint64_t address, size_t offset, size_t size)
{
    put(writer, 4, name_at);
    put(writer, 4, type);
    writer->at += writer->word_size; /* sh_flags */
    put(writer, writer->word_size, address);
    put(writer, writer->word_size, offset);
    put(writer, writer->word_size, size);
    writer->at += 8 + 2 * writer->word_size; /* sh_link, sh_info, sh_addralign, sh_entsize */
}

/* The start of an ELF file, on the heap. Unless the sections are to follow it, each is said to be
 * one byte long. */
static uint8_t *write_headers(const struct image *like, const struct wrapped_section *sections,
                              size_t count, bool sections_follow, size_t *size)
{
    struct writer writer = {NULL, like->word_size, like->big_endian};
    size_t names_at = elf_header_size(writer.word_size) +
                      (FIRST_WRAPPED + count) * elf_section_size(writer.word_size);
    size_t names_size = 1;
    for (size_t i = 0; i < count; i++)
        names_size += strlen(sections[i].name) + 1;
    *size = names_at + names_size;
    uint8_t *headers = writer.at = heap_zeroed(*size, 1);

    put_file_header(&writer, like->machine, FIRST_WRAPPED + count);
    put_section_header(&writer, 0, SHT_NULL, 0, 0, 0);
    put_section_header(&writer, 0, SHT_STRTAB, 0, names_at, names_size);
    size_t name_at = 1;
    size_t offset = *size;
    for (size_t i = 0; i < count; i++) {
        size_t name_size = strlen(sections[i].name) + 1;
        memcpy(headers + names_at + name_at, sections[i].name, name_size);
        put_section_header(&writer, sections[i].bytes.size > 0 ? name_at : 0, SHT_PROGBITS,
                           sections[i].address, sections_follow ? offset : names_at,
                           sections_follow ? sections[i].bytes.size : 1);
        offset += sections[i].bytes.size;
        name_at += name_size;
    }
    return headers;
}

int debug_wrapper_file(const struct image *like, const struct wrapped_section *sections,
                       size_t count)
{
    size_t size;
    SCOPED(free) uint8_t *headers = write_headers(like, sections, count, true, &size);
    const int fd = memfd_create("corewise-dwarf", MFD_CLOEXEC);
    bool written = fd >= 0 && file_write_all(fd, headers, size);
    for (size_t i = 0; written && i < count; i++)
        written = file_write_all(fd, sections[i].bytes.data, sections[i].bytes.size);
    if (!written)
        file_close(&fd);
    return written ? fd : -1;
}

static bool point_at(Elf_Data *data, struct bytes bytes)
{
    if (data) {
        data->d_buf = (void *)bytes.data;
        data->d_size = bytes.size;
    }
    return heap_unless_exhausted(data);
}

void debug_wrapper_open(struct debug_wrapper *wrapper, const struct image *like,
                        const struct wrapped_section *sections, size_t count)
{
    size_t size;
    *wrapper =
        (struct debug_wrapper){.headers = write_headers(like, sections, count, false, &size)};
    elf_version(EV_CURRENT);
    errno = 0;
    wrapper->elf = elf_memory((char *)wrapper->headers, size);
    for (size_t i = 0; i < count; i++) {
        /* libdw 0.188 asks libelf for a section's data, and later releases for its raw data. */
        Elf_Scn *section = elf_getscn(wrapper->elf, FIRST_WRAPPED + i);
        if (!point_at(elf_getdata(section, NULL), sections[i].bytes) ||
            !point_at(elf_rawdata(section, NULL), sections[i].bytes))
            return;
    }
    wrapper->dwarf = dwarf_begin_elf(wrapper->elf, DWARF_C_READ, NULL);
    heap_unless_exhausted(wrapper->dwarf);
}

void debug_wrapper_close(struct debug_wrapper *wrapper)
{
    dwarf_end(wrapper->dwarf);
    elf_end(wrapper->elf);
    free(wrapper->headers);
}
