#include "mut.h"
#include <cstdio>
#include <pugixml.hpp>
#include <sstream>
#include <string>
#include <utility>

static std::string catalogue(unsigned books)
{
    std::string text = "<?xml version='1.0'?><!DOCTYPE shelf><shelf xmlns:p='urn:p'>";
    for (unsigned i = 0; i < books; i++)
        text += "<book id='" + std::to_string(i) + "' p:by='A &amp; B'><title>" +
                std::string(1 + rnd(90), 't') + "</title><!--note--><price>" +
                std::to_string(rnd(50)) + "</price><![CDATA[a<b]]>\r\n<tag/></book>";
    return text + "</shelf>";
}

static void edit(pugi::xml_document &document)
{
    pugi::xml_node shelf = document.child("shelf");
    for (unsigned i = 20 + rnd(300); i > 0; i--) {
        pugi::xml_node book = shelf.insert_copy_after(shelf.last_child(), shelf.first_child());
        book.prepend_attribute("note") = std::string(rnd(9) ? rnd(200) : 9000, 'n').c_str();
        book.insert_attribute_after("year", book.first_attribute()) = i;
        book.remove_attribute("id");
        book.prepend_child("new").text() = "fresh";
        shelf.insert_move_before(book, shelf.first_child());
        if (rnd(2))
            shelf.remove_child(book.next_sibling());
    }
    shelf.append_buffer("<end a='1'/>", 12);
    pugi::xml_document other = std::move(document);
    document.reset(other);
}

static void query(const pugi::xml_document &document)
{
    pugi::xpath_variable_set variables;
    variables.set("least", 1.0 * rnd(30));
    variables.set("word", std::string(1 + rnd(40), 't').c_str());
    variables.set("books", document.select_nodes("//book[position() mod 2 = 1] | //tag/.."));
    const pugi::xpath_variable_set copy = variables;
    pugi::xpath_node_set found = document.select_nodes(
        "$books[price > $least or contains(title, $word)]/preceding::title", &variables);
    found.sort(true);
    const pugi::xpath_query words(
        "concat(translate(//title, 't', 'T'), normalize-space(/), sum(//price), name(//@*))");
    words.evaluate_string(document);
}

int main(int argc, char **argv)
{
    int order[6];
    start(argc, argv, order, 6);
    for (const int job : order) {
        pugi::xml_document document;
        std::stringstream in(catalogue(5 + rnd(200))), out;
        if (!(job < 3 ? document.load(in, pugi::parse_full)
                      : document.load_string(in.str().c_str())))
            return puts("script failed") < 0;
        if (job % 3 != 0)
            edit(document);
        if (job % 3 != 1)
            query(document);
        document.save(out, " ", pugi::format_indent,
                      job % 2 ? pugi::encoding_utf16 : pugi::encoding_utf8);
        document.load(out);
    }
    return 0;
}
