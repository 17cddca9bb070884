// Reaches std::terminate or abort in the way that the first argument names.
#include <cstdlib>
#include <cstring>
#include <exception>
#include <stdexcept>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

#define NOINLINE __attribute__((noinline))

// The compiler may assume nothing about these.
static volatile bool failing = true;
static volatile size_t position = 5;
static void *volatile block;

namespace store
{
struct TableError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct Closed : std::exception {
    std::string account = "a member that is not the message";
    const char *what() const noexcept override
    {
        return "the store is closed";
    }
};

struct Coded {
    virtual ~Coded() = default;
    int code = 7;
};

struct Refused : Coded, virtual std::exception {
    std::string reason;
    explicit Refused(std::string text) : reason(std::move(text))
    {
    }
    const char *what() const noexcept override
    {
        return reason.c_str();
    }
};
} // namespace store

NOINLINE void open_table()
{
    if (failing)
        throw std::runtime_error("no such table: " + std::to_string(position));
}

template <typename Thrown> NOINLINE void raise_error(Thrown thrown)
{
    if (failing)
        throw thrown;
}

NOINLINE void log_and_rethrow()
{
    try {
        open_table();
    } catch (...) {
        throw;
    }
}

NOINLINE void collect_result()
{
    std::exception_ptr kept;
    try {
        open_table();
    } catch (...) {
        kept = std::current_exception();
    }
    std::rethrow_exception(kept);
}

NOINLINE void run_query()
{
    try {
        open_table();
    } catch (...) {
        std::throw_with_nested(store::TableError("the query failed"));
    }
}

NOINLINE void flush_all() noexcept
{
    open_table();
    position = position + 1;
}

struct Transaction {
    NOINLINE ~Transaction()
    {
        std::string name(position * 10, 'x');
        block = &name[0];
        open_table();
    }
};

NOINLINE void reserve_rows()
{
    block = new char[position << 56];
}

struct Shape {
    Shape()
    {
        describe();
    }
    NOINLINE void describe()
    {
        Shape *volatile self = this;
        position = self->sides();
    }
    virtual ~Shape() = default;
    virtual size_t sides() = 0;
};

struct Square : Shape {
    size_t sides() override
    {
        return 4;
    }
};

NOINLINE void run_batch(bool throws)
{
    std::thread worker(pause);
    if (throws)
        open_table();
    if (!failing)
        worker.join();
}

NOINLINE void lookup()
{
    std::vector<int> rows(3);
    position = static_cast<size_t>(rows[position]);
}

NOINLINE void stop_service()
{
    if (failing)
        std::terminate();
}

NOINLINE void abort_in_handler()
{
    try {
        open_table();
    } catch (const std::exception &) {
        std::abort();
    }
}

NOINLINE void terminate_in_handler()
{
    std::string name(position * 10, 'x');
    block = &name[0];
    try {
        open_table();
    } catch (...) {
        std::terminate();
    }
}

NOINLINE void survive(void (*action)())
{
    try {
        action();
    } catch (...) {
        position = position + 1;
    }
}

static void own_handler()
{
    if (write(STDERR_FILENO, "giving up\n", 10) > 0)
        position = 0;
    std::abort();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)();
    } modes[] = {
        {"uncaught", open_table},
        {"derived", [] { raise_error(store::TableError("table 5 is locked")); }},
        {"literal", [] { raise_error(store::Closed()); }},
        {"member",
         [] {
             raise_error(store::Refused("refused after " + std::to_string(position) +
                                        " attempts in a row"));
         }},
        {"short-member", [] { raise_error(store::Refused("busy")); }},
        {"int", [] { raise_error(-42); }},
        {"text", [] { raise_error("out of cheese"); }},
        {"string", [] { raise_error(std::string("a thrown string")); }},
        {"thread", [] { std::thread(open_table).join(); }},
        {"rethrow", log_and_rethrow},
        {"pointer", collect_result},
        {"nested", run_query},
        {"noexcept", [] { survive(flush_all); }},
        {"destructor", [] { survive([] { Transaction(); }); }},
        {"bad-alloc", reserve_rows},
        {"pure-virtual", [] { block = new Square; }},
        {"joinable", [] { survive(open_table), run_batch(false); }},
        {"joinable-unwinding", [] { survive([] { run_batch(true); }); }},
        {"index", lookup},
        {"terminate", [] { survive(open_table), stop_service(); }},
        {"caught", abort_in_handler},
        {"caught-terminate", terminate_in_handler},
    };
    if (argc > 2)
        std::set_terminate(own_handler);
    for (const auto &mode : modes)
        if (argc > 1 && std::strcmp(argv[1], mode.name) == 0)
            mode.run();
}
