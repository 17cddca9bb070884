#include "frames/prototype.h"

#include <ctype.h>
#include <dwarf.h>

#include "binary/dwarf/entries.h"

enum { MOST_CHILDREN = 256, LONGEST_WORD = 16 };

enum parameter_kind { PARAMETER_BLOCK, PARAMETER_TEXT, PARAMETER_RECORD, PARAMETER_NUMBER };

static const char message_words[] =
    " msg message fmt format why reason what where expr expression cond condition assertion err "
    "error errmsg errstr desc description detail details problem complaint cause explanation "
    "excuse func function ";
static const char text_words[] = " s m str string text txt words note ";
static const char severity_words[] = " level lvl severity sev priority prio ";
static const char code_words[] = " code err errnum errcode error errno status rc line lineno ";
static const char condition_words[] =
    " ok okay cond condition holds expr expression assertion pred predicate truth test success "
    "passed invariant ";
static const char context_words[] = " arg args ctx context user userdata opaque cookie unused ";

/* Whether the name's last word, as in error_msg or errorMsg, is among `words`. */
static bool ends_in_one_of(const char *name, const char *words)
{
    size_t end = name ? strlen(name) : 0;
    while (end > 0 && name[end - 1] == '_')
        end--;
    size_t start = end;
    while (start > 0 && islower((unsigned char)name[start - 1]))
        start--;
    if (start > 0 && isupper((unsigned char)name[start - 1]))
        start--;
    if (start == end || end - start > LONGEST_WORD)
        return false;

    char word[LONGEST_WORD + sizeof "  "] = " ";
    for (size_t i = start; i < end; i++)
        word[1 + i - start] = (char)tolower((unsigned char)name[i]);
    word[1 + end - start] = ' ';
    return strstr(words, word) != NULL;
}

static bool is_string_class(Dwarf_Die *type)
{
    const char *name = dwarf_diename(type);
    return name && (string_starts_with(name, "basic_string") || string_equal(name, "&str"));
}

static bool is_character(Dwarf_Die *type)
{
    uint64_t encoding;
    return dwarf_tag(type) == DW_TAG_base_type && entry_number(type, DW_AT_encoding, &encoding) &&
           (encoding == DW_ATE_signed_char || encoding == DW_ATE_unsigned_char);
}

static enum parameter_kind kind_of(Dwarf_Die *parameter)
{
    Dwarf_Die type;
    if (!entry_type(parameter, &type))
        return PARAMETER_RECORD;
    if (dwarf_tag(&type) == DW_TAG_base_type || dwarf_tag(&type) == DW_TAG_enumeration_type)
        return PARAMETER_NUMBER;
    if (!entry_is_pointer(&type))
        return is_string_class(&type) ? PARAMETER_TEXT : PARAMETER_RECORD;
    if (!entry_type(&type, &type))
        return PARAMETER_BLOCK;
    if (is_character(&type) || is_string_class(&type))
        return PARAMETER_TEXT;
    return entry_is_pointer(&type) && !entry_type(&type, &type) ? PARAMETER_BLOCK
                                                                : PARAMETER_RECORD;
}

static void add_parameter(struct prototype *prototype, Dwarf_Die *parameter, bool is_first)
{
    const char *name = dwarf_diename(parameter);
    enum parameter_kind kind = kind_of(parameter);
    if (is_first && (kind == PARAMETER_NUMBER || kind == PARAMETER_BLOCK)) {
        prototype->starts_with_value = true;
        prototype->takes_condition = ends_in_one_of(name, condition_words);
    }
    switch (kind) {
    case PARAMETER_BLOCK:
        prototype->blocks++;
        prototype->takes_context |= ends_in_one_of(name, context_words);
        break;
    case PARAMETER_TEXT:
        prototype->texts++;
        prototype->takes_message |= ends_in_one_of(name, message_words);
        prototype->takes_any_text |= ends_in_one_of(name, text_words);
        break;
    case PARAMETER_RECORD:
        prototype->records++;
        break;
    case PARAMETER_NUMBER:
        prototype->numbers++;
        prototype->takes_code |= ends_in_one_of(name, code_words);
        prototype->takes_severity |= ends_in_one_of(name, severity_words);
        break;
    }
}

struct prototype prototype_read(Dwarf_Die *function)
{
    /* A clone or an inlined copy lists only the parameters that survived. */
    Dwarf_Die origin = entry_origin(function);
    struct prototype prototype = {.never_returns = entry_flag(function, DW_AT_noreturn)};
    Dwarf_Die result;
    prototype.returns_value = entry_type(&origin, &result);
    prototype.returns_pointer = prototype.returns_value && entry_is_pointer(&result);
    bool is_first = true;
    size_t seen = 0;
    Dwarf_Die child;
    FOR_EACH_CHILD(&origin, child)
    {
        if (++seen > MOST_CHILDREN)
            break;
        int tag = dwarf_tag(&child);
        prototype.variadic |= tag == DW_TAG_unspecified_parameters;
        if (tag != DW_TAG_formal_parameter)
            continue;
        bool is_this = entry_flag(&child, DW_AT_artificial);
        add_parameter(&prototype, &child, is_first);
        prototype.is_method |= is_this;
        is_first &= is_this;
    }
    return prototype;
}
