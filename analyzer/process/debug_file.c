#include "process/debug_file.h"

#include <elf.h>
#include <libdeflate.h>
#include <lzma.h>

#include "base/heap.h"
#include "base/limits.h"
#include "binary/dwarf/package.h"
#include "binary/dwarf/split.h"
#include "locate/debug_search.h"

/* A file that is looked for at most once. */
struct sought {
    bool done;
    struct image *image;
};

struct debug_files {
    struct sought separate, mini, shared;
    bool mini_is_too_large;
    struct image *package;
};

/* What tells a debug file from that of another build. */
struct proof {
    uint16_t machine;
    struct bytes build_id;
    bool has_checksum;
    uint32_t checksum;
    struct bytes supplement; /* the checksum in .debug_sup */
};

static void release_files(void *work)
{
    struct debug_files *files = work;
    struct image *images[] = {files->separate.image, files->mini.image, files->shared.image,
                              files->package};
    for (size_t i = 0; i < COUNT_OF(images); i++) {
        if (images[i])
            image_close(images[i]);
    }
}

static struct debug_files *files_of(struct image *binary)
{
    static const struct image_key key = {.size = sizeof(struct debug_files),
                                         .release = release_files};
    return image_work(binary, &key);
}

static bool has_section(struct image *image, const char *name)
{
    return image && image_cursor(image, name).size > 0;
}

static bool has_dwarf(struct image *image)
{
    return has_section(image, ".debug_info") || has_section(image, ".zdebug_info");
}

/* DWARF 5, section 7.3.6. Gives the checksum. */
static struct bytes read_supplement(struct image *image, const char **name)
{
    struct cursor link = image_cursor(image, ".debug_sup");
    cursor_skip(&link, 3);
    *name = cursor_string(&link);
    return cursor_bytes(&link, cursor_uleb(&link));
}

static bool is_proven(void *data, struct image *image)
{
    const struct proof *wanted = data;
    const char *name;
    if (wanted->supplement.size > 0)
        return bytes_equal(read_supplement(image, &name), wanted->supplement);
    if (wanted->build_id.size > 0 && image_build_id(image).size > 0)
        return bytes_equal(image_build_id(image), wanted->build_id);
    struct bytes whole = image_bytes(image);
    return wanted->has_checksum && image_machine(image) == wanted->machine &&
           libdeflate_crc32(0, whole.data, whole.size) == wanted->checksum;
}

static bool is_debug_file(void *data, struct image *image)
{
    return has_dwarf(image) && is_proven(data, image);
}

static bool is_symbol_file(void *data, struct image *image)
{
    return (has_dwarf(image) || has_section(image, ".symtab")) && is_proven(data, image);
}

/* The first file that is accepted, which the caller closes; or NULL. */
static struct image *search(struct module *module, struct debug_search wanted,
                            bool (*accept)(void *data, struct image *candidate), void *data)
{
    struct process *process = module->process;
    wanted.binary = module_file(module);
    wanted.recorded = module->path;
    for (enum debug_place place = 0; place < DEBUG_PLACE_COUNT; place++) {
        struct string_list paths =
            debug_search_paths(process->finder, &wanted, place, process->arena);
        for (size_t i = 0; i < paths.count; i++) {
            struct image *image = image_open(paths.items[i]);
            if (image && accept(data, image))
                return image;
            if (image)
                image_close(image);
        }
    }
    return NULL;
}

static struct image *separate_file(struct module *module, struct image *binary)
{
    struct sought *sought = &files_of(binary)->separate;
    if (sought->done || module->is_jit)
        return sought->image;
    sought->done = true;
    struct proof wanted = {.machine = image_machine(binary), .build_id = image_build_id(binary)};
    if (wanted.build_id.size == 0)
        wanted.build_id = module->build_id;
    struct cursor link = image_cursor(binary, ".gnu_debuglink");
    const char *name = cursor_string(&link);
    cursor_skip(&link, -link.offset % 4);
    wanted.checksum = (uint32_t)cursor_uint(&link, 4);
    wanted.has_checksum = !link.failed;
    if (wanted.build_id.size == 0 && !wanted.has_checksum)
        return NULL;
    /* A binary that lost only its DWARF must not be taken for its own debug file. */
    bool needs_symbols = !has_section(binary, ".symtab");
    sought->image = search(module, (struct debug_search){.build_id = wanted.build_id, .name = name},
                           needs_symbols ? is_symbol_file : is_debug_file, &wanted);
    return sought->image;
}

/* MiniDebugInfo is a small ELF file, packed with xz into a section. */
static struct image *unpack_mini(struct image *binary, bool *too_large)
{
    struct cursor packed = image_cursor(binary, ".gnu_debugdata");
    lzma_stream stream = LZMA_STREAM_INIT;
    if (packed.size == 0 || lzma_stream_decoder(&stream, LIMIT_MINI_DEBUG_SIZE, 0) != LZMA_OK)
        return NULL;
    stream.next_in = packed.data;
    stream.avail_in = packed.size;
    uint8_t *data = NULL;
    lzma_ret status = LZMA_OK;
    for (size_t size = KIB(64); status == LZMA_OK && size <= LIMIT_MINI_DEBUG_SIZE; size *= 2) {
        data = heap_resize(data, size, 1);
        stream.next_out = data + stream.total_out;
        stream.avail_out = size - (size_t)stream.total_out;
        status = lzma_code(&stream, LZMA_FINISH);
    }
    size_t size = (size_t)stream.total_out;
    lzma_end(&stream);
    if (status == LZMA_STREAM_END)
        return image_from_memory(data, size, image_path(binary));
    *too_large = status == LZMA_MEMLIMIT_ERROR || size >= LIMIT_MINI_DEBUG_SIZE;
    free(data);
    return NULL;
}

struct image *debug_image(struct module *module)
{
    struct image *binary = module_image(module);
    if (!binary || has_dwarf(binary))
        return binary;
    struct image *separate = separate_file(module, binary);
    return has_dwarf(separate) ? separate : NULL;
}

struct image *debug_symbols_image(struct module *module)
{
    struct image *binary = module_image(module);
    if (!binary || has_section(binary, ".symtab"))
        return binary;
    struct image *separate = separate_file(module, binary);
    if (has_section(separate, ".symtab"))
        return separate;
    struct debug_files *files = files_of(binary);
    if (!files->mini.done)
        files->mini =
            (struct sought){.done = true, .image = unpack_mini(binary, &files->mini_is_too_large)};
    return files->mini.image;
}

bool debug_mini_is_too_large(struct image *binary)
{
    return files_of(binary)->mini_is_too_large;
}

struct image *debug_separate_image(struct module *module)
{
    struct image *binary = module_image(module);
    return binary && !has_dwarf(binary) ? separate_file(module, binary) : NULL;
}

static struct image *find_shared(struct module *module, struct image *holder)
{
    struct cursor link = image_cursor(holder, ".gnu_debugaltlink");
    const char *name = cursor_string(&link);
    struct proof wanted = {.build_id = cursor_bytes(&link, cursor_left(&link))};
    if (!name)
        wanted.supplement = read_supplement(holder, &name);
    if (!name || (wanted.build_id.size == 0 && wanted.supplement.size == 0))
        return NULL;
    struct debug_search linked = {
        .build_id = wanted.build_id, .name = name, .holder = image_path(holder)};
    return search(module, linked, is_proven, &wanted);
}

struct image *debug_shared_image(struct module *module)
{
    struct image *holder = debug_image(module);
    if (!holder)
        return NULL;
    struct sought *shared = &files_of(module_image(module))->shared;
    if (!shared->done)
        *shared = (struct sought){.done = true, .image = find_shared(module, holder)};
    return shared->image;
}

static bool is_package(void *data, struct image *image)
{
    return debug_package_lists(image, *(const uint64_t *)data);
}

/* The .dwp file that is named after it, and was first found to hold one of its units; or NULL. */
static struct image *package_file(struct module *module, uint64_t unit_id)
{
    struct debug_files *files = files_of(module_image(module));
    const char *paths[] = {module_file(module), module->path};
    for (size_t i = 0; i < COUNT_OF(paths) && !files->package; i++) {
        if (!paths[i])
            continue;
        const char *name = arena_format(module->process->arena, "%s.dwp", path_basename(paths[i]));
        files->package = search(module, (struct debug_search){.name = name}, is_package, &unit_id);
    }
    return files->package;
}

static bool joins(void *unit, struct image *image)
{
    return debug_split_join(unit, image);
}

void debug_find_split(struct module *module, struct debug_unit *unit)
{
    uint64_t id = 0;
    struct debug_search wanted = {0};
    bool is_wanted = !unit->split_sought && debug_split_wanted(unit, &id, &wanted.name);
    unit->split_sought = true;
    struct image *package = is_wanted ? package_file(module, id) : NULL;
    bool is_joined = package && debug_split_join(unit, package);
    struct image *own = is_joined || !wanted.name ? NULL : search(module, wanted, joins, unit);
    if (own)
        image_close(own);
}
