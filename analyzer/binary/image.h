/* One ELF binary, shared by every core that has it loaded. Addresses here are the file's own:
 * add a module's bias for the live ones. Whatever an image returns lives as long as the image. */
#ifndef COREWISE_BINARY_IMAGE_H
#define COREWISE_BINARY_IMAGE_H

#include <libelf.h>

#include "base/cursor.h"
#include "base/file.h"
#include "binary/elf_format.h"
#include "model/crash.h"

struct image {
    const char *path;
    struct bytes bytes;
    size_t word_size;
    bool big_endian;
    uint16_t machine;
    struct layout layout;
    struct binary_notes notes;
    struct arena *arena;    /* for the work that is kept on it */
    struct warning *losses; /* see image_add_loss() */
    size_t loss_count;

    /* Private. */
    bool mapped, sections_read;
    struct section *sections;
    size_t section_count;
    Elf *elf;
    struct image_work *kept;
    size_t kept_count;
};

struct section {
    const char *name;
    uint32_t type;
    uint64_t flags;
    uint64_t address, size;
    struct bytes bytes; /* as stored, so perhaps compressed; empty for SHT_NOBITS */
};

/* NULL, with errno set, unless `path` is a regular ELF file. It is mapped, so if it shrinks a read
 * raises SIGBUS. */
struct image *image_open(const char *path);
/* The same for an open file. `path` only names it. */
struct image *image_map(struct file_span file, const char *path);
/* Whether that errno means that a binary may be there, but could not be read or mapped. */
bool image_is_unreadable(int error);
/* Takes `data`, which came from malloc(), even when it fails. */
struct image *image_from_memory(uint8_t *data, size_t size, const char *name);
void image_close(struct image *image);
SCOPED_POINTER(image_close, struct image)

/* Whether it is a separate debug file: a binary's headers without its code. */
bool image_is_debug_only(struct image *image);
/* Whether it is an object that was never linked, as a JIT compiler hands over. */
bool image_is_relocatable(const struct image *image);
/* Opened on first use; may be NULL. */
Elf *image_elf(struct image *image);

const struct section *image_sections(struct image *image, size_t *count);
const struct section *image_section(struct image *image, const char *name);
const struct section *image_section_at(struct image *image, uint64_t address);
/* Over a section as it is stored; empty if there is none. */
struct cursor image_cursor(struct image *image, const char *section);
/* The file's bytes from `address` to the end of their segment. */
struct bytes image_bytes_at(const struct image *image, uint64_t address);

/* Empty if it has no dynamic section. */
struct bytes image_dynamic(const struct image *image);

/* Says that these bytes of the file are done with, so that they no longer count as memory in use.
 */
void image_release(const struct image *image, struct bytes bytes);

/* Later stages keep their work on an image, which is what makes a second core cheap. Each declares
 * a static key, whose address names the work. Both functions may be NULL. */
struct image_key {
    size_t size;
    void (*start)(void *work, struct image *image);
    void (*release)(void *work); /* when the image closes, newest work first */
};

/* Zeroed, and then started, on first use. */
void *image_work(struct image *image, const struct image_key *key);

/* What a reader had to do without. It stays with the image, as the work does, since every core
 * that reuses the work needs the warning. `code` is a literal. Keeps each message once. */
void image_add_loss(struct image *image, const char *code, const char *format, ...)
    PRINTF_LIKE(3, 4);

#endif
