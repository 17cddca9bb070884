/* What the kernel told the process as it began. */
#include <elf.h>

#include "dump/format.h"

enum { SMALLEST_PAGE = 4096, LARGEST_PAGE = 1 << 20 };
/* AArch64's HWCAP_PACA and VA_BITS. */
enum { CAN_SIGN_ADDRESSES = 1 << 30, FEWEST_ADDRESS_BITS = 36 };

static uint64_t auxv_value(const struct dump *dump, struct bytes auxv, uint64_t type,
                           uint64_t otherwise)
{
    size_t word = dump->word_size;
    struct cursor entries = dump_cursor(dump, auxv);
    while (cursor_left(&entries) >= 2 * word) {
        uint64_t found = cursor_uint(&entries, word), value = cursor_uint(&entries, word);
        if (found == AT_NULL)
            break;
        if (found == type)
            return value;
    }
    return otherwise;
}

/* Without the kernel's mask (QEMU, old debuggers), any bit above the highest mapping may be part
 * of a signature, unless the CPU is known to lack the feature. */
static void infer_signature_bits(struct dump *dump, struct bytes auxv)
{
    if (!dump->arch || !dump->arch->signs_return_addresses || dump->reader->signature_bits ||
        dump->mapping_count == 0 ||
        !(auxv_value(dump, auxv, AT_HWCAP, UINT64_MAX) & CAN_SIGN_ADDRESSES))
        return;
    uint64_t highest = dump->mappings[dump->mapping_count - 1].end - 1;
    uint64_t above = UINT64_MAX << FEWEST_ADDRESS_BITS;
    while (highest & above)
        above <<= 1;
    /* Where the core has its code mapped, that tells a signed address from a wild one. */
    for (size_t i = 0; i < dump->mapping_count && !dump->holds.few_mappings; i++) {
        if (dump->mappings[i].permits & PERMIT_EXECUTE) {
            dump->reader->possible_signature_bits = above;
            return;
        }
    }
    dump->reader->signature_bits = above;
}

void auxv_read(struct dump *dump, struct bytes auxv)
{
    infer_signature_bits(dump, auxv);
    uint64_t page = auxv_value(dump, auxv, AT_PAGESZ, 0);
    bool credible = page >= SMALLEST_PAGE && page <= LARGEST_PAGE && (page & (page - 1)) == 0;
    dump->page_size = credible ? page : SMALLEST_PAGE;
    dump->start = (struct dump_start){
        .entry = auxv_value(dump, auxv, AT_ENTRY, 0),
        .headers = auxv_value(dump, auxv, AT_PHDR, 0),
        .header_count = auxv_value(dump, auxv, AT_PHNUM, 0),
        .path = auxv_value(dump, auxv, AT_EXECFN, 0),
        .main_stack = auxv_value(dump, auxv, AT_RANDOM, 0),
        .loader_base = auxv_value(dump, auxv, AT_BASE, 0),
        .vdso = auxv_value(dump, auxv, AT_SYSINFO_EHDR, 0),
        .without_loader = auxv_value(dump, auxv, AT_BASE, UINT64_MAX) == 0,
    };
}
