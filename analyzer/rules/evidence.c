#include "rules/evidence.h"

#include <inttypes.h>

#include "base/escape.h"
#include "rules/path.h"

enum { EXCERPT_LENGTH = 200, EXCERPT_LEAD = 60 };

/* Everything that the rule found in one frame. */
struct sighting {
    struct match_place place;
    bool tested[ATTRIBUTE_COUNT];
    struct string_list arguments;
};

struct draft {
    const struct witness *witness;
    struct arena *arena;
    struct string_list lines;
    struct map seen;
};

static void add_line(struct draft *draft, const char *line)
{
    if (!is_present(line) || map_get_named(&draft->seen, line))
        return;
    line = utf8_repaired(arena_string(draft->arena, line), draft->arena);
    map_put_named(&draft->seen, line, draft, draft->arena);
    string_list_add(&draft->lines, line, draft->arena);
}

static const char *character_start(const char *at, const char *first)
{
    while (at > first && ((unsigned char)*at & 0xc0) == 0x80)
        at--;
    return at;
}

void evidence_add_excerpt(struct text *out, const char *text, struct regex *regex)
{
    struct span found = {text, 0};
    if (regex && (strchr(text, '\n') || strlen(text) > EXCERPT_LENGTH))
        regex_find(regex, text, NULL, &found);
    const char *focus = found.start + strspn(found.start, "\n");
    const char *line = line_start(text, focus);
    line += strspn(line, " \t");
    const char *end = strchrnul(line, '\n');

    const char *from = line;
    if (end - line > EXCERPT_LENGTH && focus - line > EXCERPT_LEAD)
        from = character_start(focus - EXCERPT_LEAD, line);
    const char *to =
        end - from > EXCERPT_LENGTH ? character_start(from + EXCERPT_LENGTH, from) : end;
    text_add(out, from > line ? "..." : "");
    text_add_bytes(out, from, (size_t)(to - from));
    text_add(out, to < end ? "..." : "");
}

/* That a value is not something, or that a statement is false, tells a reader nothing. The
 * exception is a frame's lack of unwind tables. */
static bool tells_something(const struct finding *finding)
{
    const struct test *test = finding->test;
    if (finding->quiet)
        return false;
    if (test->kind == TEST_SET)
        return true;
    if (finding->value.state != VALUE_PRESENT || path_is_fact(&test->path, FACT_INPUT_KIND))
        return false;
    if (test->path.kind == PATH_ATTRIBUTE && test->path.id == ATTRIBUTE_HAS_CFI)
        return !finding->value.number;
    if (finding->value.type == TYPE_BOOL && test->path.kind != PATH_ARGUMENT)
        return finding->value.number;
    if (path_is_fact(&test->path, FACT_LOG_TEXT))
        return finding->regex != NULL;
    return !finding->negated && test->comparison != COMPARE_UNEQUAL;
}

static bool is_plural(const char *label)
{
    return string_ends_with(label, "s") && !string_ends_with(label, "ss");
}

static bool was_found(const struct witness *witness, enum fact_id id)
{
    for (size_t i = 0; i < witness->finding_count; i++)
        if (witness->findings[i].test->kind != TEST_SET &&
            path_is_fact(&witness->findings[i].test->path, id) &&
            tells_something(&witness->findings[i]))
            return true;
    return false;
}

/* The signal and its code share a line. */
static bool describe_signal(const struct witness *witness, const struct path *path,
                            struct text *out)
{
    const char *name = crash_text(witness->crash, FACT_SIGNAL_NAME);
    if (!name || (!path_is_fact(path, FACT_SIGNAL_NAME) && !path_is_fact(path, FACT_SIGNAL_CODE)))
        return false;
    text_format(out, "%s is %s", fact_declaration(FACT_SIGNAL_NAME)->label, name);
    if (was_found(witness, FACT_SIGNAL_CODE))
        text_format(out, " (%s)", crash_text(witness->crash, FACT_SIGNAL_CODE));
    return true;
}

/* The constants that do not read as words after their fact's label. */
static bool describe_constant(const struct path *path, struct value value, struct text *out)
{
    static const struct {
        enum fact_id fact;
        const char *constant;
        const char *sentence;
    } sentences[] = {
        {FACT_SIGNAL_SENDER, "self", "the process sent the signal to itself"},
        {FACT_SIGNAL_SENDER, "process", "another process sent the signal"},
        {FACT_SIGNAL_SENDER, "kernel", "the kernel sent the signal"},
        {FACT_FAULT_ACCESS, "read", "the access is a read"},
        {FACT_FAULT_ACCESS, "write", "the access is a write"},
        {FACT_FAULT_ACCESS, "execute", "the CPU tried to run code at the fault address"},
        {FACT_FAULT_TRANSFER, "call", "a call led there"},
        {FACT_FAULT_TRANSFER, "jump", "a jump led there"},
        {FACT_FAULT_TRANSFER, "return", "a return led there"},
        {FACT_EXCEPTION_STATE, "uncaught", "no handler took the exception"},
        {FACT_EXCEPTION_STATE, "noexcept", "the exception reached a noexcept function"},
        {FACT_EXCEPTION_STATE, "unwinding", "an exception was still unwinding the stack"},
        {FACT_EXCEPTION_STATE, "caught", "a handler had caught an exception"},
        {FACT_DEADLOCK_KIND, "cycle", "the waits form a cycle"},
        {FACT_DEADLOCK_KIND, "self", "a thread waits for a lock that it holds"},
        {FACT_DEADLOCK_KIND, "abandoned", "a lock's owner has ended"},
        {FACT_DEADLOCK_KIND, "standstill", "every thread waits for a lock or a join"},
    };
    for (size_t i = 0; i < COUNT_OF(sentences); i++) {
        if (path_is_fact(path, sentences[i].fact) &&
            string_equal(value.text, sentences[i].constant)) {
            text_add(out, sentences[i].sentence);
            return true;
        }
    }
    return false;
}

static void describe_fact(const struct witness *witness, const struct finding *finding,
                          struct text *out)
{
    const struct path *path = &finding->test->path;
    const struct declaration *declaration = path_declaration(path);
    struct value value = finding->value;
    if (describe_signal(witness, path, out) || describe_constant(path, value, out))
        return;
    const char *label = declaration->label;
    bool is_lone = value.type == TYPE_LIST && value.list.count == 1;
    size_t ending = !is_lone ? 0 : string_ends_with(label, "sses") ? 2 : is_plural(label);
    text_add_bytes(out, label, strlen(label) - ending);
    if (declaration->type == TYPE_BOOL)
        return;
    if (declaration->type == TYPE_LIST && value.type != TYPE_LIST)
        text_add(out, is_plural(label) ? " include " : " includes ");
    else if (path_is_fact(path, FACT_LOG_TEXT))
        text_add(out, " says ");
    else
        text_add(out, value.type == TYPE_LIST && !ending && is_plural(label) ? " are " : " is ");

    const char *quote = value.type == TYPE_TEXT && strpbrk(value.text, " \n") ? "\"" : "";
    text_add(out, quote);
    evidence_add_excerpt(out, value_shown(value, witness->crash->arena), finding->regex);
    text_add(out, quote);
}

static const char *attribute_text(const struct frame *frame, enum attribute_id id)
{
    struct value value = frame_attribute(frame, id);
    return value.state == VALUE_PRESENT ? value.text : NULL;
}

static void describe_mapping(const struct frame *frame, struct text *out)
{
    static const char *const phrases[][2] = {
        {"heap", "the heap"},
        {"stack", "a stack"},
        {"code", "code"},
        {"data", "writable data"},
        {"guard", "a guard page"},
        {"file", "a mapped file"},
        {"read-only", "read-only data"},
        {"vdso", "the vDSO"},
    };
    const char *kind = attribute_text(frame, ATTRIBUTE_MAPPING_KIND);
    const char *perms = attribute_text(frame, ATTRIBUTE_MAPPING_PERMS);
    size_t i = 0;
    while (i < COUNT_OF(phrases) && !string_equal(phrases[i][0], kind))
        i++;
    if (i < COUNT_OF(phrases))
        text_format(out, "in %s", phrases[i][1]);
    else
        text_format(out, "in %s%smemory", kind ? kind : "", kind ? " " : "");
    if (perms)
        text_format(out, " (%s%s)", perms, strchr(perms, 'x') ? "" : ", not executable");
}

static void describe_details(const struct sighting *sighting, struct text *out)
{
    static const bool in_main_clause[ATTRIBUTE_COUNT] = {
        [ATTRIBUTE_FUNCTION] = true,
        [ATTRIBUTE_MODULE] = true,
        [ATTRIBUTE_FILE] = true,
        [ATTRIBUTE_LINE] = true,
        [ATTRIBUTE_PC] = true,
        [ATTRIBUTE_MAPPING_KIND] = true,
        [ATTRIBUTE_MAPPING_PERMS] = true,
    };
    const struct frame *frame = sighting->place.frame;
    for (size_t i = 0; i < sighting->arguments.count; i++) {
        text_format(out, "%s%s=", i ? ", " : ", with ", sighting->arguments.items[i]);
        value_format(frame_argument(frame, sighting->arguments.items[i]), out);
    }
    for (enum attribute_id id = 0; id < ATTRIBUTE_COUNT; id++) {
        const struct declaration *declaration = attribute_declaration(id);
        if (!sighting->tested[id] || in_main_clause[id])
            continue;
        text_format(out, "; %s",
                    id == ATTRIBUTE_HAS_CFI ? "it has no unwind tables" : declaration->label);
        if (declaration->type != TYPE_BOOL) {
            text_add(out, " is ");
            value_format(frame_attribute(frame, id), out);
        }
    }
}

static void describe_code(const struct sighting *sighting, struct text *out)
{
    const struct frame *frame = sighting->place.frame;
    const bool *tested = sighting->tested;
    const char *function = attribute_text(frame, ATTRIBUTE_FUNCTION);
    const char *module = attribute_text(frame, ATTRIBUTE_MODULE);
    const char *file = attribute_text(frame, ATTRIBUTE_FILE);
    struct value line = frame_attribute(frame, ATTRIBUTE_LINE);
    if (function)
        evidence_add_excerpt(out, function, NULL);
    if (module && (tested[ATTRIBUTE_MODULE] || !function))
        text_format(out, "%sin %s", function ? " " : "", module);
    if (!function && !module)
        text_add(out, "in unnamed code");
    if (file && (tested[ATTRIBUTE_FILE] || tested[ATTRIBUTE_LINE]))
        text_format(out, " at %s", file);
    if (line.state == VALUE_PRESENT && tested[ATTRIBUTE_LINE])
        text_format(out, "%s%" PRIu64, file ? ":" : " at line ", line.number);
}

static void describe_frame(const struct sighting *sighting, struct text *out)
{
    const struct match_place *place = &sighting->place;
    const bool *tested = sighting->tested;
    bool about_memory = tested[ATTRIBUTE_MAPPING_KIND] || tested[ATTRIBUTE_MAPPING_PERMS];
    bool about_pc = about_memory || tested[ATTRIBUTE_PC];
    bool about_code = !about_pc || tested[ATTRIBUTE_FUNCTION] || tested[ATTRIBUTE_MODULE];
    if (!about_code && place->thread->crashed &&
        place->frame == &place->thread->frames[place->thread->fault_frame])
        text_add(out, "the PC");
    else
        text_format(out, "frame %" PRIu64, place->number);
    if (!place->thread->crashed && place->thread->tid)
        text_format(out, " of thread %" PRId64, place->thread->tid);
    else if (!place->thread->crashed)
        text_add(out, " of another thread");

    if (about_pc && place->frame->has_pc)
        text_format(out, about_code || about_memory ? ", 0x%" PRIx64 "," : " is 0x%" PRIx64,
                    place->frame->pc);
    if (about_code || about_memory)
        text_add(out, " is ");
    if (about_code)
        describe_code(sighting, out);
    if (about_memory) {
        text_add(out, about_code ? ", " : "");
        describe_mapping(place->frame, out);
    }
    describe_details(sighting, out);
}

static struct sighting sighting_of(const struct draft *draft, struct match_place place)
{
    struct sighting sighting = {.place = place};
    for (size_t i = 0; i < draft->witness->finding_count; i++) {
        const struct finding *finding = &draft->witness->findings[i];
        const struct path *path = &finding->test->path;
        if (finding->place.frame != place.frame || !tells_something(finding))
            continue;
        if (finding->test->kind == TEST_SET)
            sighting.tested[ATTRIBUTE_MODULE] = true;
        else if (path->kind == PATH_ATTRIBUTE)
            sighting.tested[path->id] = true;
        else if (!string_list_has(sighting.arguments, path->argument))
            string_list_add(&sighting.arguments, path->argument, draft->arena);
    }
    return sighting;
}

struct string_list evidence_for(const struct witness *witness, struct string_list own)
{
    struct draft draft = {.witness = witness, .arena = witness->crash->arena};
    SCOPED(text_free) struct text line = {0};
    const struct frame *described = NULL;
    for (size_t i = 0; i < witness->finding_count; i++) {
        const struct finding *finding = &witness->findings[i];
        if (!tells_something(finding) || (described && finding->place.frame == described))
            continue;
        text_truncate(&line, 0);
        described = finding->place.frame;
        if (described) {
            struct sighting sighting = sighting_of(&draft, finding->place);
            describe_frame(&sighting, &line);
        } else {
            describe_fact(witness, finding, &line);
        }
        add_line(&draft, text_string(&line));
    }
    for (size_t i = 0; i < own.count; i++)
        add_line(&draft, own.items[i]);
    return draft.lines;
}
