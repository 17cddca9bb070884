#include "rules/draft.h"

#include <ctype.h>
#include <inttypes.h>

#include "rules/syntax.h"

enum { ID_LENGTH = 48, CALLERS_SHOWN = 3, DEEP_RECURSION = 30 };

struct draft {
    const struct report *report;
    const struct crash *crash;
    struct arena *arena;
    struct text tests;
    struct text example;
    bool in_example[FACT_COUNT];
    const char *subject; /* what the title and the ID name */
};

static bool is_word(const char *text)
{
    while (is_word_character(*text))
        text++;
    return *text == '\0';
}

/* A constant in a saved report may be any text at all. */
static void add_literal(struct text *out, struct value value)
{
    if (value.type == TYPE_TEXT || (value.type == TYPE_CONSTANT && !is_word(value.text))) {
        quote_text(out, value.text);
    } else if (value.type == TYPE_LIST) {
        for (size_t i = 0; i < value.list.count; i++) {
            text_add(out, i ? ", " : "[");
            quote_text(out, value.list.items[i]);
        }
        text_add_char(out, ']');
    } else {
        value_format(value, out);
    }
}

/* A regex for this text with any other numbers in it. */
static void add_regex(struct text *out, const char *text)
{
    text_add_char(out, '/');
    for (const char *at = text; *at;) {
        unsigned char c = (unsigned char)*at;
        if (string_starts_with(at, "0x") && isxdigit((unsigned char)at[2])) {
            text_add(out, "0x[0-9a-fA-F]+");
            at += 2 + strspn(at + 2, "0123456789abcdefABCDEF");
        } else if (isdigit(c)) {
            text_add(out, "\\d+");
            at += strspn(at, "0123456789");
        } else {
            text_format(out,
                        c < ' ' || c > '~'              ? "\\x%02x"
                        : strchr("\\^$.|?*+()[]{}/", c) ? "\\%c"
                                                        : "%c",
                        c);
            at++;
        }
    }
    text_add_char(out, '/');
}

static void add_template(struct text *out, const char *text)
{
    SCOPED(text_free) struct text doubled = {0};
    for (; *text; text++)
        text_add_repeated(&doubled, *text, *text == '{' || *text == '}' ? 2 : 1);
    quote_text(out, text_string(&doubled));
}

static void set_in_example(struct draft *draft, enum fact_id id, struct value value)
{
    if (draft->in_example[id] || value.state != VALUE_PRESENT)
        return;
    draft->in_example[id] = true;
    text_format(&draft->example, "        %s = ", fact_declaration(id)->name);
    add_literal(&draft->example, value);
    text_add_char(&draft->example, '\n');
}

/* Begins a test on a fact, and gives the example that fact. */
static struct text *begin_test(struct draft *draft, enum fact_id id, const char *comparison)
{
    set_in_example(draft, id, draft->crash->facts[id]);
    text_format(&draft->tests, "\n        %s %s ", fact_declaration(id)->name, comparison);
    return &draft->tests;
}

static void test_fact(struct draft *draft, enum fact_id id)
{
    if (draft->crash->facts[id].state == VALUE_PRESENT)
        add_literal(begin_test(draft, id, "=="), draft->crash->facts[id]);
}

static void test_culprit(struct draft *draft, const struct frame *culprit, enum attribute_id id)
{
    struct value value = frame_attribute(culprit, id);
    if (value.state != VALUE_PRESENT)
        return;
    text_format(&draft->tests, "\n        culprit.%s == ", attribute_declaration(id)->name);
    add_literal(&draft->tests, value);
}

/* Whatever tells this bucket from its neighbours, such as the asserted expression, is in one of the
 * facts. */
static void test_details(struct draft *draft)
{
    static const enum fact_id sources[] = {FACT_EXCEPTION_TYPE, FACT_SIGNAL_SYSCALL,
                                           FACT_ABORT_MESSAGE, FACT_PANIC_MESSAGE,
                                           FACT_SANITIZER_REPORT};
    const struct diagnosis *cause = verdict_cause(&draft->report->verdict);
    for (size_t i = 0; cause && i < cause->bucket.count; i++) {
        const char *part = cause->bucket.items[i];
        for (size_t j = 0; j < COUNT_OF(sources); j++) {
            const char *text = crash_text(draft->crash, sources[j]);
            if (string_equal(text, part))
                test_fact(draft, sources[j]);
            else if (text && strstr(text, part) && !draft->in_example[sources[j]])
                add_regex(begin_test(draft, sources[j], "~"), part);
        }
    }
    if (!draft->in_example[FACT_EXCEPTION_TYPE])
        test_fact(draft, FACT_EXCEPTION_TYPE);
}

/* An overflow can end anywhere in its cycle, so its culprit says little. */
static bool test_recursion(struct draft *draft)
{
    const struct crash *crash = draft->crash;
    struct value functions = crash->facts[FACT_RECURSION_FUNCTIONS];
    struct value exhausted = crash->facts[FACT_STACK_EXHAUSTED];
    uint64_t depth = 0;
    if (functions.state != VALUE_PRESENT ||
        (exhausted.state == VALUE_PRESENT && !exhausted.number) ||
        !crash_number(crash, FACT_RECURSION_DEPTH, &depth) || depth < DEEP_RECURSION)
        return false;
    for (size_t i = 0; i < functions.list.count; i++)
        quote_text(begin_test(draft, FACT_RECURSION_FUNCTIONS, "has"), functions.list.items[i]);
    text_add_decimal(begin_test(draft, FACT_RECURSION_DEPTH, ">="), DEEP_RECURSION);
    test_fact(draft, FACT_STACK_EXHAUSTED);
    draft->subject = functions.list.items[0];
    return true;
}

static void test_place(struct draft *draft)
{
    const struct frame *culprit = report_culprit(draft->report);
    if (!culprit) {
        test_fact(draft, FACT_PROCESS_NAME);
        return;
    }
    draft->subject = is_present(culprit->function) ? culprit->function : culprit->module;
    test_culprit(draft, culprit, ATTRIBUTE_FUNCTION);
    if (!is_present(culprit->function) || string_equal(culprit->function, "main"))
        test_culprit(draft, culprit, ATTRIBUTE_MODULE);
    if (!is_present(culprit->function))
        test_culprit(draft, culprit, culprit->has_start ? ATTRIBUTE_START : ATTRIBUTE_OFFSET);
}

/* The last line that some rule made something of. */
static void test_log(struct draft *draft, struct rules *rules)
{
    const char *log = crash_text(draft->crash, FACT_LOG_TEXT);
    const char *found = NULL;
    for (const char *at = log ? rules_relevant_log(rules, log, draft->arena) : ""; *at;) {
        size_t length = strcspn(at, "\n");
        if (!string_starts_with(at, "..."))
            found = arena_substring(draft->arena, at, length);
        at += length + (at[length] == '\n');
    }
    if (found) {
        set_in_example(draft, FACT_LOG_TEXT, value_of_text(TYPE_TEXT, found));
        add_regex(begin_test(draft, FACT_LOG_TEXT, "~"), found);
    }
}

static void set_facts_read_by(struct draft *draft, const struct test *test)
{
    if (test->kind == TEST_NOT || test->kind == TEST_ALL || test->kind == TEST_ANY) {
        for (const struct test *member = test->members; member; member = member->next)
            set_facts_read_by(draft, member);
    } else if (test->kind != TEST_SET && test->kind != TEST_STACK && test->path.kind == PATH_FACT) {
        set_in_example(draft, test->path.id, draft->crash->facts[test->path.id]);
    }
}

/* The example has the crash's culprit only if the frame sets see the same facts there. */
static void set_facts_of_sets(struct draft *draft, const struct rules *rules)
{
    static const char *const names[] = {"signature.cut", "signature.skip", "signature.wrapper"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct frame_set *set = map_get_named(&rules->sets_by_name, names[i]);
        for (size_t a = 0; set && a < set->alternative_count; a++)
            set_facts_read_by(draft, set->alternatives[a]);
    }
}

/* What frame sets read, where it is not the usual. */
static bool is_worth_showing(const struct frame *frame, enum attribute_id id, struct value value)
{
    switch (id) {
    case ATTRIBUTE_PATH:
    case ATTRIBUTE_LINE:
        return true;
    case ATTRIBUTE_OFFSET:
    case ATTRIBUTE_START:
        return !is_present(frame->function);
    case ATTRIBUTE_MAPPING_KIND:
    case ATTRIBUTE_MAPPING_PERMS:
        return !string_equal(frame->mapping_kind, "code");
    default:
        return value.type == TYPE_BOOL && value.number && id != ATTRIBUTE_HAS_CFI;
    }
}

static void add_example_frame(struct text *out, const struct frame *frame)
{
    text_add(out, "        frame ");
    if (is_present(frame->function))
        quote_text(out, frame->function);
    else
        text_add_char(out, '?');
    if (is_present(frame->module)) {
        text_add(out, " in ");
        quote_text(out, frame->module);
    }
    for (enum attribute_id id = 0; id < ATTRIBUTE_COUNT; id++) {
        struct value value = frame_attribute(frame, id);
        if (value.state == VALUE_PRESENT && is_worth_showing(frame, id, value)) {
            text_format(out, ", %s = ", attribute_declaration(id)->name);
            add_literal(out, value);
        }
    }
    text_add_char(out, '\n');
}

static void add_example_frames(struct draft *draft)
{
    const struct thread *thread = crash_thread(draft->crash);
    const struct culprit *culprit = &draft->report->verdict.culprit;
    size_t callers = 0;
    for (size_t i = thread ? thread->fault_frame : 0;
         thread && i < thread->frame_count && callers < CALLERS_SHOWN; i++) {
        if (frame_is_seen(&thread->frames[i])) {
            add_example_frame(&draft->example, &thread->frames[i]);
            callers += !culprit->found || i > culprit->frame;
        }
    }
}

static void suggest_caller(struct draft *draft)
{
    const struct thread *thread = crash_thread(draft->crash);
    const struct culprit *culprit = &draft->report->verdict.culprit;
    size_t caller = culprit->frame + 1;
    if (!culprit->found || caller >= thread->frame_count ||
        !frame_is_seen(&thread->frames[caller]) || !is_present(thread->frames[caller].function))
        return;
    text_add(&draft->tests, "\n        # To tie it to this caller as well:\n"
                            "        # stack { ... function == ");
    quote_text(&draft->tests, thread->frames[caller].function);
    text_add(&draft->tests, " }");
}

static const char *unused_id(const struct rules *rules, const char *subject,
                             const struct map *drafted, struct arena *arena)
{
    SCOPED(text_free) struct text stem = {0};
    for (const char *at = subject; *at && stem.length < ID_LENGTH; at++) {
        bool is_set_off = stem.length && !isalnum((unsigned char)at[-1]);
        if (isalnum((unsigned char)*at))
            text_format(&stem, "%s%c", is_set_off ? "-" : "", tolower((unsigned char)*at));
    }
    const char *first = arena_format(arena, "local.%s", stem.length ? stem.data : "crash");
    const char *id = first;
    for (size_t n = 2; map_get_named(&rules->rules_by_id, id) || map_get_named(drafted, id); n++)
        id = arena_format(arena, "%s-%zu", first, n);
    return id;
}

/* A user's rule at high confidence outranks every shipped one. It needs more only against other
 * users' rules, or when a scanned frame caps it. */
static void add_precedence(const struct draft *draft, const struct rules *rules, struct text *out)
{
    const struct verdict *verdict = &draft->report->verdict;
    const struct frame *culprit = report_culprit(draft->report);
    bool capped = culprit && (culprit->guessed || culprit->trust == TRUST_SCAN);
    struct string_list rivals = {0};
    for (size_t i = 0; i < verdict->diagnosis_count && !verdict->diagnoses[i].note; i++) {
        const struct diagnosis *diagnosis = &verdict->diagnoses[i];
        const struct rule *rule = map_get_named(&rules->rules_by_id, diagnosis->rule);
        if (rule->file->shipped ? capped && diagnosis->confidence == CONFIDENCE_HIGH
                                : capped || diagnosis->confidence == CONFIDENCE_HIGH) {
            string_list_add(&rivals, rule->id, draft->arena);
        }
    }
    if (rivals.count)
        text_format(out, "    supersedes %s\n", string_list_join(rivals, ", ", draft->arena));
}

static bool makes_every_test(const struct rule *rule, const char *tests)
{
    for (size_t length; *(tests += strspn(tests, " \n")); tests += length) {
        length = strcspn(tests, "\n");
        if (!memmem(rule->when->source.start, rule->when->source.length, tests, length))
            return false;
    }
    return true;
}

/* A second draft would supersede the first, and so fail its example. */
static bool point_to_earlier_draft(const struct draft *draft, const struct rules *rules,
                                   struct text *out)
{
    const struct diagnosis *cause = verdict_cause(&draft->report->verdict);
    const struct rule *rule = cause ? map_get_named(&rules->rules_by_id, cause->rule) : NULL;
    if (!rule || rule->file->shipped || !makes_every_test(rule, text_string(&draft->tests)))
        return false;
    text_format(out, "\n# The rule %s, in ", rule->id);
    quote_text(out, rule->file->name);
    text_add(out,
             ", recognises this crash already.\n# For a new draft, leave it out with --disable.\n");
    return true;
}

static void add_rule(const struct draft *draft, const struct rules *rules, const char *id,
                     struct text *out)
{
    const char *signal = crash_text(draft->crash, FACT_SIGNAL_NAME);
    text_format(out, "\nrule %s {\n    title      ", id);
    add_template(out,
                 arena_format(draft->arena, "Known: %s%s%s", signal ? signal : "a crash",
                              draft->subject ? " in " : "", draft->subject ? draft->subject : ""));
    text_add(out, "\n    confidence high\n");
    add_precedence(draft, rules, out);
    /* The bucket that it has now, so that a history does not take the bug for a new one. */
    text_add(out, "    bucket     ");
    add_template(out, draft->report->verdict.bucket.signature);
    text_add_char(out, '\n');
    text_format(out,
                "    # explain  \"What goes wrong.\"\n"
                "    # advise   \"What to do about it.\"\n"
                "    # link     \"The ticket's address.\"\n"
                "    when {%s\n    }\n"
                "    matches \"the crash that it was drafted from\" {\n%s    }\n}\n",
                text_string(&draft->tests), text_string(&draft->example));
}

void draft_rule(struct rules *rules, const struct report *report, struct map *drafted,
                struct arena *arena, struct text *out)
{
    if (map_get_named(drafted, report->verdict.bucket.id))
        return;
    const struct crash *crash = report->crash;
    struct draft draft = {.report = report, .crash = crash, .arena = crash->arena};
    test_fact(&draft, FACT_SIGNAL_NAME);
    set_in_example(&draft, FACT_FAULT_ADDRESS, crash->facts[FACT_FAULT_ADDRESS]);
    test_details(&draft);
    bool recurs = test_recursion(&draft);
    if (!recurs)
        test_place(&draft);
    if (!crash_fault_frame(crash))
        test_log(&draft, rules);

    if (draft.tests.length > 0) {
        map_put_named(drafted, arena_string(arena, report->verdict.bucket.id), drafted, arena);
        if (out->length == 0)
            text_format(out, "format %d\n", RULE_FORMAT);
        if (!point_to_earlier_draft(&draft, rules, out)) {
            if (!recurs) {
                suggest_caller(&draft);
                set_facts_of_sets(&draft, rules);
            }
            add_example_frames(&draft);
            const char *id = unused_id(rules, draft.subject ? draft.subject : "", drafted, arena);
            map_put_named(drafted, id, drafted, arena);
            add_rule(&draft, rules, id, out);
        }
    }
    text_free(&draft.tests);
    text_free(&draft.example);
}
