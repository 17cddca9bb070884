#include "hunspell.hxx"
#include "mut.h"
#include <fstream>

static std::string word()
{
    static const char *const syllables[] = {"ba", "ker", "pho", "to", "li", "ny", "sé", "work"};
    std::string text;
    for (unsigned i = 2 + rnd(3); i > 0; i--)
        text += syllables[rnd(8)];
    return text;
}

static void write_language()
{
    std::ofstream("toy.aff") << "SET UTF-8\nTRY aeiokrbnyl\nREP 2\nREP f ph\nREP i y\nMAP 1\n"
                                "MAP eé\nCOMPOUNDFLAG C\nBREAK 1\nBREAK -\nICONV 1\nICONV q k\n"
                                "PFX R Y 2\nPFX R 0 re [^b]\nPFX R 0 un/S b\n"
                                "SFX S Y 3\nSFX S y ies [^aeo]y is:plural\nSFX S 0 s [^y]\n"
                                "SFX S o ing/R o\n";
    std::ofstream words("toy.dic");
    const unsigned count = 30 + rnd(200);
    words << count << '\n';
    for (unsigned i = 0; i < count; i++)
        words << (i % 9 ? "" : "Mc") << word() << (i % 2 ? "/RS" : "/CS")
              << (i % 5 ? "" : " po:noun") << '\n';
}

int main(int argc, char **argv)
{
    int order[3];
    start(argc, argv, order, 3);
    for (const int job : order) {
        write_language();
        Hunspell speller("toy.aff", "toy.dic");
        for (unsigned i = 20 + rnd(30); i > 0; i--) {
            const std::string text = (i % 3 ? "" : "re") + word() + (i % 2 ? "s" : "");
            if (speller.spell(text))
                speller.stem(text);
            else if (i % 16 == 0)
                speller.suggest(text);
            else if (job == 1)
                speller.add_with_affix(text, word());
            else if (job == 2)
                (void)(i % 2 ? speller.add(text) : speller.remove(word()));
        }
    }
    return 0;
}
