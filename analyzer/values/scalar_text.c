#include "values/scalar_text.h"

#include <inttypes.h>

#include "base/escape.h"
#include "process/environment.h"

enum { LONGEST_STRING = 200, WIDEST_NUMBER = 16 };

const char *scalar_state_text(enum object_state state)
{
    static const char *const texts[] = {[OBJECT_OPTIMISED_OUT] = "<optimised out>",
                                        [OBJECT_NOT_DUMPED] = "<not in the core>",
                                        [OBJECT_UNMAPPED] = "<unmapped memory>"};
    return texts[state];
}

static void add_character(struct text *out, uint32_t code, char quote, bool is_wide)
{
    static const char named[] = "\a\b\t\n\v\f\r";
    const char *name = code && code < ' ' ? strchr(named, (int)code) : NULL;
    if (name)
        text_format(out, "\\%c", "abtnvfr"[name - named]);
    else if (code >= ' ' && code <= '~')
        text_format(out, "%s%c", code == '\\' || code == (uint32_t)quote ? "\\" : "", (char)code);
    else if (is_wide && code > UINT8_MAX)
        text_format(out, "\\u{%" PRIx32 "}", code);
    else
        text_format(out, "\\%03" PRIo32, code & UINT8_MAX);
}

/* Bytes that are UTF-8 stay so; whoever prints them escapes what a terminal would obey. */
static void add_bytes(struct text *out, const char *bytes, size_t count)
{
    for (size_t i = 0; i < count;) {
        uint32_t code = 0;
        size_t length = (uint8_t)bytes[i] > INT8_MAX ? utf8_decode(bytes + i, &code) : 0;
        if (length > 1 && i + length <= count)
            text_add_bytes(out, bytes + i, length);
        else
            add_character(out, (uint8_t)bytes[i], '"', false);
        i += length > 1 && i + length <= count ? length : 1;
    }
}

void scalar_add_string(struct text *out, const struct object *first, uint64_t count,
                       bool ends_at_nul)
{
    if (!first->held && environment_holds(first->process, first->address)) {
        text_add(out, "<in the environment>");
        return;
    }
    uint32_t codes[LONGEST_STRING];
    char bytes[LONGEST_STRING + 1] = "";
    size_t length = 0;
    enum object_state state = OBJECT_READ;
    for (; length < count; length++) {
        const struct object character = object_part(first, length * first->type->size, first->type);
        uint64_t code;
        state = object_bits(&character, &code);
        if (state != OBJECT_READ || (ends_at_nul && !code))
            count = length;
        if (length == count || length == LONGEST_STRING)
            break;
        codes[length] = (uint32_t)code;
        bytes[length] = (char)code;
    }
    if (length || state == OBJECT_READ) {
        text_add_char(out, '"');
        for (size_t i = 0; i < length && first->type->size > 1; i++)
            add_character(out, codes[i], '"', true);
        add_bytes(out, bytes, first->type->size == 1 ? length : 0);
        text_add(out, length < count ? "\"..." : "\"");
    }
    text_add(out, state == OBJECT_READ ? "" : scalar_state_text(state));
}

static void add_integer(struct text *out, const struct type *type, uint64_t bits)
{
    if (type->is_signed)
        text_add_decimal(out, (int64_t)bits);
    else
        text_format(out, "%" PRIu64, bits);
}

/* Divides by ten a byte at a time, so that it needs no wider type. */
static void add_wide_integer(struct text *out, const struct object *object, uint8_t *bytes)
{
    uint8_t high_first[WIDEST_NUMBER];
    for (size_t i = 0; i < WIDEST_NUMBER; i++)
        high_first[i] = bytes[object->process->dump->big_endian ? i : WIDEST_NUMBER - 1 - i];
    bool is_negative = object->type->is_signed && high_first[0] > INT8_MAX;
    for (unsigned i = WIDEST_NUMBER, carry = 1; is_negative && i-- > 0; carry >>= 8)
        high_first[i] = (uint8_t)(carry += (uint8_t)~high_first[i]);
    char digits[3 * WIDEST_NUMBER] = "";
    size_t start = sizeof digits - 1;
    for (bool goes_on = true; goes_on;) {
        unsigned rest = 0;
        goes_on = false;
        for (size_t i = 0; i < WIDEST_NUMBER; i++) {
            rest = rest << 8 | high_first[i];
            goes_on |= (high_first[i] = (uint8_t)(rest / 10)) != 0;
            rest %= 10;
        }
        digits[--start] = (char)('0' + rest);
    }
    text_format(out, "%s%s", is_negative ? "-" : "", digits + start);
}

/* Where every enumerator is one bit, a value is a set of them. */
static void add_enum(struct text *out, const struct type *type, uint64_t bits)
{
    size_t count;
    const struct enumerator *all = type_enumerators(type, &count);
    uint64_t flags = 0;
    bool are_flags = true;
    for (size_t i = 0; i < count; i++) {
        if (all[i].value == bits) {
            text_add(out, all[i].name);
            return;
        }
        are_flags &= !(all[i].value & (all[i].value - 1));
        flags |= all[i].value;
    }
    if (!are_flags || !bits || bits & ~flags) {
        add_integer(out, type, bits);
        return;
    }
    const char *before = "(";
    for (size_t i = 0; i < count; i++) {
        if (all[i].value & bits) {
            text_format(out, "%s%s", before, all[i].name);
            before = " | ";
            bits &= ~all[i].value;
        }
    }
    text_add_char(out, ')');
}

static void add_float(struct text *out, const struct object *object, struct bytes bytes)
{
    int digits = bytes.size <= 4 ? 9 : bytes.size <= 8 ? 17 : 18;
    text_format(out, "%.*Lg", digits,
                object_decode_float(object->process->dump, bytes, object->type->tag));
}

static void add_wide(struct text *out, const struct object *object)
{
    const struct type *type = object->type;
    uint8_t bytes[2 * WIDEST_NUMBER];
    size_t size = (size_t)type->size;
    enum object_state state = object_bytes(object, bytes, size);
    if (state != OBJECT_READ) {
        text_add(out, scalar_state_text(state));
    } else if (type->kind == KIND_FLOAT) {
        add_float(out, object, (struct bytes){bytes, size});
    } else if (type->kind == KIND_COMPLEX) {
        add_float(out, object, (struct bytes){bytes, size / 2});
        text_add(out, " + ");
        add_float(out, object, (struct bytes){bytes + size / 2, size / 2});
        text_add_char(out, 'i');
    } else if (type_is_integral(type) && size == WIDEST_NUMBER) {
        add_wide_integer(out, object, bytes);
    } else {
        text_format(out, "<%s>", type_name(type));
    }
}

void scalar_add(struct text *out, const struct object *object)
{
    const struct type *type = object->type;
    uint64_t bits;
    if (type->kind == KIND_VOID || !type->size || type->size > 2 * WIDEST_NUMBER) {
        text_add(out, "<of unknown type>");
        return;
    }
    if (type->size > sizeof bits || type->kind == KIND_FLOAT || type->kind == KIND_COMPLEX) {
        add_wide(out, object);
        return;
    }
    enum object_state state = object_bits(object, &bits);
    if (state != OBJECT_READ)
        text_add(out, scalar_state_text(state));
    else if (type->kind == KIND_BOOL && bits <= 1)
        text_add(out, bits ? "true" : "false");
    else if (type->kind == KIND_ENUM)
        add_enum(out, type, bits);
    else if (type_is_integral(type))
        add_integer(out, type, bits);
    else
        text_add_hex(out, bits);
    if (state == OBJECT_READ && type->kind == KIND_CHARACTER) {
        text_add(out, " '");
        add_character(out, (uint32_t)bits, '\'', type->size > 1);
        text_add_char(out, '\'');
    }
}
