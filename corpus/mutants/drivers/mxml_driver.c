#include "mut.h"
#include <mxml.h>
#include <stdio.h>
#include <stdlib.h>

static char text[30000];

static void write_route(int stops)
{
    int size = sprintf(text, "<?xml version=\"1.0\"?><route>");
    for (int i = 0; i < stops; i++)
        size += sprintf(text + size,
                        "<stop id=\"%d\" name='%0*d &amp; on'><!-- by --><at>%0*d past</at>"
                        "<![CDATA[a<b]]><?bell twice?><gate/></stop>\n",
                        (int)rnd(99), 1 + (int)rnd(90), i, 1 + (int)rnd(90), i);
    sprintf(text + size, "</route>");
}

static void edit(mxml_node_t *route)
{
    for (int i = 3 + (int)rnd(20); i > 0; i--) {
        mxml_node_t *stop = mxmlNewElement(route, "stop");
        mxmlElementSetAttrf(stop, "id", "%0*d", i, i);
        mxmlElementSetAttr(stop, "id", "none");
        mxmlElementSetAttr(stop, "name", "new");
        mxmlElementDeleteAttr(stop, rnd(2) ? "id" : "name");
        mxmlSetText(mxmlNewText(stop, 0, "soon"), 1, "later than that");
        mxmlSetOpaque(mxmlNewOpaque(stop, "a b"), "c d");
        mxmlSetElement(stop, "halt");
        mxmlAdd(route, (int)rnd(2), rnd(2) ? mxmlGetFirstChild(route) : NULL, stop);
        mxmlDelete(mxmlFindElement(route, route, "stop", NULL, NULL, MXML_DESCEND));
    }
}

static void look_up(mxml_node_t *route)
{
    mxml_index_t *index = mxmlIndexNew(route, "stop", "id");
    mxmlIndexReset(index);
    while (mxmlIndexFind(index, "stop", "7"))
        mxmlFindPath(route, "*/at");
    mxmlIndexDelete(index);
}

static void keep_some(mxml_node_t *node, mxml_sax_event_t event, void *data)
{
    (void)data;
    if (event != MXML_SAX_ELEMENT_CLOSE && event != MXML_SAX_COMMENT)
        mxmlRetain(node);
}

int main(int argc, char **argv)
{
    int order[8];
    start(argc, argv, order, 8);
    for (int i = 0; i < 8; i++) {
        write_route(3 + (int)rnd(80));
        mxml_node_t *top = order[i] > 4
                               ? mxmlSAXLoadString(NULL, text, MXML_TEXT_CALLBACK, keep_some, NULL)
                               : mxmlLoadString(NULL, text, MXML_OPAQUE_CALLBACK);
        mxml_node_t *route = mxmlFindElement(top, top, "route", NULL, NULL, MXML_DESCEND);
        if (!route)
            return puts("script failed") < 0;
        if (order[i] % 2)
            edit(route);
        look_up(route);
        free(mxmlSaveAllocString(top, MXML_NO_CALLBACK));
        mxmlDelete(top);
    }
    return 0;
}
