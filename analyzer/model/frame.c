#include "model/frame.h"

#include <inttypes.h>

static const struct declaration attributes[ATTRIBUTE_COUNT] = {
#define ATTRIBUTE(id, ...) {__VA_ARGS__},
#include "model/attributes.def"
#undef ATTRIBUTE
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
    switch (id) {
    case ATTRIBUTE_PC:
        return number_if(frame->has_pc, TYPE_ADDRESS, frame->pc);
    case ATTRIBUTE_FUNCTION:
        return value_of_text(TYPE_TEXT, frame->function);
    case ATTRIBUTE_SYMBOL:
        return value_of_text(TYPE_TEXT, frame->symbol);
    case ATTRIBUTE_SHAPE:
        return value_of_text(TYPE_TEXT, frame->shape);
    case ATTRIBUTE_MODULE:
        return value_of_text(TYPE_TEXT, frame->module);
    case ATTRIBUTE_MODULE_PATH:
        return value_of_text(TYPE_TEXT, frame->module_path);
    case ATTRIBUTE_PLUGIN:
        return value_of_number(TYPE_BOOL, frame->plugin);
    case ATTRIBUTE_OFFSET:
        return number_if(frame->has_offset, TYPE_ADDRESS, frame->offset);
    case ATTRIBUTE_START:
        return number_if(frame->has_start, TYPE_ADDRESS, frame->start);
    case ATTRIBUTE_FILE:
        return value_of_text(TYPE_TEXT, frame->path ? path_basename(frame->path) : NULL);
    case ATTRIBUTE_PATH:
        return value_of_text(TYPE_TEXT, frame->path);
    case ATTRIBUTE_LINE:
        return number_if(frame->line != 0, TYPE_INT, frame->line);
    case ATTRIBUTE_LANGUAGE:
        return value_of_text(TYPE_CONSTANT, frame->language ? frame->language : "");
    case ATTRIBUTE_INLINED:
        return value_of_number(TYPE_BOOL, frame->inlined);
    case ATTRIBUTE_TRUST:
        return value_of_text(TYPE_CONSTANT, trust_name(frame->trust));
    case ATTRIBUTE_GUESSED:
        return value_of_number(TYPE_BOOL, frame->guessed);
    case ATTRIBUTE_HAS_CFI:
        return value_of_truth(frame->has_cfi);
    case ATTRIBUTE_GENERATED:
        return value_of_truth(frame->generated);
    case ATTRIBUTE_SIGNAL_FRAME:
        return value_of_number(TYPE_BOOL, frame->signal_frame);
    case ATTRIBUTE_NEVER_RETURNS:
        return value_of_truth(frame->never_returns);
    case ATTRIBUTE_THIN:
        return value_of_truth(frame->thin);
    case ATTRIBUTE_UNTYPED:
        return value_of_truth(frame->untyped);
    case ATTRIBUTE_FATAL_HELPER:
        return value_of_truth(frame->fatal_helper);
    case ATTRIBUTE_TAIL_CALL:
        return value_of_number(TYPE_BOOL, frame->tail_call);
    case ATTRIBUTE_LINKED_RUNTIME:
        return value_of_number(TYPE_BOOL, frame->linked_runtime);
    case ATTRIBUTE_INTERPRETER:
        return value_of_number(TYPE_BOOL, frame->interpreter);
    case ATTRIBUTE_MAPPING_KIND:
        return value_of_text(TYPE_CONSTANT, frame->mapping_kind);
    case ATTRIBUTE_MAPPING_PERMS:
        return value_of_text(TYPE_TEXT, frame->mapping_perms);
    case ATTRIBUTE_COUNT:
        break;
    }
    return (struct value){0};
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
    enum truth truth = present ? truth_of(number) : TRUTH_UNKNOWN;
    switch (id) {
    case ATTRIBUTE_PC:
        frame->has_pc = present;
        frame->pc = number;
        break;
    case ATTRIBUTE_FUNCTION:
        frame->function = text;
        break;
    case ATTRIBUTE_SYMBOL:
        frame->symbol = text;
        break;
    case ATTRIBUTE_SHAPE:
        frame->shape = text;
        break;
    case ATTRIBUTE_MODULE:
        frame->module = text;
        break;
    case ATTRIBUTE_MODULE_PATH:
        frame->module_path = text;
        break;
    case ATTRIBUTE_PLUGIN:
        frame->plugin = number;
        break;
    case ATTRIBUTE_OFFSET:
        frame->has_offset = present;
        frame->offset = number;
        break;
    case ATTRIBUTE_START:
        frame->has_start = present;
        frame->start = number;
        break;
    case ATTRIBUTE_FILE:
        if (!frame->path || !string_equal(path_basename(frame->path), text))
            frame->path = text;
        break;
    case ATTRIBUTE_PATH:
        frame->path = text;
        break;
    case ATTRIBUTE_LINE:
        frame->line = (uint32_t)number;
        break;
    case ATTRIBUTE_LANGUAGE:
        frame->language = is_present(text) ? text : NULL;
        break;
    case ATTRIBUTE_INLINED:
        frame->inlined = number;
        break;
    case ATTRIBUTE_TRUST:
        frame->trust = trust_named(text);
        break;
    case ATTRIBUTE_GUESSED:
        frame->guessed = number;
        break;
    case ATTRIBUTE_HAS_CFI:
        frame->has_cfi = truth;
        break;
    case ATTRIBUTE_GENERATED:
        frame->generated = truth;
        break;
    case ATTRIBUTE_SIGNAL_FRAME:
        frame->signal_frame = number;
        break;
    case ATTRIBUTE_NEVER_RETURNS:
        frame->never_returns = truth;
        break;
    case ATTRIBUTE_THIN:
        frame->thin = truth;
        break;
    case ATTRIBUTE_UNTYPED:
        frame->untyped = truth;
        break;
    case ATTRIBUTE_FATAL_HELPER:
        frame->fatal_helper = truth;
        break;
    case ATTRIBUTE_TAIL_CALL:
        frame->tail_call = number;
        break;
    case ATTRIBUTE_LINKED_RUNTIME:
        frame->linked_runtime = number;
        break;
    case ATTRIBUTE_INTERPRETER:
        frame->interpreter = number;
        break;
    case ATTRIBUTE_MAPPING_KIND:
        frame->mapping_kind = text;
        break;
    case ATTRIBUTE_MAPPING_PERMS:
        frame->mapping_perms = text;
        break;
    case ATTRIBUTE_COUNT:
        break;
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
