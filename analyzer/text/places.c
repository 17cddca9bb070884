/* Works out which module and mapping each frame is in. gdb names a module only for a frame that
 * has no source line, and eu-stack only when asked. */
#include <stdlib.h>

#include "base/sorted.h"
#include "text/session.h"

enum { NULL_PAGES = 0x10000, LOW_EXECUTABLES = 0x20000000 };

enum neighbourhood { NEAR_UNKNOWN, NEAR_EXECUTABLE, NEAR_LIBRARIES };

struct layout {
    const struct session *session;
    struct crash *crash;
    const char *program; /* the executable's file name, or NULL */
    struct map records;  /* module name to its index in the crash's, plus one */
    bool main_is_among_libraries;
};

/* Linux loads an executable low, or two thirds of the way up (0x55..., 0xaaaa...), and libraries
 * near the top (0x7f..., 0xffff..., 0xf7..., 0xb6...). */
static enum neighbourhood neighbourhood_of(uint64_t pc)
{
    if (pc < LOW_EXECUTABLES)
        return pc < NULL_PAGES ? NEAR_UNKNOWN : NEAR_EXECUTABLE;
    while (pc > 0xf)
        pc >>= 4;
    return strchr("\x1\x2\x5\x6\xa", (int)pc) ? NEAR_EXECUTABLE : NEAR_LIBRARIES;
}

static bool is_glibc(const struct printed_frame *printed)
{
    static const char *const folders[] = {
        "../sysdeps/", "./nptl/",   "./stdlib/", "./malloc/",       "./assert/", "./libio/",
        "./debug/",    "./string/", "./csu/",    "./stdio-common/", "../csu/",
    };
    const char *path = printed->frame.path ? printed->frame.path : "";
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (string_starts_with(path, folders[i]))
            return !strstr(path, "/dl-");
    return printed->is_glibc_alias;
}

static int compare_regions(const void *left, const void *right)
{
    const struct text_region *a = left;
    const struct text_region *b = right;
    if (a->start != b->start)
        return a->start > b->start ? 1 : -1;
    return (a->perms != NULL) - (b->perms != NULL);
}

static const struct text_region *region_at(const struct session *session, uint64_t address)
{
    const size_t low = COUNT_UP_TO(session->regions, session->region_count, start, address);
    /* A library's range from `info sharedlibrary` lies inside its mapping's. */
    for (size_t i = low; i > 0 && low - i < 2; i--)
        if (address < session->regions[i - 1].end)
            return &session->regions[i - 1];
    return NULL;
}

static const char *module_of_region(const struct text_region *region)
{
    if (string_equal(region->name, "[vdso]"))
        return "linux-vdso.so.1";
    return *region->name == '[' ? "" : path_basename(region->name);
}

static const char *kind_of_region(const struct text_region *region)
{
    if (string_equal(region->name, "[heap]"))
        return "heap";
    if (string_starts_with(region->name, "[stack"))
        return "stack";
    if (string_equal(region->name, "[vdso]"))
        return "vdso";
    if (region->perms && string_starts_with(region->perms, "---"))
        return "guard";
    if (!*region->name)
        return "anonymous";
    if (!region->perms)
        return NULL;
    return region->perms[2] == 'x' ? "code" : region->perms[1] == 'w' ? "data" : "read-only";
}

static void record_module(struct layout *layout, const char *name, const struct text_region *region)
{
    struct crash *crash = layout->crash;
    size_t *index = map_get_named(&layout->records, name);
    if (!index) {
        index = arena_copy(crash->arena, &crash->module_count, sizeof *index);
        map_put_named(&layout->records, name, index, crash->arena);
        *ARENA_PUSH(crash->arena, crash->modules, crash->module_count) = (struct module_record){
            .name = name, .path = region->name, .base = region->start, .status = MODULE_UNVERIFIED};
    }
    crash->modules[*index].end = region->end;
}

static void record_modules(struct layout *layout)
{
    struct crash *crash = layout->crash;
    for (size_t i = 0; i < layout->session->region_count; i++) {
        const struct text_region *region = &layout->session->regions[i];
        const char *name = module_of_region(region);
        if (strstr(name, ".so") || string_equal(name, layout->program))
            record_module(layout, name, region);
    }
    struct string_list names = {0};
    for (size_t i = 0; i < crash->module_count; i++)
        string_list_add(&names, crash->modules[i].name, crash->arena);
    if (names.count)
        crash_set_list(crash, FACT_PROCESS_MODULES, names);
}

static bool place_by_regions(const struct session *session, struct frame *frame)
{
    const struct text_region *region = region_at(session, frame->pc);
    if (region) {
        frame->module = frame->module ? frame->module : module_of_region(region);
        frame->mapping_kind = kind_of_region(region);
        frame->mapping_perms = region->perms;
        if (!frame->mapping_perms && *region->name == '[' && !*frame->module)
            frame->mapping_perms = "rw-p";
        return true;
    }
    if (frame->function || frame->module ||
        (frame->pc >= NULL_PAGES && !session->regions_are_complete))
        return false;
    frame->module = frame->mapping_perms = "";
    frame->mapping_kind = "unmapped";
    return true;
}

static void place_frame(const struct layout *layout, struct printed_frame *printed,
                        const struct frame *caller)
{
    struct frame *frame = &printed->frame;
    if ((frame->has_pc && place_by_regions(layout->session, frame)) || frame->module ||
        !frame->function || frame->language)
        return;
    /* gdb leaves out the address of a frame that stopped at the start of a line. */
    const struct frame *located = frame->has_pc ? frame : caller;
    enum neighbourhood near =
        located && located->has_pc ? neighbourhood_of(located->pc) : NEAR_EXECUTABLE;
    bool has_no_library = printed->format == &format_gdb && !frame->path;
    if (is_glibc(printed) && (near == NEAR_LIBRARIES || !frame->has_pc))
        frame->module = "libc.so.6";
    else if (!frame->has_pc && caller && caller->module && !strstr(caller->module, "libc."))
        frame->module = caller->module;
    else if (near == NEAR_EXECUTABLE || string_equal(frame->function, "main") ||
             (layout->main_is_among_libraries && has_no_library) ||
             (!frame->has_pc && caller && caller->module))
        frame->module = layout->program;
}

static const struct frame *find_main(const struct session *session)
{
    for (size_t i = 0; i < session->thread_count; i++) {
        const struct printed_thread *thread = session->threads[i];
        for (size_t j = thread->frame_count; j-- > 0;) {
            const struct frame *frame = &thread->frames[j]->frame;
            if (string_equal(frame->function, "main") || string_equal(frame->function, "_start"))
                return frame;
        }
    }
    return NULL;
}

/* A mapping has the file's real name, where a command may have used a link. */
static const char *program_name(const struct session *session, const struct frame *main_frame)
{
    const struct text_region *region =
        main_frame && main_frame->has_pc ? region_at(session, main_frame->pc) : NULL;
    if (region && *region->name == '/')
        return path_basename(region->name);
    if (session->executable)
        return path_basename(session->executable);
    return main_frame ? main_frame->module : NULL;
}

void places_assign(struct session *session, struct crash *crash)
{
    SORT(session->regions, session->region_count, compare_regions);
    const struct frame *main_frame = find_main(session);
    struct layout layout = {
        .session = session,
        .crash = crash,
        .program = program_name(session, main_frame),
        .main_is_among_libraries =
            main_frame && main_frame->has_pc && neighbourhood_of(main_frame->pc) == NEAR_LIBRARIES,
    };
    crash_set_text(crash, FACT_PROCESS_NAME, layout.program);
    record_modules(&layout);
    for (size_t i = 0; i < session->thread_count; i++) {
        const struct printed_thread *thread = session->threads[i];
        for (size_t j = thread->frame_count; j-- > 0;)
            place_frame(&layout, thread->frames[j],
                        j + 1 < thread->frame_count ? &thread->frames[j + 1]->frame : NULL);
    }
}
