// One value of each kind that `print` reads. test_values.py says what each must be.
#include <cstdlib>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#define KEEP __attribute__((noinline))

enum colour { RED, BLUE = 7 };
enum class door { shut = -1, open = 2 };
struct flags {
    unsigned ready : 1;
    int level : 4;
    colour tint : 4;
};
union word {
    int number;
    float real;
};
struct shape {
    virtual ~shape() = default;
    int sides = 4;
};
struct square : shape {
    double edge = 2.5;
};
struct point {
    long x, y;
};
struct ward {
    point *corner;
    int beds[3];
};

namespace shop
{
int stock = 12;
}
thread_local int visits = 3;
static const char *motto = "top secret";
long double precise = 1.25L;
__int128 huge = -((__int128)1 << 100);
volatile int seed = 1;
int *volatile nowhere;

KEEP void keep(const void *all)
{
    asm volatile("" : : "r"(all) : "memory");
}

KEEP int stop(point where, double ratio, float share)
{
    *nowhere = 1;
    asm volatile("" : "+g"(ratio), "+g"(share) : : "memory");
    return *nowhere * where.x + *nowhere * where.y + (int)(ratio * share);
}

KEEP int hold(int count)
{
    flags bits{1, -3, BLUE};
    word both{.number = 7};
    door front = door::shut;
    char name[8] = "ward";
    int grid[2][2] = {{1, 2}, {3, 4}};
    int varying[count + 1];
    point corner{5, 6};
    ward room{&corner, {7, 8, 9}};
    square tile;
    shape *any = &tile;
    std::string brief = "hush", lengthy = "a string that is too long to lie inside";
    std::string_view view = std::string_view(lengthy).substr(2, 6);
    std::vector<point> path{{1, 2}, {3, 4}};
    std::vector<bool> marks{true, false, true};
    std::map<int, std::string> names{{2, "two"}, {1, "one"}, {3, "three"}};
    std::set<long> primes{5, 2, 3};
    std::unordered_map<int, double> prices{{4, 0.5}};
    std::list<short> queue{1, 2};
    std::optional<int> some = 4, none;
    auto owned = std::make_unique<point>(point{8, 9});
    auto shared = std::make_shared<point>(point{10, 11});
    std::vector<int> broken{1, 2};
    std::list<int> looped{1, 2, 3};
    varying[0] = varying[1] = 6;
    visits += seed;
    ((long *)&broken)[1] += 1L << 40;
    void **node = (void **)&looped.front() - 2;
    node[0] = node[1] = node;
    const void *all[] = {&bits,  &both, &front, name,    grid,    varying, &room,   &any,
                         &brief, &view, &path,  &marks,  &names,  &primes, &prices, &queue,
                         &some,  &none, &owned, &shared, &broken, &looped, &motto};
    keep(all);
    int result = stop({seed + 20, seed + 30}, seed * 0.25, seed * 1.5f);
    keep(all);
    return result;
}

int main()
{
    return hold(seed);
}
