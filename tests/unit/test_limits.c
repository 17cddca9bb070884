/* The limits that no command shows, or that no test could afford to reach as they are. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/heap.h"
#include "locate/image_cache.h"
#include "pipeline/pool.h"
#include "support/unit.h"

/* These copies take the place of the library's. */
#undef LIMIT_WATCHED_FOLDERS
#define LIMIT_WATCHED_FOLDERS 8
#include "capture/core_watch.c" /* NOLINT(bugprone-suspicious-include) */
#undef LIMIT_SEARCHED_FILES
#define LIMIT_SEARCHED_FILES 3
#include "locate/folder_index.c" /* NOLINT(bugprone-suspicious-include) */

static const uint8_t elf_header[sizeof(Elf64_Ehdr)] = {
    ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT, [EI_NIDENT] = ET_DYN};

#if !ADDRESS_SANITIZER
/* Its pages are never touched, so only the limit can refuse it. */
static bool allocate_past_limit(void *data, struct text *result, struct error *err)
{
    (void)data, (void)result, (void)err;
    static void *volatile block;
    for (uint64_t size = 0; size <= LIMIT_WORKER_MEMORY; size += MIB(256))
        block = heap_resize(NULL, MIB(256), 1);
    return block != NULL;
}

static void past_worker_memory(void **state)
{
    (void)state;
    SCOPED(text_free) struct text result = {0};
    struct error err;
    assert_false(pool_run_one("input", LIMIT_SECONDS, allocate_past_limit, NULL, &result, &err));
    assert_int_equal(err.kind, ERROR_LIMIT);
    assert_non_null(strstr(err.message, "LIMIT_WORKER_MEMORY"));
}
#endif

/* A file with no name, of an ELF header and a hole. */
static struct image *image_of_size(uint64_t size)
{
    struct error err;
    SCOPED(file_close) const int fd = file_open_temporary(&err);
    assert_true(file_write_all(fd, elf_header, sizeof elf_header));
    assert_int_equal(ftruncate(fd, (off_t)size), 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct image *image = image_open(path);
    assert_non_null(image);
    return image;
}

/* Gives each of `count` cores a binary of its own. */
static bool first_is_kept(uint64_t count, uint64_t size)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    struct image_cache *cache = image_cache_open(NULL);
    const char *latest = NULL;
    for (uint64_t i = 0; i < count; i++) {
        latest = arena_format(arena, "%d", (int)i);
        image_cache_put(cache, latest, image_of_size(size));
        image_cache_trim(cache);
    }
    bool is_kept = image_cache_get(cache, "0") != NULL;
    assert_non_null(image_cache_get(cache, latest));
    image_cache_close(cache);
    return is_kept;
}

static void past_cached_images(void **state)
{
    (void)state;
    assert_true(first_is_kept(LIMIT_CACHED_IMAGES, KIB(4)));
    assert_false(first_is_kept(LIMIT_CACHED_IMAGES + 1, KIB(4)));
}

static void past_cached_size(void **state)
{
    (void)state;
    assert_true(first_is_kept(8, LIMIT_CACHED_SIZE / 8));
    assert_false(first_is_kept(9, LIMIT_CACHED_SIZE / 8));
}

/* Calls `look` from a new folder that holds this many files or folders. */
static const char *look_among(int count, mode_t type, const char *(*look)(struct arena *),
                              struct arena *arena)
{
    char folder[] = "/tmp/corewise-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    for (int i = 0; i < count; i++) {
        const char *name = arena_format(arena, "%d", i);
        assert_int_equal(type == S_IFDIR ? mkdir(name, 0700) : close(creat(name, 0600)), 0);
    }
    const char *seen = look(arena);
    for (int i = 0; i < count; i++)
        remove(arena_format(arena, "%d", i));
    rmdir(folder);
    return seen;
}

static const char *limit_of_search(struct arena *arena)
{
    struct string_list folders = {(const char *[]){"."}, 1};
    struct folder_index *index = folder_index_new(folders, packages_open(arena), arena);
    folder_index_named(index, "app", &(struct string_list){0}, arena);
    return folder_index_blind_spot(index).message;
}

static void past_searched_files(void **state)
{
    (void)state;
    SCOPED(arena_close) struct arena *arena = arena_open();
    assert_null(look_among(LIMIT_SEARCHED_FILES, S_IFREG, limit_of_search, arena));
    const char *message = look_among(LIMIT_SEARCHED_FILES + 1, S_IFREG, limit_of_search, arena);
    assert_true(message && strstr(message, "LIMIT_SEARCHED_FILES"));
}

static const char *gap_of_watch(struct arena *arena)
{
    SCOPED(core_watch_close) struct core_watch *watch = core_watch_open((struct string_list){0});
    core_watch_add(watch, ".", WATCH_TREE);
    size_t count;
    core_watch_collect(watch, &count);
    return arena_string(arena, core_watch_gap(watch));
}

static void past_watched_folders(void **state)
{
    (void)state;
    SCOPED(arena_close) struct arena *arena = arena_open();
    assert_null(look_among(1, S_IFDIR, gap_of_watch, arena));
    const char *gap = look_among(LIMIT_WATCHED_FOLDERS, S_IFDIR, gap_of_watch, arena);
    assert_true(gap && strstr(gap, "LIMIT_WATCHED_FOLDERS"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
#if !ADDRESS_SANITIZER /* its own addresses are past the limit, so workers have none */
        cmocka_unit_test(past_worker_memory),
#endif
        cmocka_unit_test(past_cached_images),
        cmocka_unit_test(past_cached_size),
        cmocka_unit_test(past_searched_files),
        cmocka_unit_test(past_watched_folders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
