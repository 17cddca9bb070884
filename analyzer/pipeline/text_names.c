#include "pipeline/text_names.h"

#include <elf.h>

#include "code/call.h"
#include "code/shape.h"
#include "frames/symbolize.h"
#include "process/symtab.h"

enum { PAGE = 4096, MOST_BINARIES = 64, LONGEST_STEP_BACK = 4, LOWEST_32_BIT_PROGRAM = 0x8000000 };

/* One file, tried as one of the text's modules. */
struct trial {
    const struct trace_placements *placements;
    struct crash *crash;
    struct thread *thread;
    const char *name; /* of the module; NULL to try --exe for the frames that have none */
    struct module *module;
    struct image *image;
    bool has_bias;
    uint64_t bias;
    bool is_verified;
    const char *contradiction; /* completes "FILE is not used: " */
};

static const struct segment *code_segment(const struct image *image)
{
    const struct layout *layout = &image->layout;
    for (size_t i = 0; i < layout->count; i++)
        if (layout->segments[i].type == PT_LOAD && layout->segments[i].flags & PF_X)
            return &layout->segments[i];
    return NULL;
}

static void set_bias(struct trial *trial, uint64_t bias)
{
    if (bias % PAGE || (trial->has_bias && bias != trial->bias))
        trial->contradiction = "its code is not at the addresses in the text";
    trial->has_bias = true;
    trial->bias = bias;
}

static void apply_placement(struct trial *trial, const struct trace_placement *placement)
{
    const struct section *text = image_section(trial->image, ".text"),
                         *data = image_section(trial->image, ".data");
    const struct segment *code = code_segment(trial->image);
    const char *id = arena_hex(trial->crash->arena, trial->image->notes.build_id);
    bool fits = true;
    if (placement->build_id) {
        fits = trial->is_verified = string_equal(placement->build_id, id);
    } else if (placement->by == PLACED_BY_START) {
        set_bias(trial, placement->address - trial->module->start);
    } else if (placement->by == PLACED_BY_TEXT && text) {
        set_bias(trial, placement->address - text->address);
        fits = !placement->data || !data || placement->data - trial->bias == data->address;
    } else if (code) {
        const uint64_t start = code->address / PAGE * PAGE;
        set_bias(trial, placement->address - start);
        fits =
            placement->size == (code->address + code->file_size - start + PAGE - 1) / PAGE * PAGE;
    }
    if (!fits)
        trial->contradiction = "it is another build than the text describes";
}

/* The frame's address in the file, if the frame is of this module. */
static bool address_of(struct trial *trial, const struct frame *frame, uint64_t *address)
{
    struct symbol symbol;
    if (frame->language || (is_present(frame->module) && !string_equal(frame->module, trial->name)))
        return false;
    if (frame->has_within && is_present(frame->module) && !frame->has_offset) {
        if (!symtab_named(trial->module, frame->symbol, &symbol))
            return false;
        *address = symbol.address + frame->within;
    } else if (frame->has_offset) {
        *address =
            frame->offset + (frame->offset < trial->module->start ? trial->module->start : 0);
    } else {
        *address = frame->pc - trial->bias;
        const struct segment *code = code_segment(trial->image);
        return frame->has_pc && trial->has_bias && code &&
               *address - code->address < code->memory_size;
    }
    return true;
}

static bool is_return(const struct trial *trial, const struct frame *frame)
{
    const struct frame *frames = trial->thread->frames;
    while (frame > frames && frame[-1].inlined)
        frame--;
    return frame > frames && !frame[-1].signal_frame && !frame->signal_frame;
}

/* A caller's address is after a call, or some tools put it inside one. Gives the call's. */
static bool find_call(const struct trial *trial, uint64_t *address)
{
    struct process *process = trial->module->process;
    for (uint64_t step = 0; step <= LONGEST_STEP_BACK; step = step ? step * LONGEST_STEP_BACK : 1) {
        if (call_before(process, code_address_of(process, *address + step)).kind != CALL_NONE) {
            *address += step - 1;
            return true;
        }
    }
    return false;
}

static void check_frame(struct trial *trial, const struct frame *frame, bool follows_calls)
{
    uint64_t address;
    struct symbol symbol;
    if (frame->signal_frame || !address_of(trial, frame, &address))
        return;
    if (frame->has_pc && (frame->has_within || frame->has_offset))
        set_bias(trial, frame->pc - address);
    if (frame->has_within && frame->has_offset &&
        symtab_named(trial->module, frame->symbol, &symbol) &&
        symbol.address + frame->within != address)
        trial->contradiction = "its symbols are not where the text has them";
    if (follows_calls && is_return(trial, frame) && !find_call(trial, &address))
        trial->contradiction = "it has no call where the text has one";
}

static void check_trial(struct trial *trial)
{
    const struct trace_placements *placements = trial->placements;
    if (trial->image->layout.header.type == ET_EXEC)
        set_bias(trial, 0);
    for (size_t i = 0; i < placements->count; i++)
        if (string_equal(path_basename(placements->items[i].path), trial->name))
            apply_placement(trial, &placements->items[i]);
    for (size_t i = 0; i < trial->thread->frame_count; i++)
        check_frame(trial, &trial->thread->frames[i], false);
    /* A debugger without symbols goes astray further out. */
    for (size_t i = 0;
         i < trial->thread->frame_count && (i < 2 || is_present(trial->thread->frames[i].module));
         i++)
        check_frame(trial, &trial->thread->frames[i], !trial->is_verified);
    uint64_t pc;
    if (placements->code.size && address_of(trial, trial->thread->frames, &pc)) {
        const struct bytes after = bytes_slice(placements->code, placements->code_before,
                                               placements->code.size - placements->code_before);
        const struct bytes own = image_bytes_at(trial->image, pc);
        if (!own.size || memcmp(own.data, after.data, smaller_of(own.size, after.size)) != 0)
            trial->contradiction = "its code differs from the bytes in the text";
    }
}

static void add_named(struct trial *trial, const struct frame *frame,
                      const struct symbol_options *options, struct thread *named)
{
    struct process *process = trial->module->process;
    uint64_t address = 0, inside;
    size_t count = 1;
    const struct frame *found = NULL;
    if (!frame->line && !frame->inlined && !frame->signal_frame &&
        address_of(trial, frame, &address)) {
        inside = address;
        if (!is_return(trial, frame) || find_call(trial, &inside))
            found = symbolize_address(process, inside, options, &count);
    }
    for (size_t i = 0; i < count; i++) {
        struct frame *copy = ARENA_PUSH(process->arena, named->frames, named->frame_count);
        *copy = *frame;
        if (!found)
            return;
        copy->function = found[i].function ? found[i].function : frame->function;
        copy->module = trial->name ? trial->name : trial->module->name;
        copy->path = found[i].path;
        copy->line = found[i].line;
        copy->extra_source = found[i].extra_source;
        copy->inlined = found[i].inlined;
        copy->arg_count = copy->inlined ? 0 : copy->arg_count;
        copy->offset = address;
        copy->has_offset = true;
        copy->start = found[i].start;
        copy->has_start = found[i].has_start;
        if (!copy->function)
            copy->shape = arena_string(process->arena,
                                       shape_of_function(code_address_of(process, copy->start)));
    }
}

static void name_frames(struct trial *trial, const struct symbol_options *options)
{
    struct thread *thread = trial->thread, named = *thread;
    named.frames = NULL;
    named.frame_count = 0;
    for (size_t i = 0; i < thread->frame_count; i++) {
        named.fault_frame = i == thread->fault_frame ? named.frame_count : named.fault_frame;
        named.elided_at = i == thread->elided_at ? named.frame_count : named.elided_at;
        add_named(trial, &thread->frames[i], options, &named);
    }
    *thread = named;
    struct crash *crash = trial->crash;
    const char *name = trial->name ? trial->name : trial->module->name;
    struct module_record *record = (struct module_record *)crash_module_named(crash, name);
    if (!record) {
        record = ARENA_PUSH(crash->arena, crash->modules, crash->module_count);
        *record = (struct module_record){name, trial->module->path,
                                         .base = trial->bias + trial->module->start};
    }
    record->file = trial->module->path;
    record->build_id = arena_hex(crash->arena, trial->module->build_id);
    record->status = trial->is_verified ? MODULE_VERIFIED : MODULE_UNVERIFIED;
}

static struct string_list files_for(struct finder *finder, const char *path, bool is_named_outright,
                                    struct arena *arena)
{
    const struct search_options *options = finder->options;
    struct string_list files = {0};
    if (options->exe && (!path || string_equal(path_basename(path), path_basename(options->exe)) ||
                         !strstr(path, ".so")))
        string_list_add(&files, options->exe, arena);
    const struct string_list named =
        path ? finder_by_name(finder, path, arena) : (struct string_list){0};
    string_list_add_all(&files, named, arena);
    const char *rooted = path && *path == '/' && (options->sysroot || is_named_outright)
                             ? finder_rooted(finder, path)
                             : NULL;
    if (rooted)
        string_list_add(&files, rooted, arena);
    return files;
}

static void name_module(const struct core_stages *stages, struct trial first, const char *path,
                        bool is_named_outright)
{
    struct crash *crash = first.crash;
    const struct string_list files =
        files_for(stages->finder, path, is_named_outright, crash->arena);
    const char *refusal = NULL;
    for (size_t i = 0; i < files.count; i++) {
        struct process *process = process_of_file(files.items[i], stages->finder, crash);
        if (!process || image_is_debug_only(module_image(process->modules)))
            continue;
        struct trial trial = first;
        trial.module = process->modules;
        trial.image = module_image(trial.module);
        check_trial(&trial);
        if (!trial.contradiction)
            name_frames(&trial, &stages->symbols);
        process_close(process);
        if (!trial.contradiction)
            return;
        refusal = refusal ? refusal
                          : arena_format(crash->arena, "%s is not used: %s", files.items[i],
                                         trial.contradiction);
    }
    if (refusal)
        crash_warn(crash, "module-mismatch", "%s", refusal);
}

static void describe_instruction(const struct trace_placements *placements,
                                 const struct frame *frame, struct crash *crash)
{
    const struct bytes code = bytes_slice(placements->code, placements->code_before,
                                          placements->code.size - placements->code_before);
    struct process process = {.arch = arch_find(EM_X86_64, 8, false)};
    struct instruction instruction;
    if (!code.size || (frame->pc >= LOWEST_32_BIT_PROGRAM && frame->pc <= UINT32_MAX) ||
        code_decode(&process, (struct code){frame->pc, code, .want_text = true}, &instruction) !=
            TRUTH_TRUE)
        return;
    crash_set_text(crash, FACT_INSTRUCTION_TEXT, instruction.text);
    if (instruction.kind == INSTRUCTION_TRAP)
        crash_set_text(crash, FACT_INSTRUCTION_KIND, "trap");
}

void text_names_fill(const struct core_stages *stages, const struct trace_placements *placements,
                     struct crash *crash)
{
    struct trial trial = {placements, crash, .thread = crash_thread(crash)};
    if (!trial.thread)
        return;
    describe_instruction(placements, trial.thread->frames, crash);
    finder_begin(stages->finder, NULL, crash->arena);
    struct string_list paths = {0}, tried = {0};
    for (size_t i = 0; i < trial.thread->frame_count; i++) {
        const struct frame *frame = &trial.thread->frames[i];
        if (!frame->line && is_present(frame->module))
            string_list_add(&paths, frame->module_path ? frame->module_path : frame->module,
                            crash->arena);
    }
    /* A line that tells the debugger to load a file names it as --exe does. */
    for (size_t i = 0; i < placements->count; i++) {
        const struct trace_placement *placement = &placements->items[i];
        trial.name = path_basename(placement->path);
        if (placement->by == PLACED_BY_TEXT && !placement->size && tried.count < MOST_BINARIES &&
            !string_list_has(tried, trial.name)) {
            string_list_add(&tried, trial.name, crash->arena);
            name_module(stages, trial, placement->path, true);
        }
        string_list_add(&paths, placement->path, crash->arena);
    }
    for (size_t i = 0; i < paths.count && tried.count < MOST_BINARIES; i++) {
        trial.name = path_basename(paths.items[i]);
        if (string_list_has(tried, trial.name))
            continue;
        string_list_add(&tried, trial.name, crash->arena);
        name_module(stages, trial, paths.items[i], false);
    }
    trial.name = NULL;
    if (!crash_fault_frame(crash)->function && !is_present(crash_fault_frame(crash)->module))
        name_module(stages, trial, NULL, false);
}
