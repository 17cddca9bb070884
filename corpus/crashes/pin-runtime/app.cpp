#include <stdlib.h>
#include <string.h>
extern "C" void __assert2(const char *, int, const char *, const char *);
volatile int depth;

namespace std
{
namespace __1
{
__attribute__((noinline)) void __throw_out_of_range()
{
    abort();
}
} // namespace __1
} // namespace std

__attribute__((noinline)) void OnTrace(const char *how)
{
    if (!strcmp(how, "assert"))
        __assert2("tool.cpp", 9, "void OnTrace()", "depth > 0");
    else if (!strcmp(how, "free"))
        free((void *)&free);
    else
        std::__1::__throw_out_of_range();
    depth++;
}

int main(int, char **argv)
{
    OnTrace(argv[1]);
    return depth;
}
