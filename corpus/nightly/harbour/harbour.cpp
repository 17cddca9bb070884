/* harbour JOB: each job is one bug. Every helper here is used by two of them, and the last
 * few jobs are single bugs in functions that only look like helpers. */
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>

#define APART __attribute__((noinline))

struct Boat {
    const char *name;
    int berth;
};

volatile int tide = 1;
volatile long sink;
const char *volatile no_text;
Boat *volatile no_boat;
Boat ferry = {"ferry", 3};

APART void note(const char *s)
{
    fprintf(stderr, "%s\n", s);
}

APART void scuttle(const char *s)
{
    note(s);
    fflush(stderr);
    abort();
}

APART void abandon()
{
    note("abandoning ship");
    abort();
}

APART void wreck(Boat *b, const char *s)
{
    fprintf(stderr, "%s: %s\n", b->name, s);
    abort();
}

APART void founder(int n)
{
    fprintf(stderr, "error %d\n", n);
    abort();
}

APART void vouch(bool b)
{
    if (!b)
        abort();
}

APART void *surely(void *p)
{
    if (!p) {
        note("null");
        abort();
    }
    return p;
}

APART void hail(int level, const char *s)
{
    fprintf(stderr, "[%d] %s\n", level, s);
    if (level >= 3)
        abort();
}

APART void strike(const char *s)
{
    note(s);
    __builtin_trap();
}

APART void flare(const char *s)
{
    note(s);
    raise(SIGABRT);
}

APART void protest(const std::string &s)
{
    throw std::logic_error("harbour: " + s);
}

struct Mayday {
    std::ostringstream words;
    APART ~Mayday()
    {
        note(words.str().c_str());
        abort();
    }
};

APART void break_up(Boat *b)
{
    free(b);
}

APART void let_go(void **p)
{
    free(*p);
    *p = nullptr;
}

APART size_t span(const char *s)
{
    return strlen(s);
}

APART void stow(char *d, const char *s, size_t n)
{
    memcpy(d, s, n);
    d[n] = 0;
}

APART void stow_name(char *d, const char *s)
{
    stow(d, s, 30 + tide);
}

#define TWO(name, ...)                                                                             \
    APART void name##_in()                                                                         \
    {                                                                                              \
        sink = 1;                                                                                  \
        if (tide) {                                                                                \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        sink = 2;                                                                                  \
    }                                                                                              \
    APART void name##_out()                                                                        \
    {                                                                                              \
        sink = 3;                                                                                  \
        if (tide) {                                                                                \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        sink = 4;                                                                                  \
    }

TWO(tow, scuttle("the rope parted"))
TWO(row, abandon())
TWO(sail, wreck(&ferry, "ran aground"))
TWO(steam, founder(tide))
TWO(pilot, vouch(tide == 2))
TWO(haul, sink = (long)surely(no_boat))
TWO(signal, hail(2 + tide, "fog on the bar"))
TWO(drift, strike("hit the mole"))
TWO(call, flare("engine fire"))
TWO(clear, protest("no papers"))
TWO(radio, Mayday().words << "sinking at " << tide)
TWO(sell, Boat *volatile b = (Boat *)malloc(sizeof(Boat)); break_up(b); break_up(b))
TWO(cast, void *a = malloc(40); void *b = a; let_go(&a); let_go(&b))
TWO(paint, sink = span(no_text))
TWO(load, char hold[64]; stow_name(hold, no_text); sink = hold[tide])
TWO(log, sink = std::string(no_text).size())

APART void moor(Boat *b, int berth)
{
    if (berth > 9) {
        fprintf(stderr, "no berth %d\n", berth);
        abort();
    }
    b->berth = berth;
}

APART int parse_flag(const char *s)
{
    if (s[0] == 'u')
        return 1;
    if (s[0] == 'd')
        return 2;
    fprintf(stderr, "bad flag %s\n", s);
    abort();
}

APART int dues(int tons)
{
    if (tons < 0)
        throw std::invalid_argument("tons");
    return tons * 3;
}

APART size_t name_length(const Boat *b)
{
    return strlen(b->name);
}

APART void tally(int boats)
{
    if (boats > 5)
        abort();
    sink = sink + boats;
}

APART void wake(void *crew, void (*bell)(void *))
{
    bell(crew);
    sink = 5;
}

Boat nameless;
TWO(moor, moor(&ferry, 10 + tide))
TWO(flag, sink = parse_flag(tide ? "x" : "u"))
TWO(dues, sink = dues(-tide))
TWO(name, sink = name_length(&nameless))
TWO(tally, tally(5 + tide))
TWO(wake, wake(&ferry, (void (*)(void *)) & nameless))

#define JOB(name)                                                                                  \
    {#name "_in", name##_in},                                                                      \
    {                                                                                              \
#name "_out", name##_out                                                                   \
    }
const struct {
    const char *name;
    void (*run)();
} jobs[] = {JOB(tow),    JOB(row),   JOB(sail),  JOB(steam), JOB(pilot), JOB(haul),
            JOB(signal), JOB(drift), JOB(call),  JOB(clear), JOB(radio), JOB(sell),
            JOB(cast),   JOB(paint), JOB(load),  JOB(log),   JOB(moor),  JOB(flag),
            JOB(dues),   JOB(name),  JOB(tally), JOB(wake)};

int main(int argc, char **argv)
{
    for (const auto &job : jobs)
        if (strcmp(job.name, argv[1]) == 0)
            job.run();
}
