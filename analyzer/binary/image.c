#include "binary/image.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/heap.h"
#include "base/text.h"

struct image_work {
    const struct image_key *key;
    void *work;
};

static const char *name_in(struct bytes names, uint32_t offset)
{
    /* With a NUL at its end, every string in the table is terminated. */
    if (offset >= names.size || names.data[names.size - 1] != '\0')
        return "";
    return (const char *)names.data + offset;
}

static void read_sections(struct image *image)
{
    const struct elf_header *header = &image->layout.header;
    image->sections_read = true;
    if (!header->sections_at)
        return;
    struct bytes table = bytes_from(image->bytes, header->sections_at);
    /* Numbers too large for the ELF header are kept in the first entry. */
    struct section_header first = elf_read_section(header, table, 0);
    uint64_t count = header->section_count ? header->section_count : first.size;
    size_t names_index = header->section_names == SHN_XINDEX ? first.link : header->section_names;
    if (larger_of(count, 1) > table.size / elf_section_size(header->word_size)) {
        if (image->mapped)
            image_add_loss(image, "debug-unusable",
                           "%s is cut short, so its symbols and debug information are lost",
                           image->path);
        return;
    }
    struct section_header strings = elf_read_section(header, table, names_index);
    struct bytes names = bytes_slice(image->bytes, strings.offset, strings.size);
    image->section_count = (size_t)count;
    image->sections = ARENA_ARRAY(image->arena, struct section, image->section_count);
    for (size_t i = 0; i < image->section_count; i++) {
        struct section_header raw = elf_read_section(header, table, i);
        struct section *section = &image->sections[i];
        *section = (struct section){.name = name_in(names, raw.name),
                                    .type = raw.type,
                                    .flags = raw.flags,
                                    .address = raw.address,
                                    .size = raw.size};
        if (raw.type != SHT_NOBITS && raw.type != SHT_NULL)
            section->bytes = bytes_slice(image->bytes, raw.offset, raw.size);
    }
}

static void read_notes(struct image *image)
{
    const struct layout *layout = &image->layout;
    bool big_endian = layout->header.big_endian;
    for (size_t i = 0; i < layout->count; i++) {
        const struct segment *segment = &layout->segments[i];
        if (segment->type == PT_NOTE)
            elf_read_notes(bytes_slice(image->bytes, segment->offset, segment->file_size),
                           big_endian, segment->alignment, &image->notes);
    }
    if (image->notes.build_id.size)
        return;
    /* A dwz file has no segments, and a debug file's may describe the binary that it came from. */
    read_sections(image);
    for (size_t i = 0; i < image->section_count; i++)
        if (image->sections[i].type == SHT_NOTE)
            elf_read_notes(image->sections[i].bytes, big_endian, 4, &image->notes);
}

static struct image *adopt(struct bytes bytes, bool mapped, const char *path)
{
    struct arena *arena = arena_open();
    struct image *image = ARENA_NEW(arena, struct image);
    *image = (struct image){
        .arena = arena, .path = arena_string(arena, path), .bytes = bytes, .mapped = mapped};
    struct elf_header header;
    if (!elf_read_header(bytes, &header) || header.type == ET_CORE) {
        image_close(image);
        errno = ENOEXEC;
        return NULL;
    }
    image->word_size = header.word_size;
    image->big_endian = header.big_endian;
    image->machine = header.machine;
    uint64_t table_size = (uint64_t)header.segment_count * elf_segment_size(header.word_size);
    image->layout =
        elf_read_layout(&header, bytes_slice(bytes, header.segments_at, table_size), arena);
    read_notes(image);
    return image;
}

/* A member of an archive need not begin at a page's start. */
struct image *image_map(struct file_span file, const char *path)
{
    if (file.size < EI_NIDENT || file.size > SIZE_MAX / 2) {
        errno = file.size < EI_NIDENT ? ENOEXEC : EFBIG;
        return NULL;
    }
    const size_t size = (size_t)file.size, before = (size_t)(file.start % (uint64_t)getpagesize());
    const uint8_t *data =
        mmap(NULL, before + size, PROT_READ, MAP_PRIVATE, file.fd, (off_t)(file.start - before));
    if (data != MAP_FAILED)
        return adopt((struct bytes){data + before, size}, true, path);
    /* A core or an archive among the binaries is no loss, however large. */
    int error = errno;
    uint8_t head[sizeof(Elf64_Ehdr)];
    struct elf_header header;
    bool is_elf = elf_read_header(
        (struct bytes){head, file_read_at(file.fd, file.start, head, sizeof head)}, &header);
    errno = is_elf && header.type != ET_CORE ? error : ENOEXEC;
    return NULL;
}

struct image *image_open(const char *path)
{
    SCOPED(file_span_close) const struct file_span file = file_open_span(path);
    return file.fd < 0 ? NULL : image_map(file, path);
}

bool image_is_unreadable(int error)
{
    return error != ENOENT && error != ENOTDIR && error != EISDIR && error != EINVAL &&
           error != ELOOP && error != ENAMETOOLONG && error != ENOEXEC;
}

struct image *image_from_memory(uint8_t *data, size_t size, const char *name)
{
    return adopt((struct bytes){data, size}, false, name);
}

void image_close(struct image *image)
{
    for (size_t i = image->kept_count; i-- > 0;)
        if (image->kept[i].key->release)
            image->kept[i].key->release(image->kept[i].work);
    if (image->elf)
        elf_end(image->elf);
    const size_t before = (uintptr_t)image->bytes.data % (size_t)getpagesize();
    if (image->mapped)
        munmap((void *)(image->bytes.data - before), before + image->bytes.size);
    else
        free((void *)image->bytes.data);
    arena_close(image->arena);
}

bool image_is_debug_only(struct image *image)
{
    const struct section *text = image_section(image, ".text");
    return text && text->type == SHT_NOBITS;
}

bool image_is_relocatable(const struct image *image)
{
    return image->layout.header.type == ET_REL;
}

/* libelf changes a section's header in place when it inflates the section. The rest of the file
 * stays read-only, and so does not count against a worker's limit on memory. */
static bool let_libelf_write(struct image *image)
{
    size_t count = 0;
    image_sections(image, &count);
    if (!image->mapped || !count)
        return true;
    const struct elf_header *header = &image->layout.header;
    size_t start = (size_t)header->sections_at & -(size_t)sysconf(_SC_PAGESIZE);
    size_t end = (size_t)header->sections_at + count * elf_section_size(header->word_size);
    return mprotect((void *)(image->bytes.data + start), end - start, PROT_READ | PROT_WRITE) == 0;
}

Elf *image_elf(struct image *image)
{
    errno = 0;
    if (!image->elf && elf_version(EV_CURRENT) != EV_NONE && let_libelf_write(image))
        image->elf = elf_memory((char *)image->bytes.data, image->bytes.size);
    return heap_unless_exhausted(image->elf) ? image->elf : NULL;
}

const struct section *image_sections(struct image *image, size_t *count)
{
    if (!image->sections_read)
        read_sections(image);
    *count = image->section_count;
    return image->sections;
}

const struct section *image_section(struct image *image, const char *name)
{
    size_t count = 0;
    const struct section *sections = image_sections(image, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(sections[i].name, name) == 0)
            return &sections[i];
    return NULL;
}

struct cursor image_cursor(struct image *image, const char *section)
{
    const struct section *found = image_section(image, section);
    return cursor_over(found ? found->bytes : (struct bytes){0}, image->big_endian);
}

const struct section *image_section_at(struct image *image, uint64_t address)
{
    size_t count = 0;
    const struct section *sections = image_sections(image, &count);
    for (size_t i = 0; i < count; i++) {
        const struct section *section = &sections[i];
        /* .tbss takes no room: its addresses are those of the sections after it. */
        bool takes_room = section->flags & SHF_ALLOC &&
                          !(section->flags & SHF_TLS && section->type == SHT_NOBITS);
        if (takes_room && address - section->address < section->size)
            return section;
    }
    return NULL;
}

struct bytes image_bytes_at(const struct image *image, uint64_t address)
{
    const struct segment *segment = layout_load_at(&image->layout, address);
    if (segment)
        return bytes_from(bytes_slice(image->bytes, segment->offset, segment->file_size),
                          address - segment->address);
    return (struct bytes){0};
}

struct bytes image_dynamic(const struct image *image)
{
    const struct segment *segment = layout_find(&image->layout, PT_DYNAMIC);
    return segment ? image_bytes_at(image, segment->address) : (struct bytes){0};
}

void image_add_loss(struct image *image, const char *code, const char *format, ...)
{
    SCOPED(text_free) struct text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < image->loss_count; i++)
        if (strcmp(image->losses[i].message, text_string(&message)) == 0)
            return;
    if (image->loss_count <= LIMIT_WARNINGS)
        *ARENA_PUSH(image->arena, image->losses, image->loss_count) =
            (struct warning){code, .message = text_copy(&message, image->arena)};
}

void *image_work(struct image *image, const struct image_key *key)
{
    for (size_t i = 0; i < image->kept_count; i++)
        if (image->kept[i].key == key)
            return image->kept[i].work;
    void *work = ARENA_ARRAY(image->arena, uint8_t, key->size);
    *ARENA_PUSH(image->arena, image->kept, image->kept_count) = (struct image_work){key, work};
    if (key->start)
        key->start(work, image);
    return work;
}

void image_release(const struct image *image, struct bytes bytes)
{
    const size_t before = (uintptr_t)bytes.data % (size_t)getpagesize();
    if (image->mapped && bytes.size)
        madvise((void *)(bytes.data - before), bytes.size + before, MADV_DONTNEED);
}
