#include "code/function_scan.h"

#include "base/limits.h"
#include "base/map.h"
#include "code/reading.h"
#include "process/function_range.h"
#include "process/symtab.h"

enum { LOCK_PREFIX = 0xf0 };

struct sweep {
    const struct arch *arch;
    struct bytes code;
    uint64_t start, end, address;
    bool thumb;

    uint64_t recent[LEAD_IN_LENGTH]; /* a ring of the starts of the last instructions */
    size_t recent_count;
    uint64_t last_join; /* the highest target of a jump, up to the address */
    uint64_t last_join_source;
    unsigned last_join_count;
    uint64_t after_stop;  /* the first instruction, padding aside, since a jump or a return */
    uint64_t next_target; /* the lowest target of a forward jump that lies ahead */
    uint64_t enclosing_end;
    uint64_t written; /* up to the address */
    uint64_t written_anywhere;
    bool rejoined; /* a jump from beyond the address goes back to it or before it */
    bool has_indirect_jump;
    bool jumps_out;
    bool jumps_to_end;
    bool has_neighbour; /* another function begins right at its end */
    bool is_unproven;   /* nothing is known to lead here, since an indirect jump */
    bool names_itself;  /* it takes the address of some place inside itself... */
    bool names_address; /* ...or of the very one that is asked about */
    enum instruction_kind last_kind;
    struct function_scan scan;
    bool is_too_long;
};

static bool find_extent(struct module *module, uint64_t address, uint64_t *start, uint64_t *end)
{
    if (function_range_at(module, address, start, end))
        return true;
    struct symbol symbol;
    if (!symtab_at(module, address, &symbol) || !symbol.is_function || symbol.size == 0)
        return false;
    *start = symbol.address;
    return checked_add(symbol.address, symbol.size, end);
}

static void note_join(struct sweep *sweep, uint64_t source, uint64_t target)
{
    if (target < sweep->last_join)
        return;
    sweep->last_join_count = target == sweep->last_join ? sweep->last_join_count + 1 : 1;
    sweep->last_join = target;
    sweep->last_join_source = source;
}

static void note_jump(struct sweep *sweep, uint64_t at, const struct instruction *jump)
{
    if (!jump->has_target) {
        sweep->has_indirect_jump = true;
        return;
    }
    uint64_t target = jump->target;
    sweep->jumps_out |= target < sweep->start || target > sweep->end;
    sweep->jumps_to_end |= target == sweep->end;
    if (target >= sweep->start && target <= sweep->address) {
        note_join(sweep, at, target);
        sweep->rejoined |= at >= sweep->address;
    }
    if (target > at && (sweep->next_target <= at || target < sweep->next_target))
        sweep->next_target = target;
}

/* Compilers keep their tables elsewhere. Assembly may keep one behind the jump that uses it. */
static void note_data(struct sweep *sweep, uint64_t at, const struct instruction *instruction)
{
    uint64_t named = instruction->has_constant ? instruction->constant : 0;
    sweep->names_itself |= named > sweep->start && named < sweep->end;
    sweep->names_address |= named == sweep->address;
    if (at < sweep->address && at == sweep->next_target)
        sweep->is_unproven = false;
    if (at + instruction->size <= sweep->address && instruction->kind == INSTRUCTION_JUMP &&
        !instruction->has_target)
        sweep->is_unproven = true;
}

/* A jump that is off by a few bytes runs part of one instruction. Code that follows data either has
 * its address taken, or carries on beyond what the data seemed to be. */
static bool may_follow_data(const struct sweep *sweep)
{
    struct instruction at_address;
    struct code code = {
        .address = sweep->address,
        .bytes =
            bytes_slice(sweep->code, sweep->address - sweep->start, sweep->end - sweep->address),
        .thumb = sweep->thumb,
    };
    return sweep->is_unproven && sweep->names_itself &&
           instruction_decode(sweep->arch, &code, &at_address) &&
           (sweep->names_address || sweep->address + at_address.size > sweep->enclosing_end);
}

static void note_instruction(struct sweep *sweep, uint64_t at,
                             const struct instruction *instruction)
{
    enum instruction_kind kind = instruction->kind;
    bool clobbers = kind == INSTRUCTION_CALL || kind == INSTRUCTION_SYSCALL;
    uint64_t written = instruction->written | (clobbers ? ~sweep->arch->callee_saved : 0);
    sweep->written_anywhere |= written;
    note_data(sweep, at, instruction);
    if (at <= sweep->address &&
        (sweep->last_kind == INSTRUCTION_JUMP || sweep->last_kind == INSTRUCTION_RETURN))
        sweep->after_stop = at;
    sweep->scan.has_return |= kind == INSTRUCTION_RETURN;
    sweep->last_kind = kind == INSTRUCTION_NOP ? sweep->last_kind : kind;
    if (kind == INSTRUCTION_JUMP || kind == INSTRUCTION_BRANCH)
        note_jump(sweep, at, instruction);
    else if (kind == INSTRUCTION_CALL && instruction->has_target && instruction->target > at &&
             instruction->target < sweep->end)
        note_jump(sweep, at, instruction); /* assembly calls over data, to get its address */
    if (at >= sweep->address)
        return;

    sweep->written |= written;
    sweep->recent[sweep->recent_count++ % LEAD_IN_LENGTH] = at;
    if (clobbers || kind == INSTRUCTION_JUMP || kind == INSTRUCTION_RETURN)
        sweep->recent_count = 0;
}

/* The size to step by. Code may jump over data, or over the `lock` of an x86 instruction, and what
 * it lands on is then an instruction too. */
static unsigned step_size(const struct sweep *sweep, uint64_t at, unsigned size)
{
    uint64_t target = sweep->next_target;
    if (target <= at || target >= at + size)
        return size;
    bool skips_lock = target == at + 1 && sweep->code.data[at - sweep->start] == LOCK_PREFIX;
    return skips_lock || target != sweep->address ? (unsigned)(target - at) : size;
}

/* False if some of the function is not code, which makes all that was read doubtful. */
static bool sweep_function(struct sweep *sweep)
{
    uint64_t at = sweep->start;
    for (size_t count = 0; at < sweep->end; count++) {
        struct code code = {
            .address = at,
            .bytes = bytes_slice(sweep->code, at - sweep->start, sweep->end - at),
            .thumb = sweep->thumb,
        };
        struct instruction instruction;
        sweep->is_too_long = count == LIMIT_FUNCTION_INSTRUCTIONS;
        if (sweep->is_too_long || !instruction_decode(sweep->arch, &code, &instruction) ||
            instruction.size == 0)
            return false;
        unsigned size = step_size(sweep, at, instruction.size);
        if (at <= sweep->address && sweep->address < at + size) {
            sweep->scan.on_boundary = truth_of(at == sweep->address);
            sweep->scan.enclosing_offset = (unsigned)(sweep->address - at);
            sweep->enclosing_end = at + size;
        }
        note_instruction(sweep, at, &instruction);
        at += size;
    }
    return true;
}

static struct function_scan conclude(struct sweep *sweep, bool complete)
{
    struct function_scan scan = sweep->scan;
    scan.may_follow_data = scan.on_boundary == TRUTH_FALSE && may_follow_data(sweep);
    if (scan.on_boundary != TRUTH_TRUE)
        return complete ? scan : (struct function_scan){0};

    enum instruction_kind last = sweep->last_kind;
    bool stays_near = complete && !sweep->jumps_out && !sweep->has_indirect_jump;
    scan.stays_inside = stays_near && !(sweep->jumps_to_end && sweep->has_neighbour);
    if ((complete && last == INSTRUCTION_OTHER) || (last == INSTRUCTION_BRANCH && stays_near))
        scan.end = END_OPEN;
    else if (last == INSTRUCTION_CALL && scan.stays_inside)
        scan.end = END_AFTER_CALL;
    bool may_come_back = sweep->rejoined || sweep->has_indirect_jump;
    if (complete || sweep->rejoined)
        scan.in_loop = truth_of(sweep->rejoined);
    scan.untouched = ~(may_come_back ? sweep->written_anywhere : sweep->written);
    for (size_t i = 1; i <= smaller_of(sweep->recent_count, LEAD_IN_LENGTH); i++) {
        uint64_t at = sweep->recent[(sweep->recent_count - i) % LEAD_IN_LENGTH];
        if (at < sweep->last_join)
            break;
        scan.lead_in[scan.lead_in_count++] = (uint8_t)(sweep->address - at);
    }
    uint64_t first =
        sweep->address - (scan.lead_in_count ? scan.lead_in[scan.lead_in_count - 1] : 0);
    scan.leads_from_entry = complete && first == sweep->start && sweep->last_join_count == 0;
    if (complete && first == sweep->last_join && first == sweep->after_stop &&
        sweep->last_join_count == 1)
        scan.entered_from = (int64_t)(sweep->last_join_source - sweep->address);
    return scan;
}

static struct function_scan scan_function(struct module *module, uint64_t address, bool thumb)
{
    struct sweep sweep = {.arch = module->process->arch,
                          .address = address,
                          .thumb = thumb,
                          .last_kind = INSTRUCTION_NOP};
    if (!find_extent(module, address, &sweep.start, &sweep.end) || address < sweep.start)
        return (struct function_scan){0};
    sweep.code = code_file_bytes(module, sweep.start);
    bool complete = sweep_function(&sweep);
    uint64_t start, end;
    sweep.has_neighbour = sweep.jumps_to_end && find_extent(module, sweep.end, &start, &end);
    struct function_scan scan = conclude(&sweep, complete);
    scan.is_too_long = sweep.is_too_long;
    return scan;
}

struct function_scan function_scan_at(struct process *process, uint64_t address, bool thumb)
{
    struct module *module = process_module_at(process, address);
    if (!process->arch || !code_file_bytes(module, address).size)
        return (struct function_scan){0};

    struct image *image = module_image(module);
    struct arena *arena = image_arena(image);
    static const struct image_key scans_key = {.size = sizeof(struct map)};
    struct map *scans = image_work(image, &scans_key);
    uint64_t key = (address - module->bias) << 1 | thumb;
    struct function_scan *scan = map_get(scans, key);
    if (!scan) {
        scan = ARENA_NEW(arena, struct function_scan);
        *scan = scan_function(module, address, thumb);
        map_put(scans, key, scan, arena);
    }
    if (scan->is_too_long)
        crash_warn(process->crash, "limit",
                   "a long function is read only in part (LIMIT_FUNCTION_INSTRUCTIONS)");
    return *scan;
}
