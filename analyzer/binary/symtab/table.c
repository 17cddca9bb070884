#include "binary/symtab/table.h"

#include <elf.h>
#include <endian.h>

enum { PAGE_SHIFT = 12, VERSION_HIDDEN = 0x8000 };

/* Symbols chained by the page that they start in. One pass builds this, where sorting node's
 * symbols takes 12 ms. Links are indexes; entry 0 is never a symbol, and ends a chain. */
struct page_chains {
    uint32_t *heads;
    size_t head_mask;
    uint32_t far_reaching; /* the chain of symbols that are unsized or larger than a page */
    uint32_t *next;
};

/* A cursor takes ten times as long over a large table; the callers check the bounds. */
static inline uint16_t load16(const uint8_t *at, bool big_endian)
{
    uint16_t value;
    memcpy(&value, at, sizeof value);
    return big_endian ? be16toh(value) : le16toh(value);
}

static inline uint32_t load32(const uint8_t *at, bool big_endian)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return big_endian ? be32toh(value) : le32toh(value);
}

static inline uint64_t load64(const uint8_t *at, bool big_endian)
{
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return big_endian ? be64toh(value) : le64toh(value);
}

static size_t entry_size(const struct symbol_table *table)
{
    return table->wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

static struct bytes section_bytes(struct image *image, const char *name)
{
    const struct section *section = image_section(image, name);
    return section ? section->bytes : (struct bytes){0};
}

static void finish(struct image *image, struct symbol_table *table)
{
    table->wide = image->word_size == 8;
    table->big_endian = image->big_endian;
    /* With a NUL at the end, every name is terminated. */
    while (table->names.size > 0 && table->names.data[table->names.size - 1] != '\0')
        table->names.size--;
    if (table->names.size > 0)
        table->count = smaller_of(table->entries.size / entry_size(table), UINT32_MAX);
}

void symbol_table_static(struct image *image, struct symbol_table *table)
{
    table->entries = section_bytes(image, ".symtab");
    table->names = section_bytes(image, ".strtab");
    finish(image, table);
}

/* The parts of a GNU hash table; each is an offset into it. */
struct hash_layout {
    uint64_t bucket_count, first_symbol;
    uint64_t buckets, chains;
};

static bool read_hash_layout(struct cursor *hash, bool wide, struct hash_layout *layout)
{
    layout->bucket_count = cursor_uint(hash, 4);
    layout->first_symbol = cursor_uint(hash, 4);
    layout->buckets = 16 + cursor_uint(hash, 4) * (wide ? 8 : 4);
    layout->chains = layout->buckets + 4 * layout->bucket_count;
    return !hash->failed && layout->bucket_count > 0 && layout->chains <= hash->size;
}

/* Nothing records how many dynamic symbols there are, but the last hash chain ends with them. */
static uint64_t count_hashed(const struct symbol_table *table)
{
    struct cursor hash = cursor_over(table->gnu_hash, table->big_endian);
    struct hash_layout layout;
    if (!read_hash_layout(&hash, table->wide, &layout))
        return 0;
    uint64_t last = 0;
    cursor_seek(&hash, layout.buckets);
    for (uint64_t i = 0; i < layout.bucket_count; i++)
        last = larger_of(last, cursor_uint(&hash, 4));
    if (last < layout.first_symbol)
        return layout.first_symbol;
    cursor_seek(&hash, layout.chains + 4 * (last - layout.first_symbol));
    while (!(cursor_uint(&hash, 4) & 1) && !hash.failed)
        last++;
    return last + 1;
}

static struct bytes dynamic_bytes(struct image *image, uint64_t bias, uint64_t wanted_tag)
{
    uint64_t address = elf_dynamic_value(&image->layout.header, image_dynamic(image), wanted_tag);
    if (!address)
        return (struct bytes){0};
    struct bytes bytes = image_bytes_at(image, address);
    return bytes.size > 0 ? bytes : image_bytes_at(image, address - bias);
}

static void read_through_segment(struct image *image, uint64_t bias, struct symbol_table *table)
{
    table->entries = dynamic_bytes(image, bias, DT_SYMTAB);
    table->names = dynamic_bytes(image, bias, DT_STRTAB);
    table->versions = dynamic_bytes(image, bias, DT_VERSYM);
    table->gnu_hash = dynamic_bytes(image, bias, DT_GNU_HASH);
    finish(image, table);
    struct cursor old_hash = cursor_over(dynamic_bytes(image, bias, DT_HASH), table->big_endian);
    uint64_t count =
        table->gnu_hash.size > 0 ? count_hashed(table) : cursor_uint_at(old_hash, 4, 4);
    table->count = smaller_of(table->count, count);
}

void symbol_table_dynamic(struct image *image, uint64_t bias, struct symbol_table *table)
{
    table->entries = section_bytes(image, ".dynsym");
    if (table->entries.size == 0) {
        read_through_segment(image, bias, table);
        return;
    }
    table->names = section_bytes(image, ".dynstr");
    table->versions = section_bytes(image, ".gnu.version");
    table->gnu_hash = section_bytes(image, ".gnu.hash");
    finish(image, table);
}

static uint64_t described_address(const struct symbol_table *table, uint64_t value)
{
    struct bytes descriptor =
        bytes_slice(table->descriptors->bytes, value - table->descriptors->address, 8);
    return descriptor.size > 0 ? load64(descriptor.data, table->big_endian) : value;
}

static inline struct table_symbol decode_stored(const uint8_t *entry, bool wide, bool big_endian)
{
    const uint8_t *info = entry + (wide ? 4 : 12);
    return (struct table_symbol){
        .address = wide ? load64(entry + 8, big_endian) : load32(entry + 4, big_endian),
        .size = wide ? load64(entry + 16, big_endian) : load32(entry + 8, big_endian),
        .name_at = load32(entry, big_endian),
        .section = load16(info + 2, big_endian),
        .type = ELF64_ST_TYPE(*info),
        .binding = ELF64_ST_BIND(*info),
    };
}

static struct table_symbol decode_any(const struct symbol_table *table, size_t index)
{
    struct table_symbol symbol = decode_stored(table->entries.data + index * entry_size(table),
                                               table->wide, table->big_endian);
    if (symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC) {
        symbol.address &= ~table->mode_bits;
        if (table->descriptors)
            symbol.address = described_address(table, symbol.address);
    }
    if (symbol.section < table->placed_count && symbol.type != STT_TLS)
        symbol.address += table->placed[symbol.section].address;
    return symbol;
}

/* Most tables need none of the adjustments, and a pass over one is then four times as fast. */
static bool is_plain(const struct symbol_table *table)
{
    return table->wide && !table->big_endian && !table->mode_bits && !table->descriptors &&
           !table->placed;
}

static inline struct table_symbol decode(const struct symbol_table *table, bool plain, size_t index)
{
    struct table_symbol symbol =
        plain ? decode_stored(table->entries.data + index * sizeof(Elf64_Sym), true, false)
              : decode_any(table, index);
    symbol.index = (uint32_t)index;
    return symbol;
}

struct table_symbol symbol_table_entry(const struct symbol_table *table, size_t index)
{
    return decode(table, false, index);
}

const char *symbol_table_name(const struct symbol_table *table, const struct table_symbol *symbol)
{
    if (symbol->name_at >= table->names.size)
        return "";
    return (const char *)table->names.data + symbol->name_at;
}

bool symbol_table_is_obsolete(const struct symbol_table *table, const struct table_symbol *symbol)
{
    struct bytes version = bytes_slice(table->versions, 2 * (uint64_t)symbol->index, 2);
    if (version.size > 0)
        return load16(version.data, table->big_endian) & VERSION_HIDDEN;
    const char *at = strchr(symbol_table_name(table, symbol), '@');
    return at && at[1] != '@';
}

static inline bool names_an_address(const struct table_symbol *symbol)
{
    const unsigned types =
        1U << STT_NOTYPE | 1U << STT_OBJECT | 1U << STT_FUNC | 1U << STT_GNU_IFUNC;
    return (types >> symbol->type & 1) && symbol->section != SHN_UNDEF &&
           symbol->section != SHN_ABS;
}

static struct page_chains *chain_by_page(const struct symbol_table *table, struct arena *arena)
{
    struct page_chains *chains = ARENA_NEW(arena, struct page_chains);
    size_t head_count = 1;
    while (head_count < table->count / 16)
        head_count *= 2;
    chains->head_mask = head_count - 1;
    chains->heads = ARENA_ARRAY(arena, uint32_t, head_count);
    chains->next = ARENA_ARRAY(arena, uint32_t, table->count);
    bool plain = is_plain(table);
    for (size_t i = 1; i < table->count; i++) {
        struct table_symbol symbol = decode(table, plain, i);
        if (!names_an_address(&symbol))
            continue;
        uint32_t *head = symbol.size == 0 || symbol.size > 1U << PAGE_SHIFT
                             ? &chains->far_reaching
                             : &chains->heads[symbol.address >> PAGE_SHIFT & chains->head_mask];
        chains->next[i] = *head;
        *head = (uint32_t)i;
    }
    return chains;
}

void symbol_table_visit(struct symbol_table *table, uint64_t address, struct arena *arena,
                        void (*each)(void *data, const struct symbol_table *table,
                                     const struct table_symbol *symbol),
                        void *data)
{
    if (table->count == 0)
        return;
    if (!table->chains)
        table->chains = chain_by_page(table, arena);
    const struct page_chains *chains = table->chains;
    bool plain = is_plain(table);
    uint64_t page = address >> PAGE_SHIFT;
    const uint32_t heads[] = {chains->heads[page & chains->head_mask],
                              chains->heads[(page - 1) & chains->head_mask], chains->far_reaching};
    for (size_t i = 0; i < COUNT_OF(heads); i++) {
        for (uint32_t at = heads[i]; at != 0; at = chains->next[at]) {
            struct table_symbol symbol = decode(table, plain, at);
            if (symbol.address <= address &&
                (symbol.size == 0 || address - symbol.address < symbol.size))
                each(data, table, &symbol);
        }
    }
}

bool symbol_table_has_sized_in(const struct symbol_table *table, uint64_t from, uint64_t up_to)
{
    bool plain = is_plain(table);
    for (size_t i = 1; i < table->count; i++) {
        struct table_symbol symbol = decode(table, plain, i);
        if (symbol.address - from <= up_to - from && symbol.size > 0 && names_an_address(&symbol))
            return true;
    }
    return false;
}

/* The run of symbols that could be called `name`: its hash chain, or else the whole table. */
static void narrow_by_hash(const struct symbol_table *table, const char *name, size_t *first,
                           size_t *end)
{
    struct cursor hash = cursor_over(table->gnu_hash, table->big_endian);
    struct hash_layout layout;
    *first = 1;
    *end = table->count;
    if (!read_hash_layout(&hash, table->wide, &layout))
        return;
    uint32_t code = 5381;
    for (const char *at = name; *at; at++)
        code = code * 33 + (uint8_t)*at;
    *first = *end =
        (size_t)cursor_uint_at(hash, layout.buckets + 4 * (code % layout.bucket_count), 4);
    if (*first == 0 || *first < layout.first_symbol)
        return;
    cursor_seek(&hash, layout.chains + 4 * (*first - layout.first_symbol));
    for (bool last = false; !last && !hash.failed && *end < table->count; ++*end)
        last = cursor_uint(&hash, 4) & 1;
}

bool symbol_table_find(const struct symbol_table *table, const char *name,
                       struct table_symbol *symbol)
{
    size_t length = strlen(name);
    size_t first;
    size_t end;
    narrow_by_hash(table, name, &first, &end);
    bool found = false;
    for (size_t i = first; i < end; i++) {
        uint32_t name_at = load32(table->entries.data + i * entry_size(table), table->big_endian);
        struct bytes text = bytes_slice(table->names, name_at, length + 1);
        if (text.size == 0 || text.data[0] != (uint8_t)name[0] ||
            memcmp(text.data, name, length) != 0 ||
            (text.data[length] != '\0' && text.data[length] != '@'))
            continue;
        struct table_symbol candidate = symbol_table_entry(table, i);
        if (candidate.section == SHN_UNDEF || candidate.type == STT_FILE)
            continue;
        bool is_default =
            candidate.binding != STB_LOCAL && !symbol_table_is_obsolete(table, &candidate);
        if (!found || is_default)
            *symbol = candidate;
        found = true;
        if (is_default)
            break;
    }
    return found;
}
