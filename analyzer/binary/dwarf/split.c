/* libdw joins a skeleton only to a file that it opens itself, at the path that the skeleton names.
 * That misses a file that was moved, and blocks on a FIFO. So it gets a skeleton of our own making,
 * which differs from the real one only in naming a regular file that we have found. */
#include "binary/dwarf/split.h"

#include <dwarf.h>
#include <elf.h>
#include <unistd.h>

#include "base/file.h"
#include "base/heap.h"
#include "base/strings.h"
#include "binary/dwarf/entries.h"
#include "binary/dwarf/package.h"

/* What the split unit inherits. */
static const struct inherited {
    unsigned name, form;
} inherited[] = {
    {DW_AT_low_pc, DW_FORM_addr},
    {DW_AT_addr_base, DW_FORM_sec_offset},
    {DW_AT_GNU_addr_base, DW_FORM_sec_offset},
    {DW_AT_GNU_ranges_base, DW_FORM_sec_offset},
    {DW_AT_rnglists_base, DW_FORM_sec_offset},
    {DW_AT_GNU_dwo_id, DW_FORM_data8},
};

enum { FIXED_PART_SIZE = 128, OFFSET_SIZE = 4 };

struct skeleton {
    struct debug_unit *unit;
    struct split_identity split;
    uint8_t address_size;
};

/* Any attribute's number fits two bytes of ULEB128, which may be padded. */
static uint8_t *declare_attribute(uint8_t *at, unsigned name, unsigned form)
{
    *at++ = (uint8_t)(name | 0x80);
    *at++ = (uint8_t)(name >> 7);
    *at++ = (uint8_t)form;
    return at;
}

static uint8_t *write_unit_header(const struct skeleton *skeleton, uint8_t *at)
{
    bool big_endian = skeleton->unit->big_endian;
    at = store_uint(at + OFFSET_SIZE, 2, skeleton->split.version, big_endian);
    if (skeleton->split.version < 5)
        return store_uint(at + OFFSET_SIZE, 1, skeleton->address_size, big_endian);
    *at++ = DW_UT_skeleton;
    *at++ = skeleton->address_size;
    return store_uint(at + OFFSET_SIZE, 8, skeleton->split.id, big_endian);
}

static bool inherited_value(Dwarf_Die *head, const struct inherited *which, uint64_t *value)
{
    Dwarf_Attribute attribute;
    if (!dwarf_attr(head, which->name, &attribute))
        return false;
    if (which->form == DW_FORM_addr)
        return dwarf_formaddr(&attribute, value) == 0;
    return dwarf_formudata(&attribute, value) == 0;
}

static void write_skeleton(const struct skeleton *skeleton, const char *path, struct bytes *info,
                           struct bytes *abbreviations)
{
    struct debug_unit *unit = skeleton->unit;
    uint8_t *start = ARENA_ARRAY(unit->arena, uint8_t, FIXED_PART_SIZE + strlen(path));
    uint8_t *shape = ARENA_ARRAY(unit->arena, uint8_t, FIXED_PART_SIZE);
    *abbreviations = (struct bytes){shape, FIXED_PART_SIZE};

    uint8_t *at = write_unit_header(skeleton, start);
    *at++ = *shape++ = 1; /* the abbreviation's code */
    *shape++ = skeleton->split.version < 5 ? DW_TAG_compile_unit : DW_TAG_skeleton_unit;
    *shape++ = DW_CHILDREN_no;
    for (size_t i = 0; i < COUNT_OF(inherited); i++) {
        uint64_t value;
        if (!inherited_value(&unit->head, &inherited[i], &value))
            continue;
        size_t width = inherited[i].form == DW_FORM_addr    ? skeleton->address_size
                       : inherited[i].form == DW_FORM_data8 ? 8
                                                            : OFFSET_SIZE;
        shape = declare_attribute(shape, inherited[i].name, inherited[i].form);
        at = store_uint(at, width, value, unit->big_endian);
    }
    declare_attribute(shape, skeleton->split.version < 5 ? DW_AT_GNU_dwo_name : DW_AT_dwo_name,
                      DW_FORM_string);
    at = mempcpy(at, path, strlen(path) + 1);
    *info = (struct bytes){start, (size_t)(at - start)};
    store_uint(start, OFFSET_SIZE, info->size - OFFSET_SIZE, unit->big_endian);
}

static struct wrapped_section main_section(const struct debug_unit *unit, const char *name,
                                           enum debug_section_id id)
{
    return (struct wrapped_section){name, debug_section_whole(debug_unit_section(unit, id)), 0};
}

/* Whether libdw can be given the file as it is. It would open whatever a link names. */
static bool is_plain_split_file(struct image *image)
{
    static const char *const marks[] = {".gnu_debugaltlink", ".debug_sup", ".debug_cu_index",
                                        ".debug_addr"};
    size_t count;
    size_t info_count = 0;
    const struct section *sections = image_sections(image, &count);
    for (size_t i = 0; i < count; i++) {
        info_count += string_equal(sections[i].name, ".debug_info.dwo");
        struct cursor packing = cursor_over(sections[i].bytes, image->big_endian);
        if (sections[i].flags & SHF_COMPRESSED && cursor_uint(&packing, 4) != ELFCOMPRESS_ZLIB)
            return false;
        for (size_t mark = 0; mark < COUNT_OF(marks); mark++)
            if (string_starts_with(sections[i].name, marks[mark]))
                return false;
    }
    return info_count <= 1;
}

static bool read_skeleton(struct debug_unit *unit, struct skeleton *skeleton)
{
    Dwarf_Half version = 0;
    uint8_t type = 0;
    uint8_t offset_size = 0;
    *skeleton = (struct skeleton){.unit = unit};
    dwarf_cu_info(unit->head.cu, &version, &type, NULL, NULL, &skeleton->split.id,
                  &skeleton->address_size, &offset_size);
    skeleton->split.version = version;
    skeleton->split.offset_size = offset_size;
    return type == DW_UT_skeleton && skeleton->address_size <= 8;
}

bool debug_split_wanted(struct debug_unit *unit, uint64_t *id, const char **path)
{
    struct skeleton skeleton;
    if (!read_skeleton(unit, &skeleton))
        return false;
    const char *name = entry_string(&unit->head, DW_AT_dwo_name);
    if (!name)
        name = entry_string(&unit->head, DW_AT_GNU_dwo_name);
    const char *folder = entry_string(&unit->head, DW_AT_comp_dir);
    *path = name && name[0] != '/' && folder ? path_join(folder, name, unit->arena) : name;
    *id = skeleton.split.id;
    return true;
}

/* A member of an archive has no file of its own. */
static int open_plain(const struct image *image)
{
    struct error ignored;
    const int own = file_open_regular(image->path, NULL),
              fd = own >= 0 ? own : file_open_temporary(&ignored);
    if (own >= 0 || file_write_all(fd, image->bytes.data, image->bytes.size))
        return fd;
    file_close(&fd);
    return -1;
}

/* libdw takes the file only if it holds a unit with the skeleton's ID. */
bool debug_split_join(struct debug_unit *unit, struct image *candidate)
{
    struct skeleton skeleton;
    read_skeleton(unit, &skeleton);
    bool is_plain = is_plain_split_file(candidate);
    SCOPED(file_close)
    const int fd =
        is_plain ? open_plain(candidate) : debug_package_extract(candidate, &skeleton.split);
    if (fd < 0)
        return false;
    /* Through the descriptor, the file cannot be swapped for another after our check. */
    const char *path = arena_format(unit->arena, "/proc/self/fd/%d", fd);
    SCOPED(free)
    char *real = is_plain && access(path, R_OK) != 0 ? realpath(candidate->path, NULL) : NULL;
    struct wrapped_section sections[] = {
        {.name = ".debug_info"},
        {.name = ".debug_abbrev"},
        main_section(unit, ".debug_addr", DEBUG_ADDR),
        main_section(unit, ".debug_ranges", DEBUG_RANGES),
        main_section(unit, ".debug_rnglists", DEBUG_RNGLISTS),
    };
    write_skeleton(&skeleton, real ? real : path, &sections[0].bytes, &sections[1].bytes);
    debug_wrapper_open(&unit->split, candidate, sections, COUNT_OF(sections));
    Dwarf_CU *first;
    Dwarf_Die root = {0};
    if (dwarf_get_units(unit->split.dwarf, NULL, &first, NULL, NULL, NULL, &root) != 0 ||
        !root.addr) {
        debug_wrapper_close(&unit->split);
        return false;
    }
    unit->root = root;
    unit->split_path = arena_string(unit->arena, candidate->path);
    return true;
}
