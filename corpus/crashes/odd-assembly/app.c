/* Calls the functions of routines.S. */
#include "scenario.h"

volatile long sink;

long leaves_a_word(void);
long jumps_over_data(void);
long first_of_none(void);
long first_of(const long *values);

OPAQUE void unbalanced(void)
{
    sink = leaves_a_word();
}

OPAQUE void after_data(void)
{
    sink = jumps_over_data();
}

OPAQUE void runs_on(void)
{
    sink = first_of_none();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"unbalanced", unbalanced}, {"after-data", after_data}, {"runs-on", runs_on}, {0}};
    return run_scenario(scenarios, argc, argv);
}
