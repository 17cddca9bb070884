/* Functions as debuggers print them, against the names that the same symbols get in a core. */
#include "support/unit.h"

#include "names/demangle.h"
#include "names/printed.h"

static void printed_names_are_those_of_the_symbols(void **state)
{
    (void)state;
    /* The second of each pair is what c++filt, gdb or lldb prints for the first. */
    static const char *const pairs[][2] = {
        {"_Z1hi", "h(int)"},
        {"_Z3tagB5cxx11v", "tag[abi:cxx11]()"},
        {"_Z2goIiESt4pairIiiET_", "std::pair<int, int> go<int>(int)"},
        {"_Z3getIiEPKcT_", "char const* get<int>(int)"},
        {"_ZNK3BoxclEPi.isra.0", "Box::operator()(int*) const [clone .isra.0]"},
        {"_ZNK3BoxltERKS_.cold", "Box::operator<(Box const&) const (.cold)"},
        {"_ZN3BoxrSEi", "Box::operator>>=(int)"},
        {"_ZNK3BoxptEv", "Box::operator->() const"},
        {"_ZNK3BoxcvbEv", "Box::operator bool() const"},
        {"_Z1fIiEDcT_", "decltype(auto) f<int>(int)"},
        {"_Z1fILi4EENSt9enable_ifIXgtT_Li3EEiE4typeEv",
         "std::enable_if<(4 > 3), int>::type f<4>()"},
        {"_Z1fIiEvT_QltstS0_Li9E", "void f<int>(int) requires (sizeof (int) < 9)"},
        {"_Znam", "operator new[](unsigned long)"},
        {"_ZN12_GLOBAL__N_14workEPFviE", "(anonymous namespace)::work(void (*)(int))"},
        {"_ZZ4mainENKUliE_clEi", "main::{lambda(int)#1}::operator()(int) const"},
        {"_ZZ3runiENKUlvE_clEv", "run(int)::{lambda()#1}::operator()() const"},
        {"_ZNKSt8functionIFivEEclEv", "std::function<int ()>::operator()() const"},
        {"_ZN4core9panicking5panic17h0123456789abcdefE",
         "core::panicking::panic::h0123456789abcdef"},
        {"_ZN3BoxD2Ev", "_ZN3BoxD2Ev"},
        {"main.(*Till).Open", "main.(*Till).Open"},
        {"__libc_start_main", "__libc_start_main@@GLIBC_2.34"},
        {"parse", "parse.constprop.0"},
        {"raise", "__GI_raise"},
    };
    SCOPED(arena_close) struct arena *arena = arena_open();
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        assert_string_equal(function_as_in_core(pairs[i][1], arena),
                            demangle_symbol(pairs[i][0], arena));
}

static void each_tools_lack_of_a_name_is_none(void **state)
{
    (void)state;
    SCOPED(arena_close) struct arena *arena = arena_open();
    assert_null(function_as_in_core("??", arena));
    assert_null(function_as_in_core("n/a", arena));
    assert_null(function_as_in_core("___lldb_unnamed_symbol7808", arena));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(printed_names_are_those_of_the_symbols),
        cmocka_unit_test(each_tools_lack_of_a_name_is_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
