#include "mut.h"
#include <stdio.h>
#include <string.h>
#include <tidy.h>
#include <tidybuffio.h>

static const char *const pieces[] = {
    "<p class=a id=p%u><b>bold <i>both</b> slanted</i> &amp; &eacute; %s",
    "<ul><li>one %u<li><font color=red size=2>%s</font><ul></ul></ul>",
    "<table><tr><td width=%u>%s<td><p></p></tr>stray</table>",
    "<center><a name=n%u href='a b.html' href=c>%s</a></center>",
    "<h2 align=right style='color: blue'>%u <span></span>%s</h3><!-- note -->",
    "<form><select><option>%u</select><textarea>%s</textarea></form><box>own</box>",
    "<blockquote><blockquote><em>%u<div>%s</div></em></blockquote></blockquote>",
    "<pre> %u\n %s</pre><script>go()</script><img src=x><dl><dd>said",
};

int main(int argc, char **argv)
{
    static char page[20000], word[200];
    int order[4];
    start(argc, argv, order, 4);
    memset(word, 'w', sizeof word - 1);
    for (int i = 0; i < 4; i++) {
        char *end = page + sprintf(page, "<title>Menu</title><body bgcolor=white>");
        for (unsigned n = 8 + rnd(30); n > 0; n--)
            end += sprintf(end, pieces[rnd(8)], rnd(20), word + rnd(sizeof word));
        TidyBuffer out = {0}, errors = {0};
        const TidyDoc document = tidyCreate();
        tidySetErrorBuffer(document, &errors);
        tidyOptParseValue(document, "new-inline-tags", "box, tray");
        tidyOptSetBool(document, order[i] % 2 ? TidyMakeClean : TidyXhtmlOut, yes);
        tidyOptSetInt(document, TidyIndentContent, (unsigned)order[i] % 3);
        if (tidyParseString(document, page) < 0 || tidyCleanAndRepair(document) < 0)
            return puts("script failed") < 0;
        tidyRunDiagnostics(document);
        tidySaveBuffer(document, &out);
        tidyBufFree(&out);
        tidyRelease(document);
        tidyBufFree(&errors);
    }
    return 0;
}
