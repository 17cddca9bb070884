/* Instructions that an x86-64 CPU refuses. */
#define _GNU_SOURCE
#include <cpuid.h>
#include <fenv.h>
#include <limits.h>
#include <stdint.h>
#include <sys/mman.h>

#include "scenario.h"

volatile double sink;

OPAQUE int average(int sum, int count)
{
    return sum / count;
}

OPAQUE double normalise(double value, double length)
{
    return value / length;
}

OPAQUE void check_bounds(int index)
{
    if (index > 3)
        __builtin_trap();
}

OPAQUE void debug_here(void)
{
    __asm__ volatile("int3; nop");
}

OPAQUE void check_quota(void)
{
    __asm__ volatile("int3; ud2");
}

OPAQUE void halt(void)
{
    __asm__ volatile("hlt");
}

OPAQUE void garbage(void)
{
    __asm__ volatile(".byte 0x06");
}

/* XOP was AMD's alone and 4FMAPS was Intel's, so no CPU has both. */
OPAQUE void dot_product(void)
{
    unsigned a, b, c, d;
    __cpuid(0x80000001, a, b, c, d);
    if (c & bit_XOP)
        __asm__ volatile(".byte 0x62, 0xf2, 0x7f, 0x48, 0x9a, 0x04, 0x24"); /* v4fmaddps */
    else
        __asm__ volatile("vprotd $1, %xmm1, %xmm0");
}

/* Its first instruction is five bytes long, and the second of them is `hlt`. */
__attribute__((naked, noinline)) static void probed(void)
{
    __asm__("mov $0xf4, %eax; ret");
}

static void plant_breakpoint(void)
{
    unsigned char *code = (unsigned char *)probed;
    mprotect((void *)((uintptr_t)code & -4096UL), 8192, PROT_READ | PROT_WRITE | PROT_EXEC);
    code = memchr(code, 0xb8, 8);
    *code = 0xcc;
}

static void ignore(int number)
{
    (void)number;
}

static void divide_by_zero(void)
{
    sink = average(7, 0);
}

static void divide_overflow(void)
{
    sink = average(INT_MIN, -1);
}

static void float_trap(void)
{
    feenableexcept(FE_DIVBYZERO);
    sink = normalise(1, 0);
}

static void trap(void)
{
    check_bounds(4);
}

static void planted(void)
{
    plant_breakpoint();
    probed();
    sink++;
}

/* The handler neither puts the byte back nor rewinds the PC. */
static void resumed(void)
{
    signal(SIGTRAP, ignore);
    planted();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"divide-by-zero", divide_by_zero},
        {"divide-overflow", divide_overflow},
        {"float-trap", float_trap},
        {"trap", trap},
        {"breakpoint", debug_here},
        {"check", check_quota},
        {"halt", halt},
        {"garbage", garbage},
        {"extension", dot_product},
        {"planted", planted},
        {"resumed", resumed},
        {0},
    };
    return run_scenario(scenarios, argc, argv);
}
