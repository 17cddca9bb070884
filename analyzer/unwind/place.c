#include "unwind/place.h"

#include "base/heap.h"
#include "binary/dwarf/wrapper.h"
#include "process/debug_info.h"
#include "process/memory.h"
#include "process/symtab.h"
#include "unwind/cfi.h"
#include "unwind/exidx.h"
#include "unwind/signal_frame.h"
#include "unwind/skip.h"
#include "unwind/step.h"

struct image_sites {
    Dwarf_CFI *eh_frame;
    struct debug_wrapper reordered;
    struct map by_pc[2]; /* as the places of a process */
};

static void release_sites(void *work)
{
    struct image_sites *sites = work;
    if (sites->eh_frame)
        dwarf_cfi_end(sites->eh_frame);
    debug_wrapper_close(&sites->reordered);
}

/* libdw 0.188 misses an index that follows its table, as gold's and mold's do, and then reads every
 * entry up to the one that it wants. */
static Elf *tables_of(struct image *image, struct debug_wrapper *reordered)
{
    const struct section *index = image_section(image, ".eh_frame_hdr");
    const struct section *table = image_section(image, ".eh_frame");
    if (!index || !table || index < table)
        return image_elf(image);
    const struct wrapped_section sections[] = {{index->name, index->bytes, index->address},
                                               {table->name, table->bytes, table->address}};
    debug_wrapper_open(reordered, image, sections, COUNT_OF(sections));
    return reordered->elf;
}

static void start_sites(void *work, struct image *image)
{
    struct image_sites *sites = work;
    Elf *elf = tables_of(image, &sites->reordered);
    errno = 0;
    sites->eh_frame = dwarf_getcfi_elf(elf);
    heap_unless_exhausted(sites->eh_frame);
}

static struct image_sites *sites_of(struct image *image)
{
    static const struct image_key key = {sizeof(struct image_sites), start_sites, release_sites};
    return image_work(image, &key);
}

static struct site *new_site(struct process *process, uint64_t pc, struct arena *arena)
{
    struct site *site = ARENA_NEW(arena, struct site);
    site->arena = arena;
    site->trampoline = signal_frame_layout_at(process, pc);
    return site;
}

/* It says that the function has no frame. That is true of a leaf, but is also all that comes of
 * assembly with .cfi_startproc and no other directive, such as V8's builtins. */
static bool is_entry_row(const struct arch *arch, const struct row *row)
{
    int64_t pushed = arch_pushed_size(arch);
    return row->count == 0 &&
           row->return_address.kind == (pushed ? REGISTER_STORED : REGISTER_SUM) &&
           row->cfa.kind == REGISTER_SUM && row->cfa.base == arch->sp_register &&
           row->cfa.offset == pushed + arch->cfa_above_sp;
}

static void find_row(struct site *site, const struct place *place, struct image *image,
                     bool interrupted)
{
    const struct arch *arch = place->module->process->arch;
    uint64_t address = place->address - place->bias;
    site->row = cfi_row_at(sites_of(image)->eh_frame, arch, address, site->arena);
    if (!site->row)
        site->row = cfi_row_at(debug_frame_cfi(place->module), arch, address, site->arena);
    if (site->row) {
        site->row_is_doubtful = is_entry_row(arch, site->row);
    } else if (arch->has_exidx) {
        /* These tables are for exceptions: they do not hold in a prologue or an epilogue. */
        site->row = exidx_row_at(image, address, site->arena);
        site->row_is_doubtful = site->row && interrupted;
    }
}

static struct site *site_in_image(const struct place *place, struct image *image, bool interrupted)
{
    struct map *sites = &sites_of(image)->by_pc[interrupted];
    struct site *site = map_get(sites, place->pc - place->bias);
    if (site)
        return site;
    struct process *process = place->module->process;
    site = new_site(process, place->pc, image->arena);
    if (!site->trampoline)
        find_row(site, place, image, interrupted);
    if (process->step_hooks && !site->trampoline && !site->row)
        site->row = process->step_hooks->row_at(place->module, place->address, site->arena);
    if (process->step_hooks)
        site->hook = process->step_hooks->at(place->module, place->address);
    site->is_plain = site->row && !site->row_is_doubtful && !site->hook &&
                     skip_can_follow(site->row, process->arch);
    map_put(sites, place->pc - place->bias, site, site->arena);
    return site;
}

bool place_is_outermost(const struct place *place)
{
    return place->site->hook && !place->site->hook->step;
}

bool place_lacks_binary(const struct place *place)
{
    if (!place->module || place->module->is_jit || place->module->is_vdso)
        return false;
    enum module_status status = module_status(place->module);
    return status == MODULE_MISSING || status == MODULE_MISMATCH;
}

static struct place *new_place(struct process *process, uint64_t pc, bool interrupted)
{
    struct place *place = ARENA_NEW(process->arena, struct place);
    place->pc = pc;
    place->address = interrupted ? pc : pc - 1;
    place->module = process_module_at(process, place->address);
    place->bias = place->module ? place->module->bias : 0;

    struct image *image = module_image(place->module);
    place->site =
        image ? site_in_image(place, image, interrupted) : new_site(process, pc, process->arena);
    if (place->site->trampoline)
        place->address = pc;

    /* Only an interrupted frame can be in code that has lost its right to run. */
    bool described = place->site->row || place->site->trampoline;
    place->is_code =
        described && !interrupted ? TRUTH_TRUE : memory_is_code(process, place->address);
    /* Few linkers describe their own stubs, and nothing is amiss when they do not. */
    if (described)
        place->has_cfi = TRUTH_TRUE;
    else if (place->is_code != TRUTH_FALSE && !place_lacks_binary(place) &&
             !symtab_is_in_plt(place->module, place->address))
        place->has_cfi = image || place->is_code == TRUTH_TRUE ? TRUTH_FALSE : TRUTH_UNKNOWN;
    return place;
}

struct place *place_at(struct process *process, uint64_t pc, bool interrupted)
{
    struct map *places = &process->places[interrupted];
    struct place *place = map_get(places, pc);
    if (!place) {
        place = new_place(process, pc, interrupted);
        map_put(places, pc, place, process->arena);
    }
    return place;
}
