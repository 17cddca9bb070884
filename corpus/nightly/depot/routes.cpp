#include <algorithm>
#include <cassert>
#include <cstring>
#include <memory>
#include <optional>
#include <vector>

#include "crate.h"
#include "depot.h"

namespace depot
{

struct Shelf {
    int row = 0;
    int free_slots = 0;
    Shelf *above = nullptr;

    int height() const
    {
        return above->row - row;
    }

    void stock(int items, int reserved)
    {
        assert(items <= free_slots + 1000);
        assert(reserved == 0);
        free_slots -= items;
    }
};

template <typename Item> class Bin
{
  public:
    Item take_twice()
    {
        return *items_ + *items_;
    }

    Item *items_ = nullptr;
};

struct Vehicle {
    Vehicle()
    {
        describe();
    }
    virtual ~Vehicle() = default;
    void describe();
    virtual int wheels() = 0;
};

struct Van : Vehicle {
    int wheels() override
    {
        return 4;
    }
};

Shelf ground;
Bin<int> bolts;
Bin<double> weights;
Vehicle *volatile parked;
std::unique_ptr<Shelf> spare_shelf;
std::vector<int> manifest;
std::map<int, std::string> drivers;
std::optional<int> dock;
int trucks;

void Vehicle::describe()
{
    parked = this;
    trucks = parked->wheels();
}

[[noreturn]] void out_of_stock(int item)
{
    throw StockError("item " + std::to_string(item));
}

int measure(Request &r)
{
    return ground.height() + r.id;
}

int inspect(Request &r)
{
    return ground.height() > r.id;
}

int overstock(Request &r)
{
    ground.stock(r.id + 2000, trucks);
    return 0;
}

int double_book(Request &r)
{
    ground.stock(trucks, r.id);
    return 0;
}

int count_bolts(Request &r)
{
    return bolts.take_twice() + r.id;
}

int count_weights(Request &r)
{
    return static_cast<int>(weights.take_twice()) + r.id;
}

int hire_van(Request &)
{
    return Van().wheels();
}

int move_shelf(Request &r)
{
    spare_shelf->row = r.id;
    return 0;
}

int first_item(Request &r)
{
    return manifest.front() + r.id;
}

int find_driver(Request &r)
{
    return static_cast<int>(drivers.at(r.id).size());
}

int find_relief(Request &r)
{
    return drivers.at(r.id + 1).empty();
}

int use_dock(Request &r)
{
    return dock.value() + r.id;
}

int parse_weight(Request &r)
{
    return std::stoi("kg " + std::to_string(r.id));
}

int copy_note(Request &r)
{
    return static_cast<int>(std::string(r.note).size());
}

int pick(Request &r)
{
    if (r.id > trucks)
        out_of_stock(r.id);
    return 0;
}

int reserve(Request &r)
{
    if (r.id != trucks)
        out_of_stock(r.id + 1);
    return 1;
}

int ship(Request &r)
{
    if (r.id > trucks)
        throw StockError("order " + std::to_string(r.id) + " has no truck");
    return 2;
}

int open_gate(Request &r)
{
    if (r.id > trucks)
        Log::shared().terminal("gate " + std::to_string(r.id) + " is jammed");
    return 0;
}

int open_safe(Request &r)
{
    if (r.id != trucks)
        Log::shared().terminal("wrong code");
    return 1;
}

int load_truck(Request &r)
{
    demand(trucks > 0, "a truck for order " + std::to_string(r.id));
    return 0;
}

int load_ship(Request &r)
{
    demand(r.id < 0, "a berth");
    return 1;
}

int per_truck(Request &r)
{
    return r.id / trucks;
}

int scrap(Request &r)
{
    crate *box = crate_new(r.id);
    crate_dispose(box);
    crate_dispose(box);
    return 0;
}

int recycle(Request &r)
{
    crate *box = crate_new(r.id + 1);
    crate *same = box;
    crate_dispose(box);
    trucks++;
    crate_dispose(same);
    return 1;
}

int unload(Request &r)
{
    crate *box = crate_new(r.id);
    heap_return(box->bytes, "unload");
    heap_return(box->bytes, "unload");
    return 0;
}

int empty_out(Request &r)
{
    crate *box = crate_new(r.id + 2);
    for (int i = 0; i < 2; i++)
        heap_return(box->bytes, "empty_out");
    return 1;
}

int pack(Request &r)
{
    crate_fill(crate_new(r.id), r.note, r.id);
    return 0;
}

int repack(Request &r)
{
    crate_fill(crate_new(r.id + 9), spare_shelf.get(), r.id + 9);
    return 1;
}

int print_note(Request &r)
{
    return text_clone(r.note)[0];
}

int print_label(Request &r)
{
    return text_clone(crate_new(r.id)->label)[1];
}

int audit(Request &r)
{
    return static_cast<int>(crate_count(crate_new(1), r.id + 1));
}

int year_end(Request &r)
{
    return crate_count(crate_new(r.id), 7) > 2;
}

int relabel(Request &r)
{
    return crate_relabel(crate_new(1), r.id);
}

int rebrand(Request &r)
{
    return crate_relabel(crate_new(r.id), 1) + 1;
}

int seal(Request &r)
{
    crate_seal(crate_new(1), r.id);
    return 0;
}

int weigh(Request &r)
{
    crate_weigh(crate_new(1), r.id);
    return 0;
}

int rank_shelves(Request &r)
{
    std::vector<Shelf *> shelves(r.id + 2);
    std::sort(shelves.begin(), shelves.end(),
              [](const Shelf *a, const Shelf *b) { return a->row < b->row; });
    return shelves.front() != nullptr;
}

class Planner
{
  public:
    int plan(int stop)
    {
        std::string name = "stop " + std::to_string(stop);
        return stop < 0 ? 0 : detour(stop + 1) + name.back();
    }

  private:
    int detour(int stop)
    {
        std::vector<int> turns(3, stop);
        return plan(turns[2]) + turns[1];
    }
};

int plan_route(Request &r)
{
    return Planner().plan(r.id);
}

int walk_aisles(Request &r)
{
    std::function<int(int)> walk = [&](int aisle) {
        return aisle < 0 ? 0 : walk(aisle + 1) ^ aisle;
    };
    return walk(r.id);
}

void add_routes(Table &table)
{
#define ROUTE(name) table[#name] = name
    ROUTE(measure);
    ROUTE(inspect);
    ROUTE(overstock);
    ROUTE(double_book);
    ROUTE(count_bolts);
    ROUTE(count_weights);
    ROUTE(hire_van);
    ROUTE(move_shelf);
    ROUTE(first_item);
    ROUTE(find_driver);
    ROUTE(find_relief);
    ROUTE(use_dock);
    ROUTE(parse_weight);
    ROUTE(copy_note);
    ROUTE(pick);
    ROUTE(reserve);
    ROUTE(ship);
    ROUTE(open_gate);
    ROUTE(open_safe);
    ROUTE(load_truck);
    ROUTE(load_ship);
    ROUTE(per_truck);
    ROUTE(scrap);
    ROUTE(recycle);
    ROUTE(unload);
    ROUTE(empty_out);
    ROUTE(pack);
    ROUTE(repack);
    ROUTE(print_note);
    ROUTE(print_label);
    ROUTE(audit);
    ROUTE(year_end);
    ROUTE(relabel);
    ROUTE(rebrand);
    ROUTE(seal);
    ROUTE(weigh);
    ROUTE(rank_shelves);
    ROUTE(plan_route);
    ROUTE(walk_aisles);
}

} // namespace depot
