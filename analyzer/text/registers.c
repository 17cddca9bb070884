/* Works out the faulting address from a debugger's registers and the text of the instruction. */
#include <ctype.h>
#include <stdlib.h>

#include "model/signal.h"
#include "text/notices.h"

enum { PAGE = 4096, NULL_PAGES = 0x10000, WORD = 8, LARGEST_FRAME = 1 << 20, CANONICAL_BITS = 47 };

struct printed_operand {
    const char *base;
    uint64_t pointer, address;
    int64_t displacement;
    bool has_index, is_first, is_last;
};

static bool value_of(const struct session *session, const char *name, uint64_t *value)
{
    const char *text = name ? map_get_named(&session->registers, name) : NULL;
    *value = number_of(text);
    return text != NULL;
}

static bool first_value_of(const struct session *session, const char *const names[3],
                           uint64_t *value)
{
    return value_of(session, names[0], value) || value_of(session, names[1], value) ||
           value_of(session, names[2], value);
}

/* Each syntax has its terms in other groups. False unless there is just one operand in memory. */
static bool read_operand(struct session *session, struct printed_operand *operand)
{
    static const struct {
        struct line_pattern pattern;
        size_t base, index, scale, displacement;
    } syntaxes[] = {
        {{"(", "(?<=[ ,*\\t])(-?0x[0-9a-f]+)?\\((?:%(\\w+))?(?:,%(\\w+),(\\d))?\\)"}, 2, 3, 4, 1},
        {{"[", "(?<!:)\\[(\\w+)(?: ?\\+ ?([re]\\w+)\\*(\\d))?([-+]0x[0-9a-f]+)?\\]"}, 1, 2, 3, 4},
        {{"[", "\\[(x\\d+|sp), (?:#(-?\\w+)|(x\\d+))\\]"}, 1, 3, 0, 2},
    };
    const char *text = session->instruction;
    if (strchr(text, '(') != strrchr(text, '(') || strchr(text, '[') != strrchr(text, '['))
        return false;
    struct groups groups;
    size_t i = 0;
    while (i < COUNT_OF(syntaxes) &&
           !patterns_match(session->patterns, &syntaxes[i].pattern, text, &groups))
        i++;
    if (i == COUNT_OF(syntaxes))
        return false;
    const char *const *group = groups.text;
    const char *index = group[syntaxes[i].index], *displacement = group[syntaxes[i].displacement];
    const char *at = strstr(text, group[0]), *comma = strchr(text, ',');
    *operand = (struct printed_operand){
        group[syntaxes[i].base], .has_index = index != NULL,
        .displacement = displacement ? strtoll(displacement, NULL, 0) : 0,
        .is_first = !comma || comma > at, .is_last = string_ends_with(text, group[0])};
    uint64_t scaled = 0;
    if ((operand->base && !value_of(session, operand->base, &operand->pointer)) ||
        (index && !value_of(session, index, &scaled)))
        return false;
    scaled *= syntaxes[i].scale ? number_of(group[syntaxes[i].scale]) : 1;
    operand->address = operand->pointer + scaled + (uint64_t)operand->displacement;
    return true;
}

static const char *access_of(const char *text, const struct printed_operand *operand, bool is_x86)
{
    if (!is_x86)
        return string_starts_with(text, "st") ? "write" : "read";
    const bool is_destination = strchr(text, '%') ? operand->is_last : operand->is_first;
    const bool only_reads = string_starts_with(text, "cmp") || string_starts_with(text, "test");
    return !strchr(text, ',') ? NULL : is_destination && !only_reads ? "write" : "read";
}

static void set_instruction(const char *text, struct crash *crash)
{
    char *copy = arena_string(crash->arena, text), *out = copy;
    for (; *text; text++)
        if (!isspace((unsigned char)*text) || !isspace((unsigned char)text[1]))
            *out++ = isspace((unsigned char)*text) ? ' ' : *text;
    *out = '\0';
    crash_set_text(crash, FACT_INSTRUCTION_TEXT, copy);
}

void registers_find_fault(struct session *session, struct crash *crash)
{
    const struct thread *thread = crash_thread(crash);
    const char *text = session->instruction;
    uint64_t pc, sp;
    if (!text || !thread || thread->fault_frame ||
        !first_value_of(session, (const char *[]){"rip", "pc", "eip"}, &pc) ||
        pc != session->instruction_at || (thread->frames[0].has_pc && thread->frames[0].pc != pc))
        return;
    set_instruction(text, crash);
    if (session->signal != LINUX_SIGSEGV && session->signal != LINUX_SIGBUS)
        return;
    const bool is_x86 = !map_get_named(&session->registers, "pc");
    const bool has_sp = first_value_of(session, (const char *[]){"rsp", "sp", "esp"}, &sp);
    struct printed_operand operand;
    const bool pushes =
        has_sp && (string_starts_with(text, "push") || string_starts_with(text, "call"));
    const bool reads = read_operand(session, &operand);
    /* One that also reads memory may have failed at either. */
    if (pushes && reads && sp % PAGE && operand.address >= NULL_PAGES)
        return;
    if (pushes && (reads ? operand.address >= NULL_PAGES
                         : sp % PAGE == 0 ||
                               (!strpbrk(text, "([*") && (*text == 'p' || strstr(text, " 0x")))))
        operand = (struct printed_operand){"sp", sp, sp - WORD, .is_first = true, .is_last = true};
    else if (!reads || strstr(text, "movap") || strstr(text, "movdqa") ||
             (session->clues.has_address && session->clues.address &&
              session->clues.address != operand.address))
        return; /* those two also fault on a good address that is misaligned */
    session->clues.has_address = true;
    session->clues.has_code = false;
    session->clues.address = operand.address;
    session->clues.access =
        operand.address == sp - WORD ? "write" : access_of(text, &operand, is_x86);
    if (operand.base) {
        crash_set_number(crash, FACT_FAULT_POINTER, operand.pointer);
        crash_set_number(crash, FACT_FAULT_OFFSET, operand.address - operand.pointer);
    }
    if (is_x86 && (operand.address + (UINT64_C(1) << CANONICAL_BITS)) >> (CANONICAL_BITS + 1))
        crash_set_bool(crash, FACT_FAULT_NON_CANONICAL, true);
    /* A function's own frame is mapped unless the stack has run out. */
    const bool is_local = operand.base && !operand.has_index &&
                          (string_ends_with(operand.base, "sp") ||
                           (string_ends_with(operand.base, "bp") && operand.displacement < 0));
    if (has_sp && is_local && operand.address - sp + PAGE < LARGEST_FRAME)
        crash_set_bool(crash, FACT_STACK_EXHAUSTED, true);
}
