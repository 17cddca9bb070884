// Optimised functions that lack their return statement, and do not end in a fault of the next one.
#include <stdexcept>
#include <string>
#include <vector>

#include "scenario.h"

volatile long sink;

OPAQUE int set_level(long level)
{
    sink = level;
}

OPAQUE void give_up()
{
    abort();
}

OPAQUE int set_width(long width)
{
    sink = width;
}

OPAQUE int set_height(long height)
{
    sink = -height;
}

OPAQUE void refuse()
{
    throw std::runtime_error("refused");
}

OPAQUE void show(const std::string &text)
{
    sink = text[0];
}

OPAQUE bool draw_rule(long width)
{
    show(std::string(width, '-'));
}

OPAQUE bool add_up(const std::vector<int> &values)
{
    for (size_t i = 0; i < values.size(); i++)
        sink = sink + values[i];
}

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {
        {"abort", [] { sink = set_level(3); }},
        {"throw", [] { sink = set_width(3); }},
        {"cleanup", [] { sink = draw_rule(40); }},
        {"loop", [] { sink = add_up(std::vector<int>(4)); }},
        {"own-throw", [] { refuse(), sink = 0; }},
        {nullptr, nullptr},
    };
    return run_scenario(scenarios, argc, argv);
}
