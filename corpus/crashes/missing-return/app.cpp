// Optimised functions that lack their return statement run on into the next one.
#include <cstdio>

#include "scenario.h"

volatile long sink;

OPAQUE int set_level(long level)
{
    sink = level;
}

OPAQUE long first_value(const long *values)
{
    return *values;
}

OPAQUE int announce(const char *text)
{
    std::fputs(text, stderr);
}

OPAQUE long second_value(const long *values)
{
    return *(volatile long *)8 + values[1];
}

static void plain()
{
    sink = set_level(3);
}

static void after_call()
{
    sink = announce("starting\n");
}

static void indirect()
{
    int (*volatile setter)(long) = set_level;
    sink = setter(3);
}

OPAQUE int (*find_setter())(long)
{
    return set_level;
}

static void target_lost()
{
    sink = find_setter()(3);
}

static void own_fault()
{
    sink = first_value(nullptr);
}

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {
        {"plain", plain},         {"after-call", after_call},
        {"indirect", indirect},   {"target-lost", target_lost},
        {"own-fault", own_fault}, {nullptr, nullptr},
    };
    return run_scenario(scenarios, argc, argv);
}
