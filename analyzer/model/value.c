#include "model/value.h"

struct value value_of_number(enum value_type type, uint64_t number)
{
    return (struct value){.state = VALUE_PRESENT, .type = type, .number = number};
}

struct value value_of_text(enum value_type type, const char *text)
{
    if (!is_present(text))
        return (struct value){.state = text ? VALUE_ABSENT : VALUE_UNKNOWN, .type = type};
    return (struct value){.state = VALUE_PRESENT, .type = type, .text = text};
}

struct value value_of_truth(enum truth truth)
{
    if (truth == TRUTH_UNKNOWN)
        return (struct value){.type = TYPE_BOOL};
    return value_of_number(TYPE_BOOL, truth == TRUTH_TRUE);
}

void value_format(struct value value, struct text *out)
{
    if (value.state != VALUE_PRESENT) {
        text_add(out, value.state == VALUE_ABSENT ? "none" : "unknown");
        return;
    }
    switch (value.type) {
    case TYPE_BOOL:
        text_add(out, value.number ? "true" : "false");
        break;
    case TYPE_INT:
        text_add_decimal(out, (int64_t)value.number);
        break;
    case TYPE_ADDRESS:
        text_add_hex(out, value.number);
        break;
    case TYPE_TEXT:
    case TYPE_CONSTANT:
        text_add(out, value.text);
        break;
    case TYPE_LIST:
        for (size_t i = 0; i < value.list.count; i++) {
            text_add(out, i ? ", " : "");
            text_add(out, value.list.items[i]);
        }
        break;
    }
}

const char *value_shown(struct value value, struct arena *arena)
{
    SCOPED(text_free) struct text text = {0};
    value_format(value, &text);
    return text_copy(&text, arena);
}

const char *value_type_name(enum value_type type)
{
    static const char *const names[] = {
        [TYPE_BOOL] = "bool", [TYPE_INT] = "integer",       [TYPE_ADDRESS] = "address",
        [TYPE_TEXT] = "text", [TYPE_CONSTANT] = "constant", [TYPE_LIST] = "list",
    };
    return names[type];
}
