#include <stdexcept>

#include "crashes.h"

FRAME static void parse_entry(int amount)
{
    if (amount > 0)
        throw std::runtime_error("the ledger is closed");
}

FRAME void load_ledger(int amount)
{
    parse_entry(amount);
    steps = steps + 1;
}
