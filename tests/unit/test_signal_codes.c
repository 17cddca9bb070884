/* The numbers are those of the kernel's asm-generic/siginfo.h. */
#include <asm/siginfo.h>

#include "model/fact.h"
#include "model/signal.h"
#include "support/unit.h"

static void the_later_codes_have_names(void **state)
{
    (void)state;
    assert_string_equal(signal_code_name(signal_number("SIGILL"), ILL_BADIADDR), "ILL_BADIADDR");
    assert_string_equal(signal_code_name(signal_number("SIGFPE"), FPE_FLTUNK), "FPE_FLTUNK");
    assert_string_equal(signal_code_name(signal_number("SIGSEGV"), SEGV_ADIPERR), "SEGV_ADIPERR");
    assert_string_equal(signal_code_name(signal_number("SIGTRAP"), TRAP_UNK), "TRAP_UNK");
}

static void a_rule_can_name_every_code(void **state)
{
    (void)state;
    for (int number = 1; signal_name(number); number++) {
        for (int code = -10; code <= SI_KERNEL; code++) {
            const char *name = signal_code_name(number, code);
            assert_true(!name ||
                        declaration_has_constant(fact_declaration(FACT_SIGNAL_CODE), name));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_later_codes_have_names),
        cmocka_unit_test(a_rule_can_name_every_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
