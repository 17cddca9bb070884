#include "names/stable.h"

#include "base/strings.h"
#include "base/text.h"
#include "names/clone.h"
#include "names/demangle.h"
#include "names/syntax.h"

static const char hex_digits[] = "0123456789abcdef";
static const char lambda[] = "{lambda}";

enum { RUST_HASH_LENGTH = 16 };

static bool is_one_of(char c, const char *set)
{
    return c != '\0' && strchr(set, c);
}

static const char *past_piece(const char *name, const char *at)
{
    const char *end = name_past_piece(name, at);
    return end ? end : at + strlen(at);
}

/* The end of the part: the next "::" outside brackets. */
static const char *part_end(const char *part)
{
    const char *at = part;
    while (*at && !string_starts_with(at, "::"))
        at = past_piece(part, at);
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

static void add_plain_part(struct text *out, const char *part, const char *end)
{
    for (const char *at = part, *next; at < end; at = next) {
        next = past_piece(part, at);
        /* Go writes a method as main.(*T).f. After other parentheses come only qualifiers. */
        bool is_receiver = *at == '(' && at > part && at[-1] == '.';
        if ((*at == '(' && !is_receiver) || (at > part && clone_is_inner_body(at)))
            return;
        if (is_receiver)
            next = at + 1;
        if (!is_one_of(*at, "<["))
            text_add_bytes(out, at, (size_t)(next - at));
    }
}

static void add_part(struct text *out, const char *part, const char *end)
{
    bool is_rust_arguments = *part == '<' && out->length && !is_lambda(part);
    if (string_starts_with(part, "(anonymous namespace)") || is_rust_arguments)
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
    size_t length = (size_t)(clone_suffix(function) - function);
    for (const char *part = name_without_tags(arena_substring(arena, function, length)); *part;) {
        const char *end = part_end(part);
        if (end > part)
            add_part(&out, part, end);
        part = *end ? end + 2 : end;
    }
    return out.length ? text_copy(&out, arena) : function;
}

const char *stable_lambda_name(const char *caller, bool in_one_file, struct arena *arena)
{
    const char *end = NULL;
    for (const char *at = caller; (at = strstr(at, "::<lambda(")); at++)
        end = at;
    bool is_ordinary = !strchr(caller, '<') && !string_starts_with(caller, "operator()") &&
                       !string_equal(caller, "_FUN");
    if (!end && !(is_ordinary && in_one_file))
        return NULL;
    end = end ? end : caller + strlen(caller);
    const char *start = end;
    for (size_t depth = 0; start > caller && (depth > 0 || !is_one_of(start[-1], "<(,")); start--)
        depth = depth + is_one_of(start[-1], ">)") - is_one_of(start[-1], "<(");
    start += start < end && *start == ' ';
    return stable_function_name(arena_format(arena, "%.*s::%s", (int)(end - start), start, lambda),
                                arena);
}

const char *fuller_function_name(const char *demangled, const char *declared, struct arena *arena)
{
    bool is_fuller =
        declared && name_is_outline(demangled) &&
        string_equal(stable_function_name(declared, arena), stable_function_name(demangled, arena));
    return is_fuller ? declared : demangled;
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

const char *unqualified_name(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}
