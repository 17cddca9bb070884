#include "names/type.h"

#include "base/strings.h"
#include "base/text.h"
#include "names/demangle.h"
#include "names/syntax.h"

static const char *replaced(const char *name, const char *old, const char *new, struct arena *arena)
{
    SCOPED(text_free) struct text out = {0};
    for (const char *at; (at = strstr(name, old)); name = at + strlen(old)) {
        text_add_bytes(&out, name, (size_t)(at - name));
        text_add(&out, new);
    }
    text_add(&out, name);
    return text_copy(&out, arena);
}

const char *type_as_written(const char *printed, struct arena *arena)
{
    static const char *const spellings[][2] = {
        /* LLVM's demangler, and then GNU's. The second pass is for runs of three and more. */
        {">>", "> >"},
        {">>", "> >"},
        {"::__cxx11::", "::"},
        {"::__1::", "::"},
        {"::__fs::", "::"},
        {"std::basic_string<char, std::char_traits<char>, std::allocator<char> >", "std::string"},
        {"std::__ios_failure", "std::ios::failure"},
        {"std::ios_base::failure", "std::ios::failure"},
    };
    /* std::throw_with_nested throws a class of the library's own, derived from the one given. */
    static const char *const wrappers[] = {"std::_Nested_exception<", "std::__nested<"};

    /* A runtime prints the mangling when it cannot read it, or was built without a demangler. */
    size_t digits = strspn(printed, "0123456789");
    if (digits || (strchr("NZ", *printed) && string_ends_with(printed, "E") &&
                   strpbrk(printed, "0123456789") && !strpbrk(printed, ":<")))
        printed = demangle_type(printed, arena);
    const char *name = name_without_tags(arena_string(arena, printed));
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        name = replaced(name, spellings[i][0], spellings[i][1], arena);
    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
        if (string_starts_with(name, wrappers[i]) && string_ends_with(name, ">")) {
            name += strlen(wrappers[i]);
            return arena_substring(arena, name, strlen(name) - 1 - string_ends_with(name, " >"));
        }
    }
    return name;
}
