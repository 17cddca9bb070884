#include "arch/trap.h"

#include <elf.h>

static struct trap page_fault(bool execute, bool write)
{
    return (struct trap){.kind = TRAP_KIND_PAGE_FAULT,
                         .access = execute ? "execute"
                                   : write ? "write"
                                           : "read"};
}

/* Intel's manual, volume 3, "Exception and Interrupt Reference". */
static struct trap decode_x86(const struct trap_record *record)
{
    static const enum trap_kind kinds[] = {
        [0] = TRAP_KIND_DIVISION, [3] = TRAP_KIND_BREAKPOINT,      [6] = TRAP_KIND_UNDEFINED,
        [12] = TRAP_KIND_BUS,     [13] = TRAP_KIND_PROTECTION,     [16] = TRAP_KIND_FLOATING_POINT,
        [17] = TRAP_KIND_BUS,     [19] = TRAP_KIND_FLOATING_POINT,
    };
    if (record->number == 14)
        return page_fault(record->error & 0x10, record->error & 0x2);
    return (struct trap){.kind = record->number < COUNT_OF(kinds) ? kinds[record->number]
                                                                  : TRAP_KIND_UNKNOWN};
}

/* Linux borrows x86's numbers. The error is the fault status register, with bit 31 for a fetch. */
static struct trap decode_arm(const struct trap_record *record)
{
    if (record->number == 14)
        return page_fault(record->error >> 31 & 1, record->error >> 11 & 1);
    return (struct trap){.kind = record->number == 6 ? TRAP_KIND_UNDEFINED : TRAP_KIND_UNKNOWN};
}

/* The error is the exception syndrome: Arm's manual, "ESR_EL1". */
static struct trap decode_aarch64(const struct trap_record *record)
{
    enum { INSTRUCTION_ABORT = 0x20, DATA_ABORT = 0x24, BRK = 0x3c, ESR_MAGIC = 0x45535201 };
    uint64_t class = (uint32_t)record->before_error == ESR_MAGIC ? record->error >> 26 & 0x3f : 0;
    if (class == INSTRUCTION_ABORT || class == DATA_ABORT)
        return page_fault(class == INSTRUCTION_ABORT, record->error >> 6 & 1);
    return (struct trap){.kind = class == BRK ? TRAP_KIND_BREAKPOINT : TRAP_KIND_UNKNOWN};
}

/* The number is the interrupt's vector, and the error the DSISR: the Power ISA, book 3. */
static struct trap decode_ppc64(const struct trap_record *record)
{
    enum { DATA_STORAGE = 0x300, INSTRUCTION_STORAGE = 0x400, SEGMENT_AND_FLAGS = 0x8f };
    uint64_t vector = record->number & 0xffff & ~(uint64_t)SEGMENT_AND_FLAGS;
    if (vector != DATA_STORAGE && vector != INSTRUCTION_STORAGE)
        return (struct trap){.kind = TRAP_KIND_UNKNOWN};
    struct trap trap = page_fault(vector == INSTRUCTION_STORAGE, record->error >> 25 & 1);
    trap.is_current = true;
    return trap;
}

static bool is_x86(const struct arch *arch)
{
    return arch->elf_machine == EM_X86_64 || arch->elf_machine == EM_386;
}

struct trap trap_decode(const struct arch *arch, const struct trap_record *record)
{
    bool whole = record->has_number && record->has_error;
    if (whole && is_x86(arch))
        return decode_x86(record);
    if (whole && arch->elf_machine == EM_ARM)
        return decode_arm(record);
    if (whole && arch->elf_machine == EM_PPC64)
        return decode_ppc64(record);
    if (record->has_error && arch->elf_machine == EM_AARCH64)
        return decode_aarch64(record);
    return (struct trap){.kind = TRAP_KIND_UNKNOWN};
}

bool trap_marks_faults(const struct arch *arch)
{
    return is_x86(arch);
}

bool trap_is_marked(const struct arch *arch, const struct registers *registers)
{
    enum { RESUME_FLAG = 1 << 16 };
    return is_x86(arch) && registers->status & RESUME_FLAG;
}

bool trap_dividend_is_minimum(const struct arch *arch, const struct registers *registers,
                              int64_t *dividend)
{
    enum { AX = 0 }; /* DWARF's numbers */
    int dx = arch->elf_machine == EM_386 ? 2 : 1;
    uint64_t low, high;
    if (!is_x86(arch) || !registers_get(registers, AX, &low) ||
        !registers_get(registers, dx, &high))
        return false;
    bool is_wide = low == (uint64_t)INT64_MIN && high == UINT64_MAX;
    *dividend = is_wide ? INT64_MIN : INT32_MIN;
    return is_wide || ((uint32_t)low == (uint32_t)INT32_MIN && high == UINT32_MAX);
}
