/* The grammar is that of "Itanium C++ ABI", section 5.1. Constraints, and most other additions to
 * it, stand in template arguments and parameters, which need only be stepped over. */
#include "names/outline.h"

#include <stdlib.h>

#include "base/strings.h"
#include "base/text.h"

enum { DEEPEST_NESTING = 256 };

#define DIGITS "0123456789"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define UNKNOWN_NAME "3..."

static const char failed[] = "";

struct reader {
    const char *at; /* `failed` once reading has */
    unsigned depth; /* of the types and expressions around `at`, whose names are not kept */
    struct text kept;
};

/* What follows a code, a letter for each step:
 *   t  a type or a template argument     T  any number of those, and then an E
 *   e  an expression                     X  likewise
 *   n  a name                            s  a length and an identifier
 *   a  template arguments, if any        d  a dimension and then an underscore
 *   u  an unresolved name's scopes       .  one character
 *   _  all up to an underscore           E  all up to an E
 *   p  types up to an underscore         x  expressions up to an underscore */
struct form {
    const char *codes; /* each with a space after it. The first that fits is taken */
    const char *steps;
};

static const struct form type_forms[] = {
    {"P R O K V r C G Dp Do Dx Tn Tp ", "t"},
    {"Ty DF16b DF32x DF64x DF128x ", ""},
    {"Tk Ts Tu Te Dk DK ", "n"},
    {"I J FY F Tt ", "T"},
    {"X Dt DT ", "X"},
    {"L_Z LZ ", "nT"},
    {"L ", "tE"},
    {"Q ", "e"},
    {"TL ", "__a"},
    {"T DF ", "_a"},
    {"DO ", "Xt"},
    {"Dw ", "Tt"},
    {"A Dv ", "dt"},
    {"DB DU ", "d"},
    {"D ", "."},
    {"M ", "tt"},
    {"u ", "sa"},
    {"U ", "sat"},
};

/* X, N, R and Q are the parts of a requirement. */
static const struct form expression_forms[] = {
    {"fpT tr N ", ""},
    {"pp_ mm_ pp mm ps ng ad de co nt sz az te nx sp tw dl da aw sZ gs X Q ", "e"},
    {"fp fL0 fL1 fL2 fL3 ", "_"},
    {"fl fr ", "..e"},
    {"fL fR ", "..ee"},
    {"cl il pi rq ", "X"},
    {"rQ ", "pX"},
    {"tl ", "tX"},
    {"nw na ", "xt"},
    {"cv dc sc cc rc ", "te"},
    {"_ ", "X"},
    {"ti st at dn ", "t"},
    {"sP ", "T"},
    {"srN ", "Te"},
    {"sr ", "u"},
    {"on ", "..a"},
    {"qu dX ", "eee"},
    {"so ", "teE"},
    {"R ", "n"},
    {"u ", "sT"},
};

static void read_name(struct reader *reader);
static void skip(struct reader *reader, const char *steps);

static bool is_at(const struct reader *reader, const char *set)
{
    return *reader->at && strchr(set, *reader->at);
}

static bool take(struct reader *reader, const char *code)
{
    bool fits = string_starts_with(reader->at, code);
    reader->at += fits ? strlen(code) : 0;
    return fits;
}

static void keep(struct reader *reader, const char *text)
{
    if (reader->depth == 0)
        text_add(&reader->kept, text);
}

static void skip_and_keep(struct reader *reader, const char *steps)
{
    const char *start = reader->at;
    skip(reader, steps);
    if (reader->depth == 0 && reader->at != failed)
        text_add_bytes(&reader->kept, start, (size_t)(reader->at - start));
    else
        keep(reader, UNKNOWN_NAME);
}

static void skip_bytes(struct reader *reader, size_t count)
{
    reader->at = count > 0 && strnlen(reader->at, count) == count ? reader->at + count : failed;
}

static void skip_identifier(struct reader *reader)
{
    char *end;
    size_t length = is_at(reader, DIGITS) ? strtoul(reader->at, &end, 10) : 0;
    reader->at = length ? end : failed;
    skip_bytes(reader, length);
}

static bool skip_form(struct reader *reader, const struct form *forms, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (const char *code = forms[i].codes; *code; code = strchr(code, ' ') + 1) {
            size_t length = strcspn(code, " ");
            if (strncmp(reader->at, code, length) == 0) {
                reader->at += length;
                skip(reader, forms[i].steps);
                return true;
            }
        }
    }
    return false;
}

static void skip_type(struct reader *reader)
{
    /* A member function's type may end in a reference qualifier, which then has no type. */
    if (is_at(reader, "E") || skip_form(reader, type_forms, COUNT_OF(type_forms)))
        return;
    skip(reader, is_at(reader, LOWER_CASE) ? "." : "n");
}

static void skip_expression(struct reader *reader)
{
    if (is_at(reader, "T") && !strchr("L_" DIGITS, reader->at[1]))
        skip(reader, ".t"); /* the requirement that a type exists */
    else if (is_at(reader, "LT" DIGITS))
        skip(reader, "t");
    else if (!skip_form(reader, expression_forms, COUNT_OF(expression_forms)))
        skip(reader, is_at(reader, LOWER_CASE) ? "..ee" : "s");
}

/* Clang ends a list of scopes with an E. GCC has one scope, and no E. */
static void skip_unresolved_name(struct reader *reader)
{
    if (!is_at(reader, DIGITS)) {
        skip(reader, "te");
        return;
    }
    while (is_at(reader, DIGITS))
        skip(reader, "sa");
    if (is_at(reader, "E") && reader->at[1] && strchr(DIGITS, reader->at[1]))
        skip(reader, ".e");
}

static void skip_list(struct reader *reader, const char *item, const char *end)
{
    while (*reader->at && !take(reader, end)) {
        const char *before = reader->at;
        skip(reader, item);
        reader->at = reader->at == before ? failed : reader->at;
    }
}

static void skip_step(struct reader *reader, char step)
{
    switch (step) {
    case 't':
        skip_type(reader);
        break;
    case 'e':
        skip_expression(reader);
        break;
    case 'T':
    case 'p':
        skip_list(reader, "t", step == 'T' ? "E" : "_");
        break;
    case 'X':
    case 'x':
        skip_list(reader, "e", step == 'X' ? "E" : "_");
        break;
    case 'n':
        read_name(reader);
        break;
    case 's':
        skip_identifier(reader);
        break;
    case 'a':
        skip(reader, is_at(reader, "I") ? "t" : "");
        break;
    case 'd':
        skip(reader, is_at(reader, DIGITS "_") ? "_" : "e_");
        break;
    case 'u':
        skip_unresolved_name(reader);
        break;
    case '.':
        skip_bytes(reader, 1);
        break;
    default:
        skip_bytes(reader, strcspn(reader->at, step == 'E' ? "E" : "_") + 1);
    }
}

static void skip(struct reader *reader, const char *steps)
{
    if (++reader->depth > DEEPEST_NESTING)
        reader->at = failed;
    for (; *steps && *reader->at; steps++)
        skip_step(reader, *steps);
    reader->at = *steps && *steps != 'a' ? failed : reader->at;
    reader->depth--;
}

/* Only the parts that libiberty prints are kept, and none that refers to another. */
static void read_part(struct reader *reader)
{
    static const struct form unprinted[] = {{"L F M ", ""}, {"WP W B ", "s"}};
    static const struct form unknown[] = {{"S T ", "_"}, {"Dt DT ", "X"}, {"DC ", "T"}};
    while (skip_form(reader, unprinted, COUNT_OF(unprinted)))
        if (is_at(reader, "E"))
            return;
    bool is_abbreviation = is_at(reader, "S") && reader->at[1] >= 'a';
    if (is_at(reader, DIGITS)) {
        skip_and_keep(reader, "s");
    } else if (take(reader, "I")) {
        skip(reader, "T");
        keep(reader, "I" UNKNOWN_NAME "E");
    } else if (take(reader, "Ul")) {
        skip(reader, "T");
        keep(reader, "UlzE");
        skip_and_keep(reader, "_");
    } else if (take(reader, "cv")) {
        skip(reader, "t");
        keep(reader, "cv" UNKNOWN_NAME);
    } else if (take(reader, "CI")) {
        skip(reader, ".t");
        keep(reader, "C1");
    } else if (!is_abbreviation && skip_form(reader, unknown, COUNT_OF(unknown))) {
        keep(reader, UNKNOWN_NAME);
    } else if (is_at(reader, "SCD" LOWER_CASE)) {
        skip_and_keep(reader, string_starts_with(reader->at, "li") ? "..s" : "..");
    } else {
        skip_and_keep(reader, is_at(reader, "U") ? "_" : "s");
    }
}

static void read_name(struct reader *reader)
{
    /* A local name is its function's, that function's type, an E and then its own. */
    size_t functions = strspn(reader->at, "Z");
    for (size_t i = 0; i < functions; i++)
        skip_and_keep(reader, ".");
    for (size_t i = 0; i <= functions; i++) {
        if (take(reader, "N")) {
            reader->at += strspn(reader->at, "rVKROH");
            keep(reader, "N");
            while (reader->at != failed && !take(reader, "E"))
                read_part(reader);
            bool is_cut =
                reader->at == failed && !string_ends_with(text_string(&reader->kept), UNKNOWN_NAME);
            keep(reader, is_cut ? UNKNOWN_NAME "E" : "E");
        } else {
            keep(reader, take(reader, "St") ? "St" : "");
            read_part(reader);
            while (take(reader, "B"))
                skip(reader, "s");
            if (is_at(reader, "I"))
                read_part(reader);
        }
        if (i > 0 && is_at(reader, "_") && reader->at[1] && strchr("_" DIGITS, reader->at[1]))
            skip(reader, reader->at[1] == '_' ? ".._" : ".."); /* which of like names it is */
        if (i < functions) {
            skip(reader, "T");
            keep(reader, "E");
        }
    }
}

const char *outline_of_mangling(const char *mangled, struct arena *arena)
{
    static const char *const prefixes[][2] = {
        {"_ZTh", "_"}, {"_ZTv", "__"}, {"_ZT", "."}, {"_ZG", "."}, {"_Z", ""}};
    struct reader reader = {.at = mangled};
    for (size_t i = 0; i < COUNT_OF(prefixes) && reader.at == mangled; i++) {
        if (take(&reader, prefixes[i][0])) {
            keep(&reader, prefixes[i][0]);
            skip_and_keep(&reader, prefixes[i][1]);
        }
    }
    bool has_name = is_at(&reader, "NZLSW" DIGITS LOWER_CASE);
    read_name(&reader);
    const char *outline = has_name ? text_copy(&reader.kept, arena) : NULL;
    text_free(&reader.kept);
    return outline;
}
