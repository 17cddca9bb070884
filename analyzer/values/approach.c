#include "values/approach.h"

#include "base/limits.h"

/* Where the approach begins. Finding that takes a pass over the whole function. */
struct lead_up {
    uint64_t start;
    size_t count;
};

struct survey {
    const struct physical_frame *frame;
    uint64_t goal;
    size_t budget;

    uint64_t recent[LONGEST_APPROACH]; /* a ring of the addresses up to the goal */
    size_t seen;
    uint64_t last_entry; /* the highest address up to the goal that a jump may lead to */
};

static bool decode_at(const struct physical_frame *frame, uint64_t address, uint64_t bias,
                      struct instruction *instruction)
{
    struct module *module = frame->module;
    struct code code = {.address = address + bias,
                        .thumb = arch_is_thumb(module->process->arch, &frame->registers),
                        .bytes = image_bytes_at(module_image(module), address)};
    return instruction_decode(module->process->arch, &code, instruction);
}

static bool survey_range(struct survey *survey, uint64_t start, uint64_t end)
{
    bool holds_goal = start <= survey->goal && survey->goal < end;
    struct instruction instruction;
    for (uint64_t at = start; at < end; at += instruction.size) {
        if (survey->budget-- == 0 || !decode_at(survey->frame, at, 0, &instruction))
            return false;
        enum instruction_kind kind = instruction.kind;
        if (holds_goal && at <= survey->goal)
            survey->recent[survey->seen++ % LONGEST_APPROACH] = at;
        if ((kind == INSTRUCTION_JUMP || kind == INSTRUCTION_BRANCH) && instruction.has_target &&
            instruction.target <= survey->goal)
            survey->last_entry = larger_of(survey->last_entry, instruction.target);
        if ((kind == INSTRUCTION_JUMP || kind == INSTRUCTION_RETURN || kind == INSTRUCTION_TRAP) &&
            at + instruction.size <= survey->goal)
            survey->last_entry = larger_of(survey->last_entry, at + instruction.size);
    }
    return true;
}

static bool survey_function(struct survey *survey, Dwarf_Die *function)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;) {
        if (!survey_range(survey, start, end))
            return false;
    }
    return true;
}

static struct lead_up *find_lead_up(const struct physical_frame *frame,
                                    const struct code_place *place)
{
    struct lead_up *lead_up = ARENA_NEW(place->unit->arena, struct lead_up);
    struct survey survey = {
        .frame = frame, .goal = place->address, .budget = LIMIT_FUNCTION_INSTRUCTIONS};
    if (!survey_function(&survey, &place->scopes.entries[0])) {
        /* Data lies among the code. Only the instruction at the PC itself is certain. */
        *lead_up = (struct lead_up){place->address, frame->interrupted ? 1 : 0};
        return lead_up;
    }
    for (size_t i = survey.seen - smaller_of(survey.seen, LONGEST_APPROACH); i < survey.seen; i++) {
        uint64_t address = survey.recent[i % LONGEST_APPROACH];
        if (address >= survey.last_entry && lead_up->count++ == 0)
            lead_up->start = address;
    }
    return lead_up;
}

void approach_decode(const struct physical_frame *frame, struct code_place *place,
                     struct approach *approach)
{
    const struct module *module = frame->module;
    if (!place->lead_up)
        place->lead_up = find_lead_up(frame, place);
    uint64_t address = place->lead_up->start;
    for (approach->count = 0; approach->count < place->lead_up->count; approach->count++) {
        struct approach_step *step = &approach->steps[approach->count];
        step->address = address + module->bias;
        if (!decode_at(frame, address, module->bias, &step->instruction)) {
            approach->count = 0;
            return;
        }
        const struct arch *arch = module->process->arch;
        if (step->instruction.kind == INSTRUCTION_CALL)
            step->instruction.written = ~(arch->callee_saved | REGISTER_BIT(arch->sp_register));
        address += step->instruction.size;
    }
}

bool approach_writer(const struct approach *approach, int slot, size_t step, size_t *writer)
{
    while (step-- > 0) {
        if (approach->steps[step].instruction.written & REGISTER_BIT(slot)) {
            *writer = step;
            return true;
        }
    }
    return false;
}
