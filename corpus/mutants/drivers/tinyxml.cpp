#include "mut.h"
#include "tinyxml2.h"
#include <cstdio>
#include <string>

using namespace tinyxml2;

static std::string library(unsigned books)
{
    std::string text = "<?xml version='1.0'?><!DOCTYPE shelf><shelf>";
    for (unsigned i = 0; i < books; i++)
        text += "<book id='" + std::to_string(i) + "' by='A &amp; B'><!-- worn --><title>" +
                std::string(1 + rnd(90), 't') + "&#233;</title><![CDATA[<raw>]]></book>";
    return text + "</shelf>";
}

static void edit(XMLDocument &document)
{
    XMLElement *shelf = document.RootElement();
    for (unsigned i = 3 + rnd(20); i > 0; i--) {
        XMLElement *book = shelf->FirstChildElement()->DeepClone(&document)->ToElement();
        book->SetAttribute("note", std::string(rnd(100), 'n').c_str());
        book->SetAttribute("id", i);
        book->DeleteAttribute("by");
        book->FirstChildElement()->SetText(std::string(rnd(60), 'x').c_str());
        shelf->InsertAfterChild(shelf->FirstChild(), book);
        shelf->InsertFirstChild(shelf->LastChild());
        shelf->InsertEndChild(book->DeepClone(&document));
        shelf->DeleteChild(shelf->FirstChild()->NextSibling());
        document.NewElement("spare");
    }
}

int main(int argc, char **argv)
{
    int order[6];
    start(argc, argv, order, 6);
    XMLDocument document;
    for (const int job : order) {
        if (document.Parse(library(3 + rnd(60)).c_str()) != XML_SUCCESS)
            return puts("script failed") < 0;
        if (job % 3 != 0)
            edit(document);
        XMLDocument copy;
        document.DeepCopy(&copy);
        XMLPrinter printer(nullptr, job % 2 != 0);
        copy.Print(&printer);
        copy.Parse(printer.CStr(), 20 + rnd(150));
    }
    return 0;
}
