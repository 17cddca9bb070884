#include "arch/arch.h"

#include <elf.h>

#include "arch/descriptors.h"

static const struct arch *const supported[] = {
    &arch_x86_64,  &arch_aarch64, &arch_arm,   &arch_i386,
    &arch_riscv64, &arch_ppc64le, &arch_ppc64, &arch_s390x,
};

enum { MACHINE_LOONGARCH = 258, DWARF_INTEGER_REGISTERS = 32 };

static const struct {
    char name[30];
    int16_t numbers[SYSCALL_NUMBERINGS];
} syscalls[] = {
#define SYSCALL(name, ...) {name, {__VA_ARGS__}},
#include "arch/syscalls.def"
#undef SYSCALL
};

static const struct {
    uint16_t elf_machine;
    const char *narrow, *wide;
} machine_names[] = {
    {EM_X86_64, "x32", "x86_64"},
    {EM_386, "i386", "i386"},
    {EM_AARCH64, "aarch64-ilp32", "aarch64"},
    {EM_ARM, "arm", "arm"},
    {EM_RISCV, "riscv32", "riscv64"},
    {EM_PPC, "ppc", "ppc"},
    {EM_PPC64, "ppc64", "ppc64"},
    {EM_S390, "s390", "s390x"},
    {EM_MIPS, "mips", "mips64"},
    {EM_SPARC, "sparc", "sparc"},
    {EM_SPARC32PLUS, "sparc", "sparc"},
    {EM_SPARCV9, "sparc64", "sparc64"},
    {EM_68K, "m68k", "m68k"},
    {EM_PARISC, "hppa", "hppa64"},
    {EM_ALPHA, "alpha", "alpha"},
    {EM_SH, "sh", "sh64"},
    {EM_IA_64, "ia64", "ia64"},
    {EM_XTENSA, "xtensa", "xtensa"},
    {EM_MICROBLAZE, "microblaze", "microblaze"},
    {EM_OPENRISC, "openrisc", "openrisc"},
    {EM_QDSP6, "hexagon", "hexagon"},
    {MACHINE_LOONGARCH, "loongarch32", "loongarch64"},
};

const struct arch *arch_find(uint16_t elf_machine, size_t word_size, bool big_endian)
{
    for (size_t i = 0; i < COUNT_OF(supported); i++) {
        const struct arch *arch = supported[i];
        if (arch->elf_machine == elf_machine && arch->word_size == word_size &&
            arch->big_endian == big_endian)
            return arch;
    }
    return NULL;
}

const char *arch_machine_name(uint16_t elf_machine, size_t word_size)
{
    for (size_t i = 0; i < COUNT_OF(machine_names); i++)
        if (machine_names[i].elf_machine == elf_machine)
            return word_size == 8 ? machine_names[i].wide : machine_names[i].narrow;
    return NULL;
}

bool arch_has_usual_signal(uint16_t elf_machine, int number)
{
    switch (elf_machine) {
    case EM_MIPS:
    case EM_SPARC:
    case EM_SPARC32PLUS:
    case EM_SPARCV9:
    case EM_PARISC:
    case EM_ALPHA:
        return number <= 6 || number == 8 || number == 11; /* to SIGABRT, SIGFPE and SIGSEGV */
    default:
        return true;
    }
}

int arch_slot(const struct arch *arch, uint64_t dwarf_number)
{
    if (arch->link_column && dwarf_number == (uint64_t)arch->link_column)
        return arch->link_register;
    if (dwarf_number >= DWARF_INTEGER_REGISTERS || !arch->register_names[dwarf_number])
        return NO_REGISTER;
    return (int)dwarf_number;
}

const char *arch_syscall_name(const struct arch *arch, int64_t number)
{
    for (size_t i = 0; number >= 0 && i < COUNT_OF(syscalls); i++)
        if (syscalls[i].numbers[arch->syscall_numbering] == number)
            return syscalls[i].name;
    return NULL;
}

bool arch_read_registers(const struct arch *arch, const struct register_layout *layout,
                         struct bytes block, struct registers *registers)
{
    if (block.size / arch->word_size < layout->word_count)
        return false;
    *registers = (struct registers){0};
    struct cursor words = cursor_over(block, arch->big_endian);
    for (int i = 0; i < (int)layout->word_count; i++) {
        uint64_t value = cursor_uint(&words, arch->word_size);
        registers_set(registers, layout->slots[i], value);
        if (i == layout->pc_word)
            registers->pc = value;
        if (i == layout->status_word)
            registers->status = value;
    }
    return true;
}
