#include <dwarf.h>
#include <elf.h>

#include "support/tiny_process.h"
#include "support/unit.h"
#include "unwind/expression.h"

#define OPS(...) (const Dwarf_Op[]){__VA_ARGS__}, COUNT_OF(((const Dwarf_Op[]){__VA_ARGS__}))
#define OP(name, operand)                                                                          \
    {                                                                                              \
        .atom = DW_OP_##name, .number = (uint64_t)(operand)                                        \
    }
#define OP_AT(at, name, operand)                                                                   \
    {                                                                                              \
        .atom = DW_OP_##name, .number = (uint64_t)(operand), .offset = (at)                        \
    }

static bool evaluate(size_t word_size, const Dwarf_Op *ops, size_t count, struct location *location)
{
    static const uint8_t stack[] = {1, 2, 3, 4, 5, 6, 7, 8};
    SCOPED(tiny_process_close) struct tiny_process tiny;
    tiny_process_open(&tiny, arch_find(word_size == 8 ? EM_X86_64 : EM_386, word_size, false),
                      false, (struct bytes){0}, (struct bytes){stack, sizeof stack});
    const struct expression_context context = {
        .process = tiny.process, .registers = &tiny.process->dump->threads[0].registers};
    return expression_evaluate(&context, ops, count, location);
}

static uint64_t value_of(size_t word_size, const Dwarf_Op *ops, size_t count)
{
    struct location location;
    assert_true(evaluate(word_size, ops, count, &location));
    return location.value;
}

static bool is_refused(const Dwarf_Op *ops, size_t count)
{
    struct location location;
    return !evaluate(8, ops, count, &location);
}

static void reads_registers_and_memory(void **state)
{
    (void)state;
    assert_int_equal(value_of(8, OPS(OP(breg7, 0), OP(deref, 0))), 0x0807060504030201);
    assert_int_equal(value_of(8, OPS(OP(breg7, 2), OP(deref_size, 2))), 0x0403);
    assert_int_equal(value_of(8, OPS(OP(breg16, 1))), TINY_CODE + 1);
}

static void tells_places_from_values(void **state)
{
    (void)state;
    struct location location;
    assert_true(evaluate(8, OPS(OP(reg7, 0)), &location));
    assert_int_equal(location.kind, LOCATION_REGISTER);
    assert_int_equal(location.value, TINY_STACK);
    assert_true(evaluate(8, OPS(OP(lit3, 0), OP(stack_value, 0)), &location));
    assert_int_equal(location.kind, LOCATION_VALUE);
    assert_true(evaluate(8, OPS(OP(lit3, 0)), &location));
    assert_int_equal(location.kind, LOCATION_MEMORY);
}

static void arithmetic_has_the_width_of_the_target(void **state)
{
    (void)state;
    assert_int_equal(value_of(4, OPS(OP(lit0, 0), OP(lit1, 0), OP(minus, 0))), UINT32_MAX);
    assert_int_equal(value_of(4, OPS(OP(const4u, 0x80000000), OP(lit0, 0), OP(lt, 0))), 1);
    assert_int_equal(value_of(8, OPS(OP(const4u, 0x80000000), OP(lit0, 0), OP(lt, 0))), 0);
    assert_int_equal(value_of(4, OPS(OP(consts, -8), OP(lit1, 0), OP(shra, 0))), 0xfffffffc);
    assert_int_equal(value_of(8, OPS(OP(consts, INT64_MIN), OP(consts, -1), OP(div, 0))),
                     (uint64_t)INT64_MIN);
}

static void rot_puts_the_top_value_third(void **state)
{
    (void)state;
    assert_int_equal(value_of(8, OPS(OP(lit1, 0), OP(lit2, 0), OP(lit3, 0), OP(rot, 0))), 2);
    assert_int_equal(
        value_of(8, OPS(OP(lit1, 0), OP(lit2, 0), OP(lit3, 0), OP(rot, 0), OP(pick, 2))), 3);
}

static void branches_go_by_offsets(void **state)
{
    (void)state;
    assert_int_equal(value_of(8, OPS(OP_AT(0, lit5, 0), OP_AT(1, lit1, 0), OP_AT(2, bra, 1),
                                     OP_AT(5, neg, 0), OP_AT(6, plus_uconst, 2))),
                     7);
    assert_true(is_refused(OPS(OP_AT(0, lit5, 0), OP_AT(1, skip, -3))));
    assert_true(is_refused(OPS(OP_AT(0, skip, 1), OP_AT(3, const2u, 9), OP_AT(6, lit1, 0))));
}

static void what_is_unknown_is_refused(void **state)
{
    (void)state;
    assert_true(is_refused(OPS(OP(lit1, 0), OP(plus, 0))));
    assert_true(is_refused(OPS(OP(lit1, 0), OP(lit0, 0), OP(div, 0))));
    assert_true(is_refused(OPS(OP(lit8, 0), OP(deref, 0))));
    assert_true(is_refused(OPS(OP(fbreg, 8))));
    assert_true(is_refused(OPS(OP(regx, 17))));
    assert_true(is_refused(OPS(OP(reg7, 0), OP(piece, 4))));
    assert_true(is_refused(OPS(OP_AT(0, lit0, 0), OP_AT(1, skip, -4))));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_registers_and_memory),
        cmocka_unit_test(tells_places_from_values),
        cmocka_unit_test(arithmetic_has_the_width_of_the_target),
        cmocka_unit_test(rot_puts_the_top_value_third),
        cmocka_unit_test(branches_go_by_offsets),
        cmocka_unit_test(what_is_unknown_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
