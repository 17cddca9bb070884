#include "names/demangle.h"

#include <setjmp.h>

#include "base/escape.h"
#include "base/limits.h"
#include "base/strings.h"
#include "names/clone.h"
#include "names/outline.h"
#include "names/syntax.h"

/* Back-references let a short symbol expand without end, and libiberty has no way to be told to
 * stop. Its callback interface keeps its state on the stack, so it can be left by a jump. */
struct output {
    char text[LIMIT_NAME_SIZE];
    size_t length;
    jmp_buf full;
};

/* libiberty's header lies in a different place on each distribution, and some leave it out. */
enum { DMGL_PARAMS = 1 << 0, DMGL_TYPES = 1 << 4, DMGL_NO_RECURSE_LIMIT = 1 << 18 };
typedef int demangler(const char *symbol, int options, void (*add)(const char *, size_t, void *),
                      void *data);
demangler cplus_demangle_v3_callback, rust_demangle_callback;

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

/* Rust's first scheme borrows C++'s, and ends each name with "17h", 16 digits and "E". */
static bool looks_like_rust(const char *symbol)
{
    size_t length = strlen(symbol);
    return symbol[1] == 'R' || (length > 23 && string_starts_with(symbol + length - 20, "17h"));
}

/* Its own limit refuses any symbol of over 1,024 bytes, which templates easily reach. */
static const char *demangle_cxx(const char *mangled, int options, struct arena *arena)
{
    options |= DMGL_NO_RECURSE_LIMIT;
    char *name = strlen(mangled) < LIMIT_NAME_SIZE
                     ? run(cplus_demangle_v3_callback, mangled, options, arena)
                     : NULL;
    const char *outline = name ? NULL : outline_of_mangling(mangled, arena);
    if (outline && strlen(outline) < LIMIT_NAME_SIZE)
        name = run(cplus_demangle_v3_callback, outline, options, arena);
    return name_without_tags(name);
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
    /* GCC names a file's initialiser after the file's first global symbol. */
    static const char initialiser[] = "_GLOBAL__sub_I_";
    if (string_starts_with(symbol, "_GLOBAL__sub_I__Z")) {
        const char *first = demangle_cxx(symbol + strlen(initialiser), 0, arena);
        return first ? arena_format(arena, "%s%s", initialiser, first) : NULL;
    }
    if (!string_starts_with(symbol, "_Z") && !string_starts_with(symbol, "_R"))
        return demangle_fortran(symbol, arena);
    bool is_rust = looks_like_rust(symbol) && strlen(symbol) < LIMIT_NAME_SIZE;
    const char *name = is_rust ? run(rust_demangle_callback, symbol, 0, arena) : NULL;
    return name || symbol[1] == 'R' ? name : demangle_cxx(symbol, 0, arena);
}

/* Valgrind's _vgr20070ZU_libcZdsoZa_strlen replaces strlen; see its pub_tool_redir.h. */
static const char *past_redirection(const char *symbol)
{
    enum { PREFIX = sizeof "_vgr20070ZU_" - 1 };
    if ((!string_starts_with(symbol, "_vgr") && !string_starts_with(symbol, "_vgw")) ||
        strnlen(symbol, PREFIX) < PREFIX ||
        !string_starts_with(symbol + PREFIX - strlen("ZU_"), "ZU_"))
        return symbol;
    const char *end = strchr(symbol + PREFIX, '_');
    return end && end[1] ? end + 1 : symbol;
}

const char *demangle_symbol(const char *symbol, struct arena *arena)
{
    symbol = past_redirection(symbol);
    char *bare = arena_substring(arena, symbol, strnlen(symbol, LIMIT_NAME_SIZE));
    /* A Go package's path may hold an @ too, but a version never holds a slash. */
    char *version = *bare ? strchr(bare + 1, '@') : NULL;
    if (version && !strchr(bare, '/'))
        *version = '\0';
    bare[clone_suffix(bare) - bare] = '\0';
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
    name += name[0] == '*';
    const char *readable = demangle_cxx(name, DMGL_TYPES | DMGL_PARAMS, arena);
    return utf8_repaired(readable ? readable : arena_string(arena, name), arena);
}

bool name_is_outline(const char *name)
{
    return strstr(name, "<...>") != NULL;
}
