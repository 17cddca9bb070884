#include "mut.h"
#include <oniguruma.h>
#include <stdio.h>
#include <string.h>

static const char *const patterns[] = {
    "(?<user>[\\w.]+)@(?<host>\\w+(?:\\.\\w+){1,%d})\\s+\\k<user>?",
    "(?i)stra\303\237e|[\303\240-\303\277&&[^\303\251]]{1,%d}|\\p{Upper}\\d+",
    "(?<nest>\\((?:[^()]++|\\g<nest>){0,%d}\\))",
    "(?<=id=|key=)(a|ab|abc)*?(?!x)(?>\\d{2,%d})(?(1)b|\\b)",
    "^(?:(\\w)(\\w)?(\\w)?(\\w)?(\\w)?(\\w)?(\\w)?(\\w)?(\\w)?\\W*){1,%d}(?~end)$",
    "(?<a>x{%d}|y)(?<a>[z-a])(",
};

static int count_name(const UChar *name, const UChar *end, int groups, int *numbers,
                      OnigRegex regex, void *total)
{
    *(int *)total += groups + onig_name_to_group_numbers(regex, name, end, &numbers);
    return 0;
}

static void search_all(OnigRegex regex, int lines)
{
    static UChar text[20000];
    int size = 0, names = 0;
    for (int i = 0; i < lines; i++)
        size += sprintf((char *)text + size,
                        "ann.b@mail.shop.test ann.b STRASSE \303\240\303\250 (a(b(%0*d))c) "
                        "id=abab%db end\n",
                        1 + (int)rnd(50), i, 100 + i);
    OnigRegion *region = onig_region_new(), *last = onig_region_new();
    const UChar *end = text + size;
    for (const UChar *at = text;
         at < end && onig_search(regex, text, end, at, end, region, ONIG_OPTION_NONE) >= 0;) {
        onig_region_copy(last, region);
        at = text + region->end[0] + (region->end[0] == region->beg[0]);
    }
    onig_foreach_name(regex, count_name, &names);
    onig_region_free(region, 1);
    onig_region_free(last, 1);
}

int main(int argc, char **argv)
{
    int order[12];
    start(argc, argv, order, 12);
    OnigEncoding encoding = ONIG_ENCODING_UTF8;
    onig_initialize(&encoding, 1);
    for (int i = 0; i < 12; i++) {
        char pattern[200];
        const int size = sprintf(pattern, patterns[order[i] % 6], 3 + (int)rnd(40));
        OnigRegex regex;
        if (onig_new(&regex, (UChar *)pattern, (UChar *)pattern + size, ONIG_OPTION_NONE, encoding,
                     ONIG_SYNTAX_ONIGURUMA, NULL) != ONIG_NORMAL) {
            if (order[i] % 6 != 5)
                puts("script failed");
            continue;
        }
        search_all(regex, 2 + (int)rnd(20));
        onig_free(regex);
    }
    return onig_end();
}
