/* Encodings are from the GNU assembler; the expectations from Intel's manual. */
#include "support/unit.h"

#include <elf.h>

#include "arch/arch.h"

enum { RAX = 0, RDX = 1, RCX = 2, RBX = 3, RSI = 4, RDI = 5, RSP = 7, AT = 0x401000 };

#define DECODE(registers, literal) decode(EM_X86_64, 8, registers, literal, sizeof(literal) - 1)
#define DECODE_I386(registers, literal) decode(EM_386, 4, registers, literal, sizeof(literal) - 1)

static struct instruction decode(uint16_t machine, size_t word_size,
                                 const struct registers *registers, const char *bytes, size_t size)
{
    struct code code = {
        .address = AT,
        .bytes = {(const uint8_t *)bytes, size},
        .want_text = true,
        .registers = registers,
        .thread_pointer = 0x7000,
    };
    struct instruction instruction;
    assert_true(instruction_decode(arch_find(machine, word_size, false), &code, &instruction));
    assert_int_equal(instruction.size, size);
    return instruction;
}

static void address_comes_from_base_index_and_displacement(void **state)
{
    (void)state;
    struct registers registers = {0};
    registers_set(&registers, RDI, 0x1000);
    struct instruction store = DECODE(&registers, "\x89\x54\xb7\x48");
    assert_string_equal(store.text, "mov [rdi+rsi*4+0x48], edx");
    assert_false(store.memory[0].has_address);

    registers_set(&registers, RSI, 3);
    store = DECODE(&registers, "\x89\x54\xb7\x48");
    assert_true(store.memory[0].has_address && store.memory[0].writes && !store.memory[0].reads);
    assert_int_equal(store.memory[0].address, 0x1054);
    assert_int_equal(store.memory[0].size, 4);
}

static void pc_and_thread_relative_operands_need_no_registers(void **state)
{
    (void)state;
    struct instruction call = DECODE(NULL, "\xff\x15\x10\x00\x00\x00"); /* call [rip+0x10] */
    assert_int_equal(call.kind, INSTRUCTION_CALL);
    assert_int_equal(call.memory[0].address, AT + 6 + 0x10);
    struct instruction load = DECODE(NULL, "\x64\x48\x8b\x04\x25\x28\x00\x00\x00"); /* fs:[0x28] */
    assert_true(load.memory[0].thread_local);
    assert_int_equal(load.memory[0].address, 0x7028);
}

static void a_push_writes_below_the_stack_pointer_and_a_return_reads_at_it(void **state)
{
    (void)state;
    struct registers registers = {0};
    registers_set(&registers, RSP, 0x8000);
    assert_int_equal(DECODE(&registers, "\x55").memory[0].address, 0x7ff8);
    assert_int_equal(DECODE(&registers, "\xe8\0\0\0\0").memory[0].address, 0x7ff8);
    assert_int_equal(DECODE(&registers, "\xc3").memory[0].address, 0x8000);
}

static void what_only_names_an_address_accesses_nothing(void **state)
{
    (void)state;
    assert_int_equal(DECODE(NULL, "\x48\x8d\x47\x08").memory_count, 0); /* lea */
    assert_int_equal(DECODE(NULL, "\x0f\x1f\x40\x00").memory_count, 0); /* nop [rax] */
    assert_int_equal(DECODE(NULL, "\x0f\x18\x0f").memory_count, 0);     /* prefetcht0 */
}

static void a_repeated_copy_has_two_operands_and_a_count(void **state)
{
    (void)state;
    struct instruction copy = DECODE(NULL, "\xf3\xa4");
    assert_int_equal(copy.count_register, RCX);
    assert_true(copy.memory[0].writes && copy.memory[0].base == RDI);
    assert_true(copy.memory[1].reads && copy.memory[1].base == RSI);
}

static void division_reads_only_the_operands_width(void **state)
{
    (void)state;
    struct registers registers = {0};
    registers_set(&registers, RAX, 0x80000000);
    registers_set(&registers, RDX, 0xffffffff);
    registers_set(&registers, RBX, 0x1234567800000500);
    struct division division = DECODE(&registers, "\xf7\xfb").division; /* idiv ebx */
    assert_true(division.is_signed && division.has_divisor && division.has_dividend);
    assert_int_equal(division.divisor, 0x500);
    assert_int_equal(division.dividend, 0x80000000);
    assert_int_equal(DECODE(&registers, "\xf6\xf7").division.divisor, 5); /* div bh */
    assert_false(DECODE(&registers, "\xf7\xf3").division.has_dividend);   /* div ebx: 64 bits */
}

static void only_some_vector_instructions_need_alignment(void **state)
{
    (void)state;
    assert_int_equal(DECODE(NULL, "\x0f\x28\x07").alignment, 16);             /* movaps */
    assert_int_equal(DECODE(NULL, "\x0f\x58\x07").alignment, 16);             /* addps */
    assert_int_equal(DECODE(NULL, "\x0f\x10\x07").alignment, 0);              /* movups */
    assert_int_equal(DECODE(NULL, "\xf3\x0f\x58\x07").alignment, 0);          /* addss */
    assert_int_equal(DECODE(NULL, "\xc5\xfc\x28\x07").alignment, 32);         /* vmovaps ymm */
    assert_int_equal(DECODE(NULL, "\xc5\xfc\x58\x07").alignment, 0);          /* vaddps ymm */
    assert_int_equal(DECODE(NULL, "\x62\xf1\x7c\x48\x28\x07").alignment, 64); /* vmovaps zmm */
    assert_int_equal(DECODE(NULL, "\x48\x0f\xc7\x0f").alignment, 16);         /* cmpxchg16b */
}

static void extensions_are_named_as_in_the_manuals(void **state)
{
    (void)state;
    assert_null(DECODE(NULL, "\x66\x0f\xef\xc0").extension); /* pxor */
    assert_string_equal(DECODE_I386(NULL, "\x66\x0f\xef\xc0").extension, "SSE2");
    assert_string_equal(DECODE(NULL, "\xf3\x0f\xb8\xc7").extension, "POPCNT");
    assert_string_equal(DECODE(NULL, "\xc5\xfd\xfe\xc0").extension, "AVX2");
    assert_string_equal(DECODE(NULL, "\x62\xf1\x7c\x48\x58\xc0").extension, "AVX-512F");
}

static void traps_breakpoints_and_privileged_instructions_differ(void **state)
{
    (void)state;
    assert_int_equal(DECODE(NULL, "\x0f\x0b").kind, INSTRUCTION_TRAP);
    assert_int_equal(DECODE(NULL, "\x67\x0f\xb9\x40\x12").kind, INSTRUCTION_TRAP); /* UBSan's ud1 */
    assert_int_equal(DECODE(NULL, "\xcc").kind, INSTRUCTION_BREAKPOINT);
    assert_int_equal(DECODE(NULL, "\xf4").kind, INSTRUCTION_PRIVILEGED);
    assert_int_equal(DECODE_I386(NULL, "\xcd\x80").kind, INSTRUCTION_SYSCALL);
}

static void i386_has_its_own_slots_and_wraps_addresses(void **state)
{
    (void)state;
    enum { ECX = 1 };
    struct registers registers = {0};
    registers_set(&registers, ECX, 0);
    assert_int_equal(DECODE_I386(&registers, "\x8b\x41\xfc").memory[0].address, 0xfffffffc);
}

static void copies_and_sums_can_be_followed(void **state)
{
    (void)state;
    struct instruction widen = DECODE(NULL, "\x48\x63\xd3"); /* movsxd rdx, ebx */
    const struct action *move = instruction_action_on(&widen, RDX);
    assert_true(action_is_move(move) && move->base == RBX);
    assert_true(move->width.size == 4 && move->width.is_signed);
    struct action sum = DECODE(NULL, "\x48\x83\xe8\x08").actions[0]; /* sub rax, 8 */
    assert_true(sum.slot == RAX && sum.base == RAX && sum.offset == -8);
    struct action set = DECODE(NULL, "\xba\xff\xff\xff\xff").actions[0]; /* mov edx, -1 */
    assert_true(action_is_constant(&set) && set.offset == 0xffffffff);
}

static void a_cut_instruction_does_not_decode(void **state)
{
    (void)state;
    struct code code = {.bytes = {(const uint8_t *)"\x48\x8b", 2}};
    struct instruction instruction;
    assert_false(instruction_decode(arch_find(EM_X86_64, 8, false), &code, &instruction));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(address_comes_from_base_index_and_displacement),
        cmocka_unit_test(pc_and_thread_relative_operands_need_no_registers),
        cmocka_unit_test(a_push_writes_below_the_stack_pointer_and_a_return_reads_at_it),
        cmocka_unit_test(what_only_names_an_address_accesses_nothing),
        cmocka_unit_test(a_repeated_copy_has_two_operands_and_a_count),
        cmocka_unit_test(division_reads_only_the_operands_width),
        cmocka_unit_test(only_some_vector_instructions_need_alignment),
        cmocka_unit_test(extensions_are_named_as_in_the_manuals),
        cmocka_unit_test(traps_breakpoints_and_privileged_instructions_differ),
        cmocka_unit_test(i386_has_its_own_slots_and_wraps_addresses),
        cmocka_unit_test(copies_and_sums_can_be_followed),
        cmocka_unit_test(a_cut_instruction_does_not_decode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
