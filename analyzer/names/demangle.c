#include "names/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/escape.h"
#include "base/limits.h"
#include "base/strings.h"

/* Back-references let a short symbol expand without end, and libiberty has no way to be told to
 * stop. Its callback interface keeps its state on the stack, so it can be left by a jump. */
struct output {
    char text[LIMIT_NAME_SIZE];
    size_t length;
    jmp_buf full;
};

typedef int demangler(const char *symbol, int options, demangle_callbackref add, void *data);

static void add_piece(const char *piece, size_t length, void *data)
{
    struct output *output = data;
    size_t taken = smaller_of(length, sizeof output->text - output->length);
    if (taken > 0)
        memcpy(output->text + output->length, piece, taken);
    output->length += taken;
    if (taken < length)
        longjmp(output->full, 1);
}

static char *run(demangler *demangle, const char *symbol, int options, struct arena *arena)
{
    struct output output;
    output.length = 0;
    if (setjmp(output.full))
        return arena_format(arena, "%.*s...", (int)sizeof output.text, output.text);
    if (!demangle(symbol, options, add_piece, &output) || output.length == 0)
        return NULL;
    return arena_substring(arena, output.text, output.length);
}

/* A tag such as [abi:cxx11] belongs to the library's version, not to the name. */
static char *without_abi_tags(char *name)
{
    for (char *tag = name; tag && (tag = strstr(tag, "[abi:")) != NULL;) {
        const char *end = strchr(tag, ']');
        if (!end)
            break;
        memmove(tag, end + 1, strlen(end + 1) + 1);
    }
    return name;
}

/* Rust's first scheme borrows C++'s, and ends each name with "17h", 16 digits and "E". */
static bool looks_like_rust(const char *symbol)
{
    size_t length = strlen(symbol);
    return symbol[1] == 'R' || (length > 23 && string_starts_with(symbol + length - 20, "17h"));
}

static bool is_clone_word(const char *word, size_t length)
{
    static const char *const words[] = {
        "cold",  "constprop",   "isra",   "part",    "llvm",    "lto_priv", "localalias", "__uniq",
        "clone", "specialized", "__part", "argprom", "argelim", "abi0",     "abiinternal"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strlen(words[i]) == length && memcmp(words[i], word, length) == 0)
            return true;
    }
    return false;
}

/* Go's names have dots of their own (main.part, main.run.func1.2), so only a tail that is wholly
 * a compiler's goes: known words, numbered unless they never are, or the number that makes a
 * nested function or a static variable unique. */
static bool is_clone_tail(const char *tail, bool is_first_dot)
{
    const char *digits = "0123456789";
    const char *word = tail + 1;
    if (is_first_dot && *word && word[strspn(word, digits)] == '\0')
        return true;
    for (;;) {
        size_t length = strcspn(word, ".");
        if (!is_clone_word(word, length))
            return false;
        const char *rest = word + length;
        size_t number = *rest ? strspn(rest + 1, "0123456789ABCDEF") : 0;
        if (number > 0)
            rest += 1 + number;
        else if (string_starts_with(word, "part") || string_starts_with(word, "clone"))
            return false;
        if (*rest != '.')
            return *rest == '\0';
        word = rest + 1;
    }
}

static void cut_clone_suffix(char *name)
{
    char *first = name[0] ? strchr(name + 1, '.') : NULL;
    for (char *dot = first; dot; dot = strchr(dot + 1, '.')) {
        if (is_clone_tail(dot, dot == first)) {
            *dot = '\0';
            return;
        }
    }
}

/* gfortran calls a module's procedure __module_MOD_procedure. */
static const char *demangle_fortran(const char *symbol, struct arena *arena)
{
    const char *mark = string_starts_with(symbol, "__") ? strstr(symbol + 2, "_MOD_") : NULL;
    if (!mark || mark == symbol + 2)
        return NULL;
    return arena_format(arena, "%.*s::%s", (int)(mark - symbol - 2), symbol + 2, mark + 5);
}

static const char *demangle_bare(const char *symbol, struct arena *arena)
{
    if (!string_starts_with(symbol, "_Z") && !string_starts_with(symbol, "_R"))
        return demangle_fortran(symbol, arena);
    const char *name =
        looks_like_rust(symbol) ? run(rust_demangle_callback, symbol, 0, arena) : NULL;
    if (name)
        return name;
    /* Its own limit refuses any symbol of over 1,024 bytes, which templates easily reach. */
    return without_abi_tags(run(cplus_demangle_v3_callback, symbol, DMGL_NO_RECURSE_LIMIT, arena));
}

const char *demangle_symbol(const char *symbol, struct arena *arena)
{
    size_t length = strnlen(symbol, LIMIT_NAME_SIZE);
    char *bare = arena_substring(arena, symbol, length);
    if (length == LIMIT_NAME_SIZE)
        return utf8_repaired(bare, arena);
    /* A Go package's path may hold an @ too, but a version never holds a slash. */
    char *version = length > 0 ? strchr(bare + 1, '@') : NULL;
    if (version && !strchr(bare, '/'))
        *version = '\0';
    cut_clone_suffix(bare);
    const char *name = demangle_bare(bare, arena);
    if (!name)
        name = bare;
    if (string_ends_with(symbol, "@plt"))
        name = arena_format(arena, "%s@plt", name);
    return utf8_repaired(name, arena);
}

const char *demangle_type(const char *name, struct arena *arena)
{
    /* gcc marks a type that is local to its file with a star. */
    if (name[0] == '*')
        name++;
    const char *readable = NULL;
    if (strnlen(name, LIMIT_NAME_SIZE) < LIMIT_NAME_SIZE) {
        int options = DMGL_TYPES | DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT;
        readable = without_abi_tags(run(cplus_demangle_v3_callback, name, options, arena));
    }
    return utf8_repaired(readable ? readable : arena_string(arena, name), arena);
}
