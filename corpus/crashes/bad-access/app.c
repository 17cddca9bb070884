/* Reads and writes through pointers that are bad in different ways. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "scenario.h"

enum { PAGE = 4096 };

struct account {
    char owner[72];
    long balance;
};

struct customer {
    char name[16];
    struct account *account;
};

struct node {
    struct node *next;
    long value;
};

typedef float vector __attribute__((vector_size(16)));

const int limits[4] = {1, 2, 3, 4};
volatile long sink;

/* Pages whose neighbours on both sides are unmapped. */
static char *lone_pages(size_t count, int protection)
{
    char *area = mmap(NULL, (count + 128) * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(area, (count + 128) * PAGE);
    return mmap(area + 64 * PAGE, count * PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                -1, 0);
}

OPAQUE void credit(struct account *a, long amount)
{
    a->balance = amount;
}

OPAQUE int lookup(const int *table, long index)
{
    return table[index];
}

OPAQUE size_t measure(const char *text)
{
    return strlen(text) + 1;
}

OPAQUE long balance_of(const struct customer *customer)
{
    return customer->account->balance;
}

OPAQUE void rename_to(char *name, const char *text, size_t size)
{
    memcpy(name, text, size);
}

OPAQUE void scale(vector *v)
{
    *v += *v;
}

OPAQUE void capitalise(char *word)
{
    word[0] = 'H';
}

OPAQUE void set_limit(int *limit)
{
    *limit = 9;
}

OPAQUE void fill(int *values, long count)
{
    for (long i = 0; i < count; i++)
        values[i] = (int)i;
}

OPAQUE void copy_body(char *body, const char *packet, int size)
{
    int length = size - 8;
    memcpy(body, packet, length);
    sink = length;
}

OPAQUE long total(const struct node *list)
{
    long sum = 0;
    for (const struct node *node = list; node; node = node->next)
        sum += node->value;
    return sum;
}

OPAQUE void release(void *block)
{
    free(block);
}

OPAQUE long first_value(struct node **holder)
{
    return (*holder)->value;
}

static void null_field(void)
{
    credit(NULL, 5);
}

static void null_index(void)
{
    lookup(NULL, 1000000);
}

static void null_string(void)
{
    measure(NULL);
}

static void text_pointer(void)
{
    struct customer customer = {"", NULL};
    rename_to(customer.name, "Wolfeschlegelsteinhausen", 24);
    balance_of(&customer);
}

static void misaligned(void)
{
    scale((vector *)((char *)malloc(64) + 4));
}

static void literal(void)
{
    capitalise((char *)"hello, world");
}

static void constant(void)
{
    set_limit((int *)&limits[2]);
}

/* Its neighbour below is writable, but nothing ran over from there. */
static void protected_page(void)
{
    char *pages = lone_pages(2, PROT_READ | PROT_WRITE);
    mprotect(pages + PAGE, PAGE, PROT_READ);
    capitalise(pages + PAGE);
}

static void loop_overrun(void)
{
    fill((int *)lone_pages(2, PROT_READ | PROT_WRITE), 1 << 20);
}

static void long_copy(void)
{
    copy_body(lone_pages(2, PROT_READ | PROT_WRITE), lone_pages(32, PROT_READ), 100008);
}

static void negative_copy(void)
{
    copy_body(lone_pages(2, PROT_READ | PROT_WRITE), lone_pages(32, PROT_READ), 4);
}

static void unterminated(void)
{
    measure(memset(lone_pages(1, PROT_READ | PROT_WRITE), 'x', PAGE));
}

static void freed_node(void)
{
    struct node *node = calloc(1, sizeof *node);
    release(node);
    total(node);
}

/* The link leads to another free block, and so is not simply the block's page number. */
static void freed_holder(void)
{
    struct node **other = malloc(40);
    struct node **holder = malloc(40);
    release(other);
    release(holder);
    first_value(holder);
}

static void poisoned(void)
{
    struct customer customer;
    balance_of(memset(&customer, 0xdd, sizeof customer));
}

static void truncated_file(void)
{
    int file = open("index.db", O_RDWR | O_CREAT, 0600);
    sink = ftruncate(file, 4 * PAGE);
    int *table = mmap(NULL, 4 * PAGE, PROT_READ, MAP_SHARED, file, 0);
    sink = ftruncate(file, PAGE);
    lookup(table, 2 * PAGE / sizeof *table);
}

static void unmapped(void)
{
    char *pages = lone_pages(8, PROT_READ | PROT_WRITE);
    munmap(pages, 8 * PAGE);
    credit((struct account *)(pages + 4 * PAGE), 5);
}

/* The source began just where the destination ends, but nothing ran over from there. */
static void unmapped_source(void)
{
    char *pages = lone_pages(4, PROT_READ | PROT_WRITE);
    munmap(pages + 2 * PAGE, 2 * PAGE);
    copy_body(pages, pages + 2 * PAGE, 200);
}

/* An array whose elements happen to look like the headers of free blocks. */
static void header_like(void)
{
    struct buffer {
        struct node *data;
        size_t flags, length, capacity;
    } *buffers = calloc(8, sizeof *buffers);
    for (int i = 0; i < 8; i++)
        buffers[i].length = buffers[i].capacity = 64;
    first_value(&buffers[2].data);
}

static void huge_index(void)
{
    lookup(malloc(64), 1L << 28);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"null-field", null_field},
        {"null-index", null_index},
        {"null-string", null_string},
        {"text-pointer", text_pointer},
        {"misaligned", misaligned},
        {"literal", literal},
        {"constant", constant},
        {"protected-page", protected_page},
        {"loop-overrun", loop_overrun},
        {"long-copy", long_copy},
        {"negative-copy", negative_copy},
        {"unterminated", unterminated},
        {"freed-node", freed_node},
        {"freed-holder", freed_holder},
        {"poisoned", poisoned},
        {"truncated-file", truncated_file},
        {"unmapped", unmapped},
        {"huge-index", huge_index},
        {"unmapped-source", unmapped_source},
        {"header-like", header_like},
        {0},
    };
    return run_scenario(scenarios, argc, argv);
}
