/* orchard JOB WAY: each job has one bug. WAY chooses the caller, the numbers, the thread and
 * whether a crash handler is installed. */
#include "kit.h"

#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static struct tree *volatile no_tree;
static const char *volatile no_text;
static volatile size_t some_bytes = 200;
static volatile long sink;
static const char *job;
static int way;

static void label_width(void)
{
    sink = strlen(no_text) + 2;
}

static void sign_width(void)
{
    sink = strlen(no_text) * 8;
}

static void copy_harvest(void)
{
    char row[256];
    memcpy(row, no_text, some_bytes);
    sink = row[season];
}

static void copy_weather(void)
{
    static char days[512];
    memcpy(days, no_text, some_bytes + way);
    sink = days[season];
}

static void fill_press(void)
{
    char vat[256];
    pour(vat, no_text, some_bytes);
    sink = vat[season + 1];
}

static void fill_barrel(void)
{
    static char barrel[300];
    pour(barrel, no_text, some_bytes + 1);
    sink = barrel[season];
}

static void name_row(void)
{
    sink = *twin(no_text);
}

static void name_picker(void)
{
    sink = twin(no_text)[1];
}

static void pack_apples(void)
{
    struct basket basket = {0};
    basket_add(&basket, no_text, some_bytes);
    sink = basket.used;
}

static void pack_pears(void)
{
    struct basket basket = {0};
    basket_add(&basket, "pears", 5);
    basket_add(&basket, no_text, some_bytes);
    sink = basket.used;
}

static void clear_shed(void)
{
    void *tool = malloc(24 + way);
    toss(tool);
    toss(tool);
    sink = 1;
}

static void clear_cellar(void)
{
    void *cask = malloc(100);
    toss(cask);
    sink = 2;
    toss(cask);
    sink = 3;
}

static void check_frost(void)
{
    if (season)
        sorry("frost of %d degrees in row %d\n", -way, getpid());
}

static void check_blight(void)
{
    if (season)
        sorry("blight on %d trees\n", getpid());
}

static void open_gate(void)
{
    if (season)
        enough(10 + way);
    sink = 4;
}

static void open_sluice(void)
{
    if (season)
        enough(20 + way);
    sink = 5;
}

static void count_ladders(void)
{
    insist(season > 3, "four ladders");
    sink = 6;
}

static void count_crates(void)
{
    insist(season == 0, "no crates left");
    sink = 7;
}

static void grade_fruit(void)
{
    if (season == 1)
        no_way();
    sink = 8;
}

static void grade_juice(void)
{
    if (season < 5)
        no_way();
    sink = 9;
}

static void graft(int stock, int scion)
{
    assert(stock > 0);
    assert(scion < 100);
    sink = stock + scion;
}

static void graft_stock(void)
{
    graft(-way * season, 1);
}

static void graft_scion(void)
{
    graft(season, 100 + way);
}

static int years_to_fruit(const struct tree *tree, int usual)
{
    return usual - tree->age;
}

static void plan_spring(void)
{
    sink = years_to_fruit(no_tree, 4);
}

static void plan_autumn(void)
{
    sink = years_to_fruit(no_tree, 4) * 2;
}

static void plan(void)
{
    if (way % 2)
        plan_spring();
    else
        plan_autumn();
}

static long climb(int height)
{
    if (height == 0)
        return no_tree->age;
    long above = climb(height - 1);
    sink = above;
    return above + 1;
}

static void climb_some(void)
{
    sink = climb(way * way * 40);
}

static long twig(long depth);

static long branch(long depth)
{
    char name[40];
    snprintf(name, sizeof name, "branch %ld", depth);
    return twig(depth + 1) + name[season];
}

static long twig(long depth)
{
    long leaves = season ? branch(depth + 1) : 0;
    sink = leaves;
    return leaves;
}

static void grow(void)
{
    sink = way % 2 ? branch(0) : twig(0);
}

static void ripen(struct tree *tree)
{
    tree->on_ripe(tree);
    tree->age++;
}

static void ring_bell(void *bell, void (*ring)(void *))
{
    ring(bell);
    sink = 10;
}

static void summer(void)
{
    static struct tree tree;
    tree.on_ripe = (void (*)(struct tree *))no_text;
    ripen(&tree);
}

static void noon(void)
{
    ring_bell(&way, (void (*)(void *))no_text);
}

static void dusk(void)
{
    sink = 11;
    ring_bell(&job, (void (*)(void *))no_text);
    sink = 12;
}

static void bells(void)
{
    if (way % 2)
        noon();
    else
        dusk();
}

static void share_out(void)
{
    sink = (1000 + way) / (season - 1);
}

static void weigh(void)
{
    if (season) {
        fprintf(stderr, "the scales read %d\n", getpid());
        abort();
    }
}

static int is_dwarf(const char *variety)
{
    const char *dash = strchr(variety, '-');
    return strcmp(dash, "-dwarf") == 0;
}

static void space_rows(void)
{
    sink = is_dwarf(job) ? 2 : 5;
}

static void order_stakes(void)
{
    sink = is_dwarf(job + 1) * 30;
}

static void dwarfs(void)
{
    if (way % 2)
        space_rows();
    else
        order_stakes();
}

#define JOB(name)                                                                                  \
    {                                                                                              \
#name, name                                                                                \
    }
static const struct {
    const char *name;
    void (*run)(void);
} jobs[] = {
    JOB(label_width), JOB(sign_width),    JOB(copy_harvest), JOB(copy_weather), JOB(fill_press),
    JOB(fill_barrel), JOB(name_row),      JOB(name_picker),  JOB(pack_apples),  JOB(pack_pears),
    JOB(clear_shed),  JOB(clear_cellar),  JOB(check_frost),  JOB(check_blight), JOB(open_gate),
    JOB(open_sluice), JOB(count_ladders), JOB(count_crates), JOB(grade_fruit),  JOB(grade_juice),
    JOB(graft_stock), JOB(graft_scion),   JOB(plan),         JOB(climb_some),   JOB(grow),
    JOB(summer),      JOB(bells),         JOB(share_out),    JOB(weigh),        JOB(dwarfs),
};

static void last_rites(int number)
{
    fprintf(stderr, "signal %d\n", number);
    signal(SIGABRT, SIG_DFL);
    abort();
}

static void *work(void *unused)
{
    static char spare[65536];
    if (way == 3) {
        struct sigaction action = {.sa_handler = last_rites, .sa_flags = SA_ONSTACK};
        sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, NULL);
        sigaction(SIGSEGV, &action, NULL);
        sigaction(SIGFPE, &action, NULL);
        sigaction(SIGABRT, &action, NULL);
    }
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++)
        if (strcmp(jobs[i].name, job) == 0)
            jobs[i].run();
    sink = market(job, way);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    job = argv[1];
    way = atoi(argv[2]);
    if (way != 2)
        return work(NULL) != NULL;
    pthread_create(&thread, NULL, work, NULL);
    return pthread_join(thread, NULL);
}
