#include "arch/disassembler.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/library.h"

#define QUOTED(text) #text
#define SONAME(major) "libcapstone.so." QUOTED(major)

struct capstone {
    LIBRARY_POINTER(cs_open);
    LIBRARY_POINTER(cs_close);
    LIBRARY_POINTER(cs_disasm);
    LIBRARY_POINTER(cs_free);
    bool tried, loaded;
};

static struct capstone *capstone(void)
{
    static const struct library_symbol symbols[] = {
        LIBRARY_SYMBOL(struct capstone, cs_open),
        LIBRARY_SYMBOL(struct capstone, cs_close),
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

bool disassemble(cs_arch arch, cs_mode mode, const struct code *code, uint64_t encoding,
                 struct instruction *instruction)
{
    if (!code->want_text)
        return true;
    snprintf(instruction->text, sizeof instruction->text, ".inst 0x%0*" PRIx64,
             2 * (int)instruction->size, encoding);
    struct capstone *library = capstone();
    csh handle;
    if (!library || library->cs_open(arch, mode, &handle) != CS_ERR_OK)
        return true;
    /* Capstone may read as far as its longest instruction, whatever size it is told. */
    uint8_t bytes[INSTRUCTION_MAX_SIZE] = {0};
    memcpy(bytes, code->bytes.data, instruction->size);
    cs_insn *found;
    bool knows = library->cs_disasm(handle, bytes, instruction->size, code->address, 1, &found);
    if (knows) {
        snprintf(instruction->text, sizeof instruction->text, "%.20s%s%.70s", found->mnemonic,
                 *found->op_str ? " " : "", found->op_str);
        library->cs_free(found, 1);
    }
    library->cs_close(&handle);
    return knows;
}
