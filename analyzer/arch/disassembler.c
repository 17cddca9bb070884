#include "arch/disassembler.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/library.h"

#define QUOTED(text) #text
#define SONAME(major) "libcapstone.so." QUOTED(major)

struct capstone {
    LIBRARY_POINTER(cs_open);
    LIBRARY_POINTER(cs_option);
    LIBRARY_POINTER(cs_disasm);
    LIBRARY_POINTER(cs_free);
    bool tried, loaded;
    csh handles[DIALECT_COUNT];
};

static const struct {
    cs_arch arch;
    unsigned mode;
} dialects[DIALECT_COUNT] = {
    [DIALECT_AARCH64] = {CS_ARCH_ARM64, CS_MODE_ARM},
    [DIALECT_ARM] = {CS_ARCH_ARM, CS_MODE_ARM},
    [DIALECT_THUMB] = {CS_ARCH_ARM, CS_MODE_THUMB},
    [DIALECT_PPC64] = {CS_ARCH_PPC, CS_MODE_64 | (unsigned)CS_MODE_BIG_ENDIAN},
    [DIALECT_PPC64LE] = {CS_ARCH_PPC, CS_MODE_64},
    [DIALECT_S390X] = {CS_ARCH_SYSZ, (unsigned)CS_MODE_BIG_ENDIAN},
};

/* Like the library itself, its handles stay for the life of the process. */
static struct capstone *capstone(void)
{
    static const struct library_symbol symbols[] = {
        LIBRARY_SYMBOL(struct capstone, cs_open),
        LIBRARY_SYMBOL(struct capstone, cs_option),
        LIBRARY_SYMBOL(struct capstone, cs_disasm),
        LIBRARY_SYMBOL(struct capstone, cs_free),
    };
    static struct capstone library;
    if (!library.tried) {
        struct error ignored;
        library.tried = true;
        library.loaded =
            library_load(SONAME(CS_API_MAJOR), symbols, COUNT_OF(symbols), &library, &ignored);
    }
    return library.loaded ? &library : NULL;
}

static csh handle_for(struct capstone *library, enum instruction_set dialect)
{
    csh *handle = &library->handles[dialect];
    if (!*handle &&
        library->cs_open(dialects[dialect].arch, (cs_mode)dialects[dialect].mode, handle) ==
            CS_ERR_OK &&
        dialects[dialect].arch == CS_ARCH_ARM)
        library->cs_option(*handle, CS_OPT_DETAIL, CS_OPT_ON);
    return *handle;
}

bool disassemble(enum instruction_set dialect, const struct code *code,
                 struct disassembly *disassembly, struct instruction *instruction)
{
    struct capstone *library = capstone();
    csh handle = library ? handle_for(library, dialect) : 0;
    /* Capstone may read as far as its longest instruction, whatever size it is told. */
    uint8_t bytes[INSTRUCTION_MAX_SIZE] = {0};
    size_t size = (size_t)smaller_of(code->bytes.size, sizeof bytes);
    memcpy(bytes, code->bytes.data, size);
    cs_insn *found;
    /* Unlike cs_disasm_iter(), this forgets an IT block that an earlier call began. */
    if (!handle || library->cs_disasm(handle, bytes, size, code->address, 1, &found) != 1)
        return false;
    disassembly->instruction = *found;
    if (found->detail) {
        disassembly->detail = *found->detail;
        disassembly->instruction.detail = &disassembly->detail;
    }
    if (code->want_text)
        snprintf(instruction->text, sizeof instruction->text, "%.20s%s%.70s", found->mnemonic,
                 *found->op_str ? " " : "", found->op_str);
    library->cs_free(found, 1);
    return true;
}

void disassemble_text(enum instruction_set dialect, const struct code *code, uint64_t encoding,
                      struct instruction *instruction)
{
    struct disassembly disassembly;
    if (code->want_text && !disassemble(dialect, code, &disassembly, instruction))
        snprintf(instruction->text, sizeof instruction->text, ".inst 0x%0*" PRIx64,
                 2 * (int)instruction->size, encoding);
}
