#include "mut.h"
#include <libxslt/transform.h>
#include <libxslt/xsltutils.h>
#include <stdio.h>

static const char sheet[] =
    "<x:stylesheet version='1.0' xmlns:x='http://www.w3.org/1999/XSL/Transform' xmlns:s='urn:s'>"
    "<x:output indent='yes'/><x:strip-space elements='*'/><x:param name='unit' select='\"kg\"'/>"
    "<x:key name='by' match='crate' use='@kind'/><x:decimal-format name='d' NaN='none'/>"
    "<x:attribute-set name='box'><x:attribute name='s:edge'>1</x:attribute></x:attribute-set>"
    "<x:template match='/'><s:list><x:apply-templates select='//crate'>"
    "<x:sort select='@kind'/><x:sort select='@mass' data-type='number'/>"
    "<x:with-param "
    "name='note'><b>fresh</b></x:with-param></x:apply-templates></s:list></x:template>"
    "<x:template match='yard/crate[@kind=\"k1\"]|spare' priority='2'><x:copy-of select='.'/>"
    "</x:template><x:template match='crate'><x:param name='note'/>"
    "<x:variable name='like' select='key(\"by\", @kind)'/>"
    "<x:element name='{@kind}' use-attribute-sets='box'><row n='{count($like)} {$unit}'>"
    "<x:number format='1.a ' level='multiple'/><x:copy-of select='$note'/>"
    "<x:value-of select='format-number(@mass, \"#,##0.0\", \"d\")'/><x:call-template name='tag'/>"
    "</row></x:element></x:template><x:template name='tag'><x:for-each select='text()'>"
    "<x:comment><x:value-of select='.'/></x:comment></x:for-each></x:template></x:stylesheet>";

int main(int argc, char **argv)
{
    static char text[9000];
    int order[3];
    start(argc, argv, order, 3);
    for (int i = 0; i < 3; i++) {
        char *end = text + sprintf(text, "<yard>");
        for (unsigned n = 3 + rnd(40); n > 0; n--)
            end += sprintf(end, "<crate kind='k%u' mass='%u'>%0*u</crate> ", rnd(4), rnd(9000),
                           (int)(1 + rnd(90)), n);
        sprintf(end, "</yard>");
        const xsltStylesheetPtr style = xsltParseStylesheetDoc(xmlParseDoc(BAD_CAST sheet));
        const xmlDocPtr yard = xmlParseDoc(BAD_CAST text);
        const char *settings[] = {order[i] ? "unit" : NULL, "'stone'", NULL};
        const xmlDocPtr list = style ? xsltApplyStylesheet(style, yard, settings) : NULL;
        if (!list)
            return puts("script failed") < 0;
        xmlChar *written;
        int size;
        xsltSaveResultToString(&written, &size, list, style);
        xmlFree(written);
        xmlFreeDoc(list);
        xmlFreeDoc(yard);
        xsltFreeStylesheet(style);
    }
    return 0;
}
