#include "model/frame.h"

#include <inttypes.h>
#include <stddef.h>

static const struct declaration attributes[ATTRIBUTE_COUNT] = {
#define ATTRIBUTE(id, ...) {__VA_ARGS__},
#include "model/attributes.def"
#undef ATTRIBUTE
};

/* The attributes that are just a member of the frame. */
#define MEMBER(name)                                                                                                                     \
    {                                                                                                                                    \
        _Generic(((struct frame *)NULL)->name, const char *: AS_TEXT, bool: AS_BOOL, enum truth: AS_TRUTH), offsetof(struct frame, name) \
    }
static const struct {
    enum { AS_OTHER, AS_TEXT, AS_BOOL, AS_TRUTH } kind;
    size_t offset;
} members[ATTRIBUTE_COUNT] = {
    [ATTRIBUTE_FUNCTION] = MEMBER(function),
    [ATTRIBUTE_SYMBOL] = MEMBER(symbol),
    [ATTRIBUTE_SHAPE] = MEMBER(shape),
    [ATTRIBUTE_MODULE] = MEMBER(module),
    [ATTRIBUTE_MODULE_PATH] = MEMBER(module_path),
    [ATTRIBUTE_PLUGIN] = MEMBER(plugin),
    [ATTRIBUTE_PATH] = MEMBER(path),
    [ATTRIBUTE_INLINED] = MEMBER(inlined),
    [ATTRIBUTE_GUESSED] = MEMBER(guessed),
    [ATTRIBUTE_HAS_CFI] = MEMBER(has_cfi),
    [ATTRIBUTE_GENERATED] = MEMBER(generated),
    [ATTRIBUTE_SIGNAL_FRAME] = MEMBER(signal_frame),
    [ATTRIBUTE_NEVER_RETURNS] = MEMBER(never_returns),
    [ATTRIBUTE_THIN] = MEMBER(thin),
    [ATTRIBUTE_UNTYPED] = MEMBER(untyped),
    [ATTRIBUTE_FATAL_HELPER] = MEMBER(fatal_helper),
    [ATTRIBUTE_TAIL_CALL] = MEMBER(tail_call),
    [ATTRIBUTE_LINKED_RUNTIME] = MEMBER(linked_runtime),
    [ATTRIBUTE_INTERPRETER] = MEMBER(interpreter),
    [ATTRIBUTE_MAPPING_KIND] = MEMBER(mapping_kind),
    [ATTRIBUTE_MAPPING_PERMS] = MEMBER(mapping_perms),
};

static const char *const trust_names[] = {
    [TRUST_CONTEXT] = "context",
    [TRUST_CFI] = "cfi",
    [TRUST_CALL_SITE] = "call-site",
    [TRUST_PROLOGUE] = "prologue",
    [TRUST_FRAME_POINTER] = "frame-pointer",
    [TRUST_SCAN] = "scan",
};

const char *trust_name(enum trust trust)
{
    return trust_names[trust];
}

static enum trust trust_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(trust_names); i++)
        if (string_equal(trust_names[i], name))
            return (enum trust)i;
    return TRUST_UNKNOWN;
}

const struct declaration *attribute_declaration(enum attribute_id id)
{
    return &attributes[id];
}

bool attribute_named(const char *name, enum attribute_id *id)
{
    for (size_t i = 0; i < ATTRIBUTE_COUNT; i++) {
        if (attributes[i].name[0] == name[0] && strcmp(attributes[i].name, name) == 0) {
            *id = (enum attribute_id)i;
            return true;
        }
    }
    return false;
}

bool frame_is_seen(const struct frame *frame)
{
    return !(frame->inlined && frame->extra_source);
}

static struct value number_if(bool known, enum value_type type, uint64_t number)
{
    return known ? value_of_number(type, number) : (struct value){.type = type};
}

struct value frame_stored_attribute(const struct frame *frame, enum attribute_id id)
{
    const void *member = (const char *)frame + members[id].offset;
    if (members[id].kind == AS_TEXT)
        return value_of_text(attributes[id].type, *(const char *const *)member);
    if (members[id].kind == AS_BOOL)
        return value_of_number(TYPE_BOOL, *(const bool *)member);
    if (members[id].kind == AS_TRUTH)
        return value_of_truth(*(const enum truth *)member);
    switch (id) {
    case ATTRIBUTE_PC:
        return number_if(frame->has_pc, TYPE_ADDRESS, frame->pc);
    case ATTRIBUTE_OFFSET:
        return number_if(frame->has_offset, TYPE_ADDRESS, frame->offset);
    case ATTRIBUTE_START:
        return number_if(frame->has_start, TYPE_ADDRESS, frame->start);
    case ATTRIBUTE_FILE:
        return value_of_text(TYPE_TEXT, frame->path ? path_basename(frame->path) : NULL);
    case ATTRIBUTE_LINE:
        return number_if(frame->line != 0, TYPE_INT, frame->line);
    case ATTRIBUTE_LANGUAGE:
        return value_of_text(TYPE_CONSTANT, frame->language ? frame->language : "");
    case ATTRIBUTE_TRUST:
        return value_of_text(TYPE_CONSTANT, trust_name(frame->trust));
    default:
        return (struct value){0};
    }
}

struct value frame_attribute(const struct frame *frame, enum attribute_id id)
{
    if (frame->extra_source &&
        (id == ATTRIBUTE_FILE || id == ATTRIBUTE_PATH || id == ATTRIBUTE_LINE))
        return (struct value){.type = attributes[id].type};
    return frame_stored_attribute(frame, id);
}

struct value frame_argument(const struct frame *frame, const char *name)
{
    for (size_t i = 0; i < frame->arg_count && !frame->extra_args; i++)
        if (string_equal(frame->args[i].name, name))
            return frame->args[i].value;
    bool is_local = string_starts_with(name, LOCAL_PREFIX);
    for (size_t i = 0; is_local && i < frame->local_count && !frame->extra_args; i++)
        if (string_equal(frame->locals[i].shown.name, name + strlen(LOCAL_PREFIX)))
            return frame->locals[i].value;
    return (struct value){.type = TYPE_INT};
}

static enum value_type storage_of(enum value_type type)
{
    return type == TYPE_ADDRESS ? TYPE_INT : type == TYPE_CONSTANT ? TYPE_TEXT : type;
}

void frame_set_attribute(struct frame *frame, enum attribute_id id, struct value value)
{
    bool present = value.state == VALUE_PRESENT;
    if (present && storage_of(value.type) != storage_of(attributes[id].type))
        return;
    const char *text = present ? value.text : value.state == VALUE_ABSENT ? "" : NULL;
    uint64_t number = present ? value.number : 0;
    void *member = (char *)frame + members[id].offset;
    if (members[id].kind == AS_TEXT) {
        *(const char **)member = text;
    } else if (members[id].kind == AS_BOOL) {
        *(bool *)member = number;
    } else if (members[id].kind == AS_TRUTH) {
        *(enum truth *)member = present ? truth_of(number) : TRUTH_UNKNOWN;
    } else if (id == ATTRIBUTE_PC) {
        frame->has_pc = present;
        frame->pc = number;
    } else if (id == ATTRIBUTE_OFFSET) {
        frame->has_offset = present;
        frame->offset = number;
    } else if (id == ATTRIBUTE_START) {
        frame->has_start = present;
        frame->start = number;
    } else if (id == ATTRIBUTE_FILE &&
               !(frame->path && string_equal(path_basename(frame->path), text))) {
        frame->path = text;
    } else if (id == ATTRIBUTE_LINE) {
        frame->line = (uint32_t)number;
    } else if (id == ATTRIBUTE_LANGUAGE) {
        frame->language = is_present(text) ? text : NULL;
    } else if (id == ATTRIBUTE_TRUST) {
        frame->trust = trust_named(text);
    }
}

const char *frame_label(const struct frame *frame, struct arena *arena)
{
    if (is_present(frame->function))
        return frame->function;
    if (is_present(frame->module) && frame->has_offset)
        return arena_format(arena, "%s+0x%" PRIx64, frame->module, frame->offset);
    return frame->has_pc ? arena_format(arena, "0x%" PRIx64, frame->pc) : "?";
}
