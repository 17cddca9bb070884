/* The core reader, on synthetic cores. */
#include <elf.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/strings.h"
#include "support/synthetic_core.h"
#include "support/unit.h"

enum { SEGV = 11, STOP = 19, RW = PERMIT_READ | PERMIT_WRITE, RIP_WORD = 16 };

#define X86_64                                                                                     \
    {                                                                                              \
        .elf_machine = EM_X86_64, .word_size = 8                                                   \
    }
#define CONTENTS(literal)                                                                          \
    {                                                                                              \
        (const uint8_t *)(literal), sizeof(literal) - 1                                            \
    }

static void add_thread(struct synthetic_core *made, int tid, int signal)
{
    uint64_t words[48] = {[RIP_WORD] = 0x1000 + (uint64_t)tid};
    synthetic_thread(made, tid, signal, words, COUNT_OF(words));
}

static void add_memory(struct synthetic_core *made, uint64_t start, uint64_t size, const char *text)
{
    synthetic_segment(
        made, (struct synthetic_segment){start, size, RW, {(const uint8_t *)text, strlen(text)}});
}

static void assert_holds(const struct dump *dump, uint64_t address, const char *expected)
{
    char found[64] = {0};
    dump_read(dump, address, found, sizeof found - 1);
    assert_string_equal(found, expected);
}

static bool has_gap(const struct dump *dump, const char *code)
{
    for (size_t i = 0; i < dump->gap_count; i++)
        if (string_equal(dump->gaps[i].code, code))
            return true;
    return false;
}

static void each_cpu_finds_its_pc_and_stack_pointer(void **state)
{
    (void)state;
    /* The places in elf_gregset_t, from each CPU's <asm/ptrace.h> or <sys/user.h>. */
    static const struct {
        const char *name;
        struct synthetic_core kind;
        size_t count, pc_word, sp_word;
    } cpus[] = {
        {"x86_64", X86_64, 27, 16, 19},
        {"i386", {.elf_machine = EM_386, .word_size = 4}, 17, 12, 15},
        {"aarch64", {.elf_machine = EM_AARCH64, .word_size = 8}, 34, 32, 31},
        {"arm", {.elf_machine = EM_ARM, .word_size = 4}, 18, 15, 13},
        {"riscv64", {.elf_machine = EM_RISCV, .word_size = 8}, 32, 0, 2},
        {"ppc64le", {.elf_machine = EM_PPC64, .word_size = 8}, 48, 32, 1},
        {"ppc64", {.elf_machine = EM_PPC64, .word_size = 8, .big_endian = true}, 48, 32, 1},
        {"s390x", {.elf_machine = EM_S390, .word_size = 8, .big_endian = true}, 27, 1, 17},
    };
    for (size_t i = 0; i < COUNT_OF(cpus); i++) {
        SCOPED(synthetic_free) struct synthetic_core made = cpus[i].kind;
        uint64_t words[48] = {0};
        words[cpus[i].pc_word] = 0x11223344;
        words[cpus[i].sp_word] = 0x55667788;
        synthetic_thread(&made, 77, SEGV, words, cpus[i].count);
        synthetic_siginfo(&made, SEGV, 1, 0x48);
        SCOPED(opened_core_close) struct opened_core opened;
        const struct dump *dump = opened_core_synthesise(&opened, &made);

        assert_string_equal(dump->arch_name, cpus[i].name);
        assert_int_equal(dump->threads[0].tid, 77);
        assert_int_equal(dump->threads[0].registers.pc, 0x11223344);
        assert_int_equal(dump->threads[0].registers.value[dump->arch->sp_register], 0x55667788);
        assert_true(dump->signal.has_address);
        assert_int_equal(dump->signal.address, 0x48);
    }
}

static void a_sent_signal_has_a_sender_and_no_address(void **state)
{
    (void)state;
    SCOPED(synthetic_free) struct synthetic_core made = X86_64;
    add_thread(&made, 5, SEGV);
    synthetic_siginfo(&made, SEGV, -6, UINT64_C(1000) << 32 | 4121);
    SCOPED(opened_core_close) struct opened_core opened;
    const struct dump *dump = opened_core_synthesise(&opened, &made);

    assert_false(dump->signal.has_address);
    assert_int_equal(dump->signal.sender_pid, 4121);
    assert_int_equal(dump->signal.sender_uid, 1000);
}

static void the_thread_that_a_debugger_did_not_stop_comes_first(void **state)
{
    (void)state;
    SCOPED(synthetic_free) struct synthetic_core made = X86_64;
    for (int tid = 1; tid <= 3; tid++) {
        add_thread(&made, tid, 0);
        synthetic_siginfo(&made, tid == 3 ? SEGV : STOP, tid == 3 ? 1 : -6, 0);
    }
    SCOPED(opened_core_close) struct opened_core opened;
    const struct dump *dump = opened_core_synthesise(&opened, &made);

    assert_int_equal(dump->signal.number, SEGV);
    assert_int_equal(dump->threads[0].tid, 3);
    assert_int_equal(dump->threads[1].tid, 1);
    assert_int_equal(dump->threads[2].tid, 2);
}

static void unsorted_and_overlapping_segments_are_put_in_order(void **state)
{
    (void)state;
    SCOPED(synthetic_free) struct synthetic_core made = X86_64;
    add_thread(&made, 1, SEGV);
    add_memory(&made, 0x3000, 0x1000, "far");
    add_memory(&made, 0x1002, 6, "??efgh");
    add_memory(&made, 0x1000, 4, "abcd");
    SCOPED(opened_core_close) struct opened_core opened;
    const struct dump *dump = opened_core_synthesise(&opened, &made);

    assert_holds(dump, 0x1000, "abcdefgh");
    assert_holds(dump, 0x3000, "far");
    assert_non_null(dump_mapping_at(dump, 0x3fff));
    assert_null(dump_mapping_at(dump, 0x2000));
}

static void files_that_segments_do_not_cover_become_mappings(void **state)
{
    (void)state;
    SCOPED(synthetic_free) struct synthetic_core made = X86_64;
    add_thread(&made, 1, SEGV);
    add_memory(&made, 0x20000, 0x30000, "data");
    synthetic_files(&made, 0x10000, &(struct synthetic_file){0x10000, 0x40000, 2, "/a (deleted)"},
                    1);
    SCOPED(opened_core_close) struct opened_core opened;
    const struct dump *dump = opened_core_synthesise(&opened, &made);

    assert_int_equal(dump->mapping_count, 3);
    assert_false(dump->mappings[0].permits_known);
    assert_string_equal(dump->mappings[1].path, "/a");
    assert_true(dump->mappings[1].deleted);
    assert_int_equal(dump->mappings[1].file_offset, 0x30000);
    assert_null(dump->mappings[2].path);
    assert_holds(dump, 0x20000, "data");
    assert_holds(dump, 0x40000, "");
}

static void an_extended_segment_count_survives_losing_its_section(void **state)
{
    (void)state;
    enum { COUNT = 70000 };
    SCOPED(synthetic_free) struct synthetic_core made = X86_64;
    add_thread(&made, 1, SEGV);
    for (uint64_t i = 1; i <= COUNT; i++)
        add_memory(&made, i << 16, 0x1000, i == COUNT ? "last" : "");
    SCOPED(text_free) struct text file = {0};
    synthetic_write(&made, &file);
    for (size_t cut = 0; cut <= sizeof(Elf64_Shdr); cut += sizeof(Elf64_Shdr)) {
        SCOPED(opened_core_close) struct opened_core opened;
        const struct dump *dump =
            opened_core_open(&opened, (struct bytes){(uint8_t *)file.data, file.length - cut});
        assert_int_equal(dump->mapping_count, COUNT);
        assert_holds(dump, (uint64_t)COUNT << 16, "last");
    }
}

static void unknown_notes_are_skipped_and_garbage_keeps_what_came_before(void **state)
{
    (void)state;
    static const uint8_t large[20000];
    SCOPED(synthetic_free) struct synthetic_core made = X86_64;
    synthetic_note(&made, "SOMEONE", NT_PRSTATUS, (struct bytes)CONTENTS("odd size!"));
    add_thread(&made, 1, SEGV);
    synthetic_note(&made, "LINUX", NT_X86_XSTATE, (struct bytes){large, sizeof large});
    add_thread(&made, 2, SEGV);
    text_add(&made.notes, "this is no note at all, whatever it says");
    SCOPED(opened_core_close) struct opened_core opened;
    const struct dump *dump = opened_core_synthesise(&opened, &made);

    assert_int_equal(dump->thread_count, 2);
    assert_int_equal(dump->threads[1].registers.pc, 0x1002);
    assert_true(has_gap(dump, "core-damaged"));
}

static void too_many_threads_are_refused_by_the_limit(void **state)
{
    (void)state;
    SCOPED(synthetic_free) struct synthetic_core made = {.elf_machine = EM_386, .word_size = 4};
    for (int tid = 0; tid <= LIMIT_THREADS; tid++)
        synthetic_thread(&made, tid, SEGV, NULL, 0);
    SCOPED(opened_core_close) struct opened_core opened;
    assert_null(opened_core_synthesise(&opened, &made));
    assert_int_equal(opened.error.kind, ERROR_LIMIT);
}

static void another_cpu_gives_threads_but_no_registers(void **state)
{
    (void)state;
    enum { MIPS_SIGBUS = 10 }; /* SIGUSR1 on ours */
    for (int signal = MIPS_SIGBUS; signal <= SEGV; signal++) {
        SCOPED(synthetic_free)
        struct synthetic_core made = {.elf_machine = EM_MIPS, .word_size = 4};
        add_thread(&made, 9, signal);
        SCOPED(opened_core_close) struct opened_core opened;
        const struct dump *dump = opened_core_synthesise(&opened, &made);

        assert_null(dump->arch);
        assert_string_equal(dump->arch_name, "mips");
        assert_int_equal(dump->threads[0].tid, 9);
        assert_false(dump->threads[0].has_registers);
        assert_int_equal(dump->signal.number, signal == SEGV ? SEGV : 0);
        assert_true(has_gap(dump, "unsupported-cpu"));
    }
}

static void another_system_is_named_and_its_notes_are_not_read_as_ours(void **state)
{
    (void)state;
    SCOPED(synthetic_free) struct synthetic_core made = X86_64;
    add_thread(&made, 9, SEGV);
    synthetic_note(&made, "NetBSD-CORE@1", 33, (struct bytes)CONTENTS("regs"));
    SCOPED(opened_core_close) struct opened_core opened;
    const struct dump *dump = opened_core_synthesise(&opened, &made);

    assert_null(dump->arch);
    assert_false(dump->threads[0].has_registers);
    assert_non_null(strstr(dump->gaps[0].message, "NetBSD"));
}

static void signatures_are_stripped_with_and_without_the_mask(void **state)
{
    (void)state;
    for (int with_mask = 0; with_mask <= 1; with_mask++) {
        const uint64_t mask = UINT64_C(0x007f) << 48, wild = UINT64_C(0x4141414141414141);
        SCOPED(synthetic_free)
        struct synthetic_core made = {.elf_machine = EM_AARCH64, .word_size = 8};
        add_thread(&made, 1, SEGV);
        if (with_mask)
            synthetic_words(&made, "LINUX", NT_ARM_PAC_MASK, (uint64_t[]){mask, mask}, 2);
        synthetic_segment(&made,
                          (struct synthetic_segment){0xffff80000000, 0x1000, PERMIT_EXECUTE, {0}});
        SCOPED(opened_core_close) struct opened_core opened;
        const struct dump *dump = opened_core_synthesise(&opened, &made);

        assert_int_equal(dump_code_address(dump, 0x0035ffff80000010), 0xffff80000010);
        assert_int_equal(dump_data_address(dump, 0x5a00ffff80000010), 0xffff80000010);
        assert_int_equal(dump_data_address(dump, UINT64_MAX), UINT64_MAX);
        if (!with_mask)
            assert_int_equal(dump_code_address(dump, wild), wild);
    }
}

static void a_core_cut_at_any_length_is_marked_or_refused(void **state)
{
    (void)state;
    SCOPED(synthetic_free) struct synthetic_core made = X86_64;
    add_thread(&made, 1, SEGV);
    synthetic_siginfo(&made, SEGV, 1, 0);
    synthetic_files(&made, 4096, &(struct synthetic_file){0x1000, 0x2000, 0, "/app"}, 1);
    add_thread(&made, 2, SEGV);
    add_memory(&made, 0x1000, 0x1000, "0123456789");
    SCOPED(text_free) struct text file = {0};
    synthetic_write(&made, &file);

    for (size_t length = 0; length < file.length; length++) {
        SCOPED(opened_core_close) struct opened_core opened;
        const struct dump *dump =
            opened_core_open(&opened, (struct bytes){(uint8_t *)file.data, length});
        if (!dump) {
            assert_in_range(length, 0, 300); /* before the first thread's ID */
            assert_int_equal(opened.error.kind,
                             length < SELFMAG ? ERROR_NOT_A_CRASH : ERROR_DAMAGED);
            continue;
        }
        char held[16];
        size_t missing = file.length - length;
        assert_true(dump->truncated && has_gap(dump, "core-truncated"));
        assert_int_equal(dump_read(dump, 0x1000, held, sizeof held),
                         missing < 10 ? 10 - missing : 0);
    }
}

static void a_file_that_shrinks_is_a_failure_and_not_a_gap(void **state)
{
    (void)state;
    static const uint8_t heap[3 * 4096];
    SCOPED(synthetic_free) struct synthetic_core made = X86_64;
    add_thread(&made, 1, SEGV);
    synthetic_segment(&made,
                      (struct synthetic_segment){0x10000, sizeof heap, RW, {heap, sizeof heap}});
    SCOPED(opened_core_close) struct opened_core opened;
    const struct dump *dump = opened_core_synthesise(&opened, &made);
    assert_true(dump_check_reads(dump, &opened.error));

    uint64_t word;
    assert_int_equal(ftruncate(opened.file, 5000), 0);
    assert_int_equal(dump_read(dump, 0x12000, &word, sizeof word), 0);
    assert_false(dump_check_reads(dump, &opened.error));
    assert_non_null(strstr(opened.error.message, "shrank"));
}

static void system_calls_are_named_by_each_cpu_s_numbers(void **state)
{
    (void)state;
    assert_string_equal(arch_syscall_name(arch_find(EM_X86_64, 8, false), 202), "futex");
    assert_string_equal(arch_syscall_name(arch_find(EM_AARCH64, 8, false), 98), "futex");
    assert_string_equal(arch_syscall_name(arch_find(EM_S390, 8, true), 238), "futex");
    assert_null(arch_syscall_name(arch_find(EM_X86_64, 8, false), -1));
    assert_null(arch_syscall_name(arch_find(EM_X86_64, 8, false), 65536 + 202));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_cpu_finds_its_pc_and_stack_pointer),
        cmocka_unit_test(a_sent_signal_has_a_sender_and_no_address),
        cmocka_unit_test(the_thread_that_a_debugger_did_not_stop_comes_first),
        cmocka_unit_test(unsorted_and_overlapping_segments_are_put_in_order),
        cmocka_unit_test(files_that_segments_do_not_cover_become_mappings),
        cmocka_unit_test(an_extended_segment_count_survives_losing_its_section),
        cmocka_unit_test(unknown_notes_are_skipped_and_garbage_keeps_what_came_before),
        cmocka_unit_test(too_many_threads_are_refused_by_the_limit),
        cmocka_unit_test(another_cpu_gives_threads_but_no_registers),
        cmocka_unit_test(another_system_is_named_and_its_notes_are_not_read_as_ours),
        cmocka_unit_test(signatures_are_stripped_with_and_without_the_mask),
        cmocka_unit_test(a_core_cut_at_any_length_is_marked_or_refused),
        cmocka_unit_test(a_file_that_shrinks_is_a_failure_and_not_a_gap),
        cmocka_unit_test(system_calls_are_named_by_each_cpu_s_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
