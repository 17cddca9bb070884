#include "names/stable.h"

#include "base/strings.h"
#include "base/text.h"

static const char digits[] = "0123456789";
static const char hex_digits[] = "0123456789abcdef";
static const char lambda[] = "{lambda}";

enum { RUST_HASH_LENGTH = 16 };

static bool is_one_of(char c, const char *set)
{
    return c != '\0' && strchr(set, c);
}

/* The length of "operator<<" and its kin, whose brackets do not nest; or 0. */
static size_t operator_length(const char *at)
{
    static const char *const symbols[] = {"()", "[]", "<=>", "<<=", ">>=", "->*", "<<",
                                          ">>", "<=", ">=",  "->",  "<",   ">"};
    if (!string_starts_with(at, "operator"))
        return 0;
    size_t length = strlen("operator");
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        if (string_starts_with(at + length, symbols[i]))
            return length + strlen(symbols[i]);
    }
    return 0;
}

/* Just past the bracket that closes the one at `at`. */
static const char *past_brackets(const char *at)
{
    size_t depth = 0;
    while (*at) {
        size_t skipped = string_starts_with(at, "->") ? 2 : operator_length(at);
        if (skipped) {
            at += skipped;
            continue;
        }
        char c = *at++;
        if (is_one_of(c, "<([{"))
            depth++;
        else if (is_one_of(c, ">)]}") && --depth == 0)
            break;
    }
    return at;
}

/* The end of the part that begins at `at`: the next "::" outside brackets. */
static const char *part_end(const char *at)
{
    while (*at && !string_starts_with(at, "::")) {
        size_t length = operator_length(at);
        if (length)
            at += length;
        else
            at = is_one_of(*at, "<([{") ? past_brackets(at) : at + 1;
    }
    return at;
}

static bool is_lambda(const char *part)
{
    static const char *const spellings[] = {
        "{lambda",  "<lambda",  "'lambda",  "(lambda",          "$_",       "{{closure",
        "{closure", "{unnamed", "(unnamed", "(anonymous class", "<unnamed", "(anonymous struct",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (string_starts_with(part, spellings[i]))
            return true;
    }
    return false;
}

/* What compilers put after a dot: f.cold, f.part.0, f._omp_fn.2, and Go's f.func1. All but the
 * first have a number, which tells them from Go's main.part. */
static bool is_clone_suffix(const char *at)
{
    static const char *const words[] = {
        ".part.",   ".isra.",        ".constprop.", ".llvm.", ".lto_priv.", "._omp_fn.",
        ".__uniq.", ".specialized.", ".cold.",      ".func",  "."};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (string_starts_with(at, words[i]) && is_one_of(at[strlen(words[i])], digits))
            return true;
    }
    return string_equal(at, ".cold");
}

static void add_plain_part(struct text *out, const char *at, const char *end)
{
    const char *start = at;
    while (at < end) {
        size_t length = operator_length(at);
        if (length) {
            text_add_bytes(out, at, length);
            return;
        }
        if (*at == '.' && at > start && is_clone_suffix(at))
            return;
        /* Go writes a method as main.(*T).f. */
        bool is_receiver = *at == '(' && at > start && at[-1] == '.';
        if (!is_one_of(*at, "<([") || is_receiver) {
            text_add_char(out, *at++);
            continue;
        }
        bool were_parameters = *at == '(';
        at = past_brackets(at);
        if (were_parameters)
            return; /* only qualifiers can follow */
    }
}

static bool is_rust_hash(const char *part)
{
    return part[0] == 'h' && strspn(part + 1, hex_digits) == RUST_HASH_LENGTH &&
           part[1 + RUST_HASH_LENGTH] == '\0';
}

static void add_part(struct text *out, const char *part, const char *end)
{
    bool is_rust_arguments = *part == '<' && out->length && !is_lambda(part);
    if (string_starts_with(part, "(anonymous namespace)") || is_rust_hash(part) ||
        is_rust_arguments)
        return;
    bool is_call = string_starts_with(part, "operator()") || string_starts_with(part, "_FUN") ||
                   string_starts_with(part, "__invoke");
    if (is_call && string_ends_with(text_string(out), lambda))
        return;
    if (out->length)
        text_add(out, "::");
    if (is_lambda(part))
        text_add(out, lambda);
    else if (*part == '<') /* Rust's <Type as Trait>::f */
        add_plain_part(out, part + 1, end[-1] == '>' ? end - 1 : end);
    else
        add_plain_part(out, part, end);
    while (out->length && out->data[out->length - 1] == ' ')
        text_truncate(out, out->length - 1);
}

const char *stable_function_name(const char *function, struct arena *arena)
{
    if (!strpbrk(function, "<([{$.:"))
        return function;
    SCOPED(text_free) struct text out = {0};
    for (const char *part = function; *part;) {
        const char *end = part_end(part);
        if (end > part)
            add_part(&out, part, end);
        part = *end ? end + 2 : end;
    }
    return out.length ? text_copy(&out, arena) : function;
}

/* The length of the name without a trailing "-1.2.3", or without Cargo's hash. A lone number is
 * a version only in a library's name: test-1 and test-2 are two programs. */
static size_t unversioned_length(const char *name, size_t length, bool is_library)
{
    size_t dash = length - RUST_HASH_LENGTH - 1;
    if (length > RUST_HASH_LENGTH + 1 && name[dash] == '-' &&
        strspn(name + dash + 1, hex_digits) >= RUST_HASH_LENGTH)
        return dash;

    size_t start = length;
    while (start > 0 && is_one_of(name[start - 1], "0123456789."))
        start--;
    if (start == 0 || start == length)
        return length;
    bool is_dotted = start + 1 < length && memchr(name + start + 1, '.', length - start - 1);
    bool is_set_off = start > 1 && is_one_of(name[start - 1], "-_");
    if (!is_dotted && !(is_library && name[start - 1] == '-'))
        return length;
    return is_set_off ? start - 1 : start;
}

static const char *library_suffix(const char *module)
{
    for (const char *at = strstr(module, ".so"); at; at = strstr(at + 1, ".so")) {
        if (at[3] == '\0' || at[3] == '.')
            return at;
    }
    return NULL;
}

const char *stable_module_name(const char *module, struct arena *arena)
{
    const char *suffix = library_suffix(module);
    if (!suffix)
        return arena_substring(arena, module, unversioned_length(module, strlen(module), false));

    /* A Python extension's name carries the interpreter's version and the CPU. */
    const char *tag = strstr(module, ".cpython-");
    size_t length = (size_t)((tag && tag < suffix ? tag : suffix) - module);
    return arena_format(arena, "%.*s.so", (int)unversioned_length(module, length, true), module);
}
