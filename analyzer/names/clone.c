#include "names/clone.h"

#include "base/strings.h"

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

const char *clone_suffix(const char *symbol)
{
    const char *first = symbol[0] ? strchr(symbol + 1, '.') : NULL;
    for (const char *dot = first; dot; dot = strchr(dot + 1, '.'))
        if (is_clone_tail(dot, dot == first))
            return dot;
    return symbol + strlen(symbol);
}

bool clone_is_inner_body(const char *at)
{
    static const char *const words[] = {"._omp_fn.", ".func", "."};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (string_starts_with(at, words[i]) && strspn(at + strlen(words[i]), "0123456789"))
            return true;
    return false;
}

bool symbol_is_cold(const char *symbol)
{
    return strstr(clone_suffix(symbol), ".cold") != NULL;
}

bool symbol_is_split_off(const char *symbol)
{
    return symbol_is_cold(symbol) || strstr(clone_suffix(symbol), ".part.");
}
