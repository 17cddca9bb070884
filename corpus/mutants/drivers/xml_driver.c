#include "mut.h"
#include <libxml/parser.h>
#include <libxml/xpath.h>
#include <stdio.h>

static xmlDoc *read_menu(int dishes, int options)
{
    static char text[30000];
    int size = sprintf(text, "<!DOCTYPE menu [<!ELEMENT menu (dish+)><!ELEMENT dish ANY>"
                             "<!ATTLIST dish id ID #REQUIRED hot (yes|no) 'no'>"
                             "<!ENTITY salt 'a <i>pinch</i>'>]><menu xmlns:k='urn:k'>");
    for (int i = 0; i < dishes; i++)
        size += sprintf(text + size,
                        "<dish id='d%d' k:by='%0*d &amp; son'><k:step>%0*d &salt;</k:step>"
                        "<!--stir--><![CDATA[a<b]]><?serve now?></dish>\n",
                        i, 1 + (int)rnd(120), i, 1 + (int)rnd(150), i);
    size += sprintf(text + size, "</menu>");
    return xmlReadMemory(text, size, "menu.xml", NULL, options | XML_PARSE_NOERROR);
}

static void edit(xmlDoc *menu)
{
    xmlNode *root = xmlDocGetRootElement(menu);
    for (int i = 2 + (int)rnd(12); i > 0; i--) {
        xmlNode *dish = xmlFirstElementChild(root), *copy = xmlCopyNode(dish, 1);
        xmlUnsetProp(copy, BAD_CAST "id");
        xmlSetProp(copy, BAD_CAST "hot", BAD_CAST "yes, and then some");
        xmlNodeAddContent(xmlNewChild(copy, NULL, BAD_CAST "note", BAD_CAST "a"), BAD_CAST " b");
        xmlAddNextSibling(dish, copy);
        xmlFree(xmlNodeGetContent(copy));
        xmlUnlinkNode(dish);
        xmlFreeNode(dish);
    }
    xmlFreeDoc(xmlCopyDoc(menu, 1));
}

static void query(xmlDoc *menu)
{
    static const char *const paths[] = {"//dish[position() mod 2 = 1]/k:step | id('d1')",
                                        "concat(//@k:by, translate(/, '0', 'o'), count(//i/..))",
                                        "//k:step/ancestor::*[last()]/namespace::*"};
    xmlXPathContext *context = xmlXPathNewContext(menu);
    xmlXPathRegisterNs(context, BAD_CAST "k", BAD_CAST "urn:k");
    for (int i = 0; i < 3; i++)
        xmlXPathFreeObject(xmlXPathEvalExpression(BAD_CAST paths[i], context));
    xmlXPathFreeContext(context);
}

int main(int argc, char **argv)
{
    int order[6];
    start(argc, argv, order, 6);
    for (int i = 0; i < 6; i++) {
        xmlDoc *menu =
            read_menu(3 + (int)rnd(40),
                      order[i] < 3 ? XML_PARSE_NOENT | XML_PARSE_DTDATTR : XML_PARSE_NODICT);
        if (!menu)
            return puts("script failed") < 0;
        if (order[i] % 3 != 0)
            edit(menu);
        if (order[i] % 3 != 1)
            query(menu);
        xmlChar *written;
        int size;
        xmlDocDumpMemory(menu, &written, &size);
        xmlFree(written);
        xmlFreeDoc(menu);
    }
    return 0;
}
