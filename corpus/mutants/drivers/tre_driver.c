#include "mut.h"
#include "tre.h"
#include <string.h>

static void compose(char *text, const char *const *pieces, unsigned count)
{
    for (*text = 0; count > 0; count--)
        strcat(text, pieces[rnd(8)]);
}

int main(int argc, char **argv)
{
    static const char *const parts[] = {"(ab|abc)+",       "[a-f0-9]{2,5}", "([[:alpha:]]+) ?",
                                        "(x*)y?\\1",       "(a|(b|c))*?",   "\\<key\\>",
                                        "[^,[:digit:]]*,", "(a{2}){1,3}|z"};
    static const char *const words[] = {"abc", "ab", " key ", "Order", "xxyxx", "42,", "b", "aaaa"};
    int order[6];
    start(argc, argv, order, 6);
    for (int i = 0; i < 36; i++) {
        char pattern[100], text[200];
        regex_t compiled;
        regmatch_t groups[8];
        compose(pattern, parts, 1 + rnd(4));
        if (tre_regcomp(&compiled, pattern, REG_EXTENDED | (order[i % 6] % 2 ? REG_ICASE : 0)))
            continue;
        compose(text, words, 1 + rnd(12));
        tre_regexec(&compiled, text, 8, groups, 0);
        if (!tre_have_backrefs(&compiled))
            tre_regaexec(&compiled, text, &(regamatch_t){8, groups},
                         (regaparams_t){1, 1, 1, 2, 2, 2, 2, 2}, 0);
        tre_regfree(&compiled);
    }
    return 0;
}
