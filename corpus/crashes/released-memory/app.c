/* Uses memory that has gone back to the allocator or to the system, and its look-alikes. */
#define _GNU_SOURCE
#include <stdio.h>
#include <sys/mman.h>

#include "scenario.h"

enum { MEBIBYTE = 1 << 20 };

struct node {
    struct node *next;
    long value;
};

struct session {
    char buffer[3000];
    struct node *current;
};

struct hook {
    void (*run)(void);
    char name[2000];
};

volatile long sink;

OPAQUE void *kept(void *block)
{
    return block;
}

OPAQUE int cell(const int *grid, long index)
{
    return grid[index];
}

OPAQUE long second_value(const struct node *node)
{
    return node->next->value;
}

OPAQUE long current_value(const struct session *session)
{
    return session->current->value;
}

OPAQUE void run_hook(const struct hook *hook)
{
    hook->run();
}

static void large_block(void)
{
    int *grid = malloc(MEBIBYTE);
    free(kept(grid));
    cell(grid, 1000);
}

static void moved_block(void)
{
    int *grid = malloc(MEBIBYTE);
    kept(realloc(kept(grid), 8 * MEBIBYTE));
    cell(grid, 1000);
}

static void own_mapping(void)
{
    free(kept(malloc(MEBIBYTE)));
    int *grid = mmap(NULL, MEBIBYTE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(grid, MEBIBYTE);
    cell(grid, 1000);
}

/* More blocks of one size than the thread's cache holds. */
static void many_freed(void)
{
    struct node *nodes[12];
    for (int i = 0; i < 12; i++)
        nodes[i] = calloc(1, sizeof *nodes[i]);
    for (int i = 0; i < 12; i++)
        free(kept(nodes[i]));
    second_value(nodes[9]);
}

static struct session *session_after(void **neighbour)
{
    *neighbour = kept(malloc(2000));
    struct session *session = kept(calloc(1, sizeof *session));
    kept(malloc(16));
    return session;
}

static void merged_block(void)
{
    void *neighbour;
    struct session *session = session_after(&neighbour);
    free(neighbour);
    free(kept(session));
    current_value(session);
}

static void beside_freed(void)
{
    void *neighbour;
    struct session *session = session_after(&neighbour);
    free(neighbour);
    current_value(session);
}

static void freed_hook(void)
{
    struct hook *hook = kept(calloc(1, sizeof *hook));
    kept(malloc(16));
    free(kept(hook));
    run_hook(hook);
}

static void map_failed(void)
{
    struct node *header = mmap(NULL, 4096, PROT_READ, MAP_SHARED, -1, 0);
    sink = ((struct node *)kept(header))->value;
}

static void protected_block(void)
{
    int *grid = aligned_alloc(4096, 8192);
    mprotect(grid, 4096, PROT_READ);
    *(int *)kept(grid) = 1;
}

static void no_huge_page(void)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | MAP_NORESERVE;
    int *grid = mmap(NULL, 2 * MEBIBYTE, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (grid != MAP_FAILED)
        cell(grid, 0);
    puts("skip: this kernel has no huge pages, or has some to spare");
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"large-block", large_block},
        {"moved-block", moved_block},
        {"own-mapping", own_mapping},
        {"many-freed", many_freed},
        {"merged-block", merged_block},
        {"beside-freed", beside_freed},
        {"freed-hook", freed_hook},
        {"map-failed", map_failed},
        {"protected-block", protected_block},
        {"no-huge-page", no_huge_page},
        {0},
    };
    return run_scenario(scenarios, argc, argv);
}
