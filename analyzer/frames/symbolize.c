#include "frames/symbolize.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/map.h"
#include "names/demangle.h"
#include "process/debug_info.h"
#include "process/losses.h"
#include "process/memory.h"
#include "process/symtab.h"
#include "values/arguments.h"

/* The frames for one address, without what differs from one stack to the next. Threads and
 * recursions repeat a few addresses many times, and these share their strings. */
struct pattern {
    struct frame *frames; /* inlined calls first */
    size_t count;
    struct code_place *place; /* may be NULL */
    bool is_runtime;
    bool has_variables;
};

/* Where nothing reliable lists the files, code outside every known module may be a module's all the
 * same. Generated code was written to, so the kernel dumps it; qemu-user dumps a file's too, and
 * there the executable's link map is the list. */
static bool is_surely_anonymous(const struct process *process, const struct mapping *mapping)
{
    const struct dump *dump = process->dump;
    if (!mapping || mapping->permits & PERMIT_WRITE ||
        (dump->holds.file_names && dump->gap_count == 0))
        return true;
    if (dump->holds.readable_pages)
        return process->executable && dump->gap_count == 0;
    return mapping->dumped == mapping->end - mapping->start;
}

static struct frame located_frame(struct process *process, struct module *module, uint64_t address)
{
    struct region region = memory_region(process, address);
    struct frame frame = {
        .mapping_kind = region.kind,
        .mapping_perms = arena_string(process->arena, region.perms),
        .generated = truth_of(module && module->is_jit),
    };
    if (module) {
        frame.module = arena_string(process->arena, utf8_repaired(module->name, process->arena));
        return frame;
    }
    /* A file that is mapped may be a module that nothing has identified. */
    bool is_file = region.mapping && region.mapping->path;
    frame.module = region.kind ? "" : NULL;
    if (!region.kind || (is_file && memory_is_code(process, address) != TRUTH_FALSE))
        frame.generated = TRUTH_UNKNOWN;
    else if (memory_is_code(process, address) == TRUTH_TRUE)
        frame.generated = is_surely_anonymous(process, region.mapping) ? TRUTH_TRUE : TRUTH_UNKNOWN;
    return frame;
}

static void add_source(struct frame *frame, const struct activation *activation, bool is_extra,
                       struct arena *arena)
{
    const struct source_position *position = &activation->position;
    if (position->file) {
        frame->path = arena_string(arena, position->file->path);

        frame->source_md5 =
            position->file->md5 ? arena_copy(arena, position->file->md5, MD5_SIZE) : NULL;
        frame->line = position->line;
        frame->function_line = activation->function_line;
        frame->column = position->column;
    }
    frame->extra_source = is_extra;
    if (is_extra && !frame->inlined)
        return;
    frame->function = arena_string(arena, activation->function);
    if (activation->never_returns)
        frame->never_returns = TRUTH_TRUE;
}

/* What a limit has kept out of a place. Not where it is read, since that serves many cores. */
static void warn_of_limits(struct module *module, const struct pattern *pattern, bool has_source)
{
    struct crash *crash = module->process->crash;
    if (has_source && pattern->place->scopes.is_cut)
        crash_warn(crash, "limit",
                   "%s: its debug information is nested too deeply, so inlined calls or arguments "
                   "are missing (LIMIT_DIE_DEPTH)",
                   module->name);
    for (size_t i = 0; i < pattern->count; i++) {
        const struct frame *frame = &pattern->frames[i];
        if (frame->function && strlen(frame->function) >= LIMIT_NAME_SIZE)
            crash_warn(crash, "limit", "a long name is cut short (LIMIT_NAME_SIZE)");
    }
}

static struct pattern *make_pattern(struct process *process, struct module *module,
                                    uint64_t address, const struct symbol_options *options)
{
    struct arena *arena = process->arena;
    struct pattern *pattern = ARENA_NEW(arena, struct pattern);
    struct frame physical = located_frame(process, module, address);
    struct code_place *place = pattern->place = module ? code_place_at(module, address) : NULL;
    size_t activation_count = 0;
    if (module)
        losses_note_use(module, module_is_runtime(options, module) ? USE_BINARY : USE_DEBUG_INFO);
    if (place) {
        physical.has_start = place->has_start;
        physical.start = place->start;
        pattern->is_runtime = module_is_runtime(options, module);
        if (options->full || !pattern->is_runtime) {
            code_place_read_source(module, place);
            activation_count = place->activation_count;
            pattern->has_variables = place->scopes.count > 0;
        }
    }
    pattern->count = larger_of(activation_count, 1);
    pattern->frames = ARENA_ARRAY(arena, struct frame, pattern->count);
    for (size_t i = 0; i < pattern->count; i++) {
        struct frame *frame = &pattern->frames[i];
        *frame = physical;
        frame->inlined = i + 1 < pattern->count;
        if (place && !frame->inlined) {
            frame->symbol = arena_string(arena, place->symbol);
            if (activation_count == 0 || pattern->is_runtime)
                frame->function = arena_string(arena, place->function);
        }
        if (activation_count > 0)
            add_source(frame, &place->activations[i], pattern->is_runtime, arena);
    }
    if (place)
        warn_of_limits(module, pattern, options->full || !pattern->is_runtime);
    return pattern;
}

static struct pattern *pattern_at(struct process *process, const struct physical_frame *frame,
                                  const struct symbol_options *options)
{
    uint64_t address = physical_frame_address(frame);
    struct pattern *pattern = map_get(&process->frame_patterns, address);
    if (!pattern) {
        pattern = make_pattern(process, frame->module, address, options);
        map_put(&process->frame_patterns, address, pattern, process->arena);
    }
    return pattern;
}

static void set_pc(struct frame *frame, const struct module *module, uint64_t pc)
{
    frame->pc = pc;
    frame->has_pc = true;
    frame->has_offset = module != NULL;
    frame->offset = module ? pc - module->bias : 0;
}

static void add_frames(struct frame_view *view, const struct pattern *pattern,
                       struct thread *thread)
{
    const struct physical_frame *physical = &view->stack->frames[view->index];
    bool is_extra = pattern->is_runtime || !thread->crashed;
    view->place = pattern->place;
    for (size_t i = 0; i < pattern->count; i++) {
        struct frame *frame = &thread->frames[thread->frame_count++];
        *frame = pattern->frames[i];
        set_pc(frame, physical->module, physical->registers.pc);
        frame->physical = view->index;
        frame->trust = physical->trust;
        frame->guessed = physical->guessed;
        frame->has_cfi = physical->has_cfi;
        frame->signal_frame = physical->signal_frame && !frame->inlined;
        if (pattern->has_variables && (view->options->full || !is_extra)) {
            arguments_fill(view, &pattern->place->activations[i], frame);
            frame->extra_args = is_extra;
        }
    }
}

/* The other threads have not been unwound yet, but their PCs are a good sample of their frames. */
static void announce_threads(struct process *process)
{
    struct map seen = {0};
    for (size_t i = 0; i < process->dump->thread_count; i++) {
        uint64_t pc = process->dump->threads[i].registers.pc;
        struct module *module = map_get(&seen, pc) ? NULL : process_module_at(process, pc);
        if (module) {
            map_put(&seen, pc, module, process->arena);
            debug_expect(module, pc - module->bias);
        }
    }
}

static void announce_addresses(struct process *process, const struct stack *stack,
                               const struct symbol_options *options)
{
    for (size_t i = 0; i < stack->frame_count; i++) {
        const struct physical_frame *frame = &stack->frames[i];
        uint64_t address = physical_frame_address(frame);
        if (frame->module && !map_get(&process->frame_patterns, address) &&
            (options->full || !module_is_runtime(options, frame->module)))
            debug_expect(frame->module, address - frame->module->bias);
    }
}

void symbolize_stack(struct process *process, const struct stack *stack,
                     const struct symbol_options *options, struct thread *thread)
{
    thread->stop = stack->stop;
    thread->elided_count = stack->elided_count;
    if (options->full && thread->crashed)
        announce_threads(process);
    announce_addresses(process, stack, options);

    size_t count = 0;
    for (size_t i = 0; i < stack->frame_count; i++)
        count += pattern_at(process, &stack->frames[i], options)->count;
    thread->frames = ARENA_ARRAY(process->arena, struct frame, count);
    thread->frame_count = 0;

    struct frame_view view = {.process = process, .stack = stack, .options = options};
    for (; view.index < stack->frame_count; view.index++) {
        if (view.index == stack->fault_frame)
            thread->fault_frame = thread->frame_count;
        if (stack->elided_count > 0 && view.index == stack->elided_at)
            thread->elided_at = thread->frame_count;
        add_frames(&view, pattern_at(process, &stack->frames[view.index], options), thread);
    }
    if (stack->elided_count > 0 && stack->elided_at >= stack->frame_count)
        thread->elided_at = thread->frame_count;
}

struct frame *symbolize_address(struct process *process, uint64_t address,
                                const struct symbol_options *options, size_t *count)
{
    struct module *module = process_module_at(process, address);
    struct pattern *pattern = make_pattern(process, module, address, options);
    for (size_t i = 0; i < pattern->count; i++)
        set_pc(&pattern->frames[i], module, address);
    *count = pattern->count;
    return pattern->frames;
}

size_t symbolize_scopes(struct module *module, uint64_t address, Dwarf_Die *scopes, size_t capacity)
{
    const struct code_place *place = code_place_with_scopes(module, address);
    size_t count = place ? smaller_of(place->activation_count, capacity) : 0;
    for (size_t i = 0; i < count; i++)
        scopes[i] = *place->activations[i].entry;
    return count;
}

const char *symbolize_label(struct module *module, uint64_t address, bool is_return_address)
{
    struct arena *arena = module->process->arena;
    const char *symbol = symtab_name_at(module, address - is_return_address);
    return utf8_repaired(
        *symbol ? demangle_symbol(symbol, arena)
                : arena_format(arena, "%s+0x%" PRIx64, module->name, address - module->bias),
        arena);
}
