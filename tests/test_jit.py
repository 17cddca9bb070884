"""The GDB JIT interface, as a small compiler of our own uses it. ORC is in the corpus."""

import pytest
from harness import crash_program, crashed_thread, names, need, report
from shop import FILES

# Loads ledger.o as a JIT compiler would, and announces it among many other objects.
COMPILER = r"""
#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
struct entry { struct entry *next, *previous; char *object; uint64_t size; };
struct { uint32_t version, action; struct entry *relevant, *first; } __jit_debug_descriptor = {1};
static char file[1 << 16];

static struct entry *announce(char *object, uint64_t size)
{
    struct entry *entry = malloc(sizeof *entry);
    *entry = (struct entry){__jit_debug_descriptor.first, 0, object, size};
    return __jit_debug_descriptor.first = entry;
}

static int (*load(size_t size))(int *)
{
    char *object = memcpy(malloc(size), file, size), *function = 0;
    char *live = mmap(0, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(live, file, size);
    Elf64_Ehdr *header = (void *)object;
    Elf64_Shdr *sections = (void *)(object + header->e_shoff), *end = sections + header->e_shnum;
    for (Elf64_Shdr *s = sections; s < end; s++)
        s->sh_addr = s->sh_flags & SHF_ALLOC ? (uintptr_t)live + s->sh_offset : 0;
    for (Elf64_Shdr *s = sections; s < end; s++) {
        Elf64_Sym *symbols = (void *)(object + (s->sh_type == SHT_RELA ? sections + s->sh_link : s)->sh_offset);
        for (size_t i = 0; s->sh_type == SHT_RELA && i < s->sh_size / sizeof(Elf64_Rela); i++) {
            Elf64_Rela *r = (Elf64_Rela *)(object + s->sh_offset) + i;
            Elf64_Sym *symbol = symbols + ELF64_R_SYM(r->r_info);
            uintptr_t at = sections[s->sh_info].sh_addr + r->r_offset;
            *(int32_t *)at = sections[symbol->st_shndx].sh_addr + symbol->st_value + r->r_addend - at;
        }
        for (size_t i = 0; s->sh_type == SHT_SYMTAB && i < s->sh_size / sizeof *symbols; i++)
            if (ELF64_ST_BIND(symbols[i].st_info) == STB_GLOBAL)
                function = (char *)sections[symbols[i].st_shndx].sh_addr + symbols[i].st_value;
    }
    announce(object, size);
    return (int (*)(int *))function;
}

int main(int argc, char **argv)
{
    size_t size = fread(file, 1, sizeof file, fopen("ledger.o", "rb"));
    struct entry *last = announce(argv[0], 100);
    int (*post)(int *) = load(size);
    for (int i = 0; i < 300; i++)
        load(size);
    if (!strcmp(argv[1], "damaged")) {
        announce(0, 100);
        announce(file, 20);
        last->next = announce(file, UINT64_MAX);
    }
    if (!strcmp(argv[1], "overlapping")) {
        /* A byte of code that was never withdrawn, in the middle of what is there now. */
        char *stale = memcpy(malloc(size), file, size);
        Elf64_Shdr *text = (Elf64_Shdr *)(stale + ((Elf64_Ehdr *)stale)->e_shoff) + 1;
        text->sh_addr = (uintptr_t)post - 1;
        text->sh_size = 1;
        *(last->next = malloc(sizeof *last)) = (struct entry){0, last, stale, size};
    }
    if (!strcmp(argv[1], "silent"))
        __jit_debug_descriptor.first = 0;
    return post(0) + 1;
}
"""


def analyse(mode):
    build = "$CC -O0 -fomit-frame-pointer -c ledger.c; $CC $FLAGS -o app compiler.c"
    files = {"ledger.c": FILES["ledger.c"], "compiler.c": COMPILER}
    return report(crash_program(files, build, f"./app {mode}", name="jit") / "core")


@pytest.mark.parametrize("mode", ["whole", "damaged", "overlapping"])
def test_announced_code_has_names_and_unwind_tables(mode):
    analysis = analyse(mode)
    assert names(analysis)[:3] == ["add_entry", "ledger_post", "main"]
    frames = crashed_thread(analysis)["frames"]
    assert [(frame["module"], frame["trust"]) for frame in frames[1:3]] \
        == [("[jit]", "cfi"), ("app", "cfi")]
    assert "[jit]" not in [entry["name"] for entry in analysis["modules"]]


def test_code_that_was_not_announced_has_no_name():
    assert names(analyse("silent"))[0] == "?"


def test_mcjit():
    need("lli")
    run = 'LLVM_DISABLE_SYMBOLIZATION=1 lli --jit-kind=mcjit "$COMMON/jit.ll"'
    analysis = report(crash_program({}, "true", run, name="mcjit") / "core")
    assert names(analysis)[:3] == ["store_result", "evaluate", "main"]
    assert "llvm::MCJIT::runFunction" in names(analysis)
