// pricing COMMAND NUMBER [thread]: the ledger's C++ half.
#include <cstdlib>
#include <functional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace pricing
{

volatile long total;

struct Quote {
    long cents;
};

Quote *volatile no_quote;

[[noreturn]] void reject(const std::string &why)
{
    throw std::invalid_argument(why);
}

void parse_price(long n)
{
    if (n > 0)
        throw std::runtime_error("bad price in row " + std::to_string(n));
}

void parse_date(long n)
{
    if (n > 0)
        throw std::runtime_error("bad date in row " + std::to_string(n));
}

void set_discount(long n)
{
    if (n > 0)
        reject("discount " + std::to_string(n));
}

void set_margin(long n)
{
    if (n > 0)
        reject("margin " + std::to_string(n));
}

namespace
{

void tier_of(long n)
{
    std::vector<long> tiers(2);
    total = tiers.at(n + 2);
}

void region_of(long n)
{
    std::vector<long> regions(3);
    total = regions.at(n + 3);
}

} // namespace

template <typename Number> Number scaled(const Quote *quote, Number factor)
{
    return static_cast<Number>(quote->cents) * factor;
}

void reprice(long n)
{
    std::function<void(long)> update = [](long cents) { no_quote->cents = cents; };
    update(n);
}

void serve(const std::string &command, long n)
{
    if (command == "parse_price")
        parse_price(n);
    if (command == "parse_date")
        parse_date(n);
    if (command == "set_discount")
        set_discount(n);
    if (command == "set_margin")
        set_margin(n);
    if (command == "tier_of")
        tier_of(n);
    if (command == "region_of")
        region_of(n);
    if (command == "scale_whole")
        total = scaled<long>(no_quote, n);
    if (command == "scale_real")
        total = static_cast<long>(scaled<double>(no_quote, 0.5));
    if (command == "reprice")
        reprice(n);
}

} // namespace pricing

int main(int argc, char **argv)
{
    if (argc > 3)
        std::thread(pricing::serve, argv[1], std::atol(argv[2])).join();
    else
        pricing::serve(argv[1], std::atol(argv[2]));
}
