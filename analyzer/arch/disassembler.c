#include "arch/disassembler.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/library.h"

#define SONAME(major) "libcapstone.so." LIBRARY_QUOTED(major)

#define CAPSTONE(EACH) EACH(cs_open) EACH(cs_close) EACH(cs_disasm) EACH(cs_free)

struct capstone {
    CAPSTONE(LIBRARY_POINTER)
    bool tried, loaded;
};

static struct capstone *capstone(void)
{
    static struct capstone library;
    if (!library.tried) {
        struct error ignored;
        library.tried = true;
        library.loaded =
            library_load(SONAME(CS_API_MAJOR), LIBRARY_SYMBOLS(CAPSTONE), &library, &ignored);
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
