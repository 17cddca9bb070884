#include "mut.h"
#include <cstdio>
#include <json/json.h>
#include <sstream>
#include <string>

static std::string timetable(unsigned trains)
{
    std::string text = "// all lines\n{\"trains\": [";
    for (unsigned i = 0; i < trains; i++)
        text += "{\"to\": \"" + std::string(1 + rnd(90), 't') + "\\u00e9\", /* at */ \"" +
                std::string(1 + rnd(40), 'k') + "\": [" + std::to_string(i) + ".5, null, -7]},";
    return text + "{}]}";
}

static void edit(Json::Value &trains)
{
    for (unsigned i = 3 + rnd(20); i > 0; i--) {
        Json::Value gone, train = trains[0];
        train["note"] = std::string(rnd(100), 'n');
        train.setComment(std::string("// copied"), Json::commentBefore);
        train.removeMember("to", &gone);
        for (const std::string &name : train.getMemberNames())
            gone = train.get(name, gone);
        trains.insert(1, train);
        trains.removeIndex(2, &gone);
        trains.append(std::move(gone));
    }
    for (auto train = trains.begin(); train != trains.end(); ++train)
        if (*train < trains[0] || *train == trains[1])
            train->toStyledString();
    trains.resize(2 + rnd(3));
}

int main(int argc, char **argv)
{
    int order[6];
    start(argc, argv, order, 6);
    for (const int job : order) {
        Json::Value root;
        std::stringstream in(timetable(3 + rnd(40)));
        if (!(job < 3 ? Json::Reader().parse(in, root)
                      : Json::parseFromStream(Json::CharReaderBuilder(), in, &root, nullptr)))
            return puts("script failed") < 0;
        if (job % 3 != 0)
            edit(root["trains"]);
        Json::Path(".trains[1].to").resolve(root);
        if (job % 2)
            Json::StyledWriter().write(root);
        else
            Json::FastWriter().write(root);
        Json::Reader().parse(timetable(4).substr(0, 20 + rnd(60)), root);
    }
    return 0;
}
