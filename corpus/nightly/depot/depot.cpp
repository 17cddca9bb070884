// depot REQUEST ID [pool|guarded]
#include "depot.h"

#include <csignal>
#include <cstdlib>
#include <iostream>
#include <thread>
#include <unistd.h>

namespace depot
{

Log &Log::shared()
{
    static Log log;
    return log;
}

void Log::terminal(const std::string &line) const
{
    std::cerr << "depot: " << line << std::endl;
    std::abort();
}

void demand(bool satisfied, const std::string &description)
{
    if (!satisfied)
        throw std::logic_error(description);
}

} // namespace depot

namespace
{

void write_report(int signal_number)
{
    std::cerr << "signal " << signal_number << '\n';
    std::signal(SIGABRT, SIG_DFL);
    std::abort();
}

void guard_process()
{
    static char spare[1 << 16];
    stack_t stack = {spare, 0, sizeof spare};
    sigaltstack(&stack, nullptr);
    struct sigaction action = {};
    action.sa_handler = write_report;
    action.sa_flags = SA_ONSTACK;
    for (int signal_number : {SIGSEGV, SIGFPE, SIGBUS})
        sigaction(signal_number, &action, nullptr);
    std::set_terminate([] { write_report(0); });
}

} // namespace

int main(int argc, char **argv)
{
    depot::Table table;
    depot::add_routes(table);
    depot::Request request{std::atoi(argv[2])};
    std::string mode = argc > 3 ? argv[3] : "";
    if (mode == "guarded")
        guard_process();
    int status = 0;
    auto run = [&] { status = table.at(argv[1])(request); };
    if (mode == "pool")
        std::thread(run).join();
    else
        run();
    return status;
}
