/* Facts about the mappings on either side of the fault address. */
#include <inttypes.h>

#include "base/limits.h"
#include "base/strings.h"
#include "code/function.h"
#include "facts/pointer/address.h"
#include "process/memory.h"

enum {
    REACH = 64 * 1024, /* how far from a mapping an access still counts as at its edge */
    WIDEST_ACCESS = 64,
    LONGEST_RUN = 256, /* mappings */
};

/* Mappings that adjoin, and all allow the access. */
struct run {
    const struct mapping *first, *last; /* NULL for none */
};

struct edge {
    struct run run;
    bool is_end;
    uint64_t distance;
};

static const char *mapping_in_words(struct process *process, const struct mapping *mapping)
{
    struct arena *arena = process->arena;
    const char *kind = memory_region(process, mapping->start).kind;
    const struct module *module = process_module_at(process, mapping->start);
    if (string_equal(kind, "heap"))
        return "the heap";
    if (string_equal(kind, "stack"))
        return "a stack";
    if (module)
        return arena_format(arena, "the %s of %s",
                            mapping->permits & PERMIT_EXECUTE ? "code" : "data", module->name);
    if (mapping->path)
        return arena_format(arena, "the mapped file %s", mapping->path);
    return arena_format(arena, "an anonymous mapping of %s",
                        size_in_words(mapping->end - mapping->start, arena));
}

/* The nearest mapping wholly below or above the address that allows the access. */
static const struct mapping *neighbour(const struct dump *dump, uint64_t address, bool below,
                                       enum access access)
{
    size_t index = dump_mapping_from(dump, address);
    if (below)
        index--;
    else if (index < dump->mapping_count && dump->mappings[index].start <= address)
        index++;
    for (size_t i = 0; i < LONGEST_RUN && index < dump->mapping_count; i++) {
        if (fault_mapping_allows(&dump->mappings[index], access))
            return &dump->mappings[index];
        index = below ? index - 1 : index + 1;
    }
    return NULL;
}

void provide_nearest(const struct subject *subject)
{
    struct process *process = subject->process;
    uint64_t address = subject->fault->address;
    uint64_t below_zero = -(uint64_t)sign_extend(address, (unsigned)process->dump->word_size * 8);
    if (address < NULL_PAGES_END ||
        below_zero < (process->dump->word_size == 8 ? GIB(4) : KIB(4)) ||
        fault_is_non_canonical(process, address) || memory_allows(process, address, false))
        return;
    const struct mapping *below = neighbour(process->dump, address, true, ACCESS_READ);
    const struct mapping *above = neighbour(process->dump, address, false, ACCESS_READ);
    bool is_past = below && (!above || address - below->end <= above->start - address);
    const struct mapping *nearest = is_past ? below : above;
    if (!nearest)
        return;
    uint64_t distance = is_past ? address - nearest->end : nearest->start - address;
    crash_set_text(subject->crash, FACT_FAULT_NEAREST,
                   arena_format(process->arena, "%s %s %s",
                                distance ? size_in_words(distance, process->arena) : "just",
                                is_past ? "past the end of" : "below",
                                mapping_in_words(process, nearest)));
}

static struct run run_around(const struct dump *dump, const struct mapping *mapping,
                             enum access access)
{
    if (!fault_mapping_allows(mapping, access))
        return (struct run){0};
    struct run run = {mapping, mapping};
    const struct mapping *final = &dump->mappings[dump->mapping_count - 1];
    while (run.first > dump->mappings && mapping - run.first < LONGEST_RUN &&
           run.first[-1].end == run.first->start && fault_mapping_allows(run.first - 1, access))
        run.first--;
    while (run.last < final && run.last - mapping < LONGEST_RUN &&
           run.last[1].start == run.last->end && fault_mapping_allows(run.last + 1, access))
        run.last++;
    return run;
}

static bool run_holds(struct run run, uint64_t address)
{
    return run.first && address >= run.first->start && address < run.last->end;
}

static bool edge_of(const struct subject *subject, const struct mapping *mapping, struct edge *edge)
{
    uint64_t address = subject->fault->address;
    edge->run = run_around(subject->process->dump, mapping, subject->fault->access);
    if (!edge->run.first || run_holds(edge->run, address))
        return false;
    edge->is_end = address >= edge->run.last->end;
    edge->distance =
        edge->is_end ? address - edge->run.last->end : edge->run.first->start - 1 - address;
    return true;
}

/* A copy may touch the far end of its range first, and one of negative length may run backwards. */
static const struct mapping *buffer_overrun_by(const struct subject *subject,
                                               const struct copy_call *copy, struct edge *edge)
{
    const struct dump *dump = subject->process->dump;
    const struct mapping *best = NULL;
    for (size_t i = 0; i < copy->buffer_count; i++) {
        const struct mapping *mapping = dump_mapping_at(dump, copy->buffers[i]);
        struct edge candidate;
        if (!edge_of(subject, mapping, &candidate))
            continue;
        uint64_t from_far_end = copy->buffers[i] + copy->length - subject->fault->address;
        bool is_at_far_end = copy->has_length && copy->length > REACH && from_far_end <= KIB(1);
        if ((candidate.distance < REACH || is_at_far_end) &&
            (!best || candidate.distance < edge->distance)) {
            best = mapping;
            *edge = candidate;
        }
    }
    return best;
}

/* The same from the arguments' registers, which a copy that runs backwards leaves alone. That
 * serves where the caller kept no buffer, or nothing names the function. */
static const struct mapping *far_end_overrun(const struct subject *subject,
                                             const struct copy_call *copy, struct edge *edge)
{
    const struct fault *fault = subject->fault;
    const struct arch *arch = subject->process->arch;
    uint64_t length = copy->length, buffer;
    if (!fault->frame || copy->buffer_count > 0 ||
        (!copy->has_length &&
         !registers_get(&fault->frame->registers, arch->argument_registers[2], &length)))
        return NULL;
    for (size_t i = 0; i < 2 && length > REACH; i++) {
        if (!registers_get(&fault->frame->registers, arch->argument_registers[i], &buffer) ||
            buffer + length - 1 - fault->address >= KIB(1))
            continue;
        const struct mapping *mapping = dump_mapping_at(subject->process->dump, buffer);
        if (edge_of(subject, mapping, edge))
            return mapping;
    }
    return NULL;
}

static enum truth is_in_loop(const struct subject *subject)
{
    const struct fault *fault = subject->fault;
    if (!fault->decoded)
        return TRUTH_UNKNOWN;
    return function_loops_at(
        code_address_in(subject->process, &fault->frame->registers, fault->instruction_at));
}

/* A loop over the rows of a matrix steps over whole pages. */
static bool strides_past_heap(const struct subject *subject, const struct mapping *mapping)
{
    return string_equal(memory_region(subject->process, mapping->start).kind, "heap") &&
           is_in_loop(subject) == TRUTH_TRUE;
}

static const struct mapping *nearer_edge(const struct subject *subject, struct edge *edge)
{
    const struct dump *dump = subject->process->dump;
    const struct fault *fault = subject->fault;
    const struct mapping *below = neighbour(dump, fault->address, true, fault->access);
    if (edge_of(subject, below, edge) &&
        (edge->distance < KIB(4) || (edge->distance < REACH && strides_past_heap(subject, below))))
        return below;
    const struct mapping *above = neighbour(dump, fault->address, false, fault->access);
    return edge_of(subject, above, edge) && edge->distance < KIB(4) ? above : NULL;
}

/* The last word of a mapping is zero unless something has filled it to the brim. */
static bool is_filled_to_edge(const struct subject *subject, const struct edge *edge)
{
    struct process *process = subject->process;
    uint64_t last = edge->run.last->end - process->dump->word_size;
    uint64_t word;
    return edge->is_end && edge->distance < WIDEST_ACCESS &&
           edge->run.last->permits & PERMIT_WRITE && memory_word(process, last, &word) && word != 0;
}

/* Whether a register or a local points into the mapping, less than `reach` below the fault. */
static bool has_neighbour_inside(const struct subject *subject, const struct mapping *mapping,
                                 uint64_t reach)
{
    uint64_t words[NEARBY_WORDS];
    size_t count = fault_nearby_words(subject, words);
    for (size_t i = 0; i < count; i++)
        if (words[i] >= mapping->start && words[i] < mapping->end &&
            subject->fault->address - words[i] < reach)
            return true;
    return false;
}

/* Whether the access is known to have begun outside, or to be a single one. Without its pointer,
 * only code that repeats can be seen to walk over an edge. */
static bool cannot_have_crossed(const struct subject *subject)
{
    const struct fault *fault = subject->fault;
    if (!fault->decoded || fault->instruction.count_register != NO_REGISTER ||
        crash_text(subject->crash, FACT_COPY_FUNCTION))
        return false;
    return fault->is_indexed || is_in_loop(subject) == TRUTH_FALSE;
}

/* An optimised loop may keep no pointer into the mapping that it has left. */
static bool stopped_at_first_step(const struct subject *subject, const struct mapping *mapping,
                                  const struct edge *edge)
{
    const struct memory_operand *operand = subject->fault->operand;
    return operand && edge->distance < operand->size &&
           (mapping->path || process_module_at(subject->process, mapping->start)) &&
           is_in_loop(subject) == TRUTH_TRUE;
}

static const char *sign_of_crossing(const struct subject *subject, const struct copy_call *copy,
                                    const struct mapping *mapping, const struct edge *edge)
{
    if (cannot_have_crossed(subject))
        return "";
    if (copy->has_length && edge->is_end)
        return has_neighbour_inside(subject, mapping, copy->length) ? "pointer" : "";
    /* Contents say little of a read, but for one that looks for the end of a string. */
    bool is_filled = is_filled_to_edge(subject, edge);
    if (is_filled &&
        (subject->fault->access != ACCESS_READ || crash_text(subject->crash, FACT_COPY_FUNCTION)))
        return "contents";
    if (has_neighbour_inside(subject, mapping, UINT64_MAX))
        return "neighbour";
    return is_filled || stopped_at_first_step(subject, mapping, edge) ? "loop" : "";
}

/* Far from the edge it is a bad index, unless the index is the length of a copy. */
static const struct mapping *overrun_by_pointer(const struct subject *subject, struct edge *edge)
{
    const struct fault *fault = subject->fault;
    const struct mapping *mapping =
        fault->has_pointer ? dump_mapping_at(subject->process->dump, fault->pointer) : NULL;
    bool is_copy = crash_text(subject->crash, FACT_COPY_FUNCTION) != NULL;
    return edge_of(subject, mapping, edge) && (edge->distance < REACH || is_copy) ? mapping : NULL;
}

static bool has_bad_buffer(const struct subject *subject, const struct copy_call *copy)
{
    for (size_t i = 0; i < copy->buffer_count; i++)
        if (!memory_allows(subject->process, copy->buffers[i],
                           subject->fault->access == ACCESS_WRITE))
            return true;
    return false;
}

void provide_edge(const struct subject *subject, const struct copy_call *copy)
{
    struct crash *crash = subject->crash;
    crash_set_absent(crash, FACT_EDGE_SIDE);
    if (subject->fault->access == ACCESS_EXECUTE || has_bad_buffer(subject, copy))
        return;
    struct edge edge;
    const char *crossed = "pointer";
    const struct mapping *mapping = buffer_overrun_by(subject, copy, &edge);
    if (!mapping)
        mapping = overrun_by_pointer(subject, &edge);
    if (!mapping)
        mapping = far_end_overrun(subject, copy, &edge);
    if (!mapping) {
        mapping = nearer_edge(subject, &edge);
        crossed = mapping ? sign_of_crossing(subject, copy, mapping, &edge) : NULL;
    }
    if (!mapping)
        return;
    crash_set_text(crash, FACT_EDGE_SIDE, edge.is_end ? "end" : "start");
    crash_set_number(crash, FACT_EDGE_DISTANCE, edge.distance);
    crash_set_text(crash, FACT_EDGE_MAPPING, mapping_in_words(subject->process, mapping));
    crash_set_text(crash, FACT_EDGE_KIND, memory_region(subject->process, mapping->start).kind);
    crash_set_text(crash, FACT_EDGE_CROSSED, crossed);
}
