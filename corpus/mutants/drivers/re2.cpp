#include "re2/re2.h"
#include "mut.h"
#include "re2/filtered_re2.h"
#include "re2/set.h"
#include <string>
#include <vector>

static std::string pattern()
{
    static const char *const pieces[] = {"(ab|abc|abd)+", "[a-f0-9]{2,5}", "([a-z]+) *",
                                         "(?i)order",     "x*x+y?",        "(a|b|[c-e])*?",
                                         "\\bkey\\b",     "(?:é|ü|k){3}",  "[^,]*,",
                                         "(the|then)",    "[0-9][0-9]?",   "(a{2}){2,}"};
    std::string text = rnd(4) ? "" : "^ab";
    for (unsigned i = 1 + rnd(5); i > 0; i--)
        text += std::string(pieces[rnd(12)]) + (rnd(4) ? "" : "|");
    return text + (rnd(12) ? "" : "(");
}

static std::string letter()
{
    static const char *const words[] = {"abc", "ab",  " key ", "Order",
                                        "xxy", "42,", "then",  "aaaa"};
    std::string text;
    for (unsigned i = rnd(3) ? 1 + rnd(20) : 900; i > 0; i--)
        text += words[rnd(8)];
    return text;
}

static void search(const RE2::Options &options)
{
    const RE2 expression(pattern(), options);
    std::string text = letter(), group, least, most;
    RE2::PartialMatch(text, expression, &group);
    RE2::FullMatch(text, expression, &group);
    RE2::GlobalReplace(&text, expression, "<\\0>");
    expression.PossibleMatchRange(&least, &most, 8);
}

static void sort_mail(const RE2::Options &options)
{
    RE2::Set set(options, RE2::UNANCHORED);
    re2::FilteredRE2 filtered(2);
    std::vector<int> found;
    std::vector<std::string> atoms;
    for (int i = 0, id; i < 6; i++) {
        set.Add(pattern(), nullptr);
        filtered.Add(pattern(), options, &id);
    }
    if (set.Compile())
        set.Match(letter(), &found);
    filtered.Compile(&atoms);
    filtered.AllMatches(letter(), std::vector<int>(!atoms.empty()), &found);
}

int main(int argc, char **argv)
{
    int order[6];
    start(argc, argv, order, 6);
    for (const int job : order) {
        RE2::Options options(RE2::Quiet);
        options.set_longest_match(job == 1);
        for (int i = 0; i < (job < 4 ? 10 : 2); i++)
            (job < 4 ? search : sort_mail)(options);
    }
    return 0;
}
