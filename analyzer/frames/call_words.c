#include "frames/call_words.h"

#include <elf.h>
#include <stdlib.h>

#include "code/call.h"
#include "code/origin.h"
#include "frames/conduct.h"
#include "frames/merged_calls.h"
#include "frames/tail_calls.h"
#include "process/memory.h"
#include "process/symtab.h"

enum {
    LONGEST_WAY = 96, /* operations */
    MOST_NEARBY = 12,
    LAST_LINE = 300000, /* SQLite's one file has 250,000 */
};

#define LARGEST_SPEAKER KIB(128)
#define LARGEST_STOPPER KIB(4)

struct walk {
    const struct subject *subject;
    const struct physical_frame *frame;
    struct module *module;
    const struct function *function;
    const struct operation *call;
    const struct operation *way[2 * LONGEST_WAY]; /* in the order in which they ran */
    size_t length;
};

bool is_source_place(const char *text)
{
    static const char *const endings[] = {"c",   "cc",  "cpp", "cxx", "c++", "C",   "h", "hh",
                                          "hpp", "hxx", "inc", "inl", "ipp", "tcc", "y"};
    const char *dot = strrchr(text, '.');
    if (!dot || dot == text || strpbrk(text, " %\n"))
        return false;
    size_t length = strcspn(dot + 1, ":");
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (strlen(endings[i]) == length && memcmp(dot + 1, endings[i], length) == 0)
            return true;
    return false;
}

static bool calls_one_of(const struct walk *walk, const struct operation *call, const char *set)
{
    struct process *process = walk->subject->process;
    const struct knowledge *knowledge = walk->subject->knowledge;
    struct symbol symbol;
    if (!process_symbol_at(process, operation_destination(call, walk->module).address, &symbol))
        return false;
    const struct frame callee = {
        .symbol = arena_substring(process->arena, symbol.name, strcspn(symbol.name, "@"))};
    return knowledge->in_set(knowledge->rules, set, &callee);
}

/* Compilers lay a function's failing paths end to end, so what comes before is another's. */
static bool ends_another_way(const struct walk *walk, const struct operation *operation)
{
    if (operation->kind != INSTRUCTION_CALL)
        return operation->kind == INSTRUCTION_TRAP;
    if ((operation->target && operation->target == walk->call->target) ||
        calls_one_of(walk, operation, "runtime.no-return"))
        return true;
    if (!operation->has_target)
        return false;
    struct process *process = walk->subject->process;
    const struct function *callee =
        function_within(call_beyond_stub(process, operation_target(operation, walk->module)), NULL,
                        LARGEST_STOPPER);
    return callee->is_complete && callee->count && !callee->has_return && callee->stays_inside;
}

/* Returns whether the way begins at a branch. */
static bool walk_back(struct walk *walk, const struct operation *last)
{
    const struct operation *back[LONGEST_WAY], *at = last;
    size_t count = 0;
    for (; at && count < LONGEST_WAY; at = at->from) {
        if (at != last && (at->kind == INSTRUCTION_BRANCH || ends_another_way(walk, at)))
            break;
        back[count++] = at;
    }
    bool is_conditional = back[count - 1]->address != walk->function->entry;
    while (count)
        walk->way[walk->length++] = back[--count];
    return is_conditional;
}

/* From the path that led to a shared call, on to that call. */
static void walk_on(struct walk *walk)
{
    const struct operation *at = walk->way[walk->length - 1];
    while (at != walk->call && walk->length < COUNT_OF(walk->way) - 1) {
        at = at->kind == INSTRUCTION_JUMP ? at->taken : at->goes_on ? at + 1 : NULL;
        if (!at || at->kind == INSTRUCTION_BRANCH)
            at = walk->call;
        walk->way[walk->length++] = at;
    }
}

static void add_text(const struct walk *walk, uint64_t address, struct string_list *texts)
{
    struct process *process = walk->subject->process;
    const char *text = memory_constant_text(process, address);
    const struct section *section =
        image_section_at(module_image(walk->module), address - walk->module->bias);
    if (text && *text && section && !(section->flags & SHF_EXECINSTR) &&
        !string_list_has(*texts, text))
        string_list_add(texts, text, process->arena);
}

static uint64_t line_beside(const struct call_step *step, size_t file)
{
    const size_t places[] = {file + 1, file + 2, file - 1};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const struct argument_value *line =
            places[i] < CALL_ARGUMENTS ? &step->arguments[places[i]] : NULL;
        if (line && line->is_constant && line->value && line->value <= LAST_LINE)
            return line->value;
    }
    return 0;
}

/* Of the call that is `index` on the way. The frame's registers hold for it as far as nothing has
 * changed them since. */
static void read_arguments(const struct walk *walk, size_t index, struct call_step *step)
{
    struct process *process = walk->subject->process;
    struct registers registers = walk->frame->registers;
    for (size_t i = index + 1; i + 1 < walk->length; i++)
        registers.known &= ~walk->way[i]->written;
    struct code_address at =
        frame_point(walk->subject, (size_t)(walk->frame - walk->subject->stack->frames));
    at.address = walk->way[index]->address + walk->module->bias;
    const struct frame_state state = {process, at, &registers, .function = walk->function};
    for (size_t i = 0; i < CALL_ARGUMENTS; i++) {
        int slot = process->arch->argument_registers[i];
        if (slot == NO_REGISTER)
            break;
        const struct origin *origin = origin_of(&state, slot);
        step->arguments[i] = (struct argument_value){
            origin->has_value, origin->has_value && origin_is_constant(origin), origin->value};
        if (step->arguments[i].is_constant)
            add_text(walk, origin->value, &step->texts);
    }
    /* A function that names its file often keeps that in a register. */
    for (size_t i = 0; i < CALL_ARGUMENTS; i++) {
        struct argument_value *file = &step->arguments[i];
        const char *text = file->is_known ? memory_constant_text(process, file->value) : NULL;
        if (text && is_source_place(text) && line_beside(step, i)) {
            file->is_constant = true;
            add_text(walk, file->value, &step->texts);
        }
    }
}

static void find_place(struct process *process, const struct call_step *step,
                       struct call_words *words)
{
    for (size_t i = 0; i < step->texts.count; i++) {
        const char *text = step->texts.items[i];
        if (!is_source_place(text))
            continue;
        const char *colon = strrchr(text, ':');
        words->placing = step;
        words->file = colon ? arena_substring(process->arena, text, (size_t)(colon - text)) : text;
        words->line = colon ? strtoull(colon + 1, NULL, 10) : 0;
        for (size_t j = 0; !colon && j < CALL_ARGUMENTS; j++)
            if (string_equal(memory_constant_text(process, step->arguments[j].value), text))
                words->line = line_beside(step, j);
    }
}

static bool begin_walk(const struct subject *subject, size_t physical, struct walk *walk)
{
    struct code_address point = frame_point(subject, physical);
    walk->subject = subject;
    walk->frame = &subject->stack->frames[physical];
    walk->module = point.module;
    walk->length = 0;
    if (!module_is_program(subject, point.module) || walk->frame->guessed)
        return false;
    walk->function = function_within(point, NULL, LARGEST_SPEAKER);
    walk->call = function_operation(walk->function, point);
    return walk->call != NULL;
}

struct call_words call_words_of(const struct subject *subject, size_t physical)
{
    struct walk walk;
    struct call_words words = {0};
    if (!begin_walk(subject, physical, &walk))
        return words;
    struct code_address point = frame_point(subject, physical);
    const struct operation *last = NULL;
    if (merged_call_resolve(&point, walk.frame))
        last = function_operation(walk.function, point);
    words.is_conditional = walk_back(&walk, last ? last : walk.call);
    walk_on(&walk);

    struct call_step step = {0};
    for (size_t i = 0; i < walk.length; i++) {
        const struct operation *operation = walk.way[i];
        if (operation->takes_address)
            add_text(&walk, operation->data + walk.module->bias, &step.texts);
        if (operation->kind != INSTRUCTION_CALL && i + 1 < walk.length)
            continue;
        if (operation->kind == INSTRUCTION_CALL) {
            read_arguments(&walk, i, &step);
            step.prints = calls_one_of(&walk, operation, "runtime.printer");
        }
        *ARENA_PUSH(subject->process->arena, words.steps, words.step_count) = step;
        step = (struct call_step){0};
    }
    for (size_t i = 0; i < words.step_count; i++)
        find_place(subject->process, &words.steps[i], &words);
    return words;
}

struct string_list call_words_nearby(const struct subject *subject, size_t physical)
{
    struct walk walk;
    struct string_list texts = {0};
    if (!begin_walk(subject, physical, &walk))
        return texts;
    SCOPED(arena_close) struct arena *scratch = arena_open();
    const struct function *function = walk.function;
    struct usual_path path = usual_path_of(function, frame_point(subject, physical), scratch);
    bool *leads = ARENA_ARRAY(scratch, bool, function->count);
    leads[walk.call - function->operations] = true;
    for (bool grew = true; grew && texts.count < MOST_NEARBY;) {
        grew = false;
        for (size_t i = function->count; i-- > 0 && texts.count < MOST_NEARBY;) {
            const struct operation *operation = &function->operations[i], *next[2];
            bool goes_there = false;
            for (size_t n = usual_path_successors(&path, operation, next); n-- > 0;)
                goes_there |= leads[next[n] - function->operations];
            if (leads[i] || !goes_there || path.escapes[i] || ends_another_way(&walk, operation))
                continue;
            grew = leads[i] = true;
            if (operation->takes_address)
                add_text(&walk, operation->data + walk.module->bias, &texts);
        }
    }
    return texts;
}
