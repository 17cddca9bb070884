#include "rules/template.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/limits.h"
#include "rules/parser.h"
#include "rules/path.h"

static const char format_names[] = "hex decimal count size";
static const char syntax_hint[] =
    "write {name}, {name|fallback} or {name?then|else}; {{ and }} are the braces themselves";

/* What stands between an opening brace and the first of `?`, `|` and `}`. */
struct slot {
    const char *start;
    const char *name;
    const char *format;   /* or NULL */
    const char *expected; /* after == or !=, or NULL */
    bool unequal;
    char ending;
};

/* One walk serves to check, fill and outline, by which of `scope` and `witness` it has. */
struct walk {
    struct span source;
    const char *text; /* unquoted */
    const char *at;
    struct arena *arena;
    const struct template_scope *scope;
    const struct witness *witness;
    const struct map *groups; /* in place of a witness */
    bool names_bucket;
    size_t depth;
};

static void walk_text(struct walk *walk, struct text *out, const char *stops);

/* Unquoting keeps every brace, so the nth of the text is the nth of the source. */
static struct span source_of(const struct walk *walk, const struct slot *slot)
{
    const char *end = walk->source.start + walk->source.length;
    const char *at = walk->source.start;
    for (const char *c = walk->text; c <= slot->start; c++) {
        const char *brace = *c == '{' ? memchr(at + 1, '{', (size_t)(end - at - 1)) : NULL;
        at = brace ? brace : at;
    }
    return (struct span){at, strlen(slot->name) + 1};
}

static void refuse(struct walk *walk, const struct slot *slot, const char *hint, const char *what)
{
    if (walk->scope)
        lexer_fail(walk->scope->lexer, source_of(walk, slot), hint, "%s", what);
    walk->at += strlen(walk->at);
}

static const char *take_word(struct walk *walk)
{
    const char *start = walk->at += strspn(walk->at, " ");
    while (is_word_character(*walk->at))
        walk->at++;
    const char *word = arena_substring(walk->arena, start, (size_t)(walk->at - start));
    walk->at += strspn(walk->at, " ");
    return word;
}

static bool read_slot(struct walk *walk, struct slot *slot)
{
    *slot = (struct slot){.start = walk->at++};
    slot->name = take_word(walk);
    if (*walk->at == ':') {
        walk->at++;
        slot->format = take_word(walk);
    } else if ((*walk->at == '=' || *walk->at == '!') && walk->at[1] == '=') {
        slot->unequal = *walk->at == '!';
        walk->at += 2;
        slot->expected = take_word(walk);
    }
    slot->ending = *walk->at;
    if (!*slot->name || !slot->ending || !strchr(slot->expected ? "?" : "?|}", slot->ending))
        return false;
    walk->at++;
    return true;
}

/* Splits `label.attribute`. A label alone stands for its frame's function. */
static const char *label_of(const char *name, struct path *path, struct arena *arena)
{
    if (strchr(name, '.'))
        return path_of_label(name, path, arena) ? path->label : NULL;
    *path = (struct path){.kind = PATH_ATTRIBUTE, .id = ATTRIBUTE_FUNCTION};
    return name;
}

static void refuse_name(struct walk *walk, const struct slot *slot)
{
    struct arena *arena = walk->arena;
    const struct template_scope *scope = walk->scope;
    struct string_list names = {0};
    path_add_fact_names(&names, arena);
    path_add_frame_names(&names, "culprit.", arena);
    for (size_t i = 0; i < scope->labels.count; i++)
        path_add_frame_names(&names, arena_format(arena, "%s.", scope->labels.items[i]), arena);
    string_list_add_all(&names, scope->groups, arena);

    struct path path;
    const char *hint = "a template reads a fact, `culprit.function`, `LABEL.function` for a frame "
                       "with a label, or a regex's (?<name>...), bound outside any `not`";
    if (path_of_frame(slot->name, &path))
        hint = arena_format(arena, "did you mean `culprit.%s`?", slot->name);
    else
        hint = suggest_name(names, slot->name, hint, arena);
    bool is_capture = label_of(slot->name, &path, arena) != NULL;
    refuse(walk, slot, hint,
           arena_format(arena, "%s `%s`", is_capture ? "unbound capture" : "unknown fact",
                        slot->name));
}

static void check_value(struct walk *walk, const struct slot *slot, const struct path *path)
{
    struct arena *arena = walk->arena;
    const struct declaration *declaration = path_declaration(path);
    if (walk->names_bucket && declaration->flags == VARIES)
        refuse(walk, slot, "name the bucket with fixed words, a function or a named group",
               arena_format(arena, "`%s` varies between runs or builds, so it cannot name a bucket",
                            slot->name));
    else if (path_is_fact(path, FACT_LOG_TEXT) && slot->ending != '?')
        refuse(walk, slot, "take the part that matters with a regex's (?<name>...)",
               "a template cannot hold the whole log");
    else if (slot->expected && declaration->type == TYPE_CONSTANT &&
             !declaration_has_constant(declaration, slot->expected))
        refuse(walk, slot, arena_format(arena, "write one of: %s", declaration->constants),
               arena_format(arena, "`%s` is never `%s`", slot->name, slot->expected));
    else if (slot->format && declaration->type != TYPE_INT && declaration->type != TYPE_ADDRESS)
        refuse(walk, slot, "remove the format",
               arena_format(arena, "wrong type: `%s` is not a number", slot->name));
}

static void check_slot(struct walk *walk, const struct slot *slot)
{
    const struct template_scope *scope = walk->scope;
    struct path path;
    const char *label = label_of(slot->name, &path, walk->arena);
    bool bound = label && (string_equal(label, "culprit") || string_list_has(scope->labels, label));
    if (slot->format && !string_list_has(split_words(format_names, walk->arena), slot->format))
        refuse(walk, slot, arena_format(walk->arena, "write one of: %s", format_names),
               arena_format(walk->arena, "unknown format `%s`", slot->format));
    else if (scope->has_only_groups && !string_list_has(scope->groups, slot->name))
        refuse(walk, slot, "a message's text reads {match} and its regexes' (?<name>...)",
               arena_format(walk->arena, "unbound capture `%s`", slot->name));
    else if (bound || path_of_fact(scope->rules, slot->name, &path))
        check_value(walk, slot, &path);
    else if (!string_list_has(scope->groups, slot->name))
        refuse_name(walk, slot);
}

/* A frame without a name is still somewhere. A bucket takes the start of its function, since the
 * place within it varies. */
static const char *stand_in_name(const struct walk *walk, const struct frame *frame)
{
    if (!walk->names_bucket)
        return frame_label(frame, walk->arena);
    if (is_present(frame->module) && frame->has_start)
        return arena_format(walk->arena, "%s+0x%" PRIx64, frame->module, frame->start);
    return frame->module;
}

static struct value read_value(const struct walk *walk, const struct slot *slot)
{
    if (walk->groups)
        return value_of_text(TYPE_TEXT, map_get_named(walk->groups, slot->name));
    const struct witness *witness = walk->witness;
    struct path path;
    const char *label = label_of(slot->name, &path, walk->arena);
    const struct frame *frame = label ? witness_frame(witness, label) : NULL;
    if (frame) {
        struct value value = path_read(&path, witness->crash, frame);
        bool wants_name = path.kind == PATH_ATTRIBUTE && path.id == ATTRIBUTE_FUNCTION &&
                          (slot->ending == '}' || !path.label);
        if (value.state != VALUE_PRESENT && wants_name)
            return value_of_text(TYPE_TEXT, stand_in_name(walk, frame));
        return value;
    }
    if (path_of_fact(witness->matcher->rules, slot->name, &path))
        return path_read(&path, witness->crash, NULL);
    return value_of_text(TYPE_TEXT, witness_group(witness, slot->name));
}

static void add_size(struct text *out, uint64_t size)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (size < 2 * KIB(1)) {
        text_format(out, "%" PRIu64 " byte%s", size, size == 1 ? "" : "s");
        return;
    }
    size_t unit = 0;
    for (; size >= MIB(1); size >>= 10)
        unit++;
    uint64_t tenths = (size * 10 + 512) >> 10;
    if (tenths % 10 == 0 || tenths >= 100)
        text_format(out, "%" PRIu64 " %s", (tenths + 5) / 10, units[unit]);
    else
        text_format(out, "%" PRIu64 ".%" PRIu64 " %s", tenths / 10, tenths % 10, units[unit]);
}

static void add_value(struct text *out, struct value value, const char *format)
{
    if (format && value.state == VALUE_PRESENT && value.type == TYPE_TEXT &&
        string_to_number(value.text, &value.number))
        value.type = TYPE_INT;
    if (!format || value.state != VALUE_PRESENT || value.type == TYPE_TEXT) {
        value_format(value, out);
        return;
    }
    if (value.type == TYPE_INT && value.number > INT64_MAX) {
        text_add_char(out, '-');
        value.number = -value.number;
    }
    if (string_equal(format, "hex"))
        text_add_hex(out, value.number);
    else if (string_equal(format, "size"))
        add_size(out, value.number);
    else if (string_equal(format, "count"))
        text_add_grouped(out, value.number);
    else
        text_format(out, "%" PRIu64, value.number);
}

static bool condition_holds(const struct slot *slot, struct value value, struct arena *arena)
{
    if (value.state != VALUE_PRESENT)
        return false;
    if (!slot->expected)
        return value.type != TYPE_BOOL || value.number;
    uint64_t number = 0;
    bool numeric = value.type == TYPE_INT || value.type == TYPE_ADDRESS;
    bool equal = numeric && string_to_number(slot->expected, &number)
                     ? number == value.number
                     : string_equal(value_shown(value, arena), slot->expected);
    return equal != slot->unequal;
}

/* `out` is NULL in a branch that is not taken. */
static void walk_slot(struct walk *walk, struct text *out)
{
    struct slot slot;
    if (!read_slot(walk, &slot)) {
        refuse(walk, &slot, syntax_hint, "this `{` does not begin a value");
        return;
    }
    if (walk->depth >= LIMIT_RULE_NESTING) {
        refuse(walk, &slot, "flatten it", "this text is nested too deeply (LIMIT_RULE_NESTING)");
        return;
    }
    if (walk->scope)
        check_slot(walk, &slot);
    bool fills = walk->witness || walk->groups;
    struct value value = out && fills ? read_value(walk, &slot) : (struct value){0};
    bool holds = slot.ending == '?' ? condition_holds(&slot, value, walk->arena)
                                    : value.state == VALUE_PRESENT;
    if (out && !fills && slot.ending == '}')
        text_format(out, "<%s>", slot.name);
    else if (out &&
             ((slot.ending == '}' && (holds || !walk->groups)) || (slot.ending == '|' && holds)))
        add_value(out, value, slot.format);
    if (slot.ending == '}')
        return;

    walk->depth++;
    if (slot.ending == '?') {
        walk_text(walk, holds ? out : NULL, "{|}");
        walk->at += *walk->at == '|';
    }
    walk_text(walk, holds ? NULL : out, "{}");
    walk->depth--;
    if (*walk->at == '}')
        walk->at++;
    else
        refuse(walk, &slot, syntax_hint, "this `{` is never closed");
}

/* Inside a slot, stops before the first `|` or `}` in `stops`. */
static void walk_text(struct walk *walk, struct text *out, const char *stops)
{
    for (;;) {
        size_t length = strcspn(walk->at, stops);
        if (out)
            text_add_bytes(out, walk->at, length);
        char c = *(walk->at += length);
        bool doubled = c && walk->at[1] == c;
        if (c == '{' && !doubled) {
            walk_slot(walk, out);
        } else if (c == '{' || (c == '}' && walk->depth == 0)) {
            if (out)
                text_add_char(out, c);
            walk->at += 1 + doubled;
        } else {
            return;
        }
    }
}

static const char *walk_whole(struct walk walk)
{
    walk.at = walk.text = span_unquote(walk.source, walk.arena);
    SCOPED(text_free) struct text out = {0};
    walk_text(&walk, walk.scope ? NULL : &out, "{}");
    return out.length ? utf8_repaired(text_copy(&out, walk.arena), walk.arena) : NULL;
}

void template_check(struct span template, const struct template_scope *scope)
{
    if (memchr(template.start, '{', template.length))
        walk_whole((struct walk){.source = template,
                                 .arena = scope->rules->arena,
                                 .scope = scope,
                                 .names_bucket = scope->names_bucket});
}

const char *template_fill(struct span template, const struct witness *witness, bool names_bucket)
{
    return walk_whole((struct walk){.source = template,
                                    .arena = witness->crash->arena,
                                    .witness = witness,
                                    .names_bucket = names_bucket});
}

const char *template_fill_groups(struct span template, const struct map *groups,
                                 struct arena *arena)
{
    return walk_whole((struct walk){.source = template, .arena = arena, .groups = groups});
}

const char *template_outline(struct span template, struct arena *arena)
{
    return walk_whole((struct walk){.source = template, .arena = arena});
}
