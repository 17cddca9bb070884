#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "names/stable.h"

struct example {
    const char *name;
    const char *stable;
};

static void check(const char *(*stable_name)(const char *, struct arena *),
                  const struct example *examples, size_t count)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    for (size_t i = 0; i < count; i++)
        assert_string_equal(stable_name(examples[i].name, arena), examples[i].stable);
}

static void functions_lose_what_differs_between_builds(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"credit", "credit"},
        {"credit.constprop.0.isra.0", "credit"},
        {"credit.cold", "credit"},
        {"solve._omp_fn.3", "solve"},
        {"ns::Bin<std::pair<int, long> >::take<(anonymous namespace)::Tag>", "ns::Bin::take"},
        {"(anonymous namespace)::parse[abi:cxx11]", "parse"},
        {"main.(*Cart).Add.func2", "main.(*Cart).Add"},
        {"main.Map[go.shape.int]", "main.Map"},
        {"shop::pay::h0123456789abcdef", "shop::pay"},
        {"shop::pay::<u32>", "shop::pay"},
        {"<shop::Cart<T> as core::ops::Drop>::drop", "shop::Cart as core::ops::Drop::drop"},
    };
    check(stable_function_name, examples, COUNT_OF(examples));
}

static void every_spelling_of_a_lambda_is_one(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"Shop::sort(int) const::{lambda(int, int)#2}::operator()", "Shop::sort::{lambda}"},
        {"Shop::sort(int)::$_0::operator()<long>", "Shop::sort::{lambda}"},
        {"Shop::sort(int)::'lambda0'(int)::operator()", "Shop::sort::{lambda}"},
        {"Shop::sort::{lambda}::operator()", "Shop::sort::{lambda}"},
        {"Shop::sort()::{lambda()#1}::_FUN", "Shop::sort::{lambda}"},
        {"shop::sort::{closure#1}", "shop::sort::{lambda}"},
        {"shop::sort::{{closure}}", "shop::sort::{lambda}"},
    };
    check(stable_function_name, examples, COUNT_OF(examples));
}

static void operators_and_odd_names_stay_whole(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"Grid<int>::operator()", "Grid::operator()"},
        {"Grid<int>::operator[]", "Grid::operator[]"},
        {"ns::operator<< <int>", "ns::operator<<"},
        {"Ptr<A>::operator->", "Ptr::operator->"},
        {"Grid::~Grid", "Grid::~Grid"},
        {"main.partial", "main.partial"},
        {"main.part", "main.part"},
        {"::", "::"},
        {"<", "<"},
        {"f<", "f"},
    };
    check(stable_function_name, examples, COUNT_OF(examples));
}

static void modules_lose_their_versions(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"libssl.so.3", "libssl.so"},
        {"libssl-3.0.so", "libssl.so"},
        {"libLLVM-14.so.1", "libLLVM.so"},
        {"libx264.so.164", "libx264.so"},
        {"_core.cpython-311-x86_64-linux-gnu.so", "_core.so"},
        {"server-2.4.1", "server"},
        {"shop-0123456789abcdef", "shop"},
        {"test-1", "test-1"},
        {"net.socket", "net.socket"},
        {"1.2", "1.2"},
    };
    check(stable_module_name, examples, COUNT_OF(examples));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_lose_what_differs_between_builds),
        cmocka_unit_test(every_spelling_of_a_lambda_is_one),
        cmocka_unit_test(operators_and_odd_names_stay_whole),
        cmocka_unit_test(modules_lose_their_versions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
