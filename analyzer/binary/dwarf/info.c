#include "binary/dwarf/info.h"

#include <dwarf.h>
#include <elf.h>

#include "base/heap.h"
#include "binary/dwarf/prefetch.h"
#include "binary/range_index.h"

enum { FUNCTION_ALIGNMENT = 16, WALKED_AT_ONCE = 16 << 20 };

static const char *const section_names[DEBUG_SECTION_COUNT] = {
    [DEBUG_INFO] = ".debug_info",
    [DEBUG_TYPES] = ".debug_types",
    [DEBUG_ABBREV] = ".debug_abbrev",
    [DEBUG_STR] = ".debug_str",
    [DEBUG_STR_OFFSETS] = ".debug_str_offsets",
    [DEBUG_LINE_STR] = ".debug_line_str",
    [DEBUG_ADDR] = ".debug_addr",
    [DEBUG_RANGES] = ".debug_ranges",
    [DEBUG_RNGLISTS] = ".debug_rnglists",
    [DEBUG_LOC] = ".debug_loc",
    [DEBUG_LOCLISTS] = ".debug_loclists",
    [DEBUG_LINE] = ".debug_line",
    [DEBUG_ARANGES] = ".debug_aranges",
};

struct dwarf_file {
    struct debug_section sections[DEBUG_SECTION_COUNT];
    struct debug_wrapper wrapper;
};

struct debug_info {
    struct arena *arena;
    struct image *image, *shared_image;
    uint64_t lowest_code;
    struct dwarf_file main, shared;
    bool wrapped;

    /* Both give a unit's offset. clang writes no .debug_aranges, so a program may need both. */
    struct range_index listed, unlisted;
    bool has_unlisted;
    uint64_t furthest_expected, walked;
    struct map units; /* by offset */
};

struct frames {
    struct debug_section section;
    struct debug_wrapper wrapper;
};

static void close_file(struct dwarf_file *file)
{
    debug_wrapper_close(&file->wrapper);
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
        debug_section_close(&file->sections[i]);
}

static void release_info(void *work)
{
    struct debug_info *info = work;
    for (size_t i = 0; i < info->units.capacity; i++) {
        struct debug_unit *unit = info->units.slots[i].value;
        if (unit && unit->split_path)
            debug_wrapper_close(&unit->split);
    }
    close_file(&info->main);
    close_file(&info->shared);
}

static void open_sections(struct dwarf_file *file, struct image *image)
{
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
        debug_section_open(&file->sections[i], image, section_names[i]);
        file->sections[i].has_units = debug_is_read_in_part(i) && i != DEBUG_LOC;
        file->sections[i].has_loose_heads = i == DEBUG_INFO || i == DEBUG_LOCLISTS;
    }
}

static void wrap_sections(struct dwarf_file *file, struct image *image)
{
    struct wrapped_section wrapped[DEBUG_SECTION_COUNT];
    for (size_t i = 0; i < COUNT_OF(wrapped); i++) {
        struct debug_section *section = &file->sections[i];

        struct bytes bytes =
            debug_is_read_in_part(i) ? section->bytes : debug_section_whole(section);
        /* libdw hands out strings without checking that they end. */
        while ((i == DEBUG_STR || i == DEBUG_LINE_STR) && bytes.size > 0 &&
               bytes.data[bytes.size - 1])
            bytes.size--;
        wrapped[i] = (struct wrapped_section){.name = section_names[i], .bytes = bytes};
    }
    debug_wrapper_open(&file->wrapper, image, wrapped, COUNT_OF(wrapped));
}

static Dwarf *dwarf_of(struct debug_info *info)
{
    if (info->wrapped)
        return info->main.wrapper.dwarf;
    info->wrapped = true;
    wrap_sections(&info->main, info->image);
    if (info->main.wrapper.dwarf && info->shared_image) {
        open_sections(&info->shared, info->shared_image);
        debug_section_whole(&info->shared.sections[DEBUG_INFO]);
        /* libdw refuses a file of nothing but strings, which dwz may well make. */
        if (info->shared.sections[DEBUG_INFO].bytes.size == 0)
            info->shared.sections[DEBUG_INFO].bytes = (struct bytes){(const uint8_t *)"", 1};
        wrap_sections(&info->shared, info->shared_image);
        if (info->shared.wrapper.dwarf)
            dwarf_setalt(info->main.wrapper.dwarf, info->shared.wrapper.dwarf);
    }
    return info->main.wrapper.dwarf;
}

static uint64_t lowest_code_of(struct image *image)
{
    size_t count;
    const struct section *sections = image_sections(image, &count);
    uint64_t lowest = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        if ((sections[i].flags & SHF_EXECINSTR) && sections[i].size > 0)
            lowest = smaller_of(lowest, sections[i].address);
    }
    return lowest;
}

/* C++ lists each function by itself. Those that only padding parts are joined again. */
static void add_listed_ranges(struct debug_info *info, struct cursor *set, size_t width,
                              uint64_t unit)
{
    uint64_t start = 0;
    uint64_t end = 0;
    while (cursor_left(set) >= 2 * width) {
        uint64_t next = cursor_uint(set, width);
        uint64_t size = cursor_uint(set, width);
        if (next < info->lowest_code)
            continue;
        if (start == end || (next != end && next != end + -end % FUNCTION_ALIGNMENT)) {
            range_index_add(&info->listed, start, end, unit, info->arena);
            start = next;
        }
        end = next + size;
    }
    range_index_add(&info->listed, start, end, unit, info->arena);
}

/* DWARF 5, section 6.1.2. */
static void read_listed_ranges(struct debug_info *info)
{
    struct debug_section *section = &info->main.sections[DEBUG_ARANGES];
    struct bytes whole = debug_section_whole(section);
    bool big_endian = info->image->big_endian;
    for (size_t offset = 0; offset < whole.size;) {
        size_t offset_size;
        struct cursor set =
            cursor_over(debug_section_unit(section, offset, big_endian, &offset_size), big_endian);
        if (set.size == 0)
            return;
        size_t length_size = (size_t)(set.data - whole.data) - offset;
        offset += length_size + set.size;
        cursor_skip(&set, 2);
        uint64_t unit = cursor_uint(&set, offset_size);
        size_t width = (size_t)cursor_uint(&set, 1);
        if (cursor_uint(&set, 1) != 0 || (width != 4 && width != 8))
            continue;
        cursor_skip(&set, -(length_size + set.offset) % (2 * width));
        add_listed_ranges(info, &set, width, unit);
    }
}

/* On its way to a unit libdw touches every header before it, and the kernel may map 2 MiB for each.
 */
static void walk_to(struct debug_info *info, Dwarf *dwarf, uint64_t offset)
{
    Dwarf_Die ignored;
    while (info->walked + WALKED_AT_ONCE < offset) {
        dwarf_offdie(dwarf, info->walked += WALKED_AT_ONCE, &ignored);
        debug_section_release(&info->main.sections[DEBUG_INFO]);
    }
}

static void read_unlisted_ranges(struct debug_info *info)
{
    Dwarf *dwarf = dwarf_of(info);
    if (!dwarf || info->has_unlisted)
        return;
    info->has_unlisted = true;
    debug_section_heads(&info->main.sections[DEBUG_INFO]);
    struct map listed = {0};
    for (size_t i = 0; i < info->listed.count; i++)
        map_put(&listed, info->listed.ranges[i].value, info, info->arena);
    Dwarf_Off next;
    size_t header_size;
    for (Dwarf_Off unit = 0; dwarf_nextcu(dwarf, unit, &next, &header_size, NULL, NULL, NULL) == 0;
         unit = next) {
        Dwarf_Die head;
        walk_to(info, dwarf, unit);
        errno = 0;
        if (map_get(&listed, unit) ||
            !heap_unless_exhausted(dwarf_offdie(dwarf, unit + header_size, &head)))
            continue;
        Dwarf_Addr base;
        Dwarf_Addr start;
        Dwarf_Addr end;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(&head, at, &base, &start, &end)) > 0;) {
            if (start >= info->lowest_code)
                range_index_add(&info->unlisted, start, end, unit, info->arena);
        }
    }
}

struct debug_info *debug_info_of(struct image *image, struct image *shared)
{
    static const struct image_key key = {sizeof(struct debug_info), NULL, release_info};
    struct debug_info *info = image_work(image, &key);
    if (!info->image) {
        *info = (struct debug_info){.arena = image->arena,
                                    .image = image,
                                    .shared_image = shared,
                                    .lowest_code = lowest_code_of(image)};
        open_sections(&info->main, image);
        read_listed_ranges(info);
    }
    return info;
}

/* Whether the unit's entries may refer to another unit's, as they do after LTO or dwz. */
static bool refers_to_other_units(Dwarf_Die *head)
{
    size_t length;
    for (Dwarf_Off at = 0;; at += length) {
        Dwarf_Abbrev *abbreviation = dwarf_getabbrev(head, at, &length);
        if (!abbreviation || abbreviation == DWARF_END_ABBREV)
            return false;
        unsigned form;
        for (size_t i = 0; dwarf_getabbrevattr(abbreviation, i, NULL, &form, NULL) == 0; i++) {
            if (form == DW_FORM_ref_addr || form == DW_FORM_ref_sig8 || form == DW_FORM_indirect)
                return true;
        }
    }
}

static bool read_head(struct debug_info *info, Dwarf *dwarf, uint64_t offset, Dwarf_Die *head)
{
    struct debug_section *section = &info->main.sections[DEBUG_INFO];
    bool big_endian = info->image->big_endian;
    size_t size;
    Dwarf_Off next;
    if (debug_section_unit(section, offset, big_endian, &size).size == 0)
        return false;
    walk_to(info, dwarf, offset);
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
        debug_section_release(&info->main.sections[i]);
    errno = 0;
    if (dwarf_nextcu(dwarf, offset, &next, &size, NULL, NULL, NULL) != 0 ||
        !heap_unless_exhausted(dwarf_offdie(dwarf, offset + size, head)))
        return false;
    if (section->ready < section->bytes.size && refers_to_other_units(head))
        debug_section_whole(section);
    return true;
}

static struct debug_unit *unit_at_offset(struct debug_info *info, uint64_t offset)
{
    struct debug_unit *unit = map_get(&info->units, offset);
    if (unit)
        return unit;
    debug_prefetch(info->main.sections, larger_of(offset, info->furthest_expected));
    Dwarf *dwarf = dwarf_of(info);
    Dwarf_Die head;
    if (!dwarf || !read_head(info, dwarf, offset, &head))
        return NULL;
    unit = ARENA_NEW(info->arena, struct debug_unit);
    *unit = (struct debug_unit){.info = info,
                                .arena = info->arena,
                                .big_endian = info->image->big_endian,
                                .root = head,
                                .head = head,
                                .lowest_code = info->lowest_code};
    map_put(&info->units, offset, unit, info->arena);
    return unit;
}

struct debug_unit *debug_info_unit_at(struct debug_info *info, uint64_t address)
{
    uint64_t offset;
    if (range_index_find(&info->listed, address, &offset))
        return unit_at_offset(info, offset);
    read_unlisted_ranges(info);
    return range_index_find(&info->unlisted, address, &offset) ? unit_at_offset(info, offset)
                                                               : NULL;
}

struct debug_unit *debug_info_next_unit(struct debug_info *info, uint64_t *offset)
{
    debug_section_heads(&info->main.sections[DEBUG_INFO]);
    Dwarf *dwarf = dwarf_of(info);
    struct debug_unit *unit = NULL;
    for (Dwarf_Off next;
         !unit && dwarf && dwarf_nextcu(dwarf, *offset, &next, NULL, NULL, NULL, NULL) == 0;
         *offset = next)
        unit = unit_at_offset(info, *offset);
    return unit;
}

void debug_info_expect(struct debug_info *info, uint64_t address)
{
    uint64_t offset;
    struct debug_section *section = &info->main.sections[DEBUG_INFO];
    if (section->packing != PACKING_ZLIB || !range_index_find(&info->listed, address, &offset))
        return;
    info->furthest_expected = larger_of(info->furthest_expected, offset);
    map_put(&section->expected, offset, info, info->arena);
}

struct debug_unit **debug_info_skeletons(struct debug_info *info, struct arena *arena,
                                         size_t *count)
{
    *count = 0;
    /* Every split unit keeps its addresses in the main file. */
    if (info->main.sections[DEBUG_ADDR].bytes.size == 0)
        return NULL;
    read_unlisted_ranges(info);
    struct debug_unit **units =
        ARENA_ARRAY(arena, struct debug_unit *, info->listed.count + info->unlisted.count);
    const struct range_index *both[] = {&info->listed, &info->unlisted};
    for (size_t which = 0; which < COUNT_OF(both); which++)
        for (size_t i = 0; i < both[which]->count; i++) {
            units[*count] = unit_at_offset(info, both[which]->ranges[i].value);
            *count += units[*count] != NULL;
        }
    return units;
}

struct debug_section *debug_unit_section(const struct debug_unit *unit, enum debug_section_id id)
{
    return &unit->info->main.sections[id];
}

/* Inflates a packed section of lists as far as the end of the one that `attribute` names. */
static void prepare_list(const struct debug_unit *unit, Dwarf_Attribute *attribute)
{
    Dwarf_Half version = 0;
    dwarf_cu_info(attribute->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
    struct debug_section *section =
        debug_unit_section(unit, version < 5 ? DEBUG_LOC : DEBUG_LOCLISTS);
    if (section->packing == PACKING_NONE)
        return;
    Dwarf_Word list;
    if (version < 5 || attribute->form != DW_FORM_sec_offset ||
        dwarf_formudata(attribute, &list) != 0) {
        debug_section_whole(section);
        return;
    }
    debug_section_around(section, list, unit->big_endian);
}

bool debug_unit_location(const struct debug_unit *unit, Dwarf_Attribute *attribute,
                         uint64_t address, Dwarf_Op **ops, size_t *count)
{
    if (attribute->form != DW_FORM_exprloc)
        prepare_list(unit, attribute);
    errno = 0;
    return heap_unless_exhausted(dwarf_getlocation_addr(attribute, address, ops, count, 1) == 1) &&
           *count > 0;
}

static void start_frames(void *work, struct image *image)
{
    struct frames *frames = work;
    struct wrapped_section wrapped = {.name = ".debug_frame"};
    debug_section_open(&frames->section, image, wrapped.name);
    wrapped.bytes = debug_section_whole(&frames->section);
    if (wrapped.bytes.size > 0)
        debug_wrapper_open(&frames->wrapper, image, &wrapped, 1);
}

static void release_frames(void *work)
{
    struct frames *frames = work;
    debug_wrapper_close(&frames->wrapper);
    debug_section_close(&frames->section);
}

Dwarf_CFI *debug_info_frames(struct image *image)
{
    static const struct image_key key = {sizeof(struct frames), start_frames, release_frames};
    const struct frames *frames = image_work(image, &key);
    return dwarf_getcfi(frames->wrapper.dwarf);
}
