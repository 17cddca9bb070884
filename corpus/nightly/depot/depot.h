// A warehouse service. Requests are looked up in a table and run as std::function.
#include <functional>
#include <map>
#include <stdexcept>
#include <string>

namespace depot
{

struct Request {
    int id;
    const char *note = nullptr;
};

using Table = std::map<std::string, std::function<int(Request &)>>;

struct StockError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

class Log
{
  public:
    void terminal(const std::string &line) const;
    static Log &shared();
};

void demand(bool satisfied, const std::string &description);
void add_routes(Table &table);

} // namespace depot
