#include "support/unit.h"

#include "base/limits.h"
#include "base/text.h"
#include "names/demangle.h"
#include "names/stable.h"

static void assert_reads(const char *const cases[][2], size_t count)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    for (size_t i = 0; i < count; i++)
        assert_string_equal(demangle_symbol(cases[i][0], arena), cases[i][1]);
}

static void cxx_names_lose_parameters_and_tags(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"_ZN4shop5Queue5serveEPi", "shop::Queue::serve"},
        {"_Z3maxIiET_S0_S0_", "max<int>"},
        {"_ZN4shop4nameB5cxx11Ev", "shop::name"},
        {"_ZN4shop3runEi.isra.0.cold", "shop::run"},
        {"_ZSt9terminatev@@GLIBCXX_3.4", "std::terminate"},
        {"_ZSt9terminatev@plt", "std::terminate@plt"},
        {"_GLOBAL__sub_I__ZN4shop4tillE", "_GLOBAL__sub_I_shop::till"},
        {"_Z", "_Z"},
    };
    assert_reads(cases, COUNT_OF(cases));
}

/* Clang 22 wrote these symbols, and binutils 2.40 reads none of them. A later one may. */
static void cxx20_manglings_keep_their_qualified_names(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"_ZN4shop7add_taxIiQsr3stdE8integralIT_EEElPNS_3RowES1_", "shop::add_tax"},
        {"_ZN4shop7add_feeITkNSt3__18integralEiEElPNS_3RowET_.cold", "shop::add_fee"},
        {"_ZN4shop7add_tipIiTnNSt3__19enable_ifIXsr3stdE13is_integral_vIT_EEiE4typeELi0EEElPNS_"
         "3RowES3_",
         "shop::add_tip"},
        {"_ZNH4shop3Row3getERKS0_", "shop::Row::get"},
        {"_ZN4shop3BoxIiEC2ITkNSt3__18integralEiEET_", "shop::Box::Box"},
        {"_ZN4shop3BoxIiEltITkNSt3__18integralEiEEbT_", "shop::Box::operator<"},
        {"_ZZN4shop3oddIiQrQT__XplfL1p_Li1EXmlfL1p_Li2ENRNSt3__17same_asIiEETNS2_6vectorIS1_NS2_"
         "9allocatorIS1_EEEEQgtstS1_Li1EEEElPNS_3RowES1_EN1L1fES9_",
         "shop::odd::L::f"},
        {"_ZZN4shop7add_feeITkNSt3__18integralEiEElPNS_3RowET_ENKUlTkNS1_8integralES4_E_"
         "clIiEEDaS4_QgtstTL0__Li1E",
         "shop::add_fee::{lambda}"},
    };
    SCOPED(arena_close) struct arena *arena = arena_open();
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(stable_function_name(demangle_symbol(cases[i][0], arena), arena),
                            cases[i][1]);
}

static void what_no_one_can_read_is_left_out(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"_ZN4shop3BoxI!!E3getEv", "shop::Box<...>::..."},
        {"_ZN4shop99cut", "shop::..."},
        {"_Z3getI!!Ev", "get<...>"},
        {"_Zebra", "_Zebra"},
    };
    assert_reads(cases, COUNT_OF(cases));
}

static void clone_suffixes_go_but_go_names_stay(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"parse.cold", "parse"},
        {"parse.constprop.0.isra.0", "parse"},
        {"parse.part.12", "parse"},
        {"parse.lto_priv.0", "parse"},
        {"parse.llvm.1234567890", "parse"},
        {"nested.0", "nested"},
        {"main.part", "main.part"},
        {"main.run.func1.2", "main.run.func1.2"},
        {"main.(*shelf).take", "main.(*shelf).take"},
        {"runtime.raise.abi0", "runtime.raise"},
        {"__grid_MOD_relax", "grid::relax"},
        {"sgemm_", "sgemm_"},
        {"bad\xff", "bad\\xff"},
    };
    assert_reads(cases, COUNT_OF(cases));
}

static void both_rust_schemes_lose_their_hashes(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"_ZN3app5store4take17h0123456789abcdefE", "app::store::take"},
        {"_ZN3app5store4take17h0123456789abcdefE.llvm.42", "app::store::take"},
        {"_RNvNtCs1234_3app5store4take", "app::store::take"},
    };
    assert_reads(cases, COUNT_OF(cases));
}

static void types_are_read_as_type_info_has_them(void **state)
{
    (void)state;
    SCOPED(arena_close) struct arena *arena = arena_open();
    assert_string_equal(demangle_type("St13runtime_error", arena), "std::runtime_error");
    assert_string_equal(demangle_type("PKc", arena), "char const*");
    assert_string_equal(demangle_type("*N12_GLOBAL__N_14OopsE", arena),
                        "(anonymous namespace)::Oops");
}

/* Each argument is a pair of the one before, so the name doubles 33 times. */
static void a_name_that_explodes_is_cut_short(void **state)
{
    (void)state;
    SCOPED(arena_close) struct arena *arena = arena_open();
    SCOPED(text_free) struct text symbol = {0};
    text_add(&symbol, "_Z1fI1PIiiE");
    for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWX"; *digit; digit++)
        text_format(&symbol, "S0_IS%c_S%c_E", *digit, *digit);
    text_add(&symbol, "Evv");
    const char *name = demangle_symbol(text_string(&symbol), arena);
    assert_memory_equal(name, "f<P<int, int>, P<P<int, int>, P<int, int> >", 43);
    assert_int_equal(strlen(name), LIMIT_NAME_SIZE + strlen("..."));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cxx_names_lose_parameters_and_tags),
        cmocka_unit_test(cxx20_manglings_keep_their_qualified_names),
        cmocka_unit_test(what_no_one_can_read_is_left_out),
        cmocka_unit_test(clone_suffixes_go_but_go_names_stay),
        cmocka_unit_test(both_rust_schemes_lose_their_hashes),
        cmocka_unit_test(types_are_read_as_type_info_has_them),
        cmocka_unit_test(a_name_that_explodes_is_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
