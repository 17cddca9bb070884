#include "mut.h"
#define PCRE2_CODE_UNIT_WIDTH 8
#include "pcre2.h"
#include <stdio.h>

static void compose(char *pattern)
{
    static const char *const parts[] = {"(?<n%u>ab|abc)+", "[a-f0-9]{2,1%u}", "(\\w+) ?(?#%u)",
                                        "(?<=a|%u)x*",     "(a|(b|%u))*?",    "(?:[^,%u]*,)?"};
    for (unsigned i = rnd(4) ? 1 + rnd(4) : 150; i > 0; i--) {
        pattern += sprintf(pattern, parts[rnd(6)], i);
        pattern += sprintf(pattern, "%s", i % 3 == 2 ? "|" : "");
    }
}

int main(int argc, char **argv)
{
    static const char *const words[] = {"abc", "ab", " key ", "axx", "42,", "b"};
    static char pattern[4000], text[3000];
    int order[6], error, room[400];
    start(argc, argv, order, 6);
    for (int i = 0; i < 24; i++) {
        PCRE2_SIZE size;
        PCRE2_UCHAR changed[9000], **pieces;
        compose(pattern);
        char *end = text;
        for (unsigned n = 1 + rnd(60); n > 0; n--)
            end += sprintf(end, "%s", words[rnd(6)]);
        pcre2_code *first =
            pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                          order[i % 6] % 2 ? PCRE2_CASELESS : 0, &error, &size, NULL);
        if (!first)
            return puts("script failed") < 0;
        pcre2_code *code = pcre2_code_copy_with_tables(first);
        pcre2_code_free(first);
        pcre2_match_context *limits = pcre2_match_context_create(NULL);
        pcre2_set_match_limit(limits, 3000);
        pcre2_match_data *found = pcre2_match_data_create_from_pattern(code, NULL);
        if (pcre2_match(code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0,
                        PCRE2_COPY_MATCHED_SUBJECT, found, limits) > 0 &&
            pcre2_substring_list_get(found, &pieces, NULL) == 0)
            pcre2_substring_list_free((PCRE2_SPTR *)pieces);
        pcre2_dfa_match(code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, 0, found, limits, room,
                        400);
        size = sizeof changed;
        pcre2_substitute(code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, PCRE2_SUBSTITUTE_GLOBAL,
                         NULL, limits, (PCRE2_SPTR) "<$0>", 4, changed, &size);
        pcre2_match_data_free(found);
        pcre2_match_context_free(limits);
        pcre2_code_free(code);
    }
    return 0;
}
