/* The decoders for CPUs other than x86. Encodings and their meanings are GNU as's. */
#include <elf.h>

#include "arch/arch.h"
#include "support/unit.h"

enum cpu { AARCH64, ARM, THUMB, RISCV64, PPC64, S390X };

struct sample {
    enum cpu cpu;
    uint64_t encoding; /* as objdump prints it */
    unsigned size;
};

/* Each register holds 0x1000 times its number. */
static struct instruction decoded(struct sample sample)
{
    static const uint16_t machines[] = {EM_AARCH64, EM_ARM, EM_ARM, EM_RISCV, EM_PPC64, EM_S390};
    bool big_endian = sample.cpu >= PPC64, is_arm = sample.cpu == ARM || sample.cpu == THUMB;
    uint64_t word = sample.encoding;
    if (sample.cpu == THUMB && sample.size == 4)
        word = word >> 16 | (word & 0xffff) << 16;
    uint8_t bytes[8];
    for (unsigned i = 0; i < sample.size; i++)
        bytes[big_endian ? sample.size - 1 - i : i] = (uint8_t)(word >> 8 * i);
    struct registers registers = {0};
    for (int slot = 0; slot < REGISTER_SLOTS; slot++)
        registers_set(&registers, slot, 0x1000 * (uint64_t)slot);

    struct code code = {.address = 0x400000,
                        .bytes = {bytes, sample.size},
                        .thumb = sample.cpu == THUMB,
                        .registers = &registers};
    struct instruction instruction;
    assert_true(instruction_decode(arch_find(machines[sample.cpu], is_arm ? 4 : 8, big_endian),
                                   &code, &instruction));
    assert_int_equal(instruction.size, sample.size);
    return instruction;
}

static void accesses_have_their_address_and_direction(void **state)
{
    (void)state;
    static const struct {
        struct sample sample;
        uint64_t address;
        bool writes;
    } accesses[] = {
        {{AARCH64, 0xf8627820, 4}, 0x11000, false},  /* ldr x0, [x1, x2, lsl #3] */
        {{AARCH64, 0xa9bf0440, 4}, 0x1ff0, true},    /* stp x0, x1, [x2, #-16]! */
        {{AARCH64, 0x38401420, 4}, 0x1000, false},   /* ldrb w0, [x1], #1 */
        {{AARCH64, 0xb8e00041, 4}, 0x2000, true},    /* ldaddal w0, w1, [x2] */
        {{AARCH64, 0x3d800820, 4}, 0x1020, true},    /* str q0, [x1, #32] */
        {{ARM, 0xe5110008, 4}, 0xff8, false},        /* ldr r0, [r1, #-8] */
        {{ARM, 0xe4810004, 4}, 0x1000, true},        /* str r0, [r1], #4 */
        {{ARM, 0xe7910102, 4}, 0x9000, false},       /* ldr r0, [r1, r2, lsl #2] */
        {{ARM, 0xf402021d, 4}, 0x2000, true},        /* vst1.8 {d0-d3}, [r2:64]! */
        {{THUMB, 0xb530, 2}, 0xcff4, true},          /* push {r4, r5, lr} */
        {{THUMB, 0xf8510022, 4}, 0x9000, false},     /* ldr.w r0, [r1, r2, lsl #2] */
        {{THUMB, 0xe9420102, 4}, 0x1ff8, true},      /* strd r0, r1, [r2, #-8] */
        {{RISCV64, 0xe606, 2}, 0x2108, true},        /* sd ra, 264(sp) */
        {{RISCV64, 0x44a8, 2}, 0x9048, false},       /* lw a0, 72(s1) */
        {{RISCV64, 0xfea48ea3, 4}, 0x8ffd, true},    /* sb a0, -3(s1) */
        {{PPC64, 0xf821ff81, 4}, 0xf80, true},       /* stdu r1, -128(r1) */
        {{PPC64, 0x7c64282e, 4}, 0x9000, false},     /* lwzx r3, r4, r5 */
        {{S390X, 0xebeff0700024, 6}, 0xf070, true},  /* stmg %r14, %r15, 112(%r15) */
        {{S390X, 0xe3123ff8ff04, 6}, 0x4ff8, false}, /* lg %r1, -8(%r2,%r3) */
    };
    for (size_t i = 0; i < COUNT_OF(accesses); i++) {
        struct instruction instruction = decoded(accesses[i].sample);
        assert_true(instruction.memory[0].has_address);
        assert_int_equal(instruction.memory[0].address, accesses[i].address);
        assert_int_equal(instruction.memory[0].writes, accesses[i].writes);
    }
}

static void transfers_and_traps_have_their_kind(void **state)
{
    (void)state;
    static const struct {
        struct sample sample;
        enum instruction_kind kind;
    } kinds[] = {
        {{AARCH64, 0xd65f0bff, 4}, INSTRUCTION_RETURN},     /* retaa */
        {{AARCH64, 0xd63f0020, 4}, INSTRUCTION_CALL},       /* blr x1 */
        {{AARCH64, 0xd4207d00, 4}, INSTRUCTION_TRAP},       /* brk #0x3e8 */
        {{AARCH64, 0xd43e0000, 4}, INSTRUCTION_BREAKPOINT}, /* brk #0xf000 */
        {{AARCH64, 0xd5382000, 4}, INSTRUCTION_PRIVILEGED}, /* mrs x0, ttbr0_el1 */
        {{ARM, 0xe7f001f0, 4}, INSTRUCTION_BREAKPOINT},     /* udf #16 */
        {{ARM, 0xe7ffdefe, 4}, INSTRUCTION_TRAP},           /* udf #0xfdee */
        {{ARM, 0xe1a0f00e, 4}, INSTRUCTION_RETURN},         /* mov pc, lr */
        {{THUMB, 0xbd10, 2}, INSTRUCTION_RETURN},           /* pop {r4, pc} */
        {{THUMB, 0x4798, 2}, INSTRUCTION_CALL},             /* blx r3 */
        {{THUMB, 0xbe00, 2}, INSTRUCTION_BREAKPOINT},       /* bkpt #0 */
        {{THUMB, 0xdeff, 2}, INSTRUCTION_TRAP},             /* udf #255 */
        {{RISCV64, 0x8082, 2}, INSTRUCTION_RETURN},         /* ret */
        {{RISCV64, 0x9782, 2}, INSTRUCTION_CALL},           /* jalr a5 */
        {{PPC64, 0x4e800421, 4}, INSTRUCTION_CALL},         /* bctrl */
        {{PPC64, 0x4e800020, 4}, INSTRUCTION_RETURN},       /* blr */
        {{S390X, 0xa7f40001, 4}, INSTRUCTION_TRAP},         /* j .+2 */
        {{S390X, 0xb91d0024, 4}, INSTRUCTION_DIVIDE},       /* dsgfr %r2, %r4 */
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        assert_int_equal(decoded(kinds[i].sample).kind, kinds[i].kind);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accesses_have_their_address_and_direction),
        cmocka_unit_test(transfers_and_traps_have_their_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
