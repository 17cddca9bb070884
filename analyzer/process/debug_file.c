#include "process/debug_file.h"

#include <libdeflate.h>
#include <lzma.h>
#include <unistd.h>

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
    struct sought separate, mini, shared, package;
    bool is_incomplete;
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
                              files->package.image};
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
    if (wanted->build_id.size > 0 && image->notes.build_id.size > 0)
        return bytes_equal(image->notes.build_id, wanted->build_id);
    struct bytes whole = image->bytes;
    return wanted->has_checksum && image->machine == wanted->machine &&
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

/* Why a file that only the right one should be called is of no use; NULL if it is not there, or
 * is just a stripped copy of the binary. */
static const char *fault_of(const char *path, struct image *image, int error, struct arena *arena)
{
    if (!image && error == ENOEXEC)
        return "is not an ELF file";
    if (!image)
        return image_is_unreadable(error) && access(path, F_OK) == 0
                   ? arena_format(arena, "could not be read: %s", strerror(error))
                   : NULL;
    size_t sections = 0;
    image_sections(image, &sections);
    if (!sections)
        return image->layout.header.sections_at ? "is cut short" : NULL;
    if (has_dwarf(image) || !image_section(image, ".text"))
        return "does not match the build ID or checksum that the binary gives";
    return NULL;
}

/* The first file that is accepted, which the caller closes; or NULL. `*loss`, if empty, gets the
 * first reason why one that should have served did not. */
static struct image *search(struct module *module, struct debug_search wanted,
                            bool (*accept)(void *data, struct image *candidate), void *data,
                            struct warning *loss)
{
    struct finder *finder = module->process->finder;
    struct arena *arena = module->process->arena;
    wanted.binary = module_file(module);
    wanted.recorded = module->path;
    for (enum debug_place place = 0; place < DEBUG_PLACE_COUNT; place++) {
        struct string_list paths = debug_search_paths(finder, &wanted, place, arena);
        for (size_t i = 0; i < paths.count; i++) {
            const char *path = paths.items[i];
            struct image *image = packages_open_image(finder->packages, path);
            int error = errno;
            if (image && accept(data, image))
                return image;
            bool is_rival = !loss->code && !string_equal(path, finder->options->exe);
            const char *fault = is_rival ? fault_of(path, image, error, arena) : NULL;
            if (fault)
                *loss = (struct warning){
                    "debug-unusable",
                    .message =
                        arena_format(arena, "the debug file %s is not used: it %s", path, fault)};
            if (image)
                image_close(image);
        }
    }
    const char *failure = finder_download(finder, DOWNLOAD_DEBUG_FILE, wanted.build_id).failure;
    if (failure && !loss->code)
        *loss = (struct warning){
            "debuginfod",
            .message = arena_format(arena, "--debuginfod got no debug file: %s", failure)};
    return NULL;
}

/* As search(), but with nowhere else to look, so that a failure stays on the binary. */
static struct image *last_search(struct module *module, struct debug_search wanted,
                                 bool (*accept)(void *data, struct image *candidate), void *data,
                                 struct warning loss)
{
    struct image *found = search(module, wanted, accept, data, &loss);
    files_of(module_image(module))->is_incomplete |= !found;
    if (!found && loss.code)
        image_add_loss(module_image(module), loss.code, "%s", loss.message);
    return found;
}

static struct image *separate_file(struct module *module, struct image *binary)
{
    struct sought *sought = &files_of(binary)->separate;
    if (sought->done || module->is_jit)
        return sought->image;
    sought->done = true;
    struct proof wanted = {.machine = binary->machine, .build_id = binary->notes.build_id};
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
    sought->image =
        last_search(module, (struct debug_search){.build_id = wanted.build_id, .name = name},
                    needs_symbols ? is_symbol_file : is_debug_file, &wanted, (struct warning){0});
    return sought->image;
}

/* MiniDebugInfo is a small ELF file, packed with xz into a section. */
static struct image *unpack_mini(struct image *binary)
{
    struct cursor packed = image_cursor(binary, ".gnu_debugdata");
    lzma_stream stream = LZMA_STREAM_INIT;
    if (packed.size == 0)
        return NULL;
    stream.next_in = packed.data;
    stream.avail_in = packed.size;
    uint8_t *data = NULL;
    lzma_ret status = lzma_stream_decoder(&stream, LIMIT_MINI_DEBUG_SIZE, 0);
    for (size_t size = KIB(64); status == LZMA_OK && size <= LIMIT_MINI_DEBUG_SIZE; size *= 2) {
        data = heap_resize(data, size, 1);
        stream.next_out = data + stream.total_out;
        stream.avail_out = size - (size_t)stream.total_out;
        status = lzma_code(&stream, LZMA_FINISH);
    }
    size_t size = (size_t)stream.total_out;
    lzma_end(&stream);
    if (status == LZMA_STREAM_END)
        return image_from_memory(data, size, binary->path);
    if (status == LZMA_MEMLIMIT_ERROR || size >= LIMIT_MINI_DEBUG_SIZE)
        image_add_loss(binary, "limit",
                       "its MiniDebugInfo is too large to unpack (LIMIT_MINI_DEBUG_SIZE)");
    else
        image_add_loss(binary, "debug-unusable", "its MiniDebugInfo could not be unpacked");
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
        files->mini = (struct sought){.done = true, .image = unpack_mini(binary)};
    return files->mini.image;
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
        .build_id = wanted.build_id, .name = name, .holder = holder->path};
    return last_search(module, linked, is_proven, &wanted, (struct warning){0});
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
static struct image *package_file(struct module *module, uint64_t unit_id, struct warning *loss)
{
    struct debug_files *files = files_of(module_image(module));
    const char *paths[] = {module_file(module), module->path};
    for (size_t i = 0; i < COUNT_OF(paths) && !files->package.image; i++) {
        if (!paths[i])
            continue;
        const char *name = arena_format(module->process->arena, "%s.dwp", path_basename(paths[i]));
        files->package.image =
            search(module, (struct debug_search){.name = name}, is_package, &unit_id, loss);
    }
    return files->package.image;
}

static void take_losses(struct image *binary, const struct image *debug_file)
{
    for (size_t i = 0; debug_file && i < debug_file->loss_count; i++)
        image_add_loss(binary, debug_file->losses[i].code, "%s", debug_file->losses[i].message);
}

static bool joins(void *unit, struct image *image)
{
    return debug_split_join(unit, image);
}

void debug_find_split(struct module *module, struct debug_unit *unit)
{
    uint64_t id = 0;
    struct debug_search wanted = {0};
    if (unit->split_sought)
        return;
    unit->split_sought = true;
    if (!debug_split_wanted(unit, &id, &wanted.name))
        return;
    struct warning loss = {0};
    struct image *package = package_file(module, id, &loss);
    if (package && debug_split_join(unit, package))
        return;
    if (package && debug_package_lists(package, id))
        loss = (struct warning){"debug-unusable",
                                .message = "a unit of its .dwp file could not be read"};
    SCOPED(image_close) struct image *own = last_search(module, wanted, joins, unit, loss);
    take_losses(module_image(module), own);
}

bool debug_is_incomplete(struct image *binary)
{
    return files_of(binary)->is_incomplete;
}

void debug_gather_losses(struct image *binary)
{
    const struct debug_files *files = files_of(binary);
    take_losses(binary, files->separate.image);
    take_losses(binary, files->shared.image);
    take_losses(binary, files->package.image);
}
