#include "mut.h"
#include <expat.h>
#include <stdio.h>
#include <string.h>

static const char shared_part[] =
    "<note kind='far'>from &shop; <b:em xmlns:b='urn:b'>x</b:em></note>";
static size_t seen;

static void opened(void *data, const char *name, const char **attributes)
{
    (void)data;
    for (seen += strlen(name); *attributes; attributes++)
        seen += strlen(*attributes);
}

static void closed(void *data, const char *name)
{
    (void)data;
    seen += strlen(name);
}

static void declared(void *parser, const char *name, XML_Content *model)
{
    seen += strlen(name) + model->numchildren;
    XML_FreeContentModel(parser, model);
}

static int included(XML_Parser parser, const char *context, const char *base, const char *system,
                    const char *public)
{
    (void)base, (void)system, (void)public;
    XML_Parser inner = XML_ExternalEntityParserCreate(parser, context, NULL);
    enum XML_Status status = XML_Parse(inner, shared_part, sizeof shared_part - 1, 1);
    XML_ParserFree(inner);
    return status;
}

static int write_order(char *text, int rows)
{
    int size = sprintf(text, "<?xml version='1.0'?><!DOCTYPE order [<!ELEMENT order (row|(a,b?)*)+>"
                             "<!ENTITY shop 'the corner shop'><!ENTITY sign '&shop; &#169;'>"
                             "<!ENTITY far SYSTEM 'far.xml'><!NOTATION png SYSTEM 'viewer'>");
    for (int i = 0; i < rows; i++)
        size += sprintf(text + size, "<!ATTLIST row k%d CDATA 'v&sign;'><!ENTITY e%d 'x'>", i, i);
    size += sprintf(text + size, "]><order xmlns='urn:order' xmlns:p='urn:price'>");
    for (int i = 0; i < rows; i++) {
        int width = 1 + (int)rnd(70);
        size += sprintf(text + size,
                        "<row p:net='%d' xmlns:q='urn:%0*d'><q:t%0*d q:a='&sign;'>&e%d;%s"
                        "<![CDATA[<>]]><!--c--><?pi d?></q:t%0*d></row>\n",
                        i, width, i, width, i, i, rnd(6) ? "" : "&far;", width, i);
    }
    return size + sprintf(text + size, "</order>");
}

int main(int argc, char **argv)
{
    static char text[40000];
    int order[6];
    start(argc, argv, order, 6);
    XML_Parser parser = XML_ParserCreateNS(NULL, '|');
    for (int i = 0; i < 6; i++) {
        int size = write_order(text, 3 + (int)rnd(40));
        XML_SetHashSalt(parser, 1);
        XML_UseParserAsHandlerArg(parser);
        XML_SetElementHandler(parser, opened, closed);
        XML_SetElementDeclHandler(parser, declared);
        XML_SetExternalEntityRefHandler(parser, included);
        for (int at = 0, piece; at < size; at += piece) {
            piece = 1 + (int)rnd(order[i] % 2 ? 60 : 3000);
            piece = piece < size - at ? piece : size - at;
            if (!XML_Parse(parser, text + at, piece, at + piece == size)) {
                puts("script failed");
                break;
            }
        }
        if (order[i] % 3) {
            XML_ParserReset(parser, NULL);
        } else {
            XML_ParserFree(parser);
            parser = XML_ParserCreateNS("UTF-8", '|');
        }
    }
    XML_ParserFree(parser);
    return 0;
}
