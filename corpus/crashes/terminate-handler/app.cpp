/* Terminate handlers that do not abort, and a destructor that calls std::terminate. */
#include <exception>
#include <stdexcept>

#include "scenario.h"

static volatile int pending = 1;
static int *volatile nowhere;

OPAQUE void open_table()
{
    if (pending)
        throw std::runtime_error("no such table");
}

static void throw_under(std::terminate_handler handler)
{
    std::set_terminate(handler);
    open_table();
    pending++;
}

struct Transaction {
    OPAQUE ~Transaction()
    {
        if (pending)
            std::terminate();
    }
};

OPAQUE void commit()
{
    try {
        Transaction transaction;
        open_table();
    } catch (...) {
        pending++;
    }
}

OPAQUE void recover()
{
    try {
        open_table();
    } catch (const std::exception &) {
        *nowhere = 1;
    }
}

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {
        {"fault", [] { throw_under([] { *nowhere = 1; }); }},
        {"trap", [] { throw_under([] { __builtin_trap(); }); }},
        {"raise", [] { throw_under([] { raise(SIGSEGV); }); }},
        {"cleanup", commit},
        {"catch", recover},
        {nullptr, nullptr},
    };
    return run_scenario(scenarios, argc, argv);
}
