#include "kit.h"

#include <cstdio>
#include <exception>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace stall
{

volatile long takings;

[[noreturn]] void refuse(const std::string &why)
{
    throw std::runtime_error(why);
}

void haggle(int offer)
{
    if (season)
        throw std::runtime_error("offer of " + std::to_string(offer));
}

void give_change(int coins)
{
    if (season)
        throw std::runtime_error("short of " + std::to_string(coins) + " coins");
}

void take_cheque(int number)
{
    if (season)
        refuse("cheque " + std::to_string(number));
}

void take_card(int number)
{
    if (season)
        refuse("card " + std::to_string(number));
}

void price_of(int item)
{
    std::vector<int> prices(1);
    takings = prices.at(item);
}

void shelf_of(int item)
{
    std::vector<int> shelves(1);
    takings = shelves.at(item + 4);
}

template <typename Unit> struct Scale {
    Unit *pan = nullptr;
    long read() const
    {
        return season + static_cast<long>(*pan);
    }
};

void lock_till(int hour) noexcept
{
    if (season)
        takings = std::stoi(std::string(hour, 'x'));
}

void fold_awning(int hour) noexcept
{
    if (season)
        takings = std::stoi(std::string(hour, 'y')) + 1;
}

void goodbye()
{
    std::fputs("closing early\n", stderr);
    std::abort();
}

} // namespace stall

int market(const char *name, int way)
{
    using namespace stall;
    static const std::map<std::string, void (*)(int)> jobs = {
        {"haggle", haggle},       {"give_change", give_change}, {"take_cheque", take_cheque},
        {"take_card", take_card}, {"price_of", price_of},       {"shelf_of", shelf_of},
        {"lock_till", lock_till}, {"fold_awning", fold_awning},
    };
    if (way == 3)
        std::set_terminate(goodbye);
    if (std::string(name) == "scale") {
        static Scale<int> grams;
        static Scale<double> pounds;
        if (!season) {
            grams.pan = new int();
            pounds.pan = new double();
        }
        takings = way % 2 ? grams.read() : pounds.read();
    }
    jobs.at(name)(way);
    return 0;
}
